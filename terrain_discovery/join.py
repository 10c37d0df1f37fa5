"""Joins the two halves: the terrain under each view, and along each edge of the causal graph."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .terrain.model import TerrainModel
from .terrain.records import Reason, Strides
from .views.causal import Transition, Triple
from .views.ground import UNLABELLED, Ground, Seconds
from .views.recordings import Findings

_ON_THE_SPOT = 0.5  # m
_MUCH_UNLABELLED = 0.3


def with_terrain(findings: Findings, model: TerrainModel, strides: Strides) -> Findings:
    """The findings, with the ground in their model. `strides` are of the same bags, in order."""
    scans = findings.scans
    rows = _rows_at(strides, scans["recording"], scans["stamp"])
    terrain = np.append(_terrain_underfoot(strides, model.label(strides).terrain), UNLABELLED)[rows]
    moving = np.append(strides.reason != Reason.STOPPED, True)[rows]
    timeout = findings.summary["settings"]["scan_timeout"]
    names = {each: model.name(each) for each in sorted(model.ids)}
    ground = Ground(names, *_time_spent(scans, findings.transitions, terrain, moving, timeout))
    unlabelled, doubts = float(np.mean(terrain < 0)), list(findings.summary["doubts"])
    if unlabelled > _MUCH_UNLABELLED:
        doubts.append(
            f"{unlabelled:.0%} of the scans have no terrain, so a route may cross ground that it "
            "should avoid. Check that the terrain model knows these grounds, and that the scans "
            "and the IMU share a clock."
        )
    summary = {**findings.summary, "scans_with_terrain": int(np.sum(terrain >= 0))}
    model_with_ground = replace(findings.model, ground=ground)
    return replace(findings, model=model_with_ground, summary={**summary, "doubts": doubts})


def _rows_at(strides: Strides, recordings: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """The stride at each stamp: -1 if there is none, or if time jumped back and there are two."""
    rows = np.full(len(stamps), -1)
    for recording in np.unique(strides.recording):
        own, asked = np.flatnonzero(strides.recording == recording), recordings == recording
        # Strides begun less strides ended are those under way: in number, and in summed index.
        count = total = np.zeros(asked.sum(), int)
        for sign, times in ((1, strides.start[own]), (-1, strides.end[own])):
            order = np.argsort(times)
            passed = np.searchsorted(times[order], stamps[asked], side="right")
            count = count + sign * passed
            total = total + sign * np.append(0, np.cumsum(own[order]))[passed]
        rows[asked] = np.where(count == 1, total, -1)
    return rows


def _terrain_underfoot(strides: Strides, labels: np.ndarray) -> np.ndarray:
    """A robot that stands, or turns on the spot, is on the ground of the stride next to it."""
    terrain, points = labels.copy(), strides.pose[:, 0] + 1j * strides.pose[:, 1]
    touches = (strides.start[1:] == strides.end[:-1]) & (np.diff(strides.recording) == 0)
    source = np.arange(len(strides))  # the stride that each one's terrain comes from
    borders = np.flatnonzero(touches & (np.minimum(labels[1:], labels[:-1]) < 0)).tolist()
    forwards, backwards = [(b, b + 1) for b in borders], [(b + 1, b) for b in reversed(borders)]
    for known, row in forwards + backwards:
        near = abs(points[row] - points[source[known]]) < _ON_THE_SPOT
        reason = strides.reason[row]
        stays = reason == Reason.STOPPED or (reason == Reason.MANOEUVRE and near)
        if stays and terrain[row] < 0:
            terrain[row], source[row] = terrain[known], source[known]
    return terrain


def _time_spent(
    scans: np.ndarray,
    transitions: list[Transition],
    terrain: np.ndarray,
    moving: np.ndarray,
    timeout: float,
) -> tuple[dict[int, Seconds], dict[Triple, Seconds]]:
    """Under each view and in the mean crossing of each edge, from the terrain at each scan."""
    waits = np.append(np.diff(scans["stamp"]), 0)
    durations = np.where(moving & (waits > 0) & (waits <= timeout), waits, 0)
    timed = list(zip(terrain.tolist(), durations.tolist(), strict=True))
    under: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for view, each in zip(scans["view"].tolist(), timed, strict=True):
        under[view].append(each)
    under.pop(-1, None)
    crossed: dict[Triple, list[tuple[int, float]]] = defaultdict(list)
    crossings: dict[Triple, int] = defaultdict(int)
    for edge in transitions:
        arrival = (timed[edge.last_scan][0], 0.0)  # touched, but its time belongs to the next edge
        crossed[edge.triple] += [*timed[edge.first_scan : edge.last_scan], arrival]
        crossings[edge.triple] += 1
    return (
        {view: _totals(each, 1) for view, each in under.items()},
        {triple: _totals(each, crossings[triple]) for triple, each in crossed.items()},
    )


def _totals(timed: Iterable[tuple[int, float]], divisor: int) -> Seconds:
    totals: Seconds = defaultdict(float)
    for terrain, seconds in timed:
        totals[terrain] += seconds
    return {terrain: round(totals[terrain] / divisor, 3) for terrain in sorted(totals)}
