"""A planar laser scanner among straight walls."""

from collections.abc import Sequence

import numpy as np

_MAX_PAIRS = 2**18  # beams times walls held in memory at once


def polyline(*corners: Sequence[float]) -> np.ndarray:
    """The walls that join the corners in turn, a row each: x0, y0, x1, y1."""
    points = np.array(corners, float)
    return np.hstack([points[:-1], points[1:]])


def box(left: float, bottom: float, right: float, top: float) -> np.ndarray:
    """The four walls of a rectangle."""
    return polyline((left, bottom), (right, bottom), (right, top), (left, top), (left, bottom))


def cast_rays(walls: np.ndarray, poses: np.ndarray, bearings: np.ndarray) -> np.ndarray:
    """The range to the nearest wall along each bearing, or infinity where there is none.

    `poses` is one x, y, yaw, which gives (bearings,), or a row each, which gives (poses, bearings).
    """
    poses = np.asarray(poses, float)
    rows = poses.reshape(-1, 3)
    step = max(1, _MAX_PAIRS // max(1, len(walls) * len(bearings)))
    ranges = np.empty((len(rows), len(bearings)))
    for first in range(0, len(rows), step):
        ranges[first : first + step] = _cast(walls, rows[first : first + step], bearings)
    return ranges.reshape(*poses.shape[:-1], len(bearings))


def _cast(walls: np.ndarray, poses: np.ndarray, bearings: np.ndarray) -> np.ndarray:
    angles = (poses[:, 2:] + bearings)[:, :, None]
    cos, sin = np.cos(angles), np.sin(angles)
    start_x, start_y = walls[:, 0] - poses[:, :1, None], walls[:, 1] - poses[:, 1:2, None]
    run_x, run_y = (walls[:, 2:] - walls[:, :2]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = cos * run_y - sin * run_x
        along_beam = (start_x * run_y - start_y * run_x) / crossing
        along_wall = (start_x * sin - start_y * cos) / crossing
    # The margin stops a beam from slipping between two walls that meet in a corner.
    hit = (along_beam > 0) & (abs(along_wall - 0.5) <= 0.5 + 1e-9)
    return np.where(hit, along_beam, np.inf).min(axis=2, initial=np.inf)


def with_range_noise(ranges: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A SICK scanner's noise, after Provost et al.: 4 cm long or short, each one time in five."""
    return ranges + random.choice([-0.04, 0.0, 0.04], ranges.shape, p=[0.2, 0.6, 0.2])
