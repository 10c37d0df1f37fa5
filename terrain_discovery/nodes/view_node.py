"""Turns scans into view IDs, and learns views from the scans that it has buffered."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Float32, Int32
from visualization_msgs.msg import Marker

from ..config import NodeSettings, SensorSettings, ViewSettings
from ..errors import InputError
from ..views.images import BEARING_COUNT
from ..views.model import ViewModel
from ..views.scanners import ROLES, Imager
from ..views.training import check_trainable, train_on_buffer
from .base import RESULT_DEPTH, BaseNode
from .diagnostics import ERROR, OK
from .inputs import Message
from .learner import Learner
from .markers import MarkerPublisher, marker, point
from .messages import stamped_result
from .sensor_inputs import SensorInputs

# With keep_learning, train after this many scans that no view covers, or this many in all.
_POORLY_COVERED_SCANS = 50
_FRESH_SCANS = 5000


class ViewNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("view_node", NodeSettings, SensorSettings, ViewSettings)
        self._view_settings = settings = self.settings(ViewSettings)
        self._ids = self.create_publisher(Int32, "view/id", RESULT_DEPTH)
        self._distances = self.create_publisher(Float32, "view/distance", RESULT_DEPTH)
        self._stamped = self.create_publisher(DiagnosticArray, "view/id_stamped", RESULT_DEPTH)
        self._markers = MarkerPublisher(self, "view/markers", self._draw)
        self._learner = Learner(
            self,
            default_name="view_model.npz",
            read=ViewModel.load,
            capacity=settings.buffer_scans,
            service="view/learn",
            on_model=self._on_model,
        )
        self._sensors = SensorInputs(self, ROLES)
        self._scan_topics = self._sensors.topics("scans")
        self._imager = Imager(settings, self._scan_topics)
        self._view = -1
        self._image: np.ndarray | None = None
        self._poorly_covered = self._fresh = 0
        self.add_trigger("view/learn", self._learn)
        self.add_trigger("view/reset", self._reset)
        self.every(0.25, self._review)
        self.every(1.0, self._check_field_of_view)

    def on_messages(self, messages: list[Message]) -> None:
        self._sensors.feed(messages)
        scanned = any(message.topic in self._scan_topics for message in messages)
        # Odometry waits undecoded for the next scan, but not for ever.
        if scanned or len(self._sensors.decoder) > 100:
            records = self._imager.push(self._sensors.take())
            if len(records):
                self._on_records(records)

    def _on_records(self, records: np.ndarray) -> None:
        model, images = self._learner.model, records["image"]
        if model is None:
            views, distances = np.full(len(records), -1), np.full(len(records), np.nan)
            poorly_covered = np.isfinite(images).any(axis=1)
        else:
            views, distances = model.match(images)
            poorly_covered = distances > self._view_settings.view_radius
        for record, view, distance in zip(records, views.tolist(), distances.tolist(), strict=True):
            self._ids.publish(Int32(data=view))
            self._distances.publish(Float32(data=distance))
            if self._stamped.get_subscription_count():  # it takes longer to make than the others
                stamped = stamped_result(record["stamp"], "view", view=view, distance=distance)
                self._stamped.publish(stamped)
            self._learner.buffer.append(record.tobytes())
        self._poorly_covered += int(poorly_covered.sum())
        self._fresh += len(records)
        self._image = images[-1]
        self._show(int(views[-1]))

    def _show(self, view: int) -> None:
        self._markers.changed |= view != self._view
        self._view = view

    def _on_model(self, _: ViewModel) -> None:
        self._poorly_covered = 0  # they were judged by the model that this one replaces
        self._show(-1)

    def _review(self) -> None:
        settings, inputs = self._view_settings, self._sensors.inputs
        quiet = all(inputs[topic].is_silent(settings.scan_timeout) for topic in self._scan_topics)
        if quiet and self._view >= 0:
            self._ids.publish(Int32(data=-1))
            self._distances.publish(Float32(data=np.nan))
            self._show(-1)
        enough_fresh = min(_FRESH_SCANS, settings.buffer_scans // 2)
        due = self._poorly_covered >= _POORLY_COVERED_SCANS or self._fresh >= enough_fresh
        if settings.keep_learning and due and not self._learner.is_training:
            self._learn()

    def _check_field_of_view(self) -> None:
        if self._learner.model is None or self._image is None:
            return
        try:
            self._learner.model.require_covered(~np.isnan(self._image))
        except InputError as error:
            self.diagnostics.report("scans", ERROR, str(error))
        else:
            self.diagnostics.report("scans", OK, "The scans cover the model's field of view.")

    def _learn(self) -> str:
        learner = self._learner
        check_trainable(len(learner.buffer))
        learner.train(train_on_buffer, learner.buffer.records(), self._view_settings, learner.model)
        self._poorly_covered = self._fresh = 0
        return f"Training began on {len(learner.buffer)} scans."

    def _reset(self) -> str:
        count = len(self._learner.buffer)
        self._learner.buffer.clear()
        self._poorly_covered = self._fresh = 0
        return f"Dropped {count} buffered scans. The model is unchanged."

    def _draw(self) -> list[Marker]:
        """The view's typical scan in a scanner's frame, where rviz lays it over the live scan."""
        if self._image is None:
            return []
        view, nothing = self._view, np.full(BEARING_COUNT, np.nan)
        typical = self._learner.model.typical_scans[view] if view >= 0 else nothing
        frame, points = self._imager.scanner_points(typical)
        outline = [point(x, y) for x, y in points]
        name = f"view {view}" if view >= 0 else "unknown view"
        label = marker("view_name", Marker.TEXT_VIEW_FACING, frame, 0.2, view, text=name)
        label.pose.position = point(0, -0.8)
        return [marker("view", Marker.SPHERE_LIST, frame, 0.08, view, points=outline), label]
