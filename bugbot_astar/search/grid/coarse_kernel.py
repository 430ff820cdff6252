"""Coarse-to-fine search: a route over blocks of cells is refined to one over the cells.

This is abstraction and refinement (Holte and others, 1996). A block has the level of its best cell,
so wherever the cells have a route, so have the blocks. The reverse may fail at a thin pinch, and
`refine` then says so. A refined route is legal and nearly the cheapest, but that is not proven.
"""

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.astar_kernel as astar
import bugbot_astar.search.grid.bitboard_kernel as bitboards
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

SIDE = cython.declare(c.Int, layout.COARSE_SIDE)


def coarsen(graph: graphs.GridGraph, coarse: bitboards.Bitboards, boxes: c.IntPairs) -> None:
    """Bring the blocks up to date with each (top, bottom, left, right) box of the map's cells."""
    blocks: graphs.GridGraph = coarse.graph
    box: c.Int
    row: c.Int
    column: c.Int
    with cython.nogil:
        for box in range(boxes.shape[0]):
            # One block more all round, since its moves may have changed.
            top: c.Int = max(boxes[box, 0] // SIDE - 1, 0)
            bottom: c.Int = min(boxes[box, 1] // SIDE + 2, blocks.rows)
            left: c.Int = max(boxes[box, 2] // SIDE - 1, 0)
            right: c.Int = min(boxes[box, 3] // SIDE + 2, blocks.columns)
            for row in range(top, bottom):
                for column in range(left, right):
                    block: c.Int = (row + 1) * blocks.stride + column + 1
                    blocks.levels[block] = _best_level(graph, SIDE * row + 1, SIDE * column + 1)
            blocks.update_moves(top, bottom, left, right)
            coarse.update(top, bottom, left, right)


def refine(search: astar.GridAStar, blocks: c.IntPairs, start: c.Int, goal: c.Int) -> bool:
    """Leave `search` with a route along `blocks`, which are (row, column). False if there is none.

    It needs no queue. A window moves along the blocks, and the costs in it are settled as it goes.
    """
    search.restart()
    search.reverse, search.reached = False, goal
    search.states[start] = search.base << c.FLAG_BITS | c.QUEUED
    step: c.Int
    for step in range(blocks.shape[0]):
        following: c.Int = min(step + 1, blocks.shape[0] - 1)
        up: c.Int = blocks[following, 0] - blocks[step, 0]
        across: c.Int = blocks[following, 1] - blocks[step, 1]
        while _sweep_window(search, SIDE * blocks[step, 0], SIDE * blocks[step, 1], up, across):
            pass
    return _is_reached(search, goal)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _best_level(graph: graphs.GridGraph, top: c.Int, left: c.Int) -> c.Byte:
    """The lowest level in a block. Its first row and column are given counting the border."""
    best: c.Byte = graph.levels[top * graph.stride + left]
    row: c.Int
    column: c.Int
    for row in range(top, min(top + SIDE, graph.rows + 1)):
        for column in range(left, min(left + SIDE, graph.stride)):
            best = min(best, graph.levels[row * graph.stride + column])
    return best


@cython.cfunc
@cython.inline
@cython.exceptval(-1)
def _is_reached(search: astar.GridAStar, cell: c.Int) -> c.Bool:
    state: c.Word = search.states[cell]
    return state >> c.FLAG_BITS >= search.base


@cython.cfunc
@cython.inline
@cython.exceptval(-1)
def _sweep_window(
    search: astar.GridAStar, top: c.Int, left: c.Int, up: c.Int, across: c.Int
) -> c.Bool:
    """Expand the improved cells of a block and its rim. Return whether there were any.

    It sweeps the way that the route goes on, so that few cells are expanded twice.
    """
    expanded: c.Bool = False
    lane: c.Int
    place: c.Int
    for lane in range(SIDE + 2):
        for place in range(SIDE + 2):
            y: c.Int = lane if up else place
            x: c.Int = place if up else lane
            row: c.Int = min(top + (SIDE + 1 - y if up < 0 else y), search.graph.rows)
            column: c.Int = min(left + (SIDE + 1 - x if across < 0 else x), search.graph.columns)
            cell: c.Int = row * search.graph.stride + column
            if _is_reached(search, cell) and search.states[cell] & c.QUEUED:
                _relax_neighbours(search, cell)
                expanded = True
    return expanded


@cython.cfunc
@cython.inline
@cython.exceptval(-1)
def _relax_neighbours(search: astar.GridAStar, cell: c.Int) -> c.Int:
    """Lower the costs round a cell. States are as in `astar_kernel`; it branches on none."""
    search.states[cell] ^= c.QUEUED
    base: c.Word = search.base << c.FLAG_BITS
    cost: c.Word = (search.states[cell] - base) >> c.FLAG_BITS
    moves: c.Word = search.graph.moves[cell]
    here: c.Int = search.graph.levels[cell]
    arrival: c.Int = search.states[cell] & c.ARRIVAL
    turn: c.Int
    # A turn of more than a right angle leads to a neighbour of the cell before. The start has none.
    for turn in range(6, 11 if cost else 14):
        direction: c.Int = (arrival + turn) & 7
        target: c.Int = cell + search.graph.offsets[direction]
        half_steps: c.LevelTable = search.graph.half_steps[direction & 1]
        through: c.Word = cost + half_steps[here] + half_steps[search.graph.levels[target]]
        new: c.Word = through << c.FLAG_BITS | c.QUEUED | direction
        old: c.Word = search.states[target] - base
        better: c.Word = moves >> direction & (new | c.FLAGS < old)
        search.states[target] += -better & new - old
        search.highest_cost = max(search.highest_cost, through)
    return 0
