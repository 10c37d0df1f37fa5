"""A day in the field: eight simulated hours through the nodes, and kills during saving."""

import sys
import tempfile
from pathlib import Path

from benchmarks import harness

sys.path.append(str(Path(__file__).parents[1] / "test"))

from support.ros import Ros
from support.saving import kills_survived
from support.soak import soak

KILLS = 50


def run():
    with tempfile.TemporaryDirectory() as folder:
        harness.table(
            "kill -9 at random moments during saving",
            ["Kills", "The model loaded", "The buffer was whole"],
            [[KILLS, *kills_survived(folder, KILLS)]],
        )
    with tempfile.TemporaryDirectory() as folder, Ros(folder, time_limit=3600) as ros:
        laps, seconds = harness.timed(soak, ros, hours=8, retrain_laps=30)
    full = [lap for lap in laps if lap.buffer_full]
    rows = []
    for name in ("feature", "clustering"):
        sizes = [getattr(lap, f"{name}_megabytes") for lap in full]
        rows.append([f"{name}_node", sizes[0], max(sizes), 100 * (max(sizes) / sizes[0] - 1)])
    last = laps[-1]
    harness.table(
        f"{last.hours:.0f} h at 25 Hz in {seconds:.0f} s, with dropouts and time jumps: "
        f"{last.strides} strides, {last.labelled} labelled, {last.trainings} trainings, no crash. "
        f"The buffer was full from {full[0].hours:.1f} h.",
        ["Node", "MB when it filled", "Most MB after", "Growth, %"],
        rows,
    )
