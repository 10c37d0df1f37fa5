"""The simulated hexapod as a driver: it walks the demo's loop and publishes its sensors."""

import time
from collections import deque
from dataclasses import dataclass
from importlib.util import find_spec

from diagnostic_msgs.msg import DiagnosticArray

from ..config.schema import Settings, setting
from ..sim.course import Course
from ..sim.recording import TOPICS, Message, messages
from ..sim.scenario import Scenario
from .base import RESULT_DEPTH, BaseNode
from .diagnostics import OK
from .inputs import message_class
from .messages import stamped_result

_PERIOD = 0.01  # s on the wall clock between bursts of messages
_MOST_BEHIND = 0.05  # s on the wall clock: a busy computer gets a slower robot, not a flood


@dataclass(frozen=True)
class SimSettings(Settings):
    NODES = ("sim_node",)

    time_scale: float = setting(1.0, "Multiple of real time to run at.", low=0.1, high=100.0)
    seed: int = setting(0, "The same seed gives the same walk.", low=0, high=2**32 - 1)


class SimNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("sim_node", SimSettings)
        settings = self.settings(SimSettings)
        self._time_scale = settings.time_scale
        self._now = round(time.time(), 1)
        self._course = Course(Scenario(seed=settings.seed, epoch=self._now))
        self._ticks = self._course.ticks()
        self._waiting: deque[Message] = deque()
        self._sensors = {
            topic: self.create_publisher(message_class(kind), topic, RESULT_DEPTH)
            for topic, kind in TOPICS.items()
            if topic != "tf" or find_spec("tf2_msgs")  # the rclpy wheels have no tf2
        }
        self._truth = self.create_publisher(DiagnosticArray, "sim/truth", RESULT_DEPTH)
        self.add_trigger("sim/stop", lambda: self._set_walking(False))
        self.add_trigger("sim/walk", lambda: self._set_walking(True))
        self._set_walking(True)
        self._last_burst = time.monotonic()
        self.every(_PERIOD, self._publish_due)

    def _set_walking(self, walking: bool) -> str:
        self._course.walking = walking
        text = "Walking the loop." if walking else "Standing still."
        self.diagnostics.report("robot", OK, text)
        return text

    def _publish_due(self) -> None:
        before, self._last_burst = self._last_burst, time.monotonic()
        self._now += self._time_scale * min(self._last_burst - before, _MOST_BEHIND)
        while not self._waiting or self._waiting[0].stamp <= self._now:
            if not self._waiting:
                self._simulate_tick()
                continue
            _, topic, data = self._waiting.popleft()
            if topic in self._sensors:
                self._sensors[topic].publish(data)

    def _simulate_tick(self) -> None:
        tick = next(self._ticks)
        self._waiting.extend(messages(tick, self._course.scans(tick)))
        x, y, yaw = tick.poses[0].tolist()
        truth = {"terrain": tick.grounds[0], "laps": self._course.laps, "x": x, "y": y, "yaw": yaw}
        self._truth.publish(stamped_result(tick.tick_stamps[0], "truth", **truth))
