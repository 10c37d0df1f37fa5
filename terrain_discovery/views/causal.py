"""The causal layer: which action leads from which view to which."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from .scanners import STOP

TRAVEL, TURN_LEFT, TURN_RIGHT, TURN_ROUND = "travel", "turn_left", "turn_right", "turn_round"
_STEP_LENGTH, _STEP_TURN = 0.2, math.radians(10)  # less motion than either is standing still
_TURN_RADIUS = 0.6  # m; a wider curve is travel
_LEAST_TURN, _LEAST_TURN_ROUND = math.radians(30), math.radians(135)
_JUMP_LENGTH, _JUMP_SPEED = 2.0, 10.0  # m and m/s: odometry that outruns both was reset
_FOLDS = 5

Triple = tuple[int, str, int]


class Transition(NamedTuple):
    view: int
    action: str
    next_view: int
    first_scan: int
    last_scan: int
    start: float
    end: float

    @property
    def triple(self) -> Triple:
        return self.view, self.action, self.next_view


class CausalGraph:
    """How often each ⟨V, A, V′⟩ was seen."""

    def __init__(self, counts: Counter[Triple]) -> None:
        self.counts = counts
        self._outcomes: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
        for (view, action, next_view), count in sorted(counts.items()):
            self._outcomes[view, action][next_view] = count

    def outcomes(self, view: int, action: str) -> dict[int, float]:
        """The probability of each next view, likeliest first; empty if this was never tried."""
        seen = self._outcomes.get((view, action), Counter())
        total = seen.total()
        return {next_view: count / total for next_view, count in seen.most_common()}

    def predict(self, view: int, action: str) -> tuple[int, float]:
        """The likeliest next view and its probability; -1 and 0 if this was never tried."""
        return next(iter(self.outcomes(view, action).items()), (-1, 0.0))


def prediction_accuracy(triples: list[Triple]) -> float | None:
    """The share of next views foreseen, when each fifth of the journey is held out in turn."""
    if len(triples) < _FOLDS:
        return None
    right = 0
    for first, last in pairwise(len(triples) * fold // _FOLDS for fold in range(_FOLDS + 1)):
        graph = CausalGraph(Counter(triples[:first] + triples[last:]))
        right += sum(graph.predict(v, a)[0] == after for v, a, after in triples[first:last])
    return right / len(triples)


def find_transitions(
    scans: np.ndarray, views: np.ndarray, timeout: float, recordings: np.ndarray | None = None
) -> list[Transition]:
    """The changes of view among `scans`, which have a record's stamp, pose and action.

    Actions are the controller's if it sent any, and otherwise come from odometry. None spans a
    gap of `timeout` seconds, a jump in time or odometry, or two recordings.
    """
    stamps, elapsed = scans["stamp"], np.diff(scans["stamp"])
    moved = np.hypot(*np.diff(scans["pose"][:, :2], axis=0).T)
    broken = (elapsed < -0.1) | (elapsed > timeout) | (moved > _JUMP_LENGTH + _JUMP_SPEED * elapsed)
    if recordings is not None:
        broken |= np.diff(recordings) != 0
    transitions = []
    for offset, end in pairwise([0, *(np.flatnonzero(broken) + 1).tolist(), len(scans)]):
        run, seen = scans[offset:end], views[offset:end]
        commanded = (run["action"] != b"").any()
        for first, action, last in _commanded(run) if commanded else _driven(run, seen, timeout):
            if seen[first] != seen[last] and min(seen[first], seen[last]) >= 0:
                ends = offset + first, offset + last
                times = stamps[list(ends)].tolist()
                transitions.append(
                    Transition(int(seen[first]), action, int(seen[last]), *ends, *times)
                )
    return transitions


def _commanded(run: np.ndarray) -> Iterator[tuple[int, str, int]]:
    """Each action lasts from the scan before its message to the scan before the next message."""
    poses, messages = run["pose"], np.flatnonzero(run["action"] != b"").tolist()
    for row, next_row in pairwise([*messages, len(run)]):
        action = run["action"][row].decode(errors="ignore")
        first, last = max(row - 1, 0), next_row - 1
        shift = abs(poses[first : last + 1] - poses[first])
        stood_still = (shift < 0.01).all()  # false without odometry
        if action != STOP and not stood_still:
            yield first, action, last


def _driven(run: np.ndarray, views: np.ndarray, timeout: float) -> Iterator[tuple[int, str, int]]:
    """Each change of view under the motion that caused it, and also each whole turn round."""
    located = np.flatnonzero(np.isfinite(run["pose"]).all(axis=1))
    for rows in np.split(located, np.flatnonzero(np.diff(run["stamp"][located]) > timeout) + 1):
        steps = _steps(rows.tolist(), run["pose"][rows].tolist())
        origin = None  # the scan at which the robot came into its present view
        for _, same_way in groupby(steps, key=lambda step: np.sign(step[2])):
            firsts, lasts, turns = zip(*same_way, strict=True)
            turn = sum(turns)
            action = TRAVEL if abs(turn) < _LEAST_TURN else TURN_LEFT if turn > 0 else TURN_RIGHT
            for row in (firsts[0], *lasts):
                if views[row] >= 0 and (origin is None or views[row] != views[origin]):
                    if origin is not None:
                        yield origin, action, row
                    origin = row
            if abs(turn) >= _LEAST_TURN_ROUND:
                yield firsts[0], TURN_ROUND, lasts[-1]


def _steps(rows: list[int], poses: list[list[float]]) -> Iterable[tuple[int, int, float]]:
    """The path as short moves: first scan, last scan, and the turn, which is 0 for travel."""
    if not rows:
        return
    first, (x, y, yaw) = rows[0], poses[0]
    for row, pose in zip(rows, poses, strict=True):
        length = math.hypot(pose[0] - x, pose[1] - y)
        turn = math.remainder(pose[2] - yaw, 2 * math.pi)
        if length >= _STEP_LENGTH or abs(turn) >= _STEP_TURN:
            yield first, row, turn if length < _TURN_RADIUS * abs(turn) else 0.0
            first, (x, y, yaw) = row, pose
