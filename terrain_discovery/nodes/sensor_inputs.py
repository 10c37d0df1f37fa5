"""Live topics into the decoder that bags use too."""

from collections.abc import Collection
from importlib.util import find_spec
from typing import Any

from ..config import SensorSettings
from ..config.sensors import NO_TOPIC
from ..sensors.decoding import Decoder, MessageType, Source
from ..sensors.samples import Batch
from ..sensors.topics import SETTINGS
from .base import BaseNode
from .inputs import Input, Message, message_class
from .ordering import LONGEST_STALL

# Each role's topic and type, unless the settings or a publisher say otherwise.
USUAL_TOPICS = {
    "imu": ("imu/data", "sensor_msgs/msg/Imu"),
    "joints": ("joint_states", "sensor_msgs/msg/JointState"),
    "currents": ("motor_currents", "std_msgs/msg/Float32MultiArray"),
    "scans": ("scan", "sensor_msgs/msg/LaserScan"),
    "odom": ("odom", "nav_msgs/msg/Odometry"),
    "actions": ("view/action", "std_msgs/msg/String"),
    "mounts": ("/tf_static", "tf2_msgs/msg/TFMessage"),
}
_NEEDED = ("imu", "scans")
_URGENT = ("imu", "joints", "currents", "scans")  # those whose message can complete a result
# For the topics that are cut into strides together. No label should go stale over odometry.
_PATIENCE = {"imu": LONGEST_STALL, "joints": LONGEST_STALL, "currents": LONGEST_STALL, "odom": 0.2}


class SensorInputs:
    """Subscribes to the topics of the roles, which are names of Batch fields."""

    def __init__(self, node: BaseNode, roles: Collection[str]) -> None:
        self._settings = node.settings(SensorSettings)
        self._roles: dict[str, list[str]] = {}
        self.decoder = Decoder(self._settings)
        self.inputs: dict[str, Input] = {}
        for role in USUAL_TOPICS:
            for topic in self.topics(role) if role in roles else ():
                self._roles.setdefault(topic, []).append(role)
        for topic, (role, *_) in self._roles.items():
            if role == "mounts" and not find_spec("tf2_msgs"):
                node.get_logger().info("tf2_msgs is not installed, so /tf_static is not read.")
                continue
            self.inputs[topic] = node.inputs.add(
                topic,
                message_class(USUAL_TOPICS[role][1]),
                needed=role in _NEEDED or bool(self._named(role)),
                latched=role == "mounts",
                on_type=self._on_type,
            )
            self.inputs[topic].urgent = role in _URGENT
            if "imu" in roles:
                self.inputs[topic].lane.patience = _PATIENCE[role]

    def topics(self, role: str) -> list[str]:
        return [
            topic for topic in self._named(role) or [USUAL_TOPICS[role][0]] if topic != NO_TOPIC
        ]

    def feed(self, messages: list[Message]) -> None:
        for message in messages:
            self.decoder.add(*message)

    def take(self) -> Batch:
        return self.decoder.take()

    def _named(self, role: str) -> list[str]:
        named = getattr(self._settings, SETTINGS[role]) if role in SETTINGS else ""
        return list(filter(None, dict.fromkeys([named] if isinstance(named, str) else named)))

    def _on_type(self, topic: str, kind: Any) -> None:
        for role in self._roles[topic]:
            self.decoder.add_source(Source(role, topic, MessageType.of_class(kind)))
