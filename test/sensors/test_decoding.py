import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from support.bags import (
    EPOCH,
    LEGS,
    Message,
    array,
    column,
    decode,
    decoder_for,
    header,
    imu,
    joints,
    odom,
    scan,
    xyz,
)

from terrain_discovery.config import SensorSettings
from terrain_discovery.errors import InputError
from terrain_discovery.sensors.decoding import Decoder, MessageType, Source

IMU, JOINTS = {"imu": "/imu/data"}, {"joints": "/joint_states"}
BODY = {**IMU, **JOINTS, "currents": "/motor_currents", "odom": "/odom"}


def times(samples):
    return np.round(samples.stamps - EPOCH, 5).tolist()


def test_each_role_gets_its_values_and_the_order_of_arrival():
    messages = [imu(1, (1, 2, 3, 4, 5, 6)), odom(2, 7, 8, 3.0), array(3, [1, 2]), imu(4)]
    batch = decode(messages, BODY)
    assert batch.imu.values[0].tolist() == [1, 2, 3, 4, 5, 6]
    assert_allclose(batch.odom.values, [[7, 8, 3.0]])
    assert batch.currents.values.tolist() == [[1, 2]]
    assert (batch.imu.order.tolist(), times(batch.imu), batch.joints) == ([0, 3], [1, 4], None)


def test_joints_are_matched_by_name_in_every_message():
    messages = [
        joints(0, ["a", "bb"], position=[1, 2], effort=[5, np.inf]),
        joints(1, ["camera_pan"], position=[9]),
        joints(2, ["bb", "a"], position=[4, 3], velocity=[7]),
        joints(3, [], position=[]),
        joints(4, ["a"], position=[8, 99]),
    ]
    found = decode(messages, JOINTS).joints
    assert (found.names, times(found)) == (("a", "bb", "camera_pan"), [0, 1, 2, 4])
    position = [[1, 2, nan], [nan, nan, 9], [3, 4, nan], [8, nan, nan]]
    assert_array_equal(found.values[:, :, 0], position)
    assert_array_equal(found.values[2, :, 1], [nan, 7, nan])
    assert_array_equal(found.values[0, :, 2], [5, nan, nan])


def test_messages_with_nothing_in_them_give_nothing():
    batch = decode([imu(0), joints(0, [], position=[]), array(0, [])], BODY)
    assert (batch.joints, batch.currents) == (None, None)


def test_currents_from_a_joint_state_keep_their_names():
    messages = [imu(0), joints(0, ["a", "b"], effort=[1, 2]), joints(1, ["b", "a"], effort=[4, 3])]
    found = decode(messages, {**IMU, "currents": "/joint_states"}, current_scale=10).currents
    assert (found.names, found.values.tolist()) == (("a", "b"), [[10, 20], [30, 40]])


def test_encoder_counts_in_a_custom_message():
    values = {"leg_positions": [1000, -4000], "velocity": [0.3], "amps": [500, 250]}
    found = decode(
        [Message("/legs", 5, "robot/msg/LegState", values)],
        {"joints": "/legs"},
        position_field="leg_positions",
        effort_field="amps",
        encoder_counts=500,
        gear_ratio=8,
        effort_scale=0.001,
    ).joints
    assert (found.names, times(found)) == (("joint_0", "joint_1"), [5])
    assert_allclose(found.values[0], [[np.pi / 2, nan, 0.5], [-2 * np.pi, nan, 0.25]])


def test_one_custom_message_as_imu_and_joints():
    values = {
        "imu_state": {"gyroscope": [180, 0, 0], "accelerometer": [0, 0, 1]},
        "motor_state": [{"q": i, "tau_est": -i} for i in range(4)],
    }
    batch = decode(
        [Message("/low", time, "robot/msg/LowState", values) for time in (1, 2)],
        {"imu": "/low", "joints": "/low"},
        gyro_field="imu_state.gyroscope",
        acceleration_field="imu_state.accelerometer",
        gyro_scale=np.pi / 180,
        acceleration_scale=9.8,
        position_field="motor_state[0:3].q",
        effort_field="motor_state[0:3].tau_est",
    )
    assert_allclose(batch.imu.values[0], [np.pi, 0, 0, 0, 0, 9.8])
    assert batch.joints.values[0, :, ::2].tolist() == [[0, 0], [1, -1], [2, -2]]
    assert times(batch.imu) == times(batch.joints) == [1, 2]


@pytest.mark.parametrize(
    ("roles", "settings", "cure"),
    [
        ({"imu": "/low"}, {}, "gyro_field.*It has: head, imu_state"),
        ({"joints": "/low"}, {}, "set position_field"),
        ({"imu": "/low"}, {"gyro_field": "head", "acceleration_field": "head"}, "2 numbers"),
        ({"joints": "/low"}, {"position_field": "tick", "joint_name_field": "tick"}, "text"),
        ({"joints": "/low"}, {"position_scale": 0}, "position_scale cannot be 0"),
    ],
)
def test_settings_that_do_not_fit_are_refused(roles, settings, cure):
    with pytest.raises(InputError, match=cure):
        decode([Message("/low", 0, "robot/msg/LowState", {})], roles, **settings)


def test_a_missing_stamp_is_the_newest_of_the_imu_whatever_the_other_clocks_say():
    messages = [array(0, [1]), imu(1, stamp=51), odom(2), array(3, [2]), joints(4, stamp=None)]
    batch = decode([*messages, imu(5, stamp=20), array(6, [3])], BODY)
    assert (times(batch.currents), times(batch.joints)) == ([51, 20], [51])


def test_an_unstamped_imu_keeps_its_rate_beside_slow_joints():
    messages = [joints(0, stamp=50), *(imu(step / 100, stamp=None) for step in range(3))]
    assert times(decode(messages, BODY).imu) == [50, 50.01, 50.02]


