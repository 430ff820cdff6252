"""A path as a polyline, parameterised by arc length in metres."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry import path_kernel
from bugbot_astar.geometry.pose import Points, as_complex

MAX_PATH_POINTS = 100_000
FARTHEST = 1e9
"""No coordinate may be this many metres or more, since much larger squares overflow."""

Floats = NDArray[np.float64]


class Polyline:
    """Straight steps between `points`. A station is a distance along them. Points may repeat."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self._points = np.array(points, np.float64, order="C")  # as a kernel needs them
        self.steps: NDArray[np.complex128] = np.diff(as_complex(points))
        """The step from each point to the next, as the complex number x + iy."""
        self.stations: Floats = np.append(0.0, np.cumsum(abs(self.steps)))
        self.length = float(self.stations[-1])

    def at(self, stations: ArrayLike) -> Points:
        """Return the points at these stations. One beyond an end gives that end."""
        wanted = np.array(stations, np.float64, ndmin=1).ravel()
        points = np.empty((len(wanted), 2))
        path_kernel.interpolate(self._points, self.stations, wanted, points)
        return points

    def nearest(
        self, x: float, y: float, first: float, last: float, slack: float = 0.0
    ) -> tuple[float, float]:
        """The station of the nearest point between two stations, and the distance to it.

        The earliest that is within `slack` of the nearest wins, so that a loop is not skipped.
        """
        station, distance = path_kernel.nearest(
            self._points, self.stations, x, y, first, last, slack
        )
        return station, distance


def checked_path(points: ArrayLike) -> Points:
    """The x and y of each of a caller's points, or a ValueError that says what is wrong."""
    try:
        given = np.array(points, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError("A path must be rows of numbers: (x, y) in metres.") from None
    if given.ndim != 2 or given.shape[1] != 2 or not len(given):
        raise ValueError(f"A path must be one or more (x, y) points, not of shape {given.shape}.")
    if len(given) > MAX_PATH_POINTS:
        raise ValueError(f"The path has {len(given):,} points; the limit is {MAX_PATH_POINTS:,}.")
    if not (abs(given) < FARTHEST).all():
        raise ValueError("A path's points must be finite numbers of metres.")
    return given
