"""The pictures of terrains."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..palette import colour
from ..terrain.layout import Layout
from ..terrain.model import Labels
from ..terrain.records import Reason, Strides
from .paths import draw_path
from .sheet import FAINT, INK, WIDTH, Label, Sheet, add_badges, colours

_LANE = 18  # px
_TIME_BINS = 850
_FAINTEST = 0.3  # so that one stride in an hour still shows
_MOST_DOTS = 3000
_MOST_BORDERS = 20


def timeline_sheet(strides: Strides, labels: Labels, ids: Sequence[int]) -> Sheet:
    sheet = Sheet(_LANE * len(_lanes(labels, ids)) + 130)
    _draw_timeline(sheet, 10, strides, labels, ids)
    return sheet


def overview_sheet(strides: Strides, labels: Labels, names: Mapping[int, str]) -> Sheet:
    """One recording's path above its timeline, with all its text in the image."""
    sheet = Sheet(_LANE * len(_lanes(labels, list(names))) + 480)
    draw_path(sheet.axes(90, 10, 620, 290), strides.pose[:, :2], labels.terrain)
    handles = [Line2D([], [], color=colour(terrain), lw=7) for terrain in names]
    # Between two dollars, matplotlib would read a name as a formula.
    texts = [f"{terrain}  {name}".replace("$", r"\$") for terrain, name in names.items()]
    sheet.figure.legend(
        handles, texts, loc="upper left", bbox_to_anchor=(0.76, 0.95), frameon=False, fontsize=15
    )
    _draw_timeline(sheet, 360, strides, labels, list(names))
    return sheet


def _lanes(labels: Labels, ids: Sequence[int]) -> list[tuple[str, int, np.ndarray]]:
    """The title, colour and strides of each terrain, and of each reason for having none."""
    reasons = [Reason(reason) for reason in np.unique(labels.reason) if reason]
    return [
        *((f"terrain {terrain}", terrain, labels.terrain == terrain) for terrain in ids),
        *((reason.text, -1, labels.reason == reason) for reason in reasons),
    ]


def _draw_timeline(
    sheet: Sheet, top: float, strides: Strides, labels: Labels, ids: Sequence[int]
) -> None:
    minutes = (strides.end - strides.start) / 60
    clock = np.append(0, np.cumsum(minutes))
    edges = np.linspace(0, clock[-1], _TIME_BINS + 1)

    def binned(values: np.ndarray) -> np.ndarray:
        return np.diff(np.interp(edges, clock, np.append(0, np.cumsum(minutes * values))))

    titles, kinds, members = zip(*_lanes(labels, ids), strict=True)
    shares = np.array([binned(member) for member in members]) / edges[1]
    strength = np.where(shares > 1e-6, np.sqrt(shares.clip(_FAINTEST**2, 1)), 0)[:, :, None]
    image = 1 - strength * (1 - colours(np.array(kinds))[:, None])
    count = len(titles)
    lanes = sheet.axes(90, top, _TIME_BINS, _LANE * count)
    extent = (0, clock[-1], count - 0.5, -0.5)
    lanes.imshow(np.uint8(255 * image + 0.5), extent=extent, aspect="auto", interpolation="nearest")
    lanes.hlines(np.arange(count) - 0.5, 0, clock[-1], color="#eeeeee", lw=1)
    lanes.set(xticks=[], yticks=range(count), yticklabels=titles)
    lanes.tick_params(length=0)
    borders = clock[np.flatnonzero(np.diff(strides.recording)) + 1]
    if len(borders) <= _MOST_BORDERS:
        lanes.vlines(borders, -0.5, count - 0.5, color=INK, lw=1)

    sure = sheet.axes(90, top + _LANE * count + 14, _TIME_BINS, 60)
    labelled = binned(labels.terrain >= 0)
    mean = binned(labels.confidence) / np.where(labelled > 1e-9, labelled, np.nan)
    sure.plot(edges[1:] - edges[1] / 2, mean, color="#555555", lw=1)
    sure.set(xlim=extent[:2], ylim=(0, 1.05), yticks=(0, 0.5, 1), ylabel="confidence")
    sure.set_xlabel("minutes" + ", with the recordings end to end" * bool(len(borders)))


def feature_sheet(points: np.ndarray, terrain: np.ndarray) -> Sheet:
    """The first axis against the second, and the next two if there are any."""
    if points.shape[1] == 1:
        points, names = np.column_stack([points, np.arange(len(points))]), ["axis 1", "order"]
    else:
        names = [f"axis {axis + 1}" for axis in range(points.shape[1])]
    pairs = {2: [(0, 1)], 3: [(0, 1), (0, 2)]}.get(len(names), [(0, 1), (2, 3)])
    ids = np.unique(terrain[terrain >= 0]).tolist()
    centres = np.array([np.median(points[terrain == each], axis=0) for each in ids])
    # In no order, so that no terrain covers another.
    dots = np.random.default_rng(0).permutation(len(points))[:_MOST_DOTS]
    sheet, width = Sheet(390), WIDTH / len(pairs)
    for panel, (across, up) in enumerate(pairs):
        axes = sheet.axes(width * panel + 80, 12, width - 105, 330)
        x, y = points[dots][:, [across, up]].T
        axes.scatter(x, y, s=14, c=colours(terrain[dots]), alpha=0.7, linewidths=0)
        axes.set(xlabel=names[across], ylabel=names[up], xlim=axes.get_xlim(), ylim=axes.get_ylim())
        axes.locator_params(nbins=5)
        add_badges(axes, centres.reshape(-1, len(names))[:, [across, up]], ids)
    return sheet


def stride_sheet(means: np.ndarray, ids: Sequence[int], layout: Layout) -> Sheet:
    """A panel a channel, from `means` (terrains, channels, samples), all on one pair of axes."""
    width, height, margin = WIDTH / 3, 140, 62
    across, up = width - margin - 14, height - 56
    sheet = Sheet(height * -(-len(layout.channels) // 3))
    frames: list[list[tuple[float, float]]] = []
    lines: list[np.ndarray] = []
    for channel, (name, unit) in enumerate(zip(layout.channels, layout.units, strict=True)):
        left, top = width * (channel % 3) + margin, height * (channel // 3) + 28
        right, bottom, values = left + across, top + up, means[:, channel]
        low, high = values.min(), values.max()
        digits = 3 if high - low > abs(high) / 10 and abs(high) < 1000 else 5
        x = np.linspace(left, right, values.shape[1])
        heights = bottom - up * (values - low) / (high - low or 1)
        lines += [np.column_stack([x, y]) for y in heights]
        frames.append([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
        sheet.labels += [
            Label(left, top - 13, f"{name[:30]} ({unit})", "start", 13),
            Label(left - 5, top + 4, f"{high:.{digits}g}", "end", 11),
            Label(left - 5, bottom - 4, f"{low:.{digits}g}", "end", 11),
            Label(left, bottom + 10, "start", "start", 11),
            Label(right, bottom + 10, "end", "end", 11),
        ]
    shades = [colour(terrain) for terrain in ids] * len(layout.channels)
    canvas = sheet.canvas()
    canvas.add_collection(LineCollection(frames, colors=FAINT, linewidths=1))
    canvas.add_collection(LineCollection(lines, colors=shades, linewidths=1.6))
    return sheet
