"""A wavefront that finds the cost to every cell, a tile at a time, for the landmark tables.

Dijkstra's search touches new memory at every step. This is a label-correcting method instead. It
takes the tile that the wave has reached most cheaply, sweeps up and down its rows until nothing
improves, and passes what did improve on to the tiles round it. Steps are rounded down to
`WAVEFRONT_UNIT`, so no cost or difference is too high.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

# Half of a straight step is 5741 of these, and half of a diagonal one barely more than 8119.
WAVEFRONT_UNIT = layout.STRAIGHT / 2 / 5741
WAVE_HALF_STRAIGHT = cython.declare(c.Float, 5741)
WAVE_HALF_DIAGONAL = cython.declare(c.Float, 8119)
UNREACHED_COST = cython.declare(c.Unsigned, 1 << 31)
"""The cost of a cell that is unreached, or dearer than this."""
MAX_HALF_STEP = cython.declare(c.Float, 1 << 29)


@cython.final
@cython.cclass
class TiledWavefront:
    """Call `begin`, then `advance` until it is done. `costs` is then in `WAVEFRONT_UNIT`s."""

    def __init__(self, graph: graphs.GridGraph) -> None:
        self.graph = graph
        self.queue = queues.BucketQueue()
        self.queue.width = WAVE_HALF_STRAIGHT
        self.costs: c.Unsigneds = np.empty(len(graph.levels), np.uint32)
        self.tiles_across = (graph.columns - 1) // c.TILE + 1
        # For each tile, a bit for each row that was improved from outside since its last visit.
        self.touched: c.Words = np.zeros(((graph.rows - 1) // c.TILE + 1) * self.tiles_across, "u8")
        # The tile that is being visited: where it lies, and a copy with half steps and moves.
        self.corner = self.height = self.width = 0
        zeros = np.zeros(c.TILE_AREA, int).tolist()
        self.local, self.straight, self.diagonal, self.moves = zeros, zeros, zeros, zeros
        self.fresh = zeros[: c.TILE]
        self.straight_of = [
            _half_step_cost(WAVE_HALF_STRAIGHT, weight) for weight in np.asarray(graph.weights)
        ]
        self.diagonal_of = [
            _half_step_cost(WAVE_HALF_DIAGONAL, weight) for weight in np.asarray(graph.weights)
        ]

    def begin(self, starts: c.Indices) -> None:
        """Start afresh from these unblocked cells, once any flood before is done."""
        np.asarray(self.costs).fill(UNREACHED_COST)
        self.queue.clear()
        for start in starts:
            if not self.queue.free_slots():
                self.queue.grow()
            _lower_cost(self, start, 0)

    def advance(self, visits: c.Int) -> bool:
        """Visit about this many tiles, without the GIL. Return True once the wave has ended."""
        while self.queue.free_slots() < 32 * c.TILE:
            self.queue.grow()
        tile: c.Int = 0
        with cython.nogil:
            while tile >= 0 and visits > 0 and self.queue.free_slots() >= 16 * c.TILE:
                tile = self.queue.pop_lowest()
                if tile >= 0 and self.touched[tile]:
                    _settle_tile(self, tile)
                    visits -= 1
        return tile < 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _half_step_cost(length: c.Float, rate: c.Float) -> c.Unsigned:
    return cython.cast(c.Unsigned, c.fmin(length * rate, MAX_HALF_STEP))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _lower_cost(wave: TiledWavefront, cell: c.Int, cost: c.Unsigned) -> c.Int:
    """Give a cell a lower cost, and see that its tile is visited."""
    wave.costs[cell] = cost
    row: c.Int = cell // wave.graph.stride - 1
    tile: c.Int = row // c.TILE * wave.tiles_across + (cell % wave.graph.stride - 1) // c.TILE
    if not wave.touched[tile]:
        wave.queue.push_one(tile, cost, 0, 0)
    wave.touched[tile] |= cython.cast(c.Word, 2) << row % c.TILE
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _settle_tile(wave: TiledWavefront, tile: c.Int) -> c.Int:
    """Settle a tile. Its copy's rows and columns count from 1, as do the bits of a set of rows."""
    top: c.Int = tile // wave.tiles_across * c.TILE
    left: c.Int = tile % wave.tiles_across * c.TILE
    wave.corner = top * wave.graph.stride + left
    wave.height = min(wave.graph.rows - top, c.TILE)
    wave.width = min(wave.graph.columns - left, c.TILE)
    _load_tile(wave)
    changed: c.Word = wave.touched[tile]
    wave.touched[tile] = 0
    row: c.Int
    for row in range(1, wave.height + 1):
        if changed >> row & 1:
            _relax_along_row(wave, row)
    # The rows that have yet to pass their costs to the row above, and to the row below.
    rising: c.Word = changed
    falling: c.Word = changed
    while rising | falling:
        for row in range(2, wave.height + 1):
            if rising >> (row - 1) & 1 and _relax_from_row(wave, row, -c.PITCH):
                rising, falling = rising | _row_bit(row), falling | _row_bit(row)
        changed, rising = changed | falling, 0
        for row in range(wave.height - 1, 0, -1):
            if falling >> (row + 1) & 1 and _relax_from_row(wave, row, c.PITCH):
                rising, falling = rising | _row_bit(row), falling | _row_bit(row)
        changed, falling = changed | rising, 0
    for row in range(1, wave.height + 1):
        if changed >> row & 1:
            _store_row(wave, row)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _row_bit(row: c.Int) -> c.Word:
    return cython.cast(c.Word, 1) << row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _load_tile(wave: TiledWavefront) -> c.Int:
    row: c.Int
    x: c.Int
    for row in range(wave.height + 2):
        first: c.Int = wave.corner + row * wave.graph.stride
        for x in range(wave.width + 2):
            wave.local[row * c.PITCH + x] = wave.costs[first + x]
        for x in range(wave.width + 2):
            wave.moves[row * c.PITCH + x] = wave.graph.moves[first + x]
        for x in range(wave.width + 1, c.PITCH):  # a row is always swept whole
            wave.moves[row * c.PITCH + x] = 0
        for x in range(wave.width + 2):
            level: c.Byte = wave.graph.levels[first + x]
            wave.straight[row * c.PITCH + x] = wave.straight_of[level]
            wave.diagonal[row * c.PITCH + x] = wave.diagonal_of[level]
        for x in range(wave.width + 2 if wave.graph.has_terrain else 0):
            wave.straight[row * c.PITCH + x] = _half_step_cost(
                WAVE_HALF_STRAIGHT, wave.graph.rate(first + x)
            )
            wave.diagonal[row * c.PITCH + x] = _half_step_cost(
                WAVE_HALF_DIAGONAL, wave.graph.rate(first + x)
            )
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _tile_step_cost(
    wave: TiledWavefront, here: c.Int, there: c.Int, direction: c.Int
) -> c.Unsigned:
    straight: c.Unsigned = wave.straight[here] + wave.straight[there]
    diagonal: c.Unsigned = wave.diagonal[here] + wave.diagonal[there]
    return diagonal if direction & 1 else straight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cost_via(wave: TiledWavefront, here: c.Int, offset: c.Int, direction: c.Int) -> c.Unsigned:
    """The cost of a cell of the copy by way of its neighbour, which lies in `direction`."""
    cost: c.Unsigned = wave.local[here + offset] + _tile_step_cost(
        wave, here, here + offset, direction
    )
    illegal: c.Unsigned = (wave.moves[here] >> direction & 1) - 1  # all ones, or none
    return cost | illegal


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _relax_from_row(wave: TiledWavefront, row: c.Int, offset: c.Int) -> c.Bool:
    """Improve a row from the one `offset` away, and then along itself. True if it changed."""
    changes: c.Unsigned = 0
    x: c.Int
    for x in range(c.TILE):  # into `fresh`, so that the compiler dares to vectorise it
        here: c.Int = row * c.PITCH + 1 + x
        west: c.Unsigned = _cost_via(wave, here, offset - 1, 3 if offset > 0 else 5)
        middle: c.Unsigned = _cost_via(wave, here, offset, 2 if offset > 0 else 6)
        east: c.Unsigned = _cost_via(wave, here, offset + 1, 1 if offset > 0 else 7)
        wave.fresh[x] = min(wave.local[here], west, middle, east)
        changes |= wave.fresh[x] ^ wave.local[here]
    if changes:
        for x in range(c.TILE):
            wave.local[row * c.PITCH + 1 + x] = wave.fresh[x]
        _relax_along_row(wave, row)
    return changes != 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _relax_along_row(wave: TiledWavefront, row: c.Int) -> c.Void:
    """Carry costs along a row. That cannot be vectorised, so first see whether it would help."""
    first: c.Int = row * c.PITCH + 1
    eastward: c.Unsigned = 0
    westward: c.Unsigned = 0
    x: c.Int
    for x in range(c.TILE):
        eastward |= _cost_via(wave, first + x, -1, 4) < wave.local[first + x]
        westward |= _cost_via(wave, first + x, 1, 0) < wave.local[first + x]
    if eastward:
        for x in range(first, first + c.TILE):
            wave.local[x] = min(wave.local[x], _cost_via(wave, x, -1, 4))
    if westward:
        for x in range(first + c.TILE - 1, first - 1, -1):
            wave.local[x] = min(wave.local[x], _cost_via(wave, x, 1, 0))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _store_row(wave: TiledWavefront, row: c.Int) -> c.Int:
    """Copy a row back, and offer its costs to its neighbours in other tiles."""
    first: c.Int = wave.corner + row * wave.graph.stride
    x: c.Int
    for x in range(1, wave.width + 1):
        wave.costs[first + x] = wave.local[row * c.PITCH + x]
    for x in range(-1, 2):
        _relax_across_edge(wave, row, 1, x, -1, 4 - x)
        _relax_across_edge(wave, row, wave.width, x, 1, x & 7)
    for x in range(1, wave.width + 1 if row == 1 else 0):
        _relax_across_edge(wave, row, x, -1, -1, 5)
        _relax_across_edge(wave, row, x, -1, 0, 6)
        _relax_across_edge(wave, row, x, -1, 1, 7)
    for x in range(1, wave.width + 1 if row == wave.height else 0):
        _relax_across_edge(wave, row, x, 1, -1, 3)
        _relax_across_edge(wave, row, x, 1, 0, 2)
        _relax_across_edge(wave, row, x, 1, 1, 1)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _relax_across_edge(
    wave: TiledWavefront, row: c.Int, x: c.Int, up: c.Int, across: c.Int, direction: c.Int
) -> c.Int:
    here: c.Int = row * c.PITCH + x
    there: c.Int = here + up * c.PITCH + across
    cost: c.Unsigned = wave.local[here] + _tile_step_cost(wave, here, there, direction)
    if wave.moves[here] >> direction & 1 and cost < wave.local[there]:
        wave.local[there] = cost
        _lower_cost(wave, wave.corner + (row + up) * wave.graph.stride + x + across, cost)
    return 0
