"""An inflated map, kept up to date by redoing only what changed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import OCCUPIED, UNKNOWN
from bugbot_astar.planning.changes_kernel import changed_boxes
from bugbot_astar.planning.inflation import HIGHEST_COST, Inflation
from bugbot_astar.planning.inflation_kernel import cells_reached, inflate
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.graph_kernel import Graph
from bugbot_astar.search.layout import BLOCKED, OBSTACLE
from bugbot_astar.search.sight_kernel import Sight

Box = tuple[int, int, int, int]
"""The first row, the row after the last, the first column and the column after the last."""


@dataclass(frozen=True)
class CostRules:
    """All that the graph depends on, besides the cells. Equal rules need no new inflation."""

    inflation: Inflation
    multiplier: float
    lethal_threshold: int
    allow_unknown: bool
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
            settings.lethal_cost_threshold,
            settings.allow_unknown,
            settings.connectivity != "four",
            settings.cut_corners,
        )

    def obstacles(self, cells: NDArray[np.int8]) -> NDArray[np.bool_]:
        """Which cells are obstacles. Read as unsigned, the unknown ones are over any threshold."""
        return (cells if self.allow_unknown else cells.view(np.uint8)) >= self.lethal_threshold


class Costmap:
    """A copy of a map's `cells`, the `graph` that they give, and the line check on it."""

    def __init__(self, cells: NDArray[np.int8], rules: CostRules) -> None:
        rows, columns = cells.shape
        inflation = rules.inflation
        weights = 1 + rules.multiplier * inflation.cost_of_level / HIGHEST_COST
        if inflation.overhang:  # a polygon would rather be where it can turn
            weights[inflation.first_near_level :] += rules.multiplier / 2
        self.cells = cells.copy()
        self.rules = rules
        self.graph = Graph(rows, columns, weights, rules.diagonals, rules.cut_corners)
        self.sight = Sight(self.graph, inflation.radius, inflation.first_near_level)
        self._bordered: NDArray[np.uint8] = np.asarray(self.graph.levels).reshape(rows + 2, -1)
        self.levels = self._bordered[1:-1, 1:-1]
        self._level_at = inflation.levels_by_squared_distance(min(rows, columns) / 2 + 1)
        self._reach = cells_reached(self._level_at)
        self._inflate((0, rows, 0, columns), rules.obstacles(cells))

    def differences(self, cells: NDArray[np.int8]) -> list[Box]:
        """Boxes round the places where a map of the same shape differs from this one."""
        return changed_boxes(self.cells, np.require(cells, np.int8, ["C", "W"]), 2 * self._reach)

    def rewrite(self, cells: NDArray[np.int8], boxes: list[Box]) -> tuple[bool, bool]:
        """Take these boxes from `cells`. Says whether any obstacle came, and whether any went."""
        came = went = False
        for box in boxes:
            window = np.s_[box[0] : box[1], box[2] : box[3]]
            self.cells[window] = cells[window]
            before, after = self.levels[window] == OBSTACLE, self.rules.obstacles(cells[window])
            if (before != after).any():
                came |= bool((after > before).any())
                went |= bool((before > after).any())
                self._inflate(box, after)
        return came, went

    def published(self) -> NDArray[np.int8]:
        """The costs as Nav2 publishes them: 100 occupied, 99 blocked, 1 to 98, 0, -1 unknown."""
        costs = self.rules.inflation.cost_of_level
        values = np.where(costs > 0, 1 + 97 * (costs - 1) // 251, 0).astype(np.int8)
        values[BLOCKED], values[OBSTACLE] = OCCUPIED - 1, OCCUPIED
        # Translating bytes is several times as fast as indexing with NumPy.
        translated = bytearray(self.levels.tobytes()).translate(values.tobytes())
        result = np.frombuffer(translated, np.int8).reshape(self.cells.shape)
        np.copyto(result, UNKNOWN, where=(self.cells < 0) & (self.levels != BLOCKED))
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

    def _inflate(self, box: Box, obstacles: NDArray[np.bool_]) -> None:
        top, bottom, left, right = box
        np.multiply(obstacles, np.uint8(OBSTACLE), out=self.levels[top:bottom, left:right])
        inflate(self.graph, self._level_at, *self._grown(box, self._reach))
        self.graph.update_moves(*self._grown(box, self._reach + 1))

    def _grown(self, box: Box, by: int) -> Box:
        (top, bottom, left, right), (rows, columns) = box, self.cells.shape
        return max(top - by, 0), min(bottom + by, rows), max(left - by, 0), min(right + by, columns)
