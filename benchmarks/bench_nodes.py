"""The nodes as real processes: start-up, CPU beside empty callbacks, and latency. Linux only."""

import math
import os
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks import harness

sys.path.append(str(Path(__file__).parents[1] / "test"))

from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, Int32
from support.ros import Ros, wait_until
from support.terrain_nodes import TerrainNodes, between, shifted, walk_messages

from terrain_discovery.nodes.messages import to_stamp
from terrain_discovery.sim.course import Course
from terrain_discovery.sim.recording import messages, write_bag
from terrain_discovery.sim.scenario import TICK, Scenario
from terrain_discovery.sim.walk import simulate

GROUNDS = ("linoleum", "grass", "snow")
CPU_SECONDS = 8
LASER_RATES = ((10, 100), (40, 0), (40, 100), (40, 1000))  # Hz, of scans and of odometry
LATENCY_LAPS = 4  # for about 1,000 results
SETTLING = 5  # results left out after time jumps, which the cutter first has to confirm
EMPTY_NODE = """
import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState, LaserScan
from std_msgs.msg import Float32MultiArray
rclpy.init()
node = rclpy.create_node("empty")
for topic, kind in {TOPICS}:
    node.create_subscription(kind, topic, lambda _: None, 5000, raw=True)
node.get_logger().info("Ready.")
rclpy.spin(node)
"""
BODY_TOPICS = (
    '[("imu/data", Imu), ("joint_states", JointState), ("odom", Odometry), '
    '("motor_currents", Float32MultiArray)]'
)
LASER_TOPICS = '[("scan", LaserScan), ("odom", Odometry)]'


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        walks = {
            rate: simulate(Scenario(duration=seconds, grounds=GROUNDS, rate=rate))
            for rate, seconds in ((100, 200), (1000, 60))
        }
        models = {rate: _terrain_model(folder / str(rate), walk) for rate, walk in walks.items()}
        walking = {rate: walk_messages(walk) for rate, walk in walks.items()}
        scans = _scans()
        view_model = _view_model(folder, scans)
        _start_up(folder, models[100], view_model)
        rows = [_terrain_cpu(folder, rate, models[rate], walking[rate]) for rate in walks]
        harness.table(
            "CPU in % of a core, beside a node with the same raw subscriptions and empty callbacks",
            ["Input", "Empty node", "Our node", "Ratio", "clustering_node"],
            [*rows, *(_view_cpu(folder, view_model, scans, *rates) for rates in LASER_RATES)],
        )
        harness.table(
            "Latency in ms, from publishing a stride's closing sample or a scan to hearing its ID",
            ["Result", "Training", "Count", "Median", "p99", "Stolen CPU, %"],
            [
                *_terrain_latency(folder, models[100], walking[100]),
                *_view_latency(folder, view_model, scans),
            ],
        )


def _terrain_model(folder, walk):
    folder.mkdir()
    write_bag(folder / "bag", walk)
    harness.command("discover", folder / "bag", "--terrains", 3, "--out", folder)
    return folder / "terrain_model.npz"


def _scans():
    course = Course(Scenario())
    ticks = course.ticks()
    sent = (
        m for _ in range(600) for tick in [next(ticks)] for m in messages(tick, course.scans(tick))
    )
    return [(stamp, topic, LaserScan, raw) for stamp, topic, raw in sent if topic == "scan"]


def _view_model(folder, scans):
    path = folder / "view_model.npz"
    with Ros(folder) as ros:
        node = ros.start("view_node", model_path=path).ready()
        ids = ros.listen("view/id", Int32)
        ros.replay(scans, 50)
        wait_until(lambda: len(ids) == len(scans), "every scan")
        ros.call("view/learn")
        node.wait_for("Training finished").stop()
    return path


def _start_up(folder, terrain_model, view_model):
    rows = []
    with Ros(folder) as ros:
        for name in ("feature_node", "clustering_node", "view_node"):
            model, times = view_model if name == "view_node" else terrain_model, []
            for _ in range(3):
                began = time.perf_counter()
                node = ros.start(name, model_path=model).ready()
                times.append(time.perf_counter() - began)
                node.stop()
            rows.append([name, float(np.median(times))])
    harness.table("Start to ready, warm, median of 3", ["Node", "s"], rows)


