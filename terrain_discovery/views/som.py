"""The self-organizing map as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from . import growth, kohonen, online

MAX_UNITS = 4096
_TRAINERS = {"batch": kohonen.train_batch, "online": online.train_online}
_FLOATS = [np.float64, np.float32]
_UPDATE_RATE = 0.05
_RADIUS_SAMPLES = 500


class SelfOrganizingMap(ClusterMixin, TransformerMixin, BaseEstimator):
    """A lattice of units, of which the nearest to a sample is its winner.

    Parameters
    ----------
    shape : (rows, columns), or "auto" for a map that grows where coverage is poor.
    epochs : passes over the samples, for a map of fixed shape.
    training : "batch", or "online" for the annealed training of Provost, Beeson and Kuipers.
    active : learn from each sample in proportion to its distance from its winner, so that
        crowded regions take fewer units. For a map of fixed shape.
    radius : a growing map adds a unit for samples farther than this from every unit.
        None takes it from the spread of the first samples.
    random_state : a seed, a RandomState or None.

    Attributes
    ----------
    weights_ : (units, features), row by row for a fixed shape and in order of birth otherwise.
    positions_ : (units, 2), each unit's row and column.
    labels_ : the winner of each sample last trained on.
    radius_ : the radius in use, for a growing map.
    """

    def __init__(
        self,
        shape: tuple[int, int] | str = "auto",
        epochs: int = 10,
        training: str = "batch",
        active: bool = False,
        radius: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.shape = shape
        self.epochs = epochs
        self.training = training
        self.active = active
        self.radius = radius
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "SelfOrganizingMap":
        self._check_parameters()
        samples = check_array(X, dtype=_FLOATS, estimator=self)
        self.n_features_in_ = samples.shape[1]
        self._random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        if isinstance(self.shape, str):
            self.weights_, self.positions_ = np.empty((0, samples.shape[1])), np.empty((0, 2))
            self._first_samples = self.weights_
            self._grow(samples)
        else:
            self.positions_ = kohonen.grid(self.shape[0] * self.shape[1], self.shape[1])
            train = _TRAINERS[self.training]
            self.weights_ = train(samples, self.positions_, self.epochs, self._random, self.active)
        # In the samples' own precision, which is faster and differs from predict only in ties.
        self.labels_ = kohonen.nearest_units(samples, self.weights_.astype(samples.dtype))[0]
        return self

    def partial_fit(self, X: Any, y: Any = None) -> "SelfOrganizingMap":
        """Learn from more samples. Every unit keeps its index.

        The first call is `fit`. Later, a growing map adds units for what it doesn't cover, and a
        fixed map makes one online pass at a low rate.
        """
        if not hasattr(self, "weights_"):
            return self.fit(X)
        samples = self._checked(X)
        if isinstance(self.shape, str):
            self._grow(samples)
        else:
            self.weights_, count = self.weights_.copy(), len(samples)
            online.present(
                samples,
                self._random.permutation(count),
                self.weights_,
                kohonen.squared_distances(self.positions_, self.positions_),
                np.full(count, _UPDATE_RATE),
                np.full(count, kohonen.FINAL_WIDTH),
                self.active,
            )
        self.labels_ = self.predict(samples)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The index of each sample's winner."""
        return kohonen.nearest_units(self._checked(X), self.weights_)[0]

    def winner(self, x: Any) -> int:
        """The index of one sample's winner, with the least delay."""
        if not hasattr(self, "weights_"):
            check_is_fitted(self)
        sample = np.array(x, float)
        if sample.shape != self.weights_.shape[1:]:
            raise InputError(f"x must have shape ({self.n_features_in_},), not {sample.shape}.")
        winner = online.winner_of(sample, self.weights_)
        if winner < 0:
            raise InputError("x contains NaN or infinity. Replace them with finite values.")
        return winner

    def transform(self, X: Any) -> np.ndarray:
        """(samples, units): the distance from each sample to each unit."""
        return np.sqrt(kohonen.squared_distances(self._checked(X), self.weights_))

    def activations(self, X: Any) -> np.ndarray:
        """(samples, units): each unit's response, from 1 for the winner to 0 for the farthest."""
        distances = self.transform(X)
        distances -= distances.min(axis=1, keepdims=True)
        return 1 - distances / np.maximum(distances.max(axis=1, keepdims=True), 1e-300)

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a sample to its winner."""
        return float(kohonen.nearest_units(self._checked(X), self.weights_)[1].mean())

    def topographic_error(self, X: Any) -> float:
        """The share of samples whose two nearest units don't touch, even at a corner."""
        samples, torn = self._checked(X), 0
        if len(self.weights_) > 1:
            for rows in kohonen.blocks(len(samples), len(self.weights_)):
                squared = kohonen.squared_distances(samples[rows], self.weights_)
                first, second = self.positions_[np.argpartition(squared, 1, axis=1)[:, :2].T]
                torn += int((abs(first - second).max(axis=1) > 1).sum())
        return torn / len(samples)

    def score(self, X: Any, y: Any = None) -> float:
        """The negative quantization error, so that higher is better."""
        return -self.quantization_error(X)

    def _grow(self, samples: np.ndarray) -> None:
        if room := _RADIUS_SAMPLES - len(self._first_samples):
            chosen = samples[self._random.permutation(len(samples))[:room]]
            self._first_samples = np.vstack([self._first_samples, chosen])
            self.radius_ = self.radius or _usual_radius(self._first_samples)
        self.weights_ = growth.grow(
            samples, self.weights_, self.radius_, 1, MAX_UNITS, self._random
        )
        self.positions_ = growth.place(self.weights_, self.positions_)

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        samples = check_array(X, dtype=np.float64, order="C", estimator=self)
        if samples.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {samples.shape[1]} features, but SelfOrganizingMap is expecting "
                f"{self.n_features_in_} features as input."
            )
        return np.require(samples, requirements="W")

    def _check_parameters(self) -> None:
        def whole(value: Any) -> bool:
            return isinstance(value, Integral) and int(value) >= 1

        shape: Any = self.shape
        if isinstance(shape, str):
            fits = shape == "auto"
        else:
            fits = np.shape(shape) == (2,) and all(map(whole, shape))
            fits = fits and shape[0] * shape[1] <= MAX_UNITS
        if not fits:
            raise InputError(
                f"shape must be 'auto', or (rows, columns) with 1 to {MAX_UNITS} units, "
                f"not {shape!r}."
            )
        if not whole(self.epochs):
            raise InputError(f"epochs must be a whole number from 1, not {self.epochs!r}.")
        if self.training not in list(_TRAINERS):
            raise InputError(f"training must be 'batch' or 'online', not {self.training!r}.")
        if self.radius is not None and not (isinstance(self.radius, Real) and self.radius > 0):
            raise InputError(f"radius must be a positive number or None, not {self.radius!r}.")


def _usual_radius(samples: np.ndarray) -> float:
    """A third of the spread, but beyond the gaps between samples, which are mere noise."""
    if len(samples) < 2:
        return 0.0
    squared = kohonen.squared_distances(samples, samples)
    gaps = np.partition(squared, 1, axis=1)[:, 1]
    return float(max(np.sqrt(squared.mean() / 2) / 3, 1.1 * np.sqrt(np.quantile(gaps, 0.98))))
