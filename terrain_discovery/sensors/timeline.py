"""Puts every topic on the IMU's clock, and starts a new sequence where time jumps.

Each decision follows from the order of arrival alone, never from where batches are cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..jit import kernel
from .samples import Batch, Samples

ROLES = ("imu", "joints", "currents", "odom")
JUMP_BACK = 1.0  # s: a smaller step back is disorder
JUMP_AHEAD = 15.0  # s: a smaller step ahead is a gap
_IN_STEP = 0.25  # s: how far transport alone moves two topics apart
_MAX_REPEATS = 100  # messages: a clock that is stuck must not fill the memory
_SLEW = 2e-4  # s a second: how fast an offset follows a drifting clock

# What is known of a source: a topic, or one publisher of joints.
_NEWEST, _OFFSET, _TRUSTED, _SEQUENCE, _SKEW, _SINCE, _COUNT, _REPEATS = range(8)
_NEW_SOURCE = (np.nan, 0.0, 0.0, -2.0, np.nan, np.nan, 0.0, 0.0)
# What is known of the current sequence (row 0) and of the one before it (row 1).
_NUMBER, _LEAD, _ELAPSED, _DEADLINE = range(4)


@dataclass(frozen=True)
class Timed:
    """Messages of one topic in one sequence, in the order of arrival."""

    # (n, 3): its stamp on the IMU's clock; then, as it arrived, the newest stamp of any topic,
    # and for how long data had been flowing
    times: np.ndarray
    values: np.ndarray
    names: tuple[str, ...] = ()

    def __getitem__(self, rows: Any) -> "Timed":
        return Timed(self.times[rows], self.values[rows], self.names)

    def pick(self, names: Sequence[str], *field: int) -> np.ndarray:
        """The named columns, or one field of the named joints. NaN for a name that is absent."""
        values = self.values[..., field[0]] if field else self.values
        picked = np.full((len(values), len(names), *values.shape[2:]), np.nan)
        for column, name in enumerate(names):
            if name in self.names:
                picked[:, column] = values[:, self.names.index(name)]
        return picked

    def __add__(self, later: "Timed") -> "Timed":
        times = np.concatenate([self.times, later.times])
        if self.names == later.names:
            return Timed(times, np.concatenate([self.values, later.values]), self.names)
        names = tuple(sorted({*self.names, *later.names}))
        return Timed(times, np.concatenate([self.pick(names), later.pick(names)]), names)


Stretch = dict[str, Timed]  # by role


class Timeline:
    def __init__(self, wait: float) -> None:
        self._wait = wait
        self._index = {("imu", ""): 0}
        self._sources = np.array([_NEW_SOURCE])
        self._sequences = np.array([(-1.0, np.nan, 0.0, 0.0)] * 2)

    @property
    def now(self) -> float:
        """The newest stamp of the current sequence."""
        return float(self._sequences[0, _LEAD])

    @property
    def oldest_open(self) -> int:
        """No more messages will join a sequence before this one."""
        return int(self._sequences[int(self._sequences[1, _DEADLINE] > 0), _NUMBER])

    def skews(self) -> dict[str, tuple[float, bool]]:
        """For each role, how far its stamps are behind the IMU's, and whether that is corrected."""
        skews: dict[str, tuple[float, bool]] = {}
        for (role, _), (skew, offset) in zip(
            self._index, self._sources[:, [_SKEW, _OFFSET]].tolist(), strict=True
        ):
            if abs(skew) >= abs(skews.get(role, (0.0,))[0]):
                skews[role] = (skew, offset != 0)
        return skews

    def place(self, batch: Batch) -> dict[int, Stretch]:
        """The messages of each sequence. Those that fit into none are left out."""
        topics = {role: getattr(batch, role) for role in ROLES}
        topics = {role: s for role, s in topics.items() if s is not None and s.values.size}
        if not topics:
            return {}
        sources = np.concatenate([self._sources_of(*topic) for topic in topics.items()])
        stamps = np.concatenate([samples.stamps for samples in topics.values()], dtype=float)
        arrival = np.concatenate([s.order for s in topics.values()]).argsort(kind="stable")
        numbers, times = np.full(len(stamps), -1), np.empty((len(stamps), 3))
        _place(arrival, sources, stamps, self._wait, self._sources, self._sequences, numbers, times)

        placed: dict[int, Stretch] = {}
        first = 0
        for role, samples in topics.items():
            rows = slice(first, first := first + len(samples.stamps))
            names = samples.names or tuple(map(str, range(samples.values.shape[1])))
            timed, own = Timed(times[rows], samples.values, names), numbers[rows]
            changes = (np.flatnonzero(own[1:] != own[:-1]) + 1).tolist()
            if not changes and own[0] >= 0:
                placed.setdefault(int(own[0]), {})[role] = timed
                continue
            by_number = own.argsort(kind="stable")
            for part in np.split(by_number, np.flatnonzero(np.diff(own[by_number])) + 1):
                if own[part[0]] >= 0:
                    placed.setdefault(int(own[part[0]]), {})[role] = timed[part]
        return placed

    def _sources_of(self, role: str, samples: Samples) -> np.ndarray:
        """Publishers of joints may differ in their clocks. Each is known by its first joint."""
        if role != "joints":
            return np.full(len(samples.stamps), self._source(role, ""))
        by_name = np.argsort(samples.names)
        absent = np.isnan(samples.values[..., 0]) & np.isnan(samples.values[..., 1])
        first = by_name[absent[:, by_name].argmin(axis=1)]
        sources = np.array([self._source(role, name) for name in samples.names])
        return np.where(absent[np.arange(len(first)), first], -1, sources[first])

    def _source(self, role: str, name: str) -> int:
        if (role, name) not in self._index:
            self._index[role, name] = len(self._index)
            self._sources = np.vstack([self._sources, _NEW_SOURCE])
        return self._index[role, name]


