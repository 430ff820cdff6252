"""A planner's life: new maps and settings, its tables, and its limits."""

import gc
import threading
import time

import numpy as np
import pytest

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason, load_map
from bugbot_astar.planning.costmap import costmap
from bugbot_astar.search.tables import builder

START, GOAL = (0.325, 0.325), (1.725, 1.725)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def spy_on(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: (calls.append(given), real(*given))[1])
    return calls


def test_an_identical_map_or_a_new_heuristic_redoes_nothing(monkeypatch):
    planner = Planner(load_map("arena"))
    planner.prepare()
    inflations, builds = (
        spy_on(monkeypatch, costmap, "inflate"),
        spy_on(monkeypatch, builder, "ConnectedComponents"),
    )
    assert not planner.update(load_map("arena"))
    planner.configure(PlannerSettings(heuristic="landmarks", weight=2))
    planner.prepare()
    assert inflations == builds == []


def test_auto_with_tables_is_exact_at_any_weight():
    planner = Planner(load_map("arena"), PlannerSettings(weight=5))
    planner.prepare()
    exact = Planner(load_map("arena"), PlannerSettings(algorithm="dijkstra")).plan(START, GOAL)
    assert planner.plan(START, GOAL).cost == pytest.approx(exact.cost)


def test_a_map_edited_in_place_is_noticed():
    grid = load_map("arena")
    planner = Planner(grid)
    grid.cells[:, 100] = 100
    assert planner.update(grid)
    with pytest.raises(PlanningError, match="No way"):
        planner.plan(START, GOAL)


@pytest.mark.parametrize("grown", [0, 30])
def test_a_map_may_shift_and_grow(grown):
    arena = load_map("arena")
    planner = Planner(arena)
    cost = planner.plan(START, GOAL).cost
    cells = np.pad(arena.cells, (0, grown), constant_values=-1)
    cells.flags.writeable = False
    assert planner.update(GridMap(cells, 0.01, (5, 0, 0)))
    plan = planner.plan((5.325, 0.325), (6.725, 1.725))
    assert plan.cost == pytest.approx(cost)
    assert plan.points[:, 0].min() > 5


def test_tables_come_by_themselves_once_the_map_settles(monkeypatch):
    monkeypatch.setattr(builder, "SETTLE_TIME", 0.05)
    plain = Planner(load_map("arena"), PlannerSettings(heuristic="octile")).plan(START, GOAL)
    planner = Planner(load_map("arena"))
    wait_for(lambda: planner.plan(START, GOAL).expanded < plain.expanded / 10)
    assert planner.plan(START, GOAL).cost == pytest.approx(plain.cost)


def test_a_map_that_keeps_changing_builds_no_tables(monkeypatch):
    builds = spy_on(monkeypatch, builder, "ConnectedComponents")
    grid = load_map("arena")
    planner = Planner(grid)
    for change in range(25):
        grid.cells[190, 10] = 100 * (change % 2)
        planner.update(grid)
        time.sleep(0.1)
    assert builds == []


def test_changes_during_a_build_never_leave_wrong_tables(monkeypatch):
    monkeypatch.setattr(builder, "SETTLE_TIME", 0)
    monkeypatch.setattr(builder, "REST_FACTOR", 0)
    grid, random = load_map("arena"), np.random.default_rng(0)
    planner = Planner(grid)
    for _ in range(30):
        grid.cells[30:60, 70:78] = random.choice([0, 100])
        planner.update(grid)
        time.sleep(random.uniform(0, 0.08))
        plain = Planner(grid, PlannerSettings(heuristic="octile")).plan(START, GOAL)
        assert planner.plan(START, GOAL).cost == pytest.approx(plain.cost)


def test_a_dropped_planner_leaves_no_thread():
    before = set(threading.enumerate())
    planner = Planner(load_map("arena"))
    (builder,) = set(threading.enumerate()) - before
    del planner
    gc.collect()
    builder.join(1.5)
    assert not builder.is_alive()


def test_without_background_no_thread_starts_and_tables_come_only_when_asked(monkeypatch):
    monkeypatch.setattr(builder, "SETTLE_TIME", 0)
    threads = spy_on(monkeypatch, threading, "Thread")
    planner = Planner(load_map("arena"), background=False)
    plain = planner.plan(START, GOAL)
    planner.configure(PlannerSettings(heuristic="landmarks"))
    assert planner.plan(START, GOAL).cost == pytest.approx(plain.cost)
    planner.configure(PlannerSettings())
    planner.prepare()
    assert planner.plan(START, GOAL).expanded < plain.expanded
    assert threads == []


def test_tables_built_among_sensed_obstacles_hold_after_they_go():
    planner = Planner(load_map("arena"), background=False)
    before = planner.plan(START, GOAL)
    planner.set_sensed([(x, 1.3) for x in np.arange(0.3, 1.0, 0.01)])
    planner.prepare()
    planner.set_sensed([])
    assert planner.plan(START, GOAL).cost == pytest.approx(before.cost)


def split_map():
    cells = np.zeros((600, 600), np.int8)
    cells[:, 400] = 100
    return GridMap(cells, 0.05)


def test_an_unreachable_goal_does_not_flood_the_map():
    planner = Planner(split_map(), PlannerSettings(heuristic="octile"))
    for _ in range(2):
        with pytest.raises(PlanningError) as refusal:
            planner.plan((1, 1), (25, 25))
        assert refusal.value.reason == Reason.NO_VALID_PATH
    assert len(planner.expansions()) < 600 * 400 / 20


@pytest.mark.parametrize("heuristic", ["zero", "landmarks"])
def test_the_time_limit_holds(heuristic):
    planner = Planner(split_map(), PlannerSettings(heuristic=heuristic, max_planning_time=1e-6))
    with pytest.raises(PlanningError) as refusal:
        planner.plan((1, 1), (19, 29))
    assert refusal.value.reason == Reason.TIMEOUT


def test_sensed_obstacles_block_a_path_until_they_go():
    planner = Planner(load_map("arena"))
    before = planner.plan(START, GOAL)
    assert planner.set_sensed([before.points[:2].mean(axis=0), (1e308, -1e308), (9, 9)])
    assert not planner.is_safe(before.points)
    assert planner.plan(START, GOAL).cost > before.cost
    assert planner.set_sensed([])
    assert planner.is_safe(before.points)
    assert planner.plan(START, GOAL).cost == pytest.approx(before.cost)


def test_clearance_is_to_the_nearest_mapped_square():
    planner = Planner(load_map("arena"))
    planner.set_sensed([(0.67, 1.18)])
    assert planner.clearance(0.67, 1.19, 0.2) == pytest.approx(0.05)
    assert planner.clearance(0.3, 0.3, 0.1) == 0.1
    assert planner.clearance(0.74, 0.5, 0.1) == planner.clearance(-1, 0, 0.1) == 0
