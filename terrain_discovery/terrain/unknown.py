"""Ground never seen before, as one more state beside the terrains."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..windowless.decoding import Switching, memberships
from .discriminant import Discriminant, held_out

_ENTERING, _LEAVING = 0.01, 0.15  # chances a stride
_MOST_ODDS = 3.0  # one stumble is not new ground
_STRANGE_SPREADS = 3.0
_NEIGHBOURS = 2  # on one side, that show the direction in which a ground differs
MEMORY = _NEIGHBOURS + 1  # earlier strides that bear on a live label's evidence
# A row for each sign of new ground: see _signs.
_LEAST_SPREADS = np.array([[0.1], [1.4]])
# Known ground feels different at a speed, bend or slope never tried, and is not refused for that.
_ALLOWANCES = np.outer([5, 45], [1, 0, 0.5, 0.3])  # (signs, MOTIONS), for a unit of untried motion


class Verdict(NamedTuple):
    """What each stride says on its own. Strides are on the last axis."""

    known: np.ndarray  # log evidence for each terrain
    offsets: np.ndarray  # from the likeliest of them, in spreads
    limits: np.ndarray  # for each sign of new ground
    spreads: np.ndarray  # likewise
    untried: np.ndarray  # for each of MOTIONS, how far above or below those usual on that terrain

    @classmethod
    def never_strange(cls, known: np.ndarray) -> "Verdict":
        ones, untried = (np.ones((rows, known.shape[1])) for rows in _ALLOWANCES.shape)
        return cls(known, 0 * ones, 100 * ones, ones, 0 * untried)


@dataclass(frozen=True)
class Bounds:
    """How far held-out strides stray from each terrain, and how it was mostly driven."""

    watched: np.ndarray  # the features that count
    discriminant: Discriminant
    limits: np.ndarray  # (signs, terrains)
    spreads: np.ndarray
    tried: np.ndarray  # (lowest and highest, MOTIONS, terrains)

    def __post_init__(self) -> None:
        shape = len(_LEAST_SPREADS), len(self.discriminant.means)
        if not self.limits.shape == self.spreads.shape == self.tried.shape[::2] == shape:
            raise ValueError("its limits are not one for each terrain")

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        watched: np.ndarray,
        motion: np.ndarray,
        linked: np.ndarray,
        belief: np.ndarray,
    ) -> "Bounds":
        def by_terrain(rows: np.ndarray, *shares: float) -> np.ndarray:
            return np.stack(
                [np.quantile(rows[:, own], shares, 1) for own in memberships(belief)], -1
            )

        features, terrains = features[watched], belief.argmax(axis=0)
        signs = np.empty((len(_LEAST_SPREADS), len(linked)))
        for held, fitted in held_out(features, belief):
            signs[:, held] = _signs(fitted.offsets(features, terrains), linked)[:, held]
        low, usual, high = by_terrain(signs, 0.16, 0.5, 0.84)
        spreads = np.maximum((high - low) / 2, _LEAST_SPREADS)
        discriminant = Discriminant.fit(features, belief, features @ features.T)
        limits, tried = usual + _STRANGE_SPREADS * spreads, by_terrain(motion, 0.05, 0.95)
        return cls(watched, discriminant, limits, spreads, tried)

    def verdict(self, features: np.ndarray, motion: np.ndarray, known: np.ndarray) -> Verdict:
        best = known.argmax(axis=0)
        offsets = self.discriminant.offsets(features[self.watched], best)
        untried = motion - np.clip(motion, *self.tried[:, :, best])
        return Verdict(known, offsets, self.limits[:, best], self.spreads[:, best], untried)


def with_unknown_ground(known: Switching) -> Switching:
    rates = np.block(
        [
            [known.rates * (1 - _ENTERING), np.full((len(known.shares), 1), _ENTERING)],
            [known.shares * _LEAVING, np.array([1 - _LEAVING])],
        ]
    )
    shares = np.append(known.shares, _ENTERING / _LEAVING)
    return Switching(shares / shares.sum(), rates)


def log_evidence(verdict: Verdict, linked: np.ndarray, causal: bool) -> np.ndarray:
    """A row for each terrain, then one for unknown ground."""
    signs = _signs(verdict.offsets, linked)
    if not causal:
        backwards = _signs(verdict.offsets[:, ::-1], np.roll(linked[::-1], 1))
        signs = np.maximum(signs, backwards[:, ::-1])
    # Rough ground jolts the body to and fro, and only a bend or slope that lasts is an excuse.
    untried = verdict.untried + _before(verdict.untried, linked)
    untried = abs(untried) / (1 + _before(np.ones((1, len(linked))), linked))
    own = (signs - verdict.limits - _ALLOWANCES @ untried) / verdict.spreads
    # A stride much milder than the one beside it has only a foot on the strange ground.
    beside = own.copy()
    beside[:, 1:] = np.where(linked[1:], own[:, :-1], own[:, 1:])
    if not causal:
        beside[:, :-1] = np.maximum(beside[:, :-1], np.where(linked[1:], own[:, 1:], -np.inf))
    odds = np.minimum((own - np.maximum(beside - own - 1, 0)).max(axis=0), _MOST_ODDS)
    return np.vstack([verdict.known, verdict.known.max(axis=0) + odds])


def _signs(offsets: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """Each stride's log squared offset, and how far that goes the way of the strides before it.

    Noise points anywhere, and new ground the same way each time. So the second sign also shows a
    ground that is near a known one, or quieter than it.
    """
    before = _before(offsets, linked)
    lengths = np.sqrt(_dot(before, before)) + 1e-9
    return np.array([np.log(_dot(offsets, offsets) + 1e-9), _dot(offsets, before) / lengths])


def _before(rows: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """The sum over each stride's earlier neighbours in its run."""
    run, sums = np.cumsum(~linked), np.zeros_like(rows)
    for lag in range(1, _NEIGHBOURS + 1):
        sums[:, lag:] += rows[:, :-lag] * (run[lag:] == run[:-lag])
    return sums


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ft,ft->t", one, other)
