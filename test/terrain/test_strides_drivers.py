"""Strides from what real drivers send."""

from dataclasses import replace

import numpy as np
import pytest
from support.gaits import EPOCH, LEGS, PERIOD, Topic, awkward, batches, cut, robot, touching, within

from terrain_discovery.config.strides import StrideSettings
from terrain_discovery.errors import InputError
from terrain_discovery.terrain.layout import IMU_CHANNELS
from terrain_discovery.terrain.records import Reason
from terrain_discovery.terrain.strides import StrideCutter


@pytest.fixture(scope="module")
def tidy():
    return cut(robot())


def assert_nearly_same(strides, tidy, start=5, end=39, seconds=0.003):
    strides, tidy = within(strides, start, end), within(tidy, start, end)
    assert strides.usable.all()
    np.testing.assert_allclose(strides.end, tidy.end, rtol=0, atol=seconds)
    assert np.abs(strides.waveforms[:, :6] - tidy.waveforms[:, :6]).mean() < 0.05


def problems(topics, layout=None):
    cutter = StrideCutter(StrideSettings(), layout)
    cutter.push(next(batches(topics)))
    return " ".join(cutter.problems())


def test_an_untidy_driver_gives_nearly_the_same_strides(tidy):
    strides = cut(awkward(robot()))
    assert (strides.layout.joints, strides.layout.signs) == (LEGS, (-1, -1, -1, 1, 1, 1))
    assert strides.layout.channels[6:] == tuple(f"current_{n}" for n in range(6))
    assert strides.layout.units[6:] == ("mA",) * 6
    assert_nearly_same(strides, tidy)
    assert np.abs(strides.waveforms[3:, 6:] / 1000 - tidy.waveforms[3:, 6:]).mean() < 0.05


def test_late_and_repeated_messages_lose_nothing(tidy):
    topics = robot()
    imu = topics["imu"].joined(topics["imu"][::9])
    late = imu.arrival + 0.035 * (np.round(imu.arrival * 100) % 80 == 7)
    strides = cut(topics | {"imu": replace(imu, arrival=late)[late.argsort(kind="stable")]})
    np.testing.assert_array_equal(strides.waveforms[3:], tidy.waveforms[3:])


