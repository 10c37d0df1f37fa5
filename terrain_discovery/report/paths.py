"""The robot's path, coloured by terrain or by view."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ..palette import colour
from .sheet import WIDTH, Label, Sheet, add_badges

MOST_PATHS = 6
_JUMP = 10  # times a long step: odometry was reset
_MOST_POINTS = 30_000
_LONGEST_TITLE = 32


def path_sheet(
    poses: np.ndarray, labels: np.ndarray, recording: np.ndarray, names: Sequence[str]
) -> Sheet | None:
    """A panel for each of the longest recordings, since each has its own origin."""
    located = np.isfinite(poses[:, :2]).all(axis=1)
    sizes = np.bincount(recording[located])
    shown = sorted(index for index in np.argsort(-sizes)[:MOST_PATHS] if sizes[index])
    if not shown:
        return None
    extents = [np.ptp(poses[located & (recording == index), :2], axis=0) + 0.5 for index in shown]
    aspect = max(up / across for across, up in extents)
    columns = 1 if len(shown) == 1 or aspect < 0.2 else 2
    width = WIDTH / columns
    height = 80 + float(np.clip((width - 120) * aspect, 70, 460 if columns == 1 else 300))
    sheet = Sheet(height * -(-len(shown) // columns))
    for panel, index in enumerate(shown):
        left, top = width * (panel % columns) + 90, height * (panel // columns) + 32
        own = np.flatnonzero(located & (recording == index))[
            :: -(-sizes[shown].sum() // _MOST_POINTS)
        ]
        axes = sheet.axes(left, top, width - 120, height - 80)
        draw_path(axes, poses[own, :2], labels[own], most_badges=30 // len(shown))
        name = names[index]
        title = name if len(name) <= _LONGEST_TITLE else f"…{name[-_LONGEST_TITLE:]}"
        sheet.labels.append(Label(left, top - 16, title, "start", 13))
    return sheet


def draw_path(axes: Axes, points: np.ndarray, labels: np.ndarray, most_badges: int = 30) -> None:
    """`points` are in order of time, and NaN where they are unknown."""
    known = np.isfinite(points).all(axis=1)
    points, labels = points[known], labels[known]
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.locator_params("x", nbins=6)
    if not len(points):
        return
    steps = np.hypot(*np.diff(points, axis=0).T)
    joined = np.append(steps <= _JUMP * np.quantile(np.append(steps, 0.1), 0.9) + 1, False)
    ends = np.where(joined[:, None], np.roll(points, -1, axis=0), points)
    goes_on = joined & (labels == np.roll(labels, -1))
    pieces = np.stack([points, ends, np.where(goes_on[:, None], ends, np.nan)], axis=1)
    by_colour: dict[tuple[float, float, float], list[int]] = {}
    for label in np.unique(labels).tolist():
        by_colour.setdefault(colour(label), []).append(label)
    thickness = 6 if len(points) < 3000 else 3.5
    for shade, kinds in by_colour.items():
        x, y = pieces[np.isin(labels, kinds)].reshape(-1, 2).T
        axes.plot(x, y, color=shade, lw=thickness, solid_capstyle="butt")

    low, high, size = points.min(axis=0), points.max(axis=0), axes.bbox.size
    reach = size * np.max((high - low + 0.5) / size) * 0.56  # equal scales, and a margin
    xlim, ylim = np.transpose([(low + high) / 2 - reach, (low + high) / 2 + reach])
    axes.set(xlim=xlim, ylim=ylim)

    firsts = np.flatnonzero(np.diff(labels, prepend=-2))
    lengths = np.diff(firsts, append=len(labels))
    middles = (firsts + lengths // 2)[np.argsort(-lengths, kind="stable")]
    middles = middles[labels[middles] >= 0][:300]
    add_badges(axes, points[middles], labels[middles].tolist(), most_badges)
