"""Smoothing and any-angle search."""

import math

import numpy as np
import pytest
from oracle import Oracle
from random_maps import drawn
from scipy.sparse import csgraph

from bugbot_astar import GridMap, Planner, PlannerSettings, load_map
from bugbot_astar.planning.settings import HEURISTICS


@pytest.mark.parametrize("connectivity", ["eight", "any"])
def test_a_clear_line_is_the_whole_path(connectivity):
    planner = Planner(
        GridMap(np.zeros((300, 300)), 0.01), PlannerSettings(connectivity=connectivity)
    )
    for start, goal in np.random.default_rng(0).uniform(0.26, 2.74, (20, 2, 2)).tolist():
        assert planner.plan(start, goal).points.tolist() == [start, goal]


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_no_heuristic_hugs_the_walls(heuristic):
    grid, chosen = load_map("arena"), PlannerSettings(heuristic=heuristic)
    points = Planner(grid, chosen).plan((0.325, 0.325), (1.725, 1.725)).points
    wary = Oracle(grid, PlannerSettings(robot_radius=0.15))
    assert all(map(wary.is_clear, points, points[1:]))


def test_four_neighbours_keep_to_the_axes():
    planner = Planner(load_map("arena"), PlannerSettings(connectivity="four"))
    legs = np.diff(planner.plan((0.325, 0.325), (1.725, 1.725)).points, axis=0)
    assert np.abs(legs).min(axis=1).max() < 1e-9


def test_a_point_robot_touches_no_corner():
    grid = drawn("...  .#.  ...")
    planner = Planner(grid, PlannerSettings(robot_radius=0, footprint_padding=0))
    assert not planner.is_safe([(0.5, 1.5), (1.5, 2.5)])
    assert len(planner.plan((0.5, 1.5), (1.5, 2.5)).points) > 2


def shortest_over_straight_legs(oracle, free):
    """Dijkstra on the graph of every clear leg between two centres, in cells."""
    pairs = np.column_stack(np.triu_indices(len(free), 1))
    starts, legs = free[pairs[:, 0]], free[pairs[:, 1]] - free[pairs[:, 0]]
    lengths = np.hypot(*legs.T)
    moments = starts[:, 0] * legs[:, 1] - starts[:, 1] * legs[:, 0]
    is_clear = np.ones(len(pairs), bool)
    for square in np.argwhere(oracle.obstacle):
        aside = abs(moments - square[0] * legs[:, 1] + square[1] * legs[:, 0])
        near = np.flatnonzero(is_clear & (aside < (oracle.radius + 1) * lengths))
        a, b = starts[near], starts[near] + legs[near]
        beside = 2 * aside[near] > abs(b - a).sum(axis=1)
        clear = beside | (np.minimum(a, b) > square).any(1) | (np.maximum(a, b) < square).any(1)
        for corner in square + np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]):
            along = np.clip(((corner - a) * (b - a)).sum(axis=1) / lengths[near] ** 2, 0, 1)
            gaps = np.hypot(*(a + along[:, None] * (b - a) - corner).T)
            clear &= gaps >= oracle.radius - 1e-6
        is_clear[near] = clear
    pairs, lengths = pairs[is_clear], lengths[is_clear]
    weights = np.zeros((len(free), len(free)))
    weights[tuple(pairs.T)] = lengths
    return csgraph.dijkstra(weights, directed=False)


@pytest.mark.parametrize("radius", [0, 0.5, 1.5])
def test_paths_are_near_the_optimum_over_straight_legs(radius):
    random = np.random.default_rng(1)
    body = {"robot_radius": radius, "footprint_padding": 0, "cost_travel_multiplier": 0}
    modes = {
        "any": (PlannerSettings(**body, connectivity="any", smooth_path=False), 1.005),
        "Theta*": (
            PlannerSettings(**body, connectivity="any", heuristic="euclidean", smooth_path=False),
            1.005,
        ),
        "any, smoothed": (PlannerSettings(**body, connectivity="any"), 1.005),
        "eight, smoothed": (PlannerSettings(**body), 1.015),
    }
    ratios = {name: [] for name in modes}
    for _ in range(3):
        cells = np.zeros((26, 26), np.int8)
        for row, column, height, width in random.integers(1, (22, 22, 6, 6), (7, 4)):
            cells[row : row + height, column : column + width] = 100
        grid = GridMap(cells, 1.0)
        oracle = Oracle(grid, PlannerSettings(**body))
        free = np.argwhere(~oracle.blocked)
        optima = shortest_over_straight_legs(oracle, free)
        planners = {name: Planner(grid, mode[0], background=False) for name, mode in modes.items()}
        for one, other in random.integers(len(free), size=(40, 2)):
            if one != other and oracle.costs_from(free[one])[tuple(free[other])] < math.inf:
                for name, planner in planners.items():
                    plan = planner.plan(*map(oracle.centre, free[[one, other]]))
                    ratios[name].append(plan.length / optima[one, other])
    assert min(ratios["any"] + ratios["Theta*"]) >= 1 - 1e-9
    for name, (_, limit) in modes.items():
        assert np.mean(ratios[name]) <= limit, name
