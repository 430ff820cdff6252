"""Where a dock is, in the odometry's frame: by the median of its detections, or else by the map.

A median bears the wild poses that tag detectors give now and then, where a low-pass filter does
not. The odometry carries the estimate on when the tag is too near to be seen.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from bugbot_astar.geometry.pose import Pose, as_complex

WINDOW, FEWEST = 2.0, 7
"""The median is of the last so many seconds of detections, but of at least so many."""
WIDEST_TURN = 0.8
"""A detection that is turned by more radians than this from the map's pose is not of this dock."""


class DockEstimate:
    """Takes detections from the time `since`, within `reach` metres of where the dock should be.

    Those within `spread` metres of each other are of one dock.
    """

    def __init__(self, expected: Pose, since: float, reach: float, spread: float) -> None:
        self.pose = expected
        """The docked robot's pose."""
        self.count = 0
        """How many detections it rests on."""
        self.stray: Pose | None = None
        """The newest detection that was too far off, as seen from the expected pose."""
        self._expected, self._since, self._reach, self._spread = expected, since, reach, spread
        self._newest: tuple[float, Pose] | None = None

    def expect(self, expected: Pose, is_unseen: bool = False) -> None:
        """Take the map's newest word, which holds until there is a detection.

        A detected dock that `is_unseen` for long keeps its place on the map, not the odometry's.
        """
        if is_unseen or not self.count:
            self.pose = expected.compose(self._expected.inverse().compose(self.pose))
        self._expected = expected

    def update(self, detections: Iterable[tuple[float, Pose]]) -> None:
        """Take all the recent detections, oldest first, each with its time."""
        recent = [each for each in detections if each[0] >= self._since]
        if not recent or recent[-1] is self._newest:
            return
        self._newest, from_expected, rows = recent[-1], self._expected.inverse(), []
        for time, pose in recent:
            offset = from_expected.compose(pose)
            if math.hypot(*offset[:2]) < self._reach and abs(offset.yaw) < WIDEST_TURN:
                rows.append((time, *offset))
            else:
                self.stray = offset
        if len(rows) < min(self.count, FEWEST) or not rows:
            return
        count = max(sum(row[0] > rows[-1][0] - WINDOW for row in rows), FEWEST)
        offsets = np.array(rows[-count:])[:, 1:]
        # Of several docks in view, take the nearest to the expected pose that is well attested.
        places = as_complex(offsets[:, :2])
        is_same = abs(places - places[:, None]) < self._spread
        support = is_same.sum(axis=1)
        chosen = np.where(2 * support > support.max(), abs(places), np.inf).argmin()
        alike = offsets[is_same[chosen]]
        median = np.median(alike, 0).tolist()
        self.pose = self._expected.compose(Pose(*median))
        self.count = len(offsets)
