"""Driving by our own localizer, on maps that are old, bent or wrong, and lidars that misstate."""

import math
import re

import numpy as np
import pytest
from driving_rig import alter, assert_arrived, base, bugbot, room, trip_to, under_way

from bugbot_astar import GridMap
from bugbot_astar.maps.grid import UNKNOWN
from bugbot_astar.simulation.camera import DepthCamera

PARTITIONS = [(3.5, 0, 0.1, 3.2), (3.5, 4.2, 0.1, 0.8), (0, 3, 1, 0.6), (6.8, 1.4, 1.2, 0.6)]
START, GOAL = (1.5, 1.5, 0), (5.5, 2)


def flat(more=()):
    """Two rooms and a door."""
    return room(8, 5, [*PARTITIONS, *more])


def errors(simulation, seconds, period=0.25):
    """The metres by which the pose is wrong, now and then until the task ends; NaN for none."""
    found = []
    for _ in range(round(seconds / period)):
        was_active = simulation.pilot.status.active
        simulation.wait(period)
        pose, true = simulation.pilot.pose, simulation.robot.true_pose
        found.append(math.dist(pose[:2], true[:2]) if pose else math.nan)
        if was_active and not simulation.pilot.status.active:
            break
    return np.array(found)


@pytest.mark.parametrize(
    ("flaws", "note"),
    [
        ({}, None),
        ({"is_reversed": True}, "reverse of the stated order"),
        ({"stamp_error": 0.2}, "stamps the end of each sweep"),
        ({"stated_sweep_time": 0.011}, "sweeps in 0.20 s, not the stated 0.01 s"),
        ({"stamp_error": -0.5}, "s behind the odometry's"),
        ({"stamp_error": -4.0}, "s behind the odometry's"),
        ({"stamp_error": 1e6}, "s ahead of the odometry's"),
    ],
    ids=str,
)
def test_it_learns_what_a_lidars_driver_misstates(flaws, note):
    simulation = base(flat(), (2.5, 2, -1))
    alter(simulation, "sensor", period=0.2, sweep_time=0.2, **flaws)
    simulation.pilot.go_to((4.5, 3.5))
    found = errors(simulation, 16)
    assert (simulation.pilot.status.reason, simulation.robot.contacts) == ("ARRIVED", 0)
    assert found.max() < 0.06
    assert found[-12:].max() < 0.02
    assert [note in each for each in simulation.pilot.sensor_notes] == [True] * bool(note)


def test_it_goes_gently_only_until_a_large_clock_offset_is_known():
    simulation = base(room(10, 4), (1, 2, 0))
    alter(simulation, "sensor", stamp_error=-3.0)
    simulation.wait(1)
    assert "goes gently" in simulation.pilot.sensor_notes[-1]
    assert trip_to(simulation, (9, 2), 1.5).twists[:, 0].max() <= 0.5 / 3 + 1e-6
    assert trip_to(simulation, (1, 3.2), 7).twists[:, 0].max() > 0.4
    (note,) = simulation.pilot.sensor_notes
    assert re.fullmatch(r"The sensor 'scan' has stamps that are (2.9|3.0). s behind .*'s\.", note)


def test_it_is_found_on_a_map_that_is_old_and_partial():
    mapped = flat([(1.2, 4.2, 0.6, 0.4), (2.4, 0.3, 0.5, 0.5)])  # both have gone since
    mapped.cells[:30, :25] = UNKNOWN
    world = flat([(0.1, 1.8, 0.4, 0.8), (2, 4.5, 1, 0.4), (3, 1, 0.4, 0.6)])
    simulation = base(mapped, (1.8, 2.2, 0.7), world=world, placed=False)
    simulation.pilot.drive_straight(3, 0.5)
    found = errors(simulation, 10)
    assert max(np.nanmax(found), found[-1]) < 0.05


def test_on_the_wrong_map_no_place_is_taken_however_far_it_is_driven():
    world = room(9, 6, [(4.5, 2, 0.1, 4), (0, 4, 2, 0.3), (7, 0, 0.5, 2.5)])
    simulation = base(flat(), (1.5, 1.5, 0), world=world, placed=False)
    simulation.pilot.drive_straight(5)
    assert np.isnan(errors(simulation, 12)).all()
    assert simulation.robot.true_pose.x > 6


