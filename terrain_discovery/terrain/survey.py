"""Watches a bounded stretch of motion to resolve the robot's layout."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ..config.strides import StrideSettings
from ..errors import InputError, nearest
from ..sensors.cleaning import Summary
from ..sensors.timeline import JUMP_AHEAD, Stretch, Timed
from . import legs
from .layout import CURRENT, EFFORT, IMU_CHANNELS, POSITION, VELOCITY, WINDOWS, Layout
from .motion import Body, magnitudes

_BLOCK = 2.0  # s: motion is judged in blocks of this length
_ENOUGH, _MOST, _REMEMBERED = 6, 30, 60  # blocks: of clear motion, of any motion, in all
_FEWEST_LEGS = 4  # joints: fewer at rest may be no more than a camera mount
_MIN_CURRENTS, _FINE_CURRENTS = 3, 18  # samples a row


class _Block(NamedTuple):
    number: int
    samples: int
    mean: np.ndarray  # of the IMU's six channels
    spread: np.ndarray
    shakes: bool
    moves: bool  # by the IMU or by the joints
    walks: bool  # by both, as far as there are joints


class Survey:
    """Holds the recent messages of one sequence, until they show what the robot is."""

    def __init__(self, settings: StrideSettings) -> None:
        self._settings = settings
        self._blocks: deque[_Block] = deque(maxlen=_REMEMBERED)
        self._next = -math.inf  # the number of the first block that is not judged yet
        self.held: Stretch = {}
        self.warnings: list[str] = []
        self.was_carried = False

    @property
    def due(self) -> float:
        """A block is judged a fixed time after its end, so that late topics are in it too."""
        return (self._next + 1) * _BLOCK + 2 * self._settings.max_wait

    def add(self, stretch: Stretch, closed: bool = False) -> Layout | None:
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
                layout = self._resolve_if_clear(_ENOUGH)
            self._next += 1
        oldest = (self._next - _REMEMBERED) * _BLOCK
        self.held = {role: t[t.times[:, 1].searchsorted(oldest) :] for role, t in self.held.items()}
        return layout

    def conclude(self, last: bool) -> Layout | None:
        """At the sequence's end, less motion will do; and if no other follows, any IMU data."""
        if layout := self.add({}, closed=True):
            return layout
        if last and self._blocks:
            return self._resolve(last_chance=True)
        return self._resolve_if_clear(_ENOUGH // 2)

    def obstacle(self) -> str:
        """Why there is no layout yet, and the cure."""
        if "imu" not in self.held:
            return "no IMU data. Check the driver and imu_topic."
        return (
            f"the robot has moved for {_BLOCK * len(self._moving()):.0f} s, too little to show "
            "its gait. Walk it forwards for 15 s or more."
        )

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
        messages = self._messages("imu", self._next, self._next)
        messages = messages[(np.abs(messages.values) < 1e15).all(axis=1)]
        imu, samples = messages.values, len(np.unique(messages.times[:, 0]))
        while self._blocks and self._blocks[0].number <= self._next - _REMEMBERED:
            self._blocks.popleft()
        if len(imu) < 10:
            return False
        mean, spread = imu.mean(axis=0), imu.std(axis=0)
        shakes = math.hypot(*spread[3:]) >= self._settings.min_vibration * math.hypot(*mean[3:])
        joints = self._messages("joints", self._next, self._next).values
        angles, speeds = joints[..., POSITION], np.abs(joints[..., VELOCITY])
        chords = 2 * np.abs(np.sin((angles - _largest(angles)) / 2))  # blind to wrapping
        motion = np.fmax(_largest(chords), -_largest(-speeds))
        active, idle = (motion > legs.MIN_RANGE).sum(), (motion <= legs.MIN_RANGE).sum()
        carried = shakes and not active and idle >= _FEWEST_LEGS and self._settings.gait != WINDOWS
        self.was_carried |= bool(carried)
        moves = (shakes and not carried) or active > 1
        walks = shakes and (active or not idle)
        self._blocks.append(
            _Block(int(self._next), samples, mean, spread, shakes, bool(moves), bool(walks))
        )
        return bool(moves)

    def _moving(self) -> list[_Block]:
        return [block for block in self._blocks if block.moves]

    def _resolve_if_clear(self, enough: int) -> Layout | None:
        # Shaking alone may be handling, and joints alone a camera that looks round. But either
        # may also be all that this robot ever shows.
        moving = self._moving()
        shaking = sum(block.shakes for block in moving)
        if sum(block.walks for block in moving) >= enough or shaking >= _MOST:
            return self._resolve(last_chance=shaking >= _MOST)
        if len(moving) >= enough and self._next % enough == 0:
            rolling = sum(joint.rolls for joint in self._joints(moving).values())
            return self._resolve(last_chance=len(moving) >= _MOST) if rolling > 1 else None
        return None

    def _during(self, role: str, blocks: list[_Block]) -> Timed:
        timed = self._messages(role, blocks[0].number, blocks[-1].number)
        return timed[np.isin(timed.times[:, 0] // _BLOCK, [block.number for block in blocks])]

    def _joints(self, blocks: list[_Block]) -> dict[str, legs.Joint]:
        timed = self._during("joints", blocks)
        imu = _imu(blocks)
        turns = np.abs(Body(self._with_body(Layout(), imu, np.empty(0))).turn_rate(imu))
        straight = np.array([b.number for b in blocks])[turns < self._settings.max_turn_rate]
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
        return self._with_body(layout, _imu(blocks), currents)

    def _with_body(self, layout: Layout, moving: Summary, currents: np.ndarray) -> Layout:
        """Gravity is as measured at rest, unless the robot never rested in its walking pose."""
        walking = np.median(moving.mean[:, 3:], axis=0)
        resting = [
            block.mean[3:]
            for block in self._blocks
            if not block.shakes and math.dist(block.mean[3:], walking) < 0.45 * math.hypot(*walking)
        ]
        gravity = np.median(resting, axis=0) if resting else walking
        sizes = magnitudes(moving.mean, moving.spread, currents)
        rate = float(np.median(moving.samples) / _BLOCK)
        return replace(
            layout, gravity=tuple(gravity.round(4).tolist()), magnitudes=sizes, imu_rate=rate
        )

    def _with_channels(self, layout: Layout, blocks: list[_Block]) -> tuple[Layout, np.ndarray]:
        """Also gives the root mean square of each current."""
        least = _MIN_CURRENTS * _BLOCK * len(blocks) / layout.period
        patterns, offers = self._settings.channels or ("*",), {}
        # Sampled coarsely, a stride's currents beat against the gait, and that looks like terrain.
        # Only a beat that the IMU shares is corrected.
        enough = min(least * _FINE_CURRENTS / _MIN_CURRENTS, 0.75 * sum(b.samples for b in blocks))
        if layout.gait == WINDOWS or self._settings.channels:
            enough = least
        for role, field in (("currents", ()), ("joints", (EFFORT,))):
            timed = self._during(role, blocks)
            names = layout.joints if field else sorted(timed.names, key=lambda n: (len(n), n))
            series = {CURRENT + name: _series(timed, name, *field)[1] for name in names}
            series = {c: v for c, v in series.items() if len(v) >= least and np.ptp(v) > 0}
            offers[role] = {
                c: math.sqrt(np.mean(v**2)) for c, v in series.items() if len(v) >= enough
            }
            if series and not offers[role]:
                self.warnings.append(
                    f"The currents in the {role} come too slowly to follow a stride, and are not "
                    f"used. Publish them at {_FINE_CURRENTS / layout.period:.0f} Hz or more."
                )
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


def _largest(values: np.ndarray) -> np.ndarray:
    """Of each column; NaN for one without values."""
    return np.fmax.reduce(values, initial=np.nan)


def _imu(blocks: list[_Block]) -> Summary:
    means, spreads = np.array([(block.mean, block.spread) for block in blocks]).swapaxes(0, 1)
    samples = np.array([block.samples for block in blocks])
    return Summary(samples > 0, samples, means, spreads, np.full_like(means, np.nan))


def _matching(names: Iterable[str], patterns: Sequence[str]) -> tuple[str, ...]:
    return tuple(n for n in names if any(n == p or fnmatchcase(n, p) for p in patterns))


def _series(timed: Timed, name: str, *field: int) -> legs.Series:
    values = timed.pick([name], *field)[:, 0]
    finite = np.abs(values) < 1e15
    stamps, rows = np.unique(timed.times[finite, 0], return_index=True)
    return stamps, values[finite][rows]
