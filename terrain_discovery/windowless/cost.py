"""Equation 1 and its gradient.

Probabilities are laid out as (clusters, samples), so that the loops run along memory.
`linked[t]` says that sample t directly follows sample t - 1; no other difference is taken.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import kernel

# Below this variance a cluster has collapsed. Adding an epsilon instead would make that free.
_LEAST_VARIANCE = 1e-12


@kernel
def cost_and_gradient(probability: np.ndarray, linked: np.ndarray, gradient: np.ndarray) -> float:
    """Equation 1, or infinity if a cluster has collapsed. Writes d cost / d probability."""
    clusters, samples = probability.shape
    cost = 0.0
    for cluster in range(clusters):
        p, slope = probability[cluster], gradient[cluster]
        mean = variance = change = 0.0
        for t in range(samples):
            mean += p[t]
        mean /= samples
        for t in range(samples):
            variance += (p[t] - mean) ** 2
        variance /= samples
        if not variance > _LEAST_VARIANCE:
            return np.inf
        for t in range(samples - 1):
            change += linked[t + 1] * (p[t + 1] - p[t]) ** 2
        cost += change / variance**2

        by_step, by_spread = 2 / variance**2, 4 * change / (variance**3 * samples)
        for t in range(samples):
            slope[t] = by_spread * (mean - p[t])
        for t in range(samples - 1):
            slope[t] -= by_step * linked[t + 1] * (p[t + 1] - p[t])
        for t in range(samples - 1):
            slope[t + 1] += by_step * linked[t + 1] * (p[t + 1] - p[t])
    return cost


def windowless_cost(probability: np.ndarray, linked: np.ndarray) -> float:
    """Equation 1. It needs two clusters or more; one cluster never changes, and costs 0."""
    if len(probability) == 1:
        return 0.0
    probability = np.ascontiguousarray(probability, dtype=np.float64)
    return cost_and_gradient(probability, linked, np.empty_like(probability))


def descend(
    objective: Callable[..., Any], start: np.ndarray, *given: Any, **limits: float
) -> np.ndarray:
    """The parameters, shaped like `start`, that minimise an objective which gives its gradient."""
    from scipy.optimize import minimize

    best = minimize(objective, start.ravel(), given, "L-BFGS-B", jac=True, options=limits)
    return best.x.reshape(start.shape)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities along the first axis."""
    probability = logits - logits.max(axis=0)
    np.exp(probability, out=probability)
    probability /= probability.sum(axis=0)
    return probability


def through_softmax(probability: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Turn a gradient by probability into one by logit, in place."""
    gradient -= np.einsum("kt,kt->t", probability, gradient)
    gradient *= probability
    return gradient
