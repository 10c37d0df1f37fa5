"""Describes an image by what stays the same when the robot stands a little differently.

Training images are drawn again from slightly wrong poses. That shows how pose error moves each
feature, with no labels or true poses. The descriptor keeps the directions in which places differ
most compared with that movement, and its unit of distance is the typical movement.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from ..config import ViewSettings
from ..errors import InputError
from .images import BEARINGS, in_blocks, seen_from

MIN_BEARINGS = 20
_MIN_SEEN, _MIN_RETURNED = 0.9, 0.05  # shares of the field of view that a usable image has
_NEAREST = 0.1  # m
_QUANTILES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])
_DIRECTIONS = 10
_GLIMPSE_DEGREES, _GLIMPSE_LOG_RATIO = 6, 0.7
_REDRAWN = 3000
_IMAGES_AT_ONCE = 512  # stays in the cache


@dataclass(frozen=True)
class Descriptor:
    raw: bool  # the paper's input: the ranges themselves
    covered: np.ndarray  # (360,) bool: the field of view
    reach: float  # m; longer ranges, and beams with no return, count as this
    projection: np.ndarray  # (features, dimensions)

    @classmethod
    def unfitted(cls, records: np.ndarray, settings: ViewSettings) -> "Descriptor":
        """For the field of view that most of the records have. It has no projection yet."""
        covered = (~np.isnan(records["image"][:: len(records) // 2000 + 1])).mean(axis=0) >= 0.5
        if covered.sum() < MIN_BEARINGS:
            raise InputError(
                f"The scans cover {field_of_view(covered)}, and views take at least "
                f"{MIN_BEARINGS} degrees. Check the scans' angle_increment and scan_topics."
            )
        reach = min(settings.max_range, float(np.median(records["reach"])))
        return cls(settings.view_input == "raw", covered, reach, np.empty((0, 0)))

    def is_covered(self, seen: np.ndarray) -> np.ndarray:
        """Whether the bearings marked as seen, along the last axis, fill the field of view."""
        return self._share(seen) >= _MIN_SEEN

    def usable(self, images: np.ndarray) -> np.ndarray:
        """Which images cover the field of view and saw something in it."""
        returned = self._share(np.isfinite(images))
        return self.is_covered(~np.isnan(images)) & (returned >= _MIN_RETURNED)

    def _share(self, marked: np.ndarray) -> np.ndarray:
        return (marked & self.covered).sum(axis=-1) / np.count_nonzero(self.covered)

    def features(self, images: np.ndarray) -> np.ndarray:
        return in_blocks(self._features, _IMAGES_AT_ONCE, images)

    def _features(self, images: np.ndarray) -> np.ndarray:
        ranges = np.clip(self._patched(images), _NEAREST, self.reach)
        return ranges if self.raw else _shape_features(ranges, self._directions)

    @cached_property
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        bearings = BEARINGS[self.covered]
        return np.cos(bearings, dtype="f4"), np.sin(bearings, dtype="f4")

    def _patched(self, images: np.ndarray) -> np.ndarray:
        """Lone beams with no return are dropouts, and take the range of the farther neighbour."""
        ranges = np.ascontiguousarray(images[:, self.covered], np.float32)
        returned = np.isfinite(ranges)
        if returned.all():
            return ranges
        for row in np.flatnonzero(np.isnan(ranges).any(axis=1) & returned.any(axis=1)):
            unseen, known = np.flatnonzero(np.isnan(ranges[row])), np.flatnonzero(returned[row])
            ranges[row, unseen] = np.interp(unseen, known, ranges[row, known])
        rows, columns = np.nonzero(~np.isfinite(ranges))
        sides = ranges[rows, np.clip([columns - 1, columns + 1], 0, ranges.shape[1] - 1)]
        farther = np.where(np.isfinite(sides), sides, 0).max(axis=0)
        ranges[rows, columns] = np.where(farther > 0, farther, np.inf)
        return ranges

    def pose_error_pairs(
        self, images: np.ndarray, settings: ViewSettings, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Features of some of the images, and of the same places from slightly wrong poses."""
        count = max(_REDRAWN, len(images) // 5)
        chosen = images[np.resize(random.permutation(len(images)), count)]
        patched = np.full(chosen.shape, np.nan, np.float32)
        patched[:, self.covered] = self._patched(chosen)
        limits = settings.position_error, settings.position_error, settings.heading_error
        poses = random.uniform(-1, 1, (count, 3)) * limits
        room = np.maximum(0.8 * np.nanmin(patched, axis=1), 0.15)  # stay this side of the walls
        poses[:, :2] *= np.minimum(1, room / np.hypot(poses[:, 0], poses[:, 1]))[:, None]
        # Moving also opens and closes glimpses past edges, which no single image can foresee.
        centres = random.choice(np.flatnonzero(self.covered), (count, 1))
        offsets = abs(np.arange(len(BEARINGS)) - centres)
        glimpsed = offsets < random.uniform(0, _GLIMPSE_DEGREES / 2, (count, 1))
        ratios = np.exp(_GLIMPSE_LOG_RATIO * random.uniform(-1, 1, (count, 1)))
        redrawn = np.minimum(seen_from(patched, poses), self.reach)
        return self.features(chosen), self.features(np.where(glimpsed, ratios, 1) * redrawn)

    def fitted(self, features: np.ndarray, redrawn: np.ndarray) -> "Descriptor":
        """With the projection that suits these pairs from `pose_error_pairs`."""
        errors = (redrawn - features).astype(float)
        if self.raw:
            projection = np.eye(errors.shape[1])
        else:
            spreads, axes = np.linalg.eigh(errors.T @ errors / len(errors))
            whitening = axes / np.sqrt(spreads + 1e-3 * spreads.mean() + 1e-9)
            # Where all images are of one place, only the redrawn ones show what can vary.
            places = np.cov(np.vstack([features, redrawn]) @ whitening, rowvar=False)
            projection = whitening @ np.linalg.eigh(places)[1][:, : -_DIRECTIONS - 1 : -1]
        typical = np.median(np.linalg.norm(errors @ projection, axis=1))
        return replace(self, projection=projection / max(typical, 1e-3))


def field_of_view(seen: np.ndarray) -> str:
    """The marked bearings in words, such as '-90 to 89 degrees'."""
    edges = np.flatnonzero(np.diff(np.r_[False, seen, False])).reshape(-1, 2) - (180, 181)
    return " and ".join(f"{first} to {last} degrees" for first, last in edges) or "no bearing"


def _shape_features(ranges: np.ndarray, directions: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    count = ranges.shape[1]
    logs = np.log(ranges)
    x, y = ranges * directions[0], ranges * directions[1]

    def chords(lag: int) -> tuple[np.ndarray, np.ndarray]:
        return x[:, lag:] - x[:, :-lag], y[:, lag:] - y[:, :-lag]

    # How far things are, wherever in a sector they lie.
    features = [_quantiles(part) for sectors in (1, 3, 6) for part in _split(logs, sectors)]
    features.append(_sector_means(logs, 18))
    # The free space in each sector, which hardly changes as the robot moves within it.
    features += [np.log(_sector_means(r, n)) for r in (ranges, ranges**2) for n in (1, 2, 3)]
    # Distances between walls, which do not depend on where they are seen from.
    for lag in (count // 12, count // 4, count // 2, 3 * count // 4, 7 * count // 8):
        along, across = chords(lag)
        lengths = np.log(np.sqrt(along**2 + across**2) + 0.05)
        features += [_quantiles(lengths), _sector_means(lengths, 1)]
    # The direction of the walls, with period 180 degrees (corridors) and 90 degrees (rooms).
    cos, sin = chords(4)
    for _ in range(2):
        squared = cos**2 + sin**2 + 1e-12
        cos, sin = (cos**2 - sin**2) / squared, 2 * cos * sin / squared
        mean = _sector_means(cos, 1), _sector_means(sin, 1)
        features += [*mean, np.hypot(*mean)]
    return np.concatenate(features, axis=1)


def _split(values: np.ndarray, sectors: int) -> list[np.ndarray]:
    firsts = _sectors(values.shape[1], sectors)[0].tolist()
    return [values[:, first:stop] for first, stop in pairwise([*firsts, None])]


def _quantiles(values: np.ndarray) -> np.ndarray:
    return np.sort(values, axis=1).take(_ranks(values.shape[1]), axis=1)


def _sector_means(values: np.ndarray, sectors: int) -> np.ndarray:
    firsts, sizes = _sectors(values.shape[1], sectors)
    return np.add.reduceat(values, firsts, axis=1) / sizes


@cache
def _ranks(count: int) -> np.ndarray:
    return (_QUANTILES * (count - 1) + 0.5).astype(int)


@cache
def _sectors(count: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """The first column and the size of each."""
    edges = np.arange(sectors + 1) * count // sectors
    return edges[:-1], np.diff(edges).astype("f4")