def test_a_first_pose_that_is_metres_along_a_corridor_is_put_right():
    corridor = room(16, 5, [(0, 2, 4, 0.1), (5, 2, 5.5, 0.1), (11.5, 2, 4.5, 0.1), (7, 2, 0.1, 3)])
    simulation = base(corridor, (3, 1, 0))
    simulation.pilot.set_pose((5, 1, 0))
    assert errors(simulation, 4)[-1] < 0.05


@pytest.mark.parametrize("floor_ahead", [0.6, 1.5])
def test_scans_that_dip_into_the_floor_do_not_move_the_pose(floor_ahead):
    simulation = under_way(base(flat(), START), GOAL, 2)
    alter(simulation, "sensor", floor_ahead=floor_ahead)
    tilted = errors(simulation, 1, 0.1)
    alter(simulation, "sensor", floor_ahead=math.inf)
    assert max(tilted.max(), errors(simulation, 1).max()) < 0.03


def test_furniture_that_has_all_moved_one_way_does_not_take_the_pose_along():
    def hall(shift):
        return room(12, 7, [(x + shift, y, 2.2, 1) for x in (1.5, 4.8, 8.1) for y in (1.4, 4.6)])

    trip = trip_to(base(hall(0), (0.8, 3.5, 0), world=hall(0.4)), (5, 3.5))
    assert_arrived(trip)
    assert trip.final_error < 0.12


def test_the_doubt_allows_for_a_maps_warp_where_no_wall_is_in_range():
    world = room(16, 10)
    simulation = base(GridMap(world.cells, 0.05 * 1.02), (1, 1, 0), world=world)
    alter(simulation, "sensor", range_max=2.5)
    simulation.pilot.go_to((9, 4))
    simulation.run(40)
    on_map = np.multiply(simulation.robot.true_pose[:2], 1.02)
    error = math.dist(simulation.pilot.pose[:2], on_map)
    assert 0.1 < error < simulation.pilot.localization.doubt
    assert simulation.pilot.status.reason == "UNSURE"


def short_sighted(mapped, world, start, goal):
    """The trip of a base whose lidar reaches 2.5 m, and that was placed 15 cm off."""
    simulation = base(mapped, start, world=world)
    alter(simulation, "sensor", range_max=2.5)
    simulation.pilot.set_pose(np.add(start, (0.1, -0.1, 0.05)))
    return trip_to(simulation, goal)


def test_unsure_at_its_goal_it_goes_to_look_for_walls_and_comes_back():
    trip = short_sighted(room(10, 10), room(10, 10), (4, 3.2, math.pi), (2.7, 2.7))
    assert_arrived(trip)
    assert trip.final_error < 0.1
    assert np.all(np.min(trip.trail, axis=0) < 2.4)


def test_one_thing_that_may_have_moved_is_no_ground_for_an_arrival():
    def hall(shift):
        return room(16, 16, [(8 + shift, 8 + shift, 1.2, 1)])

    trip = short_sighted(hall(0), hall(0.3), (5.5, 7, 0), (7, 7.3))
    assert (trip.reason, trip.contacts) == ("UNSURE", 0)


@pytest.mark.parametrize("shift", [0.3, 0.45])
def test_things_that_have_moved_alike_are_found_out_by_a_pose_that_walls_gave(shift):
    def hall(moved):
        return room(20, 14, [(x + moved, 4.2, 1.2, 1) for x in (4.5, 7.5, 10.5, 13.5)])

    trip = short_sighted(hall(0), hall(shift), (1.5, 1.5, 0), (12.5, 3.2))
    assert trip.reason == "UNSURE" or trip.final_error < 0.15


def test_one_thing_that_has_slid_along_a_wall_gives_no_false_arrival():
    def hall(x):
        return room(16, 8, [(6.5, 0, 0.3, 0.3), (x, 2.6, 1.2, 1)])

    simulation = base(hall(7.5), (6.6, 1.6, 0), world=hall(7.7))
    alter(simulation, "sensor", range_max=2.5)
    trip = trip_to(simulation, (9.5, 1.8))
    assert trip.reason == "UNSURE" or trip.final_error < 0.1


