"""An Autopilot that builds its map while it drives."""

import math

import numpy as np
import pytest
from driving_rig import BASE, Simulation, alter, assert_arrived, assert_smooth, room, trip_to
from localization_rig import draw
from mapping_rig import ring, values_at

from bugbot_astar import Autopilot, Pose, load_map

WORLD = room(9, 4, walls=[(3, 0, 0.1, 2.8), (6, 1.2, 0.1, 2.8)])
FAST = {"max_linear_vel": 1.5}


def test_it_drives_to_a_goal_beyond_its_map_and_saves_what_it_saw(tmp_path):
    simulation = Simulation(None, (1, 1, 0), world=WORLD, slam=True, lateness=0.3, **BASE)
    pilot, trip = simulation.pilot, trip_to(simulation, (8, 3))
    assert_arrived(trip, within=45)
    assert_smooth(simulation, trip.twists[40:])  # once the turning gain has been learned
    assert math.dist(simulation.robot.true_pose[:2], (8, 3)) < 0.15
    assert np.all(np.diff(pilot.trajectory()[:, 0]) > 0)
    assert math.dist(pilot.trajectory()[-1, 1:3], (8, 3)) < 0.6

    save_later = pilot.mapper.saver(tmp_path / "later.yaml", refines=False)
    saved = load_map(pilot.save_map(tmp_path / "map.yaml"))
    assert np.array_equal(saved.cells, pilot.grid.cells)
    simulation.wait(1)
    for grid in (saved, load_map(save_later())):
        assert values_at(grid, [(1, 3), (4.5, 2), (8, 1), (9.3, 2)]).tolist() == [0, 0, 0, -1]


def test_a_loop_closes_under_way_without_a_jerk():
    boxes, corners = ring(16, 10)
    world, settings = draw(boxes, (17, 11), 0.05, Pose(-0.5, -0.5)), BASE | {"max_linear_vel": 1.0}
    simulation = Simulation(None, (1.4, 1.4, 0), world=world, slam=True, lateness=0.3, **settings)
    robot = simulation.robot
    alter(simulation, "sensor", range_max=3.5, period=0.25)
    simulation.pilot.go_through([*corners, (7, 1.4)])
    simulation.run(22)
    alter(simulation, "sensor", range_max=0.8)  # It sees nothing, and its wheels spin.
    for _ in range(12):
        robot.true_pose = robot.true_pose.moved(-0.05, 0, 0)
        simulation.run(0.5)
    alter(simulation, "sensor", range_max=3.5)
    assert math.dist(simulation.pilot.pose[:2], robot.true_pose[:2]) > 0.4
    trip = simulation.run(40)
    assert_arrived(trip)
    assert_smooth(simulation, trip.twists)
    assert simulation.pilot.mapper.loops == 1
    assert math.dist(robot.true_pose[:2], (7, 1.4)) < 0.15


def test_a_goal_that_was_reached_by_odometry_across_a_bare_hall_is_unsure():
    simulation = Simulation(None, (1, 8, 0), world=room(20, 16), slam=True, **BASE | FAST)
    alter(simulation, "sensor", range_max=3.0, period=0.25)
    assert trip_to(simulation, (18.5, 8)).reason == "UNSURE"
    assert_arrived(trip_to(simulation, (18.5, 9)))  # That is a place on the map.


@pytest.mark.parametrize("works_for", [0, 0.5])
def test_a_dead_lidar_draws_no_floor(works_for):
    simulation = Simulation(None, (2, 1, 0), world=WORLD, slam=True, **BASE)
    simulation.wait(works_for)
    before = simulation.pilot.grid
    alter(simulation, "sensor", zeros=1.0)
    simulation.wait(3)
    after = simulation.pilot.grid
    assert (after and after.floor_area) == (before and before.floor_area)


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