def test_stamps_that_come_in_bursts(tidy):
    bursts = {
        role: replace(t, stamps=EPOCH + (t.arrival + 1e-3) // 0.04 * 0.04 + t.arrival * 1e-4)
        for role, t in robot().items()
    }
    strides = cut(bursts)[3:]
    assert strides.usable.all()
    np.testing.assert_allclose(strides.end, tidy.end[3:], rtol=0, atol=0.04)


def test_each_side_may_have_its_own_publisher(tidy):
    topics = robot()
    joints = topics["joints"]
    left, right = (
        replace(joints, values=joints.values[:, side], names=LEGS[side])
        for side in (slice(3), slice(3, 6))
    )
    strides = cut(topics | {"joints": right.joined(left.shifted(arrival=0.002))})
    assert strides.layout == tidy.layout
    np.testing.assert_allclose(strides.waveforms[3:], tidy.waveforms[3:], atol=1e-3)


@pytest.mark.parametrize("effort", [np.nan, 0.0])
def test_efforts_that_say_nothing_are_no_channels(effort):
    topics = robot()
    topics["joints"].values[..., 2] = effort
    strides = cut(topics)
    assert strides.layout.channels == IMU_CHANNELS and strides.usable[2:].all()


def test_wild_values_and_stamps_cost_only_their_surroundings(tidy):
    topics = robot()
    topics["imu"].values[[500, 900, 2500], [0, 4, 5]] = np.nan, np.inf, 1e200
    topics["joints"].values[[700, 2700], 0, [0, 2]] = np.nan, 1e200
    topics["joints"].stamps[[1800, 1900]] = np.nan, 1e18
    topics["odom"].stamps[100] += 9
    assert_nearly_same(cut(topics), tidy)


@pytest.mark.parametrize("standing", [60, 300])
@pytest.mark.parametrize("kind", ["hexapod", "walker"])
def test_a_robot_that_stands_first_is_not_legless(kind, standing):
    topics = robot(kind, standing + 20, speed=lambda times: 1.0 * (times > standing))
    if kind == "hexapod":  # half of the legs rest where their angle wraps
        topics["joints"].values[: standing * 100 : 2, 2:5, 0] *= -1
    strides = cut(awkward(topics))
    assert sorted(strides.layout.joints) == list(LEGS)
    stood = within(strides, standing - 59, standing)
    assert len(stood) > 65 and (stood.reason == Reason.STOPPED).all()
    assert within(strides, standing + 2, np.inf).usable.all()


def test_a_robot_that_is_carried_first_is_not_legless():
    topics = robot(duration=170, speed=lambda times: 1.0 * (times > 150))
    topics["imu"] = robot(duration=170)["imu"]
    topics = {role: topic.shifted(stamps=1e6, since=10) for role, topic in topics.items()}
    assert cut(topics).layout.gait == "rotating"
    assert "set gait to windows" in problems({r: t.without(150, 170) for r, t in topics.items()})


def test_a_camera_mount_is_not_legs():
    times = robot()["imu"].arrival
    angles = np.c_[np.sin(times), np.sin(times + 1)][..., None] * [1, np.nan, np.nan]
    mount = Topic(times, EPOCH + times, angles, ("pan", "tilt"))
    standing = robot(speed=np.zeros_like)
    assert "No strides yet" in problems(standing | {"joints": standing["joints"].joined(mount)})
    walking = robot(duration=80)["imu"]
    assert cut({"imu": walking, "joints": mount.scaled(0)}).usable.sum() == 79


def test_turning_on_the_spot_first_does_not_decide_the_signs():
    topics = robot(turn=lambda times: 0.8 * (times < 14))
    backwards = robot(speed=lambda times: np.where(times < 14, -1.0, 1.0))
    topics["joints"].values[:, :3] = backwards["joints"].values[:, :3]
    assert cut(topics).layout.signs == (1,) * 6


@pytest.mark.parametrize("kind", ["hexapod", "walker"])
def test_new_encoder_zeros_need_no_new_layout(kind):
    topics, learned = robot(kind), cut(robot(kind))
    for zero in np.linspace(-3, 3, 7):
        rebooted = topics | {"joints": topics["joints"].scaled(offset=[zero, 0, 0])}
        assert_nearly_same(cut(rebooted, learned.layout), learned)
        values = np.where(topics["joints"].arrival[:, None, None] > 20, [zero, 0, 0], 0)
        midway = topics | {"joints": topics["joints"].scaled(offset=values)}
        assert_nearly_same(cut(midway), learned, start=29)


@pytest.mark.parametrize("skew", [-EPOCH + 12, -37, -4, 4, 3600])
def test_joints_on_another_clock_are_aligned(tidy, skew):
    topics = robot()
    topics["joints"] = topics["joints"].shifted(stamps=skew)
    assert_nearly_same(cut(topics), tidy, start=7, seconds=0.011)
    assert f"joints are {abs(skew):.2f} s" in problems(topics)


def test_a_foreign_clock_that_drifts_is_followed():
    topics = robot(duration=600)
    joints = topics["joints"]
    strides = cut(topics | {"joints": replace(joints, stamps=50 + joints.arrival * 1.0001)})
    assert_nearly_same(strides, cut(topics), start=550, end=599, seconds=0.011)


@pytest.mark.parametrize("jump", [-30, -3, 500])
@pytest.mark.parametrize("kind", ["hexapod", "wheels"])
def test_a_time_jump_starts_a_new_sequence(kind, jump):
    topics = robot(kind, 60)
    strides = cut({role: t.shifted(stamps=jump, since=30) for role, t in topics.items()})
    (step,) = np.flatnonzero(strides.start[1:] != strides.end[:-1])
    assert strides.start[step + 1] == pytest.approx(EPOCH + 30 + jump, abs=0.02)
    assert len(strides.lengths()) == 2 and strides.lengths().sum() >= len(strides) - 4
    assert (strides.end - strides.start).sum() >= 58


@pytest.mark.parametrize("role", ["imu", "joints", "odom"])
@pytest.mark.parametrize("jump", [-1000, 1000])
def test_one_clock_may_jump_alone(role, jump):
    topics = robot(duration=60)
    strides = cut(topics | {role: topics[role].shifted(stamps=jump, since=30)})
    assert strides.usable[-25:].all()
    assert strides.end[-1] == pytest.approx(EPOCH + 59.6 + jump * (role == "imu"), abs=0.02)


@pytest.mark.parametrize("role", ["imu", "joints", "currents"])
@pytest.mark.parametrize("silence", [3, 30])
def test_gap_rows_flow_while_a_topic_is_quiet(role, silence):
    topics = robot(duration=70)
    topics["currents"] = replace(topics["joints"], values=topics["joints"].values[..., 2], names=())
    topics[role] = topics[role].without(25, 25 + silence)
    cutter, cuts = StrideCutter(StrideSettings()), np.arange(0.1, 70, 0.1)
    pushed = zip(cuts, map(cutter.push, batches(topics, cuts)), strict=False)
    gaps = [now for now, rows in pushed if rows and (rows.reason == Reason.GAP).any()]
    assert gaps[0] < 25 + 2 * PERIOD + 1e-6 and np.diff(gaps).max() < 2.4

    strides = cut(topics)
    assert (within(strides, 25, 25 + silence).reason == Reason.GAP).all()
    assert not touching(strides, 25.2, 24.8 + silence).usable.any()
    assert within(strides, 26 + silence, 70).usable.all() and len(strides.lengths()) == 2


def test_quiet_odometry_costs_only_the_pose(tidy):
    strides = cut(robot() | {"odom": robot()["odom"].without(20, 30)})
    np.testing.assert_array_equal(strides.waveforms, tidy.waveforms)
    assert np.isnan(within(strides, 23, 30).pose).all()
    assert np.isfinite(within(strides, 32, 40).pose).all()


def changed(role, factor):
    topics = robot()
    return topics | {role: topics[role].scaled(factor)}


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        (changed("imu", [57.3] * 3 + [1] * 3), "gyro_x, gyro_y, gyro_z seem to be in deg/s"),
        (changed("imu", [1] * 3 + [0.102] * 3), "accel_z seem to be in g, not m/s"),
        (changed("imu", [1] * 3 + [102] * 3), "gravity on the accel channels is"),
        (changed("joints", [57.3, 57.3, 1]), "left_front turns so fast.*radians"),
        (robot(rate=50), "IMU runs at 50 Hz, not 100 Hz"),
        (changed("imu", [1, -1, -1] * 2), "mounted differently"),
        (changed("joints", [1, 1, 1000]), "current_right_mid seem to be in mA, not A"),
        (changed("joints", [1, 1, 0]), "lacks the channels current_left_front"),
        (changed("joints", [1, 1, np.nan]), "no data for current_left_front"),
        (robot("imu"), "no data for joint left_front"),
    ],
)
def test_a_saved_layout_refuses_other_data_by_name(tidy, topics, message):
    with pytest.raises(InputError, match=message):
        cut(topics, tidy.layout)


