"""Strides of robots whose answers are known."""

import logging

import numpy as np
import pytest
from support.gaits import EPOCH, LEGS, PERIOD, cut, during, robot, touching, within

from terrain_discovery.config.strides import StrideSettings
from terrain_discovery.errors import InputError
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate
from terrain_discovery.terrain.features import SAMPLES, STATISTICS
from terrain_discovery.terrain.layout import IMU_CHANNELS
from terrain_discovery.terrain.records import Reason
from terrain_discovery.terrain.strides import StrideCutter


def standing(start, end):
    return lambda times: 1.0 - during(times, start, end)


def reasons(strides):
    return set(map(Reason, strides.reason))


@pytest.mark.parametrize("kind", ["hexapod", "walker"])
@pytest.mark.parametrize("rate", [25, 100, 1000])
def test_strides_end_in_mid_swing_between_samples(kind, rate):
    strides = cut(robot(kind, rate=rate, speed=lambda times: np.full_like(times, 0.97)))
    period = PERIOD / 0.97
    assert strides.layout.gait == {"hexapod": "rotating", "walker": "swinging"}[kind]
    assert strides.usable[3:].all() and len(strides) >= 47
    cycles = (strides.end[4:] - EPOCH) / period - 0.5
    assert np.abs(cycles - cycles.round()).max() * period < 0.15 / rate
    np.testing.assert_allclose(strides.motion[4:, 0], 2 * np.pi / period, rtol=0.01)


def test_waveforms_follow_the_leg_whatever_the_speed():
    strides = cut(robot(speed=lambda times: 1 + 0.2 * np.sin(times / 8)))[3:]
    assert strides.layout.channels == (*IMU_CHANNELS, *(f"current_{leg}" for leg in LEGS))
    assert strides.usable.all()
    expected = 2 - np.cos(2 * np.pi * (np.arange(SAMPLES) + 0.5) / SAMPLES)
    assert np.abs(strides.waveforms[:, 6] - expected).max() < 0.25


@pytest.mark.parametrize("kind", ["hexapod", "walker", "wheels", "imu"])
def test_standing_is_stopped_and_rows_cover_all_time(kind):
    strides = cut(robot(kind, 50, speed=standing(20.3, 30.6)))
    assert not touching(strides, 20.3, 30.6).usable.any()
    assert reasons(within(strides, 20.3, 30.6)) == {Reason.STOPPED}
    assert len(touching(strides, 20.3, 30.6)) in range(10, 17)
    assert within(strides, 3, 20).usable.all() and within(strides, 32, 50).usable.all()
    assert (strides.start[1:] == strides.end[:-1]).all()
    assert len(strides.lengths()) == 2


@pytest.mark.parametrize("kind", ["hexapod", "walker"])
@pytest.mark.parametrize(
    "event",
    [
        {"speed": lambda times: 1 - 2.0 * during(times, 20, 26)},
        {"turn": lambda times: -0.7 * during(times, 20, 26)},
        {"slope": lambda times: 0.35 * during(times, 20, 26)},
    ],
    ids=["reversing", "turning", "climbing"],
)
def test_manoeuvres(kind, event):
    strides = cut(robot(kind, **event))
    assert reasons(within(strides, 20, 26)) == {Reason.MANOEUVRE}
    assert within(strides, 3, 20).usable.all() and within(strides, 28, 40).usable.all()


def test_turning_on_the_spot_is_a_manoeuvre_even_on_ice():
    topics, backwards = robot(), robot(speed=lambda times: 1 - 2.0 * during(times, 20, 26))
    topics["joints"].values[:, 3:] = backwards["joints"].values[:, 3:]
    assert reasons(within(cut(topics), 20, 26)) == {Reason.MANOEUVRE}


def test_a_stride_that_slows_to_a_halt_is_not_usable():
    strides = cut(robot(speed=lambda times: np.exp(-np.maximum(times - 20.05, 0) / 0.4)))
    assert within(strides, 3, 20).usable.all()
    assert not touching(strides, 20.3, 40).usable.any()


@pytest.mark.parametrize("pace", [0.4, 2.0])
def test_a_new_pace_is_ordinary_walking(pace):
    strides = within(cut(robot(speed=lambda times: np.where(times < 20, 1, pace))), 24, 40)
    assert strides.usable.all()
    np.testing.assert_allclose(strides.end - strides.start, PERIOD / pace, rtol=0.01)


