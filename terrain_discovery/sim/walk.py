"""A simulated walk, as its sensors report it and as it truly was."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from ..sensors.samples import Batch, Samples
from .physics import Physics
from .robots import ROBOTS
from .scenario import TICK, Command, Scenario, plan

_IMU_NOISE = np.repeat([0.02, 0.25], 3)  # rad/s, m/s²
_JOINT_NOISE = np.array([0.001, 0.05, 0.12])  # rad, rad/s, A
_ODOMETRY_NOISE = np.array([0.001, 0.001, 0.0003])  # m, m and rad, added in each tick
_TORQUE_CONSTANT = 0.8  # N m/A


@dataclass(frozen=True)
class Walk:
    scenario: Scenario
    stamps: np.ndarray  # (samples,) s
    imu: np.ndarray  # (samples, 6): gyro, then acceleration
    joints: np.ndarray  # (samples, joints, 3): angle, rate and current
    tick_stamps: np.ndarray  # (ticks,) s, at the end of each tick
    odom: np.ndarray  # (ticks, 3): x, y, yaw as odometry has them
    poses: np.ndarray  # (ticks, 3): the true x, y, yaw
    grounds: np.ndarray  # (ticks,) the true ground; empty while standing still

    @classmethod
    def join(cls, pieces: Sequence["Walk"]) -> "Walk":
        scenarios, *arrays = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(scenarios[0], *map(np.concatenate, arrays))

    @property
    def joint_names(self) -> tuple[str, ...]:
        return ROBOTS[self.scenario.robot].joint_names

    @property
    def truth(self) -> list[tuple[float, float, str]]:
        """Start, end and terrain of each visit. No row covers standing still."""
        ticks = zip(self.grounds, self.tick_stamps.tolist(), strict=True)
        visits = groupby(ticks, itemgetter(0))
        spans = [(str(ground), [stamp for _, stamp in visit]) for ground, visit in visits]
        return [(stamps[0] - TICK, stamps[-1], ground) for ground, stamps in spans if ground]

    def terrain_at(self, stamps: np.ndarray) -> np.ndarray:
        """The true ground at each time; empty while standing still."""
        return self.grounds[np.searchsorted(self.tick_stamps[:-1], stamps)]

    def batch(self) -> Batch:
        """What reading a bag of this walk gives."""
        stamps = np.concatenate([self.stamps, self.stamps, self.tick_stamps])
        order = stamps.argsort(kind="stable").argsort()
        imu, joints, odom = np.split(order, [len(self.stamps), 2 * len(self.stamps)])
        return Batch(
            imu=Samples(imu, self.stamps, self.imu),
            joints=Samples(joints, self.stamps, self.joints, self.joint_names),
            odom=Samples(odom, self.tick_stamps, self.odom),
        )


def simulate(scenario: Scenario) -> Walk:
    return Walk.join(list(walk_ticks(Physics(scenario, (0, 0, 0)), plan(scenario))))


def walk_ticks(physics: Physics, commands: Iterable[Command]) -> Iterator[Walk]:
    """Follow the commands, and give each tick as the robot's imperfect sensors report it."""
    scenario, robot = physics.scenario, physics.robot
    random = scenario.random("sensors")
    drift = scenario.imu_drift * np.repeat([0.1, 1], 3) * random.choice([-1, 1], 6)
    zeros = scenario.encoder_zeros * random.uniform(-np.pi, np.pi, len(robot.joint_names))
    steps_a_sample = physics.steps / TICK / scenario.rate
    unread = np.empty((0, 6 + 3 * len(zeros)))
    samples = 0
    odometry = _Odometry(physics.pose, random)
    laid: list[str] = []
    for tick, command in enumerate(commands, 1):
        # A sample is the mean of its steps, as behind a sensor's own low-pass filter.
        unread = np.concatenate([unread, physics.advance(command)])
        due = np.arange(samples, int(tick * TICK * scenario.rate + 1e-6) + 1)
        edges = (due * steps_a_sample + 1e-6).astype(int)
        edges -= edges[0]
        means = np.add.reduceat(unread[: edges[-1]], edges[:-1]) / np.diff(edges)[:, None]
        unread, samples, times = unread[edges[-1] :], due[-1], due[1:] / scenario.rate

        imu = means[:, :6] + drift * tick / scenario.ticks
        imu += _IMU_NOISE * random.standard_normal(imu.shape)
        joints = means[:, 6:].reshape(len(means), -1, 3) / (1, 1, _TORQUE_CONSTANT)
        joints += _JOINT_NOISE * random.standard_normal(joints.shape)
        joints[..., 0] += zeros
        if robot.rotating:
            joints[..., 0] = _wrapped(joints[..., 0])

        # A foothold is laid at mid-swing, and so bears weight half a stride later.
        laid = [*laid[-round(robot.period / 2 / TICK) :], command.ground]
        pose = physics.pose
        yield Walk(
            scenario,
            scenario.epoch + times,
            imu,
            joints,
            np.array([scenario.epoch + tick * TICK]),
            np.array([odometry.follow(pose) if physics.moving else odometry.pose]),
            np.array([pose]),
            np.array([laid[0] if physics.moving else ""]),
        )


class _Odometry:
    """Adds up the robot's true steps, each with a small error."""

    def __init__(self, pose: tuple[float, float, float], random: np.random.Generator) -> None:
        self.pose = self._true = pose
        self._random = random

    def follow(self, true: tuple[float, float, float]) -> tuple[float, float, float]:
        error = _ODOMETRY_NOISE * self._random.standard_normal(3)
        dx, dy, turn = (np.subtract(true, self._true) + error).tolist()
        x, y, yaw = self.pose
        cos, sin = math.cos(yaw - self._true[2]), math.sin(yaw - self._true[2])
        self.pose = x + cos * dx - sin * dy, y + sin * dx + cos * dy, _wrapped(yaw + turn)
        self._true = true
        return self.pose


def _wrapped(angle: Any) -> Any:
    return (angle + np.pi) % (2 * np.pi) - np.pi
