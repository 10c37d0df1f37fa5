"""The sensory image: a range for each whole degree around the robot, whatever scanned it.

A range is infinite where no beam returned, and NaN where no scanner looks.
"""

import math
from collections.abc import Callable

import numpy as np

BEARING_COUNT = 360
STEP = 2 * math.pi / BEARING_COUNT
BEARINGS = STEP * np.arange(BEARING_COUNT) - math.pi  # left is positive; index 180 is ahead
_DISTANT = 1e4  # m; stands in for infinity in geometry
_SAME_SURFACE = 1.25  # neighbouring ranges within this ratio lie on one surface
_IMAGES_AT_ONCE = 64  # stays in the cache


def in_blocks(function: Callable[..., np.ndarray], size: int, *arrays: np.ndarray) -> np.ndarray:
    firsts = range(0, max(1, len(arrays[0])), size)
    return np.vstack([function(*(each[i : i + size] for each in arrays)) for i in firsts])


def seen_from(images: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Each image as it would look from a nearby x, y, yaw, with the same field of view."""
    return in_blocks(_redrawn, _IMAGES_AT_ONCE, images.astype("f4"), poses.astype("f4"))


def _redrawn(images: np.ndarray, poses: np.ndarray) -> np.ndarray:
    x, y, yaw = poses.T[:, :, None]
    cos, sin = np.cos(BEARINGS, dtype="f4"), np.sin(BEARINGS, dtype="f4")
    along, across = np.minimum(images, _DISTANT) - x * cos - y * sin, x * sin - y * cos
    ranges = np.sqrt(along**2 + across**2)
    places = np.arange(BEARING_COUNT, dtype="f4") + (np.arctan2(across, along) - yaw) / STEP

    # Each beam's end point is joined to the next, and painted on the bearings that they span.
    next_ranges, next_places = np.roll(ranges, -1, axis=1), np.roll(places, -1, axis=1)
    next_places[:, -1] += BEARING_COUNT
    spans = np.ceil(next_places - 0.5) - np.ceil(places - 0.5)
    spans = np.where((spans > 0) & (spans < BEARING_COUNT / 2), spans, 0).astype(int).ravel()
    piece = np.repeat(np.arange(spans.size), spans)
    start, end, first, last = (a.ravel()[piece] for a in (places, next_places, ranges, next_ranges))
    bearing = np.ceil(start - 0.5) + np.arange(len(piece)) - (np.cumsum(spans) - spans)[piece]
    share = np.minimum(1, (bearing + 0.5 - start) / (end - start))
    far = np.maximum(first, last)
    # What an edge uncovers is taken to be more of the background.
    joined = far < _SAME_SURFACE * np.minimum(first, last)
    painted = np.where(joined, first + share * (last - first), far).astype("f4")

    moved = np.full(images.shape, np.inf, np.float32)
    cells = piece - piece % BEARING_COUNT + bearing.astype(int) % BEARING_COUNT
    np.minimum.at(moved.reshape(-1), cells, painted)
    moved = np.where(np.isnan(images) | np.isinf(moved), images, moved)
    return np.where(moved > _DISTANT / 2, np.inf, moved)
