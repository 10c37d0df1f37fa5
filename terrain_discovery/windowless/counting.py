"""The number of clusters: the most that can all be told apart."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

MOST_CLUSTERS = 32
# The paper assumes this. Samples that straddle a border are alike, but never last.
LEAST_STAY = 0.5
# Too few clusters can fail as well, since each then mixes several. So the search goes on a while.
_ALWAYS_TRIED = 8
_TRIED_PAST_THE_BEST = 3
_LEAST_PERSISTENCE = 0.15


def choose_count(holds: Callable[[int], bool], most: int) -> int:
    best, count = 1, 2
    while count <= min(most, MOST_CLUSTERS, max(_ALWAYS_TRIED, best + _TRIED_PAST_THE_BEST)):
        if holds(count):
            best = count
        count += 1
    return best


def least_stay(belief: np.ndarray, linked: np.ndarray) -> float:
    """The lowest chance of staying in a cluster."""
    labels = belief.argmax(axis=0)
    before, after = labels[:-1][linked[1:]], labels[1:][linked[1:]]
    stays = np.bincount(before[before == after], minlength=len(belief))
    return float(np.min(stays / np.maximum(np.bincount(before, minlength=len(belief)), 1)))


def every_pair_persists(
    probability: np.ndarray, linked: np.ndarray, freedom: Callable[[int], float]
) -> bool:
    """Whether no two clusters are halves of one, between which samples would fall at random.

    `freedom(samples)` is the number of parameters that could have fitted a border to noise.
    """
    labels = probability.argmax(axis=0)
    moves = np.zeros((len(probability), len(probability)))
    np.add.at(moves, (labels[:-1][linked[1:]], labels[1:][linked[1:]]), 1)
    for pair in combinations(range(len(probability)), 2):
        among = moves[np.ix_(pair, pair)]
        spread = np.sqrt(among.sum(axis=0).prod() * among.sum(axis=1).prod())
        correlation = np.linalg.det(among) / max(spread, 1)
        chance = (2.5 + np.sqrt(freedom(among.sum()))) / np.sqrt(max(among.sum(), 1))
        if correlation < max(_LEAST_PERSISTENCE, min(chance, 0.6)):
            return False
    return True
