"""The fast path for a start or a goal on free ground: from metres to a cell of the graph.

It is compiled because, on a small map, doing it in Python takes longer than the search.
"""

from typing import Any

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.maps import grid

EPSILON = cython.declare(c.Float, grid.EPSILON)


@cython.final
@cython.cclass
class CellLocator:
    """Finds points of the world on a graph, which lies where `placed`, a `GridMap`, does."""

    graph: graphs.GridGraph
    x: c.Float
    y: c.Float
    cos: c.Float
    sin: c.Float
    area: c.Float

    def __init__(self, graph: graphs.GridGraph, placed: Any) -> None:
        self.graph = graph
        self.x, self.y, self.cos, self.sin = placed.placement
        self.area = placed.resolution * placed.resolution

    def below(self, position: Any, level: c.Int) -> Any:
        """Return the `Endpoint` of (x, y) metres if its cell is below `level`, or else None."""
        dx: c.Float
        dy: c.Float
        try:
            dx, dy = position
        except (TypeError, ValueError, OverflowError):
            return None
        dx, dy = dx - self.x, dy - self.y
        across: c.Float = (self.cos * dx + self.sin * dy) / self.area
        up: c.Float = (self.cos * dy - self.sin * dx) / self.area
        if not (0 <= across + EPSILON < self.graph.columns and 0 <= up + EPSILON < self.graph.rows):
            return None
        row: c.Int = cython.cast(c.Int, up + EPSILON)
        cell: c.Int = (row + 1) * self.graph.stride + cython.cast(c.Int, across + EPSILON) + 1
        return ((across, up), cell, 0.0) if self.graph.levels[cell] < level else None
