"""One sample at a time: the paper's training, and the winner of a single sample.

Only this part of the views needs numba, so only those who use it wait for that import.
"""

import math

import numpy as np
from tqdm import trange

from ..jit import kernel
from .kohonen import FINAL_WIDTH, first_width, nearest_units, squared_distances

_FIRST_RATE, _FINAL_RATE = 0.5, 0.01


def train_online(
    samples: np.ndarray,
    positions: np.ndarray,
    epochs: int,
    random: np.random.Generator,
    active: bool = False,
) -> np.ndarray:
    """The paper's training: random weights, a new order each epoch, annealed rate and width."""
    samples = np.require(samples, float, ["C", "W"])
    size = len(positions), samples.shape[1]
    weights = random.uniform(samples.min(axis=0), samples.max(axis=0), size)
    apart = squared_distances(positions, positions)
    for epoch in trange(epochs, unit=" epochs", delay=2, mininterval=1, leave=False):
        progress = (epoch + np.arange(1, len(samples) + 1) / len(samples)) / epochs
        rates = _FIRST_RATE * (_FINAL_RATE / _FIRST_RATE) ** progress
        widths = first_width(positions) ** (1 - progress) * FINAL_WIDTH**progress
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


@kernel
def winner_of(sample: np.ndarray, weights: np.ndarray) -> int:
    """The nearest unit, or -1 if the sample is not finite."""
    winner, least = -1, math.inf
    for unit in range(len(weights)):
        total = 0.0
        for column in range(len(sample)):
            offset = sample[column] - weights[unit, column]
            total += offset * offset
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
