"""Any-angle search by Lazy Theta* (Nash, Koenig and Tovey, 2010).

It checks line of sight only for the cells that it expands, and weighs each segment by the costs
that it crosses.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.astar_kernel as astar
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.sight_kernel as sights
from bugbot_astar.search.grid import layout

STRAIGHT = cython.declare(c.Float, layout.STRAIGHT)
# Costs are rounded, so a leg that merely continues another may seem this much dearer, in cells.
COST_ROUNDING = cython.declare(c.Float, 1e-5)


@cython.final
@cython.cclass
class LazyThetaStar(astar.GridAStar):
    """A* in which a cell's parent may be any cell in its line of sight."""

    sight: sights.LineOfSight
    parents: c.Ints

    def __init__(self, graph: graphs.GridGraph, sight: sights.LineOfSight) -> None:
        astar.GridAStar.__init__(self, graph)
        self.sight = sight
        self.parents = np.empty(len(graph.levels), np.intc)

    def configure(self, heuristic: object, weight: float, bound: float) -> None:
        """Configure it as `GridAStar`, except that no cell is expanded twice."""
        astar.GridAStar.configure(self, heuristic, weight, bound)
        self.reopen = False

    def route(self) -> c.Route:
        """Return the path's corners as (row, column), from start to goal, and its cost in cells."""
        cell: c.Int = self.reached
        self.goal_reached, parents = cell, [cell]
        while self.parents[cell] != cell:
            cell = self.parents[cell]
            parents.append(cell)
        cells = np.column_stack(np.divmod(parents[::-1], self.graph.stride)).astype(np.intc) - 1
        return cells, self.sight.path_cost(np.ascontiguousarray(cells[:, ::-1] + 0.5))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(0)
    def choose_parent(self, cell: c.Int, cost: c.Word) -> c.Word:
        """Take the best of the cell's expanded neighbours and their parents. Return its new g."""
        self.parents[cell] = cell
        best: c.Word = cost
        tried: c.Int = cell
        direction: c.Int
        for direction in range(8):
            neighbour: c.Int = cell + self.graph.offsets[direction]
            if not self.graph.moves[cell] >> direction & 1:
                continue
            spent: c.Word = self.cost_to(neighbour)
            if spent >= cost:
                continue
            stepped: c.Word = spent + self.graph.step(cell, direction)
            if stepped < best or (stepped == best and self.parents[cell] == cell):
                best, self.parents[cell] = stepped, neighbour
            corner: c.Int = self.parents[neighbour]
            if corner == tried:
                continue
            tried = corner
            budget: c.Float = (cython.cast(c.Float, best) - self.cost_to(corner)) / STRAIGHT
            leg: c.Float = _segment_cost(self, corner, cell, budget + COST_ROUNDING)
            if leg <= budget + COST_ROUNDING:
                best = min(best, self.cost_to(corner) + cython.cast(c.Word, leg * STRAIGHT))
                self.parents[cell] = corner
        if self.recorder is not None:
            self.recorder.on_reparent(cell, self.parents[cell], best)
        return best


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _segment_cost(search: LazyThetaStar, one: c.Int, other: c.Int, budget: c.Float) -> c.Float:
    """Return the cost of the segment between two cells, or else something over `budget`."""
    stride: c.Int = search.graph.stride
    ax: c.Float = one % stride - 0.5
    ay: c.Float = one // stride - 0.5
    bx: c.Float = other % stride - 0.5
    by: c.Float = other // stride - 0.5
    length: c.Float = c.sqrt((bx - ax) * (bx - ax) + (by - ay) * (by - ay))
    return length if length > budget else search.sight.cost(ax, ay, bx, by, budget)
