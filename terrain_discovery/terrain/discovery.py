"""Sorts usable strides into a given number of terrains."""

from dataclasses import dataclass

import numpy as np

from ..windowless.fitting import fit_parametric
from ..windowless.sequences import slow_directions
from ..windowless.starts import spectral_starts
from .features import BANDS, CORRELATIONS
from .recogniser import sharpen
from .scaling import slopes_between_strides, slopes_within_terrains

RESTARTS = 10


@dataclass(frozen=True)
class Recipe:
    """The parts of the method. The benchmarks take them away one at a time."""

    statistics: tuple[str, ...] = (*BANDS, "mean", "kurtosis", *CORRELATIONS)
    corrects_motion: bool = True
    passes: int = 2
    # Counted as noise in every feature. Without it, a faint but slow drift outranks the terrain.
    ridge: float = 3.0
    spare_directions: int = 8
    sharpens: bool = True


@dataclass(frozen=True)
class Discovery:
    belief: np.ndarray  # (terrains, strides)
    slopes: np.ndarray  # the correction for motion: (features, motions)
    cost: float  # equation 1


def discover(
    features: np.ndarray,
    motion: np.ndarray,
    linked: np.ndarray,
    count: int,
    seed: int,
    recipe: Recipe,
) -> Discovery:
    """Cluster, learn from the clusters what motion really does, and cluster again."""
    rng = np.random.default_rng([seed, count])
    motion = motion * recipe.corrects_motion
    slopes = slopes_between_strides(features, motion, linked)
    for _ in range(recipe.passes):
        corrected = features - slopes @ motion
        corrected -= corrected.mean(axis=1, keepdims=True)
        directions = slow_directions(corrected, linked, recipe.ridge)
        slow = directions[: count + recipe.spare_directions] @ corrected
        fit = fit_parametric(slow, linked, spectral_starts(slow, linked, count, RESTARTS, rng))
        slopes = slopes_within_terrains(features, motion, fit.belief)
    belief = fit.belief
    if recipe.sharpens:
        belief = sharpen(features - slopes @ motion, linked, belief)
    return Discovery(belief, slopes, fit.cost)
