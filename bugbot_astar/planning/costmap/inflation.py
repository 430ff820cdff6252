"""Nav2's inflation rule: the distance from an obstacle blocks a cell, or gives it a cost."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import EPSILON
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE

HIGHEST_COST = 252
HALF_DIAGONAL = math.sqrt(0.5) + 2 * EPSILON


@dataclass(frozen=True)
class Inflation:
    """Gives each distance a level (see `search.grid.layout`). Lengths are in cells.

    An unblocked cell's level is its cost, plus one if it is so near an obstacle that some point of
    it may not be clear. The line check reads both facts from that one byte. For a polygon, `radius`
    is that of its inner circle, and a cell is near if its outer circle may not be clear.
    """

    radius: float
    soft_radius: float
    scaling: float
    overhang: float = 0.0
    """The body's outer radius less its inner radius, which is 0 for a disc."""

    @property
    def near_radius(self) -> float:
        """A cell is near if its centre is within this distance of an obstacle."""
        return self.radius + self.overhang + HALF_DIAGONAL

    def cost_at(self, distances: NDArray[np.float64]) -> NDArray[np.uint8]:
        """The soft cost, 0 to 252, of unblocked cells at these distances."""
        excess = np.where(distances > self.radius + EPSILON, distances - self.radius, 0.0)
        cost = np.floor(HIGHEST_COST * np.exp(-self.scaling * excess))
        reached = (self.radius + excess <= self.soft_radius + EPSILON) & (self.soft_radius > 0)
        return np.where(reached, cost, 0).astype(np.uint8)

    @cached_property
    def first_near_level(self) -> int:
        """Every point of a cell below this level is clear."""
        return int(self.cost_at(np.array(self.near_radius))) + 1

    @cached_property
    def cost_of_level(self) -> NDArray[np.int64]:
        """Each level's cost. A clear leg that clips a blocked cell pays the highest cost there."""
        levels = np.arange(OBSTACLE + 1, dtype=np.int64)
        costs = levels - (levels >= self.first_near_level)
        costs[BLOCKED:] = self.cost_at(np.array(self.radius))
        return costs

    def levels_by_squared_distance(self, farthest: float) -> NDArray[np.uint8]:
        """Return `inflate`'s table, for a map with no cell over `farthest` from an obstacle."""
        faded = (
            self.radius + math.log(HIGHEST_COST + 1) / self.scaling if self.scaling else math.inf
        )
        reach = min(max(self.near_radius, min(self.soft_radius, faded)), farthest)
        distances = np.sqrt(np.arange(int((2 * (reach + EPSILON)) ** 2) + 2)) / 2
        levels: NDArray[np.uint8] = self.cost_at(distances)
        levels += distances < self.near_radius
        levels[distances < self.radius - EPSILON] = BLOCKED
        levels[0] = OBSTACLE
        return levels
