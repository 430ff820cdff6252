"""The inflated costmap, which is updated incrementally as the map and the sensed points change."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import EPSILON, OCCUPIED, UNKNOWN, GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.planning.costmap.inflation import HIGHEST_COST, Inflation
from bugbot_astar.planning.costmap.inflation_kernel import (
    inflate,
    inflation_reach,
    translate_levels,
)
from bugbot_astar.planning.costmap.obstacles_kernel import ObstacleLayer
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.bitboard_kernel import Bitboards
from bugbot_astar.search.grid.coarse_kernel import coarsen
from bugbot_astar.search.grid.graph_kernel import GridGraph
from bugbot_astar.search.grid.inflation_gradient import InflationGradient
from bugbot_astar.search.grid.jump_point_kernel import JumpPointSearch
from bugbot_astar.search.grid.layout import BLOCKED, COARSE_SIDE, OBSTACLE
from bugbot_astar.search.grid.sight_kernel import LineOfSight


@dataclass(frozen=True)
class CostRules:
    """All that the graph depends on, besides the cells. Equal rules need no new inflation."""

    inflation: Inflation
    multiplier: float
    wall_rule: WallRule
    diagonals: bool
    cut_corners: bool

    @classmethod
    def of(cls, settings: PlannerSettings, resolution: float) -> CostRules:
        """The rules that these settings give on a map of `resolution` metres."""
        soft_radius, scaling = settings.soft_cost
        body = settings.body
        return cls(
            Inflation(
                (body.inner_radius + settings.footprint_padding) / resolution,
                soft_radius / resolution,
                min(scaling * resolution, 1e12),
                (body.outer_radius - body.inner_radius) / resolution,
            ),
            settings.cost_travel_multiplier,
            settings.wall_rule,
            settings.connectivity != "four",
            settings.cut_corners,
        )

    def weights(self) -> NDArray[np.float64]:
        """What a unit of length costs at each level."""
        weights = 1 + self.multiplier * self.inflation.cost_of_level / HIGHEST_COST
        if self.inflation.overhang:  # a polygon would rather be where it can turn
            weights[self.inflation.first_near_level :] += self.multiplier / 2
        return weights


@lru_cache(maxsize=4)
def _levels(rules: CostRules, farthest: float) -> tuple[NDArray[np.uint8], InflationGradient]:
    level_at = rules.inflation.levels_by_squared_distance(farthest)
    return level_at, InflationGradient.of(level_at, rules.weights())


class Costmap:
    """Owns a copy of a map's `cells`, the `sensed` cells, and the `graph` that the two give.

    `sight` checks line of sight on that graph.
    """

    def __init__(
        self, cells: NDArray[np.int8], rules: CostRules, terrain: NDArray[np.float64] | None = None
    ) -> None:
        rows, columns = cells.shape
        self.cells = cells.copy()
        self.sensed = np.zeros(cells.shape, bool)
        self.has_sensed = False
        self.rules = rules
        self.graph = GridGraph(
            rows, columns, rules.weights(), rules.diagonals, rules.cut_corners, terrain
        )
        self.sight = LineOfSight(
            self.graph, rules.inflation.radius, rules.inflation.first_near_level
        )
        self._bordered: NDArray[np.uint8] = np.asarray(self.graph.levels).reshape(rows + 2, -1)
        self.levels = self.unbordered(self.graph.levels)
        self.terrain = None if terrain is None else self.unbordered(self.graph.terrain)
        self._level_at, self.gradient = _levels(rules, min(rows, columns) / 2 + 1)
        self._bitboards = Bitboards(self.graph)
        self._coarse: Bitboards | None = None
        self._whole = np.array([(0, rows, 0, columns)], np.intc)
        lethal = rules.wall_rule.obstacles(np.arange(256).astype(np.int8)).view(np.uint8)
        self._obstacles = ObstacleLayer(
            self.graph,
            self.cells,
            self.sensed.view(np.int8),
            lethal,
            inflation_reach(self._level_at),
        )
        self.clearance = self._obstacles.clearance
        np.multiply(rules.wall_rule.obstacles(self.cells), np.uint8(OBSTACLE), out=self.levels)
        inflate(self._bitboards, self._level_at, self._whole)

    def suits(self, grid: GridMap) -> bool:
        """Whether `update_map` can take `grid`, given that it has the same resolution."""
        if self.terrain is None or grid.terrain is None:
            return self.terrain is grid.terrain and grid.cells.shape == self.cells.shape
        return np.array_equal(self.terrain, grid.terrain)

    def without_sensed(self) -> Costmap:
        """A new costmap of the mapped obstacles alone."""
        return Costmap(self.cells, self.rules, self.terrain)

    def jump_point_search(self, keep_order: bool = True) -> JumpPointSearch:
        """A new search of the graph, which goes on seeing its changes."""
        return JumpPointSearch(self._bitboards, self.gradient.gentle, keep_order)

    def coarse_search(self) -> JumpPointSearch:
        """The same for blocks of cells, as `coarse_kernel` describes. It knows of no terrain."""
        if self._coarse is None:
            graph = self.graph
            rows, columns = (math.ceil(count / COARSE_SIDE) for count in self.cells.shape)
            blocks = GridGraph(rows, columns, graph.weights, graph.diagonals, graph.cut_corners)
            coarsen(graph, coarse := Bitboards(blocks), self._whole)
            self._coarse = coarse
        return JumpPointSearch(self._coarse, True)

    def distances_of_levels(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each level, the least and the most cells from such a cell's centre to an obstacle."""
        falling, levels = -self._level_at.astype(int), -np.arange(OBSTACLE + 1)
        first, end = (falling.searchsorted(levels, side) for side in ("left", "right"))
        return np.sqrt(first) / 2, np.where(end < len(falling), np.sqrt(end) / 2, np.inf)

    def unbordered(self, values: NDArray[Any]) -> NDArray[Any]:
        """A view of one of the graph's flat arrays by the map's rows and columns."""
        return np.asarray(values).reshape(self.graph.rows + 2, -1)[1:-1, 1:-1]

    def is_unknown(self, where: Any) -> NDArray[np.bool_]:
        """Whether a cell, or each cell of a window, is neither mapped nor sensed."""
        unknown: NDArray[np.bool_] = (self.cells[where] < 0) > self.sensed[where]
        return unknown

    def update_map(self, cells: NDArray[np.int8]) -> tuple[bool, bool, bool]:
        """Take a map of the same shape.

        Return whether any cell changed, whether an obstacle came, and whether one went.
        """
        changed, came, went = self._obstacles.update_map(np.require(cells, np.int8, ["C", "W"]))
        if came or went:
            self._inflate_stale()
        return changed, came, went

    def update_sensed(self, points: NDArray[np.float64]) -> bool:
        """Replace the sensed cells by those that hold these points, which are in cells.

        Return False if that makes no difference to the obstacles.
        """
        places = points[:, ::-1] + EPSILON
        inside = (places >= 0) & (places < self.cells.shape)
        marks = places[inside[:, 0] & inside[:, 1]].astype(np.intc, order="C")
        self.has_sensed = len(marks) > 0
        self._obstacles.update_sensed(marks)
        return self._inflate_stale()

    def published(self) -> NDArray[np.int8]:
        """The costs as Nav2 publishes them: 100 occupied, 99 blocked, 1 to 98, 0, -1 unknown."""
        costs = self.rules.inflation.cost_of_level
        values = np.where(costs > 0, 1 + 97 * (costs - 1) // 251, 0).astype(np.int8)
        values[BLOCKED], values[OBSTACLE] = OCCUPIED - 1, OCCUPIED
        result = self.unbordered(translate_levels(self.graph.levels, values)).copy()
        np.copyto(result, UNKNOWN, where=self.is_unknown(...) & (self.levels != BLOCKED))
        return result

    def around(
        self, point: tuple[float, float], reach: float
    ) -> tuple[NDArray[np.uint8], tuple[int, int]]:
        """The levels within `reach` of a point on the map, and the first one's (column, row).

        Lengths are in cells. The window may include the border, whose row or column is -1.
        """
        reach = min(reach, sum(self.cells.shape))
        left, top = (max(int(coordinate - reach), 0) for coordinate in point)
        right, bottom = (int(coordinate + reach) + 3 for coordinate in point)
        return self._bordered[top:bottom, left:right], (left - 1, top - 1)

    def _inflate_stale(self) -> bool:
        boxes = self._obstacles.stale_boxes()
        if len(boxes):
            inflate(self._bitboards, self._level_at, boxes)
            if self._coarse:
                coarsen(self.graph, self._coarse, boxes)
        return bool(len(boxes))
