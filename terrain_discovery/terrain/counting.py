"""Whether a clustering's terrains are all real, which decides how many there are."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..windowless.counting import LEAST_STAY, least_stay
from ..windowless.decoding import memberships
from .discriminant import held_out
from .scaling import STEADY, within_terrains

LEAST_STRIDES = 8
# Cutting one Gaussian cloud in two gives a separation of 2.7, and an even smear gives 3.5.
LEAST_SEPARATION = 3.6
# New ground shows in many sensors. A change in one is a quirk of that sensor, or of the gait.
LEAST_BREADTH = 0.72
_HARMLESS = 1.6  # spreads by which the driving may differ between two terrains
_DOUBT = 2.0  # standard errors of a trend that may be chance
FEW_VISITS = 3
_RECURRING_SPEED = 0.15  # not 0: soft ground answers to speed more than the correction takes out


@dataclass(frozen=True)
class Candidate:
    """The evidence for one number of terrains."""

    terrains: int
    cost_a_stride: float
    fewest_strides: int
    least_stay: float
    least_separation: float
    least_breadth: float
    holds: bool

    @property
    def is_near_miss(self) -> bool:
        lasts = self.least_stay > LEAST_STAY and self.least_breadth > LEAST_BREADTH
        return lasts and self.least_separation > 0.9 * LEAST_SEPARATION


def judge(
    features: np.ndarray,
    channels: np.ndarray,
    motion: np.ndarray,
    age: np.ndarray,
    linked: np.ndarray,
    belief: np.ndarray,
    cost: float,
) -> Candidate:
    """`channels` gives the channel of each feature, and `age` each stride's place in its walk."""
    members = memberships(belief)
    fewest, stay = int(members.sum(axis=1).min()), least_stay(belief, linked)
    gaps = (
        max(0.0, _gap(leaning, *pair) - _drift(age, leaning, *pair))
        / _discount(motion, linked, *pair)
        for leaning, *pair in _leanings(features, members)
    )
    separation = float(min(gaps, default=0.0))
    breadth = _least_breadth(features, channels, members) if separation else 0.0
    holds = stay > LEAST_STAY and separation > LEAST_SEPARATION and breadth > LEAST_BREADTH
    return Candidate(len(belief), cost / len(linked), fewest, stay, separation, breadth, holds)


def least_separation(features: np.ndarray, members: np.ndarray) -> float:
    """The gap between the closest two terrains, in their own spreads, on held-out strides."""
    return min((_gap(*pair) for pair in _leanings(features, members)), default=0.0)


def _leanings(
    features: np.ndarray, members: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """How far each stride, held out, leans to one of two terrains; and the members of those two.

    Gives nothing if a terrain is too small to judge.
    """
    if members.sum(axis=1).min() < LEAST_STRIDES:
        return
    distances = np.empty(members.shape)
    for held, discriminant in held_out(features, members.astype(float)):
        distances[:, held] = discriminant.distances(features[:, held])
    for one, other in combinations(range(len(members)), 2):
        yield distances[other] - distances[one], members[one], members[other]


def _gap(leaning: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    return float(separations(leaning[None], one, other, 1e-6)[0])


def _drift(age: np.ndarray, leaning: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """The part of the gap that a trend within both terrains accounts for, in spreads.

    As a battery sags, one ground early and late can feel like two. Real ground changes in a step.
    """
    ages, leans = within_terrains(np.array([age, leaning]), np.array([one, other]))[:, one | other]
    later = age[one].mean() - age[other].mean()
    trend = later * (ages @ leans) / (ages @ ages) / (leans.std() + 1e-6)
    return max(0.0, trend - _DOUBT * abs(later) / np.linalg.norm(ages))


def _discount(motion: np.ndarray, linked: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """One ground feels different on a bend, on a slope or at another speed.

    So a gap counts for less, the better that motion alone tells the two apart.
    """
    excess = separations(motion, one, other, STEADY) - _HARMLESS
    # A speed that comes back whenever the robot walks onto a ground may be the driver's answer.
    entries = min(np.sum(linked & member & ~np.roll(member, 1)) for member in (one, other))
    excess[0] *= 1 if entries < FEW_VISITS else _RECURRING_SPEED
    return 1 + max(0.0, excess.max())


def separations(rows: np.ndarray, one: np.ndarray, other: np.ndarray, floor: float) -> np.ndarray:
    """For each row, how many spreads lie between two sets of strides."""
    here, there = rows[:, one], rows[:, other]
    spread = np.sqrt((here.var(axis=1) + there.var(axis=1)) / 2 + floor**2)
    return abs(here.mean(axis=1) - there.mean(axis=1)) / spread


def _least_breadth(features: np.ndarray, channels: np.ndarray, members: np.ndarray) -> float:
    """How many spreads a feature typically moves between terrains, the best channel aside."""
    sizes = members.sum(axis=1)
    means = members @ features.T / sizes[:, None]
    variances = members @ features.T**2 / sizes[:, None] - means**2
    channels = np.unique(channels, return_inverse=True)[1]
    breadths = []
    for one, other in combinations(range(len(members)), 2):
        shift = 2 * (means[one] - means[other]) ** 2 / (variances[one] + variances[other] + 1e-9)
        shift -= 2 / sizes[one] + 2 / sizes[other]  # what chance gives
        by_channel = np.sort(np.maximum(np.bincount(channels, shift) / np.bincount(channels), 0))
        breadths.append(np.sqrt(by_channel[: max(1, len(by_channel) - 1)].mean()))
    return float(min(breadths))
