"""The report of `discover`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..storage import atomic_file
from ..terrain import counting
from ..terrain.layout import WINDOWS
from ..terrain.model import Labels, TerrainModel
from ..terrain.records import Strides
from .page import write_page
from .paths import MOST_PATHS, path_sheet
from .sheet import Sheet, house_style
from .terrain_figures import feature_sheet, overview_sheet, stride_sheet, timeline_sheet
from .traits import measure_traits

_CLOSE_UP = 400  # strides
_FEW_VISITS = 3
_BARELY = 1.15  # times the least separation
_MUCH_LEFT_OUT, _MUCH_UNKNOWN = 0.3, 0.05
_LOW_CONFIDENCE = _LOW_ACCURACY = 0.8


def write_terrain_report(
    path: Path, model: TerrainModel, strides: Strides, labels: Labels, summary: dict[str, Any]
) -> None:
    ids, terrain = sorted(model.ids), labels.terrain
    crossed = [each for each in ids if (terrain == each).any()]
    noun = "window" if strides.layout.gait == WINDOWS else "stride"
    confidence = {each: float(labels.confidence[terrain == each].mean()) for each in crossed}
    means = np.array([strides.waveforms[terrain == each].mean(axis=0) for each in crossed])
    bags = len(summary["recordings"])
    minutes = np.bincount(strides.recording, (strides.end - strides.start) / 60, bags)
    with house_style():
        write_page(
            path,
            "terrain.html",
            summary=summary,
            noun=noun,
            names={each: model.name(each) for each in ids},
            doubts=[*summary["doubts"], *_further_doubts(summary, confidence, noun)],
            confidence=confidence,
            strides_of={each: int(np.sum(terrain == each)) for each in ids},
            traits=measure_traits(strides, terrain, crossed),
            minutes=minutes.tolist(),
            labelled=np.bincount(strides.recording[terrain >= 0], minlength=bags).tolist(),
            timeline=timeline_sheet(strides, labels, ids),
            close_up=_close_up(strides, labels, ids),
            path_map=path_sheet(strides.pose, terrain, strides.recording, summary["recordings"]),
            most_paths=MOST_PATHS,
            features=feature_sheet(model.project(strides[strides.usable]), terrain[strides.usable]),
            mean_strides=crossed and stride_sheet(means, crossed, strides.layout),
            limits=counting,
        )


def write_overview(path: Path, model: TerrainModel, strides: Strides) -> None:
    """A PNG of one recording's path and timeline."""
    names = {each: model.name(each) for each in sorted(model.ids)}
    with house_style(), atomic_file(path) as file:
        file.write(overview_sheet(strides, model.label(strides), names).png(compression=9))


def _close_up(strides: Strides, labels: Labels, ids: list[int]) -> Sheet | None:
    """The start of a walk that is too long for its visits to show."""
    if len(strides) < 5 * _CLOSE_UP:
        return None
    first = int(strides.usable.argmax())
    rows = slice(first, first + _CLOSE_UP)
    return timeline_sheet(strides[rows], Labels(*(column[rows] for column in labels)), ids)


def _further_doubts(
    summary: dict[str, Any], confidence: dict[int, float], noun: str
) -> Iterator[str]:
    """Those that show only once every stride is labelled."""
    tally, details = summary["strides"], summary["terrain_details"]
    moving = sum(tally.values()) - tally["stopped"]
    if summary["terrains"] == 1 and summary["candidates"]:
        yield "Grounds that feel alike to these sensors, or were barely crossed, count as one."
    elif rare := [each["name"] for each in details if 0 < each["visits"] < _FEW_VISITS]:
        yield (
            f"Visited fewer than {_FEW_VISITS} times: {', '.join(rare)}. Anything else that "
            "changed just then, such as the payload, would look the same."
        )
    for each in summary["candidates"]:
        margin = each["least_separation"] / counting.LEAST_SEPARATION
        if each["terrains"] == summary["terrains"] and 1 < margin < _BARELY:
            yield "The closest two terrains are only just distinct, and may get mixed up."
    if (left_out := (tally["manoeuvre"] + tally["gap"]) / moving) > _MUCH_LEFT_OUT:
        yield f"Manoeuvres and gaps in the data left out {left_out:.0%} of the moving {noun}s."
    if (unknown := tally["unknown"] / moving) > _MUCH_UNKNOWN:
        yield f"{unknown:.0%} of the moving {noun}s fit no terrain. There may be another ground."
    if unsure := [d["name"] for d in details if confidence.get(d["id"], 1) < _LOW_CONFIDENCE]:
        yield f"The mean confidence is under {_LOW_CONFIDENCE:.0%} for {', '.join(unsure)}."
    if truth := summary.get("truth"):
        if len(truth["names"]) != summary["terrains"]:
            yield f"The truth file has a different number of grounds: {len(truth['names'])}."
        if truth["accuracy"] < _LOW_ACCURACY:
            yield f"Only {truth['accuracy']:.0%} of the labels agree with the truth file."
