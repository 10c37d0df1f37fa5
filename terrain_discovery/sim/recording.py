"""A walk as the messages that a driver would send, and as a ROS 2 bag."""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ..tables import write_csv
from .scenario import TICK
from .walk import Walk

TOPICS = {
    "imu/data": "sensor_msgs/msg/Imu",
    "joint_states": "sensor_msgs/msg/JointState",
    "odom": "nav_msgs/msg/Odometry",
    "scan": "sensor_msgs/msg/LaserScan",
    "tf": "tf2_msgs/msg/TFMessage",
}
BEARINGS = np.radians(np.arange(-135, 136))
_RANGE_LIMITS = (0.1, 30.0)  # m
_STORE = get_typestore(Stores.ROS2_HUMBLE)


class Message(NamedTuple):
    stamp: float
    topic: str
    data: bytes


def write_bag(
    path: Path, walk: Walk, ranges: np.ndarray | None = None, storage: str = "mcap"
) -> None:
    """Make the bag folder `path`, which must be new. `storage` is mcap or sqlite3."""
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connections = {
            topic: writer.add_connection(f"/{topic}", kind, typestore=_STORE)
            for topic, kind in TOPICS.items()
            if topic != "scan" or ranges is not None
        }
        for stamp, topic, data in messages(walk, ranges):
            writer.write(connections[topic], _nanoseconds(stamp), data)


def write_truth(path: Path, walk: Walk) -> None:
    starts, ends, terrains = zip(*walk.truth, strict=True)
    write_csv(path, {"start": starts, "end": ends, "terrain": terrains})


def messages(walk: Walk, ranges: np.ndarray | None = None) -> Iterator[Message]:
    """Serialized, in the order of their stamps. `ranges` has a scan along BEARINGS a tick."""
    names = list(walk.joint_names)
    joints = (_joint_state(names, joints) for joints in walk.joints)
    scans = () if ranges is None else map(_laser_scan, ranges)
    return heapq.merge(
        _stream("imu/data", "base_link", walk.stamps, map(_imu, walk.imu.tolist())),
        _stream("joint_states", "", walk.stamps, joints),
        _stream("odom", "odom", walk.tick_stamps, map(_odometry, walk.odom.tolist())),
        _stream("scan", "base_link", walk.tick_stamps, scans),
        _stream("tf", "odom", walk.tick_stamps, map(_transform, walk.odom.tolist())),
    )


def _stream(topic: str, frame: str, stamps: np.ndarray, bodies: Any) -> Iterator[Message]:
    """A body is a message's fields after its header."""
    for stamp, body in zip(stamps.tolist(), bodies, strict=False):
        time = _make("builtin_interfaces/msg/Time", *divmod(_nanoseconds(stamp), 10**9))
        fields = _make("std_msgs/msg/Header", time, frame), *body
        if topic == "tf":
            fields = ([_geometry("TransformStamped", *fields)],)
        message = _make(TOPICS[topic], *fields)
        yield Message(stamp, topic, bytes(_STORE.serialize_cdr(message, TOPICS[topic])))


def _nanoseconds(stamp: float) -> int:
    return round(stamp * 1e6) * 1000


def _make(kind: str, *fields: Any) -> Any:
    return _STORE.types[kind](*fields)


def _geometry(name: str, *fields: Any) -> Any:
    return _make(f"geometry_msgs/msg/{name}", *fields)


def _imu(values: list[float]) -> tuple:
    not_given, unknown = np.full(9, -1.0), np.zeros(9)
    gyro, acceleration = _geometry("Vector3", *values[:3]), _geometry("Vector3", *values[3:])
    return _geometry("Quaternion", 0, 0, 0, 1), not_given, gyro, unknown, acceleration, unknown


def _joint_state(names: list[str], joints: np.ndarray) -> tuple:
    return names, *np.ascontiguousarray(joints.T)


def _odometry(pose: list[float]) -> tuple:
    x, y, yaw = pose
    place = _geometry("Pose", _geometry("Point", x, y, 0), _heading(yaw))
    zero, unknown = _geometry("Vector3", 0, 0, 0), np.zeros(36)
    twist = _geometry("TwistWithCovariance", _geometry("Twist", zero, zero), unknown)
    return "base_link", _geometry("PoseWithCovariance", place, unknown), twist


def _transform(pose: list[float]) -> tuple:
    x, y, yaw = pose
    return "base_link", _geometry("Transform", _geometry("Vector3", x, y, 0), _heading(yaw))


def _heading(yaw: float) -> Any:
    return _geometry("Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))


def _laser_scan(ranges: np.ndarray) -> tuple:
    angles = BEARINGS[0], BEARINGS[-1], BEARINGS[1] - BEARINGS[0]
    return *angles, 0.0, TICK, *_RANGE_LIMITS, ranges.astype(np.float32), np.empty(0, np.float32)
