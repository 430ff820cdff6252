"""Seeded robots meet a box that is not on the map. BUGBOT_BOX_RUNS=2000 runs the full set."""

import os

import numpy as np
import pytest
from scipy import ndimage

from bugbot_astar import GridMap, Planner
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.navigation.trip import run_trip
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot

ARENA = load_world("arena")


def arena_with_box(seed):
    """A box of 5 to 35 cm a side, at any angle, somewhere on the path and clear of its ends."""
    random = np.random.default_rng(seed)
    path = Planner(ARENA.grid).plan(ARENA.start[:2], ARENA.goal).points
    stations = np.append(0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    along = random.uniform(0.45, stations[-1] - 0.45)
    half_sides = random.uniform(0.025, 0.175, 2)
    centre = [np.interp(along, stations, axis) for axis in path.T] + random.uniform(-0.04, 0.04, 2)
    y, x = (np.indices(ARENA.grid.cells.shape) + 0.5) * 0.01
    turned = (x - centre[0] + 1j * (y - centre[1])) * np.exp(1j * random.uniform(0, np.pi))
    inside = (abs(turned.real) <= half_sides[0]) & (abs(turned.imag) <= half_sides[1])
    return GridMap(np.where(inside, 100, ARENA.grid.cells), 0.01)


def has_way_round(grid):
    """For a disc of the planner's 8 cm, by a flood fill that shares no code with it."""
    free = np.pad(grid.cells == 0, 1)
    regions, _ = ndimage.label(ndimage.distance_transform_edt(free)[1:-1, 1:-1] >= 8 + 0.71)
    return regions[32, 32] == regions[172, 172] != 0


# These boxes lie on the inside of a bend, where a robot that only looks ahead grazes them.
INSIDE_A_BEND = [432, 1837, 2213]
RUNS = int(os.environ.get("BUGBOT_BOX_RUNS", 8))


@pytest.mark.parametrize("seed", sorted({*range(RUNS), *INSIDE_A_BEND}))
def test_never_touches_the_box_and_arrives_where_there_is_a_way_round(seed):
    world = arena_with_box(seed)
    robot = SimulatedRobot(world, Pose(*ARENA.start), DriverSettings(seed=seed))
    trip = run_trip(Planner(ARENA.grid), DriveSettings(), robot, ARENA.goal)
    assert trip.contacts == 0
    assert trip.arrived or not has_way_round(world), trip.message
