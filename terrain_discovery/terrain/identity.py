"""Keeps each ground's ID and name when a model is learned again."""

from dataclasses import replace

import numpy as np

from .model import TerrainModel
from .records import Strides

_EXAMPLES = 80
_SAME_GROUND = 0.35


def pick_examples(strides: Strides, terrains: np.ndarray) -> Strides:
    """Strides from all through the walk for each terrain, with its ID as their `recording`."""
    rows = []
    for terrain in np.unique(terrains):
        own = np.flatnonzero(terrains == terrain)
        rows.append(own[np.linspace(0, len(own) - 1, min(len(own), _EXAMPLES)).astype(int)])
    picked = np.concatenate(rows)
    return replace(strides[picked], recording=terrains[picked])


def inherit_ids(model: TerrainModel, previous: TerrainModel) -> tuple[list[int], list[int]]:
    """The IDs for the model's terrains, and the previous terrains that it has not met.

    Each model labels the other's examples, because the one that saw more varied driving will know
    a ground that the other refuses.
    """
    from scipy.optimize import linear_sum_assignment

    alike = (_shares(previous, model) + _shares(model, previous).T) / 2
    ids = {
        new: previous.ids[old]
        for new, old in zip(*linear_sum_assignment(-alike), strict=True)
        if alike[new, old] >= _SAME_GROUND
    }
    fresh = iter(range(previous.next_id, previous.next_id + len(model.ids)))
    unmet = np.array(previous.ids)[alike.sum(axis=0) < _SAME_GROUND]
    return [ids[new] if new in ids else next(fresh) for new in range(len(alike))], unmet.tolist()


def _shares(judge: TerrainModel, other: TerrainModel) -> np.ndarray:
    """(other's terrains, judge's terrains): the share of the examples that the judge puts there."""
    known, strangeness = judge.verdict(other.examples)
    votes = ((known == known.max(axis=0)) & (strangeness < 0)).T
    return np.array([votes[other.examples.recording == own].mean(axis=0) for own in other.ids])