@pytest.mark.parametrize("mounting", [(1, 1, 1), (1, -1, -1)], ids=["upright", "upside down"])
@pytest.mark.parametrize("units", [(1, 1), (180 / np.pi, 1 / 9.81)], ids=["SI", "deg/s and g"])
def test_turn_and_slope_whatever_the_mounting_and_units(mounting, units):
    topics = robot(
        speed=standing(0, 6), turn=lambda t: 0.2 * (t > 25), slope=lambda t: -0.15 * (t > 6)
    )
    strides = cut(topics | {"imu": topics["imu"].scaled(np.outer(units, mounting).ravel())})
    expected = ("rad/s", "m/s^2") if units[0] == 1 else ("deg/s", "g")
    assert strides.layout.units[2:4] == expected
    assert within(strides, 9, 40).usable.all()
    np.testing.assert_allclose(within(strides, 26, 40).motion[:, 1:] - (0.2, -0.15), 0, atol=0.04)


@pytest.mark.parametrize("kind", ["wheels", "imu"])
def test_without_legs_windows_are_announced_and_turning_is_driving(kind, caplog):
    with caplog.at_level(logging.INFO):
        strides = cut(robot(kind, turn=np.ones_like))
    assert "fixed 1 s windows" in caplog.text
    np.testing.assert_array_equal(strides.start, EPOCH + np.arange(39))
    assert strides.usable.all()


@pytest.mark.parametrize("missing", [0, 1], ids=["speeds only", "positions only"])
def test_wheels_at_changing_speeds_are_not_legs(missing):
    topics = robot("wheels", speed=lambda t: (1 + 0.7 * np.sin(t)) * ~during(t, 25, 30))
    topics["joints"].values[..., missing] = np.nan
    strides = cut(topics | {"joints": topics["joints"][::10]})
    assert (strides.layout.gait, strides.layout.joints) == ("windows", LEGS)
    assert reasons(within(strides, 25, 30)) == {Reason.STOPPED}
    driving = within(strides, 0, 24)
    assert driving.usable.all()
    speed = 2 * np.pi / PERIOD * (1 + 0.7 * np.sin(driving.start - EPOCH + 0.45))
    np.testing.assert_allclose(driving.motion[:, 0], speed, atol=0.3)


def test_wheels_that_cause_no_vibration_still_drive():
    topics = robot("wheels") | {"imu": robot(speed=np.zeros_like)["imu"]}
    strides = cut(topics)
    assert strides.layout.joints == LEGS and strides.usable.all()


def test_the_pose_is_the_odometry_at_the_start_of_the_stride():
    strides = cut(robot())[3:]
    np.testing.assert_allclose(strides.pose[:, 0], strides.start - EPOCH - 0.05, atol=0.06)
    assert np.isnan(cut(robot("imu")).pose).all()


def test_channels_are_selectable():
    everything, some = cut(robot()), cut(robot(), channels=("accel_z", "current_*_mid"))
    assert some.layout.channels == ("accel_z", "current_left_mid", "current_right_mid")
    np.testing.assert_array_equal(some.waveforms, everything.waveforms[:, [5, 8, 11]])
    assert cut(robot(), channels=("current_*",)).statistics.shape[1:] == (6, len(STATISTICS))


def test_settings_overrule_what_is_detected():
    assert cut(robot(), gait="windows", window=2.0).layout.period == 2
    even = cut(robot("wheels"), gait="rotating")[2:]
    np.testing.assert_allclose(even.end - even.start, PERIOD, rtol=1e-3)
    named = cut(robot(), leg_joints=("right_front", "left_mid"), leg_signs=(-1, -1))
    assert named.layout.joints == ("right_front", "left_mid") and not named.usable.any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"channels": ("acel_z",)}, "acel_z.*Did you mean accel_z"),
        ({"leg_joints": ("left_frnt",)}, "left_frnt.*Did you mean left_front"),
        ({"gait": "swinging"}, "gait is swinging"),
        ({"leg_signs": (1,)}, "leg_signs"),
    ],
)
def test_wrong_settings_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        cut(robot(), **settings)


@pytest.mark.parametrize(("kind", "gait"), [("hexapod", "rotating"), ("quadruped", "swinging")])
def test_simulated_robots(kind, gait):
    walk = simulate(Scenario(seed=11, robot=kind, duration=60, stops=1, encoder_zeros=True))
    cutter = StrideCutter(StrideSettings())
    strides = cutter.push(walk.batch())
    walking = walk.terrain_at((strides.start + strides.end) / 2) != ""
    assert strides.layout.gait == gait
    assert strides.usable[walking].mean() > 0.9 and not strides.usable[~walking].any()
    np.testing.assert_allclose(
        np.median((strides.end - strides.start)[strides.usable]), strides.layout.period, rtol=0.01
    )
    assert cutter.problems() == []
