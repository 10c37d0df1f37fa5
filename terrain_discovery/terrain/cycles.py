"""Where rows begin and end: at a leg's cycles, or at fixed times.

A rotating leg's stride ends in mid-swing, opposite the angle where the leg dwells in stance. A
swinging leg's ends as it rises through the middle of its range. Every stride measures that anchor
anew, so encoder zeros do not matter and it makes no lasting difference when listening began.
"""

import math

import numpy as np

from ..jit import kernel
from ..sensors.cleaning import wrapped
from .layout import ROTATING, Layout
from .records import Reason

SLOWEST = 4.0  # the longest stride, in typical periods
_ODD = 1.5  # the change of period or speed that makes a stride a manoeuvre
_ASKEW = 0.35  # rad: how far from the anchor a stride may end
_FINE, _STOPPED, _MANOEUVRE, _GAP = (float(reason) for reason in list(Reason)[:4])
_CROSSED, _UNDECIDED = -1.0, -2.0
_START, _DUE, _ANCHOR, _ON_ANCHOR, _MISSES, _PERIOD, _SPEED, _REASON = range(8)


class Windows:
    """Whole multiples of the period, which are the same whenever listening began."""

    def __init__(self, layout: Layout, start: float) -> None:
        self._period = layout.period
        self._index = math.floor(start / layout.period)

    @property
    def due(self) -> float:
        return (self._index + 1) * self._period

    def advance(self, until: float) -> np.ndarray:
        """The bounds of the windows that end by `until`."""
        bounds = np.arange(self._index, max(self._index, until // self._period) + 2) * self._period
        bounds = bounds[: max(1, bounds.searchsorted(until, "right"))]
        self._index += len(bounds) - 1
        return bounds


class Cycles:
    """The strides of one leg, and rows of about a period wherever it makes none."""

    def __init__(self, layout: Layout, start: float) -> None:
        self._gait = (layout.gait == ROTATING, layout.period, layout.swing, layout.lopsided)
        self._state = np.array([start, start, np.nan, 0, 2, layout.period, np.inf, _MANOEUVRE])

    @property
    def due(self) -> float:
        return float(self._state[_DUE])

    def advance(
        self, stamps: np.ndarray, angles: np.ndarray, known: float, until: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bounds and reasons of the rows that end by `until`. `known` is the leg's `passed`."""
        start = self._state[_START]
        fillers = max(until - start, 0) / self._gait[1]
        bounds, reasons = np.empty((2, len(stamps) + int(fillers) + 3))
        bounds[0] = start
        rows = _cut(stamps, angles, known, until, *self._gait, self._state, bounds, reasons)
        return bounds[: rows + 1].copy(), reasons[:rows].astype(np.int8)


@kernel
def _cut(
    stamps: np.ndarray,
    angles: np.ndarray,
    known: float,
    until: float,
    rotating: bool,
    period: float,
    swing: float,
    lopsided: bool,
    state: np.ndarray,
    bounds: np.ndarray,
    reasons: np.ndarray,
) -> int:
    """Walk along the leg's angle a row at a time. A row that is undecided leaves no trace."""
    hole = max(0.15 * period, 0.13)
    margin = math.pi / 2 if rotating else swing / 4  # the run-up to the anchor
    rows = first = 0
    while rows < len(reasons) - 1:
        start, anchor = state[_START], state[_ANCHOR]
        while first < len(stamps) and stamps[first] <= start:
            first += 1
        origin = angles[first] if first < len(stamps) else 0.0
        if 0 < first < len(stamps) and stamps[first] - stamps[first - 1] <= hole:
            share = (stamps[first] - start) / (stamps[first] - stamps[first - 1])
            origin -= share * wrapped(angles[first] - angles[first - 1])

        # `travel` counts from the row's start, and the row ends where it rises through `goal`.
        goal, whole = anchor - origin, state[_ON_ANCHOR] > 0
        if rotating:
            goal = wrapped(goal) if anchor == anchor else 0.0
            whole = abs(goal) < _ASKEW
            if goal < _ASKEW:
                goal += math.tau
        time = rest_time = low_time = high_time = start
        travel = rest = low = high = dwell_x = dwell_y = 0.0
        departure = run_up = np.nan
        armed, outcome, end = rotating, _UNDECIDED, start + period
        for i in range(first, len(stamps)):
            interval = stamps[i] - time
            if interval > hole:
                outcome = _GAP
                break
            step = wrapped(angles[i] - origin - travel)
            if departure != departure and travel + step >= margin:
                departure = time + interval * (margin - travel) / step - start
            if travel < goal - margin <= travel + step:
                armed, run_up = True, time + interval * (goal - margin - travel) / step
            if armed and travel + step >= goal:
                outcome, interval, step = _CROSSED, interval * (goal - travel) / step, goal - travel
                end = time + interval
            dwell_x += interval * math.cos(travel + step / 2)
            dwell_y += interval * math.sin(travel + step / 2)
            time, travel = stamps[i], travel + step
            if travel < low:
                low, low_time = travel, time
            if travel > high:
                high, high_time = travel, time
            if abs(travel - rest) > min(0.1, margin / 2):
                rest, rest_time = travel, time
            if outcome == _CROSSED:
                break
            if time - rest_time >= period:
                outcome = _STOPPED
                break
            lost = goal != goal and time - start > 1.5 * period and high - low > margin
            if lost or travel < -math.tau or time - start > SLOWEST * period:
                outcome, end = _MANOEUVRE, time
                break
        if outcome == _UNDECIDED and known > time + hole:
            outcome = _GAP
        if outcome == _UNDECIDED:
            soonest = 0.75 * abs(goal - travel) / state[_SPEED] if goal == goal else 0.0
            if not whole or time - rest_time > period / 4:
                soonest = max(soonest, period / 20)
            state[_DUE] = max(time + soonest, start + state[_ON_ANCHOR] * state[_PERIOD] / _ODD)
            break
        if end > until or end <= start:
            state[_DUE] = end
            if end > start:
                break
            end = start + 1e-6  # too close to the anchor to tell apart in a stamp

        reason = outcome
        if outcome == _CROSSED and not whole:
            reason = state[_REASON] if state[_REASON] != _FINE else _MANOEUVRE
        elif outcome == _CROSSED:
            duration = end - start
            steady = 1 / _ODD < duration / period < _ODD
            steady |= 1 / _ODD < duration / state[_PERIOD] < _ODD
            if rotating:
                dwells = math.hypot(dwell_x, dwell_y) > 0.05 * duration
                error = wrapped(math.atan2(-dwell_y, -dwell_x) - goal) if dwells else 0.0
                steady &= abs(error) < _ASKEW and 1 / _ODD < departure / (end - run_up) < _ODD
            else:
                error = (low + high) / 2 - goal
                steady &= abs(error) < (high - low) / 5
            # An odd stride or two leave the anchor alone. More mean that it is the anchor's fault.
            gain = 1.0 if state[_MISSES] >= 2 else 0.5 * steady
            state[_ANCHOR] = origin + goal + gain * error
            state[_MISSES] = 0 if steady else state[_MISSES] + 1
            state[_PERIOD], state[_SPEED] = duration, margin / (end - run_up)
            reversing = lopsided and low_time - high_time < 0.45 * duration
            reason = _FINE if steady and not reversing else _MANOEUVRE
        elif outcome == _MANOEUVRE and not rotating:
            state[_ANCHOR] = origin + (low + high) / 2
        elif state[_MISSES] < 2:
            state[_MISSES] = 0
        state[_START], state[_ON_ANCHOR], state[_REASON] = end, outcome == _CROSSED, reason
        reasons[rows], bounds[rows + 1] = reason, end
        rows += 1
    return rows