@kernel
def _follow_clock(source: np.ndarray, stamp: float, skew: float, step: float, wait: float) -> None:
    """Learn a source's offset from its skew: how far it is behind the IMU as it arrives."""
    if not abs(skew - source[_SKEW]) < _IN_STEP:
        source[_SKEW], source[_SINCE], source[_COUNT] = skew, stamp, 0.0
    source[_COUNT] = min(source[_COUNT] + 1, 500.0)
    source[_SKEW] += (skew - source[_SKEW]) / source[_COUNT]
    steady = stamp - source[_SINCE] > wait
    if abs(skew) < wait and (steady or not source[_TRUSTED]):
        source[_OFFSET], source[_TRUSTED] = 0.0, 1.0
    elif steady and not source[_TRUSTED]:  # once it is trusted, a steady lag is a backlog
        source[_OFFSET], source[_TRUSTED] = source[_SKEW], 1.0
    elif steady and source[_OFFSET] and step > 0:
        most = _SLEW * step
        source[_OFFSET] += min(max(source[_SKEW] - source[_OFFSET], -most), most)


@kernel
def _place(
    arrival: np.ndarray,
    source_of: np.ndarray,
    stamps: np.ndarray,
    wait: float,
    sources: np.ndarray,
    sequences: np.ndarray,
    numbers: np.ndarray,
    times: np.ndarray,
) -> None:
    current, before = sequences[0], sequences[1]
    for message in arrival:
        stamp, is_imu = stamps[message], source_of[message] == 0
        if source_of[message] < 0 or not abs(stamp) < 1e11:
            continue
        source = sources[source_of[message]]
        step = stamp - source[_NEWEST]
        jumped = not -JUMP_BACK < step < JUMP_AHEAD
        source[_REPEATS] += 1
        if jumped or step > 0:
            source[_NEWEST], source[_REPEATS] = stamp, 0.0
        elif source[_REPEATS] > _MAX_REPEATS:
            continue
        may_begin = is_imu or current[_NUMBER] < 0 or (jumped and source[_TRUSTED] > 0)
        if not is_imu:
            source[_TRUSTED] *= not jumped
            _follow_clock(source, stamp, sources[0, _NEWEST] - stamp, step, wait)
        stamp += source[_OFFSET]

        # The sequence before stays open a while, for topics that have yet to reach the jump.
        sequence, apart = current, abs(stamp - current[_LEAD])
        inside = source[_SEQUENCE] == current[_NUMBER]
        reach = JUMP_AHEAD if is_imu or source[_TRUSTED] else wait
        if not jumped and before[_DEADLINE] > 0 and source[_SEQUENCE] == before[_NUMBER]:
            sequence = before
            if not abs(stamp - before[_LEAD]) < JUMP_AHEAD:
                continue
        elif jumped or not inside or not apart < reach:
            if not apart < wait or (inside and -2 * wait < step < 0):
                if not may_begin:
                    source[_SEQUENCE], source[_TRUSTED] = -2.0, 0.0
                    continue
                before[_NUMBER], before[_LEAD] = current[_NUMBER], current[_LEAD]
                before[_ELAPSED], before[_DEADLINE] = current[_ELAPSED], 2 * wait
                current[_NUMBER], current[_LEAD], current[_ELAPSED] = before[_NUMBER] + 1, stamp, 0
            source[_SEQUENCE] = current[_NUMBER]
            trailing = False
            for other in range(len(sources)):
                trailing |= sources[other, _SEQUENCE] == before[_NUMBER]
            before[_DEADLINE] *= trailing

        # Only a steady flow moves time on, so that one stray stamp makes no other topic late.
        if stamp > sequence[_LEAD] and (is_imu or step < 2 * _IN_STEP):
            flowed = min(stamp - sequence[_LEAD], _IN_STEP)
            sequence[_LEAD] = stamp
            sequence[_ELAPSED] += flowed
            before[_DEADLINE] -= flowed
        numbers[message] = int(sequence[_NUMBER])
        times[message, 0], times[message, 1] = stamp, sequence[_LEAD]
        times[message, 2] = sequence[_ELAPSED]
