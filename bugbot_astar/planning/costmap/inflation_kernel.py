"""Inflation: each cell's level, from the exact Euclidean distance transform of the obstacles.

The method is the lower envelope of parabolas (Felzenszwalb and Huttenlocher, 2012), measured here
to an obstacle's square and not to its centre.

Distances are in half cells, in which a square k cells away along an axis begins at 2k - 1, so their
squares are whole numbers. The time per cell does not depend on the inflation radius.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.bitboard_kernel as bitboards
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

OBSTACLE = cython.declare(c.Byte, layout.OBSTACLE)


def inflation_reach(level_at: c.Bytes) -> int:
    """How many cells away an obstacle can still matter, given a table for `inflate`."""
    return math.isqrt(len(level_at)) // 2 + 1


def inflate(boards: bitboards.Bitboards, level_at: c.Bytes, boxes: c.IntPairs) -> None:
    """Recompute the levels, moves and lanes in each (top, bottom, left, right) box of the map.

    `level_at` is indexed by squared distance, and its last entry holds from there on.
    """
    graph: graphs.GridGraph = boards.graph
    levels: c.Bytes = graph.levels
    reach: c.Int = inflation_reach(level_at)
    # Cells to the nearest obstacle in the same column: first looking down, then up as well.
    far: c.Short = reach + 1
    downward: c.Shorts = np.empty(_largest_window(graph, boxes, reach), np.uint16)
    vertical: c.Shorts = np.empty(graph.stride, np.uint16)
    squared: c.Ints = np.empty(graph.stride, np.intc)
    edges: c.Ints = np.empty(graph.stride, np.intc)
    heights: c.Floats = np.empty(graph.stride)
    takeovers: c.Floats = np.empty(graph.stride)
    limit: c.Int32 = level_at.shape[0] - 1
    box: c.Int
    row: c.Int
    x: c.Int
    with cython.nogil:
        for box in range(boxes.shape[0]):
            top: c.Int = boxes[box, 0]
            bottom: c.Int = boxes[box, 1]
            left: c.Int = boxes[box, 2]
            right: c.Int = boxes[box, 3]
            # The obstacles that matter, in rows and columns that count the border.
            first_row: c.Int = max(top + 1 - reach, 0)
            height: c.Int = min(bottom + 1 + reach, graph.rows + 2) - first_row
            first_column: c.Int = max(left + 1 - reach, 0)
            width: c.Int = min(right + 1 + reach, graph.stride) - first_column
            corner: c.Int = first_row * graph.stride + first_column
            for x in range(width):
                vertical[x] = far
            for row in range(height):
                start: c.Int = corner + row * graph.stride
                for x in range(width):
                    further: c.Short = vertical[x] + (vertical[x] < far)
                    vertical[x] = 0 if levels[start + x] == OBSTACLE else further
                    downward[row * width + x] = vertical[x]
            for row in range(height - 1, top - first_row, -1):
                for x in range(width):
                    further = vertical[x] + 1
                    vertical[x] = min(further, downward[row * width + x])
                    squared[x] = min(_squared_half_cells(vertical[x]), limit)
                if row + first_row <= bottom:
                    _lower_envelope(squared, width, reach, edges, heights, takeovers)
                    start = corner + row * graph.stride
                    for x in range(left + 1 - first_column, right + 1 - first_column):
                        levels[start + x] = level_at[squared[x]]
        for box in range(boxes.shape[0]):
            graph.update_moves(boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3])
            boards.update(boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3])


def translate_levels(levels: c.Bytes, value_of_level: c.SignedBytes) -> Any:
    """Return each level's entry in a lookup table. It works without the GIL."""
    result = np.empty(levels.shape[0], np.int8)
    values: c.SignedBytes = result
    cell: c.Int
    with cython.nogil:
        for cell in range(levels.shape[0]):
            values[cell] = value_of_level[levels[cell]]
    return result


def _largest_window(graph: graphs.GridGraph, boxes: c.IntPairs, reach: c.Int) -> int:
    """The most cells that any box has, together with the obstacles that matter to it."""
    largest: c.Int = 0
    box: c.Int
    for box in range(boxes.shape[0]):
        height: c.Int = min(boxes[box, 1] - boxes[box, 0] + 2 * reach, graph.rows + 2)
        width: c.Int = min(boxes[box, 3] - boxes[box, 2] + 2 * reach, graph.stride)
        largest = max(largest, height * width)
    return largest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _squared_half_cells(cells: c.Int32) -> c.Int32:
    return (2 * cells - 1) * (2 * cells - 1) if cells else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lower_envelope(
    squared: c.Ints,
    width: c.Int,
    reach: c.Int,
    edges: c.Ints,
    heights: c.Floats,
    takeovers: c.Floats,
) -> c.Void:
    """Lower one row's squared distances to take in the obstacles of the other columns.

    Seen from this row, a column's obstacle is a parabola standing on the column's nearer edge.
    Only edges between unequal columns can be the nearest. The first loop keeps the parabolas that
    form the lower envelope, each with the x at which it takes over; the second reads them off.
    """
    count: c.Int = 0
    edge: c.Int
    for edge in range(1, width):
        if squared[edge] == squared[edge - 1]:
            continue
        height: c.Float = min(squared[edge], squared[edge - 1])
        takeover: c.Float = 0.0
        while count:
            last: c.Int = edges[count - 1]
            takeover = (edge + last - 1 + (height - heights[count - 1]) / (4 * (edge - last))) / 2
            if takeover > takeovers[count - 1]:
                break
            count -= 1
            takeover = 0.0
        edges[count], heights[count], takeovers[count] = edge, height, takeover
        count += 1

    end: c.Int = width
    x: c.Int
    while count:
        count -= 1
        edge = edges[count]
        lift: c.Int32 = cython.cast(c.Int32, heights[count])
        begin: c.Int = min(cython.cast(c.Int, takeovers[count]) + (count > 0), end)
        for x in range(max(begin, edge - reach), min(end, edge + reach)):
            across: c.Int32 = 2 * (x - edge) + 1
            squared[x] = min(squared[x], across * across + lift)
        end = begin
