"""The report of `discover`."""

from pathlib import Path
from typing import Any

import numpy as np

from ..storage import atomic_file
from ..terrain import counting
from ..terrain.model import Labels, TerrainModel
from ..terrain.records import Strides
from .page import write_page
from .paths import MOST_PATHS, path_sheet
from .sheet import Sheet, house_style
from .terrain_figures import feature_sheet, overview_sheet, stride_sheet, timeline_sheet
from .traits import measure_traits

_CLOSE_UP = 400  # strides


def write_terrain_report(
    path: Path, model: TerrainModel, strides: Strides, labels: Labels, summary: dict[str, Any]
) -> None:
    ids, terrain = sorted(model.ids), labels.terrain
    crossed = [each for each in ids if (terrain == each).any()]
    means = np.array([strides.waveforms[terrain == each].mean(axis=0) for each in crossed])
    bags = len(summary["recordings"])
    minutes = np.bincount(strides.recording, (strides.end - strides.start) / 60, bags)
    with house_style():
        write_page(
            path,
            "terrain.html",
            summary=summary,
            noun=strides.layout.noun,
            names={each: model.name(each) for each in ids},
            doubts=summary["doubts"],
            crossed=crossed,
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
