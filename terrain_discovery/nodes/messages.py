"""Standard messages that carry our results."""

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from .diagnostics import key_values


def to_stamp(seconds: float) -> Time:
    whole = int(seconds // 1)
    carry, nanoseconds = divmod(round((float(seconds) - whole) * 1e9), 10**9)
    return Time(sec=whole + carry, nanosec=nanoseconds)


def stamped_result(seconds: float, kind: str, /, **values: object) -> DiagnosticArray:
    """A result as named values under the stamp of its stride or scan."""
    message = DiagnosticArray(status=[DiagnosticStatus(name=kind, values=key_values(values))])
    message.header.stamp = to_stamp(seconds)
    return message
