"""The `views learn` and `views match` commands."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config import Config
from ..model_file import ModelFile
from ..report import reporting, set_aside_results
from ..sensors.bag import recording_names
from ..storage import write_json
from ..tables import write_csv
from ..views.doubts import result_doubts, unusable_doubts
from ..views.model import ViewModel
from ..views.recordings import Findings, learn_views, match_views
from ..views.truth import read_truth


def learn(arguments: Namespace, config: Config) -> None:
    settings = config.views.overridden(vars(arguments))
    truth = arguments.truth and read_truth(arguments.truth)
    findings = _learn(arguments.bags, replace(config, views=settings), arguments.terrain_model)
    summary, out = findings.summary, arguments.out
    ModelFile(out / "view_model.npz", ViewModel.load).save(findings.model)
    findings.model.write_graphml(out / "graph.graphml")
    _write_views(out / "views.csv", findings.scans, findings.recordings)
    set_aside_results(out, "terrains")
    try:
        if truth:
            summary["truth"] = truth.score(findings.scans["stamp"], findings.scans["view"])
    finally:
        summary["doubts"] += result_doubts(summary)
        write_json(out / "summary.json", summary)
    print(
        f"Learned {summary['views']} views from {summary['scans']} scans "
        f"({summary['unknown_scans']} unknown), with {summary['transitions']} transitions."
    )
    if summary["prediction_accuracy"] is not None:
        print(
            f"The next view is predicted for {summary['prediction_accuracy']:.0%} of held-out "
            f"transitions, and {summary['prediction_accuracy_ignoring_action']:.0%} if the action "
            "is ignored."
        )
    if scores := summary.get("truth"):
        print(
            f"Over {scores['places']} places, the uncertainty coefficient is "
            f"{scores['uncertainty_coefficient']:.2f}, and {len(scores['aliased_views'])} views "
            "are aliased."
        )
    for doubt in summary["doubts"]:
        print(f"Doubt: {doubt}")
    print(f"Results are in {out}.")
    with reporting(out / "report.html") as path:
        from ..report.views import write_view_report

        write_view_report(path, findings, truth)


def match(arguments: Namespace, config: Config) -> None:
    scans = match_views(ViewModel.load(arguments.model), arguments.bags, config)
    names = recording_names(arguments.bags)
    _write_views(arguments.out, scans, names)
    for doubt in unusable_doubts(scans, names):
        print(f"Doubt: {doubt}")
    print(f"Recognised {(scans['view'] >= 0).sum()} of {len(scans)} scans. Wrote {arguments.out}.")


def _learn(bags: list[Path], config: Config, terrain_model: Path | None) -> Findings:
    if not terrain_model:
        return learn_views(bags, config)
    # Strides need numba, which views alone never load.
    from ..join import with_terrain
    from ..terrain.model import TerrainModel
    from ..terrain.recordings import read_strides

    model = TerrainModel.load(terrain_model)
    strides = read_strides(bags, config, model.layout)
    return with_terrain(learn_views(bags, config), model, strides)


def _write_views(path: Path, scans: np.ndarray, recordings: list[str]) -> None:
    columns = {name: scans[name] for name in ("stamp", "view", "distance")}
    poses = dict(zip(("x", "y", "yaw"), scans["pose"].T, strict=True))
    write_csv(path, {"recording": np.array(recordings)[scans["recording"]], **columns, **poses})
