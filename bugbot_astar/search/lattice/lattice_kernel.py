"""State-lattice search (Pivtoraiko, Knepper and Kelly, 2009): A* over cells and headings.

Its edges are the motion primitives of `primitives`. Lengths and costs are in cells.

A cell where every heading fits is a single state, so that open floor costs little more than it does
a disc. States are made a cell at a time, as the search first comes to it.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.heuristic_kernel as heuristics
import bugbot_astar.search.lattice.cost_to_go_kernel as fields
from bugbot_astar.search.grid import layout

INFINITY = cython.declare(c.Float, math.inf)
BLOCKED = cython.declare(c.Byte, layout.BLOCKED)
OBSTACLE = cython.declare(c.Byte, layout.OBSTACLE)
STRAIGHT = cython.declare(c.Float, layout.STRAIGHT)
NO_STATE = cython.declare(c.Int, -1)
REQUEUE_MARGIN = cython.declare(c.Float, 4.0)
"""A state is queued again once its estimate is found to be this many cells too low."""
# The columns of `states`. A source has no parent, and its index in place of a motion.
STATE_CELL = cython.declare(c.Int, 0)
STATE_PARENT = cython.declare(c.Int, 1)
STATE_MOTION = cython.declare(c.Int, 2)
STATE_TARGET = cython.declare(c.Int, 3)
STATE_REVERSING = cython.declare(c.Int, 4)
STATE_CLOSED = cython.declare(c.Int, 5)
# The columns of `values`.
STATE_G = cython.declare(c.Int, 0)
STATE_H = cython.declare(c.Int, 1)
# The columns of `motions`.
MOTION_OFFSET = cython.declare(c.Int, 0)
MOTION_HEADING = cython.declare(c.Int, 1)
FIRST_SWEPT = cython.declare(c.Int, 2)
END_SWEPT = cython.declare(c.Int, 3)
MOTION_TURN_COST = cython.declare(c.Int, 2)
"""The column of `costs` after the two directions' lengths."""


