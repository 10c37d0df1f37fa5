"""discover, label and name."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..errors import InputError
from ..model_file import ModelFile
from ..record_buffer import is_saved_buffer
from ..report import reporting, set_aside_results
from ..sensors.bag import recording_names
from ..storage import free_name, write_json
from ..tables import write_csv
from ..terrain.doubts import labelling_doubts
from ..terrain.layout import Layout
from ..terrain.model import Labels, TerrainModel
from ..terrain.recordings import read_strides
from ..terrain.records import Reason, Strides
from ..terrain.saved_strides import read_saved_strides
from ..terrain.training import Training, train
from ..terrain.truth import Spans, majority_names, score

log = logging.getLogger(__name__)


def discover(arguments: Namespace, config: Config) -> None:
    config = replace(config, terrain=config.terrain.overridden(vars(arguments)))
    spans = Spans.read(arguments.truth) if arguments.truth else None
    previous = TerrainModel.load(arguments.previous) if arguments.previous else None
    if config.strides.channels and (previous or any(map(is_saved_buffer, arguments.bags))):
        log.warning("The setting channels is not used: a model or a buffer keeps its own channels.")
        config = replace(config, strides=replace(config.strides, channels=()))
    strides = _read(arguments.bags, config, previous.layout if previous else None)
    truth = spans.names_of(strides) if spans else None

    training = train(strides, config.terrain, previous)
    write_results(arguments.out, arguments.bags, config, training, strides, truth)


def write_results(
    out: Path,
    bags: Sequence[Path],
    config: Config,
    training: Training,
    strides: Strides,
    truth: np.ndarray | None,
) -> None:
    model, labels = training.model, training.model.label(strides)
    summary = {
        **training.summary,
        "recordings": recording_names(bags),
        "robot": strides.layout.describe(),
        "strides": _tally(labels),
        "settings": asdict(config),
    }
    if truth is not None:
        summary["truth"] = score(truth, labels.terrain)
    summary["doubts"] = [*summary["doubts"], *labelling_doubts(summary, strides.layout.noun)]

    _save(out / "terrain_model.npz", model)
    _write_labels(out / "labels.csv", bags, model, strides, labels)
    _write_map(out / "terrain_map.csv", bags, model, strides, labels)
    set_aside_results(out, "views")
    write_json(out / "summary.json", summary)
    _print_summary(summary)
    print(f"Wrote {out}")
    with reporting(out / "report.html") as path:
        from ..report.terrain import write_terrain_report

        write_terrain_report(path, model, strides, labels, summary)


def label(arguments: Namespace, config: Config) -> None:
    model = TerrainModel.load(arguments.model)
    strides = _read(arguments.bags, config, model.layout)
    labels = model.label(strides, arguments.causal)
    _write_labels(arguments.out, arguments.bags, model, strides, labels)
    if np.mean(labels.terrain >= 0) < np.mean(labels.reason == Reason.UNKNOWN):
        log.warning("Most of this is unlike the model's terrains: new ground, or another robot.")
    print(f"{_tally_text(_tally(labels))}\nWrote {arguments.out}")


def name(arguments: Namespace, config: Config) -> None:
    model, names = TerrainModel.load(arguments.model), {}
    if bool(arguments.spans) != bool(arguments.bag):
        raise InputError("--spans and --bag go together: the spans mark times in that bag.")
    if arguments.spans:
        spans = Spans.read(arguments.spans)
        names = names_from_spans(model, _read(arguments.bag, config, model.layout), spans)
    for pair in arguments.names:
        terrain, equals, text = pair.partition("=")
        if not (equals and terrain.strip().isdecimal()):
            raise InputError(f"{pair!r} is not ID=NAME. Write it like 0=grass.")
        names[int(terrain)] = text.strip()
    if names:
        model = model.renamed(names)
        model.save(arguments.model)
        log.info("Named. For a report with these names, run discover with --previous.")
    for known in sorted(model.ids):
        print(f"{known}  {model.name(known)}")


def names_from_spans(model: TerrainModel, strides: Strides, spans: Spans) -> dict[int, str]:
    names = majority_names(spans.names_of(strides), model.label(strides).terrain)
    for unused in sorted(set(spans.names) - set(names.values())):
        log.warning("No terrain is mostly %s, so none takes that name.", unused)
    return names


def _read(paths: Sequence[Path], config: Config, layout: Layout | None) -> Strides:
    """Bags, or the buffers that a node saved."""
    buffers = [path for path in paths if is_saved_buffer(path)]
    if not buffers:
        return read_strides(paths, config, layout)
    if len(buffers) < len(paths):
        raise InputError(f"{buffers[0]} is a node's buffer. Give only buffers, or only bags.")
    parts = enumerate(map(read_saved_strides, paths))
    return Strides.concatenate(
        [replace(part, recording=np.full(len(part), n)) for n, part in parts]
    )


def _save(path: Path, model: TerrainModel) -> None:
    """Names are people's work, so a model that has the only copy of one outlasts the one backup."""
    old = ModelFile(path, TerrainModel.load).save(model)
    if old and set(old.names.values()) - set(model.names.values()):
        old.save(kept := free_name(path))
        log.info(f"The model that was here is now {kept}. With --previous, its names carry on.")


def _write_labels(
    path: Path, bags: Sequence[Path], model: TerrainModel, strides: Strides, labels: Labels
) -> None:
    names = {-1: "", **{terrain: model.name(terrain) for terrain in model.ids}}
    columns = {
        "recording": np.array(recording_names(bags))[strides.recording],
        "start": strides.start,
        "end": strides.end,
        "terrain": labels.terrain,
        "confidence": labels.confidence,
        "reason": np.array([reason.text for reason in Reason])[labels.reason],
        "name": [names[terrain] for terrain in labels.terrain.tolist()],
        **dict(zip(("x", "y", "yaw"), strides.pose.T, strict=True)),
    }
    write_csv(path, columns)


def _write_map(
    path: Path, bags: Sequence[Path], model: TerrainModel, strides: Strides, labels: Labels
) -> None:
    """The rows of the labels that have both a terrain and a pose."""
    rows = (labels.terrain >= 0) & np.isfinite(strides.pose).all(axis=1)
    if rows.any():
        _write_labels(path, bags, model, strides[rows], Labels(*(each[rows] for each in labels)))
    else:
        path.unlink(missing_ok=True)  # an earlier run's


def _tally(labels: Labels) -> dict[str, int]:
    return {reason.text or "labelled": int(np.sum(labels.reason == reason)) for reason in Reason}


def _tally_text(tally: dict[str, int]) -> str:
    return "Strides: " + ", ".join(f"{count} {kind}" for kind, count in tally.items() if count)


def _print_summary(summary: dict[str, Any]) -> None:
    print(f"{_tally_text(summary['strides'])}\nTerrains: {summary['terrains']}")
    for terrain in summary["terrain_details"]:
        print("  {id}  {name}: {strides} strides in {visits} visits".format(**terrain))
    for doubt in summary["doubts"]:
        print(f"Doubt: {doubt}")
    if truth := summary.get("truth"):
        print(f"Accuracy {truth['accuracy']:.1%}, coverage {truth['coverage']:.1%}")
        rows = zip(["", *truth["names"]], [truth["terrains"], *truth["confusion"]], strict=True)
        width = max(map(len, truth["names"]), default=0)
        for heading, counts in rows:
            print(f"  {heading:{width}}", *(f"{count:6}" for count in counts))
