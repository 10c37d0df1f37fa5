"""A figure laid out by hand, in pixels from its top left corner, as layout solvers are slow."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..palette import colour

WIDTH = 960  # px, of the page
INK, FAINT = "#222222", "#d5d8dc"
_SHARPNESS = 1.5  # pixels of the image to one of the page
_BADGE_SPACING = (34, 22)  # px, across and up
_STYLE = {
    "font.size": 12,
    "axes.edgecolor": "#888888",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
}


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "middle"
    size: float = 12


class Sheet:
    """The page writes `labels` over the image. Its text is quicker, and has every script."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.width, self.height = int(width), int(height)
        self.labels: list[Label] = []
        self.figure = Figure((self.width / 72, self.height / 72), dpi=72 * _SHARPNESS)

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        box = np.array([left, self.height - top - height, width, height])
        return self.figure.add_axes(tuple(box / np.tile([self.width, self.height], 2)))

    def canvas(self) -> Axes:
        """Bare axes over the whole sheet, in its pixels."""
        axes = self.axes(0, 0, self.width, self.height)
        axes.set(xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        return axes

    def png(self, compression: int = 2) -> bytes:
        """The image without the `labels`."""
        file, options = io.BytesIO(), {"compress_level": compression}
        FigureCanvasAgg(self.figure).print_png(file, pil_kwargs=options)
        return file.getvalue()

    def uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png()).decode()}"


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save within this, so that nobody's matplotlibrc upsets the layout."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        yield


def colours(labels: np.ndarray) -> np.ndarray:
    """(labels, 3)."""
    kinds, rows = np.unique(labels, return_inverse=True)
    return np.array([colour(kind) for kind in kinds.tolist()]).reshape(-1, 3)[rows]


def add_badges(axes: Axes, points: np.ndarray, labels: Sequence[int], most: int = 40) -> None:
    """Each ID at the first of its points that is clear of the others, because colours repeat."""
    pixels = axes.transData.transform(points) / _SHARPNESS
    placed: dict[int, int] = {}
    for row, label in enumerate(labels):
        if label in placed or len(placed) == most:
            continue
        if (abs(pixels[list(placed.values())] - pixels[row]) > _BADGE_SPACING).any(axis=1).all():
            placed[label] = row
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour(label), "lw": 1.5}
            x, y = points[row]
            axes.text(x, y, str(label), ha="center", va="center", size=11, bbox=box)