@pytest.mark.parametrize("distance", [2.45, 2.5])
def test_a_glimpse_of_a_ribbed_wall_does_not_make_a_rough_pose_sure(distance):
    hall = room(12, 8, [(x, 0, 0.1, 0.15) for x in np.arange(0.5, 12, 0.5)])
    simulation = base(hall, (6, distance, 0))
    alter(simulation, "sensor", range_max=2.4)
    simulation.pilot.set_pose((6.28, distance, 0))
    assert errors(simulation, 2)[-1] < simulation.pilot.localization.doubt


def test_the_doubt_grows_with_how_far_the_walls_in_view_are_out_of_true():
    def doubt(bend):
        world = room(8, 5, [(0, 0, 8, 0.5), (0, 4.5, 8, 0.5)])
        sags = np.round(bend * np.linspace(-1, 1, 160) ** 2 / 0.05).astype(int)
        cells = np.column_stack(list(map(np.roll, world.cells.T, sags)))
        simulation = base(GridMap(cells, 0.05), (4, 2.5, 0), world=world)
        return errors(simulation, 3)[-1], simulation.pilot.localization.doubt

    (_, on_true_map), (error, on_bent_map) = doubt(0), doubt(0.25)
    assert on_true_map < 0.04
    assert max(error, 1.5 * on_true_map) < on_bent_map < 0.2


def test_wheels_that_skid_in_turns_are_not_taken_for_a_late_clock():
    simulation = base(flat(), (2.5, 2, -1))
    alter(simulation, "drift", scales=(1, 1, 1.7))
    simulation.pilot.go_to((4.5, 3.5))
    assert errors(simulation, 20).max() < 0.06
    assert (simulation.pilot.status.reason, simulation.pilot.sensor_notes) == ("ARRIVED", [])


def test_a_coarse_maps_cells_are_not_doubt():
    grid = room(8, 5, [(4, 0, 0.25, 2), (4, 3, 0.25, 2)], resolution=0.25)
    simulation = base(grid, (2.5, 1.5, 0))
    trip = trip_to(simulation, (5.5, 3))
    assert_arrived(trip)
    assert trip.message == "Arrived."


@pytest.mark.parametrize(
    ("depth", "start", "seed"),
    [(0.04, (0.8, 0.6, 0), 205), (0.06, (0.8, 0.6, 0), 0), (0.085, (0.54, 0.6, 1.9), 205)],
)
def test_a_bugbot_does_not_take_a_box_for_the_wall_behind_it(depth, start, seed):
    simulation = bugbot(start=start, seed=seed)
    simulation.scene.add_box(1.99 - depth, 0.3, depth, 0.6)
    trip = trip_to(simulation, (1.65, 0.6))
    assert_arrived(trip)
    assert trip.final_error < 0.02


def test_a_bugbot_takes_no_unmapped_side_of_a_wall_for_a_box():
    true = room(2, 1.2, [(1.3, 0, 0.08, 1.2)], resolution=0.01)
    cells = true.cells.copy()
    cells[1:-1, 130:137] = UNKNOWN  # It was seen only from its far side.
    simulation = bugbot(GridMap(cells, 0.01), (0.95, 0.3, 1.57), world=true)
    assert_arrived(trip_to(simulation, (0.95, 0.9, 1.57)))
    simulation.pilot.spin(-math.tau)
    assert simulation.run(60).pose_errors.max() < 0.02


def test_a_sonar_beam_does_not_take_over_from_a_camera():
    simulation = base(flat(), (2, 2.5, 1))
    simulation.camera = DepthCamera()
    alter(simulation, "sensor", beams=1, view=0.3, self_hits=(), range_max=4.0, sweep_time=0.0)
    simulation.pilot.set_pose((2.15, 2.4, 1.05))
    simulation.pilot.spin(math.tau)
    assert errors(simulation, 8)[-1] < 0.04
