from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from terrain_discovery.sim.grounds import GROUNDS
from terrain_discovery.sim.physics import Physics
from terrain_discovery.sim.robots import ROBOTS
from terrain_discovery.sim.scenario import Command, Scenario, plan
from terrain_discovery.sim.walk import Walk, simulate, walk_ticks

SHORT = Scenario(seed=3, duration=16)
each_robot = pytest.mark.parametrize("robot", ROBOTS)
simulated = cache(simulate)


def follow(robot, commands, **options):
    physics = Physics(Scenario(robot=robot, **options), (0, 0, 0))
    return Walk.join(list(walk_ticks(physics, commands)))


def test_the_seed_decides_the_walk():
    assert np.array_equal(simulate(SHORT).imu, simulated(SHORT).imu)
    assert not np.array_equal(simulate(replace(SHORT, seed=4)).imu, simulated(SHORT).imu)


@pytest.mark.parametrize(
    "nuisance", ["speed_change", "slope", "battery_sag", "imu_drift", "payload"]
)
def test_a_nuisance_changes_the_readings_but_not_the_schedule(nuisance):
    walk = simulate(replace(SHORT, **{nuisance: 0.2}))
    assert walk.truth == simulated(SHORT).truth
    assert abs(walk.imu - simulated(SHORT).imu).max() > 0.1


def test_encoder_zeros_only_shift_the_angles():
    shifted, plain = simulate(replace(SHORT, encoder_zeros=True)), simulated(SHORT)
    shifts = np.exp(1j * (shifted.joints - plain.joints)[..., 0])
    assert np.allclose(shifts, shifts[0])
    assert not np.allclose(shifts, 1)
    assert np.array_equal(shifted.imu, plain.imu)


def test_the_schedule_keeps_to_the_shares_and_visit_lengths():
    scenario = Scenario(duration=900, shares=(5, 20, 25, 25, 25), visit=(3, 5))
    grounds = np.array([command.ground for command in plan(scenario)])
    shares = [100 * np.mean(grounds == ground) for ground in scenario.grounds]
    assert shares == pytest.approx(scenario.shares, abs=1)
    strides = np.diff(np.flatnonzero(grounds[1:] != grounds[:-1])) / 8
    assert (strides.min(), strides.max()) == (3, 5)


@pytest.mark.parametrize("rate", [25, 60, 100, 1000])
def test_samples_come_evenly_at_any_rate(rate):
    walk = simulate(Scenario(duration=4, rate=rate, epoch=0))
    assert walk.stamps == pytest.approx(np.arange(1, 4 * rate + 1) / rate)
    assert walk.imu[:, 5].mean() == pytest.approx(9.81, abs=0.2)


@each_robot
def test_standing_is_still_and_outside_the_truth(robot):
    walk = simulate(Scenario(robot=robot, duration=20, stand_first=4, stops=1, epoch=0))
    assert walk.truth[0][0] == pytest.approx(4)
    assert 10 < sum(end - start for start, end, _ in walk.truth) < 13.5
    still = (walk.terrain_at(walk.stamps) == "") & (walk.terrain_at(walk.stamps - 1) == "")
    assert np.median(abs(walk.joints[still, :, 1])) < 0.1


@each_robot
def test_commands_move_the_robot_as_they_say(robot):
    def after_five_seconds(**motion):
        walk = follow(robot, [Command("grass", **motion)] * 50)
        return walk.poses[-1, 0], np.unwrap(walk.poses[:, 2])[-1], walk.imu[100:, 3].mean()

    assert after_five_seconds()[0] > 1.2
    assert after_five_seconds(speed=-1)[0] < -1
    assert after_five_seconds(turn=0.4)[1] > 0.5
    assert after_five_seconds(spin=-1)[1] < -1.5
    assert after_five_seconds(slope=0.3)[2] == pytest.approx(9.81 * np.sin(0.3), abs=0.6)


def test_the_tripods_are_in_step_again_after_turning_on_the_spot():
    ahead, spin = Command("grass"), Command("grass", spin=1)
    walk = follow("hexapod", [ahead] * 13 + [spin] * 27 + [ahead] * 30)
    tripod = np.exp(1j * walk.joints[-160:, ::2, 0])
    assert abs(np.angle(tripod / tripod[:, :1])).mean() < 0.05


@each_robot
def test_the_robot_stays_upright_through_every_event(robot):
    events = {"stops": 2, "reversals": 2, "sharp_turns": 2, "steep_slopes": 4}
    loads = {"speed_change": 0.2, "slope": 0.1, "payload": 2, "battery_sag": 0.25}
    walk = simulate(Scenario(robot=robot, duration=100, grounds=tuple(GROUNDS), **events, **loads))
    assert walk.imu[:, 5].reshape(-1, 100).mean(1).min() > 8
    assert np.hypot(*(walk.odom - walk.poses)[:, :2].T).max() < 0.5


def test_a_supervised_classifier_tells_every_ground_apart_but_not_perfectly():
    walk = simulate(Scenario(grounds=tuple(GROUNDS), duration=400, visit=(6, 12)))
    strides = np.hstack([walk.imu, walk.joints[..., 2]]).reshape(-1, 80, 12)
    bands = np.add.reduceat(abs(np.fft.rfft(strides, axis=1)) ** 2, [1, 3, 6, 12, 20], axis=1)
    truth = walk.terrain_at(walk.stamps[40::80])
    features = np.log(bands).reshape(len(truth), -1)
    right = cross_val_predict(LinearDiscriminantAnalysis(), features, truth) == truth
    assert 0.94 < right.mean() < 0.995
    assert min(right[truth == ground].mean() for ground in GROUNDS) > 0.85
