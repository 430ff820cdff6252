"""How the kernels see a grid.

The grid is one flat array with a border of obstacles round it, so a neighbour is a fixed offset
away and no loop tests a bound. Each cell holds one byte, its *level*: 0 is open floor, higher
levels are nearer to an obstacle, and the top two cannot be entered.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

BLOCKED = 254
"""The level of a free cell that is too near an obstacle for the robot."""
OBSTACLE = 255

DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
"""(columns, rows) of each step, anticlockwise. Odd ones are diagonal. Masks have a bit for each."""

# Costs are whole numbers, so that equal routes tie exactly. This ratio is √2 to 1e-12.
STRAIGHT = 2 * 470_832
DIAGONAL = 2 * 665_857

COARSE_SIDE = 3
"""A coarse search's blocks are this many cells wide. Wider ones would reach across thin walls."""

BLOCK_BITS = 4
"""Landmark tables are stored in blocks of 16 cells, and leave out blocks with no free cell."""


@cache
def unpruned_moves() -> NDArray[np.uint8]:
    """The moves that jump point search keeps whatever they cost, at `arrival << 8 | legal moves`.

    They are the move straight on, and the *forced* turns, whose bypass is blocked.
    """
    arrival, legal = np.divmod(np.arange(8 * 256), 256)
    straight, kept = 1 - arrival % 2, 1 << arrival
    for side in (1, -1):
        turns = 1 << (arrival + side) % 8 | straight << (arrival + 2 * side) % 8
        kept |= turns * (~legal >> (arrival + (2 + straight) * side) % 8 & 1)
    return kept.astype(np.uint8)
