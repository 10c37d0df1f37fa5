import numpy as np
import pytest

from terrain_discovery.terrain.unknown import Bounds, log_evidence
from terrain_discovery.windowless.sequences import links

FEATURES = 60


def odds_of_new_ground(features, linked, causal):
    """Against one known ground, of unit noise about zero."""
    rng, strides = np.random.default_rng(0), features.shape[1]
    known = rng.normal(size=(FEATURES, 600))
    bounds = Bounds.fit(
        known, np.arange(FEATURES), np.zeros((4, 600)), links([600]), np.ones((1, 600))
    )
    verdict = bounds.verdict(features, np.zeros((4, strides)), np.zeros((1, strides)))
    return log_evidence(verdict, linked, causal)[-1]


@pytest.mark.parametrize("causal", [False, True])
def test_an_offset_within_the_noise_shows_once_it_persists(causal):
    noise = np.random.default_rng(1).normal(size=(FEATURES, 300))
    quiet = 0.5 * noise + 0.75  # nearer the mean than most known strides are
    assert np.mean(odds_of_new_ground(quiet, links([300]), causal) > 0) > 0.9
    assert odds_of_new_ground(quiet, links([1] * 300), causal).max() < 0
    assert np.mean(odds_of_new_ground(noise, links([300]), causal) > 0) < 0.02


@pytest.mark.parametrize("causal", [False, True])
def test_nothing_reaches_across_a_break(causal):
    rng, lengths = np.random.default_rng(2), [1, 7, 2, 3, 9]
    runs = [rng.normal(rng.normal(size=(FEATURES, 1)), 1, (FEATURES, n)) / 2 for n in lengths]
    apart = [odds_of_new_ground(run, links([run.shape[1]]), causal) for run in runs]
    together = odds_of_new_ground(np.hstack(runs), links(lengths), causal)
    np.testing.assert_allclose(together, np.concatenate(apart))
