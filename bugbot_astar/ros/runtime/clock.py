"""The clock by which a process decides: a steady one, or /clock with `use_sim_time`."""

from __future__ import annotations

import time
from collections.abc import Callable

from rclpy.node import Node

from bugbot_astar.ros.runtime.topics import POLLED, drain

PAUSE_TIME = 0.5
"""Seconds of real time without a tick of /clock, after which the simulation counts as paused."""


class Clock:
    """Tells the time in seconds that never run backwards, even if a simulation is rewound."""

    def __init__(self, node: Node) -> None:
        self.is_simulated = node.get_parameter("use_sim_time").value
        if not isinstance(self.is_simulated, bool):
            raise ValueError(f"use_sim_time must be true or false, not {self.is_simulated!r}.")
        self.is_paused = False
        """Whether simulated time had stood still for PAUSE_TIME, at the last call of `now`."""
        self.on_rewind: Callable[[], object] = lambda: None
        self._ros_clock = node.get_clock()
        self._ticks = poll_clock(node)
        self._reading = self._offset = self._last_stamp = 0
        self._ticked_at = time.monotonic()

    def now(self) -> float:
        if not self.is_simulated:
            return time.monotonic()
        for subscription in self._ticks:
            drain(subscription)
        step = self.ros_time() - self._reading
        if step:
            self._reading, self._ticked_at = self._reading + step, time.monotonic()
        if step < 0:
            self._offset, self._last_stamp = self._offset - step, 0
            self.on_rewind()
        elif self.is_paused:  # a clock that catches up must not use up a waiting task's timeout
            self._offset -= max(step - round(PAUSE_TIME * 1e9), 0)
        self.is_paused = time.monotonic() - self._ticked_at > PAUSE_TIME
        return (self._reading + self._offset) / 1e9

    def ros_time(self) -> int:
        """ROS's own time in nanoseconds, for a message's stamp."""
        return int(self._ros_clock.now().nanoseconds)

    def stamp(self) -> int:
        """`ros_time`, but never 0 and never the same twice running, so that it can be an id."""
        self._last_stamp = max(self.ros_time(), self._last_stamp + 1)
        return self._last_stamp


def poll_clock(node: Node) -> list[object]:
    """Take /clock, a new node's only subscription, from the executor: it may tick at 1 kHz."""
    subscriptions = list(node.subscriptions)
    for subscription in subscriptions:
        subscription.callback_group = POLLED
    return subscriptions
