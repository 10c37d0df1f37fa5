"""Weighs the evidence that a stride gives for each known terrain, and for none of them."""

from dataclasses import dataclass

import numpy as np

from ..windowless.decoding import Switching, memberships
from ..windowless.sequences import blur
from .records import Strides
from .scaling import Scaling
from .unknown import Verdict

_RIDGE = 0.1
_SCARCITY_RIDGE = 0.3  # for each feature a stride: a short walk shows little of the scatter
# A stride on a border, or a stumble, can look very like a third terrain. Heavy tails and a
# discount keep one such stride from outvoting those around it.
_TAILS = 4.0
_DISCOUNT = 0.5
_FOLDS, _FOLD_RUN = 4, 10
_STRANGE_SPREADS = 3.25  # of a terrain's log squared distance, beyond which ground is not that
# Known ground feels different at a speed never tried, and must not be refused for that.
_SPEED_ALLOWANCE = 6.5


@dataclass(frozen=True)
class Discriminant:
    """Fisher's: `axes` whiten the scatter within terrains; the first ones span their means."""

    axes: np.ndarray  # (features, features)
    means: np.ndarray  # (terrains, features), along the axes

    @classmethod
    def fit(cls, features: np.ndarray, belief: np.ndarray, scatter: np.ndarray) -> "Discriminant":
        """`scatter` is features @ features.T, which callers fit to many beliefs."""
        sizes = belief.sum(axis=1) + 1e-9
        means = belief @ features.T / sizes[:, None]
        within = (scatter - (means.T * sizes) @ means) / sizes.sum()
        ridge = _RIDGE + _SCARCITY_RIDGE * len(features) / sizes.sum()
        whiten = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(features))))
        apart = np.sqrt(sizes)[:, None] * (means - sizes @ means / sizes.sum())
        axes = np.linalg.svd(apart @ whiten.T)[2] @ whiten
        return cls(axes, means @ axes.T)

    def distances(self, features: np.ndarray, axes: int | None = None) -> np.ndarray:
        """Squared, (terrains, strides), along the first `axes` or all."""
        points, means = self.axes[:axes] @ features, self.means[:, :axes]
        lengths = np.einsum("ft,ft->t", points, points) + np.sum(means**2, axis=1, keepdims=True)
        return np.maximum(lengths - 2 * means @ points, 1e-9)

    def log_evidence(self, features: np.ndarray) -> np.ndarray:
        """Student's t around each mean."""
        axes = len(self.means) - 1
        return -_DISCOUNT * (_TAILS + axes) / 2 * np.log1p(self.distances(features, axes) / _TAILS)


def sharpen(features: np.ndarray, linked: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Redraw the borders with all the features, now that it is known what differs."""
    scatter, least = features @ features.T, belief.sum(axis=1) / 3  # no terrain may fade away
    # At first a stride on a border counts for both sides, or one terrain would claim all borders.
    # But where visits are very short, most strides are on a border.
    blurs = int(np.mean(np.diff(belief.argmax(axis=0)) != 0) < 0.25)
    for rounds in (blurs, blurs, 0, 0):
        discriminant = Discriminant.fit(features, blur(belief, linked, rounds), scatter)
        evidence = discriminant.log_evidence(features)
        sharper = Switching.from_probability(belief, linked).smooth(evidence, linked)[0]
        if np.any(memberships(sharper).sum(axis=1) < least):
            break
        belief = sharper
    return belief


def held_out_distances(features: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Each stride's distances under a discriminant that never saw it."""
    labels, fold = belief.argmax(axis=0), np.zeros(belief.shape[1], int)
    for terrain in range(len(belief)):  # so that every fold holds some of a rare terrain
        size = np.sum(labels == terrain)
        fold[labels == terrain] = np.arange(size) // np.clip(size // _FOLDS, 1, _FOLD_RUN) % _FOLDS
    distances, scatter = np.empty_like(belief), features @ features.T
    for held in fold == np.arange(_FOLDS)[:, None]:
        unseen = features[:, held]
        discriminant = Discriminant.fit(features, belief * ~held, scatter - unseen @ unseen.T)
        distances[:, held] = discriminant.distances(unseen)
    return distances


@dataclass(frozen=True)
class Recogniser:
    scaling: Scaling
    discriminant: Discriminant
    limits: np.ndarray  # for each terrain, the log squared distance beyond which it is not that
    spreads: np.ndarray  # of the log squared distance

    @classmethod
    def fit(cls, scaling: Scaling, features: np.ndarray, belief: np.ndarray) -> "Recogniser":
        distances = np.log(held_out_distances(features, belief))
        members = memberships(belief)
        own = [row[member] for row, member in zip(distances, members, strict=True)]
        low, usual, high = np.array([np.quantile(row, [0.16, 0.5, 0.84]) for row in own]).T
        spreads = np.maximum((high - low) / 2, 0.1)
        limits = usual + _STRANGE_SPREADS * spreads
        return cls(
            scaling, Discriminant.fit(features, belief, features @ features.T), limits, spreads
        )

    def verdict(self, strides: Strides) -> Verdict:
        features = self.scaling.features(strides)
        known = self.discriminant.log_evidence(features)
        best = known.argmax(axis=0)
        distance = np.log(self.discriminant.distances(features)[best, np.arange(len(best))])
        limit = self.limits[best] + _SPEED_ALLOWANCE * self.scaling.untried_speed(strides)
        return Verdict(known, (distance - limit) / self.spreads[best])

    def project(self, strides: Strides) -> np.ndarray:
        axes = max(3, len(self.discriminant.means) - 1)
        return self.discriminant.axes[:axes] @ self.scaling.features(strides)
