"""terrain/markers: the trail, the current terrain, and the latest strides in feature space."""

from collections import deque
from contextlib import suppress

import numpy as np
from geometry_msgs.msg import Pose
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ..config.nodes import ClusteringNodeSettings
from ..errors import InputError
from ..terrain.model import TerrainModel
from ..terrain.records import Strides
from .base import BaseNode
from .markers import MarkerPublisher, marker, point, rgba

TRAIL_STRIDES = 1000
PLOT_STRIDES = 300
# The plot floats on a white card to the robot's left, above the laser's plane. In metres.
_PLOT_CENTRE, _PLOT_REACH, _PLOT_HEIGHT = np.array([0.0, 2.25]), 0.75, 1.0


class TerrainMarkers:
    def __init__(self, node: BaseNode) -> None:
        self._settings = node.settings(ClusteringNodeSettings)
        self._trail: deque[tuple[float, float, int]] = deque(maxlen=TRAIL_STRIDES)
        self._plotted: deque[tuple[float, float, int]] = deque(maxlen=PLOT_STRIDES)
        self._unplotted: deque[tuple[Strides, int]] = deque(maxlen=PLOT_STRIDES)
        self._model: TerrainModel | None = None
        self._caption, self._terrain = "no strides yet", -1
        self._publisher = MarkerPublisher(node, "terrain/markers", self._draw)

    def show(self, terrain: int, name: str, confidence: float) -> None:
        self._terrain = terrain
        self._caption = f"{name} {confidence:.0%}" if terrain >= 0 else name
        self._publisher.changed = True

    def add(self, stride: Strides, terrain: int) -> None:
        if np.isfinite(pose := stride.pose[0]).all():
            self._trail.append((pose[0], pose[1], terrain))
        self._unplotted.append((stride, terrain))

    def use(self, model: TerrainModel) -> None:
        """Each model has a feature space of its own."""
        self._model = model
        self._plotted.clear()
        self._unplotted.clear()

    def _project(self) -> None:
        """Only for a picture, so that labels never wait for it."""
        while self._model and self._unplotted:
            stride, terrain = self._unplotted.popleft()
            with suppress(InputError):  # another robot's, which labelling has reported
                x, y = np.append(self._model.project(stride)[0], 0.0)[:2]
                if np.isfinite([x, y]).all():
                    self._plotted.append((x, y, terrain))

    def _draw(self) -> list[Marker]:
        base = self._settings.base_frame
        caption = _text("name", base, self._caption, 0.3, self._terrain, (0.0, 0.0, 0.8))
        trail = _dots("trail", self._settings.odom_frame, 0.12, list(self._trail))
        return [trail, caption, *self._plot(base)]

    def _plot(self, frame: str) -> list[Marker]:
        self._project()
        rows = np.array(self._plotted).reshape(-1, 3)
        if len(rows):
            low, high = rows[:, :2].min(axis=0), rows[:, :2].max(axis=0)
            unit = (2 * rows[:, :2] - low - high) / (high - low + 1e-9)
            rows[:, :2] = _PLOT_CENTRE + 0.9 * _PLOT_REACH * unit
        corners = _PLOT_CENTRE + _PLOT_REACH * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        outline = [point(*corners[corner]) for corner in (0, 1, 2, 3, 0)]
        halves = [point(x, y, -0.02) for x, y in corners[[0, 1, 2, 2, 3, 0]]]
        card = marker("plot card", Marker.TRIANGLE_LIST, frame, 1.0, points=halves)
        card.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        x, y = _PLOT_CENTRE
        parts = [
            card,
            marker("plot frame", Marker.LINE_STRIP, frame, 0.01, points=outline),
            _text("plot title", frame, "feature space", 0.15, -1, (x + _PLOT_REACH + 0.15, y, 0)),
            _dots("features", frame, 0.04, rows.tolist()),
            _dots("newest stride", frame, 0.12, rows[-1:].tolist()),
        ]
        for part in parts:
            part.pose.position.z = _PLOT_HEIGHT
        return parts


def _dots(name: str, frame: str, size: float, rows: list) -> Marker:
    colours = {label: rgba(int(label)) for label in {row[2] for row in rows}}
    points = [point(x, y) for x, y, _ in rows]
    return marker(
        name, Marker.SPHERE_LIST, frame, size, points=points, colors=[colours[r[2]] for r in rows]
    )


def _text(name: str, frame: str, text: str, size: float, label: int, place: tuple) -> Marker:
    pose = Pose(position=point(*place))
    return marker(name, Marker.TEXT_VIEW_FACING, frame, size, label, text=text, pose=pose)
