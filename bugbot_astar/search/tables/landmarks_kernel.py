"""ALT's landmark tables (Goldberg and Harrelson, 2005): each cell's true cost from a few distant
cells.

By the triangle inequality they give a lower bound on the cost between any two cells, one that knows
about walls. It stays a lower bound for as long as no cell gets cheaper.
"""

from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
from bugbot_astar.search.grid import layout
from bugbot_astar.search.tables.wavefront_kernel import WAVEFRONT_UNIT, TiledWavefront

BLOCK_BITS = cython.declare(c.Int, layout.BLOCK_BITS)
MAX_DISTANCE = cython.declare(c.Float, 65535)
LANDMARK_COUNTS = (8, 16, 32)
CACHE_LINE = 64  # bytes
BUILD_SLICE = 1024  # tiles of a flood, or runs to store


class LandmarkTable:
    """The distances from each landmark, found by farthest-point selection.

    `distances[(blocks[cell >> BLOCK_BITS] + cell) * count + i]` is the cost from landmark i.

    The costs are rounded down to multiples of `quantum`. Each of the `components` has landmarks of
    its own, each as far as can be from those before it. There are as many as fit in `budget` bytes,
    but at least `fewest`. They are ready once `fill` has run to its end.
    """

    def __init__(self, components: Any, cell_count: int, budget: int, fewest: int) -> None:
        self.blocks, stored = _pack_blocks(components, cell_count)
        self.count = max(
            [fewest] + [each for each in LANDMARK_COUNTS if 2 * each * stored <= budget]
        )
        # Aligned, so that reading a cell's distances never takes two trips to memory.
        memory = np.zeros(stored * self.count + CACHE_LINE, np.uint16)
        self.distances = memory[-memory.ctypes.data % CACHE_LINE // 2 :]
        self.quantum = 1.0

    def fill(self, graph: Any, components: Any) -> Any:
        """Run a wavefront from each landmark. This is a generator that yields every few ms."""
        wave, labels = TiledWavefront(graph), np.flatnonzero(np.bincount(components.labels))
        costs = np.asarray(wave.costs)
        farthest = components.starts.copy()  # a region's first cell is on its rim
        for column in range(self.count):
            wave.begin(farthest[labels].tolist())
            while not wave.advance(BUILD_SLICE):
                yield
            if not column:
                # No two cells are more than twice this far apart, and few come near that.
                reach = max(
                    costs[components.starts].max(initial=1),
                    costs[components.ends - 1].max(initial=1),
                )
                self.quantum = WAVEFRONT_UNIT * max(1.25 * float(reach) / MAX_DISTANCE, 1.0)
            for first in range(0, len(components.starts), BUILD_SLICE):
                _store_distances(self, costs, components, column, first, first + BUILD_SLICE)
                yield
            _find_farthest(self, components, column + 1, farthest)


def _pack_blocks(components: Any, size: int) -> Any:
    """Return each block's offset from a cell's index to its row, and the number of rows."""
    block_count = (size >> BLOCK_BITS) + 2
    opened = np.bincount(components.starts >> BLOCK_BITS, minlength=block_count)
    opened -= np.bincount(((components.ends - 1) >> BLOCK_BITS) + 1, minlength=block_count)
    empty = np.cumsum(opened) == 0
    return (-np.cumsum(empty) << BLOCK_BITS).astype(np.intc), int((~empty).sum()) << BLOCK_BITS


def _store_distances(
    table: LandmarkTable,
    costs: c.Unsigneds,
    components: Any,
    column: c.Int,
    first_run: c.Int,
    end_run: c.Int,
) -> None:
    """Copy some runs of a finished flood into `column`."""
    starts: c.Ints = components.starts
    ends: c.Ints = components.ends
    blocks: c.Ints = table.blocks
    distances: c.Shorts = table.distances
    count: c.Int = table.count
    scale: c.Float = WAVEFRONT_UNIT / table.quantum
    run: c.Int
    cell: c.Int
    with cython.nogil:
        for run in range(first_run, min(end_run, starts.shape[0])):
            shift: c.Int = blocks[starts[run] >> BLOCK_BITS]  # a run has no empty block within it
            for cell in range(starts[run], ends[run]):
                # Capping a distance cannot widen a difference, so the bound survives it.
                capped: c.Float = c.fmin(costs[cell] * scale, MAX_DISTANCE)
                distances[(shift + cell) * count + column] = cython.cast(c.Short, capped)


def _find_farthest(table: LandmarkTable, components: Any, filled: c.Int, farthest: c.Ints) -> None:
    """Note each region's next landmark, from among the ends and middles of its runs."""
    starts: c.Ints = components.starts
    ends: c.Ints = components.ends
    labels: c.Ints = components.labels
    blocks: c.Ints = table.blocks
    distances: c.Shorts = table.distances
    count: c.Int = table.count
    records: c.Floats = np.zeros(len(starts))
    run: c.Int
    half: c.Int
    entry: c.Int
    with cython.nogil:
        for run in range(starts.shape[0]):
            for half in range(3):
                cell: c.Int = starts[run] + half * (ends[run] - 1 - starts[run]) // 2
                row: c.Int = (blocks[cell >> BLOCK_BITS] + cell) * count
                nearest: c.Float = MAX_DISTANCE
                total: c.Float = 0.0
                for entry in range(row, row + filled):
                    nearest = c.fmin(nearest, distances[entry])
                    total += distances[entry]
                nearest *= total * total * total  # the rim serves better than the middle
                if nearest > records[labels[run]]:
                    records[labels[run]], farthest[labels[run]] = nearest, cell
