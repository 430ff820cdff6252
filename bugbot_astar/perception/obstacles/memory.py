"""The memory of obstacles that stand still, as points in the odometry's frame.

It is a sparse occupancy grid with clamped evidence: echoes mark, and beams that pass through
clear (Thrun, Burgard and Fox, Probabilistic Robotics, chapter 9). Each cell keeps where in it the
echoes fell, so gaps are not rounded to cells.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.models.sensor import REPEATABILITY
from bugbot_astar.perception.beams_kernel import Beams
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.cloud import FlatCloud
from bugbot_astar.perception.obstacles import memory_kernel as kernel
from bugbot_astar.perception.obstacles.memory_kernel import (
    HIGH,
    KIND,
    LOW,
    SEEN_AT,
    SENSOR,
    X,
    Y,
)

MOST_POINTS = 30_000
"""Beyond this many points, those that have been out of view the longest are forgotten."""

ANY_SCAN, ANY_CLOUD = -1, -2
"""The owners of the points from a sensor that does not clear. Any other of its kind clears them."""
NO_IMAGE = NO_HEIGHTS = np.empty((0, 0))

Mask = NDArray[np.bool_]
Heights = NDArray[np.float64]
"""(n, 2): the least and the greatest height of each point in metres, or NaN if it is not known."""


class ObstacleMemory:
    """Holds at most one point for each sensor in each square of side `cell`, in metres.

    A sensor clears only what it saw itself, since another may look at another height.
    """

    def __init__(self, cell: float) -> None:
        self.cell = cell
        self._rows = np.empty((0, len(kernel.COLUMNS)))
        self._table = np.zeros(kernel.TABLE_SIDE**2, np.intc)

    @property
    def points(self) -> Points:
        """Every remembered point, even those that are not believed yet."""
        return self._rows[:, X : Y + 1]

    @property
    def seen_at(self) -> NDArray[np.float64]:
        """When each point was last seen, in seconds."""
        return self._rows[:, SEEN_AT]

    @property
    def heights(self) -> Heights:
        """The heights between which each point was last seen."""
        return self._rows[:, LOW : HIGH + 1]

    @property
    def owners(self) -> NDArray[np.float64]:
        """The number of the sensor that saw each point."""
        return self._rows[:, SENSOR]

    @property
    def is_mapped(self) -> Mask:
        """Which points are echoes of mapped obstacles."""
        is_mapped: Mask = self._rows[:, KIND] == kernel.MAPPED
        return is_mapped

    @property
    def is_presumed(self) -> Mask:
        """Which points were never seen, but lie in the shadow of an echo."""
        is_presumed: Mask = self._rows[:, KIND] == kernel.PRESUMED
        return is_presumed

    def unmapped(self, with_presumed: bool) -> Points:
        """The confirmed points that are not on the map."""
        points = np.empty((len(self._rows), 2))
        return points[: kernel.gather_unmapped(self._rows, with_presumed, points)].copy()

    def within(self, x: float, y: float, distance: float) -> Mask:
        """Which points lie within `distance` metres of (x, y)."""
        return (self._rows[:, X] - x) ** 2 + (self._rows[:, Y] - y) ** 2 < distance**2

    def near(self, body: Clearance, pose: Pose, reach: float) -> tuple[Points, int]:
        """The confirmed points within `reach` metres of a robot, and how many are not on the map.

        Those come first. What is well inside the `body` is forgotten, since nothing can be there.
        """
        points = np.empty((len(self._rows), 2))
        unmapped, count = kernel.gather(self._rows, body, *pose, reach, REPEATABILITY, points)
        return points[:count], unmapped

    def explain_silence(
        self, beams: Beams, ranges: NDArray[np.float64], walls: NDArray[np.float64], now: float
    ) -> NDArray[np.float64] | None:
        """The `ranges` of `beams`, ended at remembered things that no longer echo, if any do not.

        `walls` has the range of the wall that each silent beam should have met, and 0 elsewhere.
        """
        ended = ranges.copy()
        is_any = kernel.explain_silence(self._rows, beams, walls, self.cell, now, ended)
        return ended if is_any else None

    def clear_along(
        self,
        beams: Beams,
        cloud: FlatCloud | None,
        sensor: int,
        reach: float,
        seconds: float,
        now: float,
    ) -> None:
        """Weaken what a scan, `seconds` after that sensor's last, saw through within `reach`."""
        image, height = (
            (cloud.furthest, cloud.view.height) if cloud and cloud.view else (NO_IMAGE, 0)
        )
        shared = ANY_SCAN if image is NO_IMAGE else ANY_CLOUD
        kernel.weaken(self._rows, beams, sensor, shared, self.cell, reach, seconds, image, height)
        self._rows = self._rows[: kernel.prune(self._rows, now)]

    def add(
        self,
        points: Points,
        heights: Heights | None,
        which: Mask,
        is_lone: Mask,
        is_mapped: Mask,
        sensor: int,
        now: float,
        is_presumed: bool = False,
    ) -> None:
        """Mark some of a scan's echoes. One with no neighbour counts only when it is seen again."""
        count = len(self._rows)
        rows = np.empty((count + len(points), len(kernel.COLUMNS)))
        rows[:count] = self._rows
        echoes = points, NO_HEIGHTS if heights is None else heights, which, is_lone, is_mapped
        count = kernel.strengthen(
            rows, count, self._table, self.cell, *echoes, is_presumed, sensor, now
        )
        self._rows = rows[:count]
        if count > MOST_POINTS:
            newest = np.argsort(self.seen_at, kind="stable")[-MOST_POINTS * 9 // 10 :]
            self._rows = self._rows[newest]

    def presume(self, points: Points, heights: Heights | None, sensor: int, now: float) -> None:
        """Count places that were not seen as obstacles."""
        none = np.zeros(len(points), np.bool_)
        self.add(points, heights, ~none, none, none, sensor, now, is_presumed=True)

    def forget(self, which: Mask) -> None:
        """Drop some points."""
        if which.any():
            self._rows = self._rows[~which]

    def trust_over_map(self, which: Mask) -> None:
        """Count some points as unmapped from now on, however near a mapped wall they are."""
        self._rows[which & ~self.is_presumed, KIND] = kernel.IN_THE_WAY
