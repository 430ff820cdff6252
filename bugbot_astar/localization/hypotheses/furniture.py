"""Whether the furniture still stands where the map has it.

A pose can be fitted to any one thing that has moved, however many beams hit it. So each thing
counts once: for the map if it echoes, and against it if beams pass through its place.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points

WIDTH = 1.2
"""Metres. The furniture this near to where a beam first met some counts as one thing."""
REMEMBERED = 12
"""How many things count, of those that were seen last."""
IN_PLACE, MISSING = 1.5, -4.0
"""The log-odds of an up-to-date map from a thing that is there, or is not."""
FEW_BEAMS = 5.0
"""A thing that so many beams have met counts half."""


class FurnitureRecord:
    """What the beams that met the map's furniture have found."""

    def __init__(self) -> None:
        self.log_odds = 0.0
        """Those of the furniture's being where it was mapped."""
        self._things: dict[complex, tuple[float, float]] = {}  # the hits, and the beams that passed

    def update(self, points: Points, is_hit: NDArray[np.bool_]) -> None:
        """Take the points on the map where beams met furniture, and whether each ended there."""
        place = complex(math.inf)
        for point, hit in zip((points @ (1, 1j)).tolist(), is_hit.tolist(), strict=True):
            if abs(point - place) > WIDTH:
                place = next((each for each in self._things if abs(point - each) <= WIDTH), point)
            hits, passes = self._things.pop(place, (0, 0))
            self._things[place] = hits + hit, passes + (not hit)
        self._things = dict(list(self._things.items())[-REMEMBERED:])
        self.log_odds = sum(
            (IN_PLACE * hits + MISSING * passes) / (hits + passes + FEW_BEAMS)
            for hits, passes in self._things.values()
        )
