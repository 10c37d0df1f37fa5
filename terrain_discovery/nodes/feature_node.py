"""Cuts the IMU, joint and current topics into strides, and publishes a record of each."""

import os
import time
from collections import deque

from ..config import NodeSettings, SensorSettings, StrideSettings
from ..errors import InputError
from ..model_file import ModelFile, resolve_model_path
from ..sensors.timeline import ROLES
from ..terrain.model import TerrainModel
from ..terrain.strides import StrideCutter, warm_up
from .base import RESULT_DEPTH, BaseNode
from .diagnostics import ERROR, OK, WARN
from .inputs import Message
from .sensor_inputs import SensorInputs
from .stride_messages import FEATURES_TOPIC, TERRAIN_MODEL, StrideMessage, stride_message

# After data was refused, this many strides must pass unrefused before any is published.
PROBATION = 10
_IN_STEP = 0.25  # s
# Nodes that start together can take seconds to find each other, and no stride may be lost to that.
_WAIT_FOR_A_LISTENER = 10.0  # s


class FeatureNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("feature_node", NodeSettings, SensorSettings, StrideSettings)
        self._publisher = self.create_publisher(StrideMessage, FEATURES_TOPIC, RESULT_DEPTH)
        self._sensors = SensorInputs(self, ROLES)
        self._clocks = self._sensors.topics("imu") + self._sensors.topics("joints")
        given = self.settings(NodeSettings).model_path
        path = resolve_model_path(given, self.get_namespace(), TERRAIN_MODEL)
        self._model_file = ModelFile(path, TerrainModel.load)
        model = self._model_file.load()
        if self._model_file.problem:
            self.diagnostics.notice("model", ERROR, self._model_file.problem)
        self._cutter = StrideCutter(self.settings(StrideSettings), model.layout if model else None)
        self._published = self._probation = 0
        self._refusal = ""
        self._unsent: deque[tuple[float, StrideMessage]] = deque(maxlen=RESULT_DEPTH)
        warm_up()
        self.every(0.25, self._cut)  # for when the topic that tells the time is silent
        self.every(0.25, self._send)
        self.every(1.0, self._report)

    def on_messages(self, messages: list[Message]) -> None:
        self._sensors.feed(messages)
        stamps = list(filter(None, map(self._sensors.decoder.newest_stamp, self._clocks)))
        # A stride waits for its joints too, unless they are unused, silent or on another clock.
        layout = self._cutter.layout
        if stamps and layout and layout.joints and stamps[0] - min(stamps) < _IN_STEP:
            stamps.sort()
        if not stamps or self._cutter.is_due(stamps[0]):
            self._cut()

    def _cut(self) -> None:
        if not len(self._sensors.decoder):
            return
        batch = self._sensors.take()
        try:
            strides = self._cutter.push(batch)
        except InputError as error:
            self._refusal, self._probation = str(error), PROBATION
            self._cutter = StrideCutter(self.settings(StrideSettings), self._cutter.layout)
            return
        if not strides:
            return
        for row in range(len(strides)):
            if self._probation:
                self._probation -= bool(strides.usable[row])
            else:
                self._unsent.append((time.monotonic(), stride_message(strides[row : row + 1])))
        self._send()

    def _send(self) -> None:
        if self._unsent and self._publisher.get_subscription_count():
            while self._unsent:
                made, message = self._unsent.popleft()
                if time.monotonic() - made < _WAIT_FOR_A_LISTENER:
                    self._publisher.publish(message)
                    self._published += 1

    def _report(self) -> None:
        layout = self._cutter.layout
        if self._probation:
            level, text = ERROR, self._refusal + self._other_robot()
        elif (problems := self._cutter.problems()) or not layout:
            level, text = WARN, " ".join(problems)
            text += self._other_robot() if self._cutter.silent() else ""
        else:
            level, text = OK, "Cutting strides."
        robot = layout.describe() if layout else "not known yet"
        self.diagnostics.report("strides", level, text, published=self._published, robot=robot)

    def _other_robot(self) -> str:
        path = self._model_file.path
        return f" If {path} is another robot's model, move it and restart." * os.path.exists(path)
