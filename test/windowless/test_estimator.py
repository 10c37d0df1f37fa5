import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.scoring import accuracy

from terrain_discovery import WindowlessClustering
from terrain_discovery.sim.synthetic import CASES, switching_blobs

X, CLASSES = switching_blobs(600, seed=1, clusters=3, features=4, spread=2)
every_classifier = pytest.mark.parametrize("classifier", ["linear", "gaussians", "neighbors"])


def model(classifier="gaussians", n_clusters=3):
    return WindowlessClustering(n_clusters, classifier=classifier, random_state=0)


@pytest.mark.parametrize("classifier", ["linear", "gaussians"])
@pytest.mark.parametrize("seed", range(3))
def test_spikes_a_flag_or_one_far_cluster_hide_no_other(classifier, seed):
    rng = np.random.default_rng(seed)
    classes = np.repeat(rng.integers(0, 3, 150), 10)
    plain = 5 * np.eye(3)[classes] + rng.normal(size=(1500, 3))
    spiked = plain * np.where(rng.random((1500, 1)) < 0.01, 30, 1)
    is_one = (classes == 1)[:, None]
    for samples in (spiked, np.hstack([plain, is_one]), plain + 200 * is_one):
        assert accuracy(classes, model(classifier).fit(samples).labels_) > 0.98


@pytest.mark.parametrize("name", CASES)
def test_the_papers_cases_at_its_trial_counts(name):
    case, scores = CASES[name], []
    for seed in range(case.trials):
        samples, classes = case.sample(seed)
        fitted = WindowlessClustering(len(case.segments), random_state=seed, **case.options)
        fitted.fit(samples)
        scores.append(
            [accuracy(classes, fitted.predict(samples)), accuracy(classes, fitted.labels_)]
        )
    assert 100 * np.mean(scores, axis=0).min() >= case.paper_accuracy - 2
    assert name != "spirals" or np.min(scores) > 0.9


@every_classifier
def test_the_attributes_agree_with_the_methods(classifier):
    fitted = model(classifier).fit(X, lengths=[200, 400])
    probability = fitted.predict_proba(X)
    change = np.delete(np.diff(probability, axis=0), 199, axis=0) ** 2
    assert fitted.cost_ == pytest.approx(np.sum(change.sum(axis=0) / probability.var(axis=0) ** 2))
    np.testing.assert_allclose(probability.sum(axis=1), 1)
    np.testing.assert_array_equal(fitted.labels_, fitted.decode(X, [200, 400]))
    assert accuracy(CLASSES, fitted.labels_) > 0.97
    np.testing.assert_allclose(np.diag(fitted.transmat_), 5 / 6, atol=0.07)


@every_classifier
def test_the_same_seed_and_a_pickle_give_the_same_result(classifier):
    fitted = model(classifier).fit(X)
    for twin in (clone(fitted).fit(X), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(twin.predict_proba(X), fitted.predict_proba(X))


@every_classifier
@pytest.mark.parametrize("clusters", [1, 2, 4])
def test_auto_finds_the_number(classifier, clusters):
    samples, _ = switching_blobs(1000, seed=clusters, clusters=clusters, spread=2)
    assert model(classifier, "auto").fit(samples).n_clusters_ == clusters


def test_decoding_beats_single_samples_and_the_past_alone_is_causal():
    samples, classes = switching_blobs(3000, seed=2, clusters=3, spread=0.6)
    fitted = model().fit(samples)
    causal = fitted.decode(samples, causal=True)
    alone = accuracy(classes, fitted.predict(samples))
    assert alone < accuracy(classes, causal) < accuracy(classes, fitted.labels_)
    np.testing.assert_array_equal(fitted.decode(samples[:100], causal=True), causal[:100])


def test_time_finds_clusters_that_loud_noise_hides():
    noise = np.random.default_rng(0).choice([-50, 50], (len(X), 2))
    assert accuracy(CLASSES, model().fit(np.hstack([X, noise])).labels_) > 0.97


def test_the_mixture_separates_clusters_that_share_a_centre():
    classes = np.arange(1000) // 10 % 2
    samples = np.random.default_rng(0).normal(size=(1000, 3)) * (1 + 3 * classes[:, None])
    assert accuracy(classes, model(n_clusters=2).fit(samples).labels_) > 0.95


@every_classifier
def test_constant_and_repeated_columns_change_nothing(classifier):
    padded = np.column_stack([X, np.full(len(X), 0.1), X[:, 0]])
    assert accuracy(model(classifier).fit(X).labels_, model(classifier).fit(padded).labels_) > 0.99


def test_units_do_not_matter():
    rescaled = X * [1e-6, 1, 1e6, 3] + 1e3
    assert accuracy(model().fit(X).labels_, model().fit(rescaled).labels_) > 0.995


def test_in_a_pipeline_and_called_like_hmmlearn():
    pipeline = make_pipeline(StandardScaler(), model())
    pipeline.fit(X, windowlessclustering__lengths=[300, 300])
    assert accuracy(model().fit(X, lengths=[300, 300]).predict(X), pipeline.predict(X)) > 0.995
    assert model().fit(X, [300, 300]).cost_ == model().fit(X, lengths=[300, 300]).cost_


@every_classifier
@pytest.mark.parametrize(
    ("samples", "lengths", "message"),
    [
        (np.where(np.arange(600)[:, None] == 5, np.nan, X), None, "NaN"),
        (np.ones((50, 2)), None, "constant"),
        (X[:4], None, "Too few samples"),
        (X[:9], [1] * 9, "Too few samples"),
        (X, [300, 200], "add up to 600"),
        (np.repeat([[0.0], [1.0]], 40, axis=0), None, "collapsed"),
    ],
)
def test_bad_input_names_its_cause(classifier, samples, lengths, message):
    with pytest.raises(ValueError, match=message):
        model(classifier).fit(samples, lengths=lengths)


@pytest.mark.parametrize(
    "wrong", [{"n_clusters": 0}, {"n_clusters": "all"}, {"classifier": "svm"}, {"kernel_width": 0}]
)
def test_bad_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        WindowlessClustering(**wrong).fit(X)


@parametrize_with_checks([WindowlessClustering(2), WindowlessClustering(classifier="neighbors")])
def test_scikit_learn_checks(estimator, check):
    if "check_clustering" in repr(check):
        pytest.skip("this check shuffles its samples, which leaves nothing that persists")
    check(estimator)


def test_auto_counts_a_long_sequence_on_a_sample_and_then_fits_all_of_it():
    samples, _ = switching_blobs(45_000, seed=2, clusters=3, features=4, spread=3)
    found, given = (model("gaussians", count).fit(samples) for count in ("auto", 3))
    assert found.n_clusters_ == 3 and found.labels_.tolist() == given.labels_.tolist()
