"""Forwards the package's Python log, tracebacks included, to a node's ROS log."""

from __future__ import annotations

import logging
import math
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.node import Node

LOG = logging.getLogger("bugbot_astar")
REPEAT_PERIOD = 5.0
"""Seconds between two entries for one failure, which may recur at every tick."""


class NodeLogHandler(logging.Handler):
    """Add it to `LOG`. Any thread may then log."""

    def __init__(self, node: Node) -> None:
        super().__init__(logging.WARNING)
        self._logger = node.get_logger()
        self._logged_times: dict[object, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        frames = traceback.walk_tb(record.exc_info[2] if record.exc_info else None)
        kind = record.pathname, record.lineno, *((frame.f_code, line) for frame, line in frames)
        if time.monotonic() - self._logged_times.get(kind, -math.inf) < REPEAT_PERIOD:
            return
        self._logged_times[kind] = time.monotonic()
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        else:
            self._logger.warning(self.format(record))


@contextmanager
def logging_failure(what: str) -> Iterator[None]:
    """Log an exception and go on, in work that driving does not depend on."""
    try:
        yield
    except Exception:
        LOG.exception("%s failed.", what)
