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
STAMP_ERROR = 0.08
"""A scan may be this many seconds out, so that a turn blurs the place of a far echo."""
MEMORY_TIME = 120.0
"""A place is forgotten when it has not echoed for this many seconds."""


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
        self._moved_at = -math.inf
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
        sensor = complex(*scan.sensor[:2])
        turn = abs(wrap_angle(scan.sensor.yaw - before.sensor.yaw))
        blur = turn / max(now - before.time, 1e-3) * STAMP_ERROR

        def is_sharp(place: complex) -> bool:
            return blur * abs(place - sensor) < spread / 2

        known = [each for each in self._sightings if now - each.last < MEMORY_TIME]
        if unsure := [each for each in known if not (each.is_still or each.is_left)]:
            places = np.array([each.place for each in unsure])[:, None]
            across = places + np.exp(1j * np.angle(places - sensor)) * (-1j, 0, 1j) * spread
            are_passed = np.reshape(beams.passed_through(as_points(across)), (-1, 3))
            for each in compress(unsure, map(all, are_passed)):
                each.is_left = is_sharp(each.place)
        for place in filter(is_sharp, (echoes @ (1, 1j)).tolist()):
            nearest = min(known, key=lambda each: abs(each.place - place), default=None)
            if nearest and abs(nearest.place - place) < spread:
                nearest.renew(now)
            else:
                known.append(Sighting(place, now, now))
        if len(echoes) and (still := [each.place for each in known if each.is_still]):
            # A glimpse that is next to something still is another part of the same thing.
            known = [
                each
                for each in known
                if each.is_still or all(abs(each.place - place) > 2.5 * spread for place in still)
            ]
        # One place that is left may hold a thin thing that is now between two beams.
        left = [each.place for each in known if each.is_left]
        if any(abs(place - left[0]) > 2 * spread for place in left):
            self._moved_at = max(each.last for each in known if not each.is_still)
        self._sightings = known

    def expect_movers(self, now: float) -> bool:
        """Whether something has lately been seen to move."""
        return now - self._moved_at < MEMORY_TIME

    def glimpse(self, now: float) -> complex | None:
        """A place that has just echoed, where a second look would tell whether things move."""
        for each in () if self.expect_movers(now) else self._sightings:
            if not (each.is_still or each.is_left) and now - each.first < SECOND_LOOK_TIME:
                return each.place
        return None
