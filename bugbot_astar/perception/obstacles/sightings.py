"""Whether things move nearby, for a sensor that has too few beams to track them.

Such a sensor gets only glimpses of a walker. But what stands still goes on echoing from the same
place, while a walker leaves a string of places that echoed and were then seen to be empty.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bugbot_astar.geometry.pose import Points, as_points, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.perception.beams_kernel import Beams

STILL_TIME = 1.5
"""A thing stands still if it goes on echoing from one place for this many seconds."""
SECOND_LOOK_TIME = 4.0
"""A glimpse is worth a second look for this many seconds."""
LEAST_DRIVING_TIME = 1.5
"""The seconds between two second looks, so that a flickering echo does not hold the robot."""
STAMP_ERROR = 0.07
"""A scan may be this many seconds out, so that a turn blurs the place of a far echo."""
DOUBTING_TIME = 25.0
"""One place that is left makes the robot wary for this many seconds. It may have been a walker's,
or a thin thing's that is now between two beams."""
SHORTEST_STRING = 4
MEMORY_TIME = 120.0
"""A string of them does so for this many seconds, after which any place is forgotten."""


@dataclass
class Sighting:
    """A place, as x + iy in the odometry's frame, that echoed from time `first` until `last`."""

    place: complex
    first: float
    last: float
    is_left: bool = False
    """Whether beams have since passed through it, and on both sides of it."""
    is_still: bool = False

    def renew(self, now: float) -> None:
        """Take another echo from the same place."""
        if self.is_left or now - self.last > SECOND_LOOK_TIME:
            self.first = now
        self.last, self.is_left = now, False
        self.is_still |= now - self.first >= STILL_TIME


class Sightings:
    """The places on open floor that have lately echoed."""

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []
        self._moved_at = self._startled_at = -math.inf
        self._scan: DeskewedScan | None = None

    @property
    def still(self) -> list[complex]:
        """The places at which something has stood still."""
        return [each.place for each in self._sightings if each.is_still]

    def update(self, scan: DeskewedScan, beams: Beams, echoes: Points, spread: float) -> None:
        """Take one scan's echoes. Those within `spread` metres of each other are one place."""
        now, before, self._scan = scan.time, self._scan or scan, scan
        if not (len(echoes) or self._sightings):
            return
        self._sightings = [each for each in self._sightings if now - each.last < MEMORY_TIME]
        turn = abs(wrap_angle(scan.sensor.yaw - before.sensor.yaw))
        blur = STAMP_ERROR * turn / max(now - before.time, 1e-3)
        sharp_range = spread / max(blur, 1e-9)
        self._find_left(scan, beams, sharp_range, spread)
        places = echoes @ (1, 1j)
        for place in places[abs(places - complex(*scan.sensor[:2])) < sharp_range].tolist():
            self._add(now, place, spread)
        self._moved_at = -math.inf
        if sum(each.is_left for each in self._sightings) >= SHORTEST_STRING:
            self._moved_at = max(each.last for each in self._sightings if not each.is_still)

    def expect_movers(self, now: float) -> bool:
        """Whether something has lately been seen to move."""
        return now - self._moved_at < MEMORY_TIME or any(
            each.is_left and now - each.last < DOUBTING_TIME for each in self._sightings
        )

    def glimpse(self, now: float) -> complex | None:
        """A place that has just echoed, where a second look would tell whether things move."""
        if now - self._moved_at < MEMORY_TIME or now - self._startled_at > SECOND_LOOK_TIME:
            return None
        for each in self._sightings:
            if not (each.is_still or each.is_left) and each.last >= self._startled_at:
                return each.place
        return None

    def _find_left(self, scan: DeskewedScan, beams: Beams, reach: float, spread: float) -> None:
        """Look for glimpses that are gone. An older one may only have drifted with the odometry."""
        sensor = complex(*scan.sensor[:2])
        fresh = [
            each
            for each in self._sightings
            if not each.is_still and scan.time - each.last < 2 * SECOND_LOOK_TIME
        ]
        if fresh:
            places = np.array([each.place for each in fresh])[:, None]
            across = places + np.exp(1j * np.angle(places - sensor)) * (-1j, 0, 1j) * spread
            are_passed = np.reshape(beams.passed_through(as_points(across)), (-1, 3))
            for each in compress(fresh, map(all, are_passed)):
                each.is_left |= abs(each.place - sensor) < reach

    def _add(self, now: float, place: complex, spread: float) -> None:
        nearest = min(self._sightings, key=lambda each: abs(each.place - place), default=None)
        if nearest and abs(nearest.place - place) < spread:
            nearest.renew(now)
        else:
            self._sightings.append(Sighting(place, now, now))
        still = self.still  # A glimpse that is next to something still is another part of it.
        self._sightings = [
            each
            for each in self._sightings
            if each.is_still or all(abs(each.place - other) > 2.5 * spread for other in still)
        ]
        is_new = self._sightings[-1].first == now
        if is_new and now - self._startled_at > SECOND_LOOK_TIME + LEAST_DRIVING_TIME:
            self._startled_at = now
