"""First guesses: k-means in the slow directions, with restarts."""

from collections.abc import Sequence

import numpy as np

from ..jit import kernel
from .decoding import memberships
from .gaussians import fit_over_time
from .sequences import blur

_MOST_SAMPLES = 3000


def spectral_starts(
    slow: np.ndarray,
    linked: np.ndarray,
    clusters: int,
    restarts: int,
    rng: np.random.Generator,
    known: Sequence[np.ndarray] = (),
) -> list[np.ndarray]:
    """Distinct memberships (clusters, samples): the `known`, and those for three cluster shapes."""
    blurred = blur(slow, linked, rounds=1)
    blobs = k_means(blurred, clusters, restarts, rng)

    # A cluster keeps its bearing when its signal is stronger or fainter.
    bearings = blur(blurred, linked, rounds=2)
    rays = k_means(bearings / (np.linalg.norm(bearings, axis=0) + 1e-12), clusters, restarts, rng)

    # Drift draws clusters out side by side, and k-means alone would cut across them.
    pieces = k_means(blurred, min(3 * clusters, len(linked)), 1 + restarts // 4, rng)
    streaks = _merge(slow, fit_over_time(slow, linked, pieces, shared=True, rounds=3)[2], clusters)

    starts = list(known)
    for start in (blobs, rays, streaks):
        if not any(_is_same_split(start, other) for other in starts):
            starts.append(start)
    return starts


def _is_same_split(one: np.ndarray, other: np.ndarray) -> bool:
    overlap = one @ other.T
    is_one_to_one = len(set(overlap.argmax(axis=1))) == len(one)
    return is_one_to_one and bool(np.all(overlap.max(axis=1) > 0.8 * overlap.sum(axis=1)))


def _merge(points: np.ndarray, pieces: np.ndarray, clusters: int) -> np.ndarray:
    """Ward's merging, measured against the scatter that the merges so far have pooled."""
    sizes, sums, scatter = pieces.sum(axis=1) + 1e-9, pieces @ points.T, points @ points.T
    scatter += (1e-6 * np.trace(scatter) + 1e-12) * np.eye(len(points))
    members = np.eye(len(pieces))
    while len(members) > clusters:
        counts = members @ sizes
        means = members @ sums / counts[:, None]
        products = means @ np.linalg.solve(scatter - (means.T * counts) @ means, means.T)
        apart = np.diag(products)[:, None] + np.diag(products) - 2 * products
        harm = apart * np.outer(counts, counts) / np.add.outer(counts, counts)
        np.fill_diagonal(harm, np.inf)
        keep, drop = np.unravel_index(harm.argmin(), harm.shape)
        members[keep] += members[drop]
        members = np.delete(members, drop, axis=0)
    return members @ pieces


def k_means(
    points: np.ndarray, clusters: int, restarts: int, rng: np.random.Generator
) -> np.ndarray:
    """The memberships of the tightest of several runs."""
    some = points
    if points.shape[1] > _MOST_SAMPLES:
        some = points[:, rng.choice(points.shape[1], _MOST_SAMPLES, replace=False)]
    some = np.ascontiguousarray(some)
    centres = np.empty((restarts, clusters, len(points)))
    draws = rng.random((restarts, clusters, 3))
    best = centres[np.argmin([lloyd(some, *run) for run in zip(draws, centres, strict=True)])]
    return memberships(best @ points - 0.5 * np.sum(best**2, axis=1, keepdims=True)).astype(float)


@kernel
def lloyd(points: np.ndarray, draws: np.ndarray, centres: np.ndarray) -> float:
    """One run from greedy k-means++ seeds, picked by the uniform `draws`. Returns its inertia."""
    features, samples = points.shape
    nearest, distance = np.empty(samples), np.empty(samples)
    labels, sizes = np.zeros(samples, np.int64), np.empty(len(centres))
    trial = np.empty(features)
    inertia = float(samples)
    for t in range(samples):
        nearest[t] = 1.0
    for cluster in range(len(centres)):
        least = np.inf
        for draw in draws[cluster]:
            pick, passed = 0, nearest[0]
            while passed < draw * inertia and pick < samples - 1:
                pick += 1
                passed += nearest[pick]
            for feature in range(features):
                trial[feature] = points[feature, pick]
            _distances(points, trial, distance)
            total = 0.0
            for t in range(samples):
                total += min(distance[t], nearest[t])
            if total < least:
                least = total
                for feature in range(features):
                    centres[cluster, feature] = trial[feature]
        inertia = _claim(points, centres, cluster, distance, nearest, labels)

    for _ in range(50):
        for cluster in range(len(centres)):
            sizes[cluster] = 0.0
            for t in range(samples):
                distance[t] = labels[t] == cluster
                sizes[cluster] += distance[t]
            for feature in range(features if sizes[cluster] else 0):
                total = 0.0
                for t in range(samples):
                    total += distance[t] * points[feature, t]
                centres[cluster, feature] = total / sizes[cluster]
        before = inertia
        for cluster in range(len(centres)):
            inertia = _claim(points, centres, cluster, distance, nearest, labels)
        if inertia >= before * (1 - 2e-4):
            break
    return inertia


@kernel
def _distances(points: np.ndarray, centre: np.ndarray, distance: np.ndarray) -> None:
    for t in range(len(distance)):
        distance[t] = 0.0
    for feature in range(len(points)):
        for t in range(len(distance)):
            distance[t] += (points[feature, t] - centre[feature]) ** 2


@kernel
def _claim(
    points: np.ndarray,
    centres: np.ndarray,
    cluster: int,
    distance: np.ndarray,
    nearest: np.ndarray,
    labels: np.ndarray,
) -> float:
    """Give a cluster the samples nearer to it than to the clusters before. Returns the inertia."""
    _distances(points, centres[cluster], distance)
    inertia = 0.0
    for t in range(len(distance)):
        is_nearer = (cluster == 0) | (distance[t] < nearest[t])
        labels[t] = cluster if is_nearer else labels[t]
        nearest[t] = distance[t] if is_nearer else nearest[t]
        inertia += nearest[t]
    return inertia
