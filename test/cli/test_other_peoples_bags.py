"""Whole commands on bags from elsewhere, and on bags cut short."""

import csv
import re

import pytest
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from support.bags import cut, fingerprint

from terrain_discovery.cli.main import main

# Messages by each bag's own account, and whether it has an IMU and a laser.
BAGS = {
    "bagel_db3_zstd": (6, False, False),
    "bagel_mcap_zstd": (6, False, False),
    "lichtblick_bz2": (8647, False, False),
    "pj_rosbag2_test": (4695, True, False),
    "pj_tilt_laser": (4093, True, True),
    "robot_localization_test1": (16806, True, False),
    "rosbag2_empty": (0, False, False),
    "rosbag2_foxy_cdr": (7, False, False),
    "rosbag2_humble_talker": (20, False, False),
    "rosbag2_jazzy_split_db3": (6074, False, False),
    "rosbag2_jazzy_split_mcap": (6074, False, False),
    "tb3_walker_sim": (6642, True, True),
}


@pytest.mark.parametrize("name", BAGS)
def test_a_result_or_its_cause(data, tmp_path, capsys, name):
    bag, (count, has_imu, has_laser) = data / "formats" / name, BAGS[name]
    before = fingerprint(bag)
    assert main(["inspect", str(bag)]) == 0
    assert f": {count} messages" in capsys.readouterr().out

    failed = main(["discover", str(bag), "--out", str(tmp_path)])
    cause = "usable strides|No sensor changes" if has_imu else "no sensor_msgs/msg/Imu|no messages"
    assert re.search(cause, capsys.readouterr().err) if failed else has_imu
    assert (tmp_path / "labels.csv").exists() != bool(failed)

    failed = main(["views", "learn", str(bag), "--out", str(tmp_path)])
    assert (tmp_path / "views.csv").exists() == has_laser == (not failed)
    assert has_laser or re.search(
        "no sensor_msgs/msg/LaserScan|no messages", capsys.readouterr().err
    )
    assert fingerprint(bag) == before


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_most_of_a_walk_is_labelled_from_a_bag_cut_to_70_percent(data, tmp_path, storage):
    writer = Writer(tmp_path / "walk", version=8, storage_plugin=storage)
    with AnyReader([data / "hexapod_three"]) as reader, writer:
        links = {
            link.id: writer.add_connection(link.topic, link.msgtype, typestore=reader.typestore)
            for link in reader.connections
        }
        for link, time, raw in reader.messages():
            writer.write(links[link.id], time, raw)
        duration = reader.duration / 1e9
    bag = cut(tmp_path / "walk", 0.7)
    assert main(["discover", str(bag), "--terrains", "3", "--out", str(tmp_path)]) == 0
    with open(tmp_path / "labels.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["terrain"] != "-1"]
    assert sum(float(row["end"]) - float(row["start"]) for row in rows) > 0.55 * duration
