import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from terrain_discovery.sim.recording import BEARINGS, write_bag, write_truth
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate


@pytest.fixture(scope="module")
def walk():
    return simulate(Scenario(duration=2, visit=(1, 1), grounds=("ice", "sand")))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_holds_the_walk(tmp_path, walk, storage):
    ranges = np.random.default_rng(0).uniform(1, 9, (20, len(BEARINGS)))
    write_bag(tmp_path / "walk", walk, ranges, storage)
    read = {}
    with AnyReader([tmp_path / "walk"]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            read.setdefault(connection.topic, []).append(message)

    stamps = [m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in read["/imu/data"]]
    assert stamps == pytest.approx(walk.stamps, rel=0, abs=1e-6)
    assert [m.linear_acceleration.z for m in read["/imu/data"]] == walk.imu[:, 5].tolist()
    assert np.array_equal([m.effort for m in read["/joint_states"]], walk.joints[..., 2])
    assert [m.pose.pose.position.y for m in read["/odom"]] == walk.odom[:, 1].tolist()
    turns = [m.transforms[0].transform.rotation for m in read["/tf"]]
    assert np.allclose([2 * np.arctan2(turn.z, turn.w) for turn in turns], walk.odom[:, 2])
    assert np.allclose([m.ranges for m in read["/scan"]], ranges)


def test_the_truth_file_has_a_row_a_visit(tmp_path, walk):
    write_truth(tmp_path / "truth.csv", walk)
    header, *rows = (line.split(",") for line in (tmp_path / "truth.csv").read_text().split())
    assert header == ["start", "end", "terrain"]
    assert [float(row[1]) - walk.scenario.epoch for row in rows] == pytest.approx([1.2, 2.0])
    assert {row[2] for row in rows} == {"ice", "sand"}
