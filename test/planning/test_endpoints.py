"""Starts and goals: rules 6 to 8."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from oracle import Oracle
from random_maps import drawn, random_costs, random_map, seeds

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason, load_map

POINT_ROBOT = PlannerSettings(robot_radius=0, footprint_padding=0)


def refusal(planner, start, goal):
    with pytest.raises(PlanningError) as caught:
        planner.plan(start, goal)
    return caught.value


def never_falls(oracle, one, other):
    clearances = [min(oracle.clearance(at), oracle.radius) for at in np.linspace(one, other, 25)]
    return np.diff(clearances).min() > -0.02 * oracle.grid.resolution


@settings(max_examples=150)
@given(seeds)
def test_paths_between_any_two_points_keep_the_rules(random):
    grid = random_map(random)
    chosen = PlannerSettings(**random_costs(random) | {"allow_unknown": True})
    planner, oracle = Planner(grid, chosen), Oracle(grid, chosen)
    centres = np.array([oracle.centre(cell) for cell in np.argwhere(~oracle.blocked)])
    for _ in range(6):
        cells = random.uniform(0, grid.cells.shape, (2, 2))
        start, goal = (oracle.centre(cell - 0.5) for cell in cells)
        start_cell, goal_cell = map(tuple, cells.astype(int))
        try:
            plan = planner.plan(start, goal)
        except PlanningError as error:
            reason, plan = error.reason, None
        if plan is None:
            if reason == Reason.START_OCCUPIED:
                assert oracle.blocked[start_cell]
            elif reason == Reason.GOAL_OCCUPIED:
                assert oracle.blocked[goal_cell] or oracle.clearance(goal) < oracle.radius
            else:
                assert reason == Reason.NO_VALID_PATH
            continue
        assert not oracle.obstacle[start_cell]
        assert not oracle.obstacle[goal_cell]
        assert tuple(plan.points[0]) == start
        assert plan.goal_offset == pytest.approx(math.dist(plan.points[-1], goal), abs=1e-12)
        assert plan.goal_offset <= 2 * oracle.radius + 1e-7
        if oracle.clearance(goal) < oracle.radius:
            assert oracle.clearance(goal, plan.points[-1]) > 0
            nearer = centres[np.hypot(*(centres - goal).T) < plan.goal_offset - 1e-9]
            assert all(oracle.clearance(goal, centre) < 1e-6 for centre in nearer)
        legs = list(pairwise(plan.points))
        assert all(oracle.is_clear(*leg) for leg in legs[1:-1])
        assert all(oracle.clearance(*leg) > 0 for leg in legs)
        if oracle.blocked[start_cell]:
            assert never_falls(oracle, *legs[0])
        else:
            assert tuple(plan.cells[0]) == start_cell
        assert planner.is_safe(plan.points)


@pytest.mark.parametrize(
    ("start", "goal", "reason"),
    [
        ((-0.1, 1), (1.7, 1.7), "START_OUTSIDE_MAP"),
        ((0.3, 0.3), (2.0, 1), "GOAL_OUTSIDE_MAP"),
        ((0.3, 0.3), (1e308, -1e308), "GOAL_OUTSIDE_MAP"),
        ((0.74, 0.5), (1.7, 1.7), "START_OCCUPIED"),
        ((0.3, 0.3), (0.74, 0.5), "GOAL_OCCUPIED"),
        ((0.3, 0.3), (0.70, 0.5), "GOAL_OCCUPIED"),  # a boundary belongs to the higher cell
        ((0.3, 0.3), (math.nan, 1), "INVALID_GOAL"),
        ((0.3, 0.3), (math.inf, 1), "INVALID_GOAL"),
        ((0.3, 0.3), (1, 2, 3, 4), "INVALID_GOAL"),
        ((0.3, 0.3), "11", "INVALID_GOAL"),
        ((0.3, 0.3), None, "INVALID_GOAL"),
        ((math.nan, 0.3), (1, 1), "NO_POSE"),
    ],
)
def test_each_refusal_has_its_reason(start, goal, reason):
    assert refusal(Planner(load_map("arena")), start, goal).reason == reason


def test_a_goal_beside_a_wall_moves_to_its_own_side_and_says_so():
    arena = load_map("arena")
    plan = Planner(arena).plan((0.3, 0.3), (0.785, 0.505))
    assert plan.points[-1] == pytest.approx((0.865, 0.505))
    assert plan.goal_offset == pytest.approx(0.08)
    strict = Planner(arena, PlannerSettings(tolerance=0))
    assert "tolerance" in refusal(strict, (0.3, 0.3), (0.785, 0.505)).message


def test_a_goal_never_moves_through_a_wall():
    grid = drawn("......... " * 5 + "######### #.......# #########")
    planner = Planner(grid, PlannerSettings(robot_radius=1, footprint_padding=0, tolerance=50))
    assert refusal(planner, (4.5, 5.5), (4.5, 1.5)).reason == Reason.GOAL_OCCUPIED


def test_the_search_for_a_place_near_a_sealed_goal_runs_out_of_time():
    cells = np.zeros((200, 200), np.int8)
    cells[98:103, 98:103] = 100
    cells[100, 100] = 0
    grid, start, sealed = GridMap(cells, 0.05), (1, 1), (5.025, 5.025)
    patient = Planner(grid, PlannerSettings(tolerance=100))
    assert refusal(patient, start, sealed).reason == Reason.GOAL_OCCUPIED
    hasty = Planner(grid, PlannerSettings(tolerance=100, max_planning_time=1e-9))
    assert refusal(hasty, start, sealed).reason == Reason.TIMEOUT


def test_a_start_beside_a_wall_backs_away():
    plan = Planner(load_map("arena")).plan((0.695, 0.505), (1.7, 1.7))
    assert plan.points[1] == pytest.approx((0.615, 0.505))


def test_a_start_never_slips_through_a_gap():
    grid = drawn("......... " * 6 + "####.#### ##.....## ##.....## #########")
    planner = Planner(grid, PlannerSettings(robot_radius=2, footprint_padding=0))
    assert refusal(planner, (4.5, 2.2), (4.5, 7.5)).reason == Reason.START_OCCUPIED


def test_unknown_cells_under_the_robot_do_not_trap_it():
    cells = np.zeros((60, 60), np.int8)
    cells[28:32, 28:32] = -1
    planner = Planner(GridMap(cells, 0.05), PlannerSettings(robot_radius=0.2))
    assert planner.is_safe(planner.plan((1.5, 1.5), (2.5, 2.5)).points)
    error = refusal(planner, (2.5, 2.5), (1.5, 1.5))
    assert error.reason == Reason.GOAL_UNKNOWN
    assert "allow_unknown" in error.message


def test_a_gap_of_exactly_twice_the_radius_is_open():
    cells = np.zeros((21, 21), np.int8)
    cells[10, :8] = cells[10, 13:] = 100
    grid = GridMap(cells, np.float32(0.05))
    fits = PlannerSettings(robot_radius=0.1, footprint_padding=0.025)
    assert len(Planner(grid, fits).plan((0.525, 0.2), (0.525, 0.8)).points) == 2
    too_wide = Planner(grid, PlannerSettings(robot_radius=0.1, footprint_padding=0.026))
    assert refusal(too_wide, (0.525, 0.2), (0.525, 0.8)).reason == Reason.NO_VALID_PATH


@pytest.mark.parametrize("goal", [(0.5, 0.5), (0.2, 0.9), (0.0, 0.0)])
def test_a_map_of_one_cell(goal):
    plan = Planner(drawn("."), POINT_ROBOT).plan((0.5, 0.5), goal)
    assert plan.points.tolist() == [[0.5, 0.5], list(goal)]
    assert plan.cost == 0


def test_a_robot_larger_than_the_map_is_refused():
    planner = Planner(load_map("arena"), PlannerSettings(robot_radius=100))
    assert refusal(planner, (1, 1), (1, 1.2)).reason == Reason.START_OCCUPIED
