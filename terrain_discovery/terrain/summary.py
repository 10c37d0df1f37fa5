"""What a training found, and what else could explain it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..windowless.cost import windowless_cost
from ..windowless.separators import fit_separator
from ..windowless.sequences import thinned
from .counting import Candidate
from .doubts import training_doubts
from .model import TerrainModel
from .records import Strides
from .scaling import MOTIONS, Scaling

_MOST_RANKED = 5000


def summarise(
    scaling: Scaling,
    strides: Strides,
    linked: np.ndarray,
    cost: float,
    count: int,
    candidates: Sequence[Candidate],
    model: TerrainModel,
) -> dict[str, Any]:
    """Of `count` terrains found in the usable `strides`. The model may know more, from before."""
    verdict = model.verdict(strides)
    terrains, confidence, _ = model.decode(strides, verdict)
    likeliest = np.where(terrains < 0, np.array(model.ids)[verdict.known.argmax(axis=0)], terrains)
    clusters = np.unique(likeliest, return_inverse=True)[1]
    features, motion = scaling.features(strides), scaling.motion(strides)
    begins = ~linked | (np.diff(terrains, prepend=-1) != 0)
    predictability = _predictability(clusters, motion, strides.recording)
    return {
        "terrains": count,
        "terrain_details": [
            {
                "id": terrain,
                "name": model.name(terrain),
                "strides": int(own.sum()),
                "visits": int(np.sum(begins & own)),
                "confidence": float(confidence[own].mean()) if own.any() else None,
            }
            for terrain in sorted(model.ids)
            for own in [terrains == terrain]
        ],
        "doubts": training_doubts(count, candidates, predictability),
        "cost_a_stride": _finite(cost / len(strides)),
        "candidates": [
            {**asdict(candidate), "cost_a_stride": _finite(candidate.cost_a_stride)}
            for candidate in candidates
        ],
        "predicted_alone": predictability,
        "variance_corrected": {
            name: float(np.mean(slopes**2) * row.var())
            for name, slopes, row in zip(MOTIONS, scaling.slopes.T, motion, strict=True)
        },
        "channel_ranking": _rank_channels(scaling, strides, features, linked, clusters),
    }


def _predictability(
    clusters: np.ndarray, motion: np.ndarray, recording: np.ndarray
) -> dict[str, float]:
    """The share of strides whose terrain each quantity would give away, beside mere chance."""
    bins = int(np.clip(len(clusters) // 40, 2, 20))
    groups = {"chance": np.zeros_like(clusters), "recording": recording}
    for name, row in zip(MOTIONS, motion, strict=True):
        groups[name] = np.searchsorted(np.quantile(row, np.arange(1, bins) / bins), row)
    shares = {}
    for name, group in groups.items():
        counts = np.zeros((group.max() + 1, clusters.max() + 1))
        np.add.at(counts, (group, clusters), 1)
        shares[name] = float(counts.max(axis=1).sum() / len(clusters))
    return shares


def _rank_channels(
    scaling: Scaling,
    strides: Strides,
    features: np.ndarray,
    linked: np.ndarray,
    clusters: np.ndarray,
) -> list[dict[str, Any]]:
    """Equation 1 for a linear separator on each channel alone; the lowest cost tells the most."""
    if not clusters.any():
        return []
    kept, linked = thinned(linked, _MOST_RANKED)
    features, clusters = features[:, kept], clusters[kept]
    start = (clusters == np.unique(clusters)[:, None]).astype(float)
    costs = {}
    for channel in np.unique(scaling.channels()):
        own = features[scaling.channels() == channel]
        probability = fit_separator(own, linked, start, radial=False).probability(own)
        costs[strides.layout.channels[channel]] = windowless_cost(probability, linked) / len(linked)
    ranked = sorted(costs.items(), key=lambda item: item[1])
    return [{"channel": name, "cost_a_stride": _finite(cost)} for name, cost in ranked]


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
