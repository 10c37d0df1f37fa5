"""Subscriptions that deliver serialized messages, in one order over all topics.

rclpy's executor spends more on each message than all our own work does, and takes the topics in
turn, which reorders a backlog. So these subscriptions are waited on and emptied directly.
"""

import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_policy_name_from_kind
from rclpy.subscription import Subscription

from ..errors import InputError
from .diagnostics import ERROR, OK, WARN, Diagnostics
from .ordering import Lane, Merger, Message

QUEUE_DEPTH = 5000

TypeListener = Callable[[str, Any], None]


class _EventsOnly(ReentrantCallbackGroup):
    """Leaves a subscription's QoS events to the executor, and its messages to us."""

    def can_execute(self, entity: Any) -> Any:
        return not isinstance(entity, Subscription)


class Input:
    """One topic. A reliable subscription, joined by a best-effort one if a publisher needs it."""

    def __init__(
        self, node: Node, topic: str, needed: bool, latched: bool, on_type: TypeListener | None
    ) -> None:
        self.topic = topic
        self.name = node.resolve_topic_name(topic)
        self.needed = needed
        self.silence = 2.0  # s without a message before the topic counts as silent
        self.urgent = True  # or else its messages wait until the node wakes for another reason
        self.count = 0
        self.lane = Lane(topic)
        self.subscriptions: list[Subscription] = []
        self._node = node
        self._latched = latched
        self._on_type = on_type
        self._last_heard = time.monotonic()
        self._refused_policy = ""
        self._recent: OrderedDict[tuple[int, bytes], None] = OrderedDict()

    def adopt(self, message_type: Any) -> None:
        if self._on_type:
            self._on_type(self.topic, message_type)
        while self.subscriptions:
            self._node.destroy_subscription(self.subscriptions.pop())
        self._subscribe(message_type, ReliabilityPolicy.RELIABLE)

    def take(self) -> int:
        """Move what has arrived into the lane, and say how many messages that was."""
        before = self.count
        for subscription in self.subscriptions:
            handle = subscription.handle
            with handle:
                while taken := handle.take_message(subscription.msg_type, True):
                    raw, info = taken
                    sent = info["source_timestamp"]
                    if len(self.subscriptions) == 1 or self._is_new((sent, raw)):
                        # Not every middleware records the time of arrival.
                        received = info["received_timestamp"] or sent or time.time_ns()
                        self.lane.add(raw, sent * 1e-9, received * 1e-9)
                        self.count += 1
                        self._last_heard = time.monotonic()
        return self.count - before

    def follow_type(self) -> None:
        """Take up the publishers' type, if it is another than ours."""
        types = [info.topic_type for info in self._node.get_publishers_info_by_topic(self.name)]
        ours = type_name(self.subscriptions[0].msg_type) if self.subscriptions else None
        if not types or ours in types:
            return
        if self._on_type is None:
            raise InputError(f"{self.name} carries {types[0]}, but {ours} is needed. Remap it.")
        self.adopt(message_class(types[0]))

    def is_silent(self, seconds: float | None = None) -> bool:
        return time.monotonic() - self._last_heard > (seconds or self.silence)

    def state(self) -> tuple[bytes, str]:
        if self._refused_policy and self.is_silent():
            return ERROR, (
                f"A publisher of {self.name} has incompatible QoS. "
                f"Change its {self._refused_policy.lower()}."
            )
        expected = self.needed or (self.count and not self._latched)
        if not (expected and self.is_silent()):
            lossy = ", whose best-effort QoS can lose messages" * (len(self.subscriptions) > 1)
            return OK, f"Listening to {self.name}{lossy}."
        if self._node.count_publishers(self.name):
            return WARN, f"{self.name} is silent, though it has a publisher. Check that node."
        return WARN, f"{self.name} is silent: it has no publisher. Start one, or remap the topic."

    def _subscribe(self, message_type: Any, reliability: ReliabilityPolicy) -> None:
        qos = QoSProfile(depth=QUEUE_DEPTH, reliability=reliability)
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL if self._latched else qos.durability
        self.subscriptions.append(
            self._node.create_subscription(
                message_type,
                self.topic,
                lambda _: None,
                qos,
                callback_group=_EventsOnly(),
                event_callbacks=SubscriptionEventCallbacks(incompatible_qos=self._on_incompatible),
                raw=True,
            )
        )

    def _on_incompatible(self, event: Any) -> None:
        policy = qos_policy_name_from_kind(event.last_policy_kind)
        if policy != "RELIABILITY":
            self._refused_policy = policy
        elif len(self.subscriptions) == 1:
            self._subscribe(self.subscriptions[0].msg_type, ReliabilityPolicy.BEST_EFFORT)

    def _is_new(self, key: tuple[int, bytes]) -> bool:
        """A reliable publisher reaches both subscriptions, and must count once."""
        if key in self._recent:
            return False
        self._recent[key] = None
        if len(self._recent) > QUEUE_DEPTH:
            self._recent.popitem(last=False)
        return True


class Inputs:
    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        self._node = node
        self._diagnostics = diagnostics
        self._inputs: list[Input] = []
        self._merger = Merger()
        self._wait_set: Any = None
        self._wait_set_size = 0

    def add(
        self,
        topic: str,
        message_type: Any,
        *,
        needed: bool = True,
        latched: bool = False,
        on_type: TypeListener | None = None,
    ) -> Input:
        """Subscribe. With `on_type`, publishers of any type that it doesn't refuse are followed."""
        try:
            source = Input(self._node, topic, needed, latched, on_type)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{topic!r} is not a valid topic name: {error}") from error
        self._inputs.append(source)
        self._merger.lanes.append(source.lane)
        # Settings for a custom message don't fit the usual type. Its publisher will name its own.
        with suppress(InputError):
            source.adopt(message_type)
        return source

    def wait(self, seconds: float) -> None:
        """Return when an urgent message is ready, or after that long."""
        handles = [s.handle for each in self._inputs if each.urgent for s in each.subscriptions]
        if not handles:
            time.sleep(seconds)
            return
        if len(handles) != self._wait_set_size:
            self._wait_set_size = len(handles)
            context: Any = self._node.context.handle
            self._wait_set = rclpy_implementation.WaitSet(len(handles), 0, 0, 0, 0, 0, context)
        self._wait_set.clear_entities()
        for handle in handles:
            self._wait_set.add_subscription(handle)
        self._wait_set.wait(int(seconds * 1e9))

    def take(self) -> list[Message]:
        count = 0
        # Only a round that finds nothing proves that no earlier message was left behind.
        while count < QUEUE_DEPTH and (taken := sum(source.take() for source in self._inputs)):
            count += taken
        return self._merger.release(time.time())

    def review(self) -> None:
        for source in self._inputs:
            try:
                if not source.count or source.is_silent():
                    source.follow_type()
                level, text = source.state()
            except InputError as error:
                level, text = ERROR, str(error)
            self._diagnostics.report(source.topic, level, text, messages=source.count)


def type_name(message_type: Any) -> str:
    return f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"


def message_class(name: str) -> Any:
    package, *_, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The message type {name} is not installed. Source the workspace that has {package}."
        ) from error
