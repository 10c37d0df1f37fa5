"""The two parametric classifiers: the linear separator and the mixture of Gaussians.

Both are a softmax of weighted terms. The log posterior of radially symmetric Gaussians is linear
in x and |x|², so the mixture only adds that one term.
"""

from dataclasses import dataclass

import numpy as np

from .cost import cost_and_gradient, descend, softmax, through_softmax
from .gaussians import Gaussians

# Equation 1 always gains from sharper borders, and a hard border has no gradient. This penalty on
# the weights of standardised terms plays the part of the paper's fixed sharpness k.
_SOFTNESS = 0.02
# Or one cluster that stands far apart would take all the sharpness that a start is allowed.
_MOST_PRECISION = 10.0


@dataclass(frozen=True)
class Separator:
    weights: np.ndarray  # (clusters, terms): each feature, |x|² for the mixture, then a constant

    def probability(self, points: np.ndarray) -> np.ndarray:
        radial = self.weights.shape[1] == len(points) + 2
        return softmax(self.weights[:, :-1] @ terms_of(points, radial) + self.weights[:, -1:])


def fit_separator(
    points: np.ndarray, linked: np.ndarray, start: np.ndarray, radial: bool
) -> Separator:
    """Minimise equation 1, from the linear discriminant of the probabilities `start`."""
    terms = terms_of(points, radial)
    centre, scale = terms.mean(axis=1), terms.std(axis=1) + 1e-12
    terms = np.vstack([(terms - centre[:, None]) / scale[:, None], np.ones(len(linked))])

    features, blobs = len(points), Gaussians.fit(terms[: len(points)], start, shared=True)
    weights = np.zeros((len(start), len(terms)))
    precisions, axes = np.linalg.eigh(blobs.whiteners[0].T @ blobs.whiteners[0])
    weights[:, :features] = (blobs.means @ axes * np.minimum(precisions, _MOST_PRECISION)) @ axes.T
    weights[:, -1] = -0.5 * np.sum(weights[:, :features] * blobs.means, axis=1)
    weights *= np.sqrt(0.25 / _SOFTNESS * len(start) / (np.sum(weights[:, :-1] ** 2) + 1e-12))

    weights = descend(objective, weights, terms, linked, maxiter=40, ftol=1e-4)
    slopes = weights[:, :-1] / scale
    return Separator(np.column_stack([slopes, weights[:, -1] - slopes @ centre]))


def objective(
    flat_weights: np.ndarray, terms: np.ndarray, linked: np.ndarray
) -> tuple[float, np.ndarray]:
    """The logarithm of equation 1 a sample, plus the penalty on sharpness, and its gradient."""
    weights = flat_weights.reshape(-1, len(terms))
    probability = softmax(weights @ terms)
    gradient = np.empty_like(probability)
    cost = cost_and_gradient(probability, linked, gradient)
    if not 0 < cost < np.inf:
        return 1e6, np.zeros_like(flat_weights)
    by_weight = through_softmax(probability, gradient) @ terms.T / cost
    slopes, softness = weights[:, :-1], _SOFTNESS / len(weights)
    by_weight[:, :-1] += 2 * softness * slopes
    return np.log(cost / len(linked)) + softness * np.sum(slopes**2), by_weight.ravel()


def terms_of(points: np.ndarray, radial: bool) -> np.ndarray:
    return np.vstack([points, np.einsum("ft,ft->t", points, points)]) if radial else points
