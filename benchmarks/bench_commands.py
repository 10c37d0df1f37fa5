"""Whole processes: `discover` beside a plain script, long inputs, start-up and the first run."""

import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from terrain_discovery.sim.recording import write_bag
from terrain_discovery.sim.scenario import Scenario

from . import walks
from .harness import measured, table

OURS = ("-m", "terrain_discovery")


def quarter_hours(folder):
    for number in range(4):
        walk = walks.load(
            Scenario(seed=900 + number, duration=900, speed_change=0.1, epoch=1.7e9 + 1e3 * number)
        )
        write_bag(folder / f"bag{number}", walk)
        yield folder / f"bag{number}"


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        hour, out = list(quarter_hours(folder)), folder / "out"
        # The same hour ten times over: reading and cutting cost what new data would.
        ten_hours = [folder / f"copy{number}" for number in range(40)]
        for copy, bag in zip(ten_hours, 10 * hour, strict=True):
            copy.mkdir()
            for file in bag.iterdir():
                os.link(file, copy / file.name)

        def row(name, *arguments, repeats=1):
            runs = [measured(*arguments)[1:] for _ in range(repeats)]
            seconds, megabytes = min(runs)
            return name, seconds, round(megabytes)

        def discover(name, bags, *options, repeats=1):
            result = row(name, *OURS, "discover", *bags, *options, "--out", out, repeats=repeats)
            assert json.loads((out / "summary.json").read_text())["terrains"] == 5
            return result

        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "cache")):
            cold = discover("discover, 15 minutes, compiling", hour[:1])
            warm = discover("discover, 15 minutes", hour[:1])
        plain = ("-m", "benchmarks.plain_terrain", 5, folder / "plain.txt", *hour)
        label = (*OURS, "label", out / "terrain_model.npz", *hour, "--out", folder / "labels.csv")
        table(
            "Whole processes, report included; peak memory is of the largest process",
            ["Command", "s", "Peak MB"],
            [
                row("import numpy", "-c", "import numpy", repeats=5),
                row("--help", *OURS, "--help", repeats=5),
                cold,
                warm,
                row("plain script, 1 hour in 4 bags, 5 terrains", *plain),
                discover("discover, 1 hour, 5 terrains", hour, "--terrains", 5, repeats=2),
                discover("discover, 1 hour, unaided", hour),
                row("label, 1 hour", *label),
                discover("discover, 10 hours, 5 terrains", ten_hours, "--terrains", 5),
                discover("discover, 10 hours, unaided", ten_hours),
            ],
        )
