"""Jump point search (JPS) on a weighted grid, which is the search behind `heuristic: auto`.

JPS is from Harabor and Grastien (2011). Of many equally cheap paths only one is searched, as in the
canonical ordering of Sturtevant and Rabin (2016).

It drops the moves that cannot be part of a cheapest route, and jumps across open floor. It takes a
batch of cells through each stage (close, generate, relax, enqueue) at once, so that the processor
waits for their memory together, and it seldom branches on what it has loaded.

Why it is exact: until the goal has its cheapest cost, some cell of a cheapest route is queued with
its own cheapest cost, and so with a key of at most `bound` × the optimum. The search ends only when
no queued key is below the goal's. Neither the order in which nearly equal keys are taken nor a
heuristic's inconsistency can break that, because a cell whose cost improves is queued again.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.astar_kernel as astar
import bugbot_astar.search.grid.bitboard_kernel as bitboards
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

MIN_BATCH = cython.declare(c.Int, 4)
MAX_BATCH = cython.declare(c.Int, 48)
JPS_BUCKET_WIDTH = layout.STRAIGHT / 6
LANDMARK_BUCKET_WIDTH = layout.STRAIGHT / 24  # the tighter the estimate, the more disorder costs
FLOOD_BUCKET_WIDTH = layout.STRAIGHT / 2
LONG_SEARCH = cython.declare(c.Int, 20_000)
"""After this many cells, landmarks are consulted even if they promised nothing at the start."""
# A diagonal jump ends after this many steps, or once it has added this many successors.
MAX_DIAGONAL_JUMP = cython.declare(c.Int, 32)
MAX_BRANCHES = cython.declare(c.Int, 6)
MAX_SUCCESSORS = cython.declare(c.Int, 4 * (MAX_BRANCHES + 4))
"""One expansion makes at most this many successors."""
BLOCK_BITS = cython.declare(c.Int, layout.BLOCK_BITS)
STRAIGHT_COST = cython.declare(c.Word, layout.STRAIGHT)
DIAGONAL_COST = cython.declare(c.Word, layout.DIAGONAL)


@cython.cclass
class JumpPointSearch(astar.GridAStar):
    """A search for one goal or, with no goal, Dijkstra's search of every reachable cell.

    A successor's state is held without the base until it is accepted.
    """

    def __init__(self, boards: bitboards.Bitboards, gentle: bool, keep_order: bool = True) -> None:
        """`gentle` comes from the graph's `InflationGradient`, and allows more pruning."""
        graph: graphs.GridGraph = boards.graph
        astar.GridAStar.__init__(self, graph, keep_order)
        self.bits, self.gentle = boards, gentle
        self.prune = graph.diagonals and not graph.cut_corners and not graph.has_terrain
        straight, diagonal = np.array(graph.half_steps)
        self.both_steps = (straight + diagonal).tolist()
        self.turn_steps = [(diagonal - straight).tolist(), (straight - diagonal).tolist()]
        self.batch: c.Ints = np.empty(MAX_BATCH, np.intc)
        self.first_successors: c.Ints = np.empty(MAX_BATCH, np.intc)
        most = MAX_BATCH * MAX_SUCCESSORS
        self.targets, self.accepted, self.improved = np.empty((3, most), np.intc)
        self.successor_states: c.Words = np.empty(most, np.uint64)
        self.keys: c.Floats = np.empty(most)

    def begin(self, starts: c.Indices, goals: c.Indices) -> None:
        """Start afresh. With no goal, every cell that can be reached is expanded."""
        self.queue.clear()
        self.heuristic.set_goals(goals)
        self.restart()
        self.best_key = math.inf
        self.goal = goals[0] if goals else 0
        self.goal_row, self.goal_column = divmod(self.goal, self.graph.stride)
        self.first_rough_level = self.bits.first_rough_level if goals else 0
        if goals and self.heuristic.landmark_count:
            self.heuristic.use_landmarks = len(starts) > 1 or self.heuristic.landmarks_help(
                starts[0]
            )
        width = LANDMARK_BUCKET_WIDTH if self.heuristic.use_landmarks else JPS_BUCKET_WIDTH
        self.queue.width = width * self.h_share if goals else FLOOD_BUCKET_WIDTH
        start: c.Int
        for start in starts:
            if not self.queue.free_slots():
                self.queue.grow()
            self.batch[0], self.first_successors[0] = start, 0
            self.targets[0], self.successor_states[0] = start, c.QUEUED
            _enqueue_successors(self, 1, _relax_successors(self, 1))

    def advance(self, steps: c.Int) -> bool:
        """Expand about `steps` cells, without the GIL. Return True once the search has ended."""
        if self.expanded > LONG_SEARCH:
            self.heuristic.use_landmarks = self.heuristic.landmark_count > 0
        needed: c.Int = MAX_BATCH * MAX_SUCCESSORS
        while self.queue.free_slots() < 2 * needed:
            self.queue.grow()
        count: c.Int = 1
        with cython.nogil:
            while count and steps > 0 and self.queue.free_slots() >= needed:
                # A short search would waste most of a large batch.
                self.batch_size = min(MIN_BATCH + self.expanded // 16, MAX_BATCH)
                count = self.queue.pop(self.batch, self.batch_size, self.best_key)
                steps -= count
                kept: c.Int = _close_batch(self, count)
                _enqueue_successors(
                    self, kept, _relax_successors(self, _generate_successors(self, kept))
                )
        return not count

    def costs(self, unit: c.Float) -> Any:
        """After a search with no goal, return each cell's cost × `unit`; inf if unreached."""
        result = np.empty(self.states.shape[0])
        costs: c.Floats = result
        never: c.Float = math.inf
        cell: c.Int
        with cython.nogil:
            for cell in range(costs.shape[0]):
                cost: c.Word = (self.states[cell] >> c.FLAG_BITS) - self.base
                costs[cell] = cost * unit if cost <= self.highest_cost else never
        return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _close_batch(search: JumpPointSearch, count: c.Int) -> c.Int:
    """Mark the batch as expanded, and note the goal if it is there.

    A cell that was queued twice may have been expanded already. Returns how many others remain.
    """
    kept: c.Int = 0
    expanded: c.Int = search.expanded
    index: c.Int
    for index in range(count):
        cell: c.Int = search.batch[index]
        state: c.Word = search.states[cell]
        queued: c.Word = state & c.QUEUED
        search.states[cell] = state ^ queued | 2 * queued  # QUEUED becomes EXPANDED
        if expanded < search.order.shape[0]:
            search.order[expanded] = cell
        expanded += state & (c.QUEUED | c.EXPANDED) == c.QUEUED
        if cell == search.goal:
            search.reached, search.best_key = cell, (state >> c.FLAG_BITS) - search.base
        search.batch[kept] = cell
        kept += queued != 0
    search.reexpanded += kept - (expanded - search.expanded)
    search.expanded = expanded
    for index in range(kept if search.recorder is not None else 0):
        search.recorder.on_expand(search.batch[index])
    return kept


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _generate_successors(search: JumpPointSearch, count: c.Int) -> c.Int:
    """Fill `targets` and `successor_states` for the batch, and return how many there are."""
    made: c.Int = 0
    index: c.Int
    for index in range(count):
        search.first_successors[index] = made
        cell: c.Int = search.batch[index]
        cost: c.Word = (search.states[cell] >> c.FLAG_BITS) - search.base
        arrival: c.Int = search.states[cell] & c.ARRIVAL
        moves: c.Int = search.graph.moves[cell]
        if search.prune and cost:
            moves &= (
                1 << arrival
                | _canonical_turns(search, cell, arrival, 1)
                | _canonical_turns(search, cell, arrival, 7)
            )
        if search.prune and search.graph.levels[cell] < search.first_rough_level:
            made = _add_jumps(search, made, cell, cost, moves)
            continue
        # The usual three moves are made whether they are wanted or not, to spare a branch.
        if not search.graph.has_terrain:
            made = _add_step(search, made, cell, cost, arrival, moves)
            made = _add_step(search, made, cell, cost, (arrival + 1) & 7, moves)
            made = _add_step(search, made, cell, cost, (arrival + 7) & 7, moves)
            moves &= ~(0x8383 << arrival >> 8)
        while moves:
            direction: c.Int = c.lowest_bit(moves)
            moves &= moves - 1
            through: c.Word = cost + search.graph.step(cell, direction)
            _store_successor(
                search, made, cell + search.graph.offsets[direction], through, direction
            )
            made += 1
    return made


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _canonical_turns(search: JumpPointSearch, cell: c.Int, arrival: c.Int, side: c.Int) -> c.Int:
    """Return the mask of the 45° and 90° turns to one side (1 is left, 7 right) that survive
    pruning.

    A turn is dropped if the cell before this one has a cheaper way to the same place. Of two equal
    ways the one that ends with a straight step is kept, so exactly one of the many equal routes
    across open floor is searched.
    """
    slight: c.Int = (arrival + side) & 7
    sharp: c.Int = (slight + side) & 7
    diagonal: c.Int = arrival & 1
    before: c.Int = cell - search.graph.offsets[arrival]
    side_cell: c.Int = before + search.graph.offsets[slight]
    first: c.Int = search.graph.levels[before]
    here: c.Int = search.graph.levels[cell]
    beside: c.Int = search.graph.levels[side_cell]
    ahead: c.Int = search.graph.levels[cell + search.graph.offsets[slight]]
    no_bypass: c.Int = ~search.graph.moves[before] >> slight & 1
    # The same two steps in the other order. Adding `diagonal` gives ties to the straight ending.
    keep_slight: c.Int = (
        search.both_steps[here] + search.turn_steps[diagonal][ahead]
        < search.both_steps[beside] + search.turn_steps[diagonal][first] + diagonal
    ) | ~search.graph.moves[side_cell] >> arrival & 1
    keep_sharp: c.Int = 0
    if not search.gentle:
        # One diagonal step can replace two straight ones, and two straight steps two diagonal ones.
        abeam: c.Int = search.graph.levels[cell + search.graph.offsets[sharp]]
        turn: c.Long = _level_step_cost(search, diagonal, first, here) + _level_step_cost(
            search, diagonal, here, abeam
        )
        bypass: c.Long = _level_step_cost(search, 1, first, abeam)
        if diagonal:
            bypass = _level_step_cost(search, 0, first, beside) + _level_step_cost(
                search, 0, beside, abeam
            )
        keep_sharp = turn <= bypass
    return (keep_slight | no_bypass) << slight | (keep_sharp | no_bypass) << sharp


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _level_step_cost(
    search: JumpPointSearch, diagonal: c.Int, one_level: c.Int, other_level: c.Int
) -> c.Long:
    return (
        search.graph.half_steps[diagonal][one_level]
        + search.graph.half_steps[diagonal][other_level]
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _store_successor(
    search: JumpPointSearch, index: c.Int, target: c.Int, cost: c.Word, direction: c.Int
) -> c.Void:
    search.targets[index] = target
    search.successor_states[index] = cost << c.FLAG_BITS | c.QUEUED | direction
    if search.heuristic.use_landmarks:  # their table is too large for the cache, so ask early
        row: c.Int = max(target + search.heuristic.blocks[target >> BLOCK_BITS], 0)
        c.prefetch(
            cython.address(search.heuristic.distances[row * search.heuristic.landmark_count])
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_step(
    search: JumpPointSearch, made: c.Int, cell: c.Int, cost: c.Word, direction: c.Int, moves: c.Int
) -> c.Int:
    """Add a one-step successor if `direction` is among `moves`. Return the new count."""
    target: c.Int = cell + search.graph.offsets[direction]
    cost += _level_step_cost(
        search, direction & 1, search.graph.levels[cell], search.graph.levels[target]
    )
    _store_successor(search, made, target, cost, direction)
    return made + (moves >> direction & 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_jumps(
    search: JumpPointSearch, made: c.Int, cell: c.Int, cost: c.Word, moves: c.Int
) -> c.Int:
    """From a cell of open floor, jump in each direction of `moves`. Return the new count."""
    row: c.Int = cell // search.graph.stride
    column: c.Int = cell % search.graph.stride
    while moves:
        direction: c.Int = c.lowest_bit(moves)
        moves &= moves - 1
        if direction & 1:
            made = _jump_diagonally(search, made, row, column, cost, direction)
        else:
            made = _jump_straight(
                search, made, row, column, cost, direction >> 1 & 1, direction < 4
            )
    return made


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _jump_diagonally(
    search: JumpPointSearch, made: c.Int, row: c.Int, column: c.Int, cost: c.Word, direction: c.Int
) -> c.Int:
    """Walk a diagonal, with a straight jump to each side from every cell on the way."""
    east: c.Bool = direction == 1 or direction == 7
    north: c.Bool = direction < 4
    across: c.Int = 1 if east else -1
    up: c.Int = search.graph.stride if north else -search.graph.stride
    cell: c.Int = row * search.graph.stride + column
    enough: c.Int = made + MAX_BRANCHES
    steps: c.Int = 0
    while search.graph.moves[cell] >> direction & 1:
        ahead: c.Int = cell + across + up
        roughest: c.Int = max(search.graph.levels[cell + across], search.graph.levels[cell + up])
        if (
            max(roughest, search.graph.levels[ahead]) >= search.first_rough_level
            or ahead == search.goal
            or made >= enough
            or steps == MAX_DIAGONAL_JUMP
        ):
            return _add_step(search, made, cell, cost, direction, 0xFF)
        cell, cost, steps = ahead, cost + DIAGONAL_COST, steps + 1
        row, column = row + (1 if north else -1), column + across
        more: c.Int = _jump_straight(search, made, row, column, cost, 0, east)
        more = _jump_straight(search, more, row, column, cost, 1, north)
        if more > made:
            # A route may bend here, so `route` needs a state to find, though it is never queued.
            old: c.Word = search.states[cell] - (search.base << c.FLAG_BITS)
            if old <= cost << c.FLAG_BITS | c.FLAGS:
                break
            search.states[cell] = (
                (search.base + cost) << c.FLAG_BITS | _expanded_flag(old) | direction
            )
            made = more
    return made


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _jump_straight(
    search: JumpPointSearch,
    made: c.Int,
    row: c.Int,
    column: c.Int,
    cost: c.Word,
    axis: c.Int,
    forward: c.Bool,
) -> c.Int:
    """Add the jump point of a straight jump, unless it is a dead end. Return the new count."""
    lane: c.Int = column if axis else row
    place: c.Int = row if axis else column
    steps: c.Int = _jump_length(search, axis, lane, place, forward)
    if lane == (search.goal_column if axis else search.goal_row):
        to_goal: c.Int = (search.goal_row if axis else search.goal_column) - place
        if 0 < (to_goal if forward else -to_goal) <= max(steps, -steps):
            steps = max(to_goal, -to_goal)
    if steps < 0:
        return made
    direction: c.Int = 2 * axis + (0 if forward else 4)
    target: c.Int = row * search.graph.stride + column + steps * search.graph.offsets[direction]
    c.prefetch(cython.address(search.states[target]))
    cost += (steps - 1) * STRAIGHT_COST + _level_step_cost(
        search, 0, 0, search.graph.levels[target]
    )
    _store_successor(search, made, target, cost, direction)
    return made + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _jump_length(
    search: JumpPointSearch, axis: c.Int, lane: c.Int, place: c.Int, forward: c.Bool
) -> c.Int:
    """Count the steps along a row or column to its next jump point, 64 cells at a time.

    That is the first cell that is rough, has a rough cell beside it, or has a forced neighbour
    because a wall beside it ends. The count is negative if that cell is blocked. See `Bitboards`.
    """
    pitch: c.Int = 2 * search.bits.counts[axis]
    index: c.Int = search.bits.starts[axis] + (place >> 6) * pitch + 2 * lane
    first: c.Int = -(place & 63)  # the word's first cell, counted from `place`
    one: c.Word = 1
    ahead: c.Word = ~one << -first if forward else (one << -first) - 1
    last_left: c.Word = 0
    last_right: c.Word = 0
    while True:
        left: c.Word = search.bits.words[index - 1]
        right: c.Word = search.bits.words[index + 3]
        stops: c.Word = ahead & (
            search.bits.words[index]
            | ~left & (search.bits.words[index - 2] | _shifted_along(left, last_left, forward))
            | ~right & (search.bits.words[index + 2] | _shifted_along(right, last_right, forward))
        )
        if stops:
            bit: c.Int = c.lowest_bit(stops) if forward else c.highest_bit(stops)
            steps: c.Int = first + bit if forward else -first - bit
            return -steps if search.bits.words[index + 1] >> bit & 1 else steps
        ahead, last_left, last_right = ~(one - 1), left, right
        index += pitch if forward else -pitch
        first += 64 if forward else -64


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shifted_along(bits: c.Word, previous: c.Word, forward: c.Bool) -> c.Word:
    """Shift each bit one cell along, and carry in the last bit of the previous word."""
    return bits << 1 | previous >> 63 if forward else bits >> 1 | previous << 63


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _expanded_flag(old: c.Word) -> c.Word:
    """Return the EXPANDED flag of a state less the base, or 0 if it is from an earlier search."""
    return old & c.EXPANDED & (old >> 63) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _relax_successors(search: JumpPointSearch, count: c.Int) -> c.Int:
    """Store the successors that improve their cells, in `accepted`. Return how many there are."""
    base: c.Word = search.base << c.FLAG_BITS
    highest_cost: c.Word = 0
    found: c.Int = 0
    index: c.Int
    for index in range(count):
        target: c.Int = search.targets[index]
        successor: c.Word = search.successor_states[index]
        old: c.Word = search.states[target] - base
        better: c.Word = successor | c.FLAGS < old
        search.states[target] = base + old + (-better & (successor | _expanded_flag(old)) - old)
        highest_cost = max(highest_cost, successor)
        search.accepted[found] = index
        found += better
    search.highest_cost = max(search.highest_cost, highest_cost >> c.FLAG_BITS)
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _enqueue_successors(search: JumpPointSearch, sources: c.Int, count: c.Int) -> c.Int:
    """Queue the `count` accepted successors, which a batch of `sources` cells made."""
    index: c.Int
    for index in range(count):
        target: c.Int = search.targets[search.accepted[index]]
        g: c.Long = search.successor_states[search.accepted[index]] >> c.FLAG_BITS
        search.improved[index] = target
        search.keys[index] = g * search.g_shares[search.states[target] & c.EXPANDED != 0]
    search.heuristic.add_to_keys(search.improved, search.keys, count, search.h_share)
    if search.recorder is not None:
        _record_pushes(search, sources, count)
    return search.queue.push(search.improved, search.keys, count)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _record_pushes(search: JumpPointSearch, sources: c.Int, count: c.Int) -> c.Int:
    source: c.Int = 0
    index: c.Int
    for index in range(count):
        successor: c.Int = search.accepted[index]
        while source + 1 < sources and search.first_successors[source + 1] <= successor:
            source += 1
        cell: c.Int = search.improved[index]
        g: c.Float = search.successor_states[successor] >> c.FLAG_BITS
        h: c.Float = search.heuristic.at(cell)
        search.recorder.on_push(cell, search.batch[source], g, h, search.keys[index])
    return 0