def _cpu_seconds(process):
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def _cpu_percent(ros, processes, recorded, rate=1):
    for _, topic, kind, _ in between(recorded, 0, 1):
        ros.publisher(topic, kind, subscribers=2)
    ros.replay(between(recorded, 0, 1), rate)
    before = [_cpu_seconds(process) for process in processes]
    _, seconds = harness.timed(ros.replay, between(recorded, 1, 1 + CPU_SECONDS * rate), rate)
    return [100 * (_cpu_seconds(p) - b) / seconds for p, b in zip(processes, before, strict=True)]


def _terrain_cpu(folder, rate, model, recorded):
    with Ros(folder) as ros:
        empty = ros.python(EMPTY_NODE.format(TOPICS=BODY_TOPICS)).ready()
        nodes = TerrainNodes(ros, model_path=model)
        base, ours, rest = _cpu_percent(ros, [empty, nodes.feature, nodes.clustering], recorded)
        assert max(nodes.labels) >= 0
    return [f"IMU and joints at {rate} Hz", base, ours, ours / base, rest]


def _view_cpu(folder, model, scans, scan_rate, odom_rate):
    speed = scan_rate * TICK
    times = scans[0][0] + np.linspace(0, 10 * speed, 10 * odom_rate)
    odom = [(t, "odom", Odometry, serialize_message(_odometry(t))) for t in times.tolist()]
    with Ros(folder) as ros:
        empty = ros.python(EMPTY_NODE.format(TOPICS=LASER_TOPICS)).ready()
        node = ros.start("view_node", model_path=model).ready()
        recorded = sorted(scans + odom, key=lambda message: message[0])
        base, ours = _cpu_percent(ros, [empty, node], recorded, speed)
    return [f"Scans at {scan_rate} Hz, odometry at {odom_rate} Hz", base, ours, ours / base, ""]


def _odometry(seconds):
    return Odometry(header=Header(stamp=to_stamp(seconds), frame_id="odom"))


def _latencies(ros, node, topic, laps, service):
    """Each step of a lap is the messages that lead up to a result, and those that complete it."""
    heard = ros.listen(topic, Int32, lambda _: time.perf_counter())
    latencies, trainings = [], node.log.count("Training finished") - 1
    ticks = _machine_ticks()
    for step, (lead, closing) in chain.from_iterable(map(enumerate, laps)):
        if service and node.log.count("Training finished") > trainings:
            trainings += ros.call(service).success
        if lead:
            ros.replay(lead, math.inf)
        time.sleep(0.03)
        before, sent = len(heard), time.perf_counter()
        ros.replay(closing, math.inf)
        wait_until(lambda: len(heard) > before, topic)  # noqa: B023
        if step >= SETTLING:
            latencies.append(1000 * (heard[before] - sent))
    ticks = _machine_ticks() - ticks
    figures = *np.percentile(latencies, [50, 99]), 100 * ticks[-1] / ticks.sum()
    return [topic, "yes" if service else "no", len(latencies), *figures]


def _machine_ticks():
    """Time by its use. The last is what the host of a virtual machine took away."""
    return np.array(Path("/proc/stat").read_text().split()[1:9], float)


def _terrain_latency(folder, model, recorded):
    with Ros(folder) as ros:
        nodes = TerrainNodes(ros, model_path=model, terrains=3)
        ros.replay(recorded, 40)
        nodes.wait_for_stride(recorded[-1][0])
        # The first sample at or after a stride's end is the one that shows that it ended.
        stamps = np.array([message[0] for message in recorded])
        closers = stamps[stamps.searchsorted([float(result["end"]) for result in nodes.results])]
        firsts, lasts = stamps.searchsorted(closers), stamps.searchsorted(closers, "right")
        spans = list(zip([0, *lasts[:-1]], firsts, lasts, strict=True))
        for shift, service in ((1000, ""), (10_000, "terrain/cluster")):
            laps = (shifted(recorded, shift + 1000 * lap) for lap in range(LATENCY_LAPS))
            steps = ([(lap[a:b], lap[b:c]) for a, b, c in spans] for lap in laps)
            yield _latencies(ros, nodes.clustering, "terrain/label", steps, service)


def _view_latency(folder, model, scans):
    with Ros(folder) as ros:
        node = ros.start("view_node", model_path=model).ready()
        for service in ("", "view/learn"):
            yield _latencies(ros, node, "view/id", [[([], [scan]) for scan in 2 * scans]], service)
