"""Exploring, judged against the simulator's true world."""

import math

import numpy as np
import pytest
from driving_rig import BASE, Simulation, assert_arrived, mask, room
from scipy import ndimage

from bugbot_astar import Autopilot, load_map
from bugbot_astar.maps.zones import Zones
from bugbot_astar.simulation.people import Person

TWO_ROOMS = room(walls=[(2.5, 0, 0.1, 2)])
HOME = 1, 0.8, 0


def explorer(world=TWO_ROOMS, start=HOME, **settings):
    simulation = Simulation(None, start, world=world, slam=True, **settings)
    simulation.pilot.explore()
    return simulation


def coverage(made, true, room_needed):
    """The share of the roomy floor that a map calls free."""
    cells = np.argwhere(
        ndimage.distance_transform_edt(true.cells == 0) * true.resolution > room_needed
    )
    found = [made.world_to_cell(*true.cell_to_world(*cell)) for cell in cells[::7]]
    return np.mean([cell is not None and made.cells[cell] == 0 for cell in found])


def test_a_base_sees_the_next_room_and_comes_home():
    simulation = explorer(**BASE)
    trip = simulation.run(100)
    assert_arrived(trip, within=40)
    assert math.dist(trip.trail[-1], HOME[:2]) < 0.12
    assert coverage(simulation.pilot.grid, TWO_ROOMS, 0.25) > 0.98
    progress = simulation.pilot.task.exploration
    assert progress.area == pytest.approx(16.9, rel=0.07)
    assert (progress.frontiers, progress.given_up) == (0, 0)
    assert any(" m² mapped, 1 frontier left" in each.status.message for each in trip.moments)


def test_someone_who_stood_in_the_door_does_not_end_it():
    flat = room(walls=[(1.5, 0, 0.1, 1.2), (4, 0, 0.1, 2)])
    simulation = explorer(flat, (0.7, 0.5, 1.5), **BASE)
    simulation.scene.people.append(guard := Person([(4, 2.48), (3.5, 0.4)], 0, 0.3, returns=False))

    def step_aside_as_it_nears():
        guard.speed = guard.speed or float(simulation.robot.true_pose.x > 2.6)

    assert_arrived(simulation.run(100, until=step_aside_as_it_nears))
    assert coverage(simulation.pilot.grid, flat, 0.25) > 0.9


def test_a_room_that_someone_keeps_shut_is_named():
    simulation = explorer(start=(1, 2.6, 0), **BASE)
    simulation.scene.people.append(Person([(2.5, 2.3), (2, 0.4)], 0, 0.3))
    assert_arrived(trip := simulation.run(100))
    assert "1 given up. It could not see all at (2." in trip.message


def test_a_keep_out_zone_fences_it_in():
    simulation = explorer(**BASE)
    simulation.pilot.on_zones(Zones.of_filter(mask(2.3, 1.9, 0.3, 1.1)))
    trip = simulation.run(100)
    assert_arrived(trip, within=20)
    assert trip.trail[:, 0].max() < 2.3


def test_a_way_that_only_a_second_sensor_knows_to_be_shut_is_given_up():
    simulation = explorer(**BASE, retry_timeout=1.0)
    sill = np.column_stack((np.full(25, 2.5), np.linspace(2, 3, 25)))

    def show_sill():
        points = simulation.robot.true_pose.inverse().transform(sill)
        simulation.pilot.on_points(simulation.now, points)

    trip = simulation.run(100, until=show_sill)
    assert_arrived(trip)
    assert trip.trail[:, 0].max() < 2.35


def test_a_bugbot_keeps_to_its_bounds_and_saves_no_floor_beyond_them(tmp_path):
    table = room(1.3, 1.0, [(0.45, 0.1, 0.03, 0.35)], resolution=0.01)
    simulation = explorer(table, (0.25, 0.3, 0), explore_bounds="0.1 0.1 0.9 0.7")
    trip = simulation.run(200)
    assert_arrived(trip)
    outlines = np.concatenate([trip.body.outline(pose) for pose in trip.poses])
    assert ((outlines > (0.1, 0.1)) & (outlines < (1.0, 0.8))).all()
    saved = load_map(simulation.pilot.save_map(tmp_path / "table.yaml"))
    assert saved.cells[saved.world_to_cell(0.7, 0.25)] == 0  # behind the book
    assert saved.cells[saved.world_to_cell(0.25, 0.9)] == -1
    simulation.wait(0.1)
    assert not simulation.pilot.zones


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "needs slam"),
        ({"slam": True, "use_scan": False}, "use_scan"),
        ({"slam": True, "robot": "library"}, "explore_bounds"),
    ],
)
def test_a_robot_that_cannot_explore_says_why(settings, words):
    status = Autopilot(None, **settings).explore().status
    assert (status.reason, status.active) == ("INVALID_GOAL", False)
    assert words in status.message


def test_a_robot_outside_its_bounds_does_not_move():
    trip = explorer(**BASE, explore_bounds="0.9 0 3 3").run(5)
    assert (trip.reason, trip.twists.any()) == ("INVALID_GOAL", False)


@pytest.mark.parametrize("text", ["0 0 2", "0 0 2 -2", "0 nan 2 2", "wall", "0 0 2 2 2"])
def test_bounds_that_are_no_rectangle_are_refused(text):
    with pytest.raises(ValueError, match="explore_bounds must be"):
        Autopilot(None, slam=True, explore_bounds=text)
