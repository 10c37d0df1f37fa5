"""The two references in Giguère and Dudek's paper, rebuilt from its description."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from terrain_discovery.windowless.cost import softmax, windowless_cost
from terrain_discovery.windowless.sequences import links


def anneal_gaussians(samples, clusters, seed, steps=5000):
    """Section III-B: one parameter moves a step, with three restarts. Gives cost and labels."""
    rng, linked = np.random.default_rng(seed), links([len(samples)])

    def probability(parameters):
        means, log_widths = parameters[:, :-1], parameters[:, -1:]
        squared = cdist(means, samples, "sqeuclidean")
        return softmax(-squared / (2 * np.exp(2 * log_widths)) - samples.shape[1] * log_widths)

    def run():
        now = np.column_stack([rng.choice(samples, clusters), np.zeros(clusters)])
        best = cost = np.log(windowless_cost(probability(now), linked))
        kept = now
        for temperature in np.geomspace(0.1, 1e-4, steps):
            trial = now.copy()
            trial.flat[rng.integers(now.size)] += rng.normal(0, 0.2)
            trial_cost = np.log(windowless_cost(probability(trial), linked))
            if trial_cost < cost - temperature * np.log(rng.random()):
                now, cost = trial, trial_cost
            if cost < best:
                kept, best = now, cost
        return np.exp(best), probability(kept).argmax(axis=0)

    return min((run() for _ in range(3)), key=lambda result: result[0])


def cluster_windows(samples, clusters, size):
    """Lenser and Veloso: merge fixed windows by how far points must move to match each other."""

    def moved(one, other):
        distances = cdist(one.reshape(size, -1), other.reshape(size, -1))
        return distances[linear_sum_assignment(distances)].sum()

    windows = samples[: len(samples) // size * size].reshape(len(samples) // size, -1)
    labels = fcluster(linkage(pdist(windows, moved), "average"), clusters, "maxclust")
    return labels[np.minimum(np.arange(len(samples)) // size, len(labels) - 1)]
