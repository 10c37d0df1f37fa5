import numpy as np
import pytest
from scipy.optimize import approx_fprime

from terrain_discovery.windowless import neighbors, separators
from terrain_discovery.windowless.cost import cost_and_gradient, softmax, windowless_cost
from terrain_discovery.windowless.sequences import links

LENGTHS = [12, 1, 17]


def equation_1(probability, lengths):
    pieces = np.split(probability, np.cumsum(lengths)[:-1], axis=1)
    change = sum((np.diff(piece) ** 2).sum(axis=1) for piece in pieces)
    return np.sum(change / probability.var(axis=1) ** 2)


def assert_gradient(function, at):
    numeric = approx_fprime(at, lambda x: function(x)[0], 1e-7)
    np.testing.assert_allclose(function(at)[1], numeric, atol=1e-4 * abs(numeric).max())


@pytest.mark.parametrize("seed", range(5))
def test_the_cost_is_equation_1(seed):
    probability = softmax(np.random.default_rng(seed).normal(size=(2 + seed, 30)))
    cost = windowless_cost(probability, links(LENGTHS))
    assert cost == pytest.approx(equation_1(probability, LENGTHS))


def test_a_switch_between_sequences_is_free():
    halves = np.repeat(np.eye(2), 5, axis=1)
    assert windowless_cost(halves, links([10])) == pytest.approx(2 * 1 / 0.25**2)
    assert windowless_cost(halves, links([5, 5])) == 0


def test_a_collapsed_cluster_is_never_cheap():
    assert windowless_cost(np.array([[1.0] * 6, [0.0] * 6]), links([6])) == np.inf


@pytest.mark.parametrize("seed", range(3))
def test_gradient_by_probability(seed):
    def function(flat):
        gradient = np.empty((3, 30))
        return cost_and_gradient(flat.reshape(3, 30), links(LENGTHS), gradient), gradient.ravel()

    assert_gradient(function, np.random.default_rng(seed).random(90))


@pytest.mark.parametrize("radial", [False, True])
def test_gradient_of_the_parametric_classifiers(radial):
    rng = np.random.default_rng(1)
    terms = np.vstack([separators.terms_of(rng.normal(size=(2, 30)), radial), np.ones(30)])
    weights = rng.normal(size=3 * len(terms))
    assert_gradient(lambda flat: separators.objective(flat, terms, links(LENGTHS)), weights)


def test_gradient_of_the_neighbours_classifier():
    rng = np.random.default_rng(2)
    _, matrix = neighbors.Neighborhood.of(rng.normal(size=(2, 30)), 5, 0.8)
    logits = rng.normal(size=90)
    assert_gradient(lambda flat: neighbors.objective(flat, matrix, links(LENGTHS)), logits)


def test_the_kernel_matrix_against_all_distances():
    points = np.random.default_rng(3).normal(size=(3, 40))
    squared = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=0)
    naive = np.exp(-squared / (2 * 0.7**2)) * (squared <= np.sort(squared)[:, [5]])
    _, matrix = neighbors.Neighborhood.of(points, 6, 0.7)
    np.testing.assert_allclose(matrix.toarray(), naive / naive.sum(axis=1, keepdims=True))
