"""Whether a clustering's terrains are all real, which decides how many there are."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..windowless.counting import least_stay
from .recogniser import held_out_distances

LEAST_STRIDES = 8
# Cutting one Gaussian cloud in two gives a separation of 2.7, and an even smear gives 3.5.
LEAST_SEPARATION = 4.0
# Strides that straddle a border are alike, but the next stride is never one of them.
LEAST_STAY = 0.5


@dataclass(frozen=True)
class Candidate:
    """The evidence for one number of terrains."""

    terrains: int
    cost_a_stride: float
    fewest_strides: int
    least_stay: float
    least_separation: float
    holds: bool


def judge(features: np.ndarray, linked: np.ndarray, belief: np.ndarray, cost: float) -> Candidate:
    labels = belief.argmax(axis=0)
    fewest = int(np.bincount(labels, minlength=len(belief)).min())
    stay = least_stay(belief, linked)
    separation = _least_separation(features, belief) if fewest >= LEAST_STRIDES else 0.0
    holds = stay > LEAST_STAY and separation > LEAST_SEPARATION
    return Candidate(len(belief), cost / len(linked), fewest, stay, separation, holds)


def _least_separation(features: np.ndarray, belief: np.ndarray) -> float:
    """The gap between the closest two terrains, in their own spreads, on held-out strides."""
    distances, labels = held_out_distances(features, belief), belief.argmax(axis=0)
    separations = []
    for one, other in combinations(range(len(belief)), 2):
        side = distances[other] - distances[one]
        here, there = side[labels == one], side[labels == other]
        separations.append((here.mean() - there.mean()) / np.sqrt((here.var() + there.var()) / 2))
    return float(min(separations))