def test_a_lone_topic_that_stops_stamping_stays_on_its_own_clock():
    messages = [scan(0, stamp=50), scan(1, stamp=None), scan(2, stamp=None)]
    assert times(decode(messages, {"scans": "/scan"}).scans[0]) == [50, 51, 52]


def test_with_no_stamps_at_all_the_time_of_arrival_serves():
    messages = [make(step, stamp=None) for step in range(60) for make in (imu, joints)]
    batch = decode(messages, BODY)
    assert times(batch.imu) == times(batch.joints) == list(range(50, 60))


def test_scans_are_grouped_by_geometry_and_kept_as_sent():
    action = Message("/view/action", 3, "std_msgs/msg/String", {"data": "tournez à gauche"})
    messages = [scan(0, [1, np.inf]), scan(1, [nan, 0]), scan(2, topic="/rear"), action, scan(4)]
    messages += [scan(5, angle_increment=-0.5), scan(6, [])]
    batch = decode(messages, {"scans": ["/scan", "/rear"], "actions": "/view/action"})
    assert [(run.topic, times(run), run.ranges.shape[1]) for run in batch.scans] == [
        ("/scan", [0, 1], 2),
        ("/rear", [2], 3),
        ("/scan", [4], 3),
        ("/scan", [5], 3),
        ("/scan", [6], 0),
    ]
    first = batch.scans[0]
    assert_array_equal(first.ranges, np.float32([[1, np.inf], [nan, 0]]))
    assert (first.frame, first.angle_min, first.range_max) == ("laser", -1, 30)
    assert batch.actions == ((3, EPOCH + 2, "tournez à gauche"),)


def test_mounts():
    def mount(child, rotation):
        pose = {"translation": xyz([1, 2, 3]), "rotation": xyz(rotation)}
        return {"header": header(None, "/base"), "child_frame_id": child, "transform": pose}

    lists = [[mount("a", [0, 0, 1, 1]), mount("upside_down", [1, 0, 0, 0])], [mount("b", [0] * 4)]]
    messages = [Message("/tf", 0, "tf2_msgs/msg/TFMessage", {"transforms": each}) for each in lists]
    mounts = decode(messages, {"mounts": "/tf"}).mounts
    assert {child: parent for child, (parent, _) in mounts.items()} == dict.fromkeys(
        ["a", "upside_down", "b"], "base"
    )
    assert_allclose(mounts["a"][1] @ [1, 0, 0, 1], [1, 3, 3, 1])
    assert_allclose(mounts["upside_down"][1] @ [0, 1, 1, 1], [1, 1, 2, 1])


def test_malformed_messages_are_counted_and_left_out(caplog):
    decoder = decoder_for([imu(0)], IMU)
    for raw in (imu(1).raw()[:100], imu(2).raw(), b""):
        decoder.add("/imu/data", raw)
    assert times(decoder.take().imu) == [2]
    decoder.add("/imu/data", b"")
    assert decoder.take().imu is None
    assert decoder.malformed == {"/imu/data": 3}
    assert caplog.text.count("not a well-formed sensor_msgs/msg/Imu") == 1


def test_the_newest_stamp_needs_no_decoding():
    messages = [imu(1), imu(2.5), joints(3, stamp=None), array(4, [1])]
    decoder = decoder_for(messages, BODY)
    assert decoder.newest_stamp("/imu/data") is None
    for message in messages:
        decoder.add(message.topic, message.raw())
    assert [decoder.newest_stamp(m.topic) for m in messages[1:]] == [EPOCH + 2.5, None, None]
    assert len(decoder) == 4


def test_a_source_can_change_its_type_later():
    decoder = Decoder(SensorSettings())
    for kind in ("std_msgs/msg/Int16MultiArray", "std_msgs/msg/Float32MultiArray"):
        decoder.add_source(Source("currents", "amps", MessageType.of_definition(kind)))
    decoder.add_source(Source("imu", "imu", MessageType.of_definition("sensor_msgs/msg/Imu")))
    decoder.add("imu", imu(1).raw())
    decoder.add("amps", array(1, [0.5]).raw())
    assert decoder.take().currents.values.tolist() == [[0.5]]


@pytest.mark.parametrize("seed", range(5))
def test_any_batching_gives_the_same_samples(seed):
    rng = np.random.default_rng(seed)

    def random_message(time):
        stamp = None if rng.random() < 0.3 else time + 7
        names = list(rng.permutation(LEGS)[: rng.integers(7)])
        return rng.choice(
            [
                imu(time, rng.normal(size=6), stamp=stamp),
                joints(time, names, stamp=stamp),
                joints(time, [], position=rng.normal(size=rng.integers(4))),
                array(time, rng.normal(size=rng.integers(4))),
                odom(time, stamp=stamp),
            ]
        )

    messages = [random_message(step / 100) for step in range(300)]
    whole, decoder, batches = decode(messages, BODY), decoder_for(messages, BODY), []
    for index, message in enumerate(messages):
        decoder.add(message.topic, message.raw(), EPOCH + message.time)
        if rng.random() < 0.3 or index == len(messages) - 1:
            batches.append(decoder.take())
    for role in BODY:
        expected = getattr(whole, role)
        assert_array_equal(column(batches, role, "order"), expected.order)
        assert_array_equal(column(batches, role, "stamps"), expected.stamps)
        for part in filter(None, (getattr(batch, role) for batch in batches)):
            rows, width = np.isin(expected.order, part.order), part.values.shape[1]
            assert part.names == expected.names[:width]
            assert_array_equal(part.values, expected.values[rows, :width])
            assert np.isnan(expected.values[rows, width:]).all()
