"""Fisher's discriminant between terrains, on all the strides or with some held out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..windowless.decoding import Switching, memberships
from ..windowless.sequences import blur

_RIDGE = 0.1
_SCARCITY_RIDGE = 0.3  # for each feature a stride: a short walk shows little of the scatter
# A stride on a border, or a stumble, can look very like a third terrain. Heavy tails and a
# discount keep one such stride from outvoting those around it.
_TAILS = 4.0
_DISCOUNT = 0.5
_FOLDS, _FOLD_RUN = 4, 10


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

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Squared, (terrains, strides), along the axes on which the terrains differ."""
        axes = len(self.means) - 1
        points, means = self.axes[:axes] @ features, self.means[:, :axes]
        lengths = np.einsum("ft,ft->t", points, points) + np.sum(means**2, axis=1, keepdims=True)
        return np.maximum(lengths - 2 * means @ points, 0)

    def offsets(self, features: np.ndarray, terrains: np.ndarray) -> np.ndarray:
        """Of each stride from the mean of its terrain, along all the axes."""
        return self.axes @ features - self.means[terrains].T

    def log_evidence(self, features: np.ndarray) -> np.ndarray:
        """Student's t around each mean."""
        axes = len(self.means) - 1
        return -_DISCOUNT * (_TAILS + axes) / 2 * np.log1p(self.distances(features) / _TAILS)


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


def held_out(features: np.ndarray, belief: np.ndarray) -> Iterator[tuple[np.ndarray, Discriminant]]:
    """Each fold of the strides, as a mask, with a discriminant that never saw it."""
    labels, fold = belief.argmax(axis=0), np.zeros(belief.shape[1], int)
    for terrain in range(len(belief)):  # so that every fold holds some of a rare terrain
        size = np.sum(labels == terrain)
        fold[labels == terrain] = np.arange(size) // np.clip(size // _FOLDS, 1, _FOLD_RUN) % _FOLDS
    scatter = features @ features.T
    for held in fold == np.arange(_FOLDS)[:, None]:
        unseen = features[:, held]
        yield held, Discriminant.fit(features, belief * ~held, scatter - unseen @ unseen.T)
