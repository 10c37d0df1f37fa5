import numpy as np
import pytest
from scipy.linalg import eigh
from support.scoring import accuracy

from terrain_discovery.sim.synthetic import switching_blobs
from terrain_discovery.windowless.sequences import blur, links, slow_directions, steps, thinned
from terrain_discovery.windowless.starts import lloyd, spectral_starts


def test_no_step_or_blur_crosses_a_break():
    points, linked = np.array([[0.0, 1, 3, 100, 104]]), links([3, 2])
    assert steps(points, linked).tolist() == [[1, 2, 4]]
    assert steps(points, linked, lag=2).tolist() == [[3]]
    np.testing.assert_allclose(blur(points, linked, 200), [[4 / 3] * 3 + [102] * 2])


def test_thinning_keeps_runs_and_links_none_across_a_hole():
    kept, linked = thinned(links([120, 100]), most=150)
    assert np.flatnonzero(kept).tolist() == [*range(50), *range(100, 150), *range(200, 220)]
    assert np.flatnonzero(~linked).tolist() == [0, 50, 70, 100]
    assert thinned(links([150]), most=150)[0].all()


def test_slow_directions_solve_equation_8():
    samples, _ = switching_blobs(500, seed=0, features=4)
    points = (samples - samples.mean(axis=0)).T
    step = np.diff(points)
    expected = eigh(points @ points.T / 500, step @ step.T / (2 * 499))[1].T[::-1]
    np.testing.assert_allclose(abs(slow_directions(points, links([500]))), abs(expected), atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_lloyd_ends_at_the_means_of_the_nearest_samples(seed):
    samples, _ = switching_blobs(300, seed, clusters=4, spread=5)
    centres = np.empty((4, 8))
    inertia = lloyd(samples.T.copy(), np.random.default_rng(seed).random((4, 3)), centres)
    squared = ((samples[:, None] - centres) ** 2).sum(axis=2)
    assert inertia == pytest.approx(squared.min(axis=1).sum())
    means = [samples[squared.argmin(axis=1) == cluster].mean(axis=0) for cluster in range(4)]
    np.testing.assert_allclose(centres, means, atol=0.05)


def test_some_start_follows_clusters_that_drift_draws_out():
    rng = np.random.default_rng(0)
    classes = np.arange(900) // 10 % 2
    points = np.array([np.linspace(-12, 12, 900), 7.0 * classes - 3.5]) + rng.normal(size=(2, 900))
    starts = spectral_starts(points, links([900]), 2, 8, rng)
    scores = [accuracy(classes, start.argmax(axis=0)) for start in starts]
    assert min(scores) < 0.6 and max(scores) > 0.95
