"""Messages and bags for tests, made by rosbags and mcap rather than by the code under test."""

import hashlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from terrain_discovery.config import SensorSettings
from terrain_discovery.sensors.bag import read_bag
from terrain_discovery.sensors.decoding import Decoder, MessageType, Source
from terrain_discovery.sensors.roles import ROLES

EPOCH = 1_700_000_000
LEGS = ["left_front", "left_mid", "left_hind", "right_front", "right_mid", "right_hind"]
CUSTOM = {
    "robot/msg/Motor": "uint8 mode\nfloat32 q\nfloat32 dq\nfloat32 tau_est\nint8 temperature",
    "robot/msg/Inertial": "float32[4] quaternion\nfloat32[3] gyroscope\nfloat32[3] accelerometer",
    "robot/msg/LowState": "uint8[2] head\nInertial imu_state\nMotor[4] motor_state\nuint32 tick",
    "robot/msg/LegState": "bool ok\nint32[] leg_positions\nfloat64[] velocity\nfloat32[] amps",
}


@cache
def store(ros1=False):
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for name, text in CUSTOM.items():
        types.register(get_types_from_msg(text, name))
    return types


def build(kind, values, types):
    """A message from nested dicts. Whatever they leave out is zero or empty."""

    def make(node, detail, value):
        if node == Nodetype.NAME:
            return build(detail, value or {}, types)
        if node == Nodetype.BASE:
            return value or ("" if detail[0] == "string" else 0)
        (item_node, item), length = detail
        value = [None] * length * (node == Nodetype.ARRAY) if value is None else value
        items = [make(item_node, item, each) for each in value]
        numeric = item_node == Nodetype.BASE and item[0] != "string"
        return np.array(items, item[0]) if numeric else items

    fields = types.fielddefs[kind][1]
    return types.types[kind](*(make(*declared, values.get(name)) for name, declared in fields))


@dataclass
class Message:
    topic: str
    time: float  # of arrival, in s after EPOCH
    kind: str
    values: dict

    def raw(self, ros1=False):
        types = store(ros1)
        serialize = types.serialize_ros1 if ros1 else types.serialize_cdr
        return bytes(serialize(build(self.kind, self.values, types), self.kind))

    @property
    def nanoseconds(self):
        return EPOCH * 10**9 + round(self.time * 1e9)


def header(time, frame=""):
    seconds, nanoseconds = (0, 0) if time is None else divmod(round(time * 1e9), 10**9)
    stamp = {"sec": 0 if time is None else EPOCH + seconds, "nanosec": nanoseconds}
    return {"stamp": stamp, "frame_id": frame}


def stamped(topic, time, kind, stamp="same", frame="", **values):
    """`stamp` is the header's time, if it is not the time of arrival; None makes it zero."""
    values["header"] = header(time if stamp == "same" else stamp, frame)
    return Message(topic, time, kind, values)


def xyz(values):
    return dict(zip("xyzw", values, strict=False))


def imu(time, values=(0, 0, 0, 0, 0, 9.81), topic="/imu/data", **options):
    vectors = {"angular_velocity": xyz(values[:3]), "linear_acceleration": xyz(values[3:])}
    return stamped(topic, time, "sensor_msgs/msg/Imu", **vectors, **options)


def joints(time, name=LEGS, topic="/joint_states", **options):
    options.setdefault("position", np.arange(len(name)) + time)
    return stamped(topic, time, "sensor_msgs/msg/JointState", name=name, **options)


def array(time, data, topic="/motor_currents"):
    return Message(topic, time, "std_msgs/msg/Float32MultiArray", {"data": data})


def odom(time, x=0.0, y=0.0, yaw=0.0, topic="/odom", **options):
    pose = {"position": xyz([x, y]), "orientation": xyz([0, 0, np.sin(yaw / 2), np.cos(yaw / 2)])}
    return stamped(topic, time, "nav_msgs/msg/Odometry", pose={"pose": pose}, **options)


def scan(time, ranges=(1, 2, 3), topic="/scan", **options):
    geometry = {"angle_min": -1.0, "angle_increment": 0.5, "range_max": 30.0, "frame": "laser"}
    return stamped(topic, time, "sensor_msgs/msg/LaserScan", ranges=ranges, **geometry | options)


def walk(seconds, rate=100, scale=1.0):
    """A hexapod whose legs go round once a second, with an IMU that sways in step."""
    noise = np.random.default_rng(0)
    messages = []
    for time in np.arange(round(seconds * rate)) / rate:
        phase = 2 * np.pi * time
        values = 0.1 * noise.normal(size=6) + 0.3 * np.sin(2 * phase) + [0, 0, 0, 0, 0, 9.81]
        legs = phase + np.pi * (np.arange(6) % 2)
        position = scale * ((legs + 0.5 * np.sin(legs)) % (2 * np.pi))
        messages += [imu(time, values), joints(time, position=position, effort=1 + np.sin(legs))]
    return messages


def write(path, messages, storage="mcap", compression=None):
    """`storage` is mcap, sqlite3 or ros1; `compression` is file or message, or bz2 or lz4."""
    ros1 = storage == "ros1"
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression.upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        kinds = {message.topic: message.kind for message in messages}
        links = {t: writer.add_connection(t, k, typestore=store(ros1)) for t, k in kinds.items()}
        for message in messages:
            writer.write(links[message.topic], message.nanoseconds, message.raw(ros1))
    return path


def write_mcap(path, messages, ros1=False, **options):
    """A bare file from the mcap library, which has the options that rosbags lacks."""
    with open(path, "wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros1" if ros1 else "ros2")
        channels = {}
        for message in messages:
            if message.topic not in channels:
                text = store(ros1).generate_msgdef(message.kind, ros_version=2 - ros1)[0]
                name = message.kind.replace("/msg/", "/") if ros1 else message.kind
                schema = writer.register_schema(name, f"ros{2 - ros1}msg", text.encode())
                encoding = "ros1" if ros1 else "cdr"
                channels[message.topic] = writer.register_channel(message.topic, encoding, schema)
            time = message.nanoseconds
            writer.add_message(channels[message.topic], time, message.raw(ros1), time)
        writer.finish()
    return path


def cut(bag, share):
    """As a power cut leaves it: the file's first part, and no metadata."""
    file = bag
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
        [file] = bag.iterdir()
    content = file.read_bytes()
    file.write_bytes(content[: int(share * len(content))])
    return bag


def fingerprint(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {f: (hashlib.sha1(f.read_bytes()).digest(), f.stat().st_mtime_ns) for f in files}


def read(path, roles=tuple(ROLES), **settings):
    return list(read_bag(path, SensorSettings(**settings), roles))


def decoder_for(messages, roles, **settings):
    """`roles` gives each role's topic, or its several topics."""
    kinds = {message.topic: message.kind for message in messages}
    sources = [
        Source(
            role,
            topic,
            MessageType.of_definition(kind, store().generate_msgdef(kind, ros_version=2)[0]),
        )
        for role, topics in roles.items()
        for topic, kind in kinds.items()
        if topic in ([topics] if isinstance(topics, str) else topics)
    ]
    return Decoder(SensorSettings(**settings), sources)


def decode(messages, roles, **settings):
    decoder = decoder_for(messages, roles, **settings)
    for message in messages:
        decoder.add(message.topic, message.raw(), EPOCH + message.time)
    return decoder.take()


def column(batches, role, name):
    """One array of a role's Samples, over all batches."""
    parts = [getattr(batch, role) for batch in batches]
    return np.concatenate([getattr(part, name) for part in parts if part] or [[]])
