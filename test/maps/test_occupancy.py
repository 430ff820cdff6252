"""What counts as a wall."""

import math

import numpy as np
import pytest

from bugbot_astar import GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.simulation import Simulation

CELLS = np.array([-1, 0, 49, 50, 79, 80, 100], np.int8)


@pytest.mark.parametrize(
    ("rule", "walls", "obstacles"),
    [
        (WallRule(), [50, 79, 80, 100], [-1, 50, 79, 80, 100]),
        (WallRule(80, allow_unknown=True), [80, 100], [80, 100]),
    ],
)
def test_an_unknown_cell_may_be_an_obstacle_but_is_never_a_wall(rule, walls, obstacles):
    assert CELLS[rule.walls(CELLS)].tolist() == walls
    assert CELLS[rule.obstacles(CELLS)].tolist() == obstacles


def test_a_ray_passes_unknown_cells_and_the_edge_and_ends_at_a_wall():
    grid = GridMap([CELLS], 0.5, (1, 2, math.pi / 2))
    rays = np.array([(0.75, 2.6, math.pi / 2), (0.75, 2.6, -math.pi / 2)])
    assert WallRule().cast(grid, rays, 9).tolist() == pytest.approx([0.9, math.inf])
    assert WallRule(80).cast(grid, rays, 9, has_rim=True).tolist() == pytest.approx([1.9, 0.6])
    assert np.isinf(WallRule().cast(grid, rays, 0.8)).all()


def test_a_simulated_robot_drives_over_what_its_threshold_calls_floor():
    cells = np.zeros((40, 100), np.int8)
    cells[:, 45:55] = 60
    simulation = Simulation(GridMap(cells, 0.01), (0.2, 0.2, 0), lethal_cost_threshold=65)
    simulation.pilot.go_to((0.8, 0.2))
    trip = simulation.run(30)
    assert (trip.reason, trip.contacts) == ("ARRIVED", 0)
