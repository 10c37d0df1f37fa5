"""A map that adds units only where samples lie far from all of its units."""

import numpy as np

from .kohonen import nearest_units, squared_distances, unit_sums

_ROUNDS = 3
_SETTLING_STEPS = 4


def grow(
    samples: np.ndarray,
    weights: np.ndarray,
    radius: float,
    support: int,
    limit: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Add a unit wherever `support` samples lie together, beyond `radius` of every unit.

    The given units, of which there may be none, keep their index and weights.
    """
    known = len(weights)
    for _ in range(_ROUNDS):
        far = samples[nearest_units(samples, weights)[1] > radius] if len(weights) else samples
        seeds = _seeds(random.permutation(far), radius, support, limit - len(weights))
        if not len(seeds):
            break
        weights = np.vstack([weights, seeds])
        settle(samples, weights, known)
    return weights


def _seeds(far: np.ndarray, radius: float, support: int, room: int) -> list[np.ndarray]:
    seeds: list[np.ndarray] = []
    # Bounds the work on samples that are all strays, which would otherwise be quadratic.
    for _ in range(8 * room):
        if len(far) < support or len(seeds) >= room:
            break
        offsets = far - far[0]
        close = np.einsum("ij,ij->i", offsets, offsets) <= radius**2
        if close.sum() >= support:
            seeds.append(far[close].mean(axis=0))
        far = far[~close]
    return seeds


def settle(samples: np.ndarray, weights: np.ndarray, known: int = 0) -> None:
    """Move each unit after the first `known` to the mean of the samples that it wins."""
    for _ in range(_SETTLING_STEPS):
        winners = nearest_units(samples, weights)[0]
        counts = np.bincount(winners, minlength=len(weights))
        shifts = unit_sums(samples - weights[winners], winners, len(weights))
        weights[known:] += (shifts / np.maximum(counts, 1)[:, None])[known:]


def place(
    weights: np.ndarray, positions: np.ndarray, vacant: np.ndarray | None = None
) -> np.ndarray:
    """Give each unit without a position the free cell nearest to the units that it resembles.

    Cells come from `vacant`, or else from around the edge of the map.
    """
    cells = [complex(*position) for position in positions] or [0j]
    taken = set(cells)
    free = _around(cells) - taken if vacant is None else {complex(*cell) for cell in vacant}
    for unit in range(len(cells), len(weights)):
        alike = np.argsort(squared_distances(weights[unit : unit + 1], weights[:unit])[0])[:3]
        options = np.sort(list(free))
        costs = sum(abs(options - cells[other]) / 2**rank for rank, other in enumerate(alike))
        if vacant is None:
            costs += abs(options)  # keeps the map compact
        cells.append(complex(options[np.argmin(costs)]))
        taken.add(cells[-1])
        free = (free | _around(cells[-1:]) if vacant is None else free) - taken
    return np.column_stack([np.real(cells), np.imag(cells)]).astype(np.int64)


def _around(cells: list[complex]) -> set[complex]:
    return {cell + step for cell in cells for step in (1, -1, 1j, -1j)}
