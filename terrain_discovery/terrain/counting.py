"""Whether a clustering's terrains are all real, which decides how many there are."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..windowless.counting import least_stay
from .recogniser import held_out_distances

LEAST_STRIDES = 8
# Strides that straddle a border are alike, but the next stride is never one of them.
LEAST_STAY = 0.5
# Cutting one Gaussian cloud in two gives a separation of 2.7, and an even smear gives 3.5.
LEAST_SEPARATION = 3.6
# New ground shows in many sensors. A change in one is a quirk of that sensor, or of the gait.
LEAST_BREADTH = 0.72


@dataclass(frozen=True)
class Candidate:
    """The evidence for one number of terrains."""

    terrains: int
    cost_a_stride: float
    fewest_strides: int
    least_stay: float
    least_separation: float
    least_breadth: float
    holds: bool


def judge(
    features: np.ndarray, channels: np.ndarray, linked: np.ndarray, belief: np.ndarray, cost: float
) -> Candidate:
    """`channels` gives the channel of each feature."""
    members = belief.argmax(axis=0) == np.arange(len(belief))[:, None]
    fewest, stay = int(members.sum(axis=1).min()), least_stay(belief, linked)
    separation = breadth = 0.0
    if fewest >= LEAST_STRIDES:
        separation = _least_separation(held_out_distances(features, belief), members)
        breadth = _least_breadth(features, channels, members)
    holds = stay > LEAST_STAY and separation > LEAST_SEPARATION and breadth > LEAST_BREADTH
    return Candidate(len(belief), cost / len(linked), fewest, stay, separation, breadth, holds)


def _least_separation(distances: np.ndarray, members: np.ndarray) -> float:
    """The gap between the closest two terrains, in their own spreads, on held-out strides."""
    separations = []
    for one, other in combinations(range(len(members)), 2):
        side = distances[other] - distances[one]
        here, there = side[members[one]], side[members[other]]
        spread = np.sqrt((here.var() + there.var()) / 2 + 1e-12)
        separations.append((here.mean() - there.mean()) / spread)
    return float(min(separations))


def _least_breadth(features: np.ndarray, channels: np.ndarray, members: np.ndarray) -> float:
    """How many spreads a feature typically moves between terrains, the best channel aside."""
    sizes = members.sum(axis=1)
    means = members @ features.T / sizes[:, None]
    variances = members @ features.T**2 / sizes[:, None] - means**2
    channels = np.unique(channels, return_inverse=True)[1]
    breadths = []
    for one, other in combinations(range(len(members)), 2):
        shift = 2 * (means[one] - means[other]) ** 2 / (variances[one] + variances[other] + 1e-9)
        shift -= 2 / sizes[one] + 2 / sizes[other]  # what chance gives
        by_channel = np.sort(np.maximum(np.bincount(channels, shift) / np.bincount(channels), 0))
        breadths.append(np.sqrt(by_channel[: max(1, len(by_channel) - 1)].mean()))
    return float(min(breadths))
