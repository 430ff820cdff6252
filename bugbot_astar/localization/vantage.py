"""Where to go for a better view of the map: the simplest kind of active localization."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.hypotheses.furniture import WIDTH
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.models.beam_likelihood import SECTORS
from bugbot_astar.models.sensor import RELIABLE_SHARE, SensorModel

FARTHEST = 4.0
"""Metres. From further off, the robot would be as unsure again by the time that it was back."""
WAYS = np.exp(1j * np.linspace(0, math.tau, 48, endpoint=False))
LANDMARKS_PER_METRE = 0.5
"""What a longer way must gain."""
LONGEST_SIGHT = 10.0
"""Metres. Some drivers state no limit."""


def best_vantage(
    matcher: Matcher, sensor: SensorModel, pose: Pose, within: float, room: float
) -> tuple[float, float] | None:
    """A place in plain view of `pose` and `within` so many metres, with `room` metres all round
    it, from which the sensor would see more landmarks; or None.

    A landmark is a piece of furniture, or a stretch of wall of that size. So is each
    sector of the view that they fill, since a near one is told more surely from its neighbours.
    """
    reach = min(RELIABLE_SHARE * sensor.range_max, LONGEST_SIGHT)

    def landmarks(place: complex) -> float:
        ranges = matcher.cast(Pose(place.real, place.imag), reach * WAYS, Surfaces())
        ends = (place + ranges * WAYS)[np.isfinite(ranges)]
        is_cramped = place != here and (ranges < room).any()
        sectors = SECTORS * len(ends) / len(WAYS)
        return -math.inf if is_cramped else len(np.unique(np.round(ends / WIDTH))) + sectors

    here, ways = complex(pose.x, pose.y), WAYS[::3]
    distances = min(within, FARTHEST) * np.linspace(0.25, 1, 4)[:, None]
    is_open = ~(matcher.cast(pose, ways * FARTHEST, Surfaces()) < distances)
    places = [here, *(here + ways * distances)[is_open].tolist()]
    best = max(places, key=lambda each: landmarks(each) - LANDMARKS_PER_METRE * abs(each - here))
    return None if best == here else (best.real, best.imag)
