"""Makes publishers, subscriptions and services, with each topic's quality of service."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from bugbot_astar.ros.runtime.log import logging_failure

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

# A depth of one is what makes the newest message win under a flood.
NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
QUEUED = QoSProfile(depth=10)
TRANSFORMS = QoSProfile(depth=100)
STATIC_TRANSFORMS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HEARTBEAT_PERIOD = 0.1
"""Seconds between the statuses of a driver that is moving the robot, or gives its odometry."""
LOG_PERIOD = 2.0
"""Seconds between two refusals of one topic in the log."""

Callback = Callable[[Any], object]


def optional(module: str, name: str) -> Any:
    """A message, service or action type, or None where this ROS does not have it."""
    try:
        return getattr(import_module(module), name, None)
    except ImportError:
        return None


def advertise(node: Node, kind: type, topic: str, qos: QoSProfile) -> Any:
    """A publisher that gives the executor nothing to wait on."""
    quiet = PublisherEventCallbacks(use_default_callbacks=False)
    with _naming(topic):
        return node.create_publisher(kind, topic, qos, event_callbacks=quiet)


def subscribe(
    node: Node, kind: type, topic: str, callback: Callback, qos: QoSProfile, **options: Any
) -> Any:
    """A subscription whose callback refuses a message by raising a ValueError, which is logged."""
    logged_time = -math.inf

    def receive(message: Any) -> None:
        nonlocal logged_time
        try:
            callback(message)
        except ValueError as error:
            if time.monotonic() - logged_time > LOG_PERIOD:
                logged_time = time.monotonic()
                node.get_logger().error(f"A message on {topic!r} was refused. {error}")

    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    with _naming(topic):
        return node.create_subscription(kind, topic, receive, qos, event_callbacks=quiet, **options)


def poll(
    node: Node, kind: type, topic: str, callback: Callback, qos: QoSProfile, raw: bool = False
) -> Any:
    """A subscription that wakes no thread, for a busy topic. Only `drain` and `take` read it."""
    return subscribe(node, kind, topic, callback, qos, callback_group=POLLED, raw=raw)


def take(subscription: Any, most: int | None = None) -> Iterator[Any]:
    """The messages that wait in a subscription, or so many of them, oldest first."""
    for _ in range(most or subscription.qos_profile.depth):
        if not (taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)):
            return
        yield taken[0]


def drain(subscription: Any, most: int | None = None) -> None:
    """Pass what waits in a subscription to its callback."""
    for message in take(subscription, most):
        subscription.callback(message)


def serve(node: Node, kind: type, name: str, answer: Callable[[Any, Any], Any]) -> Any:
    """A service that replies even if `answer` raises. Other callbacks run while one awaits."""

    async def respond(request: Any, reply: Any) -> Any:
        with logging_failure(f"The service {name!r}"):
            answered = answer(request, reply)
            return await answered if inspect.isawaitable(answered) else answered
        return type(reply)()

    return node.create_service(kind, name, respond, callback_group=ReentrantCallbackGroup())


def is_named(node_name: str) -> bool:
    """Whether the graph knows an endpoint's node. It does not while that is coming or going."""
    return node_name not in ("_NODE_NAME_UNKNOWN_", "_CREATED_BY_BARE_DDS_APP_")


@contextmanager
def _naming(topic: str) -> Iterator[None]:
    try:
        yield
    except NameValidationException as error:
        raise ValueError(f"{topic!r} is not a valid name for a topic.") from error


class _PolledGroup(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


POLLED = _PolledGroup()
