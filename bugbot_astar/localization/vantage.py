"""Where to go for a better view of the map: the simplest kind of active localization."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.hypotheses.furniture import WIDTH
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.models.sensor import SensorModel

FARTHEST = 4.0
"""Metres. From further off, the robot would be as unsure again by the time that it was back."""
LONGEST_SIGHT = 10.0
"""Metres. Some drivers state no limit."""
BEAMS = np.exp(1j * np.linspace(0, math.tau, 192, endpoint=False))
HALF_SEEN = 3
"""A landmark that so many of the BEAMS meet counts half."""
LANDMARKS_PER_METRE = 0.05
"""What a longer way must gain."""


def best_vantage(
    matcher: Matcher, sensor: SensorModel, pose: Pose, within: float, room: float
) -> tuple[float, float] | None:
    """A place in plain view of `pose` and `within` so many metres, with `room` metres all round
    it, from which the sensor would see more landmarks; or None.

    A landmark is a piece of furniture, or a stretch of wall of that size.
    """
    here, reach = complex(pose.x, pose.y), min(0.9 * sensor.range_max, LONGEST_SIGHT)

    def worth(place: complex) -> float:
        ranges = matcher.cast(Pose(place.real, place.imag), reach * BEAMS, Surfaces())
        if place != here and (ranges < room).any():
            return -math.inf
        ends, landmarks = (place + ranges * BEAMS)[np.isfinite(ranges)], 0.0
        while len(ends):
            others = ends[abs(ends - ends[0]) > WIDTH]
            beams, ends = len(ends) - len(others), others
            landmarks += beams / (beams + HALF_SEEN)
        return landmarks - LANDMARKS_PER_METRE * abs(place - here)

    ways, distances = BEAMS[::12], min(within, FARTHEST) * np.linspace(0.25, 1, 4)[:, None]
    is_open = ~(matcher.cast(pose, ways * FARTHEST, Surfaces()) < distances)
    best = max([here, *(here + ways * distances)[is_open].tolist()], key=worth)
    return None if best == here else (best.real, best.imag)
