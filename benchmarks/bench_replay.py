"""A recording published to the two terrain nodes, beside `label --causal`; and quiet sensors."""

import csv
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import harness

sys.path.append(str(Path(__file__).parents[1] / "test"))

from std_msgs.msg import Int32
from support.ros import Ros, bag_messages, wait_until
from support.terrain_nodes import TerrainNodes, between

BAG = harness.DATA / "hexapod_three"
STRIDE = 0.8  # s, in that recording


def run():
    if not harness.has_recordings():
        return
    with tempfile.TemporaryDirectory() as name:
        folder, recorded = Path(name), bag_messages(BAG)
        model, labels = folder / "terrain_model.npz", folder / "causal.csv"
        harness.command("discover", BAG, "--terrains", 3, "--out", folder)
        harness.command("label", model, BAG, "--causal", "--out", labels)
        expected = list(csv.DictReader(labels.read_text().splitlines()))
        harness.table(
            f"{BAG.name} over DDS, beside label --causal",
            ["Rate", "Strides offline", "Strides live", "Same end and label"],
            [_replay(folder, model, recorded, rate, expected) for rate in (5, 50)],
        )
        quiet = (["/imu/data"], ["/joint_states"], ["/imu/data", "/joint_states", "/odom"])
        harness.table(
            "In real time, from the last message of a sensor to the label -1",
            ["Silent", "Strides"],
            [_silence(folder, model, recorded, topics) for topics in quiet],
        )


def _replay(folder, model, recorded, rate, expected):
    def keys(rows):
        return {(round(float(row["end"]), 3), row["terrain"]) for row in rows}

    with Ros(folder) as ros:
        nodes = TerrainNodes(ros, model_path=model)
        ros.replay(recorded, rate)
        nodes.wait_for_stride(recorded[-1][0])
        time.sleep(1)
        same = keys(nodes.results) & keys(expected)
        return [f"{rate}x", len(expected), len(nodes.results), len(same)]


def _silence(folder, model, recorded, topics):
    with Ros(folder) as ros:
        nodes = TerrainNodes(ros, model_path=model)
        heard = ros.listen("terrain/label", Int32, lambda m: (m.data, time.perf_counter()))
        ros.replay(between(recorded, 0, 8), 5)
        # The worst moment is just after a stride's end, when its label is freshest.
        end = float(nodes.results[-1]["end"]) - recorded[0][0] + 3 * STRIDE + 0.05
        ros.replay(between(recorded, 8, end), 1)
        went_quiet = time.perf_counter()
        if rest := [m for m in between(recorded, end, end + 3) if m[1] not in topics]:
            ros.replay(rest, 1)
        wait_until(lambda: heard[-1][0] == -1, "no label")
        last = max(index for index, (label, _) in enumerate(heard) if label >= 0)
        return [", ".join(topics), (heard[last + 1][1] - went_quiet) / STRIDE]
