"""The k nearest neighbours classifier: p = W y, with W the sparse kernel matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from scipy.spatial import cKDTree

from ..errors import InputError
from .cost import cost_and_gradient, descend, softmax, through_softmax, windowless_cost
from .decoding import Switching
from .fitting import Fit
from .sequences import blur
from .starts import spectral_starts

# There is a free label for every sample, so a full descent would only memorise the sequence.
_STEPS = 12
_DECODER_ROUNDS = 6


@dataclass(frozen=True)
class Neighborhood:
    tree: cKDTree
    neighbors: int
    width: float

    @classmethod
    def of(
        cls, points: np.ndarray, neighbors: int, width: float | None
    ) -> tuple["Neighborhood", csr_matrix]:
        """With the points' own kernel matrix. The default width is the usual farthest neighbour."""
        tree = cKDTree(points.T, leafsize=32)
        distances, indices = _query(tree, points, neighbors)
        width = width or float(np.median(distances[:, -1])) or 1.0
        return cls(tree, neighbors, width), _kernel_matrix(distances, indices, width, tree.n)

    def matrix(self, points: np.ndarray) -> csr_matrix:
        return _kernel_matrix(*_query(self.tree, points, self.neighbors), self.width, self.tree.n)


@dataclass(frozen=True)
class NeighborVote:
    neighborhood: Neighborhood
    votes: np.ndarray  # (clusters, stored samples)

    def probability(self, points: np.ndarray) -> np.ndarray:
        return spread(self.neighborhood.matrix(points), self.votes)

    def log_evidence(self, points: np.ndarray) -> np.ndarray:
        return self.evidence_of(self.probability(points))

    def evidence_of(self, probability: np.ndarray) -> np.ndarray:
        """Bayes' rule backwards: the chain brings in each cluster's share again."""
        return np.log(probability / self.votes.mean(axis=1, keepdims=True) + 0.001)


def fit_neighbors(
    neighborhood: Neighborhood,
    matrix: csr_matrix,
    linked: np.ndarray,
    clusters: int,
    restarts: int,
    rng: np.random.Generator,
) -> Fit:
    slow = slow_votes(matrix, linked, max(clusters - 1, 1), rng)
    starts = spectral_starts(slow, linked, clusters, restarts, rng)
    votes = min(
        (fit_votes(matrix, linked, start) for start in starts),
        key=lambda votes: windowless_cost(spread(matrix, votes), linked),
    )
    vote, probability = NeighborVote(neighborhood, votes), spread(matrix, votes)
    evidence = vote.evidence_of(probability)
    switching = Switching.from_probability(probability, linked)
    for _ in range(_DECODER_ROUNDS):
        belief, switches, _ = switching.smooth(evidence, linked)
        switching = Switching.from_counts(belief.sum(axis=1), switches)
    belief, _, likelihood = switching.smooth(evidence, linked)
    cost = windowless_cost(probability, linked)
    return Fit(vote, vote, switching, probability, belief, cost, likelihood)


def spread(matrix: csr_matrix, votes: np.ndarray) -> np.ndarray:
    return np.array([matrix @ row for row in votes])


def slow_votes(
    matrix: csr_matrix, linked: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The linear relaxation: the outputs (count, samples) that persist best to the next sample."""
    transposed = matrix.T

    def persist(votes: np.ndarray) -> np.ndarray:
        output = matrix @ (votes - votes.mean())
        back = transposed @ blur(output[None] - output.mean(), linked, rounds=1)[0]
        return back - back.mean()

    operator = LinearOperator(matrix.shape, persist, dtype=float)
    try:
        first = rng.normal(size=len(linked))
        _, votes = eigsh(operator, count, which="LA", v0=first, tol=1e-2)
    except ArpackError as error:
        raise InputError(f"The neighbours show no structure ({error}).") from error
    return spread(matrix, votes.T[::-1])


def fit_votes(matrix: csr_matrix, linked: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Descend equation 1 from the probabilities `start`."""
    return softmax(descend(objective, start, matrix, linked, maxiter=_STEPS))


def objective(
    flat_logits: np.ndarray, matrix: csr_matrix, linked: np.ndarray
) -> tuple[float, np.ndarray]:
    """The logarithm of equation 1, scaled so that steps keep their size, and its gradient."""
    votes = softmax(flat_logits.reshape(-1, len(linked)))
    gradient = np.empty_like(votes)
    cost = cost_and_gradient(spread(matrix, votes), linked, gradient)
    if not 0 < cost < np.inf:
        return 1e6 * len(linked), np.zeros_like(flat_logits)
    by_vote = spread(matrix.T, gradient) * (len(linked) / cost)
    return len(linked) * np.log(cost), through_softmax(votes, by_vote).ravel()


def _query(tree: cKDTree, points: np.ndarray, neighbors: int) -> tuple[np.ndarray, np.ndarray]:
    # An exact search is slow in many dimensions. This one still finds about 98% of the nearest.
    slack = 0.5 if tree.m > 4 else 0
    return tree.query(points.T, np.arange(1, neighbors + 1), eps=slack, workers=-1)


def _kernel_matrix(
    distances: np.ndarray, indices: np.ndarray, width: float, stored: int
) -> csr_matrix:
    weights = softmax(-0.5 * (distances.T / width) ** 2).T
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    return csr_matrix((weights.ravel(), indices.ravel(), starts), shape=(len(weights), stored))
