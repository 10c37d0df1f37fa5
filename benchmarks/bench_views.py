"""Views: the paper's experiment, two real buildings, and `views learn` beside a plain script.

The node's latency and CPU are in bench_nodes.
"""

import tempfile
from pathlib import Path

import numpy as np

from . import office
from .harness import DATA, command, has_recordings, python, score, table, timed

SEEDS = range(10)
PLAIN_SCRIPT = """
import sys
from pathlib import Path
import numpy as np
from minisom import MiniSom
from rosbags.highlevel import AnyReader

with AnyReader([Path(sys.argv[1])]) as reader:
    wanted = [c for c in reader.connections if c.topic == "/scan"]
    scans = [reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages(wanted)]
ranges = np.array([scan.ranges for scan in scans]).clip(0, 10)
som = MiniSom(10, 10, ranges.shape[1], sigma=2, random_seed=0)
som.random_weights_init(ranges)
som.train(ranges, 10 * len(ranges), random_order=True)
with open(sys.argv[2], "w") as file:
    print("stamp,view", file=file)
    for scan, sample in zip(scans, ranges):
        row, column = som.winner(sample)
        stamp = scan.header.stamp.sec + scan.header.stamp.nanosec / 1e9
        print(f"{stamp},{10 * row + column}", file=file)
"""


def office_row(name, **settings):
    focused, coefficients, views = np.array([office.experiment(s, **settings) for s in SEEDS]).T
    return (
        name,
        focused.mean(),
        focused.min(),
        coefficients.mean(),
        coefficients.min(),
        views.mean(),
    )


def building_rows(name, folder):
    bag, csv = DATA / name, folder / "views.csv"
    learn = ("views", "learn", bag, "--out", folder)
    for method, arguments, runner in [
        ("rosbags and MiniSom, 10 passes", ("-c", PLAIN_SCRIPT, bag, csv), python),
        ("views learn --views 100", (*learn, "--views", 100), command),
        ("views learn", learn, command),
    ]:
        _, seconds = timed(runner, *arguments)
        scores = score("views", csv, DATA / f"{name}.truth.csv")
        yield name, method, scores["views"], 100 * scores["repeat"], 100 * scores["alias"], seconds


def run():
    table(
        f"The paper's office: 10 states, scored on fresh scans, {len(SEEDS)} seeds",
        ["Method", "Focused states", "Fewest", "Uncertainty coefficient", "Least", "Views"],
        (
            office_row(name, **settings)
            for name, settings in [
                ("Paper: raw ranges, online, 5 x 5", office.PAPER),
                ("Paper, with active training", {**office.PAPER, "view_training": "active"}),
                ("Default, 5 x 5", {"views": 25}),
                ("Default, growing", {}),
            ]
        ),
    )
    if has_recordings():
        with tempfile.TemporaryDirectory() as folder:
            names = ("laser_intel", "laser_freiburg")
            table(
                "Real buildings, whole process",
                ["Bag", "Method", "Views", "Repeat, %", "Alias, %", "s"],
                (row for name in names for row in building_rows(name, Path(folder))),
            )
