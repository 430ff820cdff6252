"""A* and weighted A* on a grid: `best_first`, compiled.

This one loop also runs Dijkstra's, greedy and breadth-first search. It expands cells in the exact
order of their keys, so that it can be followed by hand. `jump_point_kernel` gives that up for
speed, and shares all the rest.

A cell's state is one word: its g plus the search's `base`, its flags and its direction of arrival.
Each search raises the base above all earlier states, so the array is never cleared.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.heuristic_kernel as heuristics
from bugbot_astar.search.grid import layout

MAX_BASE = cython.declare(c.Word, 1 << 57)
NOT_REACHED = cython.declare(c.Word, 1 << 62)
STRAIGHT = cython.declare(c.Float, layout.STRAIGHT)
ASTAR_BUCKET_WIDTH = layout.STRAIGHT / 128
MAX_WEIGHT = 1e12
"""A greater weight would order the queue no differently, and might overflow its keys."""
COLUMN_STEPS = cython.declare(c.Ints, np.array([step[0] for step in layout.DIRECTIONS], np.intc))
ROW_STEPS = cython.declare(c.Ints, np.array([step[1] for step in layout.DIRECTIONS], np.intc))


@cython.cclass
class GridAStar:
    """A reusable search of one graph: `configure`, `begin`, `advance` until done, then `route`.

    Afterwards `reached` is the cell at which it ended, or -1, and the first `expanded` entries of
    `order` are the expanded cells. If it ran in `reverse` that cell is the start, so `route` notes
    the `goal_reached`. A `recorder`, if there is one, notes every step.
    """

    def __init__(self, graph: graphs.GridGraph, keep_order: bool = True) -> None:
        self.graph = graph
        self.queue = queues.BucketQueue()
        self.states: c.Words = np.zeros(len(graph.levels), np.uint64)
        self.order: c.Ints = np.empty(len(graph.levels) if keep_order else 0, np.intc)
        self.trail: c.IntPairs = np.empty((1024, 2), np.intc)
        self.trail_cost = 0.0
        self.recorder: Any = None
        self.reverse = False
        self.base = self.highest_cost = self.expanded = self.reexpanded = self.pushes = 0
        self.configure(heuristics.GridHeuristic(graph.stride, "zero"), 1.0, 1.0)

    def configure(self, heuristic: Any, weight: float, bound: float) -> None:
        """Order the queue by g + `weight`·h. An infinite weight is greedy search, and a weight of
        0 is breadth-first search.

        An expanded cell whose cost improves waits with the key `bound`·g + `weight`·h. That is
        as late as the bound allows, so a weighted search seldom expands a cell twice.
        """
        self.heuristic = heuristic
        self.reopen, self.breadth_first = 0 < weight < math.inf, weight == 0
        g_share, self.h_share = (1.0, min(weight, MAX_WEIGHT)) if weight < math.inf else (0.0, 1.0)
        self.g_shares = [g_share, min(bound if bound < math.inf else max(weight, 1.0), MAX_WEIGHT)]
        self.queue.width = ASTAR_BUCKET_WIDTH * max(self.h_share, 1.0)

    def begin(self, start: c.Int, goals: c.Indices) -> None:
        """Start afresh between unblocked cells."""
        self.queue.clear()
        self.heuristic.set_goals(goals)
        self.restart()
        _push_cell(self, start, start, c.QUEUED, 0.0)

    def touch_memory(self) -> None:
        """Have the system hand over the states' memory now, and not during the first searches."""
        np.asarray(self.states).fill(0)

    def advance(self, steps: c.Int) -> bool:
        """Expand about `steps` cells, without the GIL. Return True once the search has ended."""
        while self.queue.free_slots() < 256:
            self.queue.grow()
        over: c.Bool = False
        with cython.nogil:
            while not over and steps > 0 and self.queue.free_slots() >= 8:
                over = _expand_next(self)
                steps -= 1
        return over

    def route(self) -> c.Route:
        """Return the path's cells as (row, column), from start to goal, and its cost in cells."""
        count: c.Int = _backtrack(self)
        while count > self.trail.shape[0]:
            self.trail = np.empty((2 * count, 2), np.intc)
            count = _backtrack(self)
        route = np.empty((count, 2), np.intc)
        cells: c.IntPairs = route
        step: c.Int
        for step in range(count):
            source: c.Int = step if self.reverse else count - 1 - step
            cells[step, 0], cells[step, 1] = self.trail[source, 0], self.trail[source, 1]
        self.goal_reached = (cells[count - 1, 0] + 1) * self.graph.stride + cells[count - 1, 1] + 1
        return route, self.trail_cost

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def restart(self) -> c.Int:
        """Raise `base` above every earlier state, so that nothing need be cleared."""
        self.base += self.highest_cost + 1
        cell: c.Int
        if self.base > MAX_BASE:
            for cell in range(self.states.shape[0]):
                self.states[cell] = 0
            self.base = 1
        self.highest_cost = self.expanded = self.reexpanded = self.pushes = 0
        self.reached = -1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(0)
    def cost_to(self, cell: c.Int) -> c.Word:
        """Return an expanded cell's g in `layout`'s units, or `NOT_REACHED` for any other cell."""
        cost: c.Word = _cost_so_far(self, cell)
        return cost if cost < NOT_REACHED and self.states[cell] & c.EXPANDED else NOT_REACHED

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(0)
    def choose_parent(self, cell: c.Int, cost: c.Word) -> c.Word:
        """Return the g of a cell that is about to be expanded. Lazy Theta* lowers it here."""
        return cost


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cost_so_far(search: GridAStar, cell: c.Int) -> c.Word:
    """Return a cell's g. For one that is not yet reached, it wraps round to a vast cost."""
    word: c.Word = search.states[cell]
    return (word >> c.FLAG_BITS) - search.base


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _expand_next(search: GridAStar) -> c.Bool:
    """Expand the best open cell and relax its neighbours. Return True if the search has ended."""
    cell: c.Int = search.queue.pop_lowest()
    if cell < 0:
        return True
    state: c.Word = search.states[cell]
    if state != search.queue.stamp:
        return False  # a cheaper route to this cell has been queued since
    cost: c.Word = search.choose_parent(cell, _cost_so_far(search, cell))
    search.states[cell] = (search.base + cost) << c.FLAG_BITS | c.EXPANDED | state & c.ARRIVAL
    if state & c.EXPANDED:
        search.reexpanded += 1
    else:
        search.order[search.expanded] = cell
        search.expanded += 1
    if search.recorder is not None:
        search.recorder.on_expand(cell)
    goal: c.Int
    for goal in range(search.heuristic.goal_count):
        if cell == search.heuristic.goals[goal]:
            search.reached = cell
            return True

    direction: c.Int
    for direction in range(8):
        target: c.Int = cell + search.graph.offsets[direction]
        if not search.graph.moves[cell] >> direction & 1:
            continue
        old_cost: c.Word = _cost_so_far(search, target)
        if old_cost <= cost or (search.breadth_first and old_cost < NOT_REACHED):
            continue
        through: c.Word = cost + search.graph.step(cell, direction)
        expanded: c.Word = search.states[target] & c.EXPANDED if old_cost < NOT_REACHED else 0
        if through < old_cost and (search.reopen or not expanded):
            search.highest_cost = max(search.highest_cost, through)
            new_state: c.Word = through << c.FLAG_BITS | c.QUEUED | expanded | direction
            _push_cell(search, target, cell, new_state, search.queue.key)
    return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _push_cell(
    search: GridAStar, cell: c.Int, parent: c.Int, new_state: c.Word, parent_key: c.Float
) -> c.Int:
    """Queue a cell with `new_state`, to which the base is added here."""
    search.states[cell] = (search.base << c.FLAG_BITS) + new_state
    g: c.Float = new_state >> c.FLAG_BITS
    h: c.Float = search.heuristic.at(cell)
    # Whole units, so that keys which are equal on paper tie.
    key: c.Float = c.floor(
        search.g_shares[new_state & c.EXPANDED != 0] * g + search.h_share * h + 0.5
    )
    search.pushes += 1
    rank: c.Long = -search.pushes  # newest first, which follows one of many equal routes to its end
    if search.breadth_first:
        key, rank = parent_key + STRAIGHT * (cell != parent), search.pushes
    if search.recorder is not None:
        search.recorder.on_push(cell, parent, g, h, key)
    return search.queue.push_one(cell, key, rank, search.states[cell])


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _backtrack(search: GridAStar) -> c.Int:
    """Walk back from the goal, noting the cells in `trail` while it has room. Returns the count."""
    cell: c.Int = search.reached
    cost: c.Word = _cost_so_far(search, cell)
    arrival: c.Int = search.states[cell] & c.ARRIVAL
    row: c.Int = cell // search.graph.stride - 1
    column: c.Int = cell % search.graph.stride - 1
    total: c.Float = 0.0
    count: c.Int = 0
    up: c.Int = ROW_STEPS[arrival]
    across: c.Int = COLUMN_STEPS[arrival]
    level: c.Int = search.graph.levels[cell]
    while True:
        if count < search.trail.shape[0]:
            search.trail[count, 0], search.trail[count, 1] = row, column
        count += 1
        if cost == 0:
            search.trail_cost = total
            return count
        offset: c.Int = search.graph.offsets[arrival]
        cell, row, column = cell - offset, row - up, column - across
        soon: c.Int = min(max(cell - 12 * offset, 0), search.states.shape[0] - 1)
        c.prefetch(cython.address(search.states[soon]))
        later: c.Int = level
        level = search.graph.levels[cell]
        if level | later | search.graph.has_terrain:
            cost -= search.graph.step(cell, arrival)
            mean_rate: c.Float = (search.graph.rate(cell) + search.graph.rate(cell + offset)) / 2
            total += (c.sqrt(2.0) if arrival & 1 else 1.0) * mean_rate
        else:
            cost -= 2 * search.graph.half_steps[arrival & 1][0]
            total += c.sqrt(2.0) if arrival & 1 else 1.0
        # A cell that was jumped over has no state, or a dearer one: go straight on through it.
        if _cost_so_far(search, cell) <= cost:
            cost, arrival = _cost_so_far(search, cell), search.states[cell] & c.ARRIVAL
            up, across = ROW_STEPS[arrival], COLUMN_STEPS[arrival]
