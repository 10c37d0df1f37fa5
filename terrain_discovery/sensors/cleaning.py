"""Turns messages with duplicates, disorder and missing values into finite, ordered series."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import kernel
from .timeline import JUMP_AHEAD

_HOLD = 0.5  # s: for how long a column keeps its value through messages that lack it
_NEWEST, _HEARD, _FLOOR, _VALUE = range(4)


class Stream:
    """Some columns of one topic. What it gives for a span is final once it has `passed` the span.

    Once a column is silent for `wait`, that time is given up, and then all but the last `grace`.
    Messages up to `disorder` seconds late are sorted into place.
    """

    def __init__(self, columns: int, wait: float, grace: float, disorder: float = 0.1) -> None:
        self._limits = (wait, grace, disorder)
        self._columns = np.tile((-np.inf, 0.0, -np.inf, np.nan), (columns, 1))
        self.stamps = np.empty(0)
        self.values = np.empty((0, columns))
        self._overtaken_by = np.empty(0)  # the newest stamp that arrived before each sample

    def add(self, times: np.ndarray, values: np.ndarray) -> None:
        """Take in messages, with the `times` of a `Timed`. This overwrites `values`."""
        stamps, overtaken_by = np.empty((2, len(times)))
        kept = _admit(times, values, self._columns, *self._limits, stamps, overtaken_by)
        self.stamps = np.concatenate([self.stamps, stamps[:kept]])
        self.values = np.concatenate([self.values, values[:kept]])
        self._overtaken_by = np.concatenate([self._overtaken_by, overtaken_by[:kept]])

    def passed(self, lead: float, elapsed: float) -> float:
        """The time before which no more samples count, given the sequence's newest `times`."""
        return _passed(self._columns, lead, elapsed, *self._limits[:2])

    def newest(self) -> np.ndarray:
        """The newest stamp of each column; -inf for one that never had a value."""
        return self._columns[:, _NEWEST]

    def between(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Increasing stamps and their values, for the spans between consecutive `bounds`."""
        stamps = self.stamps
        if (stamps > self._overtaken_by).all() and (stamps[1:] > stamps[:-1]).all():
            rows = slice(*stamps.searchsorted(bounds[[0, -1]]))
            return stamps[rows], self.values[rows]
        # A sample that was overtaken across a bound may have come after its span was closed.
        span = bounds.searchsorted(stamps, "right")
        on_time = bounds.searchsorted(self._overtaken_by, "right") <= span
        kept = np.flatnonzero(on_time & (span > 0) & (span < len(bounds)))
        kept = kept[stamps[kept].argsort(kind="stable")]
        kept = kept[np.diff(stamps[kept], append=np.inf) > 0]
        return stamps[kept], self.values[kept]

    def forget(self, before: float) -> None:
        recent = self.stamps >= before
        rows = slice(recent.argmax() if recent.any() else len(recent), None)
        self.stamps, self.values = self.stamps[rows].copy(), self.values[rows].copy()
        self._overtaken_by = self._overtaken_by[rows].copy()


@kernel
def _floor(column: np.ndarray, lead: float, elapsed: float, wait: float, grace: float) -> float:
    """The time up to which a column is no longer waited for."""
    if elapsed - column[_HEARD] <= wait:  # it may be working off a backlog
        return max(column[_FLOOR], lead - JUMP_AHEAD)
    return max(column[_FLOOR], lead - grace, min(lead, column[_NEWEST] + wait))


@kernel
def _passed(columns: np.ndarray, lead: float, elapsed: float, wait: float, grace: float) -> float:
    passed = np.inf
    for c in range(len(columns)):
        floor = _floor(columns[c], lead, elapsed, wait, grace)
        passed = min(passed, max(columns[c, _NEWEST], floor))
    return passed


@kernel
def _admit(
    times: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    wait: float,
    grace: float,
    disorder: float,
    stamps: np.ndarray,
    overtaken_by: np.ndarray,
) -> int:
    """Move the messages that count to the front of `values`, and return their number."""
    kept = 0
    for message in range(len(times)):
        stamp, lead, elapsed = times[message, 0], times[message, 1], times[message, 2]
        newest, fresh, complete = -np.inf, False, True
        for c in range(len(columns)):
            value = values[message, c]
            if abs(value) < 1e15:  # finite, and so is its square in single precision
                floor = _floor(columns[c], lead, elapsed, wait, grace)
                columns[c, _FLOOR], columns[c, _HEARD] = floor, elapsed
                fresh = True
                complete &= stamp >= floor and stamp > columns[c, _NEWEST] - disorder
                newest = max(newest, columns[c, _NEWEST])
                if stamp >= columns[c, _NEWEST]:
                    columns[c, _NEWEST], columns[c, _VALUE] = stamp, value
            else:
                value = columns[c, _VALUE]
                complete &= stamp - columns[c, _NEWEST] < _HOLD
            values[kept, c] = value
        if fresh and complete:
            stamps[kept], overtaken_by[kept] = stamp, newest
            kept += 1
    return kept


class Summary(NamedTuple):
    """A series in each of several spans. NaN where there are too few samples."""

    whole: np.ndarray  # (spans,): whether the samples leave no hole
    samples: np.ndarray  # (spans,)
    mean: np.ndarray  # (spans, columns)
    spread: np.ndarray
    rate: np.ndarray  # of change, taking the values as angles that may wrap


def summarize(stamps: np.ndarray, values: np.ndarray, bounds: np.ndarray) -> Summary:
    whole = np.zeros(len(bounds) - 1, bool)
    moments = np.full((3, len(whole), values.shape[1]), np.nan)
    firsts = stamps.searchsorted(bounds)
    _summarize(stamps, values, bounds, firsts, whole, moments)
    return Summary(whole, firsts[1:] - firsts[:-1], *moments)


@kernel
def wrapped(angle: float) -> float:
    return angle - math.tau * np.floor(angle / math.tau + 0.5)


@kernel
def _summarize(
    stamps: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    firsts: np.ndarray,
    whole: np.ndarray,
    moments: np.ndarray,
) -> None:
    for span in range(len(whole)):
        first, stop = firsts[span], firsts[span + 1]
        count, duration = stop - first, bounds[span + 1] - bounds[span]
        if count == 0:
            continue
        hole = max(stamps[first] - bounds[span], bounds[span + 1] - stamps[stop - 1])
        for i in range(first + 1, stop):
            hole = max(hole, stamps[i] - stamps[i - 1])
        # A slow topic is judged by its own spacing.
        whole[span] = count > 1 and hole < max(0.2 * duration, 4.5 * (duration - hole) / count)
        for c in range(values.shape[1]):
            total = squares = travel = 0.0
            for i in range(first + 1, stop):
                deviation = values[i, c] - values[first, c]
                total += deviation
                squares += deviation * deviation
                travel += wrapped(values[i, c] - values[i - 1, c])
            moments[0, span, c] = values[first, c] + total / count
            if count > 1:
                moments[1, span, c] = math.sqrt(max(squares - total * total / count, 0.0) / count)
                moments[2, span, c] = travel / (stamps[stop - 1] - stamps[first])
