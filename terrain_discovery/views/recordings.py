"""Learning and matching views in bags, or in the node's saved buffer."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..errors import InputError
from ..record_buffer import is_saved_buffer, read_records
from ..sensors.bag import read_bag, recording_names
from .causal import CausalGraph, Transition, find_transitions, prediction_accuracy
from .doubts import recording_doubts
from .images import BEARING_COUNT
from .model import ViewModel
from .scanners import RECORD, ROLES, Imager, unpack_records
from .training import train

# What is kept of each scan. `recording` indexes the bags; `distance` is NaN for an unusable scan.
SCAN = np.dtype(
    [
        *((name, RECORD[name]) for name in ("stamp", "pose", "action")),
        ("recording", "i4"),
        ("view", "i4"),
        ("distance", "f4"),
    ]
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Findings:
    """All that was learned. The model has the typical scans, lattice positions and graph."""

    model: ViewModel
    recordings: list[str]
    scans: np.ndarray  # of SCAN
    transitions: list[Transition]
    summary: dict[str, Any]


def learn_views(paths: Sequence[Path], config: Config) -> Findings:
    settings = config.views
    records, recordings, thinning = _training_set(paths, config)
    model, views, distances = train(records, settings)
    if thinning == 1:
        scans = _scan_table(records, recordings, views, distances)
    else:
        _log.info(f"Learned from one scan in {thinning}, to fit buffer_scans. Matching them all.")
        scans = match_views(model, paths, config)
    transitions = find_transitions(scans, scans["view"], settings.scan_timeout, scans["recording"])
    triples = [transition.triple for transition in transitions]
    graph = CausalGraph(Counter(triples))
    model = replace(model, graph=graph, last_stamp=float(scans["stamp"][-1]))
    names = recording_names(paths)
    summary = {
        "recordings": names,
        "scans": len(scans),
        "training_scans": len(records),
        "unknown_scans": int((scans["view"] < 0).sum()),
        "views": len(model),
        "units": len(model.prototypes),
        "scans_by_view": np.bincount(scans["view"] + 1, minlength=len(model) + 1)[1:].tolist(),
        "quantization_error": float(np.nanmean(scans["distance"])),
        "unknown_distance": model.unknown_distance,
        "transitions": len(transitions),
        "transitions_by_action": dict(Counter(action for _, action, _ in triples)),
        "prediction_accuracy": prediction_accuracy(triples),
        "prediction_accuracy_ignoring_action": prediction_accuracy(
            [(view, "", after) for view, _, after in triples]
        ),
        "doubts": recording_doubts(scans, names),
        "settings": asdict(settings),
    }
    return Findings(model, names, scans, transitions, summary)


def match_views(model: ViewModel, paths: Sequence[Path], config: Config) -> np.ndarray:
    """A SCAN row for each scan, in memory that is bounded but for the result."""
    tables = []
    for index, path in enumerate(paths):
        seen = np.zeros(BEARING_COUNT, bool)
        for records in _records(path, config):
            seen |= ~np.isnan(records["image"]).all(axis=0)
            tables.append(_scan_table(records, index, *model.match(records["image"])))
        try:
            model.require_covered(seen)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return np.concatenate(tables)


def _records(path: Path, config: Config) -> Iterator[np.ndarray]:
    if is_saved_buffer(Path(path)):
        parts = iter([unpack_records(read_records(Path(path)))])
    else:
        parts = map(Imager(config.views).push, read_bag(path, config.sensors, ROLES))
    count = 0
    for records in parts:
        count += len(records)
        yield records
    if not count:
        raise InputError(f"{path} has no scans that can be read. Run 'inspect' on it to see why.")


def _training_set(paths: Sequence[Path], config: Config) -> tuple[np.ndarray, np.ndarray, int]:
    """Every nth record, with n as small as fits buffer_scans; each one's recording; and n."""
    kept: list[tuple[np.ndarray, np.ndarray]] = []  # records, and their places in the whole
    count, thinning, ends = 0, 1, []
    for path in paths:
        for records in _records(path, config):
            kept.append(_thinned(records, count + np.arange(len(records)), thinning))
            count += len(records)
            while count > thinning * config.views.buffer_scans:
                thinning *= 2
                kept = [_thinned(*part, thinning) for part in kept]
        ends.append(count)
    records, places = map(np.concatenate, zip(*kept, strict=True))
    return records, np.searchsorted(ends, places, side="right"), thinning


def _thinned(records: np.ndarray, places: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    chosen = places % step == 0
    return records[chosen], places[chosen]


def _scan_table(
    records: np.ndarray, recording: Any, views: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    table = np.empty(len(records), SCAN)
    for name in ("stamp", "pose", "action"):
        table[name] = records[name]
    table["recording"], table["view"], table["distance"] = recording, views, distances
    return table
