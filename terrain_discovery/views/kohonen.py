"""Training a self-organizing map: `weights` has a row a unit, `positions` its row and column."""

import math
from collections.abc import Iterator

import numpy as np

from ..jit import kernel

FINAL_WIDTH = 0.48  # of the neighbourhood, in cells: narrower fits better but tears the lattice
_FIRST_RATE, _FINAL_RATE = 0.5, 0.01
_SCORES_AT_ONCE = 2**17  # samples times units; stays in the cache
_BLOCK = 32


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


def unit_sums(samples: np.ndarray, winners: np.ndarray, units: int) -> np.ndarray:
    """The sum of the samples that each unit wins."""
    sums = np.zeros((units, samples.shape[1]))
    _accumulate(np.require(samples, np.float32, "CW"), winners, np.ones(len(samples)), sums)
    return sums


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
    weights = _principal_plane((few - centre) / scale, positions, random).astype(np.float32)
    apart = squared_distances(positions, positions)
    for width in np.geomspace(FINAL_WIDTH, _first_width(positions), epochs)[::-1]:
        sums, counts = np.zeros(weights.shape), np.zeros(len(weights))
        for rows in blocks(len(scaled), len(weights)):
            block = scaled[rows]
            winners = _winners(block, weights)
            shares = np.ones(len(block))
            if active:
                shares *= np.sqrt(_squares(block - weights[winners]))
            _accumulate(block, winners, shares, sums)
            counts += np.bincount(winners, shares, len(weights))
        pull = np.exp(apart / (-2 * width**2))
        totals = pull @ counts
        reached = totals > 1e-100
        weights[reached] = (pull @ sums)[reached] / totals[reached, None]
    return centre + scale * weights.astype(float)


def train_online(
    samples: np.ndarray,
    positions: np.ndarray,
    epochs: int,
    random: np.random.Generator,
    active: bool = False,
) -> np.ndarray:
    """The paper's training: random weights, a new order each epoch, annealed rate and width."""
    samples = np.require(samples, float, "CW")
    size = len(positions), samples.shape[1]
    weights = random.uniform(samples.min(axis=0), samples.max(axis=0), size)
    apart = squared_distances(positions, positions)
    for epoch in range(epochs):
        progress = (epoch + np.arange(1, len(samples) + 1) / len(samples)) / epochs
        rates = _FIRST_RATE * (_FINAL_RATE / _FIRST_RATE) ** progress
        widths = _first_width(positions) ** (1 - progress) * FINAL_WIDTH**progress
        present(samples, random.permutation(len(samples)), weights, apart, rates, widths, active)
    return weights


def present(
    samples: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    apart: np.ndarray,
    rates: np.ndarray,
    widths: np.ndarray,
    active: bool,
) -> None:
    """Move each sample's winner and its neighbours towards it, in place and one at a time.

    With `active`, the rate is in proportion to the sample's distance from its winner.
    """
    usual_distance = float(nearest_units(samples, weights)[1].mean()) if active else 0.0
    _present(samples, order, weights, apart, rates, widths, usual_distance)


def _first_width(positions: np.ndarray) -> float:
    return max(1.0, float(positions.max() + 1) / 4)


def _principal_plane(
    centred: np.ndarray, positions: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The lattice laid flat along the two main axes, so that it starts untangled."""
    axes = random.standard_normal((centred.shape[1], 2))
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    places = (positions - positions.mean(axis=0)) / np.maximum(positions.std(axis=0), 0.5)
    long_side_first = np.argsort(-positions.max(axis=0))[: axes.shape[1]]
    return places[:, long_side_first] * (centred @ axes).std(axis=0) @ axes.T


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _winners(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = samples @ weights.T
    scores -= _squares(weights) / 2
    return scores.argmax(axis=1)


@kernel
def _accumulate(
    samples: np.ndarray, winners: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(samples)):
        winner, share = winners[row], shares[row]
        for column in range(samples.shape[1]):
            sums[winner, column] += share * samples[row, column]


@kernel
def winner_of(sample: np.ndarray, weights: np.ndarray) -> int:
    """The nearest unit, or -1 if the sample is not finite. Gives up on a unit once it is behind."""
    winner, least = -1, math.inf
    whole = len(sample) - len(sample) % _BLOCK
    for unit in range(len(weights)):
        row, total = weights[unit], 0.0
        for first in range(0, whole, _BLOCK):
            for offset in range(_BLOCK):
                column = np.uint64(first + offset)  # unsigned, so that the loop is vectorised
                total += (sample[column] - row[column]) ** 2
            if total >= least:
                break
        else:
            for last in range(whole, len(sample)):
                total += (sample[last] - row[last]) ** 2
            if total < least:
                winner, least = unit, total
    return winner


@kernel
def _present(
    samples: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    apart: np.ndarray,
    rates: np.ndarray,
    widths: np.ndarray,
    usual_distance: float,
) -> None:
    for step in range(len(order)):
        sample, rate = samples[order[step]], rates[step]
        winner = winner_of(sample, weights)
        if usual_distance > 0:
            squared = 0.0
            for column in range(len(sample)):
                squared += (sample[column] - weights[winner, column]) ** 2
            rate = min(1.0, rate * math.sqrt(squared) / usual_distance)
        for unit in range(len(weights)):
            falloff = apart[winner, unit] / (2 * widths[step] ** 2)
            if falloff < 12:
                pull = rate * math.exp(-falloff)
                for column in range(len(sample)):
                    weights[unit, column] += pull * (sample[column] - weights[unit, column])
