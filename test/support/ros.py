"""Nodes as real processes, and a real ROS node to talk to them, on a private localhost domain."""

import fcntl
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import ListParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from terrain_discovery.nodes.inputs import message_class
from terrain_discovery.nodes.messages import to_stamp

PATIENCE = 90.0
_LOCALHOST = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
if os.environ.get("ROS_DISTRO") == "humble":
    _LOCALHOST["ROS_LOCALHOST_ONLY"] = "1"


def wait_until(condition, what, seconds=PATIENCE):
    """The first true result of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def bag_messages(path, topics=None):
    """A bag as (seconds, topic, message class, bytes), for `Ros.replay`."""
    with AnyReader([Path(path)]) as reader:
        wanted = [c for c in reader.connections if topics is None or c.topic in topics]
        return [
            (nanoseconds / 1e9, connection.topic, message_class(connection.msgtype), bytes(raw))
            for connection, nanoseconds, raw in reader.messages(wanted)
        ]


def result_values(message):
    """The named values of a stamped result."""
    return {pair.key: pair.value for pair in message.status[0].values}


def _is_answered(client):
    """An answer is dropped if its server has yet to discover the client, so ask again then."""
    answered = threading.Event()
    client.call_async(client.srv_type.Request()).add_done_callback(lambda _: answered.set())
    return answered.wait(3)


class Process:
    def __init__(self, line, env, log_path):
        self._log_path = log_path
        with open(log_path, "wb") as log:
            self.popen = subprocess.Popen(
                line, env=env, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
            )

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def wait_for(self, text, times=1):
        def logged():
            ended = self.popen.poll() is not None
            found = self.log.count(text) >= times
            assert found or not ended, f"ended without saying {text!r}:\n{self.log}"
            return found

        wait_until(logged, f"{text!r} in {self._log_path}")
        return self

    def ready(self):
        return self.wait_for("Ready.")

    def send(self, number):
        """Signal the whole process group, as a terminal does."""
        if self.popen.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, number)

    def group_is_alive(self):
        try:
            os.killpg(self.popen.pid, 0)
        except ProcessLookupError:
            return False
        return True

    def wait(self):
        return self.popen.wait(PATIENCE)

    def stop(self, number=signal.SIGINT):
        self.send(number)
        return self.wait()


class Ros(ExitStack):
    """`with Ros(folder) as ros:` ends all that it started. The folder is ROS_HOME."""

    def __init__(self, folder, time_limit=230):
        super().__init__()
        self.folder = Path(folder)
        self._time_limit = time_limit
        self._started = 0
        self._publishers = {}
        self._statuses = {}
        domain = self._claim_domain()
        # Killed last: the middleware shares memory with them, which a kill can leave half written.
        self._processes = self.enter_context(ExitStack())
        os.environ.update(_LOCALHOST, ROS_LOG_DIR=str(self.folder / "log"))
        self.env = {**os.environ, "ROS_DOMAIN_ID": str(domain), "ROS_HOME": str(self.folder)}
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        self.callback(context.try_shutdown)
        self.node = rclpy.create_node("tester", context=context, enable_rosout=False)
        self.callback(self.node.destroy_node)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self._spin_in_thread(context)

    def start(self, executable, *ros_arguments, **parameters):
        """Start one of our nodes. Follow with `.ready()` to wait for it."""
        pairs = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        code = f"from terrain_discovery.nodes.main import {executable} as main; exit(main())"
        return self.python(code, "--ros-args", *ros_arguments, *pairs)

    def python(self, code, *arguments):
        # The alarm ends the process even if this one is killed first.
        limited = f"import signal; signal.alarm({self._time_limit})\n{code}"
        self._started += 1
        line = [sys.executable, "-c", limited, *map(str, arguments)]
        process = Process(line, self.env, self.folder / f"process_{self._started}.log")
        self._processes.callback(process.stop, signal.SIGKILL)
        return process

    def listen(self, topic, message_type, convert=lambda message: message):
        """A list that fills with the topic's messages. Waits for the topic's publisher."""
        heard = []
        wait_until(lambda: self.node.count_publishers(topic), f"a publisher of {topic}")
        self.node.create_subscription(message_type, topic, lambda m: heard.append(convert(m)), 5000)
        self._be_discovered(self.node.get_publishers_info_by_topic, topic)
        return heard

    def publisher(self, topic, message_type, reliable=True, subscribers=1):
        """The topic's publisher, once that many subscriptions have matched it."""
        if is_new := (topic, reliable) not in self._publishers:
            policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=4000, reliability=policy)
            self._publishers[topic, reliable] = self.node.create_publisher(message_type, topic, qos)
        publisher = self._publishers[topic, reliable]
        wait_until(
            lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber of {topic}"
        )
        if is_new and subscribers:
            self._be_discovered(self.node.get_subscriptions_info_by_topic, topic)
        return publisher

    def replay(self, messages, rate, reliable=True, clock=False):
        """Publish (seconds, topic, class, message or bytes), `rate` times faster than life."""
        kinds = {topic: kind for _, topic, kind, _ in messages}
        publishers = {topic: self.publisher(topic, kinds[topic], reliable) for topic in kinds}
        ticks = self.publisher("/clock", Clock, subscribers=0) if clock else None
        due, before = time.monotonic(), messages[0][0]
        for seconds, topic, _, message in messages:
            due += max(0.0, seconds - before) / rate
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            if ticks and int(seconds * 20) != int(before * 20):
                ticks.publish(Clock(clock=to_stamp(seconds)))
            publishers[topic].publish(message)
            before = seconds

    def call(self, service, service_type=Trigger, request=None):
        client = self.node.create_client(service_type, service)
        wait_until(client.service_is_ready, service)
        future = client.call_async(request or service_type.Request())
        wait_until(future.done, f"an answer from {service}")
        return future.result()

    def diagnostic(self, name, containing=""):
        """Wait until the status of that name, such as "view_node: model", says that."""

        def current():
            status = self._statuses.get(name)
            return status if status and containing in status.message else None

        return wait_until(current, f"{containing!r} from {name}")

    def _be_discovered(self, endpoints_of, topic):
        """Wait until the nodes at the topic's other end know of ours, which nothing reports.

        Endpoints are announced in order, so a node that answers a newer client has seen them.
        """

        def nodes():
            found = {(e.node_namespace.rstrip("/"), e.node_name) for e in endpoints_of(topic)}
            return found - {("", "tester")}

        wait_until(lambda: "UNKNOWN" not in str(nodes()), f"the names of the nodes on {topic}")
        for namespace, name in nodes():
            client = self.node.create_client(ListParameters, f"{namespace}/{name}/list_parameters")
            wait_until(client.service_is_ready, f"the services of {name}")
            wait_until(partial(_is_answered, client), f"an answer from {name}")

    def _on_diagnostics(self, message):
        self._statuses.update({status.name: status for status in message.status})

    def _spin_in_thread(self, context):
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(self.node)
        done = threading.Event()

        def spin():
            while not done.is_set():
                executor.spin_once(timeout_sec=0.1)

        thread = threading.Thread(target=spin, daemon=True)
        thread.start()
        self.callback(executor.shutdown)
        self.callback(thread.join)
        self.callback(done.set)

    def _claim_domain(self):
        """A domain that no other test run on this computer holds."""
        for domain in random.SystemRandom().sample(range(30, 100), 70):
            name = f"terrain_discovery_{os.getuid()}_domain_{domain}.lock"
            lock = self.enter_context(open(Path(tempfile.gettempdir()) / name, "w"))  # noqa: SIM115
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return domain
        raise RuntimeError("every test domain is in use")
