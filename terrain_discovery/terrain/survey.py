"""Watches a bounded stretch of motion to resolve the robot's layout."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ..config.strides import StrideSettings
from ..errors import InputError, nearest
from ..sensors.timeline import JUMP_AHEAD, Stretch, Timed
from . import legs
from .layout import CURRENT, EFFORT, IMU_CHANNELS, POSITION, VELOCITY, Layout
from .motion import magnitudes

_BLOCK = 2.0  # s: motion is judged in blocks of this length
_ENOUGH, _MOST, _REMEMBERED = 6, 30, 60  # blocks: of clear motion, of any motion, in all
_MIN_CURRENTS = 3  # samples a stride


class _Block(NamedTuple):
    index: int
    mean: np.ndarray  # of the IMU's six channels
    spread: np.ndarray
    shakes: bool
    joints_move: bool | None  # None without joints
    wheels_roll: bool


class Survey:
    """Holds the recent messages of one sequence, until they show what the robot is."""

    def __init__(self, settings: StrideSettings) -> None:
        self._settings = settings
        self._blocks: deque[_Block] = deque(maxlen=_REMEMBERED)
        self._next = -math.inf  # the index of the first block that is not judged yet
        self.held: Stretch = {}
        self.warnings: list[str] = []

    @property
    def due(self) -> float:
        """A block is judged a fixed time after its end, so that late topics are in it too."""
        return (self._next + 1) * _BLOCK + 2 * self._settings.max_wait

    @property
    def moved(self) -> float:
        """Seconds of motion seen."""
        return _BLOCK * len(self._moving())

    def add(self, stretch: Stretch, closed: bool) -> Layout | None:
        for role, timed in stretch.items():
            self.held[role] = self.held[role] + timed if role in self.held else timed
        arrivals = [timed.times[:, 1] for timed in self.held.values() if len(timed.times)]
        if not arrivals:
            return None
        if self._next == -math.inf:
            self._next = min(times[0] for times in arrivals) // _BLOCK
        lead = max(times[-1] for times in arrivals)
        layout = None
        while layout is None and (self._next * _BLOCK if closed else self.due) <= lead:
            if self._judge_block():
                layout = self._resolve_if_clear()
            self._next += 1
        oldest = (self._next - _REMEMBERED) * _BLOCK
        self.held = {role: t[t.times[:, 1].searchsorted(oldest) :] for role, t in self.held.items()}
        return layout

    def conclude(self) -> Layout | None:
        """The best guess once the data has ended. None without any IMU data."""
        return self._resolve(last_chance=True) if self._blocks else None

    def _messages(self, role: str, first: float, last: float) -> Timed:
        """Those in the given blocks that arrived in time."""
        if role not in self.held:
            return Timed(np.empty((0, 3)), np.empty((0, 0, 3) if role == "joints" else (0, 0)))
        timed = self.held[role]
        timed = timed[
            slice(*timed.times[:, 1].searchsorted((first * _BLOCK - JUMP_AHEAD, self.due)))
        ]
        stamps = timed.times[:, 0]
        return timed[(stamps >= first * _BLOCK) & (stamps < (last + 1) * _BLOCK)]

    def _judge_block(self) -> bool:
        imu = self._messages("imu", self._next, self._next).values
        imu = imu[(np.abs(imu) < 1e15).all(axis=1)]
        while self._blocks and self._blocks[0].index <= self._next - _REMEMBERED:
            self._blocks.popleft()
        if len(imu) < 10:
            return False
        mean, spread = imu.mean(axis=0), imu.std(axis=0)
        shakes = math.hypot(*spread[3:]) >= self._settings.min_vibration * math.hypot(*mean[3:])
        joints = self._messages("joints", self._next, self._next).values
        joints_move, wheels_roll = None, False
        if len(joints):
            high, low = np.fmax.reduce(joints), np.fmin.reduce(joints)
            moves = high[:, POSITION] - low[:, POSITION] > legs.MIN_RANGE
            moves |= (low[:, VELOCITY] > legs.MIN_RANGE) | (high[:, VELOCITY] < -legs.MIN_RANGE)
            joints_move, wheels_roll = bool(moves.any()), moves.sum() > 1
        self._blocks.append(_Block(int(self._next), mean, spread, shakes, joints_move, wheels_roll))
        return shakes or wheels_roll

    def _moving(self) -> list[_Block]:
        return [block for block in self._blocks if block.shakes or block.wheels_roll]

    def _resolve_if_clear(self) -> Layout | None:
        # Shaking with the legs at rest is a robot being carried, and the reverse is its camera
        # looking round. But either may also be all that this robot ever shows.
        clear = sum(block.shakes and block.joints_move is not False for block in self._blocks)
        shaking = sum(block.shakes for block in self._blocks)
        if clear >= _ENOUGH or shaking >= _MOST:
            return self._resolve(last_chance=shaking >= _MOST)
        moving = self._moving()
        if len(moving) >= _ENOUGH and self._next % _ENOUGH == 0:
            rolling = sum(joint.rolls for joint in self._joints(moving).values())
            return self._resolve(last_chance=len(moving) >= _MOST) if rolling > 1 else None
        return None

    def _during(self, role: str, blocks: list[_Block]) -> Timed:
        timed = self._messages(role, blocks[0].index, blocks[-1].index)
        return timed[np.isin(timed.times[:, 0] // _BLOCK, [block.index for block in blocks])]

    def _joints(self, blocks: list[_Block]) -> dict[str, legs.Joint]:
        timed = self._during("joints", blocks)
        gyro = np.array([math.hypot(*block.mean[:3]) for block in blocks])
        straight = np.array([block.index for block in blocks])[gyro <= 2 * gyro.min() + 0.1]
        joints = {}
        for name in sorted(timed.names):
            positions, velocities = (_series(timed, name, field) for field in (POSITION, VELOCITY))
            if max(len(positions[0]), len(velocities[0])) >= 2 * _BLOCK * len(blocks):
                going_straight = np.isin(positions[0] // _BLOCK, straight)
                joints[name] = legs.measure(positions, velocities, going_straight)
        return joints

    def _resolve(self, last_chance: bool) -> Layout | None:
        settings, blocks = self._settings, self._moving() or list(self._blocks)
        joints = self._joints(blocks)
        if absent := [name for name in settings.leg_joints if name not in joints]:
            cure = f"Did you mean {nearest(absent[0], joints)}?" if joints else "Check joint_topic."
            raise InputError(f"Setting leg_joints names {absent[0]}, which has no data. {cure}")
        joints = {name: joints[name] for name in settings.leg_joints or joints}
        layout, settled = legs.find_gait(joints, settings)
        if not (settled or last_chance):
            return None
        legs.require_gait(layout, settings)
        if odd := [name for name, joint in joints.items() if not joint.in_radians]:
            self.warnings.append(
                f"The positions of {', '.join(odd)} seem to be in degrees or encoder counts, so "
                "they give no strides. Set their scale to radians."
            )
        layout, currents = self._with_channels(layout, blocks)
        means, spreads = (np.array([b[i] for b in blocks]) for i in (1, 2))
        return replace(
            layout, gravity=self._gravity(means), magnitudes=magnitudes(means, spreads, currents)
        )

    def _gravity(self, moving: np.ndarray) -> tuple[float, ...]:
        """As measured at rest, unless the robot never rested in the pose that it walks in."""
        walking = np.median(moving[:, 3:], axis=0)
        resting = [
            block.mean[3:]
            for block in self._blocks
            if not block.shakes and math.dist(block.mean[3:], walking) < 0.45 * math.hypot(*walking)
        ]
        return tuple((np.median(resting, axis=0) if resting else walking).round(4).tolist())

    def _with_channels(self, layout: Layout, blocks: list[_Block]) -> tuple[Layout, np.ndarray]:
        """Also gives the root mean square of each current."""
        least = _MIN_CURRENTS * _BLOCK * len(blocks) / layout.period
        offers = {}
        for role, field in (("currents", ()), ("joints", (EFFORT,))):
            timed = self._during(role, blocks)
            names = layout.joints if field else sorted(timed.names, key=lambda n: (len(n), n))
            series = {CURRENT + name: _series(timed, name, *field)[1] for name in names}
            offers[role] = {
                channel: math.sqrt(np.mean(values**2))
                for channel, values in series.items()
                if len(values) >= least and np.ptp(values) > 0
            }
        patterns = self._settings.channels or ("*",)
        role = next((role for role in offers if _matching(offers[role], patterns)), "joints")
        available = [*IMU_CHANNELS, *offers[role]]
        for pattern in patterns:
            if not _matching(available, [pattern]):
                raise InputError(
                    f"Setting channels names {pattern}, which has no data. Did you mean "
                    f"{nearest(pattern, available)}? The choices: {', '.join(available)}."
                )
        channels = _matching(available, patterns)
        currents = np.array([offers[role][c] for c in channels if c in offers[role]])
        return replace(layout, channels=channels, current_role=role), currents


def _matching(
    names: "Sequence[str] | dict[str, float]", patterns: Sequence[str]
) -> tuple[str, ...]:
    return tuple(n for n in names if any(n == p or fnmatchcase(n, p) for p in patterns))


def _series(timed: Timed, name: str, *field: int) -> legs.Series:
    values = timed.pick([name], *field)[:, 0]
    finite = np.abs(values) < 1e15
    stamps, rows = np.unique(timed.times[finite, 0], return_index=True)
    return stamps, values[finite][rows]
