"""What a node tells people: /diagnostics and the ROS log."""

import logging
import re
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
NOTICE_SECONDS = 30.0


class Diagnostics(logging.Handler):
    """The state of each of a node's checks. It also passes the library's logging on to ROS."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._checks: dict[str, tuple[bytes, str, dict[str, object]]] = {}
        self._notices: dict[str, tuple[bytes, str, float]] = {}
        library = logging.getLogger("terrain_discovery")
        library.setLevel(logging.INFO)
        library.addHandler(self)
        library.propagate = False

    def report(self, check: str, level: bytes, text: str, **values: object) -> None:
        """Set a check's state, and log it if it changed."""
        if _is_news(self._checks.get(check, (OK, text)), level, text):
            self._log(level, text)
        self._checks[check] = level, text, values

    def notice(self, source: str, level: bytes, text: str) -> None:
        """Report an event. It shows for a while, and is not logged again while it shows."""
        if source not in self._notices or _is_news(self._notices[source], level, text):
            self._log(level, text)
            self._notices[source] = level, text, time.monotonic() + NOTICE_SECONDS

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self._log(OK, record.getMessage())
        else:
            level = WARN if record.levelno == logging.WARNING else ERROR
            self.notice(f"{record.module} {record.funcName}", level, record.getMessage())

    def publish(self) -> None:
        checks = dict(self._checks)
        for source, (level, text, until) in list(self._notices.items()):
            if time.monotonic() < until:
                checks[source] = level, text, {}
            else:
                del self._notices[source]
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=level,
                name=f"{self._node.get_name()}: {check}",
                message=text,
                hardware_id=self._node.get_namespace(),
                values=key_values(values),
            )
            for check, (level, text, values) in checks.items()
        ]
        self._publisher.publish(message)

    def _log(self, level: bytes, text: str) -> None:
        # rclpy ties a severity to each line that logs, so these cannot be one call.
        if level == OK:
            self._node.get_logger().info(text)
        elif level == WARN:
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().error(text)


def _is_news(before: tuple, level: bytes, text: str) -> bool:
    """A count that ticks up is no news."""
    if before[0] != level:
        return True
    return before[1] != text and re.split(r"\d+", before[1]) != re.split(r"\d+", text)


def key_values(values: dict[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in values.items()]
