"""Building blocks of rviz markers, and a publisher that draws only while someone looks."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ..palette import colour
from .base import BaseNode


def rgba(label: int) -> ColorRGBA:
    red, green, blue = colour(label)
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)


def point(x: float, y: float, z: float = 0.0) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def marker(name: str, kind: int, frame: str, size: float, label: int = -1, **fields: Any) -> Marker:
    """Text or a list of points, moving with its frame. A zero stamp takes the newest transform."""
    made = Marker(ns=name, type=kind, color=rgba(label), frame_locked=True, **fields)
    made.header.frame_id = frame
    made.pose.orientation.w = 1.0
    made.scale = Vector3(x=size, y=size, z=size)
    if kind == Marker.TEXT_VIEW_FACING:
        made.scale.x = size / 3  # the width of a space
    elif not made.points:
        made.action = Marker.DELETE
    return made


class MarkerPublisher:
    """Set `changed`, and `draw()` is published soon after. Each array is the whole picture."""

    def __init__(self, node: BaseNode, topic: str, draw: Callable[[], list[Marker]]) -> None:
        self.changed = True
        self._draw = draw
        self._watchers = 0
        self._publisher = node.create_publisher(MarkerArray, topic, 1)
        node.every(0.2, self._publish)

    def _publish(self) -> None:
        before, self._watchers = self._watchers, self._publisher.get_subscription_count()
        if self._watchers and self.changed:
            self._publisher.publish(MarkerArray(markers=self._draw()))
            self.changed = False
        # A round later, so that the newcomer has found us too.
        self.changed |= self._watchers > before
