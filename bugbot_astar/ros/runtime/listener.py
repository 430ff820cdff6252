"""Waits for messages on a fixed set of subscriptions, far more cheaply than rclpy's executor.

That executor builds a new wait set of every service, action and topic, twice for each message.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from bugbot_astar.ros.runtime.topics import POLLED


class Listener:
    """Takes over the subscriptions that are now in the nodes' default groups. They must last."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._subscriptions = [
            each
            for node in nodes
            for each in node.subscriptions
            if each.callback_group is node.default_callback_group
        ]
        for subscription in self._subscriptions:
            subscription.callback_group = POLLED
        self._guard = nodes[0].create_guard_condition(lambda: None, POLLED)
        counts = len(self._subscriptions), 1, 0, 0, 0, 0  # one guard, and no other kind of entity
        self._wait_set = rclpy_implementation.WaitSet(*counts, nodes[0].context.handle)

    def wait(self) -> list[Any]:
        """The subscriptions that have messages, oldest first, once there are any or at `wake`."""
        wait_set = self._wait_set
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._guard.handle)
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(-1)
        ready = wait_set.get_ready_entities("subscription")
        return [each for each in self._subscriptions if each.handle.pointer in ready]

    def wake(self) -> None:
        """End the `wait`, from any thread."""
        self._guard.trigger()
