"""Sorts usable strides into a given number of terrains."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..windowless.decoding import memberships
from ..windowless.fitting import Fit, fit_parametric
from ..windowless.sequences import slow_directions
from ..windowless.starts import spectral_starts
from .counting import LEAST_STRIDES, least_separation, separations
from .discriminant import sharpen
from .features import BANDS, CORRELATIONS
from .scaling import (
    MOTIONS,
    STEADY,
    free_of_ground,
    slopes_between_strides,
    slopes_within_terrains,
    within_terrains,
)

RESTARTS = 10
# If correcting for speed widens the squared gap by this factor, the faster cluster feels like the
# slower one would: it is other ground.
_AGAINST_SPEED = 1.5
_DRIVING = np.isin(MOTIONS, ("speed", "turning"))[:, None]
_BEYOND_DOUBT = 4.5  # a separation
_SURE_TREND = 3.0  # standard errors
_NEARLY_AS_CLEAR = 0.7
_LEAST_SHARE = 0.25  # a cut that only peels off a few odd strides is no better


@dataclass(frozen=True)
class Recipe:
    """The parts of the method. The benchmarks take them away one at a time."""

    statistics: tuple[str, ...] = (*BANDS, "mean", "kurtosis", *CORRELATIONS)
    corrects_motion: bool = True
    regresses_free_motion: bool = True
    clusters_twice: bool = True
    removes_drift: bool = True
    # Counted as noise in every feature. Without it, a faint but slow drift outranks the terrain.
    ridge: float = 1.5
    spare_directions: int = 8
    sharpens: bool = True
    recuts: bool = True


@dataclass(frozen=True)
class Discovery:
    belief: np.ndarray  # (terrains, strides)
    slopes: np.ndarray  # the correction for motion: (features, motions)
    cost: float  # equation 1


def discover(
    features: np.ndarray,
    motion: np.ndarray,
    age: np.ndarray,
    linked: np.ndarray,
    count: int,
    seed: int,
    recipe: Recipe,
) -> Discovery:
    """Cluster, learn from the clusters what motion really does, and cluster again."""
    rng = np.random.default_rng([seed, count])
    motion = motion * recipe.corrects_motion
    slopes = slopes_between_strides(features, motion, linked)
    fit = _cluster(features - slopes @ motion, linked, count, [], rng, recipe)
    if recipe.regresses_free_motion and (free := free_of_ground(motion, linked, fit.belief)).any():
        # Neighbours show next to nothing of a long hill, or of a speed that changes only at stops.
        rest = _without(features - slopes @ motion, motion * free[:, None])
        fit = _cluster(rest, linked, count, [], rng, recipe)
    slopes = slopes_within_terrains(features, motion, fit.belief)
    if recipe.clusters_twice:
        rest = features - slopes @ motion
        if recipe.removes_drift:
            rest = _without_drift(rest, age, fit.belief)
        fit = _cluster(rest, linked, count, [fit.belief], rng, recipe)
        slopes = slopes_within_terrains(features, motion, fit.belief)
    belief = _sharpened(features - slopes @ motion, linked, fit.belief, recipe)
    recut = _recut(features, motion, linked, belief, rng, recipe) if recipe.recuts else None
    if recut is not None:
        slopes = slopes_within_terrains(features, motion, recut)
        belief = _sharpened(features - slopes @ motion, linked, recut, recipe)
    return Discovery(belief, slopes, fit.cost)


def _cluster(
    features: np.ndarray,
    linked: np.ndarray,
    count: int,
    known_starts: list[np.ndarray],
    rng: np.random.Generator,
    recipe: Recipe,
) -> Fit:
    features = features - features.mean(axis=1, keepdims=True)
    directions = slow_directions(features, linked, recipe.ridge)
    slow = directions[: count + recipe.spare_directions] @ features
    starts = spectral_starts(slow, linked, count, RESTARTS, rng, known_starts)
    return fit_parametric(slow, linked, starts)


def _without(features: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """What a plain regression on the motion leaves."""
    one_ground = np.ones((1, features.shape[1]))
    return features - slopes_within_terrains(features, motion, one_ground) @ motion


def _without_drift(features: np.ndarray, age: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """What is left once the trend within terrains is gone, as from a sagging battery."""
    within = within_terrains(age, belief)
    length = np.linalg.norm(within) + 1e-9
    trends = features @ within / length
    is_sure = abs(trends) > _SURE_TREND * features.std(axis=1)
    return features - np.outer(trends * is_sure / length, age)


def _sharpened(
    features: np.ndarray, linked: np.ndarray, belief: np.ndarray, recipe: Recipe
) -> np.ndarray:
    return sharpen(features, linked, belief) if recipe.sharpens else belief


def _recut(
    features: np.ndarray,
    motion: np.ndarray,
    linked: np.ndarray,
    belief: np.ndarray,
    rng: np.random.Generator,
    recipe: Recipe,
) -> np.ndarray | None:
    """Merge two clusters that speed may have split, and split them again without it.

    Speed acts differently on soft and hard ground, so one correction can leave two soft grounds
    sorted into slow and fast. Returns the new memberships, or None if nothing was recut.
    """
    members, recut = memberships(belief), np.zeros_like(belief)
    corrected = features - slopes_within_terrains(features, motion, belief) @ motion
    for pair in map(list, combinations(range(len(belief)), 2)):
        rows = members[pair].any(axis=0)
        own, halves, moved = features[:, rows], members[pair][:, rows], motion[:, rows]
        if recut[pair].any() or not _may_be_speed(own, moved, halves):
            continue
        if (before := least_separation(corrected[:, rows], halves)) > _BEYOND_DOUBT:
            continue
        own, follows = _without(own, moved * _DRIVING), (linked & np.roll(rows, 1))[rows]
        again = sharpen(own, follows, _cluster(own, follows, 2, [], rng, recipe).belief)
        is_clear = least_separation(own, memberships(again)) > _NEARLY_AS_CLEAR * before
        if is_clear and again.mean(axis=1).min() > _LEAST_SHARE:
            recut[pair[0], rows], recut[pair[1], rows] = again
    return np.where(recut.any(axis=0), recut, members) if recut.any() else None


def _may_be_speed(features: np.ndarray, motion: np.ndarray, halves: np.ndarray) -> bool:
    """Whether two clusters differ in speed, and not plainly against what speed does to them."""
    if halves.sum(axis=1).min() < 3 * LEAST_STRIDES:
        return False
    one, other = halves
    faster = motion[0, one].mean() - motion[0, other].mean()
    if separations(motion[:1], one, other, STEADY)[0] <= 1:
        return False
    gap = features[:, one].mean(axis=1) - features[:, other].mean(axis=1)
    by_speed = slopes_within_terrains(features, motion, halves.astype(float))[:, 0] * faster
    return bool(np.sum((gap - by_speed) ** 2) < _AGAINST_SPEED * np.sum(gap**2))
