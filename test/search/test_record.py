"""The record of a search, and what it shows of each algorithm."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from oracle import Oracle
from random_maps import drawn, random_costs, random_map, seeds

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason, load_map
from bugbot_astar.planning import search_runner
from bugbot_astar.search.heuristics import CLOSED_FORMS

START, GOAL = (0.325, 0.325), (1.725, 1.725)
POINT_ROBOT = {"robot_radius": 0, "footprint_padding": 0}


def recorded(random, **changes):
    """A random search with its record, or None if the map has no free cell."""
    grid, chosen = random_map(random, 12), PlannerSettings(**random_costs(random), **changes)
    planner, oracle = Planner(grid, chosen, background=False), Oracle(grid, chosen)
    free = np.argwhere(~oracle.blocked)
    if not len(free):
        return None
    if random.integers(2):
        planner.prepare()
    ends = [oracle.centre(cell) for cell in free[random.integers(len(free), size=2)]]
    orders = []
    for record in (False, True):
        try:
            planner.plan(*ends, record=record)
        except PlanningError as error:
            if error.reason != Reason.NO_VALID_PATH:
                raise
        orders.append(planner.expansions())
    assert np.array_equal(*orders), "recording changed the search"
    record = planner.record()
    assert list(dict.fromkeys(map(tuple, record.cells[record.taken]))) == [*map(tuple, orders[0])]
    assert len(record.taken) == sum(planner.effort)
    assert (np.diff(record.pushed_by) >= 0).all()
    moved = record.pushed_by >= 0
    sources = record.cells[record.taken[record.pushed_by[moved]]]
    assert np.array_equal(record.parents[moved], sources)
    return record, oracle


@settings(max_examples=60)
@given(seeds)
def test_each_expansion_takes_the_head_of_the_open_list(random):
    heuristics = [*CLOSED_FORMS, "landmarks", lambda dx, dy: 9 * dx * dx]
    found = recorded(
        random,
        heuristic=heuristics[random.integers(len(heuristics))],
        weight=random.choice([1, 1, 1.1, 3]),
        algorithm=str(random.choice(["astar", "astar", "dijkstra", "greedy", "breadth_first"])),
    )
    if found:
        record, oracle = found
        assert record.in_order
        assert not record.jumps.any()
        for step in random.permutation(len(record.taken))[:30]:
            assert record.open_list(step)[0] == record.taken[step]
        for push in random.permutation(np.arange(1, len(record.g)))[:20]:
            step = oracle.route_cost(np.array([record.parents[push], record.cells[push]]))
            before = record.g[record.taken[record.pushed_by[push]]]
            assert record.g[push] == pytest.approx(before + step, rel=1e-5)


@settings(max_examples=40)
@given(seeds)
def test_auto_records_its_jumps(random):
    if found := recorded(random):
        record, oracle = found
        assert np.array_equal(record.jumps, np.abs(record.cells - record.parents).max(axis=1) > 1)
        assert np.allclose(record.f, record.g + record.h, atol=1e-6)
        assert (
            record.g >= oracle.costs_from(record.cells[0])[tuple(record.cells.T)] * (1 - 1e-5)
        ).all()


def test_an_example_worked_by_hand():
    chosen = PlannerSettings(**POINT_ROBOT, heuristic="manhattan", connectivity="four")
    planner = Planner(drawn("... .#."), chosen)
    planner.plan((0.5, 0.5), (2.5, 0.5), record=True)
    record = planner.record()
    assert record.cells[record.taken].tolist() == [[0, 0], [1, 0], [1, 1], [1, 2], [0, 2]]
    assert record.g[record.taken].tolist() == [0, 1, 2, 3, 4]
    assert record.h[record.taken].tolist() == [2, 3, 2, 1, 0]
    assert record.f[record.taken].tolist() == [2, 4, 4, 4, 4]


def test_a_record_is_kept_only_when_asked_and_says_when_it_is_cut(monkeypatch):
    monkeypatch.setattr(search_runner, "MAX_PUSHES", 100)
    planner = Planner(load_map("arena"), PlannerSettings(heuristic="octile"))
    planner.plan(START, GOAL, record=True)
    assert (len(planner.record().g), planner.record().complete) == (100, False)
    planner.plan(START, GOAL)
    with pytest.raises(ValueError, match="record=True"):
        planner.record()


@pytest.mark.parametrize("heuristic", ["zero", "octile", "manhattan"])
def test_a_recorded_search_fails_only_once_its_open_list_is_empty(heuristic):
    cells = np.zeros((100, 120), np.int8)
    cells[:, 100] = 100
    planner = Planner(GridMap(cells, 1.0), PlannerSettings(**POINT_ROBOT, heuristic=heuristic))
    with pytest.raises(PlanningError, match="No way"):
        planner.plan((0.5, 0.5), (110.5, 0.5), record=True)
    assert len(planner.expansions()) == 100 * 100


def test_breadth_first_takes_the_fewest_steps_whatever_they_cost():
    terrain = np.ones((9, 11))
    terrain[:8, 5] = 20
    grid = GridMap(np.zeros((9, 11)), 1.0, terrain=terrain)
    fewest, cheapest = (
        Planner(grid, PlannerSettings(**POINT_ROBOT, algorithm=name)).plan((0.5, 0.5), (10.5, 0.5))
        for name in ("breadth_first", "astar")
    )
    assert (len(fewest.cells), fewest.cost, fewest.bound) == (11, pytest.approx(29), math.inf)
    assert cheapest.cost == pytest.approx(10 * math.sqrt(2) + 6)


def test_a_timeout_blames_a_heuristic_that_keeps_reopening_cells(monkeypatch):
    calls = []

    def squared(dx, dy):
        calls.append(dx)
        return dx * dx + dy * dy

    monkeypatch.setattr(search_runner.time, "monotonic", lambda: len(calls) / 50_000)
    planner = Planner(load_map("arena"), PlannerSettings(heuristic=squared), background=False)
    with pytest.raises(PlanningError, match="not consistent") as refusal:
        planner.plan(START, GOAL)
    assert "weight" not in refusal.value.message
    expanded, reexpanded = planner.effort
    assert reexpanded > expanded
