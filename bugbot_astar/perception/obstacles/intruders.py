"""Follows the things that may be moving, for a sensor with too few beams to show velocities.

The first is found by a free-space violation (Wang, Thorpe and Thrun, 2003): an echo from ground
that was seen free a moment before. Once one has moved, every new echo is taken for another until
it has stood still. Places are x + iy in the odometry's frame, in metres.
"""

from __future__ import annotations

import cmath
import math
from collections import deque
from dataclasses import dataclass

from bugbot_astar.geometry.pose import Points, as_complex
from bugbot_astar.models.sensor import REPEATABILITY
from bugbot_astar.perception.free_space_kernel import FreeSpaceGrid
from bugbot_astar.perception.obstacles.movers import STANDING_TIME

JUST_BEFORE = 3.0
"""The ground must have been free within this many seconds, too few for the odometry to drift."""
INSIDE = REPEATABILITY * (1 - 0.5j), REPEATABILITY * (1 + 0.5j)
"""Places behind an echo, along and across its beam, that noise does not put outside the thing."""
PROVING_TIME = 1.0
"""With no crowd about, a thing that takes no step in so many seconds was a false alarm."""
UNSEEN_TIME = 1.2
"""A thing is dropped after so many seconds unseen, which are enough to turn and look for it."""
PASSING_TIME, TRAIL = 6.0, 7 * REPEATABILITY
"""For so many seconds a thing is no reason for a detour, nor is what lies within so many metres."""
CROWD_TIME = 60.0
"""A place counts as crowded for so many seconds after something has walked there."""
STEP = 1.5 * REPEATABILITY
WALKING_STEPS = 2
"""A thing walks once it has taken this many steps, each of `STEP` metres or more."""
GATE, GATE_GROWTH = 3 * REPEATABILITY, 0.2
"""Echoes within so many metres of a thing are its own, and so many more each second unseen."""


@dataclass
class Intruder:
    """One track. Times are in seconds."""

    place: complex
    found_at: float
    seen_at: float
    expires: float
    """It counts as standing still from this time, unless it takes another step first."""
    stepped_to: complex
    stepped_at: float
    steps: int = 0


class IntruderTracker:
    """Follows `intruders` through the scans of a sensor of few beams."""

    def __init__(self) -> None:
        self.intruders: list[Intruder] = []
        self._walked_at = -math.inf
        self._standing: deque[complex] = deque(maxlen=32)
        """Where tracks came to rest. A post comes and goes between beams, but in one place."""

    def is_crowded(self, now: float) -> bool:
        """Whether something has lately been seen to walk."""
        return 0 <= now - self._walked_at < CROWD_TIME

    def drop_unseen(self, now: float) -> None:
        """End the tracks that no scan has lately shown."""
        self.intruders = [each for each in self.intruders if 0 <= now - each.seen_at < UNSEEN_TIME]

    def without_passing(self, points: Points) -> Points:
        """The `points`, less those of anything that has only just come, and may soon be gone."""
        for each in self.intruders:
            if each.seen_at - each.found_at < PASSING_TIME:
                points = points[abs(as_complex(points) - each.place) > TRAIL]
        return points

    def observe(
        self, now: float, eye: complex, echoes: list[complex], ground: FreeSpaceGrid
    ) -> None:
        """Take the unmapped echoes of a scan from `eye`, which `ground` has yet to be told of."""
        for intruder in list(self.intruders):
            gate = GATE + GATE_GROWTH * (now - intruder.seen_at)
            if own := [echo for echo in echoes if abs(echo - intruder.place) < gate]:
                echoes = [echo for echo in echoes if echo not in own]
                intruder.place, intruder.seen_at = sum(own) / len(own), now
                self._judge(intruder, eye, ground)
        self.drop_unseen(now)
        is_crowded = self.is_crowded(now)
        for echo in echoes:
            has_come = _was_free(echo, eye, ground, JUST_BEFORE)
            if (has_come or is_crowded) and self._is_new(echo, REPEATABILITY if has_come else GATE):
                expires = now + (STANDING_TIME if is_crowded else PROVING_TIME)
                self.intruders.append(Intruder(echo, now, now, expires, echo, now))

    def _judge(self, intruder: Intruder, eye: complex, ground: FreeSpaceGrid) -> None:
        """Count a step of one that was just seen, or end its track if it has stood long enough."""
        place, now = intruder.place, intruder.seen_at
        # A wall's echoes move too as the robot turns, but they neither take ground nor leave it.
        if abs(place - intruder.stepped_to) > STEP and (
            _was_free(place, eye, ground, JUST_BEFORE)
            or _was_free(intruder.stepped_to, eye, ground, now - intruder.stepped_at)
        ):
            intruder.stepped_to, intruder.stepped_at = place, now
            intruder.expires, intruder.steps = now + STANDING_TIME, intruder.steps + 1
            if intruder.steps >= WALKING_STEPS:
                self._walked_at = now
        elif now > intruder.expires:
            self._standing.append(place)
            self.intruders.remove(intruder)

    def _is_new(self, echo: complex, distance: float) -> bool:
        """Whether an echo is no intruder's, and over `distance` from where any came to rest."""
        return all(abs(echo - each.place) > GATE for each in self.intruders) and all(
            abs(echo - place) > distance for place in self._standing
        )


def _was_free(echo: complex, eye: complex, ground: FreeSpaceGrid, seconds: float) -> bool:
    """Whether the ground just behind an echo has been seen free within so many `seconds`."""
    beam = cmath.rect(1, cmath.phase(echo - eye))
    inside = (echo + beam * offset for offset in INSIDE)
    return all(ground.age_at(each.real, each.imag) < seconds for each in inside)
