"""Whether the furniture still stands where the map has it.

A pose can be fitted to any one thing that has moved, however many beams hit it. So each thing
counts once: for the map if it echoes, and against it if beams pass through its place. One that a
rough pose was fitted to counts for the map only as far as the walls and the odometry bear it out.

A `witness` is an estimate that was fitted to the furniture, and a `wary` one was not. Discord
between them is a ground for doubt, but not for choosing the wary one: the wheels may have slipped,
or a tilted scan's floor may have passed for a wall.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, as_complex, clamp
from bugbot_astar.localization.pose_filter import POSITION, Array, PoseFilter, doubt_of

WIDTH = 2.0
"""Metres. The furniture this near to where a beam first met some counts as one thing."""
REMEMBERED, COUNTED = 100, 12
"""Of the things that were seen last, how many are known when met again, and how many count."""
PRIOR = 1.0
"""The log-odds of an up-to-date map, before anything has been seen."""
IN_PLACE, MISSING = 1.5, -4.0
"""The log-odds of an up-to-date map from a thing that is there, or is not."""
GRAZING = 0.1
"""The deviation of the share of beams that pass a thing which is there."""
FEW_BEAMS = 5
"""A thing that so many beams have met counts half. With so many hits it has been found."""
SUREST = 10.0
"""The log-odds go no further either way, since one room says little of the next."""
MOVE = 0.35
"""The standard deviation, in metres each way, by which a thing has moved if the map is old."""
BOTH_WAYS = np.eye(2)


@dataclass
class _Thing:
    hits: int = 0
    passes: int = 0
    most: float = IN_PLACE
    """The most log-odds that it can give."""
    discord: float = 0.0
    """The worst of any scan in which it echoed."""

    @property
    def weight(self) -> float:
        beams = self.hits + self.passes
        return beams / (beams + FEW_BEAMS)

    @property
    def log_odds(self) -> float:
        log_odds = IN_PLACE - (self.passes / (self.hits + self.passes) / GRAZING) ** 2 / 2
        return clamp(log_odds, MISSING, self.most)


class FurnitureRecord:
    """What the beams that met the map's furniture have found."""

    def __init__(self) -> None:
        self.log_odds = PRIOR
        """Those of the furniture's being where it was mapped."""
        self.least_log_odds = PRIOR
        """The same, if all discord is the furniture's fault."""
        self._things: dict[complex, _Thing] = {}

    @property
    def suspicion(self) -> float:
        """The log-odds of an old map that the pose's doubt must allow for.

        A false arrival costs the most, so the prior and one thing that fits are left out.
        """
        return PRIOR + IN_PLACE - self.least_log_odds

    def update(
        self, points: Points, is_hit: NDArray[np.bool_], is_rough: bool, discord: float
    ) -> int:
        """Take the points on the map where beams met furniture, whether each ended there, whether
        the pose was rough, and its `discord_of`. Returns how many things have now been found."""
        place, found, has_met_known = complex(math.inf), [], False
        for point, hit in zip(as_complex(points).tolist(), is_hit.tolist(), strict=True):
            if abs(point - place) > WIDTH:
                place = next((each for each in self._things if abs(point - each) <= WIDTH), point)
                thing = self._things[place] = self._things.pop(place, _Thing())  # now the newest
                has_met_known |= thing.hits >= FEW_BEAMS
            thing.hits, thing.passes = thing.hits + hit, thing.passes + (not hit)
            thing.discord = clamp(discord * hit, thing.discord, SUREST)
            if hit and thing.hits == FEW_BEAMS:
                found.append(thing)
        if found and is_rough and not has_met_known:
            found[0].most = clamp(-discord, 0, IN_PLACE)
        self._things = dict(list(self._things.items())[-REMEMBERED:])
        counted = list(self._things.values())[-COUNTED:]
        total = PRIOR + sum(each.weight * each.log_odds for each in counted)
        least = total - sum(each.weight * each.discord for each in counted)
        self.log_odds, self.least_log_odds = (clamp(x, -SUREST, SUREST) for x in (total, least))
        return len(found)


def discord_of(witness: PoseFilter, wary: PoseFilter, cell: float) -> float:
    """The log-odds that the furniture has moved, from how far apart the two positions are."""
    offset = _offset(wary, witness)

    def surprise(metres: float) -> float:
        covariance = (witness.covariance[:2, :2] + wary.covariance[:2, :2]) + metres**2 * BOTH_WAYS
        distance = offset @ np.linalg.solve(covariance, offset)
        return float(distance + math.log(np.linalg.det(covariance))) / 2

    return surprise(cell) - surprise(math.hypot(cell, MOVE))


def follow(witness: PoseFilter, wary: PoseFilter, found: int) -> None:
    """Correct the wary estimate by furniture in view, of which so many things were just `found`.

    Even what has moved is near its place. So each new thing says a little, and while one is in
    view the position gets no vaguer than that thing's.
    """
    variances, ways = np.linalg.eigh(wary.covariance[:2, :2])
    vaguest = MOVE**2 + (doubt_of(witness.covariance) / 2) ** 2
    gains = np.maximum(1 / vaguest - 1 / variances, found / MOVE**2)
    if gains.any():
        information = ways * gains @ ways.T
        wary.update(POSITION, information, information @ _offset(wary, witness))


def _offset(wary: PoseFilter, witness: PoseFilter) -> Array:
    return np.subtract(witness.pose[:2], wary.pose[:2])
