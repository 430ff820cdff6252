"""Saves an idle robot from studying the same scan over and over, by frame differencing."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose, has_stirred
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.models.sensor import REPEATABILITY

SETTLING_TIME = 3.0
"""Every scan counts for this many seconds after a change, so that tracks and evidence settle."""
RESTING_PERIOD = 1.0
"""After that, one counts in this many seconds."""
RANGE_CHANGE = 0.04
"""A beam has changed if it differs by this share of its range, and `REPEATABILITY`."""


class StillScene:
    """Watches one sensor's scans for a change."""

    def __init__(self) -> None:
        self._ranges = np.zeros(0)
        """Each beam's last echo, as of the last change."""
        self._pose, self._echoes = Pose(math.nan, math.nan), 0
        self._changed_at = self._counted_at = -math.inf

    def is_repeat(self, now: float, scan: Scan, pose: Pose) -> bool:
        """Whether a scan from a robot at `pose` tells nothing new, and can be skipped."""
        ranges = np.asarray(scan.ranges, np.float64)
        is_echo = (ranges > 0) & (ranges < math.inf)
        echoes = int(np.count_nonzero(is_echo))
        if ranges.shape != self._ranges.shape:
            self._ranges, self._changed_at = np.zeros_like(ranges), math.inf
        if (
            now < self._changed_at
            or has_stirred(self._pose, pose)
            or echoes < self._echoes / 2
            or self._differs(np.where(is_echo, ranges, self._ranges))
        ):
            np.copyto(self._ranges, ranges, where=is_echo)
            self._pose, self._echoes, self._changed_at = pose, echoes, now
        if now - self._changed_at > SETTLING_TIME and now - self._counted_at < RESTING_PERIOD:
            return True
        self._counted_at = now
        return False

    def _differs(self, ranges: NDArray[np.float64]) -> bool:
        """Whether three beams in a row have changed. Specks and edges make fewer flicker."""
        changed = abs(ranges - self._ranges) > REPEATABILITY + RANGE_CHANGE * ranges
        return bool((changed[:-2] & changed[1:-1] & changed[2:]).any())
