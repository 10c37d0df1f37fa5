"""One fit for a given number of clusters: starts, equation 1, then the switching rates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..errors import InputError
from .cost import windowless_cost
from .counting import LEAST_STAY, least_stay
from .decoding import Switching, memberships
from .gaussians import fit_over_time
from .separators import fit_separator

_DECODER_ROUNDS = 40


class Classifier(Protocol):
    def probability(self, points: np.ndarray) -> np.ndarray: ...


class Evidence(Protocol):
    def log_evidence(self, points: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    evidence: Evidence
    switching: Switching
    probability: np.ndarray  # (clusters, samples): each sample on its own
    belief: np.ndarray  # (clusters, samples): smoothed over time
    cost: float
    likelihood: float


def fit_parametric(
    points: np.ndarray, linked: np.ndarray, starts: Iterable[np.ndarray], radial: bool = True
) -> Fit:
    """The best fit from the `starts`, with the mixture of Gaussians or the linear separator.

    The cheapest minimum of equation 1 wins, unless another is clearly more likely: the cost alone
    would rather halve a large cluster than keep a rare one.
    """
    fits: list[Fit] = []
    for start in starts:
        separator = fit_separator(points, linked, start, radial)
        probability = separator.probability(points)
        gaussians, switching, belief, likelihood = fit_over_time(
            points, linked, probability, shared=not radial, rounds=_DECODER_ROUNDS
        )
        cost = windowless_cost(probability, linked)
        fits.append(Fit(separator, gaussians, switching, probability, belief, cost, likelihood))
    fits = [fit for fit in fits if keeps_every_cluster(fit.belief)] or fits
    fits = [fit for fit in fits if least_stay(fit.belief, linked) > LEAST_STAY] or fits
    enough = max(fit.likelihood for fit in fits) - 2 * len(fits[0].belief)
    return min((fit for fit in fits if fit.likelihood >= enough), key=lambda fit: fit.cost)


def keeps_every_cluster(belief: np.ndarray) -> bool:
    return bool(memberships(belief).any(axis=1).all())


def require_every_cluster(belief: np.ndarray) -> None:
    if not keeps_every_cluster(belief):
        raise InputError(
            f"A cluster collapsed: the data does not hold {len(belief)} distinct groups. "
            "Ask for fewer, or let the number be found."
        )
