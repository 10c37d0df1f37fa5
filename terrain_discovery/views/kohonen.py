"""Winners and batch training. `weights` has a row a unit, and `positions` its lattice cell."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_matrix

FINAL_WIDTH = 0.6  # of the neighbourhood, in cells: narrower fits better but tears the lattice
_EARLY_SHARE, _EARLY_AXES = 0.6, 32
_SCORES_AT_ONCE = 2**17  # samples times units; stays in the cache


def grid(units: int, columns: int = 0) -> np.ndarray:
    """Positions that fill a lattice row by row. Without `columns` it is about square."""
    return np.column_stack(np.divmod(np.arange(units), columns or math.ceil(math.sqrt(units))))


def squared_distances(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(samples, units), measured from the units' centre so that an offset costs no precision."""
    centre = weights.mean(axis=0)
    samples, weights = samples - centre, weights - centre
    squared = samples @ (-2 * weights.T) + _squares(weights) + _squares(samples)[:, None]
    return np.maximum(squared, 0, out=squared)


def blocks(samples: int, units: int) -> Iterator[slice]:
    step = max(64, _SCORES_AT_ONCE // units)
    return (slice(first, first + step) for first in range(0, samples, step))


def nearest_units(samples: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's winner, and its distance from it."""
    winners, distances = np.empty(len(samples), np.int64), np.empty(len(samples))
    centre = weights.mean(axis=0)
    centred = weights - centre
    for rows in blocks(len(samples), len(weights)):
        winners[rows] = _winners(samples[rows] - centre, centred)
        distances[rows] = np.sqrt(_squares(samples[rows] - weights[winners[rows]]))
    return winners, distances


def unit_sums(
    samples: np.ndarray, winners: np.ndarray, units: int, shares: np.ndarray | None = None
) -> np.ndarray:
    """The sum of the samples that each unit wins, each times its share."""
    shares = np.ones(len(samples), samples.dtype) if shares is None else shares
    wins = csc_matrix((shares, winners, np.arange(len(samples) + 1)), (units, len(samples)))
    return wins @ samples


def train_batch(
    samples: np.ndarray,
    positions: np.ndarray,
    epochs: int,
    random: np.random.Generator,
    active: bool = False,
) -> np.ndarray:
    """Kohonen's batch map: each epoch puts every unit at the mean of what its neighbourhood wins.

    With `active`, a sample counts in proportion to its distance from its winner.
    """
    # Single precision doubles the speed, and is ample for centred samples of about unit size.
    few = samples[random.permutation(len(samples))[:512]].astype(float)
    centre = few.mean(axis=0).astype(samples.dtype)
    scale = float(abs(few - centre).max()) or 1.0
    scaled = np.empty(samples.shape, np.float32)
    for rows in blocks(*samples.shape):
        np.divide(samples[rows] - centre, scale, out=scaled[rows])
    few = ((few - centre) / scale).astype(np.float32)
    axes = _main_axes(few, random)
    # A wide neighbourhood blurs away the lesser axes, so the early epochs don't pay for them.
    space = scaled @ axes
    weights = _flat_start(space, positions)
    apart = squared_distances(positions, positions)
    winners, shares = np.empty(len(scaled), np.int32), np.ones(len(scaled), np.float32)
    widths = np.geomspace(FINAL_WIDTH, first_width(positions), epochs)[::-1]
    for epoch, width in enumerate(widths, 1):
        for rows in blocks(len(space), len(weights)):
            winners[rows] = _winners(space[rows], weights)
            if active:
                shares[rows] = np.sqrt(_squares(space[rows] - weights[winners[rows]])) + 1e-9
        if epoch >= _EARLY_SHARE * epochs:
            space = scaled
        # Each unit's pull is relative to its nearest busy unit, so that none underflows to zero.
        counts = np.bincount(winners, shares, len(weights))
        busy = np.flatnonzero(counts)
        pull = np.exp((apart[:, busy].min(axis=1, keepdims=True) - apart[:, busy]) / (2 * width**2))
        sums = unit_sums(space, winners, len(weights), shares)
        weights = (pull @ sums[busy] / (pull @ counts[busy])[:, None]).astype(np.float32)
    return centre + scale * weights.astype(float)


def first_width(positions: np.ndarray) -> float:
    return max(1.0, 0.3 * float(positions.max() + 1))


def _main_axes(centred: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Columns along which the samples spread most, the widest first."""
    axes = random.standard_normal((centred.shape[1], min(_EARLY_AXES, centred.shape[1])), "f4")
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes @ np.linalg.eigh((centred @ axes).T @ (centred @ axes))[1][:, ::-1]


def _flat_start(space: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The lattice laid flat along the first two axes, so that it starts untangled."""
    places = (positions - positions.mean(axis=0)) / np.maximum(positions.std(axis=0), 0.5)
    long_side_first = np.argsort(-positions.max(axis=0))[: space.shape[1]]
    weights = np.zeros((len(positions), space.shape[1]), np.float32)
    weights[:, :2] = places[:, long_side_first] * space[:, :2].std(axis=0)
    return weights


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _winners(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = samples @ weights.T
    scores -= _squares(weights) / 2
    return scores.argmax(axis=1)
