"""The synthetic cases of Giguère and Dudek's section IV. It only draws its uniform ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

Draw = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Case:
    draw: Draw
    segments: tuple[int, ...]  # how many of each class
    segment_length: int
    trials: int
    paper_accuracy: float
    options: dict[str, Any]

    def sample(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Samples and their classes. Equal classes take turns; unequal ones come at random."""
        rng = np.random.default_rng(seed)
        if len(set(self.segments)) == 1:
            order = np.tile(np.arange(len(self.segments)), self.segments[0])
        else:
            order = rng.permutation(np.repeat(np.arange(len(self.segments)), self.segments))
        classes = np.repeat(order, self.segment_length)
        return self.draw(classes, rng), classes


def _gaussians(means: Any, covariances: Any, classes: np.ndarray, rng: Any) -> np.ndarray:
    shapes = np.linalg.cholesky(covariances)[classes]
    noise = rng.normal(size=(len(classes), 2))
    return np.asarray(means)[classes] + np.einsum("tij,tj->ti", shapes, noise)


def _boxes(boxes: Sequence[Sequence[int]], classes: np.ndarray, rng: Any) -> np.ndarray:
    """Each box is left, bottom, width, height."""
    chosen = np.array(boxes)[classes]
    return chosen[:, :2] + chosen[:, 2:] * rng.random((len(classes), 2))


def _overlap(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """x in [0, 6] or [10, 14], against [4, 10] or [12, 16]."""
    x = rng.uniform(0, 10, len(classes))
    x += np.where(x > 6, 4 - 2 * classes, 0) + 4 * classes
    return np.column_stack([x, rng.uniform(0, 2, len(classes))])


def spirals(arc: float, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Equation 13."""
    turn = arc * np.sqrt(rng.random(len(classes)))
    radius, bearing = turn + rng.normal(0, 0.9, len(classes)), turn + np.pi * classes
    return np.column_stack([radius * np.cos(bearing), radius * np.sin(bearing)])


def _neighbors(count: int, width: float = 0.8) -> dict[str, Any]:
    return {"classifier": "neighbors", "n_neighbors": count, "kernel_width": width}


_TWO = partial(_gaussians, [(-0.5, 0), (0.5, 0)], [np.diag([0.863**2, 1])] * 2)
_THREE = partial(
    _gaussians,
    [(0.95 * np.cos(angle), 0.95 * np.sin(angle)) for angle in np.radians([0, 120, 240])],
    [[(0.5, 0), (0, 1)], [(0.8, 0.1), (0.1, 0.6)], [(0.8, -0.1), (-0.1, 0.6)]],
)
_ROW = partial(_boxes, [(left, 0, 2, 2) for left in (0, 2, 4)])
_UNEQUAL = partial(_boxes, [(0, 0, 2, 4), (2, 0, 4, 4), (6, 0, 6, 4)])
_SIX = partial(_boxes, [(left, bottom, 2, 2) for bottom in (0, 2) for left in (0, 2, 4)])

CASES = {
    "two Gaussians": Case(_TWO, (17,) * 2, 3, 100, 68.5, {"classifier": "linear"}),
    "three Gaussians": Case(_THREE, (23,) * 3, 3, 100, 69.2, {"classifier": "gaussians"}),
    "36 points": Case(_ROW, (4,) * 3, 3, 100, 93.7, _neighbors(10)),
    "unequal": Case(_UNEQUAL, (28, 56, 84), 3, 80, 87.8, _neighbors(20)),
    "40% overlap": Case(_overlap, (84,) * 2, 3, 57, 76.3, _neighbors(20)),
    "six squares": Case(_SIX, (17,) * 6, 3, 100, 90.0, _neighbors(10)),
    "spirals": Case(partial(spirals, 15), (500,) * 2, 5, 19, 92.6, _neighbors(40, 0.4)),
}


def switching_blobs(
    samples: int, seed: int, clusters: int = 5, features: int = 8, spread: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Unit Gaussians at random centres, with a switch about every six samples."""
    rng = np.random.default_rng(seed)
    jumps = (rng.random(samples) < 1 / 6) * rng.integers(1, max(clusters, 2), samples)
    classes = np.cumsum(jumps) % clusters
    centres = rng.normal(0, spread, (clusters, features))
    return centres[classes] + rng.normal(size=(samples, features)), classes
