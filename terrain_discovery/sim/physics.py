"""A robot in MuJoCo, advanced a tick at a time."""

import math

import numpy as np

from ..errors import InputError
from .grounds import GROUNDS
from .robots import ROBOTS
from .scenario import TICK, Command, Scenario

try:
    import mujoco
except ImportError as error:
    raise InputError("Simulating needs MuJoCo, the [sim] extra: pip install mujoco") from error

_STEP_RATE = 300  # Hz: slower steps make hard contacts ring
_MOST_CHANGE = np.array([0.4, 0.1, 0.04])  # of speed, turn and slope in a tick
_SCATTER = 0.15  # of friction and softness from one foothold to the next


class Physics:
    def __init__(self, scenario: Scenario, start: tuple[float, float, float]) -> None:
        """`start` is the robot's x, y and yaw."""
        self.scenario = scenario
        self.robot = robot = ROBOTS[scenario.robot]
        self.steps = round(TICK * max(_STEP_RATE, scenario.rate))
        xml = robot.xml(scenario.payload, TICK / self.steps)
        self._model = mujoco.MjModel.from_xml_string(xml)
        self._data = mujoco.MjData(self._model)
        self._random = scenario.random("footholds")
        self._ramp = np.linspace(0, 1, self.steps + 1)[:, None]
        self._sides = np.sign([y for _, y in robot.hips.values()])
        self._clock = np.zeros(1)
        self._phases = np.array(robot.offsets, float)
        self._directions = np.ones(len(robot.hips))
        self._footfalls = np.full(len(robot.hips), np.nan)
        self._heights = np.zeros(len(robot.hips))
        self._grains = np.zeros(len(robot.hips))
        self._motion = np.zeros(3)

        x, y, yaw = start
        self._data.qpos[:7] = x, y, robot.height, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        self._data.qpos[7:] = robot.gait(self._phases[None], 1, 0, 0)[0]

    @property
    def pose(self) -> tuple[float, float, float]:
        x, y, _, w, i, j, k = self._data.qpos[:7].tolist()
        return x, y, math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k))

    @property
    def moving(self) -> bool:
        return bool(self._motion[0])

    def advance(self, command: Command) -> np.ndarray:
        """Exact readings, a row a step: gyro, acceleration, each joint's angle, rate and torque."""
        model, data = self._model, self._data
        change = (command[1:4] - self._motion).clip(-_MOST_CHANGE, _MOST_CHANGE)
        motion = self._motion + self._ramp * change
        self._motion = motion[-1]
        speed, turn, slope = motion.T[..., None]
        controls = self._drive(speed, turn, slope, command.spin)
        self._tilt(self._motion[2])
        rolled = self._random.standard_normal((self.steps, len(self._heights)))
        heights = self._heights + self._grains * min(2 * abs(self._motion[0]), 1) * rolled

        readings = np.empty((self.steps, model.nsensordata))
        control, pads, sensors = data.ctrl, data.mocap_pos[:, 2], data.sensordata
        for step in range(self.steps):
            control[:] = controls[step]
            pads[:] = heights[step]
            mujoco.mj_step(model, data)
            readings[step] = sensors
        readings[:, 1] -= change[2] / TICK  # a real body would pitch where gravity turned
        self._lay_footholds(command.ground)
        return readings

    def _drive(
        self, speed: np.ndarray, turn: np.ndarray, slope: np.ndarray, spin: float
    ) -> np.ndarray:
        """Set the motors' gains, and return their inputs for each step."""
        robot, timestep = self.robot, TICK / self.steps
        clock = self._clock + (speed.cumsum(0) - speed[0]) * timestep / robot.period
        phases = self._leg_phases(clock, np.where(spin * self._sides > 0, -1, 1))
        angles = robot.gait(phases, 1 - turn * self._sides, speed, slope)

        # The loop sets a duty cycle, so its gains fall with the voltage.
        voltage = 1 - self.scenario.battery_sag * self._data.time / self.scenario.duration
        stiffness, damping = voltage * robot.gains[0], voltage * robot.gains[1]
        self._model.actuator_biasprm[:, 1:3] = -stiffness, -damping
        return stiffness * angles[1:] + damping / timestep * (angles[1:] - angles[:-1])

    def _leg_phases(self, clock: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Legs change direction only at a half stride, which keeps both sides in step."""
        phases = self._phases + self._directions * (clock - self._clock)
        halves = np.floor(2 * clock)
        if halves[0] != halves[-1]:
            since = (clock - halves.max() / 2) * (halves != halves[0])
            phases += (directions - self._directions) * since
            self._directions = directions
        self._clock, self._phases = clock[-1], phases[-1]
        return phases

    def _tilt(self, slope: float) -> None:
        """A slope is gravity leaning against the way that the robot faces."""
        yaw, along = self.pose[2], -9.81 * math.sin(slope)
        down = -9.81 * math.cos(slope)
        self._model.opt.gravity[:] = along * math.cos(yaw), along * math.sin(yaw), down

    def _lay_footholds(self, name: str) -> None:
        """Give each foot that has just passed mid-swing a new piece of ground."""
        rates = self._directions * self._motion[0] / self.robot.period
        footfalls = np.round(self._phases + rates * TICK / 2)
        ground = GROUNDS[name]
        # No one sends a robot up a slope that it would slide down for ever.
        friction = max(ground.friction, 2 * abs(self._motion[2]))
        for leg in np.flatnonzero(footfalls != self._footfalls):
            height, grip, give = self._random.standard_normal(3).clip(-2.5, 2.5).tolist()
            self._heights[leg] = ground.bumps * height
            # Finer steps average more of the grain away.
            self._grains[leg] = ground.grain * math.sqrt(self.steps / TICK / _STEP_RATE)
            self._model.pair_friction[leg, :2] = friction * math.exp(_SCATTER * grip)
            softness = ground.softness * math.exp(_SCATTER * give)
            self._model.pair_solref[leg] = softness, ground.damping
        self._footfalls = footfalls
