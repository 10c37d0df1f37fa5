"""The two terrain nodes under test, and simulated walks to publish to them."""

import struct
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Int32
from support.ros import result_values, wait_until

from terrain_discovery.nodes.inputs import message_class
from terrain_discovery.sim.recording import TOPICS, messages

SENSORS = ("imu/data", "joint_states", "odom")


def walk_messages(walk):
    """A walk as (seconds, topic, message class, bytes), for `Ros.replay`."""
    kinds = {topic: message_class(TOPICS[topic]) for topic in SENSORS}
    return [(t, topic, kinds[topic], raw) for t, topic, raw in messages(walk) if topic in kinds]


def between(recorded, start, end):
    """The messages in that span of seconds from the first."""
    return [message for message in recorded if start <= message[0] - recorded[0][0] < end]


def shifted(recorded, seconds):
    """The same messages, stamped a whole number of seconds later."""

    def restamped(raw):
        return raw[:4] + struct.pack("<i", struct.unpack_from("<i", raw, 4)[0] + seconds) + raw[8:]

    return [(t + seconds, topic, kind, restamped(raw)) for t, topic, kind, raw in recorded]


def resident_megabytes(process):
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


class TerrainNodes:
    """Starts both nodes. `labels` and `results` fill with the plain and the stamped results."""

    def __init__(self, ros, *ros_arguments, **parameters):
        self.feature = ros.start("feature_node", *ros_arguments, **parameters)
        self.clustering = ros.start("clustering_node", *ros_arguments, **parameters)
        self.feature.ready()
        self.clustering.ready()
        self.labels = ros.listen("terrain/label", Int32, lambda message: message.data)
        self.results = ros.listen("terrain/label_stamped", DiagnosticArray, result_values)

    def wait_for_stride(self, seconds):
        """Wait until the newest result ends within a stride or two of that time."""
        wait_until(
            lambda: self.results and abs(float(self.results[-1]["end"]) - seconds) < 2,
            f"the stride at {seconds}",
        )

    def stop(self):
        for process in (self.feature, self.clustering):
            assert process.stop() == 0 and "Traceback" not in process.log, process.log
