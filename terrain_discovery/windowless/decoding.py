"""Decoding over time with learned switching rates: filtered from the past, or smoothed."""

from dataclasses import dataclass

import numpy as np

from ..jit import kernel


def memberships(belief: np.ndarray) -> np.ndarray:
    """(clusters, samples): whether each cluster is the sample's likeliest."""
    return belief.argmax(axis=0) == np.arange(len(belief))[:, None]


@dataclass(frozen=True)
class Switching:
    """A Markov chain over the clusters."""

    shares: np.ndarray  # (clusters,): the belief when a sequence starts
    rates: np.ndarray  # (from, to): each row sums to 1

    @classmethod
    def from_counts(cls, occupancy: np.ndarray, switches: np.ndarray) -> "Switching":
        """One imagined visit and one imagined exit keep every route possible."""
        switches = switches + 1 / len(occupancy)
        return cls(
            (occupancy + 1) / (occupancy + 1).sum(), switches / switches.sum(1, keepdims=True)
        )

    @classmethod
    def from_probability(cls, probability: np.ndarray, linked: np.ndarray) -> "Switching":
        switches = (probability[:, :-1] * linked[1:]) @ probability[:, 1:].T
        return cls.from_counts(probability.sum(axis=1), switches)

    def filter(
        self, log_evidence: np.ndarray, linked: np.ndarray, before: np.ndarray | None = None
    ) -> np.ndarray:
        """Belief (clusters, samples) from the past only, going on from the belief `before`."""
        return self._forward(log_evidence, linked, before)[0].T

    def smooth(
        self, log_evidence: np.ndarray, linked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Belief from past and future, the expected switches, and the log likelihood."""
        belief, log_likelihood = self._forward(log_evidence, linked, None)
        switches = np.zeros_like(self.rates)
        smooth_backward(belief, linked, self.rates, switches)
        return np.ascontiguousarray(belief.T), switches, log_likelihood

    def _forward(
        self, log_evidence: np.ndarray, linked: np.ndarray, before: np.ndarray | None
    ) -> tuple[np.ndarray, float]:
        peak = log_evidence.max(axis=0)
        belief = np.exp((log_evidence - peak).T, order="C")
        scales = np.empty(len(belief))
        before = np.array(self.shares if before is None else before)
        filter_forward(belief, linked, self.shares, self.rates, before, scales)
        return belief, float(np.log(scales).sum() + peak.sum())


@kernel
def filter_forward(
    belief: np.ndarray,
    linked: np.ndarray,
    shares: np.ndarray,
    rates: np.ndarray,
    before: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Turn likelihoods (samples, clusters) into filtered beliefs, in place."""
    samples, clusters = belief.shape
    for t in range(samples):
        total = 0.0
        for to in range(clusters):
            expected = 0.0
            for source in range(clusters):
                expected += before[source] * rates[source, to]
            belief[t, to] *= expected if linked[t] else shares[to]
            total += belief[t, to]
        scales[t] = total
        for to in range(clusters):
            belief[t, to] /= total
            before[to] = belief[t, to]


@kernel
def smooth_backward(
    belief: np.ndarray, linked: np.ndarray, rates: np.ndarray, switches: np.ndarray
) -> None:
    """Turn filtered beliefs into smoothed ones in place, and add up the expected switches."""
    samples, clusters = belief.shape
    surprise = np.empty(clusters)
    for t in range(samples - 2, -1, -1):
        if not linked[t + 1]:
            continue
        for to in range(clusters):
            expected = 0.0
            for source in range(clusters):
                expected += belief[t, source] * rates[source, to]
            surprise[to] = belief[t + 1, to] / expected
        for source in range(clusters):
            total = 0.0
            for to in range(clusters):
                pair = belief[t, source] * rates[source, to] * surprise[to]
                switches[source, to] += pair
                total += pair
            belief[t, source] = total