@cython.final
@cython.cclass
class LatticeSearch:
    """One search at a time on `graph`. If `backwards`, it runs from the end of the path.

    Sources and targets are rows of (cell, heading), each with a cost. All headings fit below
    `first_near_level`.
    """

    graph: graphs.GridGraph
    first_near_level: c.Int
    backwards: c.Int
    heading_count: c.Int
    firsts: c.Ints
    motions: c.IntPairs
    costs: c.Points
    swept: c.Ints
    stop_cost: c.Float

    field: fields.CostToGo
    formula: heuristics.GridHeuristic
    uses_field: c.Bool
    g_share: c.Float
    h_share: c.Float
    limit: c.Float
    target_costs: c.Floats

    queue: queues.BucketQueue
    batch: c.Ints
    first_state: c.Ints
    states: c.IntPairs
    values: c.Points
    state_count: c.Int

    reached = cython.declare(c.Int, visibility="readonly")
    """The state at which the search ended, or -1."""
    expanded = cython.declare(c.Int, visibility="readonly")
    reached_open_floor = cython.declare(c.Bool, visibility="readonly")
    """Whether the search came to a cell where every heading fits."""
    met_limit = cython.declare(c.Bool, visibility="readonly")
    """Whether the search pruned a state for costing more than its limit."""

    def __init__(
        self, graph: graphs.GridGraph, first_near_level: int, motions: Any, backwards: bool
    ) -> None:
        self.graph, self.first_near_level, self.backwards = graph, first_near_level, backwards
        self.heading_count, self.firsts = len(motions.angles), motions.firsts
        self.costs, self.stop_cost = motions.costs, motions.stop_cost
        counts = list(map(len, motions.swept))
        ends = np.cumsum(counts)
        steps = motions.ends[:, :2] @ (1, graph.stride)
        columns = [steps, motions.ends[:, 2], ends - counts, ends]
        self.motions = np.column_stack(columns).astype(np.intc)
        self.swept = (np.concatenate(motions.swept) @ (1, graph.stride)).astype(np.intc)
        self.field = fields.CostToGo(graph)
        self.queue = queues.BucketQueue()
        self.queue.width = 0.125
        self.batch = np.empty(1, np.intc)
        self.first_state = np.zeros(len(graph.levels), np.intc)
        self.states, self.values = np.empty((4096, 6), np.intc), np.empty((4096, 2))
        self.state_count = 1  # so that 0 in `first_state` can mean none

    def configure(self, formula: Any, weight: float) -> None:
        """Order the queue by g + `weight` × h, or by h alone if the weight is infinite.

        h is `formula`, a `GridHeuristic`, or `CostToGo` if that is None.
        """
        self.formula, self.uses_field = formula, formula is None
        self.g_share = 1.0 if weight < INFINITY else 0.0
        self.h_share = weight if weight < INFINITY else 1.0

    def begin(
        self,
        sources: c.IntPairs,
        source_costs: c.Floats,
        targets: c.IntPairs,
        target_costs: c.Floats,
        limit: c.Float,
    ) -> None:
        """Start a search for a way that costs no more than `limit`. Put the nearest ends first."""
        index: c.Int
        for index in range(1, self.state_count):
            self.first_state[self.states[index, STATE_CELL]] = 0
        self.state_count, self.reached, self.expanded = 1, NO_STATE, 0
        self.reached_open_floor = self.met_limit = False
        self.limit, self.target_costs = limit, target_costs
        self.queue.clear()
        self.queue.window_start = 0.0
        if self.uses_field:
            self.field.begin(np.asarray(targets)[:, 0].copy(), target_costs, sources[0, 0])
            self.field.refined(
                sources[0, 0], INFINITY
            )  # or every source would wait again and again
        else:
            self.formula.set_goals([targets[0, 0]])
        for index in range(targets.shape[0]):
            state: c.Int = _state_index(self, targets[index, 0], targets[index, 1])
            other: c.Int = self.states[state, STATE_TARGET]
            if other == NO_STATE or target_costs[index] < target_costs[other]:
                self.states[state, STATE_TARGET] = index
        for index in range(sources.shape[0]):
            state = _state_index(self, sources[index, 0], sources[index, 1])
            if source_costs[index] < self.values[state, STATE_G]:
                _relax_state(self, state, source_costs[index], NO_STATE, index, False)

    def advance(self, most: c.Int) -> bool:
        """Take up to this many states from the queue. True once the search has ended."""
        ended: c.Bool = False
        with cython.nogil:
            while most and not ended:
                most -= 1
                ended = _expand_next_state(self) == 1
        return ended

    def route(self) -> Any:
        """Return the path from the target back to the source, and the indices of that source and
        target.

        Each row of the path is a cell, and the heading of the run by which the search came to it.
        """
        rows = []
        state: c.Int = self.reached
        while self.states[state, STATE_PARENT] != NO_STATE:
            motion: c.Int = self.states[state, STATE_MOTION]
            if self.motions[motion, MOTION_OFFSET]:
                rows.append((self.states[state, STATE_CELL], self.motions[motion, MOTION_HEADING]))
            state = self.states[state, STATE_PARENT]
        rows.append((self.states[state, STATE_CELL], self.heading_count))
        return np.array(rows), (
            self.states[state, STATE_MOTION],
            self.states[self.reached, STATE_TARGET],
        )


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _expand_next_state(lattice: LatticeSearch) -> c.Int:
    """Take the next entry of the queue and expand it. Return 1 if that ends the search."""
    if not lattice.queue.pop(lattice.batch, 1, INFINITY):
        return 1
    state: c.Int = lattice.batch[0]
    if state < 0:  # a target, with its own cost paid
        lattice.reached = -state
        return 1
    if lattice.states[state, STATE_CLOSED]:
        return 0
    cell: c.Int = lattice.states[state, STATE_CELL]
    g: c.Float = lattice.values[state, STATE_G]
    if lattice.uses_field:
        enough: c.Float = lattice.values[state, STATE_H] + REQUEUE_MARGIN
        if lattice.field.refined(cell, enough) >= enough - 1e-6:
            return _enqueue_state(lattice, state)
    lattice.states[state, STATE_CLOSED] = True
    lattice.expanded += 1
    if lattice.states[state, STATE_TARGET] != NO_STATE:
        _push_entry(lattice, -state, g, lattice.target_costs[lattice.states[state, STATE_TARGET]])
    if lattice.graph.levels[cell] >= lattice.first_near_level:
        heading: c.Int = state - lattice.first_state[cell]
        return _try_motions(lattice, state, heading, heading + 1, 0, BLOCKED)
    lattice.reached_open_floor = True
    every: c.Int = lattice.heading_count
    _try_motions(lattice, state, every, every + 1, 0, lattice.first_near_level)
    direction: c.Int
    for direction in range(8):
        level: c.Int = lattice.graph.levels[cell + lattice.graph.offsets[direction]]
        if level >= lattice.first_near_level:
            return _try_motions(lattice, state, 0, every, lattice.first_near_level, BLOCKED)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _try_motions(
    lattice: LatticeSearch, state: c.Int, first: c.Int, end: c.Int, lowest: c.Int, too_high: c.Int
) -> c.Int:
    """Try the motions of headings first..end-1 that lead to a level from `lowest` to `too_high`."""
    cell: c.Int = lattice.states[state, STATE_CELL]
    here: c.Float = lattice.graph.rate(cell)
    motion: c.Int
    for motion in range(lattice.firsts[first], lattice.firsts[end]):
        other: c.Int = cell + lattice.motions[motion, MOTION_OFFSET]
        if not 0 <= other < lattice.first_state.shape[0]:
            continue
        level: c.Int = lattice.graph.levels[other]
        if not lowest <= level < too_high:
            continue
        length: c.Float = lattice.costs[motion, lattice.backwards]
        if length == INFINITY:  # The robot may not reverse.
            continue
        reversing: c.Bool = lattice.states[state, STATE_REVERSING]
        g: c.Float = lattice.values[state, STATE_G] + lattice.costs[motion, MOTION_TURN_COST]
        if length:
            g += length * (here + lattice.graph.rate(other)) / 2
            if length <= lattice.costs[motion, 1 - lattice.backwards]:
                reversing = False
            elif not reversing:
                reversing, g = True, g + lattice.stop_cost
        heading: c.Int = lattice.motions[motion, MOTION_HEADING]
        known: c.Int = lattice.first_state[other]
        if known:
            known += heading if level >= lattice.first_near_level else 0
            if lattice.states[known, STATE_CLOSED] or lattice.values[known, STATE_G] <= g:
                continue
        if _primitive_is_clear(lattice, cell, motion):
            _relax_state(
                lattice, _state_index(lattice, other, heading), g, state, motion, reversing
            )
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _primitive_is_clear(lattice: LatticeSearch, cell: c.Int, motion: c.Int) -> c.Bool:
    index: c.Int
    for index in range(lattice.motions[motion, FIRST_SWEPT], lattice.motions[motion, END_SWEPT]):
        square: c.Int = cell + lattice.swept[index]
        if not 0 <= square < lattice.graph.levels.shape[0]:
            return False
        if lattice.graph.levels[square] == OBSTACLE:
            return False
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _state_index(lattice: LatticeSearch, cell: c.Int, heading: c.Int) -> c.Int:
    """Return a state's index, and first allocate the cell's states if it has none."""
    is_tight: c.Bool = lattice.graph.levels[cell] >= lattice.first_near_level
    state: c.Int
    if not lattice.first_state[cell]:
        first: c.Int = lattice.state_count
        lattice.first_state[cell] = first
        lattice.state_count += lattice.heading_count if is_tight else 1
        if lattice.state_count > lattice.states.shape[0]:
            with cython.gil:
                lattice.states = np.vstack((lattice.states, np.empty_like(lattice.states)))
                lattice.values = np.vstack((lattice.values, np.empty_like(lattice.values)))
        for state in range(first, lattice.state_count):
            lattice.states[state, STATE_CELL], lattice.states[state, STATE_TARGET] = cell, NO_STATE
            lattice.states[state, STATE_CLOSED], lattice.values[state, STATE_G] = False, INFINITY
    return cython.cast(c.Int, lattice.first_state[cell]) + (heading if is_tight else 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _relax_state(
    lattice: LatticeSearch,
    state: c.Int,
    g: c.Float,
    parent: c.Int,
    motion: c.Int,
    reversing: c.Bool,
) -> c.Int:
    lattice.values[state, STATE_G], lattice.states[state, STATE_REVERSING] = g, reversing
    lattice.states[state, STATE_PARENT], lattice.states[state, STATE_MOTION] = parent, motion
    return _enqueue_state(lattice, state)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _enqueue_state(lattice: LatticeSearch, state: c.Int) -> c.Int:
    estimate: c.Float
    if lattice.uses_field:
        estimate = lattice.field.at_least(lattice.states[state, STATE_CELL])
    else:
        estimate = lattice.formula.at(lattice.states[state, STATE_CELL]) / STRAIGHT
    lattice.values[state, STATE_H] = estimate
    if lattice.values[state, STATE_G] + (estimate if lattice.uses_field else 0.0) > lattice.limit:
        lattice.met_limit = True
    elif estimate < INFINITY:
        _push_entry(lattice, state, lattice.values[state, STATE_G], estimate)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _push_entry(lattice: LatticeSearch, entry: c.Int, g: c.Float, estimate: c.Float) -> c.Int:
    if not lattice.queue.free_slots():
        with cython.gil:
            lattice.queue.grow()
    return lattice.queue.push_one(entry, lattice.g_share * g + lattice.h_share * estimate, 0, 0)
