"""Hybrid A* (Dolgov, Thrun, Montemerlo and Diebel, 2010): A* over a car's continuous poses.

Its edges are short arcs, and each bin of position and heading keeps only its cheapest pose. Near
the far end it tries to finish with a Reeds-Shepp curve, which is the analytic expansion.

Beside obstacles the arcs are shorter and the bins finer, and an arc that is blocked is driven as
far as it is clear. A second tree may grow from the goal, since a way into a tight place is far
easier to find from inside it. Lengths and costs are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.heuristic_kernel as heuristics
import bugbot_astar.search.hybrid.arc_kernel as arcs
import bugbot_astar.search.hybrid.block_field_kernel as block_fields
from bugbot_astar.search.grid import layout
from bugbot_astar.search.hybrid import states

NO_WAY = cython.declare(c.Float, math.inf)
FULL_TURN = cython.declare(c.Float, math.tau)
GRID_STEP_COST = cython.declare(c.Float, layout.STRAIGHT)
HASH_SIZE = cython.declare(c.Long, 1 << 16)
FINEST_ARCS = cython.declare(c.Float, 8.0)
"""Beyond this fineness only the bins shrink. A long turn through a gap needs that: with bins as
long as its arcs, a cheaper rival edges it inwards at every step, until it no longer fits."""
# These lengths are in turning radii.
ANALYTIC_RANGE = cython.declare(c.Float, 6.0)
"""A curve to the far end is tried from within this distance."""
WAY_LOOKAHEAD = cython.declare(c.Float, 1.5)
"""The heuristic charges for not facing where the way is after this distance."""
MEETING_SPAN = cython.declare(c.Float, 1.5)
"""Where the two trees touch, a curve of about this length is tried between them."""
ESCAPE_REACH = cython.declare(c.Float, 4.0)
"""An escape ends within this many of the body's outer radii from the start."""

POSE_X = cython.declare(c.Int, states.X)
POSE_Y = cython.declare(c.Int, states.Y)
POSE_YAW = cython.declare(c.Int, states.YAW)
POSE_CURVATURE = cython.declare(c.Int, states.CURVATURE)
POSE_LENGTH = cython.declare(c.Int, states.LENGTH)
POSE_G = cython.declare(c.Int, states.G)
POSE_H = cython.declare(c.Int, states.H)
POSE_F = cython.declare(c.Int, states.F)
POSE_PARENT = cython.declare(c.Int, states.PARENT)
POSE_IS_BACKWARDS = cython.declare(c.Int, states.IS_BACKWARDS)
POSE_IS_ESCAPING = cython.declare(c.Int, states.IS_ESCAPING)
POSE_EXPANSION = cython.declare(c.Int, states.EXPANSION)
POSE_BIN = cython.declare(c.Int, states.BIN)
POSE_NEXT = cython.declare(c.Int, states.NEXT_IN_HASH)
WAITING = cython.declare(c.Float, states.WAITING)
SUPERSEDED = cython.declare(c.Float, states.SUPERSEDED)


