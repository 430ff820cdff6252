"""The cost to every cell, a tile at a time, for the landmark tables.

A search's wavefront touches new memory at every step. This takes the tile that the wave has reached
most cheaply, sweeps up and down its rows until nothing improves, and passes what did improve on to
the tiles round it. Steps are rounded down to `UNIT`, so no cost or difference is too high.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.queue_kernel as queues
from bugbot_astar.search.grid import layout

# Half of a straight step is 5741 of these, and half of a diagonal one barely more than 8119.
UNIT = layout.STRAIGHT / 2 / 5741
HALF_STRAIGHT = cython.declare(c.Float, 5741)
HALF_DIAGONAL = cython.declare(c.Float, 8119)
FAR = cython.declare(c.Unsigned, 1 << 31)
"""The cost of a cell that is unreached, or dearer than this."""
DEAREST_HALF = cython.declare(c.Float, 1 << 29)


@cython.final
@cython.cclass
class Flood:
    """`begin`, then `advance` until it is done; `costs` then holds each cell's, in `UNIT`s."""

    def __init__(self, graph: graphs.Graph) -> None:
        self.graph = graph
        self.queue = queues.Queue()
        self.queue.width = HALF_STRAIGHT
        self.costs: c.Unsigneds = np.empty(len(graph.levels), np.uint32)
        self.tiles_across = (graph.columns - 1) // c.TILE + 1
        # For each tile, a bit for each row that was improved from outside since its last visit.
        self.touched: c.Words = np.zeros(((graph.rows - 1) // c.TILE + 1) * self.tiles_across, "u8")
        # The tile that is being visited: where it lies, and a copy with half steps and moves.
        self.corner = self.height = self.width = 0
        zeros = np.zeros(c.TILE_AREA, int).tolist()
        self.local, self.straight, self.diagonal, self.moves = zeros, zeros, zeros, zeros
        self.fresh = zeros[: c.TILE]
        self.straight_of = [_half(HALF_STRAIGHT, weight) for weight in np.asarray(graph.weights)]
        self.diagonal_of = [_half(HALF_DIAGONAL, weight) for weight in np.asarray(graph.weights)]

    def begin(self, starts: c.Indices) -> None:
        """Start afresh from these unblocked cells, once any flood before is done."""
        np.asarray(self.costs).fill(FAR)
        self.queue.clear()
        for start in starts:
            if not self.queue.room():
                self.queue.grow()
            _reach(self, start, 0)

    def advance(self, visits: c.Int) -> bool:
        """Visit about this many tiles, without the GIL. True once it is all over."""
        while self.queue.room() < 32 * c.TILE:
            self.queue.grow()
        tile: c.Int = 0
        with cython.nogil:
            while tile >= 0 and visits > 0 and self.queue.room() >= 16 * c.TILE:
                tile = self.queue.pop_lowest()
                if tile >= 0 and self.touched[tile]:
                    _visit(self, tile)
                    visits -= 1
        return tile < 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _half(length: c.Float, rate: c.Float) -> c.Unsigned:
    return cython.cast(c.Unsigned, c.fmin(length * rate, DEAREST_HALF))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _reach(flood: Flood, cell: c.Int, cost: c.Unsigned) -> c.Int:
    """Give a cell a lower cost, and see that its tile is visited."""
    flood.costs[cell] = cost
    row: c.Int = cell // flood.graph.stride - 1
    tile: c.Int = row // c.TILE * flood.tiles_across + (cell % flood.graph.stride - 1) // c.TILE
    if not flood.touched[tile]:
        flood.queue.push_one(tile, cost, 0, 0)
    flood.touched[tile] |= cython.cast(c.Word, 2) << row % c.TILE
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _visit(flood: Flood, tile: c.Int) -> c.Int:
    """Settle a tile. Its copy's rows and columns count from 1, as do the bits of a set of rows."""
    top: c.Int = tile // flood.tiles_across * c.TILE
    left: c.Int = tile % flood.tiles_across * c.TILE
    flood.corner = top * flood.graph.stride + left
    flood.height = min(flood.graph.rows - top, c.TILE)
    flood.width = min(flood.graph.columns - left, c.TILE)
    _copy_in(flood)
    changed: c.Word = flood.touched[tile]
    flood.touched[tile] = 0
    row: c.Int
    for row in range(1, flood.height + 1):
        if changed >> row & 1:
            _along(flood, row)
    # The rows that have yet to pass their costs to the row above, and to the row below.
    rising: c.Word = changed
    falling: c.Word = changed
    while rising | falling:
        for row in range(2, flood.height + 1):
            if rising >> (row - 1) & 1 and _across(flood, row, -c.PITCH):
                rising, falling = rising | _bit(row), falling | _bit(row)
        changed, rising = changed | falling, 0
        for row in range(flood.height - 1, 0, -1):
            if falling >> (row + 1) & 1 and _across(flood, row, c.PITCH):
                rising, falling = rising | _bit(row), falling | _bit(row)
        changed, falling = changed | rising, 0
    for row in range(1, flood.height + 1):
        if changed >> row & 1:
            _pass_on(flood, row)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bit(row: c.Int) -> c.Word:
    return cython.cast(c.Word, 1) << row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _copy_in(flood: Flood) -> c.Int:
    row: c.Int
    x: c.Int
    for row in range(flood.height + 2):
        first: c.Int = flood.corner + row * flood.graph.stride
        for x in range(flood.width + 2):
            flood.local[row * c.PITCH + x] = flood.costs[first + x]
        for x in range(flood.width + 2):
            flood.moves[row * c.PITCH + x] = flood.graph.moves[first + x]
        for x in range(flood.width + 1, c.PITCH):  # a row is always swept whole
            flood.moves[row * c.PITCH + x] = 0
        for x in range(flood.width + 2):
            level: c.Byte = flood.graph.levels[first + x]
            flood.straight[row * c.PITCH + x] = flood.straight_of[level]
            flood.diagonal[row * c.PITCH + x] = flood.diagonal_of[level]
        for x in range(flood.width + 2 if flood.graph.has_terrain else 0):
            flood.straight[row * c.PITCH + x] = _half(HALF_STRAIGHT, flood.graph.rate(first + x))
            flood.diagonal[row * c.PITCH + x] = _half(HALF_DIAGONAL, flood.graph.rate(first + x))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step(flood: Flood, here: c.Int, there: c.Int, direction: c.Int) -> c.Unsigned:
    straight: c.Unsigned = flood.straight[here] + flood.straight[there]
    diagonal: c.Unsigned = flood.diagonal[here] + flood.diagonal[there]
    return diagonal if direction & 1 else straight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _by(flood: Flood, here: c.Int, offset: c.Int, direction: c.Int) -> c.Unsigned:
    """The cost of a cell of the copy by way of its neighbour, which lies in `direction`."""
    cost: c.Unsigned = flood.local[here + offset] + _step(flood, here, here + offset, direction)
    illegal: c.Unsigned = (flood.moves[here] >> direction & 1) - 1  # all ones, or none
    return cost | illegal


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _across(flood: Flood, row: c.Int, offset: c.Int) -> c.Bool:
    """Improve a row from the one `offset` away, and then along itself. True if it changed."""
    changes: c.Unsigned = 0
    x: c.Int
    for x in range(c.TILE):  # into `fresh`, so that the compiler dares to vectorise it
        here: c.Int = row * c.PITCH + 1 + x
        west: c.Unsigned = _by(flood, here, offset - 1, 3 if offset > 0 else 5)
        middle: c.Unsigned = _by(flood, here, offset, 2 if offset > 0 else 6)
        east: c.Unsigned = _by(flood, here, offset + 1, 1 if offset > 0 else 7)
        flood.fresh[x] = min(flood.local[here], west, middle, east)
        changes |= flood.fresh[x] ^ flood.local[here]
    if changes:
        for x in range(c.TILE):
            flood.local[row * c.PITCH + 1 + x] = flood.fresh[x]
        _along(flood, row)
    return changes != 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _along(flood: Flood, row: c.Int) -> c.Void:
    """Carry costs along a row. That cannot be vectorised, so first see whether it would help."""
    first: c.Int = row * c.PITCH + 1
    eastward: c.Unsigned = 0
    westward: c.Unsigned = 0
    x: c.Int
    for x in range(c.TILE):
        eastward |= _by(flood, first + x, -1, 4) < flood.local[first + x]
        westward |= _by(flood, first + x, 1, 0) < flood.local[first + x]
    if eastward:
        for x in range(first, first + c.TILE):
            flood.local[x] = min(flood.local[x], _by(flood, x, -1, 4))
    if westward:
        for x in range(first + c.TILE - 1, first - 1, -1):
            flood.local[x] = min(flood.local[x], _by(flood, x, 1, 0))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _pass_on(flood: Flood, row: c.Int) -> c.Int:
    """Copy a row back, and offer its costs to its neighbours in other tiles."""
    first: c.Int = flood.corner + row * flood.graph.stride
    x: c.Int
    for x in range(1, flood.width + 1):
        flood.costs[first + x] = flood.local[row * c.PITCH + x]
    for x in range(-1, 2):
        _offer(flood, row, 1, x, -1, 4 - x)
        _offer(flood, row, flood.width, x, 1, x & 7)
    for x in range(1, flood.width + 1 if row == 1 else 0):
        _offer(flood, row, x, -1, -1, 5)
        _offer(flood, row, x, -1, 0, 6)
        _offer(flood, row, x, -1, 1, 7)
    for x in range(1, flood.width + 1 if row == flood.height else 0):
        _offer(flood, row, x, 1, -1, 3)
        _offer(flood, row, x, 1, 0, 2)
        _offer(flood, row, x, 1, 1, 1)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _offer(flood: Flood, row: c.Int, x: c.Int, up: c.Int, across: c.Int, direction: c.Int) -> c.Int:
    here: c.Int = row * c.PITCH + x
    there: c.Int = here + up * c.PITCH + across
    cost: c.Unsigned = flood.local[here] + _step(flood, here, there, direction)
    if flood.moves[here] >> direction & 1 and cost < flood.local[there]:
        flood.local[there] = cost
        _reach(flood, flood.corner + (row + up) * flood.graph.stride + x + across, cost)
    return 0
