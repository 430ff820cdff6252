"""Bad points, interruptions, threads, and work that would outlast the time limit."""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from oracle import Oracle
from random_maps import random_costs, random_map, seeds

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason, load_map

START, GOAL = (0.325, 0.325), (1.725, 1.725)


@pytest.mark.parametrize(
    "path",
    [
        [(0.9, 1), (1.225, 1)],  # ends in the wall
        [(1.225, 1), (0.9, 1)],
        [(1.2, 1), (1.5, 1)],  # from its face, right through it
        [(0.9, 1), (1.25, 1)],
        [(0.5, 1), (0.9, 1), (1.1, 1)],  # the robot does not fit at the end
        [(-0.1, 1), (0.3, 1)],
        [(1.225, 1)],
    ],
)
def test_an_end_leg_is_no_way_into_a_wall(path):
    cells = np.zeros((40, 60), np.int8)
    cells[:, 24] = 100
    assert not Planner(GridMap(cells, 0.05), PlannerSettings(robot_radius=0.22)).is_safe(path)


@settings(max_examples=100)
@given(seeds)
def test_a_fresh_plan_between_the_corners_and_edges_of_cells_is_safe(random):
    grid, chosen = random_map(random, 16), PlannerSettings(**random_costs(random))
    planner, oracle = Planner(grid, chosen), Oracle(grid, chosen)
    for ends in random.integers(0, 2 * np.array(grid.cells.shape), (20, 2, 2)):
        try:
            plan = planner.plan(*map(oracle.centre, ends / 2 - 0.5))
        except PlanningError:
            continue
        assert planner.is_safe(plan.points)


@pytest.mark.parametrize("method", ["set_sensed", "is_safe", "path_cost"])
@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.ones((4, 3)), r"\(n, 2\), not \(4, 3\)"),
        (np.ones((2, 5)), r"not \(2, 5\)"),
        ([(1, 1), (1, np.nan)], "point 1 is"),
        ([(np.inf, 1)], "finite"),
        ([(1, 1), (1,)], "rows of two numbers"),
        ("here", "rows of two numbers"),
    ],
)
def test_bad_points_are_refused_and_change_nothing(method, points, cause):
    planner = Planner(load_map("arena"))
    planner.set_sensed([(0.3, 1.0)])
    before = planner.costmap()
    with pytest.raises(ValueError, match=cause):
        getattr(planner, method)(points)
    assert np.array_equal(planner.costmap(), before)


def interrupted(work, line):
    """Run `work` with Ctrl-C pressed at its nth line of Python. False if it has fewer."""
    lines = itertools.count()

    def trace(frame, event, argument):
        ours = "bugbot_astar" in frame.f_globals.get("__name__", "")
        if event == "line" and ours and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(previous)
    return False


@pytest.mark.parametrize("change", ["update", "grow", "set_sensed", "configure", "prepare"])
def test_a_change_survives_an_interruption_at_any_line(change):
    old, new = np.zeros((2, 24, 30), np.int8)
    old[6:, 8] = new[:16, 15] = 100
    chosen, ends = PlannerSettings(robot_radius=0.05), [(0.15, 1.0), (1.3, 0.2)]
    make = {
        "update": lambda planner: planner.update(GridMap(new, 0.05)),
        "grow": lambda planner: planner.update(GridMap(np.pad(new, (0, 3)), 0.05)),
        "set_sensed": lambda planner: planner.set_sensed([(1.0, 0.2)]),
        "configure": lambda planner: planner.configure(replace(chosen, robot_radius=0.08)),
        "prepare": lambda planner: planner.prepare(),
    }[change]
    reference = Planner(GridMap(old, 0.05), chosen)
    make(reference)
    for line in itertools.count():
        planner = Planner(GridMap(old, 0.05), chosen, background=False)
        if change != "prepare":
            planner.prepare()
        if not interrupted(lambda planner=planner: make(planner), line):
            break
        make(planner)
        assert np.array_equal(planner.costmap(), reference.costmap()), line
        assert planner.plan(*ends).cost == pytest.approx(reference.plan(*ends).cost), line
    assert line > 10


def test_threads_that_share_a_planner_take_turns():
    grid, other = load_map("arena"), load_map("arena")
    other.cells[195, 5] = 100  # far from the route
    planner = Planner(grid)
    cost = planner.plan(START, GOAL).cost

    def work(turn):
        planner.update(other if turn % 3 else grid)
        planner.set_sensed([(1.95, 0.05)] * (turn % 2))
        planner.configure(PlannerSettings(heuristic="auto" if turn % 5 else "octile"))
        if turn % 7 == 0:
            planner.prepare()
        return planner.plan(START, GOAL).cost

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(60))) == pytest.approx([cost] * 60)


def timeout_of(work):
    with pytest.raises(PlanningError) as refusal:
        work()
    assert refusal.value.reason == Reason.TIMEOUT
    return refusal.value.message


def test_the_search_for_a_way_out_runs_out_of_time():
    distances = np.hypot(*np.mgrid[-150:150, -150:150])
    ring = GridMap(abs(distances - 20) < 1, 0.01)
    planner = Planner(ring, PlannerSettings(robot_radius=0.3, max_planning_time=1e-9))
    assert "at the start" in timeout_of(lambda: planner.plan((1.5, 1.5), (0.5, 0.5)))


def test_endless_goals_run_out_of_time():
    planner = Planner(load_map("arena"), PlannerSettings(max_planning_time=0.01))
    assert "goals" in timeout_of(lambda: planner.plan_to_nearest(START, itertools.repeat(GOAL)))


def test_a_wait_for_tables_goes_on_from_where_it_ran_out_of_time(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 4)
    planner = Planner(load_map("arena"), PlannerSettings(heuristic="landmarks"), background=False)
    assert "tables" in timeout_of(lambda: planner.plan(START, GOAL))
    for _ in range(50):
        try:
            assert planner.plan(START, GOAL).used_tables
            return
        except PlanningError:
            continue
    pytest.fail("the tables never came")


def test_a_time_limit_of_centuries_is_no_limit():
    chosen = PlannerSettings(heuristic="landmarks", max_planning_time=1e10)
    assert Planner(load_map("arena"), chosen).plan(START, GOAL).used_tables
