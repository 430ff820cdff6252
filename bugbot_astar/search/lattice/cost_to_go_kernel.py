"""The lattice's obstacle heuristic: the cost from a cell to the targets, ignoring headings.

It is Reverse Resumable A* (Silver, 2005): a search out from the targets, which goes only as far as
it is asked to. Costs are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.graph_kernel as graphs

INFINITY = cython.declare(c.Float, math.inf)
ROOT_2 = cython.declare(c.Float, math.sqrt(2))
FIRST_EXPANSIONS = cython.declare(c.Int, 4096)
EXPANSIONS_PER_QUERY = cython.declare(c.Int, 4)
"""It may expand `FIRST_EXPANSIONS` cells, and this many more for each query. A lattice search that
is shut in a room then runs out of states long before this one has crossed the map to it.
"""


@cython.final
@cython.cclass
class CostToGo:
    """An entry of `costs` is 0 if unreached, and else the cost plus 1, negated once final."""

    def __init__(self, graph: graphs.GridGraph) -> None:
        self.graph = graph
        self.queue = queues.BucketQueue()
        self.queue.width = 0.25
        self.costs: c.Floats = np.zeros(len(graph.levels))
        self.touched: c.Ints = np.empty(1024, np.intc)
        self.touched_count = 0
        self.batch: c.Ints = np.empty(1, np.intc)

    def begin(self, cells: c.Ints, costs: c.Floats, aim: c.Int) -> None:
        """Start afresh from targets that cost this much to finish at, towards the cell `aim`."""
        index: c.Int
        for index in range(self.touched_count):
            self.costs[self.touched[index]] = 0
        self.touched_count, self.credit = 0, FIRST_EXPANSIONS
        self.queue.clear()
        self.queue.window_start = self.frontier = 0.0
        self.aim_row, self.aim_column = aim // self.graph.stride, aim % self.graph.stride
        for index in range(cells.shape[0]):
            _reserve_room(self)
            _relax_cell(self, cells[index], costs[index] + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def at_least(self, cell: c.Int) -> c.Float:
        """Return the cell's cost if it is known, and otherwise a lower bound."""
        if self.costs[cell] < 0:
            return max(-self.costs[cell] - 1.0, 0.0)
        return max(self.frontier - _octile_to_aim(self, cell), 0.0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def refined(self, cell: c.Int, enough: c.Float) -> c.Float:
        """Resume the search until the cell's cost is known or is `enough`. Return `at_least`."""
        enough += _octile_to_aim(self, cell)
        self.credit += EXPANSIONS_PER_QUERY
        while self.credit and self.costs[cell] >= 0 and self.frontier < enough:
            if not self.queue.pop(self.batch, 1, INFINITY):
                self.frontier = INFINITY
            elif self.costs[self.batch[0]] > 0:
                self.credit -= 1
                _expand_cell(self, self.batch[0])
        return self.at_least(cell)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _octile_to_aim(field: CostToGo, cell: c.Int) -> c.Float:
    across: c.Float = c.fabs(cell % field.graph.stride - field.aim_column)
    up: c.Float = c.fabs(cell // field.graph.stride - field.aim_row)
    return ROOT_2 * c.fmin(across, up) + c.fabs(across - up)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _expand_cell(field: CostToGo, cell: c.Int) -> c.Int:
    _reserve_room(field)
    spent: c.Float = field.costs[cell]
    field.costs[cell] *= -1
    field.frontier = max(field.frontier, spent - 1 + _octile_to_aim(field, cell))
    here: c.Float = field.graph.rate(cell)
    moves: c.Int = field.graph.moves[cell]
    direction: c.Int
    for direction in range(8):
        other: c.Int = cell + field.graph.offsets[direction]
        if moves >> direction & 1 and field.costs[other] >= 0:
            rate: c.Float = (here + field.graph.rate(other)) / 2
            _relax_cell(field, other, spent + rate * (ROOT_2 if direction & 1 else 1.0))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _relax_cell(field: CostToGo, cell: c.Int, cost: c.Float) -> c.Int:
    """Queue a cell, if this is its cheapest way so far."""
    if field.costs[cell] == 0:
        field.touched[field.touched_count] = cell
        field.touched_count += 1
    elif field.costs[cell] <= cost + 1e-9:
        return 0
    field.costs[cell] = cost
    return field.queue.push_one(cell, cost + _octile_to_aim(field, cell), 0, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _reserve_room(field: CostToGo) -> c.Int:
    """Grow the queue and the list of touched cells, so that a cell's neighbours fit."""
    if field.queue.free_slots() < 8:
        with cython.gil:
            field.queue.grow()
    if field.touched_count + 8 > field.touched.shape[0]:
        with cython.gil:
            field.touched = np.resize(field.touched, 2 * field.touched.shape[0])
    return 0
