"""What passes from feature_node to clustering_node."""

from array import array

from rclpy.serialization import deserialize_message

# The one standard message that is just a header, the name of a format, and bytes.
from sensor_msgs.msg import CompressedImage as StrideMessage

from ..terrain.records import Strides
from .messages import to_stamp

FEATURES_TOPIC = "terrain/features"
TERRAIN_MODEL = "terrain_model.npz"


def stride_message(stride: Strides) -> StrideMessage:
    message = StrideMessage(format="terrain_discovery/strides", data=array("B", stride.to_bytes()))
    message.header.stamp = to_stamp(stride.end[-1])
    return message


def read_stride_message(raw: bytes) -> Strides:
    return Strides.from_bytes(deserialize_message(raw, StrideMessage).data.tobytes())
