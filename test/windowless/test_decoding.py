from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from terrain_discovery.windowless.decoding import Switching
from terrain_discovery.windowless.gaussians import Gaussians
from terrain_discovery.windowless.sequences import links


def random_chain(seed, samples):
    rng = np.random.default_rng(seed)
    chain = Switching(rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3))
    return chain, rng.normal(size=(3, samples))


def by_every_path(chain, evidence, linked):
    belief, switches = np.zeros_like(evidence), np.zeros_like(chain.rates)
    for path in product(range(3), repeat=len(linked)):
        weight = np.prod(
            [
                np.exp(evidence[to, t])
                * (chain.rates[path[t - 1]] if follows else chain.shares)[to]
                for t, (to, follows) in enumerate(zip(path, linked, strict=True))
            ]
        )
        belief[path, range(len(path))] += weight
        for t in np.flatnonzero(linked):
            switches[path[t - 1], path[t]] += weight
    total = belief[:, 0].sum()
    return belief / total, switches / total, np.log(total)


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_and_filtering_against_every_path(seed):
    (chain, evidence), linked = random_chain(seed, 6), links([4, 2])
    naive = by_every_path(chain, evidence, linked)
    for ours, expected in zip(chain.smooth(evidence, linked), naive, strict=True):
        np.testing.assert_allclose(ours, expected)
    pasts = [by_every_path(chain, evidence[:, :t], linked[:t])[0][:, -1] for t in range(1, 7)]
    np.testing.assert_allclose(chain.filter(evidence, linked).T, pasts)


def test_filtering_goes_on_where_it_stopped():
    (chain, evidence), linked = random_chain(5, 40), links([40])
    whole = chain.filter(evidence, linked)
    rest = chain.filter(evidence[:, 15:], linked[15:], before=whole[:, 14])
    np.testing.assert_allclose(rest, whole[:, 15:])


def test_extreme_evidence_does_not_underflow():
    chain, evidence = random_chain(6, 2000)
    belief = chain.smooth(1e4 * evidence, links([2000]))[0]
    np.testing.assert_allclose(belief.sum(axis=0), 1)


def test_densities_against_scipy():
    rng = np.random.default_rng(7)
    points = rng.normal(size=(2, 4000)) * np.repeat([[1, 3], [2, 1]], 2000, axis=1)
    gaussians = Gaussians.fit(points, np.repeat(np.eye(2), 2000, axis=1))
    expected = [
        multivariate_normal(half.mean(axis=1), np.cov(half)).logpdf(points[:, :20].T)
        for half in np.split(points, 2, axis=1)
    ]
    ours = gaussians.log_evidence(points[:, :20]) - np.log(2 * np.pi)
    np.testing.assert_allclose(ours, expected, rtol=0.02)
