"""What every node is made of: settings, inputs, diagnostics and a loop on the wall clock."""

import gc
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from ..config.schema import Group, Settings
from ..errors import InputError
from .diagnostics import ERROR, Diagnostics
from .inputs import Inputs, Message
from .parameters import check_parameters, declare_group

# A result queue this long outlasts any burst from a fast replay.
RESULT_DEPTH = 1000
SERVICE_PERIOD = 0.1


@dataclass
class _Chore:
    period: float
    work: Callable[[], None]
    due: float = 0.0


class BaseNode(Node):
    """Subclasses add inputs, chores and services, and override `on_messages`."""

    def __init__(self, name: str, *groups: type[Settings]) -> None:
        super().__init__(name)
        check_parameters(self, [name for group in groups for name in group.names()])
        self._settings: dict[type, Any] = {group: declare_group(self, group) for group in groups}
        self.diagnostics = Diagnostics(self)
        self.inputs = Inputs(self, self.diagnostics)
        self.cleanup = ExitStack()
        self._chores: list[_Chore] = []
        self._stopping = False

    def settings(self, group: type[Group]) -> Group:
        return self._settings[group]

    def on_messages(self, messages: list[Message]) -> None:
        """Handle the messages that arrived since the last call, oldest first."""

    def every(self, seconds: float, work: Callable[[], None]) -> None:
        """Repeat by the wall clock, which unlike a ROS timer runs while simulated time stands."""
        self._chores.append(_Chore(seconds, work))

    def add_trigger(self, name: str, action: Callable[[], str]) -> None:
        """Offer a Trigger service. `action` returns the answer, or refuses with an InputError."""

        def answer(_: Any, response: Any) -> Any:
            try:
                response.message, response.success = action(), True
            except InputError as error:
                response.message, response.success = str(error), False
            return response

        self.create_service(Trigger, name, answer)

    def spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        self.cleanup.callback(executor.shutdown)
        self.every(SERVICE_PERIOD, lambda: executor.spin_once(timeout_sec=0))
        self.every(0.5, self.inputs.review)
        self.every(1.0, self.diagnostics.publish)
        gc.freeze()  # or each full collection walks all the imported modules, and delays a result
        sys.setswitchinterval(2e-4)  # or the buffer's thread holds up a result by 5 ms a turn
        self.get_logger().info("Ready.")
        while not self._stopping:
            self.inputs.wait(max(0.0, min(c.due for c in self._chores) - time.monotonic()))
            if messages := self.inputs.take():
                self._guarded(self.on_messages, messages)
            now = time.monotonic()
            for chore in self._chores:
                if chore.due <= now:
                    chore.due = max(chore.due + chore.period, now + chore.period / 2)
                    self._guarded(chore.work)

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        self.cleanup.close()

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except InputError as error:
            self.diagnostics.notice("input", ERROR, str(error))