def test_a_saved_layout_ignores_what_it_does_not_use():
    layout = cut(changed("joints", [1, 1, 0])).layout
    assert cut(robot(), layout).waveforms.shape[1] == 6


def test_messages_sent_twice_are_no_faster_imu():
    topics = robot()
    twice = topics | {"imu": topics["imu"].joined(topics["imu"])}
    assert cut(topics, cut(twice).layout).usable.any()


def test_a_frozen_imu_is_a_gap():
    topics = robot()
    topics["imu"].values[2000:3000] = topics["imu"].values[2000]
    strides = cut(topics)
    assert set(within(strides, 20, 30).reason) == {Reason.GAP}
    assert within(strides, 31, 39).usable.all()


def test_currents_too_slow_to_follow_a_stride_are_used_only_if_asked_for():
    topics = changed("joints", [1, 1, np.nan])
    joints = robot()["joints"]
    topics["currents"] = Topic(joints.arrival, joints.stamps, joints.values[..., 2])[::10]
    assert cut(topics).layout.channels == IMU_CHANNELS
    assert "too slowly to follow a stride" in problems(topics)
    assert len(cut(topics, channels=("*",)).layout.motors) == 6


def test_problems_name_the_cause(tidy):
    assert problems(robot()) == ""
    assert "no IMU data" in problems({"joints": robot()["joints"]})
    assert "has moved for 0 s" in problems(robot(speed=np.zeros_like))
    assert "stand still" in problems(robot(speed=np.zeros_like), tidy.layout)
    assert "left_mid, right_front, right_hind, right_mid turn backwards" in problems(
        changed("joints", [-1, -1, 1]), tidy.layout
    )
    assert "No data for the IMU" in problems(robot() | {"imu": robot()["imu"].without(30, 40)})
    late = robot()["joints"].shifted(stamps=-0.4)
    assert "0.40 s behind the IMU's, and are taken as" in problems(robot() | {"joints": late})


@pytest.mark.parametrize("scale", [180 / np.pi, 4096 / (2 * np.pi)], ids=["degrees", "counts"])
@pytest.mark.parametrize("rate", [25, 100, 1000])
def test_angles_that_are_not_radians_are_pointed_out(scale, rate):
    joints = robot(duration=20, rate=rate)["joints"].scaled([scale, scale, 1])
    assert "degrees or encoder counts" in problems(robot(duration=20) | {"joints": joints})


def test_a_spinning_scanner_is_neither_leg_nor_wheel():
    topics = robot("walker")
    times = topics["imu"].arrival
    scanner = Topic(times, EPOCH + times, np.c_[6 * times, 6 + 0 * times, times][:, None], ("a",))
    layout = cut(topics | {"joints": topics["joints"].joined(scanner)}).layout
    assert (layout.gait, layout.joints) == ("swinging", LEGS)
