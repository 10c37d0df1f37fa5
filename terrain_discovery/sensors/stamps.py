"""A time for each message that has no stamp, or a zero one."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

# Whose newest time a role takes, best first. One lender at a time, as their clocks may differ.
_HEADER_LENDERS = {
    "imu": ("joints", "imu"),
    "joints": ("imu", "joints"),
    "scans": ("odom", "scans"),
}
_LENDERS = {
    "currents": ("imu", "joints"),
    "odom": ("imu", "joints", "scans"),
    "actions": ("scans", "odom"),
}
_OPENING_MESSAGES = 100


class Times(NamedTuple):
    order: np.ndarray
    stamps: np.ndarray  # NaN where missing
    received: np.ndarray

    def select(self, rows: np.ndarray | slice) -> "Times":
        return Times(self.order[rows], self.stamps[rows], self.received[rows])


_NO_TIMES = Times(np.empty(0, np.int64), np.empty(0), np.empty(0))


class Stamper:
    """Looks only back, so the result is the same however messages are batched."""

    def __init__(self) -> None:
        self.imu_and_joints_apart = False  # on two topics, so that each can wait for the other
        self._headers: dict[str, Times] = {}
        self._given: dict[str, Times] = {}

    def fill(self, arrived: Mapping[str, Times]) -> dict[str, np.ndarray]:
        """Each role's stamps; NaN for the first few messages, if they cannot be placed in time."""
        if not any(np.isnan(times.stamps).any() for times in arrived.values()):
            for known in (self._headers, self._given):
                known.update((role, times) for role, times in arrived.items() if len(times.order))
            return {role: times.stamps for role, times in arrived.items()}
        for role, times in arrived.items():
            _remember(self._headers, role, times)
        filled = {}
        for role, times in arrived.items():
            stamps = times.stamps.copy()
            if (missing := np.isnan(stamps)).any():
                stamps[missing] = self._borrow(role, times.select(missing))
            _remember(self._given, role, times._replace(stamps=stamps))
            filled[role] = stamps
        return filled

    def _borrow(self, role: str, times: Times) -> np.ndarray:
        known = self._headers if role in _HEADER_LENDERS else self._given
        stamps = times.received.copy()
        if role in ("currents", "odom") or (
            role in ("imu", "joints") and self.imu_and_joints_apart
        ):
            # The lender's first stamp may be on its way, and in another time base than ours.
            stamps[times.order < _OPENING_MESSAGES] = np.nan
        for name in reversed((_HEADER_LENDERS | _LENDERS).get(role, ())):
            lender = known.get(name, _NO_TIMES)
            newest = np.searchsorted(lender.order, times.order, "right") - 1
            lent = newest >= 0
            stamps[lent] = lender.stamps[newest[lent]]
            # Time must not stop with a topic's own stamps, and the IMU may outpace its lender.
            if role in (name, "imu"):
                stamps[lent] += times.received[lent] - lender.received[newest[lent]]
        return stamps


def _remember(known: dict[str, Times], role: str, times: Times) -> None:
    last = known.get(role, _NO_TIMES).select(slice(-1, None))
    stamped = times.select(~np.isnan(times.stamps))
    known[role] = Times(*map(np.concatenate, zip(last, stamped, strict=True)))
