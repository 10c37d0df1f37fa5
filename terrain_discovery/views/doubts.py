"""The reasons to distrust a set of views, in sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_MUCH_UNKNOWN, _MANY_ALIASED, _LOW_PREDICTION = 0.05, 0.2, 0.5
_MANY_UNUSABLE = 0.05


def unusable_doubts(scans: np.ndarray, names: list[str]) -> Iterator[str]:
    for index, name in enumerate(names):
        unusable = np.isnan(scans["distance"][scans["recording"] == index]).mean()
        if unusable > _MANY_UNUSABLE:
            yield (
                f"{unusable:.0%} of the scans in {name} got -1, because they have next to no "
                "returns or lack part of the field of view. Scanners need a topic each."
            )


def recording_doubts(scans: np.ndarray, names: list[str]) -> list[str]:
    doubts = list(unusable_doubts(scans, names))
    for index, name in enumerate(names):
        own = scans[scans["recording"] == index]
        if np.isnan(own["pose"]).all() and (own["action"] == b"").all():
            doubts.append(
                f"{name} adds nothing to the causal graph: it has no view/action, and no odometry "
                "on the scans' clock."
            )
    return doubts


def result_doubts(summary: dict[str, Any]) -> Iterator[str]:
    if summary["views"] == 1:
        yield "All the scans look alike. Check that the robot moved and the scanner sees walls."
    if (unknown := summary["unknown_scans"] / summary["scans"]) > _MUCH_UNKNOWN:
        yield f"{unknown:.0%} of the scans match no view."
    accuracy = summary["prediction_accuracy"]
    if accuracy is not None and accuracy < _LOW_PREDICTION:
        yield (
            f"The graph predicts only {accuracy:.0%} of next views, so its routes are unsure. "
            "Most ways were driven too seldom, or places look alike."
        )
    aliased = len(summary.get("truth", {}).get("aliased_views", ()))
    if aliased > _MANY_ALIASED * summary["views"]:
        yield f"{aliased} of the {summary['views']} views also appear in other places."
