import re
from dataclasses import replace

import numpy as np
import pytest
from support import bags
from support.bags import Message, write

from terrain_discovery.cli.main import main
from terrain_discovery.config import load_config
from terrain_discovery.record_buffer import RecordBuffer
from terrain_discovery.terrain.recordings import read_strides

WALK = bags.walk(25, rate=50)


@pytest.fixture
def inspect(capsys):
    def run(*arguments):
        assert main(["inspect", *map(str, arguments)]) == 0
        return re.sub(" +", " ", capsys.readouterr().out)

    return run


def renamed(messages, old, new):
    return [Message(new, m.time, m.kind, m.values) for m in messages if m.topic == old]


def by_time(*lists):
    return sorted((message for messages in lists for message in messages), key=lambda m: m.time)


def test_a_good_walk_has_no_problems(tmp_path, inspect):
    report = inspect(write(tmp_path / "walk", WALK))
    assert "2500 messages over 25.0 s" in report
    assert "imu /imu/data 50.0 0 0 0 0 +0.000" in report
    assert report.count("rotating leg ") == 6
    assert "Suspected units: gyro in rad/s, accel in m/s^2, current in A." in report
    assert 22 <= usable_strides(report) <= 25
    assert report.endswith("Problems and notes\n None.\n")


def test_gaps_skew_and_scan_geometry(tmp_path, inspect):
    messages = [m for m in WALK if m.topic != "/imu/data" or not 20 < m.time < 22]
    scans = [bags.scan(t, [1, 0, np.inf, 2][: 3 + t % 2], stamp=t - 3) for t in range(25)]
    other = [bags.array(1, [0], "/things")]
    report = inspect(write(tmp_path / "walk", by_time(messages, scans, other)))
    assert "imu /imu/data 50.0 1, up to 2.00 s" in report
    assert float(re.search(r"scans /scan 1.0 0 0 0 0 (\S+)", report)[1]) == pytest.approx(
        3, abs=0.03
    )
    assert "3 to 4 beams from -57.3 to 0.0 degrees in steps of 28.6" in report
    for words in ("57% with no return", 'set current_topic: "/things"', "No odometry"):
        assert words in report


def test_degrees_are_noticed_and_the_given_scale_is_kept(tmp_path, inspect):
    bag = write(tmp_path / "walk", bags.walk(25, rate=50, scale=180 / np.pi))
    assert "seem to be in degrees" in inspect(bag)
    given, written = tmp_path / "given.yaml", tmp_path / "written.yaml"
    settings = "position_scale: 0.0174533, terrains: 3, merge_views: false"
    given.write_text(f"/**: {{ros__parameters: {{{settings}}}}}")
    assert "rotating leg" in inspect(bag, "--config", given, "--write-config", written)
    config = load_config(written)
    kept = config.sensors.position_scale, config.terrain.terrains, config.views.merge_views
    assert kept == (0.0174533, 3, False)


def test_the_written_config_settles_a_choice_and_gives_the_same_strides(tmp_path, inspect):
    spare = renamed(WALK[:100], "/imu/data", "/camera/imu")
    bag, written = write(tmp_path / "two", by_time(WALK, spare)), tmp_path / "robot.yaml"
    assert 'imu_topic: "/camera/imu"' in inspect(bag, "--write-config", written)
    assert '# imu_topic: "/camera/imu"' in written.read_text()
    expected = read_strides([write(tmp_path / "one", WALK)], load_config())
    found = read_strides([bag], load_config(written))
    np.testing.assert_array_equal(found.waveforms, expected.waveforms)


def test_text_from_a_bag_stays_text(tmp_path, inspect):
    odd = '/x"\n    seed: 7 #\x1b[2J\u2028é'
    legs = [f"{name}: [*&{odd}" for name in bags.LEGS]
    joints = [Message(m.topic, m.time, m.kind, m.values | {"name": legs}) for m in WALK[1::2]]
    imus = renamed(WALK, "/imu/data", odd), renamed(WALK[:2], "/imu/data", odd * 2)
    written = tmp_path / "robot.yaml"
    report = inspect(write(tmp_path / "walk", by_time(*imus, joints)), "--write-config", written)
    config = load_config(written)
    assert (config.sensors.imu_topic, config.terrain.seed) == (odd, 0)
    assert set(config.strides.leg_joints) == set(legs)
    assert "\x1b" not in report


def test_ros_reads_the_written_config(tmp_path, inspect):
    parameter = pytest.importorskip("rclpy.parameter")
    inspect(write(tmp_path / "walk", WALK), "--write-config", tmp_path / "robot.yaml")
    found = parameter.parameter_dict_from_yaml_file(str(tmp_path / "robot.yaml"), True)
    assert found["imu_topic"].value.string_value == "/imu/data"
    assert list(found["leg_signs"].value.integer_array_value) == [1] * 6


def test_an_existing_file_is_never_overwritten(tmp_path, capsys):
    mine = tmp_path / "mine.yaml"
    mine.write_text("mine")
    assert main(["inspect", str(write(tmp_path / "a", WALK[:9])), "--write-config", str(mine)]) == 1
    assert (mine.read_text(), "exists already" in capsys.readouterr().err) == ("mine", True)


def test_a_custom_message_gets_its_paths_listed(tmp_path, inspect):
    report = inspect(write(tmp_path / "a", [Message("/low", 0, "robot/msg/LowState", {})]))
    assert 'set joint_topic: "/low" and position_field' in report
    assert "motor_state[].tau_est" in report


def usable_strides(report):
    return int(re.search(r"Found (\d+) usable strides", report)[1])


@pytest.mark.parametrize("zeroed", ["/imu/data", "/joint_states", "/"])
def test_zero_stamps_still_give_strides(tmp_path, inspect, zeroed):
    blank = {"header": bags.header(None)}
    messages = [replace(m, values=m.values | blank) if zeroed in m.topic else m for m in WALK]
    report = inspect(write(tmp_path / "walk", messages))
    assert usable_strides(report) >= 21
    assert "have no stamp" in report


def test_encoder_counts_in_a_message_with_no_header_give_strides(tmp_path, inspect):
    def counted(message):
        counts = np.round(message.values["position"] / (2 * np.pi) * 512 * 33)
        return Message("/legs", message.time, "robot/msg/LegState", {"leg_positions": counts})

    bag = write(tmp_path / "walk", by_time(WALK[::2], map(counted, WALK[1::2])), "sqlite3")
    settings = (
        "joint_topic: legs, position_field: leg_positions, encoder_counts: 512, gear_ratio: 33"
    )
    (tmp_path / "robot.yaml").write_text(f"/**: {{ros__parameters: {{{settings}}}}}")
    assert usable_strides(inspect(bag, "--config", tmp_path / "robot.yaml")) >= 22


def test_a_cut_bag_says_how_much_is_left(tmp_path, inspect):
    report = inspect(bags.cut(write(tmp_path / "walk", WALK), 0.7))
    assert re.search(r"cut short or damaged. Recovered 1\d{3} messages, covering 1\d\.\d s", report)


def test_the_awkward_hexapod(data, inspect):
    report = inspect(data / "hexapod_three_awkward")
    assert report.count("rotating leg, counts backwards") == 3
    for words in ("camera_pan not used", "current in mA", "up to 3.0", "50.0 no stamps"):
        assert words in report


def test_a_nodes_buffer_is_named_as_one(tmp_path, capsys):
    buffer = RecordBuffer(tmp_path / "model.buffer", 10)
    buffer.append(b"record")
    buffer.close()
    assert main(["inspect", str(buffer.path)]) == 1
    assert "saved buffer, not a bag" in capsys.readouterr().err
