"""A path as the follower sees it: a line measured in metres from its start."""

from __future__ import annotations

import math
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import clamp

SAME_POINT = 1e-6
"""Metres."""
FARTHEST = 1e9
"""Metres from the origin. Squares of anything much larger overflow."""


class Route:
    """A polyline, and how far along it the robot has come.

    `slack` is the distance in metres within which two stretches count as equally near the robot.
    """

    def __init__(self, points: ArrayLike, slack: float) -> None:
        given = np.array(points, dtype=np.float64)
        if given.ndim != 2 or given.shape[1] != 2 or not len(given):
            raise ValueError(f"A path must be one or more (x, y) points, not shape {given.shape}.")
        if not (np.abs(given) < FARTHEST).all():
            raise ValueError("A path's points must be finite numbers of metres.")
        self.points = _thinned(given, slack / 10)
        self.stations: list[float] = _stations(self.points).tolist()
        """Metres along the route of each point."""
        self.length: float = self.stations[-1]
        self.progress: float = 0.0
        self._slack = slack
        self._corners: list[list[float]] = self.points.tolist()
        self._has_found_robot = False

    def point_at(self, station: float) -> tuple[float, float]:
        """The point that lies `station` metres along; beyond the end, the end."""
        leg = self.leg_at(station)
        x, y = self._corners[leg]
        if station >= self.length:
            return x, y
        next_x, next_y = self._corners[leg + 1]
        part = (station - self.stations[leg]) / (self.stations[leg + 1] - self.stations[leg])
        return x + part * (next_x - x), y + part * (next_y - y)

    def leg_at(self, station: float) -> int:
        """The index of the last point at or before `station`."""
        return max(bisect_right(self.stations, station) - 1, 0)

    def ahead(self) -> NDArray[np.float64]:
        """What is left of the route, as (n, 2) metres."""
        rest = self.points[self.leg_at(self.progress) + 1 :]
        return np.concatenate(([self.point_at(self.progress)], rest))

    def advance(self, x: float, y: float) -> None:
        """Move `progress` to where the robot now is.

        Only the stretch around the last answer is searched, so that where the route crosses
        itself or doubles back the robot keeps to its own part.
        """
        if not self._has_found_robot:
            self.progress = self._earliest_station_near(x, y)
            self._has_found_robot = True
        reach = self._reach(x, y)
        distance, station = self._nearest(x, y, self.progress, self.progress + reach)
        if distance > self._slack:  # A localiser may have put the robot back.
            behind, earlier = self._nearest(x, y, self.progress - reach, self.progress)
            if behind < distance - self._slack:
                station = earlier
        self.progress = station

    def distance_to(self, x: float, y: float) -> float:
        """Metres from a point to the stretch around `progress`."""
        reach = self._reach(x, y)
        return self._nearest(x, y, self.progress - reach, self.progress + reach)[0]

    def _reach(self, x: float, y: float) -> float:
        return 2 * (math.dist((x, y), self.point_at(self.progress)) + self._slack)

    def _earliest_station_near(self, x: float, y: float) -> float:
        """Search the whole route. The earliest of equals wins, so a loop is not skipped."""
        if len(self.points) == 1:
            return 0.0
        legs, offsets = np.diff(self.points, axis=0), (x, y) - self.points[:-1]
        lengths = np.diff(self.stations)
        parts = np.clip((legs * offsets).sum(axis=1) / lengths**2, 0, 1)
        distances = np.hypot(*(offsets - parts[:, None] * legs).T)
        leg = int(np.argmax(distances <= distances.min() + self._slack))
        return float(self.stations[leg] + parts[leg] * lengths[leg])

    def _nearest(self, x: float, y: float, first: float, last: float) -> tuple[float, float]:
        """The distance to, and the station of, the nearest point between two stations."""
        if len(self._corners) == 1:
            return math.dist((x, y), self._corners[0]), 0.0
        final_leg = len(self._corners) - 2
        best = (math.inf, first)
        for leg in range(min(self.leg_at(first), final_leg), min(self.leg_at(last), final_leg) + 1):
            (from_x, from_y), (to_x, to_y) = self._corners[leg : leg + 2]
            start, end = self.stations[leg : leg + 2]
            unit_x, unit_y = (to_x - from_x) / (end - start), (to_y - from_y) / (end - start)
            dx, dy = x - from_x, y - from_y
            station = clamp(start + dx * unit_x + dy * unit_y, max(first, start), min(last, end))
            along = station - start
            best = min(best, (math.hypot(dx - along * unit_x, dy - along * unit_y), station))
        return best


def _stations(points: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.append(0.0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))


def _thinned(points: NDArray[np.float64], spacing: float) -> NDArray[np.float64]:
    """Without repeats, or a finer grain than `spacing`, which would only slow each step."""
    is_kept = np.append(True, np.diff(_stations(points) // spacing) > 0)
    is_kept[-1] = True
    kept = points[is_kept]
    distinct: NDArray[np.float64] = kept[np.append(True, np.diff(_stations(kept)) > SAME_POINT)]
    return distinct
