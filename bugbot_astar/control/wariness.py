"""How a robot with a narrow sensor of few beams behaves among things that walk.

It cannot tell where they are going, and loses them as they come alongside. So it stands while one
is near its way. Between times it sets off gently, drives slowly and rounds its bends, so as to
surprise no one whom it has not seen. Lengths are in units of the robot's scale.
"""

from __future__ import annotations

import math
from dataclasses import replace

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.progress import StandstillTimer
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.geometry.pose import Pose

AHEAD = 2.0
"""The length of the stretch of path that is kept clear."""
BERTH, BERTH_BEHIND = 2.0, 1.5
"""The robot stands for what is so near that stretch, beside it or behind it."""
LONGEST_STAND = 30.0
"""After so many seconds in one place, it waits only for what is really in its way."""
PACE = 0.7
"""The share of its top speed that it keeps to."""
GATHERING_TIME = 4.0
"""It speeds up at a rate that would reach its top speed in so many seconds."""
ROUNDING = 0.75
"""It rounds bends over this distance, where there is room."""
LEEWAY = 4.0
"""For that, it may stray this many times as far from its path as usual."""


class Wariness:
    """Says what to stand still for, at each control step of one task."""

    def __init__(self) -> None:
        self._stood = StandstillTimer()

    def passer_by(self, path: ReferencePath, state: ControllerInput) -> complex | None:
        """The nearest intruder to let pass, as x + iy in the odometry's frame."""
        near = [each for each in state.surroundings.intruders if _is_near(each, path, state)]
        self._stood.update(state.pose, state.seconds * bool(near), state.settings.scale, math.inf)
        if not near or self._stood.seconds > LONGEST_STAND:
            return None
        return min(near, key=lambda place: abs(place - complex(*state.pose[:2])))


def wary_limits(state: ControllerInput) -> tuple[Limits, float]:
    """The limits to steer by, and the top speed in m/s. They are the usual ones but in a crowd."""
    limits = state.limits
    if not state.surroundings.is_crowded:
        return limits, limits.speed
    lookaheads = max(ROUNDING * state.settings.scale, limits.lookaheads[0]), limits.lookaheads[-1]
    rounding = replace(limits, lookaheads=lookaheads, leeway=LEEWAY * limits.leeway)
    return rounding, PACE * limits.speed


def wary_speed(state: ControllerInput) -> float:
    """The most m/s for the next command. A sudden start would catch walkers in its blind spots."""
    if not state.surroundings.is_crowded:
        return math.inf
    return math.hypot(*state.velocity[:2]) + state.limits.speed * state.ramp_time / GATHERING_TIME


def _is_near(place: complex, path: ReferencePath, state: ControllerInput) -> bool:
    x, y, _ = state.odom_from_path.inverse().compose(Pose(place.real, place.imag))
    scale = state.settings.scale
    station, distance = path.line.nearest(x, y, path.progress, path.progress + AHEAD * scale)
    return distance < (BERTH if station > path.progress else BERTH_BEHIND) * scale
