"""Samples in time order: which follow which, and what changes slowly along them.

Points are laid out as (features, samples). `linked[t]` says that sample t follows sample t - 1.
"""

from collections.abc import Sequence

import numpy as np


def links(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    linked = np.ones(int(np.sum(lengths)), bool)
    linked[np.cumsum(lengths) - lengths] = False
    return linked


def steps(points: np.ndarray, linked: np.ndarray, lag: int = 1) -> np.ndarray:
    """The differences over `lag` samples, leaving out those that would cross a break."""
    sequence = np.cumsum(~linked)
    return (points[:, lag:] - points[:, :-lag]).compress(sequence[lag:] == sequence[:-lag], axis=1)


def thinned(linked: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Which samples to keep, about `most` in runs of 50 from all through, and their links."""
    kept = np.arange(len(linked)) // 50 % -(-len(linked) // most) == 0
    return kept, (linked & np.roll(kept, 1))[kept]


def slow_directions(
    points: np.ndarray, linked: np.ndarray, ridge: float = 1e-6, lags: Sequence[int] = (1,)
) -> np.ndarray:
    """Equation 8, the linear relaxation of the cost: (directions, features), slowest first.

    The points must be centred. Along each direction, the noise from one sample to the next has
    unit variance, counting `ridge` as noise in every feature.
    """
    noise, count = np.zeros((len(points), len(points))), 0
    for lag in lags:
        step = steps(points, linked, lag)
        noise += step @ step.T
        count += 2 * step.shape[1]
    variances, axes = np.linalg.eigh(noise / count)
    whiten = (axes / np.sqrt(np.maximum(variances, 0) + ridge)).T
    spread, turn = np.linalg.eigh(whiten @ (points @ points.T / points.shape[1]) @ whiten.T)
    return turn[:, spread > 1e-6 * min(spread[-1], 1)][:, ::-1].T @ whiten


def blur(points: np.ndarray, linked: np.ndarray, rounds: int) -> np.ndarray:
    """Average each sample with those beside it, `rounds` times over."""
    points = points.copy()
    for _ in range(rounds):
        flow = np.diff(points) * (linked[1:] / 3)
        points[:, :-1] += flow
        points[:, 1:] -= flow
    return points
