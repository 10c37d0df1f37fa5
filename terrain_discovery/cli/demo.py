"""The `demo` command: a simulated walk, recorded and then treated like any other bag."""

import logging
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config import Config
from ..errors import InputError
from ..report.terrain import write_overview
from ..sim.course import Course
from ..sim.recording import write_bag, write_truth
from ..sim.scenario import Scenario
from ..tables import read_csv, write_csv
from ..terrain.recordings import read_strides
from ..terrain.training import train
from ..terrain.truth import Spans
from .arguments import build_parser
from .route import route
from .terrain import names_from_spans, write_results
from .views import learn

_LAPS = 3
_BAG = "demo_walk"
_RESULTS = (
    *("terrain_model.npz", "labels.csv", "terrain_map.csv", "summary.json"),
    *("report.html", "demo.png", "views"),
)

_log = logging.getLogger(__name__)


def demo(arguments: Namespace, config: Config) -> None:
    out = arguments.out.absolute()
    bag, truth, poses = (out / f"{_BAG}{end}" for end in ("", ".truth.csv", ".poses.csv"))
    if not truth.exists() and (taken := [n for n in (_BAG, *_RESULTS) if (out / n).exists()]):
        raise InputError(
            f"{out} holds {', '.join(taken)}, which the demo did not make and would replace. "
            "Give another folder with --out."
        )
    _log.info(f"Walking a simulated hexapod {_LAPS} times round a loop over five grounds.")
    _record(bag, truth, poses)
    _log.info(f"Recorded {bag}. The true grounds and poses only score and name what follows.")

    strides, spans = read_strides([bag], config), Spans.read(truth)
    training = train(strides, config.terrain)
    terrains = training.model.renamed(names_from_spans(training.model, strides, spans))
    training = replace(training, model=terrains)
    write_results(out, [bag], config, training, strides, spans.names_of(strides))
    write_overview(out / "demo.png", terrains, strides)

    parse = build_parser().parse_args
    model, views = out / "terrain_model.npz", out / "views"
    options = f"--truth={poses}", f"--terrain-model={model}", f"--out={views}"
    learn(parse(["views", "learn", str(bag), *options]), config)

    _log.info("A route through the views, for a quarter of a lap:")
    seen = [
        each for each in read_csv(views / "views.csv", ("view",)).columns["view"] if each != "-1"
    ]
    ends = seen[0], seen[len(seen) // (4 * _LAPS)]
    route(parse(["views", "route", str(views / "view_model.npz"), *ends]), config)

    print(f"Report: {out / 'report.html'}")


def _record(bag: Path, truth: Path, poses: Path) -> None:
    course = Course(Scenario())
    walk = course.walk(_LAPS)
    write_truth(truth, walk)
    x, y, yaw = walk.poses.T
    write_csv(poses, {"stamp": walk.tick_stamps, "x": x, "y": y, "yaw": yaw})
    bag.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=bag.parent) as scratch:  # rosbags writes only to a new folder
        fresh = Path(scratch) / bag.name
        write_bag(fresh, walk, course.scans(walk))
        for file in fresh.iterdir():
            file.replace(bag / file.name)
