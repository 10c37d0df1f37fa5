"""Buffers stride records, clusters them when told to, and labels each as it comes."""

import statistics
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Float32, Int32, String

from ..config import NodeSettings, TerrainSettings
from ..config.nodes import ClusteringNodeSettings
from ..errors import InputError
from ..terrain.layout import Layout
from ..terrain.model import LiveLabeller, TerrainModel, warm_up
from ..terrain.records import Reason, Strides
from ..terrain.saved_strides import train_on_records
from ..terrain.training import check_trainable
from .base import RESULT_DEPTH, BaseNode
from .diagnostics import ERROR, WARN
from .inputs import Message
from .learner import Learner
from .messages import stamped_result
from .stride_messages import FEATURES_TOPIC, TERRAIN_MODEL, StrideMessage, read_stride_message
from .terrain_markers import TerrainMarkers

# Under two, so that the label is withdrawn within two strides.
STALE_STRIDES = 1.8


class Watchdog:
    """Notices by the wall clock that strides have stopped coming, also in a slow replay."""

    def __init__(self) -> None:
        self._slowness: deque[float] = deque(maxlen=3)
        self._fed = self._deadline = np.inf

    def feed(self, duration: float) -> None:
        before, self._fed = self._fed, time.monotonic()
        if before < self._fed:
            self._slowness.append((self._fed - before) / max(duration, 1e-3))
        slowness = max(1.0, statistics.median_low(self._slowness or [1.0]))
        self._deadline = self._fed + STALE_STRIDES * duration * slowness

    def has_just_expired(self) -> bool:
        expired = time.monotonic() > self._deadline
        if expired:
            self._deadline = np.inf
        return expired


class ClusteringNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("clustering_node", NodeSettings, ClusteringNodeSettings, TerrainSettings)
        settings = self.settings(ClusteringNodeSettings)
        if settings.cluster_after > settings.buffer_strides:
            raise InputError(
                f"cluster_after ({settings.cluster_after}) is more than buffer_strides holds. "
                f"The nearest valid value is {settings.buffer_strides}."
            )
        self._label = self.create_publisher(Int32, "terrain/label", RESULT_DEPTH)
        self._confidence = self.create_publisher(Float32, "terrain/confidence", RESULT_DEPTH)
        self._name = self.create_publisher(String, "terrain/name", RESULT_DEPTH)
        self._stamped = self.create_publisher(
            DiagnosticArray, "terrain/label_stamped", RESULT_DEPTH
        )
        self._markers = TerrainMarkers(self)
        self._watchdog = Watchdog()
        self._learner = Learner(
            self,
            default_name=TERRAIN_MODEL,
            read=TerrainModel.load,
            capacity=settings.buffer_strides,
            service="terrain/cluster",
            on_model=self._use_model,
        )
        self._labeller: LiveLabeller | None = None
        if self._learner.model is not None:
            self._use_model(self._learner.model)
        self._buffered_layout: Layout | None = None
        self._until_clustering = settings.cluster_after - len(self._learner.buffer)
        self.inputs.add(FEATURES_TOPIC, StrideMessage).silence = 15.0  # over the longest window
        self.add_trigger("terrain/cluster", self._cluster)
        self.add_trigger("terrain/reset", self._reset)
        self.every(0.05, self._watch)
        self.every(1.0, self._follow_names)
        warm_up()

    def on_messages(self, messages: list[Message]) -> None:
        for message in messages:
            try:
                strides = read_stride_message(message.raw)
            except InputError as error:
                self.diagnostics.notice("input", ERROR, str(error))
                continue
            for row in range(len(strides)):
                self._on_stride(strides[row : row + 1])

    def _on_stride(self, stride: Strides) -> None:
        start, end = float(stride.start[0]), float(stride.end[0])
        terrain, confidence, reason = self._classify(stride)
        name = self._learner.model.name(terrain) if terrain >= 0 else reason.text
        self._publish(terrain, confidence, name)
        self._stamped.publish(
            stamped_result(
                end,
                "terrain",
                start=start,
                end=end,
                terrain=terrain,
                confidence=confidence,
                reason=reason.text,
                name=name,
            )
        )
        self._watchdog.feed(max(end - start, stride.layout.period))
        if stride.usable[0]:
            self._buffer(stride)
            self._markers.add(stride, terrain)

    def _classify(self, stride: Strides) -> tuple[int, float, Reason]:
        try:
            if self._labeller:
                labels = self._labeller.push(stride)
                return int(labels.terrain[0]), float(labels.confidence[0]), Reason(labels.reason[0])
        except InputError as error:
            self.diagnostics.notice("input", ERROR, str(error))
        return -1, 0.0, Reason(stride.reason[0]) or Reason.UNKNOWN

    def _publish(self, terrain: int, confidence: float, name: str) -> None:
        self._label.publish(Int32(data=terrain))
        self._confidence.publish(Float32(data=confidence))
        self._name.publish(String(data=name))
        self._markers.show(terrain, name, confidence)

    def _buffer(self, stride: Strides) -> None:
        buffer = self._learner.buffer
        if stride.layout != self._buffered_layout:
            self._buffered_layout = stride.layout
            try:
                for newest in buffer.records()[-1:]:
                    Strides.from_bytes(newest).layout.require_match(stride.layout)
            except InputError as error:
                text = f"Starting a new buffer, and keeping the old as {buffer.aside_path}. {error}"
                self.diagnostics.notice("old buffer", WARN, text)
                self._reset(keep_aside=True)
        buffer.append(stride.to_bytes())
        self._until_clustering -= 1
        self._cluster_if_due()

    def _cluster_if_due(self) -> None:
        """After a refusal or a failure, try again when as many strides more have come."""
        count = self.settings(ClusteringNodeSettings).cluster_after
        idle = self._learner.model is None and not self._learner.is_training
        if count and idle and self._until_clustering <= 0:
            self._until_clustering = count
            try:
                self._cluster()
            except InputError as error:
                self.diagnostics.report("training", WARN, str(error))

    def _cluster(self) -> str:
        settings, records = self.settings(TerrainSettings), self._learner.buffer.records()
        check_trainable(len(records), settings)
        # The file may hold names that were given since it was loaded.
        file = self._learner.file
        saved = None if file.problem else file.load()
        previous = saved if saved and not file.problem else self._learner.model
        self._learner.train(train_on_records, records, settings, previous)
        return f"Training began on {len(records)} strides. The outcome will be on /diagnostics."

    def _reset(self, keep_aside: bool = False) -> str:
        held = len(self._learner.buffer)
        self._learner.buffer.clear(keep_aside)
        self._until_clustering = self.settings(ClusteringNodeSettings).cluster_after
        return f"Emptied the buffer of {held} strides. The model is unchanged."

    def _use_model(self, model: TerrainModel) -> None:
        self._labeller = LiveLabeller(model)
        self._markers.use(model)
        self._learner.file.was_rewritten()  # by the training, so there are no names to take up

    def _follow_names(self) -> None:
        """Take up the names that the `name` command writes to the model's file."""
        learner = self._learner
        if learner.model and not learner.is_training and learner.file.was_rewritten():
            with suppress(InputError):
                saved = TerrainModel.load(learner.file.path)
                if saved.examples.to_bytes() == learner.model.examples.to_bytes():
                    learner.model = replace(learner.model, names=saved.names)

    def _watch(self) -> None:
        if self._watchdog.has_just_expired():
            self._publish(-1, 0.0, "stale")
