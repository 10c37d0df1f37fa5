import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from terrain_discovery import SelfOrganizingMap
from terrain_discovery.errors import InputError
from terrain_discovery.views import kohonen, online


def square(count=1500, seed=0):
    return np.random.default_rng(seed).random((count, 2))


def blobs(centres, each=50, spread=0.1, seed=0):
    points = np.repeat(np.array(centres, float), each, axis=0)
    return points + np.random.default_rng(seed).normal(0, spread, points.shape)


@parametrize_with_checks(
    [
        SelfOrganizingMap((1, 3), random_state=0),
        SelfOrganizingMap((1, 3), training="online", active=True, random_state=0),
        SelfOrganizingMap(random_state=0),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_a_map_unfolds_over_a_square(training):
    som = SelfOrganizingMap((5, 5), epochs=20, training=training, random_state=0).fit(square())
    fresh = square(seed=1)
    assert som.quantization_error(fresh) < 0.09  # a perfect grid has 0.077
    assert som.topographic_error(fresh) < 0.02


def test_weights_lie_row_by_row():
    som = SelfOrganizingMap((2, 6), random_state=0).fit(square() * (6, 2))
    along_rows = np.diff(som.weights_.reshape(2, 6, 2)[..., 0])
    assert (along_rows > 0).all() or (along_rows < 0).all()


@pytest.mark.parametrize("features", [1, 7, 90])
def test_answers_match_their_definitions(features):
    samples = np.random.default_rng(features).normal(size=(300, features))
    som = SelfOrganizingMap((3, 4), random_state=0).fit(samples)
    distances = np.linalg.norm(samples[:, None] - som.weights_, axis=2)
    ranks = distances.argsort(axis=1)
    rows, columns = np.divmod(ranks[:, :2], 4)
    torn = (abs(np.diff(rows)) > 1) | (abs(np.diff(columns)) > 1)
    assert som.predict(samples).tolist() == list(map(som.winner, samples)) == ranks[:, 0].tolist()
    np.testing.assert_allclose(som.transform(samples), distances, atol=1e-6)
    np.testing.assert_array_equal(np.argsort(-som.activations(samples), axis=1), ranks)
    assert (som.activations(samples).max(axis=1) == 1).all()
    assert som.quantization_error(samples) == pytest.approx(distances.min(axis=1).mean())
    assert som.topographic_error(samples) == pytest.approx(torn.mean())


def test_online_steps_follow_kohonens_rule():
    random = np.random.default_rng(0)
    samples, weights = random.random((40, 5)), random.random((6, 5))
    apart = ((kohonen.grid(6)[:, None] - kohonen.grid(6)) ** 2).sum(axis=2).astype(float)
    order, rates, widths = random.permutation(40), np.linspace(0.5, 0.1, 40), np.linspace(2, 1, 40)
    expected = weights.copy()
    for sample, rate, width in zip(samples[order], rates, widths, strict=True):
        winner = np.linalg.norm(expected - sample, axis=1).argmin()
        expected += rate * np.exp(-apart[winner] / (2 * width**2))[:, None] * (sample - expected)
    online.present(samples, order, weights, apart, rates, widths, False)
    np.testing.assert_allclose(weights, expected)


@pytest.mark.parametrize("offset, scale", [(1e9, 1), (0, 1e-30), (0, 1e30)])
def test_offset_and_scale_change_nothing(offset, scale):
    som = SelfOrganizingMap((4, 4), random_state=0)
    plain, moved = clone(som).fit(square()), som.fit(offset + scale * square())
    np.testing.assert_allclose((moved.weights_ - offset) / scale, plain.weights_, atol=0.01)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_active_training_spends_fewer_units_on_a_crowded_spot(training):
    samples = np.vstack([square(300), blobs([(0.5, 0.5)], 3000, spread=0.01)])

    def crowding(active):
        som = SelfOrganizingMap((6, 6), training=training, active=active, random_state=0)
        return (np.linalg.norm(som.fit(samples).weights_ - 0.5, axis=1) < 0.05).sum()

    assert crowding(True) <= crowding(False) / 2


def test_a_growing_map_finds_its_size_and_keeps_its_units():
    first = blobs([(0, 0), (5, 0), (0, 5)])
    som = SelfOrganizingMap(random_state=0).fit(first)
    before, weights = som.predict(first), som.weights_.copy()
    assert len(weights) == 3
    som.partial_fit(blobs([(5, 5), (0, 0), (10, 5)], seed=1))
    assert len(som.weights_) == len(np.unique(som.positions_, axis=0)) == 5
    np.testing.assert_array_equal(som.weights_[:3], weights)
    np.testing.assert_array_equal(som.predict(first), before)


def test_a_grown_map_covers_its_samples_and_puts_like_units_together():
    som = SelfOrganizingMap(radius=0.12, random_state=0).fit(square())
    assert np.quantile(som.transform(square()).min(axis=1), 0.99) < 0.12
    shuffled = clone(som).fit(square())
    shuffled.positions_ = np.random.default_rng(0).permutation(som.positions_)
    assert som.topographic_error(square()) < shuffled.topographic_error(square()) / 1.5


def test_partial_fit_follows_a_drift():
    som, drifted = SelfOrganizingMap((4, 4), random_state=0).partial_fit(square()), square() + 0.4
    before = som.quantization_error(drifted)
    for part in np.split(drifted, 10):
        som.partial_fit(part)
    assert som.quantization_error(drifted) < 0.7 * before


@pytest.mark.parametrize("shape", [(3, 3), "auto"])
def test_partial_fit_learns_from_one_sample_at_a_time(shape):
    som = SelfOrganizingMap(shape, random_state=0)
    for sample in square(600):
        som.partial_fit(sample[None])
    assert som.quantization_error(square(seed=1)) < 0.2  # one unit has 0.38


def test_works_in_a_pipeline_and_repeats_with_a_seed():
    def labels(seed):
        som = SelfOrganizingMap((3, 3), training="online", random_state=seed)
        return make_pipeline(StandardScaler(), som).fit_predict(square(200)).tolist()

    assert labels(0) == labels(0) != labels(1)


@pytest.mark.parametrize("shape", [(3, 3), (30, 30), "auto"])
def test_identical_samples_are_fitted_exactly(shape):
    assert SelfOrganizingMap(shape).fit(np.ones((5, 3))).quantization_error([[1, 1, 1]]) < 1e-6


@pytest.mark.parametrize(
    "name, value",
    [
        *(("shape", shape) for shape in [(0, 3), (2.5, 2), 5, "big", (1000, 1000)]),
        ("epochs", 0),
        ("training", "fast"),
        ("radius", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        SelfOrganizingMap(**{name: value}).fit(square(20))


def test_winner_refuses_what_predict_would():
    with pytest.raises(NotFittedError):
        SelfOrganizingMap().winner([0, 0])
    som = SelfOrganizingMap((2, 2)).fit(square(20))
    for sample, cause in [([0, 0, 0], "shape"), ([0, np.nan], "NaN"), ([0, np.inf], "infinity")]:
        with pytest.raises(InputError, match=cause):
            som.winner(sample)
