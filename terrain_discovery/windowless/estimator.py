"""The scikit-learn face of windowless clustering."""

from collections.abc import Callable
from functools import cache, reduce
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from .counting import LEAST_STAY, choose_count, every_pair_persists, least_stay
from .fitting import Fit, fit_parametric, require_every_cluster
from .neighbors import Neighborhood, fit_neighbors
from .separators import terms_of
from .sequences import links, slow_directions, thinned
from .starts import spectral_starts
from .threads import one_blas_thread

_CLASSIFIERS = ("linear", "gaussians", "neighbors")
_SAMPLES_A_CLUSTER = 2
_MOST_DIRECTIONS = 16
_MOST_COUNTED = 20_000
_FEWEST_FENCED, _MARGIN = 200, 1.0


class WindowlessClustering(ClusterMixin, BaseEstimator):
    """Clusters samples that come in time order, by equation 1 of Giguère and Dudek (2008).

    It finds the classifier whose output changes least from one sample to the next while still
    spreading over all clusters, and then learns how often the clusters switch.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" takes the most clusters that all persist in time.
    classifier : "linear", "gaussians" or "neighbors"
        The first two ignore the features' units. "neighbors" takes distances as they are given.
    n_neighbors, kernel_width :
        For "neighbors". The width defaults to the usual distance of the farthest neighbour.
    n_init : int
        Restarts of each kind of spectral start.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : the decoded cluster of each training sample.
    cost_ : equation 1 on the training samples; 0 for one cluster.
    n_clusters_ : the number of clusters, given or found.
    transmat_ : the switching rates, (from, to).
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        classifier: str = "gaussians",
        n_neighbors: int = 20,
        kernel_width: float | None = None,
        n_init: int = 3,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.classifier = classifier
        self.n_neighbors = n_neighbors
        self.kernel_width = kernel_width
        self.n_init = n_init
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: Any = None, lengths: ArrayLike | None = None
    ) -> "WindowlessClustering":
        """`lengths` splits X into sequences, as in hmmlearn. `y` is ignored."""
        self._check_parameters()
        samples = check_array(X, dtype=np.float64, ensure_min_samples=2)
        if lengths is None and _looks_like_lengths(y, len(samples)):
            lengths = y  # hmmlearn's fit(X, lengths)
        linked = _links(lengths, len(samples))
        most = int(linked.sum() + 1) // _SAMPLES_A_CLUSTER
        if not linked.any() or (self.n_clusters != "auto" and int(self.n_clusters) > most):
            raise ValueError(
                f"Too few samples: n_samples={len(samples)} in {np.sum(~linked)} sequence(s), and "
                f"each cluster needs at least {_SAMPLES_A_CLUSTER} consecutive ones."
            )
        if not np.ptp(samples, axis=0).any():
            raise ValueError("Every column of X is constant, so there is nothing to cluster.")

        self.n_features_in_ = samples.shape[1]
        self._fences = _fences(samples)
        with one_blas_thread():
            fit = self._best_fit(np.clip(samples, *self._fences), linked, most)
        self.n_clusters_ = len(fit.belief)
        require_every_cluster(fit.belief)
        self._classifier, self._evidence = fit.classifier, fit.evidence
        self._switching, self.transmat_ = fit.switching, fit.switching.rates
        self.labels_, self.cost_ = fit.belief.argmax(axis=0), fit.cost
        return self

    def fit_predict(
        self, X: ArrayLike, y: Any = None, lengths: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, y, lengths).labels_

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each sample on its own, as in the paper: (samples, clusters)."""
        points = self._points(X)
        return self._classifier.probability(points).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def decode_proba(
        self, X: ArrayLike, lengths: ArrayLike | None = None, *, causal: bool = False
    ) -> np.ndarray:
        """Using the switching rates too: from past and future, or with `causal` the past only."""
        points = self._points(X)
        evidence, linked = self._evidence.log_evidence(points), _links(lengths, points.shape[1])
        if causal:
            return self._switching.filter(evidence, linked).T
        return self._switching.smooth(evidence, linked)[0].T

    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, *, causal: bool = False
    ) -> np.ndarray:
        return self.decode_proba(X, lengths, causal=causal).argmax(axis=1)

    def _best_fit(self, samples: np.ndarray, linked: np.ndarray, most: int) -> Fit:
        if self.n_clusters != "auto":
            return self._prepare(samples, linked)[0](int(self.n_clusters))
        # Trying every number is the slow part, and a sample of a long sequence shows enough.
        kept, follows = thinned(linked, _MOST_COUNTED)
        fit_for, freedom = self._prepare(samples[kept], follows)

        def holds(count: int) -> bool:
            fit = fit_for(count)
            lasts = least_stay(fit.belief, follows) > LEAST_STAY
            return lasts and every_pair_persists(fit.probability, follows, freedom)

        count = choose_count(holds, most // 3)
        return fit_for(count) if kept.all() else self._prepare(samples, linked)[0](count)

    def _prepare(
        self, samples: np.ndarray, linked: np.ndarray
    ) -> tuple[Callable[[int], Fit], Callable[[int], float]]:
        """The fit for any number of clusters, and the freedom that a border has in it."""
        seed = check_random_state(self.random_state).randint(2**31)
        self._centre, self._directions = samples.mean(axis=0), np.eye(samples.shape[1])
        if self.classifier == "neighbors":
            neighbors = min(self.n_neighbors, len(samples) - 1)
            near = Neighborhood.of(self._project(samples), neighbors, self.kernel_width)
        else:
            scale = np.where(np.ptp(samples, axis=0) > 0, samples.std(axis=0), np.inf)
            slow = slow_directions(self._project(samples) / scale[:, None], linked) / scale
            wanted = 0 if self.n_clusters == "auto" else int(self.n_clusters)
            self._directions = slow[: max(_MOST_DIRECTIONS, wanted)]
            points, radial = self._project(samples), self.classifier == "gaussians"
            terms = terms_of(points, radial)
            terms = terms - terms.mean(axis=1, keepdims=True)
            relaxed = slow_directions(terms, linked) @ terms

        @cache
        def fit_for(count: int) -> Fit:
            rng = np.random.default_rng([seed, count])
            if self.classifier == "neighbors":
                return fit_neighbors(*near, linked, count, self.n_init, rng)
            starts = spectral_starts(relaxed[: max(count - 1, 1)], linked, count, self.n_init, rng)
            return fit_parametric(points, linked, starts, radial)

        def freedom(count: int) -> float:
            if self.classifier == "neighbors":
                return 4 * count * np.sum(near[1].data ** 2) / len(linked)
            return len(terms) + 1

        return fit_for, freedom

    def _project(self, samples: np.ndarray) -> np.ndarray:
        return self._directions @ (samples - self._centre).T

    def _points(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "labels_")
        samples = check_array(X, dtype=np.float64)
        if samples.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {samples.shape[1]} features, but WindowlessClustering is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._project(np.clip(samples, *self._fences))

    def _check_parameters(self) -> None:
        if self.classifier not in _CLASSIFIERS:
            raise ValueError(f"classifier must be one of {_CLASSIFIERS}, not {self.classifier!r}.")
        for name in ("n_clusters", "n_neighbors", "n_init"):
            value = getattr(self, name)
            is_count = isinstance(value, Integral) and int(value) > 0
            if not is_count and (name, value) != ("n_clusters", "auto"):
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
        width = self.kernel_width
        if width is not None and not (isinstance(width, Real) and float(width) > 0):
            raise ValueError(f"kernel_width must be positive or None, not {width!r}.")


def _fences(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Limits for each column that only spikes pass: well beyond all that lasts three samples."""
    if len(samples) < _FEWEST_FENCED:
        return np.array(-np.inf), np.array(np.inf)
    trios = samples[:-2], samples[1:-1], samples[2:]
    low, high = reduce(np.maximum, trios).min(axis=0), reduce(np.minimum, trios).max(axis=0)
    margin = np.where(high > low, _MARGIN * (high - low), np.inf)
    return low - margin, high + margin


def _looks_like_lengths(y: Any, samples: int) -> bool:
    """Targets have an entry for every sample; lengths have fewer."""
    return y is not None and np.asarray(y).size < samples


def _links(lengths: ArrayLike | None, samples: int) -> np.ndarray:
    counts = np.atleast_1d([samples] if lengths is None else lengths)
    is_whole = counts.ndim == 1 and counts.dtype.kind in "iu" and np.all(counts > 0)
    if not is_whole or counts.sum() != samples:
        raise ValueError(f"lengths must be positive whole numbers that add up to {samples}.")
    return links(counts.astype(np.int64))