@cython.final
@cython.cclass
class HybridAStar:
    """One search at a time, with `tracer`'s body. Rows 0 and 1 of `table` are the start and goal.

    A `BlockField` measures from the point (`centre_x`, `centre_y`) of the body.
    """

    tracer: arcs.ArcTracer
    centre_x: c.Float
    centre_y: c.Float
    formula: heuristics.GridHeuristic
    uses_field: c.Bool
    g_share: c.Float
    h_share: c.Float
    step: c.Float
    fineness: c.Float
    heads: c.Ints
    popped: c.Ints

    # The tree that is growing.
    is_backwards: c.Bool
    queue: queues.BucketQueue
    field: block_fields.BlockField

    table = cython.declare(c.Points, visibility="readonly")
    count = cython.declare(c.Int, visibility="readonly")
    expanded = cython.declare(c.Int, visibility="readonly")
    best_cost = cython.declare(c.Float, visibility="readonly")
    """The cost of the cheapest whole path so far, which is infinite while there is none."""
    best_rows = cython.declare(c.Ints, visibility="readonly")
    """The last pose of that path in each tree."""
    best_curve = cython.declare(c.Points, visibility="readonly")
    """The (curvature, length) of the five pieces between those two."""

    def __init__(self, tracer: arcs.ArcTracer, centre_x: float, centre_y: float) -> None:
        self.tracer, self.centre_x, self.centre_y = tracer, centre_x, centre_y
        self.table, self.heads = np.empty((4096, states.COLUMNS)), np.empty(HASH_SIZE, np.intc)
        self.popped = np.empty(1, np.intc)
        self.count = self.expanded = 0
        self.best_rows, self.best_curve = np.empty(2, np.intc), np.empty((5, 2))

    def begin(self, ends: c.Points, weight: c.Float, step: c.Float, fineness: c.Float) -> None:
        """Start afresh between two `ends`, which are rows of the table.

        The queue's order is g + `weight` × h, or h alone if the weight is infinite. Arcs are `step`
        long on open floor, and `fineness` times shorter beside an obstacle.
        """
        np.asarray(self.heads).fill(0)
        np.asarray(self.table)[:2] = ends
        self.count, self.expanded, self.best_cost = 2, 0, NO_WAY
        self.step, self.fineness = step, fineness
        self.g_share, self.h_share = weight < NO_WAY, weight if weight < NO_WAY else 1.0

    def choose_tree(self, is_backwards: bool, queue: c.Anything, heuristic: c.Anything) -> None:
        """Grow this tree from now on. Its `heuristic` is a `BlockField` or a `GridHeuristic`."""
        self.is_backwards, self.queue = is_backwards, queue
        self.uses_field = isinstance(heuristic, block_fields.BlockField)
        if self.uses_field:
            self.field = heuristic
        else:
            self.formula = heuristic

    def plant(self, yaws: c.Floats) -> None:
        """Begin the chosen tree at its end of the path, with a root for each heading."""
        end: c.Int = self.is_backwards
        index: c.Int
        self.queue.clear()
        self.queue.width, self.queue.window_start = 0.25, 0.0
        for index in range(yaws.shape[0]):
            self.tracer.place(self.table[end, POSE_X], self.table[end, POSE_Y], yaws[index])
            root: c.Int = self.count
            _push_pose(
                self, end, self.table[end, POSE_CURVATURE], self.table[end, POSE_LENGTH], 0, False
            )
            self.table[root, POSE_PARENT] = root

    def advance(self, most: c.Int) -> bool:
        """Expand up to this many poses. True once this tree can give nothing cheaper."""
        most += self.expanded
        has_ended: c.Bool = False
        with cython.nogil:
            while self.expanded < most and not has_ended:
                limit: c.Float = self.best_cost if self.g_share else NO_WAY
                has_ended = not self.queue.pop(self.popped, 1, limit)
                if not has_ended and self.table[self.popped[0], POSE_EXPANSION] == WAITING:
                    _expand_pose(self, self.popped[0])
        return has_ended


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _expand_pose(search: HybridAStar, row: c.Int) -> c.Int:
    search.table[row, POSE_EXPANSION] = search.expanded
    search.expanded += 1
    x: c.Float = search.table[row, POSE_X]
    y: c.Float = search.table[row, POSE_Y]
    yaw: c.Float = search.table[row, POSE_YAW]
    is_escaping: c.Bool = search.table[row, POSE_IS_ESCAPING] != 0
    if not is_escaping:
        _try_to_finish(search, row)
    search.tracer.place(x, y, yaw)
    scale: c.Float = c.fmin(_bin_scale(search), FINEST_ARCS)
    radius: c.Float = search.tracer.radius
    gear: c.Int
    turn: c.Int
    for gear in range(1, -2 if search.tracer.curves.may_reverse else 0, -2):
        for turn in range(-1, 2):
            # The tree from the goal runs back in time.
            direction: c.Float = -gear if search.is_backwards else gear
            full: c.Float = (c.fmin(search.step, radius) if turn else search.step) / scale
            search.tracer.place(x, y, yaw)
            left: c.Float = search.tracer.drive_while_clear(
                turn / radius, direction * full, is_escaping, 2
            )
            if left > 0.8 * full:
                continue
            length: c.Float = gear * (full - left)
            if search.is_backwards:
                yaw_then: c.Float = search.tracer.yaw
                x_then: c.Float = search.tracer.x
                y_then: c.Float = search.tracer.y
                g: c.Float = search.tracer.drive_for_cost(turn / radius, length)
                search.tracer.place(x_then, y_then, yaw_then)
            else:
                search.tracer.place(x, y, yaw)
                g = search.tracer.drive_for_cost(turn / radius, length)
            g += search.table[row, POSE_G] + search.tracer.change_cost(
                search.table[row, POSE_CURVATURE],
                search.table[row, POSE_LENGTH],
                turn / radius,
                length,
            )
            _push_pose(search, row, turn / radius, length, g, left > 0)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _push_pose(
    search: HybridAStar,
    parent: c.Int,
    curvature: c.Float,
    length: c.Float,
    g: c.Float,
    was_stopped: c.Bool,
) -> c.Int:
    """Queue the tracer's pose, unless its bin has a better one."""
    if search.count + 1 >= search.table.shape[0] or not search.queue.free_slots():
        with cython.gil:
            _make_room(search)
    key: c.Long = _bin_key(search, _bin_scale(search) * (1 + was_stopped), search.is_backwards)
    rival: c.Int = _pose_in_bin(search, key)
    if rival and search.table[rival, POSE_EXPANSION] != WAITING:
        return 0
    is_escaping: c.Bool = (
        search.table[parent, POSE_IS_ESCAPING] > 0 and not search.tracer.is_clear()
    )
    h: c.Float = _estimate_cost(search, is_escaping)
    f: c.Float = search.g_share * g + search.h_share * h
    if h == NO_WAY or (rival and search.table[rival, POSE_F] <= f):
        return 0
    if rival:
        search.table[rival, POSE_EXPANSION] = SUPERSEDED
    row: c.Int = search.count
    search.count += 1
    search.table[row, POSE_X], search.table[row, POSE_Y] = search.tracer.x, search.tracer.y
    search.table[row, POSE_YAW], search.table[row, POSE_PARENT] = search.tracer.yaw, parent
    search.table[row, POSE_CURVATURE], search.table[row, POSE_LENGTH] = curvature, length
    search.table[row, POSE_G], search.table[row, POSE_H], search.table[row, POSE_F] = g, h, f
    search.table[row, POSE_IS_BACKWARDS] = search.is_backwards
    search.table[row, POSE_IS_ESCAPING], search.table[row, POSE_EXPANSION] = is_escaping, WAITING
    search.table[row, POSE_BIN], search.table[row, POSE_NEXT] = key, search.heads[_hash_slot(key)]
    search.heads[_hash_slot(key)] = row
    return search.queue.push_one(row, f, 0, 0)


