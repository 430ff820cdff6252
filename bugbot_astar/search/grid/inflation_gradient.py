"""Bounds that follow from how inflation costs rise towards obstacles, on any map.

They tighten the heuristic, and tell jump point search how much it may prune.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE, STRAIGHT

GENTLE_RATIO = 1.8
"""While the weights of cells side by side differ by less, a right-angle turn pays only round a
blocked cell. Two diagonal steps first beat two straight ones at a ratio of 2√2 − 1.
"""


@dataclass(frozen=True, eq=False)
class InflationGradient:
    """The least inflation cost of reaching each level from open floor.

    A cell's clearance changes by at most a cell in each cell of travel. So a path between open
    floor and a cell near a wall must pay for every level on the way, wherever it goes.
    """

    climbs: NDArray[np.float64]
    """For each level, the least that a route from open floor costs beyond its length."""
    min_surcharge: float
    """The least weight, less 1, of a level that has a climb."""
    gentle: bool
    """Whether the weights of all cells side by side differ by less than `GENTLE_RATIO`."""

    @classmethod
    def of(cls, level_at: NDArray[np.uint8], weights: NDArray[np.float64]) -> InflationGradient:
        """Derive it from `level_at`, the level at each squared distance in half cells."""
        firsts = np.flatnonzero(np.diff(level_at, prepend=0))  # the table never rises
        ends = np.append(firsts[1:], len(level_at))
        unblocked = level_at[firsts] < BLOCKED
        levels = level_at[firsts][unblocked][::-1]
        nearest = np.sqrt(firsts[unblocked][::-1]) / 2
        farthest = np.sqrt(ends[unblocked][::-1] - 1) / 2
        rates = weights[levels]
        surcharges = np.floor(STRAIGHT / 2 * rates) - STRAIGHT / 2  # of half a straight step

        climbs, gentle = np.zeros(OBSTACLE + 1), True
        for index in range(1, len(levels)):
            gaps = nearest[:index] - farthest[index] - 1e-9
            lengths = np.where(gaps <= 1, 1, np.where(gaps <= math.sqrt(2), 1.414, np.inf))
            steps = lengths * (surcharges[:index] + surcharges[index] + 1e-9)
            climbs[levels[index]] = np.floor((climbs[levels[:index]] + steps).min())
            gentle &= bool(rates[index] < GENTLE_RATIO * rates[:index][gaps <= 1].min())
        least = float(surcharges[climbs[levels] > 0].min(initial=STRAIGHT)) / (STRAIGHT / 2)
        return cls(climbs, least, gentle)
