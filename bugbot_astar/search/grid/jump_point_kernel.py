"""Jump point search (JPS) on a weighted grid, which is the search behind `heuristic: auto`.

JPS is from Harabor and Grastien (2011). Of many equally cheap paths only one is searched, as in the
canonical ordering of Sturtevant and Rabin (2016).

It drops the moves that cannot be part of a cheapest route, and jumps across open floor. It takes a
batch of cells through each stage (close, step, jump, relax, enqueue) at once, so that the processor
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

INFINITY = cython.declare(c.Float, math.inf)
MIN_BATCH = cython.declare(c.Int, 4)
MAX_BATCH = cython.declare(c.Int, 96)
# The tighter the estimate, the more disorder in the queue costs.
LANDMARK_BUCKET_WIDTH = cython.declare(c.Float, layout.STRAIGHT / 16)
JPS_BUCKET_WIDTH = cython.declare(c.Float, layout.STRAIGHT / 5)
FLOOD_BUCKET_WIDTH = cython.declare(c.Float, layout.STRAIGHT / 2)
LONG_SEARCH = cython.declare(c.Int, 20_000)
"""After this many cells, landmarks are read if they help at the frontier, not at the start."""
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
        self.unpruned: c.Bytes = layout.unpruned_moves()
        self.batch: c.Ints = np.empty(MAX_BATCH, np.intc)
        self.unfinished = 0
        self.moves_left: c.Ints = np.empty(MAX_BATCH, np.intc)
        self.first_successors: c.Ints = np.empty(MAX_BATCH, np.intc)
        most = MAX_BATCH * MAX_SUCCESSORS
        self.targets: c.Ints = np.empty(most, np.intc)
        self.accepted: c.Ints = np.empty(most, np.intc)
        self.improved: c.Ints = np.empty(most, np.intc)
        self.successor_states: c.Words = np.empty(most, np.uint64)
        self.keys: c.Floats = np.empty(most)

    def begin(self, start: c.Int, goals: c.Indices) -> None:
        """Start afresh, from whichever end is likely to be quicker.

        With no goal, every cell that can be reached is expanded.
        """
        self.queue.clear()
        self.restart()
        self.best_key = INFINITY
        # From many goals to the one start, the estimate costs no more than for one goal.
        self.reverse = len(goals) > 1 or (
            len(goals) == 1 and self.heuristic.favours_reverse(start, goals[0])
        )
        self.goal = start if self.reverse else goals[0] if goals else 0
        self.goal_row, self.goal_column = (
            self.goal // self.graph.stride,
            self.goal % self.graph.stride,
        )
        self.first_rough_level = self.bits.first_rough_level if self.goal and self.prune else 0
        # What `_step_ahead` adds up on open floor. A flood makes no jumps, so it never matches.
        self.open_steps = STRAIGHT_COST + DIAGONAL_COST if self.goal else 0
        self.queue.width = FLOOD_BUCKET_WIDTH
        if self.goal:
            self.heuristic.aim(self.goal)
            self.heuristic.use_landmarks = self.heuristic.landmark_count and (
                len(goals) > 1 or self.heuristic.landmarks_help(goals[0] if self.reverse else start)
            )
            width: c.Float = (
                LANDMARK_BUCKET_WIDTH if self.heuristic.use_landmarks else JPS_BUCKET_WIDTH
            )
            self.queue.width = width * self.h_share
        if self.reverse:
            for start in goals:
                _push_source(self, start)
        else:
            _push_source(self, start)

    def advance(self, steps: c.Int) -> bool:
        """Expand about `steps` cells, without the GIL. Return True once the search has ended."""
        if self.expanded > LONG_SEARCH and self.heuristic.landmark_count:
            self.heuristic.use_landmarks = _landmarks_help_frontier(self)
        needed: c.Int = MAX_BATCH * MAX_SUCCESSORS
        while self.queue.free_slots() < 2 * needed:
            self.queue.grow()
        count: c.Int = 1
        with cython.nogil:
            while count and steps > 0 and self.queue.free_slots() >= needed:
                # A short search would waste most of a large batch.
                size: c.Int = min(MIN_BATCH + self.expanded // 16, MAX_BATCH)
                count = self.queue.pop(self.batch, size, self.best_key)
                steps -= count
                made: c.Int = _step_ahead(self, _close_batch(self, count))
                _enqueue_successors(self, _relax_successors(self, _finish_moves(self, made)))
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
@cython.exceptval(-1)
def _push_source(search: JumpPointSearch, cell: c.Int) -> c.Int:
    if not search.queue.free_slots():
        search.queue.grow()
    search.batch[0], search.first_successors[0], search.unfinished = cell, 0, 1
    return _enqueue_successors(
        search, _relax_successors(search, _add_successor(search, 0, cell, 0, 0))
    )


@cython.cfunc
@cython.exceptval(-1)
def _landmarks_help_frontier(search: JumpPointSearch) -> c.Bool:
    """Whether landmarks raise the estimate at a quarter of a sample of the latest cells."""
    helped: c.Int = 0
    sample: c.Int
    for sample in range(32):
        helped += search.heuristic.landmarks_help(search.order[search.expanded - 1 - 128 * sample])
    return helped >= 8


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
def _step_ahead(search: JumpPointSearch, count: c.Int) -> c.Int:
    """Prune the batch's moves, and make the usual ones: a step ahead, or 45° to either side.

    It fills `targets` and `successor_states`, and returns how many there are. Cells with other
    moves, or on open floor, stay in the batch as `unfinished`, each with its `moves_left`.

    A turn's bypass is the same two steps in the other order. Of two equal ways the one that ends
    with a straight step is kept, so only one of the equal routes over open floor is searched.
    """
    index: c.Int
    if not search.prune:
        for index in range(count):
            search.moves_left[index] = search.graph.moves[search.batch[index]]
        search.unfinished = count
        return 0
    base: c.Word = search.base << c.FLAG_BITS
    gentle: c.Bool = search.gentle
    made: c.Int = 0
    unfinished: c.Int = 0
    for index in range(count):
        cell: c.Int = search.batch[index]
        state: c.Word = search.states[cell] - base
        arrival: c.Int = state & c.ARRIVAL
        diagonal: c.Int = arrival & 1
        along: c.LevelTable = search.graph.half_steps[diagonal]
        turned: c.LevelTable = search.graph.half_steps[1 - diagonal]
        back: c.Int = search.graph.offsets[arrival]
        here: c.Int = search.graph.levels[cell]
        first: c.Int = search.graph.levels[cell - back]
        legal: c.Int = search.graph.moves[cell]
        moves: c.Int = search.unpruned[arrival << 8 | legal] if state > c.FLAGS else legal
        so_far: c.Long = along[first] + along[here] + turned[here] - turned[first] - diagonal
        left: c.Int = (arrival + 1) & 7
        right: c.Int = (arrival + 7) & 7
        to_left: c.Int = cell + search.graph.offsets[left]
        to_right: c.Int = cell + search.graph.offsets[right]
        on_left: c.Int = search.graph.levels[to_left]
        on_right: c.Int = search.graph.levels[to_right]
        beside: c.Int = search.graph.levels[to_left - back]
        moves |= (
            so_far + turned[on_left] < turned[beside] + along[beside] + along[on_left]
        ) << left
        beside = search.graph.levels[to_right - back]
        moves |= (
            so_far + turned[on_right] < turned[beside] + along[beside] + along[on_right]
        ) << right
        if not gentle:
            moves |= _sharp_turn(search, cell, arrival, 1) | _sharp_turn(search, cell, arrival, 7)
        moves &= legal
        ahead_cost: c.Long = along[here] + along[search.graph.levels[cell + back]]
        left_cost: c.Long = turned[on_left]
        right_cost: c.Long = turned[on_right]
        is_rough: c.Int = ahead_cost + left_cost + right_cost > search.open_steps
        steps: c.Int = moves & 0x8383 << arrival >> 8 & -is_rough
        # All three are written whether they are wanted or not, to spare a branch.
        state = (state | c.FLAGS) - (c.FLAGS - c.QUEUED)
        turning: c.Word = state + (turned[here] << c.FLAG_BITS)
        search.targets[made] = cell + back
        search.successor_states[made] = state + (ahead_cost << c.FLAG_BITS) + arrival
        made += steps >> arrival & 1
        search.targets[made] = to_left
        search.successor_states[made] = turning + (left_cost << c.FLAG_BITS) + left
        made += steps >> left & 1
        search.targets[made] = to_right
        search.successor_states[made] = turning + (right_cost << c.FLAG_BITS) + right
        made += steps >> right & 1
        search.batch[unfinished], search.moves_left[unfinished] = cell, moves ^ steps
        unfinished += moves != steps
    search.unfinished = unfinished
    return made


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _finish_moves(search: JumpPointSearch, made: c.Int) -> c.Int:
    """Make the moves that `_step_ahead` left, as jumps on open floor. Return the new count."""
    index: c.Int
    for index in range(search.unfinished):
        search.first_successors[index] = made
        cell: c.Int = search.batch[index]
        cost: c.Word = (search.states[cell] >> c.FLAG_BITS) - search.base
        moves: c.Int = search.moves_left[index]
        if search.graph.levels[cell] < search.first_rough_level:
            made = _add_jumps(search, made, cell, cost, moves)
            continue
        while moves:
            direction: c.Int = c.lowest_bit(moves)
            moves &= moves - 1
            through: c.Word = cost + search.graph.step(cell, direction)
            target: c.Int = cell + search.graph.offsets[direction]
            made = _add_successor(search, made, target, through, direction)
    return made


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sharp_turn(search: JumpPointSearch, cell: c.Int, arrival: c.Int, side: c.Int) -> c.Int:
    """Return the bit of the 90° turn to one side, unless it is pruned.

    One diagonal step can replace two straight ones, and two straight steps two diagonal ones.
    """
    sharp: c.Int = (arrival + 2 * side) & 7
    diagonal: c.Int = arrival & 1
    before: c.Int = cell - search.graph.offsets[arrival]
    first: c.Int = search.graph.levels[before]
    here: c.Int = search.graph.levels[cell]
    beside: c.Int = search.graph.levels[before + search.graph.offsets[(arrival + side) & 7]]
    abeam: c.Int = search.graph.levels[cell + search.graph.offsets[sharp]]
    turn: c.Long = _level_step_cost(search, diagonal, first, here)
    turn += _level_step_cost(search, diagonal, here, abeam)
    bypass: c.Long = _level_step_cost(search, 1 - diagonal, first, abeam)
    bypass += diagonal * _level_step_cost(search, 0, beside, beside)
    keep: c.Int = turn <= bypass
    return keep << sharp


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
def _add_successor(
    search: JumpPointSearch, made: c.Int, target: c.Int, cost: c.Word, direction: c.Int
) -> c.Int:
    search.targets[made] = target
    search.successor_states[made] = cost << c.FLAG_BITS | c.QUEUED | direction
    return made + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _prefetch_landmarks(search: JumpPointSearch, cell: c.Int) -> c.Void:
    row: c.Int = max(cell + search.heuristic.blocks[cell >> BLOCK_BITS], 0)
    c.prefetch(cython.address(search.heuristic.distances[row * search.heuristic.landmark_count]))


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
            cost += _level_step_cost(search, 1, 0, search.graph.levels[ahead])
            return _add_successor(search, made, ahead, cost, direction)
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
    return _add_successor(search, made, target, cost, direction)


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
    use_landmarks: c.Bool = search.heuristic.use_landmarks
    found: c.Int = 0
    index: c.Int
    for index in range(count):
        target: c.Int = search.targets[index]
        successor: c.Word = search.successor_states[index]
        old: c.Word = search.states[target] - base
        if use_landmarks:  # their table is too large for the cache, so ask early
            _prefetch_landmarks(search, target)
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
def _enqueue_successors(search: JumpPointSearch, count: c.Int) -> c.Int:
    """Queue the `count` accepted successors, and ask early for the memory ahead of them."""
    use_landmarks: c.Bool = search.heuristic.use_landmarks
    index: c.Int
    for index in range(count):
        target: c.Int = search.targets[search.accepted[index]]
        state: c.Word = search.successor_states[search.accepted[index]]
        g: c.Long = state >> c.FLAG_BITS
        search.improved[index] = target
        search.keys[index] = g * search.g_shares[search.states[target] & c.EXPANDED != 0]
        ahead: c.Int = target + search.graph.offsets[state & c.ARRIVAL]
        c.prefetch(cython.address(search.states[ahead]))
        c.prefetch(cython.address(search.graph.levels[ahead]))
        c.prefetch(cython.address(search.graph.moves[target]))
        if use_landmarks:
            _prefetch_landmarks(search, ahead)
    # An address is never bounds-checked, but the loop above has indexed every item that is read.
    cells: c.IntAddress = cython.address(search.improved[0])
    keys: c.FloatAddress = cython.address(search.keys[0])
    if search.goal:
        search.heuristic.add_to_keys(cells, keys, count, search.h_share)
    if search.recorder is not None:
        _record_pushes(search, count)
    return search.queue.push(cells, keys, count)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _record_pushes(search: JumpPointSearch, count: c.Int) -> c.Int:
    begun: c.Int = 0  # how many of the unfinished cells had begun to make successors
    index: c.Int
    for index in range(count):
        successor: c.Int = search.accepted[index]
        while begun < search.unfinished and search.first_successors[begun] <= successor:
            begun += 1
        cell: c.Int = search.improved[index]
        state: c.Word = search.successor_states[successor]
        source: c.Int = (
            search.batch[begun - 1] if begun else cell - search.graph.offsets[state & c.ARRIVAL]
        )
        g: c.Word = state >> c.FLAG_BITS
        if g == (search.states[cell] >> c.FLAG_BITS) - search.base:  # not beaten within the batch
            search.recorder.on_push(cell, source, g, search.heuristic.at(cell), search.keys[index])
    return 0