@cython.cfunc
@cython.exceptval(-1)
def _make_room(search: HybridAStar) -> c.Int:
    if search.queue.free_slots():
        search.table = np.concatenate((search.table, np.empty_like(search.table)))
    else:
        search.queue.grow()
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _estimate_cost(search: HybridAStar, is_escaping: c.Bool) -> c.Float:
    """The estimate from the tracer's pose to the far end; infinite if it leads nowhere."""
    x: c.Float = search.tracer.x
    y: c.Float = search.tracer.y
    reach: c.Float = ESCAPE_REACH * search.tracer.sweep.radius + search.step
    if is_escaping and _distance_to(search, 0, x, y) > reach:
        return NO_WAY
    if not search.uses_field:
        row: c.Int = cython.cast(c.Int, y + 1)
        cell: c.Int = row * search.tracer.graph.stride + cython.cast(c.Int, x + 1)
        return search.formula.at(cell) / GRID_STEP_COST
    cos: c.Float = search.tracer.cos
    sin: c.Float = search.tracer.sin
    lookahead: c.Float = WAY_LOOKAHEAD * search.tracer.radius
    cost: c.Float = search.field.cost_from(
        x + cos * search.centre_x - sin * search.centre_y,
        y + sin * search.centre_x + cos * search.centre_y,
        lookahead,
    )
    if cost == NO_WAY:
        return _distance_to(search, 1, x, y) if is_escaping else NO_WAY
    # To turn through an angle onto a line takes this much longer than to be on it already.
    along: c.Float = cos * search.field.way_x + sin * search.field.way_y
    aside: c.Float = c.fabs(cos * search.field.way_y - sin * search.field.way_x)
    angle: c.Float = c.atan2(aside, -along if search.is_backwards else along)
    detour: c.Float = search.tracer.radius * (angle - aside / (search.field.way_length + 1e-9))
    return cost + search.field.rate * detour * c.fmin(cost / (4 * lookahead), 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _try_to_finish(search: HybridAStar, row: c.Int) -> c.Int:
    """Try a curve to the far end, and one into the other tree if that has been here."""
    x: c.Float = search.table[row, POSE_X]
    y: c.Float = search.table[row, POSE_Y]
    far_end: c.Int = 1 - search.is_backwards
    reach: c.Float = ANALYTIC_RANGE * search.tracer.radius + 2 * search.step
    if _distance_to(search, far_end, x, y) < reach:
        _try_curve(search, row, far_end)
    search.tracer.place(x, y, search.table[row, POSE_YAW])
    other: c.Int = _pose_in_bin(search, _bin_key(search, _bin_scale(search), far_end > 0))
    span: c.Float = 0
    while other and span < MEETING_SPAN * search.tracer.radius:
        parent: c.Int = cython.cast(c.Int, search.table[other, POSE_PARENT])
        if parent == other or search.table[parent, POSE_IS_ESCAPING]:
            break
        # A curve that ran past a change of gear would be as tight as what it replaced.
        if span and search.table[other, POSE_LENGTH] * search.table[parent, POSE_LENGTH] < 0:
            span = NO_WAY
        span, other = span + c.fabs(search.table[other, POSE_LENGTH]), parent
    return _try_curve(search, row, other) if other else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _try_curve(search: HybridAStar, row: c.Int, other: c.Int) -> c.Int:
    """Keep the path through two poses of different trees, if it is clear and the cheapest yet."""
    if search.is_backwards:
        row, other = other, row
    spent: c.Float = search.table[row, POSE_G] + search.table[other, POSE_G]
    budget: c.Float = search.best_cost - spent - 1e-6
    cost: c.Float = search.tracer.join(search.table, row, search.table, other, budget)
    piece: c.Int
    if cost < NO_WAY:
        search.best_cost, search.best_rows[0], search.best_rows[1] = spent + cost, row, other
        for piece in range(5):
            search.best_curve[piece, 0] = search.tracer.curves.curvatures[piece]
            search.best_curve[piece, 1] = search.tracer.curves.lengths[piece]
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _distance_to(search: HybridAStar, row: c.Int, x: c.Float, y: c.Float) -> c.Float:
    x, y = x - search.table[row, POSE_X], y - search.table[row, POSE_Y]
    return c.sqrt(x * x + y * y)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _bin_scale(search: HybridAStar) -> c.Float:
    """How many times finer than on open floor the search is at the tracer's pose."""
    return search.fineness if search.tracer.spare_room() < search.step / 4 else 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bin_key(search: HybridAStar, scale: c.Float, is_backwards: c.Bool) -> c.Long:
    """A number for the bin of the tracer's pose. Each whole arc leaves the bin that it began in."""
    per_cell: c.Float = 1.42 * scale / search.step
    turns: c.Float = search.tracer.yaw / FULL_TURN
    headings: c.Float = FULL_TURN * c.fmax(search.tracer.radius / search.step, 1)
    key: c.Long = cython.cast(c.Long, (turns - c.floor(turns)) * scale * c.floor(headings + 1))
    key = key << 16 ^ cython.cast(c.Long, search.tracer.x * per_cell)
    key = key << 16 ^ cython.cast(c.Long, search.tracer.y * per_cell)
    return (key << 7 ^ cython.cast(c.Long, scale)) << 1 ^ is_backwards


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _hash_slot(key: c.Long) -> c.Int:
    return key % (HASH_SIZE - 15)  # a prime


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pose_in_bin(search: HybridAStar, key: c.Long) -> c.Int:
    """The row of the newest pose in a bin, or 0 if it is empty."""
    row: c.Int = search.heads[_hash_slot(key)]
    while row and search.table[row, POSE_BIN] != key:
        row = cython.cast(c.Int, search.table[row, POSE_NEXT])
    return row
