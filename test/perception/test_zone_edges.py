"""A robot in a keep-out zone, or astride its edge, may leave it and do nothing else."""

import math

import numpy as np
import pytest
from driving_rig import TRUE_POSE, assert_arrived, base

from bugbot_astar import GridMap
from bugbot_astar.maps.zones import Zones

OBLONG = {"footprint": [[0.18, 0.12], [-0.18, 0.12], [-0.18, -0.12], [0.18, -0.12]]}
BODIES = pytest.mark.parametrize("body", [{}, OBLONG], ids=["disc", "oblong"])


def among_zones(start, *spans, **settings):
    """A base in a room across which zones lie, each from one x to another."""
    cells = np.zeros((60, 120), np.int8)
    for first, last in spans:
        cells[:, round(first * 20) : round(last * 20)] = 100
    simulation = base(start=start, retry_timeout=0.5, **TRUE_POSE, **settings)
    simulation.pilot.on_zones(Zones.of_filter(GridMap(cells, 0.05)))
    return simulation


@BODIES
@pytest.mark.parametrize("width", [0.05, 1.0])
@pytest.mark.parametrize("task", ["follow", "drive_straight"])
def test_astride_a_zone_it_goes_no_deeper(task, width, body):
    simulation = among_zones((1.84, 1.5, 0), (2, 2 + width), **body)
    getattr(simulation.pilot, task)([(1.84, 1.5), (4, 1.5)] if task == "follow" else 2.0)
    trip = simulation.run(10)
    assert trip.reason == "BLOCKED"
    assert trip.trail[:, 0].max() < 1.85


@BODIES
def test_within_a_zone_it_does_not_cross_to_the_far_side(body):
    simulation = among_zones((2.3, 1.5, 0), (2, 4), **body)
    simulation.pilot.drive_straight(2.5)
    trip = simulation.run(10)
    assert trip.reason == "BLOCKED"
    assert trip.trail[:, 0].max() < 2.4


@BODIES
@pytest.mark.parametrize("x", [1.84, 2.5])
def test_it_turns_round_and_leaves(x, body):
    simulation = among_zones((x, 1.5, 0 if x > 2 else 2.6), (2, 4), **body)
    simulation.pilot.follow([(x, 1.5), (1, 1.9)])
    assert_arrived(simulation.run(15), within=8)


def test_leaving_one_zone_it_enters_no_other():
    simulation = among_zones((2.2, 1.5, math.pi), (2, 4), (1.2, 1.4))
    simulation.pilot.drive_straight(1.6)
    trip = simulation.run(10)
    assert trip.reason == "BLOCKED"
    assert 1.4 + 0.18 < trip.trail[:, 0].min() < 1.9


def test_a_zone_that_ends_at_a_wall_is_left_by_its_open_side():
    simulation = among_zones((0.4, 1.5, 0), (0.05, 1.5))
    simulation.pilot.drive_straight(1.6)
    assert_arrived(simulation.run(10))
