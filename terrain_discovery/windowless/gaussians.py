"""A density for each cluster.

Equation 1 places borders, and its probabilities are sharper than the evidence. Decoding over time
needs the evidence itself, so densities are fitted to the clusters (the paper's section VI-A).
"""

from dataclasses import dataclass

import numpy as np

from .decoding import Switching

# A cluster's covariance leans on the shared one as if by this many samples a feature.
_SHARED_WEIGHT = 4


@dataclass(frozen=True)
class Gaussians:
    means: np.ndarray  # (clusters, features)
    whiteners: np.ndarray  # inverse Cholesky factors: one for each cluster, or one for all

    @classmethod
    def fit(cls, points: np.ndarray, probability: np.ndarray, shared: bool = False) -> "Gaussians":
        features = len(points)
        sizes = probability.sum(axis=1) + 1e-9
        means = probability @ points.T / sizes[:, None]
        between = np.einsum("k,ki,kj->kij", sizes, means, means)
        total = points @ points.T / sizes.sum()
        floor = 1e-6 * (np.trace(total) + 1e-6) * np.eye(features)
        covariances = (total - between.sum(axis=0) / sizes.sum() + floor)[None]
        if not shared:
            scatters = (
                np.array([(points * weights) @ points.T for weights in probability]) - between
            )
            lean = _SHARED_WEIGHT * features
            covariances = (scatters + lean * covariances) / (sizes + lean)[:, None, None]
        return cls(means, np.linalg.inv(np.linalg.cholesky(covariances)))

    def log_evidence(self, points: np.ndarray) -> np.ndarray:
        """Log densities (clusters, samples), up to a constant."""
        rows = []
        groups = self.means.reshape(len(self.whiteners), -1, len(points))
        for whitener, means in zip(self.whiteners, groups, strict=True):
            white, centres = whitener @ points, means @ whitener.T
            peaks = np.log(np.diag(whitener)).sum() - 0.5 * np.sum(centres**2, 1, keepdims=True)
            rows.append(centres @ white + peaks - 0.5 * np.einsum("ft,ft->t", white, white))
        return np.vstack(rows)


def fit_over_time(
    points: np.ndarray, linked: np.ndarray, probability: np.ndarray, shared: bool, rounds: int
) -> tuple[Gaussians, Switching, np.ndarray, float]:
    """Baum-Welch from the given probabilities. Also returns the belief and its log likelihood."""
    switching, before = Switching.from_probability(probability, linked), -np.inf
    # With only the means to move, a short sequence's last half nat is fitted noise.
    least_gain = 2e-4 * len(linked) + 0.5 * shared
    for remaining in reversed(range(rounds)):
        gaussians = Gaussians.fit(points, probability, shared)
        probability, switches, likelihood = switching.smooth(gaussians.log_evidence(points), linked)
        if not remaining or likelihood - before < least_gain:
            break
        switching, before = Switching.from_counts(probability.sum(axis=1), switches), likelihood
    return gaussians, switching, probability, likelihood
