"""Joins into one view the units that only encode pose error.

A map gives a crowded place several units, and its scans then scatter over them: the over-fitting
that the paper saw in its corridor. Distances here are in typical pose errors.
"""

import numpy as np

from .kohonen import nearest_units, squared_distances

_MAX_FLIP_RATE = 0.26
_FLIP_PRIOR = 4  # so that one chance flip of a rare unit joins nothing
_ISLAND_WIDTH = 6.5
_LINK_SCATTERS = 6.0
_ISLAND_GAP = 1.25  # the gap around an island, over the longest link within it


def merged_views(
    weights: np.ndarray, known_views: np.ndarray, scans: np.ndarray, redrawn: np.ndarray
) -> np.ndarray:
    """The view of each unit. The first units keep their `known_views`, and new IDs follow."""
    known = int(known_views.max(initial=-1)) + 1
    views = np.r_[known_views, known + np.arange(len(weights) - len(known_views))]
    winners, distances = nearest_units(scans, weights)
    _join_flipping(views, known, winners, nearest_units(redrawn, weights)[0])
    for island, longest_link in _islands(weights):
        scatter = distances[np.isin(winners, island)]
        # Tight groups of scans with nothing between them are different places, however near.
        if longest_link * len(scatter) < _LINK_SCATTERS * scatter.sum():
            members = np.unique(views[island])
            views[np.isin(views, members[members >= known])] = members[0]
    return np.unique(views, return_inverse=True)[1]


def _join_flipping(views: np.ndarray, known: int, before: np.ndarray, after: np.ndarray) -> None:
    """Join views while pose error often turns a scan of one into a scan of the other."""
    while True:
        first, second = np.sort([views[before], views[after]], axis=0)
        totals = np.bincount(np.r_[first, second]) + _FLIP_PRIOR
        flipped = (first != second) & (second >= known)
        codes, counts = np.unique((first * len(totals) + second)[flipped], return_counts=True)
        first, second = np.divmod(codes, len(totals))
        rates = counts / totals[first] + counts / totals[second]
        if rates.max(initial=0) < _MAX_FLIP_RATE:
            return
        views[views == second[rates.argmax()]] = first[rates.argmax()]


def _islands(weights: np.ndarray) -> list[tuple[list[int], float]]:
    """Small groups of units with a clear gap around them, and the longest link in each."""
    apart = np.sqrt(squared_distances(weights, weights))
    near = np.argwhere(np.triu(apart < _ISLAND_WIDTH * _ISLAND_GAP, 1))
    lengths = apart[near[:, 0], near[:, 1]]
    groups = [[unit] for unit in range(len(weights))]
    longest_link: dict[int, float] = {}  # by a group's first unit
    isolated = []
    for first, second in near[np.argsort(lengths)].tolist():
        if groups[first] is not groups[second]:
            length, pair = apart[first, second], (groups[first], groups[second])
            links = [(group, longest_link.pop(group[0], np.inf)) for group in pair]
            isolated += [(group, link) for group, link in links if length > _ISLAND_GAP * link]
            joined = pair[0] + pair[1]
            longest_link[joined[0]] = length
            for unit in joined:
                groups[unit] = joined
    isolated += [(groups[unit], link) for unit, link in longest_link.items()]
    return [(g, link) for g, link in isolated if apart[np.ix_(g, g)].max() < _ISLAND_WIDTH]
