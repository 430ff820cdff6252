"""Publishes a node's status: on its own topic, on /diagnostics and in the log."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.serialization import serialize_message

from bugbot_astar.ros.runtime.clock import Clock
from bugbot_astar.ros.runtime.messages import to_header
from bugbot_astar.ros.runtime.topics import LATCHED, QUEUED, advertise
from bugbot_astar.status import Reason, Status

PERIOD = 0.5
PROGRESS_PERIOD = 5.0
"""Seconds between two lines in the log on a goal that is going well."""
HEALTHY = (Reason.OK, Reason.IDLE, Reason.DRIVING, Reason.ARRIVED)


def id_text(nanoseconds: int) -> str:
    """An id as its stamp, sec.nanosec; empty for none."""
    return f"{nanoseconds // 10**9}.{nanoseconds % 10**9:09d}" if nanoseconds else ""


class StatusPublisher:
    """Give it the status at every tick: it sends each new reason, and else each `period`."""

    def __init__(self, node: Node, clock: Clock, topic: str | None) -> None:
        self._log, self._clock = node.get_logger(), clock
        self._name = node.get_fully_qualified_name()
        self._publisher = topic and advertise(node, DiagnosticStatus, topic, LATCHED)
        self._diagnostics = advertise(node, DiagnosticArray, "/diagnostics", QUEUED)
        self._sent: object = None
        self._logged: object = None
        self._content: object = None
        self._raw = b""
        self._sent_time = self._sent_real_time = -math.inf
        self._diagnosed_time = self._progress_time = -math.inf

    def publish(
        self,
        now: float,
        status: Status,
        goal_id: int = 0,
        figures: Callable[[], Mapping[str, object]] = dict,
        period: float = PERIOD,
    ) -> None:
        # Listeners count silence in simulated time, which may run fast or not at all.
        waited = max(now - self._sent_time, time.monotonic() - self._sent_real_time)
        gist = status.reason, status.active, goal_id
        if gist == self._sent and waited < 0.95 * period:
            return
        is_new = gist != self._sent
        self._sent, self._sent_time, self._sent_real_time = gist, now, time.monotonic()
        values = {"goal_id": id_text(goal_id), "active": str(status.active).lower(), **figures()}
        if self._publisher:
            if (status, values) != self._content:  # a heartbeat is mostly the same again
                self._content = status, values
                self._raw = serialize_message(self._message(status, goal_id, values))
            self._publisher.publish(self._raw)
        if not is_new and time.monotonic() - self._diagnosed_time < 0.9 * PERIOD:
            return
        self._diagnosed_time, line = time.monotonic(), f"{status.reason}: {status.message}"
        if self._diagnostics.get_subscription_count():
            row = self._message(status, goal_id, values)
            row.name, row.message = self._name, line  # Diagnostic tools keep one row for each name.
            header = to_header(self._clock.ros_time(), "")
            self._diagnostics.publish(DiagnosticArray(header=header, status=[row]))
        is_progress = status.reason in HEALTHY and not is_new
        if is_progress and time.monotonic() - self._progress_time < PROGRESS_PERIOD:
            return
        if (line, goal_id) != self._logged:
            self._logged = line, goal_id
            self._progress_time = time.monotonic() if is_progress else -math.inf
            if status.reason in (*HEALTHY, Reason.CANCELLED):
                self._log.info(line)
            else:
                self._log.warning(line)

    def _message(
        self, status: Status, goal_id: int, values: Mapping[str, object]
    ) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=_level(status, goal_id),
            name=str(status.reason),
            message=status.message,
            hardware_id=self._name,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )


def _level(status: Status, goal_id: int) -> object:
    if status.reason in HEALTHY:
        return DiagnosticStatus.OK
    has_failed = status.reason == Reason.FAULT or (goal_id and not status.active)
    is_error = has_failed and status.reason != Reason.CANCELLED
    return DiagnosticStatus.ERROR if is_error else DiagnosticStatus.WARN
