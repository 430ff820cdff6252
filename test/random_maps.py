"""Seeded maps for property tests."""

import numpy as np
from hypothesis import strategies as st

from bugbot_astar import GridMap

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def random_map(random, largest=48):
    """Boxes, speckle, unknown patches and graded values, on a shifted and rotated grid."""
    rows, columns = random.integers(1, largest, 2) + random.choice([0, 12, 12, 12])
    cells = np.zeros((rows, columns), np.int8)
    for _ in range(random.integers(0, 12)):
        row, column = random.integers(0, rows), random.integers(0, columns)
        height, width = random.permutation(
            [random.integers(1, 4), random.integers(1, largest // 2)]
        )
        cells[row : row + height, column : column + width] = random.choice([100, 100, 50, 49, -1])
    cells[random.random(cells.shape) < random.choice([0, 0, 0.003, 0.03, 0.25])] = 100
    origin = (*random.uniform(-5, 5, 2), random.choice([0, random.uniform(-4, 4)]))
    return GridMap(cells, 0.05, origin)


def random_terrain(grid, random):
    """The same map with dear boxes, or with a different cost in every cell."""
    terrain = random.uniform(1, random.choice([1, 1, 4]), grid.cells.shape)
    for row, column in random.integers(0, grid.cells.shape, (4, 2)):
        height, width = random.integers(1, 20, 2)
        terrain[row : row + height, column : column + width] = random.choice([1.5, 3, 1000])
    return GridMap(grid.cells, grid.resolution, grid.origin, terrain)


def random_costs(random):
    """Planner settings that shape the graph."""
    return {
        "robot_radius": random.choice([0, 0, 0.025, 0.05, 0.075, random.uniform(0, 0.15)]),
        "footprint_padding": 0,
        "inflation_radius": random.choice([None, None, 0, random.uniform(0, 0.6)]),
        "cost_scaling_factor": random.choice([None, None, 0, random.uniform(0, 30)]),
        "cost_travel_multiplier": random.choice([0, 2, 2, random.uniform(0, 10), 1000]),
        "allow_unknown": bool(random.integers(2)),
    }


def drawn(picture, resolution=1.0):
    """A map from rows of `#` (occupied), `?` (unknown) and `.`, with the top row first."""
    values = {"#": 100, "?": -1, ".": 0}
    return GridMap([[values[mark] for mark in row] for row in picture.split()[::-1]], resolution)
