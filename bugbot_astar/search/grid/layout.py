"""How the kernels see a grid.

The grid is one flat array with a border of obstacles round it, so a neighbour is a fixed offset
away and no loop tests a bound. Each cell holds one byte, its *level*: 0 is open floor, higher
levels are nearer to an obstacle, and the top two cannot be entered.
"""

BLOCKED = 254
"""The level of a free cell that is too near an obstacle for the robot."""
OBSTACLE = 255

DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
"""(columns, rows) of each step, anticlockwise. Odd ones are diagonal. Masks have a bit for each."""

# Costs are whole numbers, so that equal routes tie exactly. This ratio is √2 to 1e-12.
STRAIGHT = 2 * 470_832
DIAGONAL = 2 * 665_857

BLOCK_BITS = 4
"""Landmark tables are stored in blocks of 16 cells, and leave out blocks with no free cell."""
