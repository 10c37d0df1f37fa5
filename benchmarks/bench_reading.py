"""Reading bags into arrays, beside a plain rosbags loop that gives the same arrays."""

import logging
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from terrain_discovery.config import SensorSettings
from terrain_discovery.sensors.bag import read_bag
from terrain_discovery.sensors.decoding import Decoder, MessageType, Source

from . import harness

IMU, JOINTS, SCAN = (f"sensor_msgs/msg/{name}" for name in ("Imu", "JointState", "LaserScan"))
ROLES = {IMU: "imu", JOINTS: "joints", SCAN: "scans"}


def ours(path):
    """Like `plain`, returns the number of messages."""
    count = 0
    for batch in read_bag(path, SensorSettings(), ROLES.values()):
        count += sum(len(part.stamps) for part in (batch.imu, batch.joints, *batch.scans) if part)
    return count


def plain(path):
    rows = {}
    with AnyReader([path]) as reader:
        links = [link for link in reader.connections if link.msgtype in ROLES]
        for link, _, raw in reader.messages(links):
            message = reader.deserialize(raw, link.msgtype)
            if link.msgtype == IMU:
                gyro, force = message.angular_velocity, message.linear_acceleration
                values = (gyro.x, gyro.y, gyro.z, force.x, force.y, force.z)
            elif link.msgtype == JOINTS:
                values = np.concatenate([message.position, message.velocity, message.effort])
            else:
                values = message.ranges
            stamps, table = rows.setdefault((link.topic, len(values)), ([], []))
            stamps.append(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)
            table.append(values)
    return sum(len(np.column_stack(columns)) for columns in rows.values())


def cpu_seconds(function, *arguments, repeats=2):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - start)
    return result, min(times)


def rewrite(source, target, storage, image_bytes=0):
    """A copy, with an image after every 200th message."""
    writer = Writer(target, version=8, storage_plugin=storage)
    with AnyReader([source]) as reader, writer:
        links = {
            link.id: writer.add_connection(link.topic, link.msgtype, typestore=reader.typestore)
            for link in reader.connections
        }
        camera = writer.add_connection(
            "/camera", "sensor_msgs/msg/Image", typestore=get_typestore(Stores.ROS2_HUMBLE)
        )
        for index, (link, stamp, raw) in enumerate(reader.messages()):
            writer.write(links[link.id], stamp, raw)
            if image_bytes and index % 200 == 0:
                writer.write(camera, stamp, bytes(image_bytes))
    return target


def bags(folder):
    for name in ("hexapod_five", "hexapod_three_awkward", "husky_boreal", "laser_intel"):
        yield name, harness.DATA / name
    yield "ROS 1", harness.DATA / "formats/robot_localization_test1/test1.bag"
    for storage in (StoragePlugin.MCAP, StoragePlugin.SQLITE3):
        for label, image_bytes in (("", 0), (", 300 MB of images", 10**6)):
            bag = rewrite(harness.DATA / "hexapod_three", folder / "bag", storage, image_bytes)
            yield f"hexapod_three, plain {storage.name.lower()}{label}", bag
            shutil.rmtree(bag)


def bag_rows(folder):
    for name, path in bags(folder):
        (count, seconds), (expected, peer) = cpu_seconds(ours, path), cpu_seconds(plain, path)
        assert count == expected, f"{name}: {count} messages, but rosbags has {expected}"
        yield name, count, seconds, peer, peer / seconds


def cut_rows(folder):
    whole = ours(harness.DATA / "hexapod_three")
    for storage in (StoragePlugin.MCAP, StoragePlugin.SQLITE3):
        bag = rewrite(harness.DATA / "hexapod_three", folder / storage.name, storage)
        (bag / "metadata.yaml").unlink()
        [file] = bag.iterdir()
        file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
        count, seconds = cpu_seconds(ours, bag)
        yield storage.name.lower(), 100 * count / whole, seconds


def live_rows():
    with AnyReader([harness.DATA / "hexapod_one"]) as reader:
        links = [link for link in reader.connections if link.msgtype in ROLES]
        messages = [(link.topic, raw) for link, _, raw in reader.messages(links)][:4000]
    sources = [
        Source(ROLES[k.msgtype], k.topic, MessageType.of_definition(k.msgtype)) for k in links
    ]
    for size in (4, 200):
        decoder, adding, taking = Decoder(SensorSettings(), sources), 0.0, 0.0
        for first in range(0, len(messages), size):
            start = time.process_time()
            for message in messages[first : first + size]:
                decoder.add(*message)
            adding += time.process_time() - start
            taking += cpu_seconds(decoder.take, repeats=1)[1]
        yield size, 1e6 * adding / len(messages), 1e3 * taking * size / len(messages)


def run():
    if not harness.has_recordings():
        return
    logging.getLogger("terrain_discovery.sensors").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        header = ["Bag", "Messages", "Ours (s)", "rosbags (s)", "Times faster"]
        harness.table("Reading, in CPU time", header, bag_rows(Path(folder)))
        header = ["Storage", "Messages recovered (%)", "CPU (s)"]
        harness.table("hexapod_three cut to 70%, with no metadata", header, cut_rows(Path(folder)))
    header = ["Messages a take", "add (µs a message)", "take (ms)"]
    harness.table("Decoding live messages", header, live_rows())
