"""An Autopilot that builds its map while it drives."""

import math

import numpy as np
import pytest
from driving_rig import BASE, Simulation, assert_arrived, assert_smooth, room, trip_to
from mapping_rig import values_at

from bugbot_astar import Autopilot, load_map

WORLD = room(9, 4, walls=[(3, 0, 0.1, 2.8), (6, 1.2, 0.1, 2.8)])


def test_it_drives_to_a_goal_beyond_its_map_and_saves_what_it_saw(tmp_path):
    simulation = Simulation(None, (1, 1, 0), world=WORLD, slam=True, lateness=0.3, **BASE)
    pilot, trip = simulation.pilot, trip_to(simulation, (8, 3))
    assert_arrived(trip, within=45)
    assert_smooth(simulation, trip.twists[40:])  # once the turning gain has been learned
    assert math.dist(simulation.robot.true_pose[:2], (8, 3)) < 0.15
    assert np.all(np.diff(pilot.trajectory()[:, 0]) > 0)
    assert math.dist(pilot.trajectory()[-1, 1:3], (8, 3)) < 0.6

    later = pilot.save_map_later(tmp_path / "later.yaml")
    saved = load_map(pilot.save_map(tmp_path / "map.yaml"))
    assert np.array_equal(saved.cells, pilot.grid.cells)
    simulation.wait(1)
    for grid in (saved, load_map(later.result(0))):
        assert values_at(grid, [(1, 3), (4.5, 2), (8, 1), (9.3, 2)]).tolist() == [0, 0, 0, -1]


def test_what_cannot_be_done_says_why(tmp_path):
    with pytest.raises(ValueError, match="slam set to true"):
        Autopilot(None).save_map(tmp_path / "map.yaml")
    pilot = Autopilot(None, slam=True)
    assert pilot.grid is None
    assert pilot.trajectory().shape == (0, 4)
    with pytest.raises(ValueError, match="no map to save yet"):
        pilot.save_map(tmp_path / "map.yaml")
    with pytest.raises(ValueError, match="cannot be changed"):
        pilot.configure(slam=False)
    assert not list(tmp_path.iterdir())
