"""The memory of obstacles that stand still, as points in the odometry's frame.

It is a sparse occupancy grid with clamped evidence: echoes mark, and beams that pass through
clear (Thrun, Burgard and Fox, Probabilistic Robotics, chapter 9). Each cell keeps where in it the
echoes fell, so gaps are not rounded to cells.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points
from bugbot_astar.perception import memory_kernel as kernel
from bugbot_astar.perception.beams_kernel import Beams
from bugbot_astar.perception.memory_kernel import CONFIRMED, EVIDENCE, KIND, SEEN_AT, SENSOR, X, Y

MOST_POINTS = 30_000
"""Beyond this many points, those that have been out of view the longest are forgotten."""
LONE_EVIDENCE = 1.0
"""The evidence from an echo that has no neighbour, which is too little to confirm it."""

Mask = NDArray[np.bool_]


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
    def is_confirmed(self) -> Mask:
        """Which points have had evidence enough to count as obstacles."""
        return self._rows[:, CONFIRMED] > 0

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

    def within(self, x: float, y: float, distance: float) -> Mask:
        """Which points lie within `distance` metres of (x, y)."""
        return (self._rows[:, X] - x) ** 2 + (self._rows[:, Y] - y) ** 2 < distance**2

    def clear_along(self, beams: Beams, sensor: int, seconds: float, now: float) -> None:
        """Weaken the points that a scan saw through. It came `seconds` after that sensor's last."""
        kernel.weaken(self._rows, beams, sensor, self.cell, seconds)
        self._rows = self._rows[: kernel.prune(self._rows, now)]

    def add(self, points: Points, is_lone: Mask, is_mapped: Mask, sensor: int, now: float) -> None:
        """Mark a scan's echoes. One with no neighbour counts only when it is seen again."""
        evidence = np.where(is_lone, LONE_EVIDENCE, kernel.CONFIRMING_EVIDENCE)
        kinds = np.where(is_mapped, kernel.MAPPED, kernel.UNMAPPED)
        self._merge(points, evidence, kinds, sensor, now)

    def presume(self, points: Points, sensor: int, now: float) -> None:
        """Count places that were not seen as obstacles."""
        self._merge(points, kernel.CONFIRMING_EVIDENCE, kernel.PRESUMED, sensor, now)

    def forget(self, which: Mask) -> None:
        """Drop some points."""
        if which.any():
            self._rows = self._rows[~which]

    def trust_over_map(self, which: Mask) -> None:
        """Count some points as unmapped from now on, however near a mapped wall they are."""
        self._rows[which & ~self.is_presumed, KIND] = kernel.IN_THE_WAY

    def _merge(
        self, points: Points, evidence: ArrayLike, kinds: ArrayLike, sensor: int, now: float
    ) -> None:
        if not len(points):
            return
        echoes = np.zeros((len(points), len(kernel.COLUMNS)))
        echoes[:, X : Y + 1], echoes[:, SEEN_AT], echoes[:, SENSOR] = points, now, sensor
        echoes[:, EVIDENCE], echoes[:, KIND] = evidence, kinds
        rows = np.concatenate((self._rows, echoes))
        count = kernel.strengthen(rows, len(self._rows), len(echoes), self._table, self.cell)
        self._rows = rows[:count]
        if count > MOST_POINTS:
            self._rows = self._rows[
                np.argsort(self.seen_at, kind="stable")[-MOST_POINTS * 9 // 10 :]
            ]
