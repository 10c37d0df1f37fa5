"""The pictures of views."""

from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from ..views.causal import Triple
from ..views.images import BEARINGS
from ..views.model import ViewModel
from .graph_layout import lay_out
from .sheet import INK, WIDTH, Label, Sheet, colours

_LARGEST_CELL = 150  # px
_MOST_COLUMNS = 30
_NODE_RADIUS, _NODE_SPACING = 11, 30  # px
_GRAPH_COLUMNS = WIDTH // _NODE_SPACING


def scan_grid_sheet(model: ViewModel) -> tuple[Sheet, float, bool]:
    """Each view's typical scan, the range at which it is cut, and whether the map was wrapped."""
    # Rows and columns that hold no view are closed up.
    rows, columns = (np.unique(line, return_inverse=True)[1] for line in model.positions.T)
    wrapped = bool(columns.max() >= _MOST_COLUMNS)
    if wrapped:
        rows, columns = np.divmod(np.argsort(np.lexsort((columns, rows))), _MOST_COLUMNS)
    cell = min(WIDTH / (max(columns.max(), rows.max() / 2) + 1), _LARGEST_CELL)
    sheet = Sheet(cell * (rows.max() + 1), cell * (columns.max() + 1))
    scans = model.typical_scans.astype(float)
    reach = max(float(np.quantile(scans[np.isfinite(scans)], 0.85)), 0.1)
    radii = np.where(np.isnan(scans), 0, np.minimum(scans, reach) / reach)
    shapes = radii[:, :, None] * np.column_stack([-np.sin(BEARINGS), -np.cos(BEARINGS)])
    low, high = shapes.min(axis=(0, 1)), shapes.max(axis=(0, 1))
    size = min(cell / 3.6, 12)
    scale = np.min([0.92 * cell, 0.92 * cell - size] / (high - low))
    corners = cell * np.column_stack([columns, rows])
    robots = corners + np.array([cell, cell + size]) / 2 - scale * (low + high) / 2
    outlines = robots[:, None] + scale * shapes[:, :: 1 if cell > 60 else 3]
    shades = colours(np.arange(len(model)))
    squares = corners[:, None] + 1 + (cell - 2) * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    canvas = sheet.canvas()
    canvas.add_collection(PolyCollection(squares, facecolors="#f3f4f6", linewidths=0))
    canvas.add_collection(PolyCollection(outlines, facecolors=shades, linewidths=0))
    canvas.plot(*robots.T, "o", ms=cell / 30 + 1.5, mfc="white", mec=INK, mew=0.5)
    for view, (x, y) in enumerate(corners.tolist()):
        sheet.labels.append(Label(x + 3, y + 2 + size / 2, str(view), "start", size))
    return sheet, reach, wrapped


def wins_sheet(wins: list[int]) -> Sheet:
    sheet, views = Sheet(190), np.arange(len(wins))
    axes = sheet.axes(90, 12, WIDTH - 120, 130)
    thickness = np.clip(0.8 * (WIDTH - 120) / len(wins), 0.7, 40)
    axes.vlines(views, 0, wins, colors=colours(views).tolist(), lw=thickness)
    axes.set(xlabel="view", ylabel="scans won", xlim=(-0.7, len(wins) - 0.3), ylim=(0, None))
    axes.locator_params(integer=True, min_n_ticks=1)
    axes.locator_params("y", nbins=4)
    return sheet


def graph_sheet(counts: Mapping[Triple, int], kinds: Mapping[Triple, int]) -> Sheet:
    """An arrow a triple, as thick as it is common, in the colour of its kind."""
    triples = sorted(counts, key=counts.__getitem__)
    views, ends = np.unique([(view, after) for view, _, after in triples], return_inverse=True)
    ends = ends.reshape(-1, 2)
    cells = lay_out(ends, _GRAPH_COLUMNS)
    sheet = Sheet(_NODE_SPACING * (cells.imag.max() + 1))
    nodes = _NODE_SPACING * (cells + 0.5 + 0.5j)

    # Points are complex numbers. Each arrow keeps to its right, clear of the one that returns.
    tails, tips = nodes[ends].T
    ahead = (tips - tails) / abs(tips - tails)
    tails, tips = tails + ahead * (_NODE_RADIUS + 2.5j), tips - ahead * (_NODE_RADIUS - 2.5j)
    heads = tips[:, None] - ahead[:, None] * np.array([0, 7 + 3j, 7 - 3j])
    shafts = np.column_stack([tails, tips - 6 * ahead])
    shades = colours(np.array([kinds[triple] for triple in triples]))
    seen = np.array([counts[triple] for triple in triples])
    widths = 0.5 + 2 * np.sqrt(seen / seen.max()) * min(1, 10 / np.sqrt(len(views)))
    canvas = sheet.canvas()
    canvas.add_collection(LineCollection(_xy(shafts), colors=shades, linewidths=widths, zorder=1))
    canvas.add_collection(PolyCollection(_xy(heads), facecolors=shades, linewidths=0))
    canvas.plot(nodes.real, nodes.imag, "o", ms=2 * _NODE_RADIUS, mfc="white", mec="#666666")
    size = 10 if views.max() < 1000 else 8
    for view, node in zip(views.tolist(), nodes.tolist(), strict=True):
        sheet.labels.append(Label(node.real, node.imag, str(view), size=size))
    return sheet


def _xy(points: np.ndarray) -> list[np.ndarray]:
    return list(np.stack([points.real, points.imag], axis=-1))
