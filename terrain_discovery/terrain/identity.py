"""Keeps each ground's ID and name when a model is learned again."""

from dataclasses import replace

import numpy as np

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
    previous: TerrainModel, strides: Strides, clusters: np.ndarray, may_merge: bool
) -> tuple[np.ndarray, list[int]]:
    """The ID for each stride in `clusters`, or -1 to leave it out; and the old IDs that remain.

    Unless it `may_merge` them, a cluster of several known grounds is parted as before.
    """
    known, old = previous.label(strides).terrain, np.array(previous.ids)
    members = (clusters == np.arange(clusters.max() + 1)[:, None]).astype(float)
    counts = members @ (known[:, None] == old)
    shares = counts / members.sum(axis=1, keepdims=True)
    # Where one ground became several clusters, the largest keeps its ID.
    claims = np.where(shares >= _SAME_GROUND, counts, 0)
    has_heir = claims.any(axis=0)
    ids = np.full(len(members), -1)
    ids[claims.argmax(axis=0)[has_heir]] = old[has_heir]
    swallowed = (shares >= _CROSSED) & ~has_heir
    mixed = swallowed.any(axis=1) & (shares.sum(axis=1) >= _SAME_GROUND) & (not may_merge)
    is_new = (ids < 0) & ~mixed
    ids[is_new] = previous.next_id + np.arange(is_new.sum())
    remaining = old[~swallowed.any(axis=0)] if may_merge else old
    return np.where(mixed[clusters], known, ids[clusters]), remaining.tolist()
