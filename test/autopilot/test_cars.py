"""A simulated car does each kind of task, by commands that it can steer."""

import math

import numpy as np
import pytest
from driving_rig import TRUE_POSE, Simulation, alter, assert_arrived, assert_smooth, room, trip_to

from bugbot_astar import Autopilot, Pose
from bugbot_astar.control.path_builders import path_builder

RADIUS = 0.75
CAR = {
    "motion_model": "ackermann",
    "minimum_turning_radius": RADIUS,
    "footprint": [[0.44, 0.15], [-0.11, 0.15], [-0.11, -0.15], [0.44, -0.15]],
    "max_linear_vel": 1.0,
    "acceleration_time": 0.7,
}


def car(grid, start, **settings):
    return Simulation(grid, start, **CAR | TRUE_POSE | settings)


def assert_parked(simulation, trip, goal):
    assert_arrived(trip)
    x, y, yaw = simulation.robot.true_pose
    assert math.dist((x, y), goal[:2]) < 0.1
    assert len(goal) == 2 or abs(math.remainder(yaw - goal[2], math.tau)) < 0.1
    forward, left, turn = trip.twists.T
    assert (abs(turn) <= abs(forward) / RADIUS + 1e-9).all()
    assert not left.any()


def test_it_turns_round_in_a_corridor_that_is_narrower_than_its_circle():
    simulation, goal = car(room(5, 1.35), (3, 0.7, 0)), (1.5, 0.7, math.pi)
    assert_parked(simulation, trip_to(simulation, goal), goal)


def test_a_car_that_may_not_reverse_drives_a_loop_smoothly():
    simulation, goal = car(room(6, 5), (3, 1.5, 0), max_reverse_vel=0), (2, 1.5, 0)
    assert_parked(simulation, trip := trip_to(simulation, goal), goal)
    assert trip.twists[:, 0].min() >= 0
    assert_smooth(simulation, trip.twists)


@pytest.mark.parametrize(("sweep_time", "trim"), [(0.3, 0.15), (2.5, -0.1)])
def test_it_learns_how_slow_and_how_far_off_centre_its_steering_is(sweep_time, trim):
    simulation = car(room(8, 6), (1, 1, 0), use_scan=False)
    alter(simulation, "motors", sweep_time=sweep_time, trim=trim)
    simulation.pilot.go_through([(4, 3), (6, 1.5), (6, 5, math.pi)])
    assert_parked(simulation, simulation.run(60), (6, 5, math.pi))
    rate = simulation.pilot._systems.drive.steering.rate
    assert 2 / RADIUS / rate == pytest.approx(sweep_time, rel=0.3, abs=0.3)
    simulation.pilot.drive_straight(4)
    trip = simulation.run(20)
    forward, _, turn = trip.twists[trip.twists[:, 0] > 0.9][-20:].mean(axis=0)
    assert turn / forward == pytest.approx(-trim, abs=0.03)
    assert trip.max_deviation < 0.03


def test_it_makes_a_further_manoeuvre_when_it_ends_beside_the_goal():
    simulation, goal = car(room(), (1, 1.5, 0), use_scan=False), (4, 1.5, 0)
    simulation.pilot.go_to(goal)
    simulation.run(20, until=lambda: simulation.robot.true_pose.x > 3.8)
    simulation.robot.shove(0, 0.25)
    assert_parked(simulation, trip := simulation.run(30), goal)
    assert trip.twists[:, 0].min() < 0


def test_it_follows_a_given_path_through_a_change_of_gear():
    turns = np.linspace(0, math.pi / 2, 30)
    back = 3 + 1j - np.sin(turns) + 1j * (1 - np.cos(turns))
    path = np.concatenate((back, 2 + 2j - 1j * np.linspace(0.1, 1.2, 9)))
    simulation = car(room(), (3, 1, 0), use_scan=False)
    simulation.pilot.follow(np.column_stack((path.real, path.imag)), -math.pi / 2)
    assert_parked(simulation, trip := simulation.run(30), (2, 0.8, -math.pi / 2))
    assert trip.max_deviation < 0.05


def test_a_correction_ends_on_the_goal():
    paths = path_builder(Autopilot(None, **CAR).settings)
    path = paths.correction(Pose(1, 1, 0.3), (1.1, 1.2), 0.1)
    assert (*path.line.points[-1], path.headings[-1]) == pytest.approx((1.1, 1.2, 0.1), abs=1e-3)


def test_with_no_map_it_finds_its_way_round_a_wall():
    world, goal = room(7, 4, walls=[(3, 0, 0.2, 2.4)]), (5.5, 1, 0)
    simulation = car(None, (1, 1, 0), world=world)
    assert_parked(simulation, trip_to(simulation, goal), goal)


def test_it_gets_past_people():
    simulation, goal = car(room(9, 4), (1, 2, 0), people=3), (8, 2, 0)
    assert_parked(simulation, trip_to(simulation, goal), goal)


def test_it_stops_short_of_what_is_in_its_way():
    simulation = car(room(), (1, 1.5, 0), world=room(walls=[(4, 1, 0.2, 1)]), retry_timeout=1)
    simulation.pilot.drive_straight(4)
    trip = simulation.run(20)
    assert (trip.reason, trip.contacts) == ("BLOCKED", 0)


def test_it_refuses_to_spin():
    simulation = car(room(), (1, 1.5, 0))
    simulation.pilot.spin(1.0)
    trip = simulation.run(5)
    assert (trip.reason, trip.twists.any()) == ("INVALID_GOAL", False)
    assert "cannot turn on the spot" in trip.message


def test_a_bugbot_is_not_a_car():
    with pytest.raises(ValueError, match="no steering"):
        Autopilot(None, robot="library", **CAR)


def test_it_maps_as_it_goes():
    world, goal = room(7, 4, walls=[(3, 0, 0.2, 2.4)]), (5.5, 1, 0)
    simulation = Simulation(None, (1, 1, 0), world=world, slam=True, **CAR)
    assert_parked(simulation, trip_to(simulation, goal), goal)
    assert simulation.pilot.grid.cells[simulation.pilot.grid.world_to_cell(5, 3)] == 0
