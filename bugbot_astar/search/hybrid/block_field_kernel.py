"""Hybrid A*'s obstacle heuristic: the cost from a point to the target, ignoring headings.

It is Reverse Resumable A* (Silver, 2005) on square blocks of cells, which makes it many times
quicker than on the cells themselves. Lengths and costs are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bucket_queue_kernel as queues
import bugbot_astar.search.grid.graph_kernel as graphs

UNREACHABLE = cython.declare(c.Float, math.inf)
DIAGONAL_LENGTH = cython.declare(c.Float, math.sqrt(2))
# The columns of `blocks`. A cost is 0 if unreached, and else the cost plus 1, negated once final.
# A rate is 0 until it is needed, and negative where the block is closed.
BLOCK_COST = cython.declare(c.Int, 0)
BLOCK_RATE = cython.declare(c.Int, 1)


@cython.final
@cython.cclass
class BlockField:
    """Its blocks are `side` cells wide. One is open if a cell of it is at most `highest_level`."""

    def __init__(self, graph: graphs.GridGraph, side: c.Int, highest_level: c.Int) -> None:
        self.graph, self.side, self.highest_level = graph, side, highest_level
        self.across = graph.columns // side + 3
        count: c.Int = self.across * (graph.rows // side + 3)
        self.blocks, self.queue = np.empty((count, 2)), queues.BucketQueue()
        self.parents: c.Ints = np.empty(count, np.intc)
        self.popped: c.Ints = np.empty(1, np.intc)
        self.queue.width = side / 2.0

    def begin(self, x: c.Float, y: c.Float, aim_x: c.Float, aim_y: c.Float) -> None:
        """Start afresh from the target (x, y), towards the point where most queries will be."""
        np.asarray(self.blocks).fill(0)
        self.aim_x, self.aim_y = aim_x / self.side + 0.5, aim_y / self.side + 0.5
        self.queue.clear()
        self.queue.window_start = 0.0
        block: c.Int = _block_at(self, x, y)
        if block:
            self.blocks[block, BLOCK_COST], self.parents[block] = 1, block
            self.blocks[block, BLOCK_RATE] = c.fmax(_block_rate(self, block), 1)
            self.queue.push_one(block, 0, 0, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def cost_from(self, x: c.Float, y: c.Float, lookahead: c.Float) -> c.Float:
        """Return the cost from a point, which is infinite if there is no way.

        It sets the `rate` there, and (`way_x`, `way_y`), which leads `way_length` to where the way
        is after about `lookahead`, or to its end.
        """
        block: c.Int = _block_at(self, x, y)
        self.rate = _block_rate(self, block)
        while self.blocks[block, BLOCK_COST] >= 0:
            if self.rate < 0 or not self.queue.pop(self.popped, 1, UNREACHABLE):
                return UNREACHABLE
            if self.blocks[self.popped[0], BLOCK_COST] > 0:
                _expand_block(self, self.popped[0])
        ahead: c.Int = block
        _step: c.Int
        for _step in range(1 + cython.cast(c.Int, lookahead / self.side)):
            ahead = self.parents[ahead]
        self.way_x = (ahead % self.across - 0.5) * self.side - x
        self.way_y = (ahead // self.across - 0.5) * self.side - y
        self.way_length = c.sqrt(self.way_x * self.way_x + self.way_y * self.way_y)
        dx: c.Float = ahead % self.across - block % self.across
        dy: c.Float = ahead // self.across - block // self.across
        within: c.Float = self.way_length - self.side * c.sqrt(dx * dx + dy * dy)
        return c.fmax(self.rate * within - self.blocks[block, BLOCK_COST] - 1, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _expand_block(field: BlockField, block: c.Int) -> c.Int:
    if field.queue.free_slots() < 8:
        with cython.gil:
            field.queue.grow()
    spent: c.Float = field.blocks[block, BLOCK_COST]
    here: c.Float = field.blocks[block, BLOCK_RATE]
    field.blocks[block, BLOCK_COST] = -spent
    from_aim_x: c.Float = block % field.across - field.aim_x
    from_aim_y: c.Float = block // field.across - field.aim_y
    up: c.Int
    right: c.Int
    for up in range(-1, 2):
        for right in range(-1, 2):
            other: c.Int = block + up * field.across + right
            known: c.Float = field.blocks[other, BLOCK_COST]
            if known < 0:
                continue
            rate: c.Float = field.blocks[other, BLOCK_RATE] or _block_rate(field, other)
            length: c.Float = field.side * (DIAGONAL_LENGTH if up and right else 1.0)
            cost: c.Float = spent + length * (here + rate) / 2
            if rate > 0 and (not known or cost < known - 1e-9):
                field.blocks[other, BLOCK_COST], field.parents[other] = cost, block
                dx: c.Float = c.fabs(from_aim_x + right)
                dy: c.Float = c.fabs(from_aim_y + up)
                octile: c.Float = DIAGONAL_LENGTH * c.fmin(dx, dy) + c.fabs(dx - dy)
                field.queue.push_one(other, cost + field.side * octile, 0, 0)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _block_at(field: BlockField, x: c.Float, y: c.Float) -> c.Int:
    """The block that holds a point. Off the map it is one of the border's."""
    if 0 <= x < field.graph.columns and 0 <= y < field.graph.rows:
        row: c.Int = cython.cast(c.Int, y / field.side) + 1
        return row * field.across + cython.cast(c.Int, x / field.side) + 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-2)
def _block_rate(field: BlockField, block: c.Int) -> c.Float:
    """The cost of a unit of length in a block's middle cell, or else in its best; -1 if closed."""
    rate: c.Float = field.blocks[block, BLOCK_RATE]
    if rate:
        return rate
    left: c.Int = (block % field.across - 1) * field.side + 1
    top: c.Int = (block // field.across - 1) * field.side + 1
    right: c.Int = min(left + field.side, field.graph.columns + 1)
    bottom: c.Int = min(top + field.side, field.graph.rows + 1)
    best: c.Int = 0
    row: c.Int
    cell: c.Int
    if 0 < left < right and 0 < top < bottom:
        best = (top + bottom) // 2 * field.graph.stride + (left + right) // 2
        if field.graph.levels[best] > field.highest_level:
            for row in range(top, bottom):
                for cell in range(
                    row * field.graph.stride + left, row * field.graph.stride + right
                ):
                    if field.graph.levels[cell] < field.graph.levels[best]:
                        best = cell
    is_open: c.Bool = field.graph.levels[best] <= field.highest_level
    rate = field.graph.rate(best) if is_open else -1
    field.blocks[block, BLOCK_RATE] = rate
    return rate
