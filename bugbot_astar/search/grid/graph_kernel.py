"""The grid as a graph: which steps are legal, and what they cost."""

import cython
import numpy as np

import bugbot_astar.native.types as c
from bugbot_astar.search.grid import layout

BLOCKED = cython.declare(c.Byte, layout.BLOCKED)
HALF_STRAIGHT_COST = cython.declare(c.Float, layout.STRAIGHT / 2)
HALF_DIAGONAL_COST = cython.declare(c.Float, layout.DIAGONAL / 2)


@cython.final
@cython.cclass
class GridGraph:
    """The graph holds a cost level and a mask of legal moves for each cell; see `layout`.

    `weights` is the cost of a unit of length in a cell of each level: 1 on open floor, and never
    less at a higher level. `terrain`, if given, multiplies it cell by cell. Whoever writes to
    `levels` calls `update_moves` afterwards.
    """

    def __init__(
        self,
        rows: int,
        columns: int,
        weights: c.Floats,
        diagonals: bool,
        cut_corners: bool,
        terrain: object = None,
    ) -> None:
        self.rows, self.columns, self.stride = rows, columns, columns + 2
        self.diagonals, self.cut_corners = diagonals, diagonals and cut_corners
        self.levels: c.Bytes = np.full((rows + 2) * self.stride, layout.OBSTACLE, np.uint8)
        self.moves: c.Bytes = np.zeros(len(self.levels), np.uint8)
        # For each block of 8 x 8 cells, counting the border: 0 if it is all plain floor.
        self.blocks_across = (self.stride + 7) // 8
        self.blocks: c.Bytes = np.ones((rows + 9) // 8 * self.blocks_across, np.uint8)
        self.weights = weights
        self.has_terrain = terrain is not None
        self.terrain: c.Floats = np.ones(1)
        if terrain is not None:
            self.terrain = np.pad(np.asarray(terrain), 1, constant_values=1).ravel()
        self.offsets = [across + up * self.stride for across, up in layout.DIRECTIONS]
        # A step costs half of its length in each of its two cells.
        halves = np.outer([HALF_STRAIGHT_COST, HALF_DIAGONAL_COST], weights)
        self.half_steps = halves.round().astype(np.int64).tolist()

    def index(self, row: c.Int, column: c.Int) -> int:
        """Return the index of a map's cell in the flat arrays."""
        return (row + 1) * self.stride + column + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def rate(self, cell: c.Int) -> c.Float:
        """Return the cost of a unit of length in a cell."""
        weight: c.Float = self.weights[self.levels[cell]]
        return weight * self.terrain[cell] if self.has_terrain else weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def step(self, cell: c.Int, direction: c.Int) -> c.Long:
        """Return the cost of one step out of a cell, in `layout`'s units."""
        target: c.Int = cell + self.offsets[direction]
        diagonal: c.Int = direction & 1
        if self.has_terrain:
            half: c.Float = HALF_DIAGONAL_COST if diagonal else HALF_STRAIGHT_COST
            return cython.cast(c.Long, half * (self.rate(cell) + self.rate(target)) + 0.5)
        leaving: c.Long = self.half_steps[diagonal][self.levels[cell]]
        entering: c.Long = self.half_steps[diagonal][self.levels[target]]
        return leaving + entering

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def update_moves(self, top: c.Int, bottom: c.Int, left: c.Int, right: c.Int) -> c.Int:
        """Recompute the legal moves in rows top..bottom-1 and columns left..right-1 of the map."""
        allowed: c.Byte = 0xFF if self.diagonals else 0x55
        row: c.Int
        for row in range(top + 1, bottom + 1):
            first: c.Int = row * self.stride + 1
            _find_moves(
                self.levels,
                self.moves,
                first + left,
                first + right,
                self.stride,
                allowed,
                self.cut_corners,
            )
        column: c.Int
        for row in range((top + 1) // 8, 0 if self.has_terrain else bottom // 8 + 1):
            for column in range((left + 1) // 8, right // 8 + 1):
                if 8 * row + 8 <= self.rows and 8 * column + 8 <= self.columns:
                    corner: c.Int = 8 * (row * self.stride + column)
                    rough: c.Byte = _any_level(self.levels, corner, self.stride)
                    self.blocks[row * self.blocks_across + column] = rough
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _any_level(levels: c.Bytes, corner: c.Int, stride: c.Int) -> c.Byte:
    found: c.Word = 0
    row: c.Int
    for row in range(8):
        found |= c.eight_bytes(cython.address(levels[corner + row * stride]))
    return found != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_moves(
    levels: c.Bytes,
    moves: c.Bytes,
    first: c.Int,
    end: c.Int,
    stride: c.Int,
    allowed: c.Byte,
    any_corner: c.Byte,
) -> c.Void:
    cell: c.Int
    for cell in range(first, end):
        east: c.Byte = levels[cell + 1] < BLOCKED
        north: c.Byte = levels[cell + stride] < BLOCKED
        west: c.Byte = levels[cell - 1] < BLOCKED
        south: c.Byte = levels[cell - stride] < BLOCKED
        north_east: c.Byte = levels[cell + stride + 1] < BLOCKED
        north_west: c.Byte = levels[cell + stride - 1] < BLOCKED
        south_west: c.Byte = levels[cell - stride - 1] < BLOCKED
        south_east: c.Byte = levels[cell - stride + 1] < BLOCKED
        mask: c.Byte = east | north << 2 | west << 4 | south << 6
        mask |= (north_east & (any_corner | north & east)) << 1
        mask |= (north_west & (any_corner | north & west)) << 3
        mask |= (south_west & (any_corner | south & west)) << 5
        mask |= (south_east & (any_corner | south & east)) << 7
        moves[cell] = mask & allowed if levels[cell] < BLOCKED else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def is_midway(cells: c.IntAddress) -> c.Bool:
    """Whether the second of three packed rows of (row, column) lies midway between the others."""
    midway: c.Bool = cells[0] + cells[4] == 2 * cells[2] and cells[1] + cells[5] == 2 * cells[3]
    return midway
