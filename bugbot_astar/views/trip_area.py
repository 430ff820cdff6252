"""What a trip's picture and its page share: the ground to show, and the headline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.maps.grid import UNKNOWN, GridMap
from bugbot_astar.views.map_growth import MapGrowth
from bugbot_astar.views.words import count


class TripArea:
    """The `grid` to draw a trip on, and the `points` to keep in view, `also_shown` among them."""

    def __init__(self, trip: Trip, also_shown: Points = NO_POINTS) -> None:
        self.truths = [each.surroundings for each in trip.moments if each.surroundings]
        self.goals = np.reshape([goal[:2] for goal in trip.goals], (-1, 2))
        points = np.concatenate([self.goals, trip.trail, also_shown, *trip.paths])
        self.points = points[np.isfinite(points).all(axis=1)]
        self.knows_truth = not np.array_equal(trip.poses, trip.believed, equal_nan=True)
        self.grid = trip.grid or self._blank_map(trip)
        self.growth = MapGrowth(trip, self.grid) if trip.maps else None
        """How the map grew, if the robot built it."""
        self.true_grids = {id(truth.grid): truth.grid for truth in self.truths if not self.growth}
        """The worlds whose differences from a given map are shown, each under its identity."""

    def _blank_map(self, trip: Trip) -> GridMap:
        """A map that holds the trip, for a robot that had none."""
        if self.truths:
            true = self.truths[0].grid
            return GridMap(np.zeros_like(true.cells), true.resolution, true.origin)
        seen = np.concatenate([[(0, 0)], self.points, *(each.obstacles for each in trip.moments)])
        low, size = seen.min(axis=0) - 0.5, np.ptp(seen, axis=0) + 1
        cell = size.max() / 100
        return GridMap(np.full(np.ceil(size[::-1] / cell).astype(int), UNKNOWN), cell, (*low, 0))


def headline(trip: Trip) -> str:
    """How the trip ended, in a few words."""
    outcome = "Arrived in" if trip.reason == "ARRIVED" else f"{trip.reason} after"
    words = f"{outcome} {trip.duration:.1f} s" if len(trip.times) else str(trip.reason)
    if trip.grid and trip.maps:
        words += f", with {trip.grid.floor_area:,.1f} m² mapped"
    elif math.isfinite(trip.final_error):
        words += f", {trip.final_error * 100:.1f} cm from the goal"
    return words + (f", with {count(len(trip.missed), 'waypoint')} missed" if trip.missed else "")


def at_most(count: int, items: Sequence[Any]) -> list[Any]:
    """Pick about `count` evenly spaced items at most, ending with the last."""
    return [*items[: -1 : math.ceil(len(items) / count) or 1], *items[-1:]]
