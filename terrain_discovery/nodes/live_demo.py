"""The live demo without `ros2 launch`: two laps, then learning, then a scored third lap."""

import argparse
import os
import random
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from ..config import SensorSettings, ViewSettings
from ..errors import InputError
from ..sensors.decoding import Decoder, MessageType, Source
from ..terrain.truth import score
from ..views.model import ViewModel
from ..views.scanners import Imager
from ..views.scores import repeat_and_alias
from .base import RESULT_DEPTH

_LISTENERS = ("feature_node", "clustering_node", "view_node")
_LIFETIME = 1200  # s, after which every node ends by itself


class LiveDemo:
    """Starts the nodes, and keeps their stamped results by topic and stamp."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._stack, self._folder = stack, folder
        self._processes: dict[str, subprocess.Popen] = {}
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._node = rclpy.create_node("live_demo", namespace=f"demo_{os.getpid()}")
        stack.callback(self._node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        stack.callback(self._executor.shutdown)
        self._truth = self._listen("sim/truth")
        self._labels = self._listen("terrain/label_stamped")
        self._views = self._listen("view/id_stamped")
        scans = Source("scans", "scan", MessageType.of_class(LaserScan))
        self._scans = Decoder(SensorSettings(), [scans])
        subscribe = self._node.create_subscription
        subscribe(LaserScan, "scan", lambda m: self._scans.add("scan", m), RESULT_DEPTH, raw=True)
        subscribe(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def run(self, time_scale: float, seed: int) -> None:
        print("Starting the nodes, with no model.")
        for name in _LISTENERS:
            self._start(name, model_path=self._model_path(name))
        self._wait(lambda: {name.split(":")[0] for name in self._statuses} >= set(_LISTENERS))
        self._start("sim_node", time_scale=time_scale, seed=seed)
        for lap in (1, 2):
            print(f"Lap {lap}: walking at {time_scale:g} times real time, and buffering.")
            self._walk_until(lap)
        print("Standing still to learn.")
        self._call("sim/stop")
        for service in ("terrain/cluster", "view/learn"):
            print(f"  {service}: {self._call(service)}")
        self._wait(lambda: self._has_trained("clustering_node") and self._has_trained("view_node"))

        print("Lap 3, a line for each change of label:")
        print(f"  {'time':>6}  {'label':<12}{'confidence':>10}{'view':>6}  true ground")
        self._call("sim/walk")
        began, shown = max(self._truth), None
        while float(_newest(self._truth)["laps"]) < 3:
            self._spin()
            label = _newest(self._labels)
            if float(label["start"]) > began and label["name"] != shown:
                shown = label["name"]
                print(
                    f"  {float(label['end']) - began:4.0f} s  {shown:<12}"
                    f"{float(label['confidence']):10.2f}{_newest(self._views)['view']:>6}  "
                    f"{self._ground_under(label)}"
                )
        self._score_terrain(began)
        self._score_views(began)

    def _score_terrain(self, began: float) -> None:
        labels = [label for label in self._labels.values() if float(label["start"]) > began]
        grounds = np.array([self._ground_under(label) for label in labels])
        found = np.array([int(label["terrain"]) for label in labels])[grounds != ""]
        scores = score(grounds[grounds != ""], found)
        right = round(scores["accuracy"] * scores["coverage"] * len(found))  # -1 counts as wrong
        print(
            f"Terrain: {right} of {len(found)} strides were right ({right / len(found):.0%}), "
            f"with {len(set(found[found >= 0]))} terrains for {len(set(grounds) - {''})} grounds."
        )

    def _score_views(self, began: float) -> None:
        """Lap 2 came before any model, so its scans are matched now."""
        records = Imager(ViewSettings()).push(self._scans.take())
        matched = ViewModel.load(self._model_path("view_node")).match(records["image"])[0]
        seen = {_key(at): view for at, view in zip(records["stamp"], matched, strict=True)}
        seen.update({at: int(each["view"]) for at, each in self._views.items() if at > began})
        rows = np.array(
            [
                (seen[at], float(truth["x"]), float(truth["y"]), float(truth["yaw"]))
                for at, truth in self._truth.items()
                if at in seen and truth["terrain"] and float(truth["laps"]) > 1
            ]
        )
        scores = repeat_and_alias(rows[:, 0], rows[:, 1:])
        print(
            f"Views: {scores['repeat']:.0%} of scans from one place on laps 2 and 3 share a view, "
            f"and {scores['alias']:.1%} of scans over 3 m apart do."
        )

    def _ground_under(self, label: dict[str, str]) -> str:
        middle = (float(label["start"]) + float(label["end"])) / 2
        return self._truth[min(self._truth, key=lambda at: abs(at - middle))]["terrain"]

    def _model_path(self, node: str) -> Path:
        return self._folder / ("views.npz" if node == "view_node" else "terrain.npz")

    def _start(self, name: str, **parameters: Any) -> None:
        line = [sys.executable, "-m", "terrain_discovery.nodes", name, "--ros-args"]
        line += ["-r", f"__ns:={self._node.get_namespace()}"]
        line += [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        with open(self._folder / f"{name}.log", "wb") as log:
            # An alarm survives exec, so no node outlives a demo that was killed outright.
            process = subprocess.Popen(
                line, stdout=log, stderr=log, preexec_fn=lambda: signal.alarm(_LIFETIME)
            )
        self._processes[name] = process
        self._stack.callback(process.wait)  # `with` would give up after 0.25 s on Ctrl-C
        self._stack.callback(process.terminate)

    def _listen(self, topic: str) -> dict[float, dict[str, str]]:
        results = {}

        def keep(message: Any) -> None:
            stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            results[_key(stamp)] = {pair.key: pair.value for pair in message.status[0].values}

        self._node.create_subscription(DiagnosticArray, topic, keep, RESULT_DEPTH)
        return results

    def _on_diagnostics(self, message: Any) -> None:
        ours = self._node.get_namespace()
        self._statuses.update({s.name: s for s in message.status if s.hardware_id == ours})

    def _has_trained(self, node: str) -> bool:
        status = self._statuses[f"{node}: training"]
        if status.level == DiagnosticStatus.ERROR:
            raise InputError(f"{node}: {status.message}")
        return "finished" in status.message

    def _walk_until(self, laps: float) -> None:
        self._wait(lambda: bool(self._truth) and float(_newest(self._truth)["laps"]) >= laps)

    def _call(self, service: str) -> str:
        client: Any = self._node.create_client(Trigger, service)
        self._wait(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self._wait(answer.done)
        response: Any = answer.result()
        if not response.success:
            raise InputError(f"{service} refused: {response.message}")
        return response.message

    def _wait(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._spin()

    def _spin(self) -> None:
        self._executor.spin_once(timeout_sec=0.1)
        for name, process in self._processes.items():
            if process.poll() is not None:
                log = (self._folder / f"{name}.log").read_text(errors="replace")
                raise InputError(f"{name} ended with status {process.returncode}:\n{log}")


def _key(stamp: float) -> float:
    return round(float(stamp), 3)


def _newest(results: dict[float, dict[str, str]]) -> dict[str, str]:
    return results[next(reversed(results))]


def _isolate(folder: str) -> None:
    """Keep the simulated sensors away from any real robot's nodes, and from its models."""
    domains = [str(n) for n in range(215, 232) if str(n) != os.environ.get("ROS_DOMAIN_ID")]
    os.environ.update(ROS_DOMAIN_ID=random.choice(domains), ROS_HOME=folder, ROS_LOG_DIR=folder)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS="")
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.live_demo", description=__doc__)
    parser.add_argument("--time-scale", type=float, default=8.0, help="multiple of real time")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same ground")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            folder = stack.enter_context(TemporaryDirectory(prefix="terrain_discovery_"))
            _isolate(folder)
            rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
            stack.callback(rclpy.shutdown, uninstall_handlers=False)
            LiveDemo(stack, Path(folder)).run(arguments.time_scale, arguments.seed)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0


if __name__ == "__main__":
    sys.exit(main())
