"""The report of `views learn`."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from ..views.causal import Triple
from ..views.ground import commonest
from ..views.model import ViewModel
from ..views.recordings import Findings
from ..views.truth import Truth
from .page import write_page
from .paths import MOST_PATHS, path_sheet
from .sheet import house_style
from .view_figures import graph_sheet, scan_grid_sheet, wins_sheet

_MOST_ARROWS, _MOST_PLACES, _MOST_ACTIONS, _MOST_LISTED = 200, 200, 11, 12


def write_view_report(path: Path, findings: Findings, truth: Truth | None = None) -> None:
    model, scans, summary = findings.model, findings.scans, findings.summary
    poses, places, true_poses = scans["pose"], [], False
    if truth:
        rows = truth.rows_at(scans["stamp"])
        places = _views_by_place(truth, rows[rows >= 0], scans["view"][rows >= 0])
        if truth.poses is not None:
            poses, true_poses = np.where(rows[:, None] >= 0, truth.poses[rows], np.nan), True
    drawn = dict(model.graph.counts.most_common(_MOST_ARROWS))
    kinds, legend = _edge_colours(model, drawn)
    with house_style():
        scan_grid, reach, wrapped = scan_grid_sheet(model)
        write_page(
            path,
            "views.html",
            summary=summary,
            doubts=summary["doubts"],
            scan_grid=scan_grid,
            reach=reach,
            wrapped=wrapped,
            wins=wins_sheet(summary["scans_by_view"]),
            places=places,
            path_map=path_sheet(poses, scans["view"], scans["recording"], findings.recordings),
            most_paths=MOST_PATHS,
            true_poses=true_poses,
            graph=drawn and graph_sheet(drawn, kinds),
            arrows=len(drawn),
            legend=legend,
            causal=model.graph,
            common_triples=model.graph.counts.most_common(_MOST_LISTED),
            ground=model.ground,
            views_on=_views_by_terrain(model),
        )


def _views_by_place(
    truth: Truth, rows: np.ndarray, views: np.ndarray
) -> list[tuple[str, Counter[int]]]:
    """The places with the most scans. One that comes from poses is called by its middle."""
    places, found = truth.places[rows], []
    for place, _ in Counter(places.tolist()).most_common(_MOST_PLACES):
        here = places == place
        if truth.poses is not None:
            place = "near {:.1f}, {:.1f}".format(*truth.poses[rows[here], :2].mean(axis=0))
        found.append((place, Counter(views[here].tolist())))
    return found


def _views_by_terrain(model: ViewModel) -> dict[int, list[int]]:
    views = defaultdict(list)
    for view, seconds in sorted(model.ground.under.items()):
        views[commonest(seconds)].append(view)
    return dict(sorted(views.items()))


def _edge_colours(
    model: ViewModel, counts: dict[Triple, int]
) -> tuple[dict[Triple, int], dict[int, str]]:
    """Each triple's colour, by terrain if that is known and else by action, and their names."""
    if model.ground.names:
        kinds = {triple: commonest(model.ground.crossed.get(triple, {})) for triple in counts}
        return kinds, {kind: model.ground.name(kind) for kind in sorted(set(kinds.values()))}
    actions = Counter(action for _, action, _ in counts).most_common(_MOST_ACTIONS)
    numbers = {action: number for number, (action, _) in enumerate(actions)}
    kinds = {triple: numbers.get(triple[1], -1) for triple in counts}
    others = {-1: "other actions"} if -1 in kinds.values() else {}
    return kinds, {**{number: action for action, number in numbers.items()}, **others}
