"""The obstacle layer: which cells are obstacles, mapped or sensed, and where that has changed.

Lengths are in cells.
"""

from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

OBSTACLE = cython.declare(c.Byte, layout.OBSTACLE)
MIN_STALE_TILE = 16


@cython.final
@cython.cclass
class ObstacleLayer:
    """Keeps the level `OBSTACLE` on a graph's obstacles, and notes the tiles to inflate again.

    `cells` is the map and `sensed` marks the sensed cells; both are this object's to write.
    `lethal` says which values, as unsigned bytes, are obstacles. `reach` is how far one matters.
    """

    graph: graphs.GridGraph
    cells: c.Cells
    sensed: c.Cells
    lethal: c.Bytes
    marks: c.IntPairs
    tile: c.Int
    stale: c.Cells

    def __init__(
        self, graph: graphs.GridGraph, cells: c.Cells, sensed: c.Cells, lethal: c.Bytes, reach: int
    ) -> None:
        self.graph, self.cells, self.sensed, self.lethal = graph, cells, sensed, lethal
        self.marks = np.empty((0, 2), np.intc)
        self.tile = max(reach + 1, MIN_STALE_TILE)
        tiles = (graph.rows - 1) // self.tile + 1, (graph.columns - 1) // self.tile + 1
        self.stale = np.zeros(tiles, np.int8)

    def update_map(self, new: c.Cells) -> Any:
        """Copy in a map of the same shape.

        Return whether any cell changed, whether an obstacle came, and whether one went.
        """
        if new.shape[0] != self.cells.shape[0] or new.shape[1] != self.cells.shape[1]:
            raise ValueError("Only maps of one size can be compared.")
        changed: c.Bool = False
        came: c.Bool = False
        went: c.Bool = False
        row: c.Int
        column: c.Int
        with cython.nogil:
            for row in range(new.shape[0]):
                if not _row_differs(self.cells, new, row):
                    continue
                changed = True
                for column in range(new.shape[1]):
                    if self.cells[row, column] != new[row, column]:
                        before: c.Byte = _is_mapped(self, row, column)
                        self.cells[row, column] = new[row, column]
                        came |= _is_mapped(self, row, column) > before
                        went |= _is_mapped(self, row, column) < before
                        _refresh_cell(self, row, column)
        return changed, came, went

    def update_sensed(self, marks: c.IntPairs) -> None:
        """Replace the sensed cells by these (row, column), which are on the map."""
        old: c.IntPairs = self.marks
        self.marks = marks
        index: c.Int
        for index in range(old.shape[0]):
            self.sensed[old[index, 0], old[index, 1]] = False
        for index in range(marks.shape[0]):
            self.sensed[marks[index, 0], marks[index, 1]] = True
            _refresh_cell(self, marks[index, 0], marks[index, 1])
        for index in range(old.shape[0]):
            _refresh_cell(self, old[index, 0], old[index, 1])

    def stale_boxes(self) -> Any:
        """Return rows of (top, bottom, left, right) that cover the stale tiles, and mark them
        fresh.

        The bottom and the right are exclusive.
        """
        boxes = []
        top: c.Int
        left: c.Int
        for top in range(self.stale.shape[0]):
            for left in range(self.stale.shape[1]):
                if not self.stale[top, left]:
                    continue
                right: c.Int = left + 1
                while right < self.stale.shape[1] and self.stale[top, right]:
                    right += 1
                bottom: c.Int = top
                while bottom < self.stale.shape[0] and _claim_tiles(self, bottom, left, right):
                    bottom += 1
                boxes.append((top, bottom, left, right))
        rows, columns = self.graph.rows, self.graph.columns
        corners = np.array(boxes, np.intc).reshape(-1, 4) * self.tile
        return np.minimum(corners, (rows, rows, columns, columns)).astype(np.intc)

    def clearance(self, x: c.Float, y: c.Float, limit: c.Float) -> float:
        """Return the distance, at most `limit`, to the map's edge or a mapped obstacle."""
        rows: c.Int = self.graph.rows
        columns: c.Int = self.graph.columns
        limit = max(min(limit, x, y, columns - x, rows - y), 0.0)
        least: c.Float = limit * limit
        row: c.Int
        column: c.Int
        for row in range(
            cython.cast(c.Int, y - limit), min(cython.cast(c.Int, y + limit) + 1, rows)
        ):
            up: c.Float = max(c.fabs(row + 0.5 - y) - 0.5, 0.0)
            end: c.Int = min(cython.cast(c.Int, x + limit) + 1, columns)
            for column in range(cython.cast(c.Int, x - limit), end):
                if _is_mapped(self, row, column):
                    across: c.Float = max(c.fabs(column + 0.5 - x) - 0.5, 0.0)
                    least = min(least, across * across + up * up)
        return c.sqrt(least)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_mapped(obstacles: ObstacleLayer, row: c.Int, column: c.Int) -> c.Byte:
    value: c.Byte = obstacles.cells[row, column]
    lethal: c.Byte = obstacles.lethal[value]
    return lethal


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _row_differs(old: c.Cells, new: c.Cells, row: c.Int) -> c.Bool:
    difference: c.Byte = 0
    column: c.Int
    for column in range(old.shape[1]):  # no early exit, so that the compiler vectorises it
        difference |= old[row, column] ^ new[row, column]
    return difference != 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _refresh_cell(obstacles: ObstacleLayer, row: c.Int, column: c.Int) -> c.Void:
    """Make a cell an obstacle or not, as it should be. A change makes the tiles round it stale."""
    cell: c.Int = (row + 1) * obstacles.graph.stride + column + 1
    wanted: c.Bool = _is_mapped(obstacles, row, column) | obstacles.sensed[row, column] != 0
    if wanted == (obstacles.graph.levels[cell] == OBSTACLE):
        return
    obstacles.graph.levels[cell] = OBSTACLE if wanted else 0
    row, column = row // obstacles.tile, column // obstacles.tile
    up: c.Int
    across: c.Int
    for up in range(max(row - 1, 0), min(row + 2, obstacles.stale.shape[0])):
        for across in range(max(column - 1, 0), min(column + 2, obstacles.stale.shape[1])):
            obstacles.stale[up, across] = True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _claim_tiles(obstacles: ObstacleLayer, row: c.Int, left: c.Int, right: c.Int) -> c.Bool:
    """Forget a run of tiles, if every one of them is stale."""
    column: c.Int
    for column in range(left, right):
        if not obstacles.stale[row, column]:
            return False
    for column in range(left, right):
        obstacles.stale[row, column] = False
    return True
