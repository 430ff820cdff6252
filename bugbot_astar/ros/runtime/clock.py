"""The clock by which a process decides: a steady one, or /clock with `use_sim_time`."""

from __future__ import annotations

import math
import time

from rclpy.node import Node

from bugbot_astar.ros.runtime.topics import POLLED, drain


class Clock:
    """Tells the time in seconds that never run backwards, even if a simulation is rewound."""

    def __init__(self, node: Node) -> None:
        self.is_simulated = node.get_parameter("use_sim_time").value
        if not isinstance(self.is_simulated, bool):
            raise ValueError(f"use_sim_time must be true or false, not {self.is_simulated!r}.")
        self._ros_clock = node.get_clock()
        self._ticks = poll_clock(node)
        self._reading = self._rewound_by = self._last_stamp = 0
        self._ticked_at, self._rewound_at = time.monotonic(), -math.inf

    def now(self) -> float:
        if not self.is_simulated:
            return time.monotonic()
        for subscription in self._ticks:
            drain(subscription)
        reading = self.ros_time()
        if reading != self._reading:
            self._ticked_at = time.monotonic()
            if reading < self._reading:
                self._rewound_by += self._reading - reading
                self._rewound_at, self._last_stamp = self._ticked_at, 0
            self._reading = reading
        return (self._reading + self._rewound_by) / 1e9

    def ros_time(self) -> int:
        """ROS's own time in nanoseconds, for a message's stamp."""
        return int(self._ros_clock.now().nanoseconds)

    def stamp(self) -> int:
        """`ros_time`, but never 0 and never the same twice running, so that it can be an id."""
        self._last_stamp = max(self.ros_time(), self._last_stamp + 1)
        return self._last_stamp

    def fault(self, timeout: float) -> str:
        """A sentence if simulated time has stood still for `timeout` seconds, or just went back."""
        if time.monotonic() - self._rewound_at < timeout:
            return "The simulation clock was rewound; send the goal again."
        if self.is_simulated and time.monotonic() - self._ticked_at > timeout:
            return "The simulation clock is paused: use_sim_time is set, and /clock stands still."
        return ""


def poll_clock(node: Node) -> list[object]:
    """Take /clock, a new node's only subscription, from the executor: it may tick at 1 kHz."""
    subscriptions = list(node.subscriptions)
    for subscription in subscriptions:
        subscription.callback_group = POLLED
    return subscriptions
