"""Keeps each ground's ID and name when a model is learned again."""

from dataclasses import replace

import numpy as np

from ..windowless.decoding import memberships
from .model import TerrainModel
from .records import Strides

_EXAMPLES = 80
# Shares of a cluster that the previous model gives one terrain.
_SAME_GROUND = 0.6
_CROSSED = 0.15


def pick_examples(strides: Strides, terrains: np.ndarray) -> Strides:
    """Strides from all through the walk for each terrain, with its ID as their `recording`."""
    rows = []
    for terrain in np.unique(terrains):
        own = np.flatnonzero(terrains == terrain)
        rows.append(own[np.linspace(0, len(own) - 1, min(len(own), _EXAMPLES)).astype(int)])
    picked = np.concatenate(rows)
    return replace(strides[picked], recording=terrains[picked])


def inherit_ids(
    previous: TerrainModel, strides: Strides, belief: np.ndarray
) -> tuple[list[int], list[int]]:
    """The IDs for the clusters in `belief`, and the previous terrains that were not crossed."""
    members = memberships(belief).astype(float)
    counts = members @ (previous.label(strides).terrain[:, None] == previous.ids)
    shares = counts / members.sum(axis=1, keepdims=True)
    # Where one ground became several clusters, the largest keeps its ID.
    heirs = np.where(shares >= _SAME_GROUND, counts, 0)
    ids = {
        int(column.argmax()): old
        for old, column in zip(previous.ids, heirs.T, strict=True)
        if column.any()
    }
    fresh = iter(range(previous.next_id, previous.next_id + len(belief)))
    uncrossed = np.array(previous.ids)[shares.max(axis=0) < _CROSSED].tolist()
    return [ids[new] if new in ids else next(fresh) for new in range(len(belief))], uncrossed
