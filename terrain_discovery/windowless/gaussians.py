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
    whiteners: np.ndarray  # (clusters, features, features): inverse Cholesky factors

    @classmethod
    def fit(cls, points: np.ndarray, probability: np.ndarray, shared: bool = False) -> "Gaussians":
        features = len(points)
        sizes = probability.sum(axis=1) + 1e-9
        means = probability @ points.T / sizes[:, None]
        scatters = np.array([(points * weights) @ points.T for weights in probability])
        scatters -= np.einsum("k,ki,kj->kij", sizes, means, means)
        pooled = scatters.sum(axis=0) / sizes.sum()
        pooled += 1e-6 * (np.trace(pooled) + np.mean(means**2) + 1e-6) * np.eye(features)
        own, lean = float(not shared), _SHARED_WEIGHT * features
        covariances = (own * scatters + lean * pooled) / (own * sizes + lean)[:, None, None]
        return cls(means, np.linalg.inv(np.linalg.cholesky(covariances)))

    def log_evidence(self, points: np.ndarray) -> np.ndarray:
        """Log densities (clusters, samples), up to a constant."""
        evidence = np.empty((len(self.means), points.shape[1]))
        for row, mean, whitener in zip(evidence, self.means, self.whiteners, strict=True):
            white = whitener @ points
            white -= (whitener @ mean)[:, None]
            row[:] = np.log(np.diag(whitener)).sum() - 0.5 * np.einsum("ft,ft->t", white, white)
        return evidence


def fit_over_time(
    points: np.ndarray, linked: np.ndarray, probability: np.ndarray, shared: bool, rounds: int
) -> tuple[Gaussians, Switching, np.ndarray, float]:
    """Baum-Welch from the given probabilities. Also returns the belief and its log likelihood."""
    switching, before = Switching.from_probability(probability, linked), -np.inf
    for remaining in reversed(range(rounds)):
        gaussians = Gaussians.fit(points, probability, shared)
        probability, switches, likelihood = switching.smooth(gaussians.log_evidence(points), linked)
        # On a short sequence, gains below a third of a nat are fitted noise.
        if not remaining or likelihood - before < 0.3 + 2e-4 * len(linked):
            break
        switching, before = Switching.from_counts(probability.sum(axis=1), switches), likelihood
    return gaussians, switching, probability, likelihood
