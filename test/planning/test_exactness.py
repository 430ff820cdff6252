"""Every mode against an independent Dijkstra and an independent distance check."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from oracle import Oracle
from random_maps import random_costs, random_map, random_terrain, seeds

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason, load_map
from bugbot_astar.maps.loading import load_world
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.planning.settings import HEURISTICS
from bugbot_astar.search.grid.layout import STRAIGHT
from bugbot_astar.search.tables import builder
from bugbot_astar.search.tables.wavefront_kernel import WAVEFRONT_UNIT, TiledWavefront


def check_plan(planner, oracle, start, goal, optimum):
    """Plan between two cells' centres, and hold the result to rules 3 to 5."""
    if math.isinf(optimum):
        with pytest.raises(PlanningError) as refusal:
            planner.plan(oracle.centre(start), oracle.centre(goal))
        assert refusal.value.reason == Reason.NO_VALID_PATH
        return
    plan = planner.plan(oracle.centre(start), oracle.centre(goal))
    assert plan.cells[[0, -1]].tolist() == [list(start), list(goal)]
    searched = planner.expansions() + 1  # the tables have no rows for blocked cells or the border
    assert not np.pad(oracle.blocked, 1, constant_values=True)[tuple(searched.T)].any()
    assert plan.points[[0, -1]].tolist() == [list(oracle.centre(start)), list(oracle.centre(goal))]
    assert plan.length == pytest.approx(sum(math.dist(*leg) for leg in pairwise(plan.points)))
    if planner.settings.connectivity == "any":
        assert plan.cost == pytest.approx(oracle.path_cost([*map(oracle.centre, plan.cells)]))
        assert not oracle.blocked[tuple(plan.cells.T)].any()
        chosen = planner.settings
        if (chosen.heuristic, chosen.algorithm, chosen.weight) == ("auto", "astar", 1):
            assert plan.cost <= optimum * (1 + 1e-5)
    else:
        assert plan.cost == pytest.approx(oracle.route_cost(plan.cells), rel=1e-9)
        assert plan.bound == math.inf or plan.cost <= plan.bound * optimum * (1 + 1e-5)
    if not planner.settings.cut_corners:
        assert all(oracle.is_clear(*leg) for leg in pairwise(plan.points))
        assert planner.is_safe(plan.points)
    assert oracle.path_cost(plan.points) <= plan.cost * (1 + 1e-7) + 1e-9
    assert planner.path_cost(plan.points) == pytest.approx(oracle.path_cost(plan.points), abs=1e-7)


def check_random_queries(planner, oracle, random, goals=3):
    free = np.argwhere(~oracle.blocked)
    if len(free):
        start = free[random.integers(len(free))]
        optima = oracle.costs_from(start)
        for goal in free[random.integers(len(free), size=goals)]:
            check_plan(planner, oracle, start, goal, optima[tuple(goal)])


@settings(max_examples=200)
@given(seeds)
def test_auto_is_optimal_with_and_without_tables(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    planner, oracle = Planner(grid, chosen), Oracle(grid, chosen)
    check_random_queries(planner, oracle, random)
    planner.prepare()
    check_random_queries(planner, oracle, random, goals=5)


@settings(max_examples=30)
@given(seeds)
def test_auto_is_optimal_with_the_fewest_landmarks(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "PREPARED_BUDGET", (0, 4))
        planner = Planner(grid, chosen, background=False)
        planner.prepare()
    check_random_queries(planner, Oracle(grid, chosen), random, goals=5)


@settings(max_examples=15)
@given(seeds)
def test_jumps_across_many_words_of_a_lane(random):
    grid, chosen = random_map(random, largest=500), PlannerSettings(**random_costs(random))
    planner = Planner(grid, chosen)
    planner.prepare()
    check_random_queries(planner, Oracle(grid, chosen), random, goals=6)


@settings(max_examples=300)
@given(seeds)
def test_every_mode_keeps_its_bound(random):
    chosen = PlannerSettings(
        **random_costs(random),
        heuristic=str(random.choice(["auto", "auto", *HEURISTICS])),
        weight=random.choice([1, 1, 1e-9, 0.5, 1.02, 1.5, 5, 1e300]),
        algorithm=str(
            random.choice(["astar", "astar", "astar", "dijkstra", "greedy", "breadth_first"])
        ),
        connectivity=str(random.choice(["four", "eight", "eight", "any"])),
        cut_corners=random.random() < 0.2,
        smooth_path=random.random() < 0.7,
    )
    grid = random_map(random)
    if random.random() < 0.3:
        grid = random_terrain(grid, random)
    planner = Planner(grid, chosen)
    if random.integers(2):
        planner.prepare()
    check_random_queries(planner, Oracle(grid, chosen), random)


@settings(max_examples=100)
@given(seeds)
def test_the_costmap_is_the_rules_own(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    if random.random() < 0.2:
        chosen = replace(chosen, inflation_radius=1e6, cost_scaling_factor=1.0)
    oracle = Oracle(grid, chosen)
    expected = np.where(oracle.soft > 0, 1 + 97 * (oracle.soft - 1) // 251, 0)
    expected[oracle.blocked] = 99
    expected[oracle.obstacle] = 100
    expected[(grid.cells < 0) & (expected != 99)] = -1
    assert np.array_equal(Planner(grid, chosen).costmap(), expected)


def test_a_change_of_terrain_alone_is_noticed():
    plain = GridMap(np.zeros((9, 30)), 1.0)
    muddy = GridMap(plain.cells, 1.0, terrain=np.ones((9, 30)))
    planner = Planner(plain, PlannerSettings(robot_radius=0, footprint_padding=0))
    for grid, rate in ((muddy, 2), (muddy, 3), (plain, 1)):
        muddy.terrain[:] = rate
        assert planner.update(grid)
        assert not planner.update(grid)
        assert planner.plan((0.5, 4.5), (20.5, 4.5)).cost == pytest.approx(20 * rate)


@settings(max_examples=40)
@given(seeds)
def test_the_cost_field_is_dijkstras(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    if random.integers(2):
        grid = random_terrain(grid, random)
    oracle = Oracle(grid, chosen)
    for goal in random.permutation(np.argwhere(~oracle.blocked))[:1]:
        field = Planner(grid, chosen).cost_field(oracle.centre(goal))
        assert field.goal == tuple(goal)
        assert np.allclose(field.costs, oracle.costs_from(goal), rtol=1e-5)
        assert np.allclose(field.rates[~oracle.blocked], oracle.weight[~oracle.blocked])


@settings(max_examples=25)
@given(seeds)
def test_the_landmarks_flood_is_just_under_dijkstras(random):
    grid, chosen = random_map(random, largest=120), PlannerSettings(**random_costs(random))
    chosen = replace(chosen, cost_travel_multiplier=2, cut_corners=bool(random.integers(2)))
    if random.integers(2):
        grid = random_terrain(grid, random)
    oracle, costmap = (
        Oracle(grid, chosen),
        Costmap(grid.cells, CostRules.of(chosen, 0.05), grid.terrain),
    )
    for start in random.permutation(np.argwhere(~oracle.blocked))[:1]:
        flood = TiledWavefront(costmap.graph)
        flood.begin([costmap.graph.index(*start)])
        while not flood.advance(3):
            pass
        costs = costmap.unbordered(flood.costs).astype(float)
        true_costs = np.minimum(oracle.costs_from(start) / 0.05 * STRAIGHT / WAVEFRONT_UNIT, 2**31)
        assert (costs <= true_costs * (1 + 1e-9)).all()
        assert np.allclose(costs, true_costs, rtol=3e-4)


@settings(max_examples=80)
@given(seeds)
@example(np.random.default_rng(17))  # with no inflation, a jump runs into the map's edge
def test_changes_give_what_a_new_planner_would(random):
    """Tables are built between changes, so any that outlived one would give a wrong cost."""
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    planner = Planner(grid, chosen)
    cells, marks = grid.cells.copy(), np.empty((0, 2), int)
    for _ in range(4):
        planner.prepare()
        if random.integers(3):
            for row, column in random.integers(0, cells.shape, (random.integers(1, 3), 2)):
                height, width = random.integers(1, 12, 2)
                cells[row : row + height, column : column + width] = random.choice([0, 100, -1])
            planner.update(GridMap(cells, grid.resolution, grid.origin))
        else:
            marks = random.integers(0, cells.shape, (random.integers(0, 4), 2))
            planner.set_sensed([grid.cell_to_world(*mark) for mark in marks])
        world = GridMap(cells.copy(), grid.resolution, grid.origin)
        world.cells[tuple(marks.T)] = 100
        assert np.array_equal(planner.costmap(), Planner(world, chosen).costmap())
        check_random_queries(planner, Oracle(world, chosen), random, goals=2)


@settings(max_examples=60)
@given(seeds)
def test_one_search_finds_the_cheapest_of_several_goals(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random))
    planner, oracle = Planner(grid, chosen), Oracle(grid, chosen)
    if random.integers(2):
        planner.prepare()
    free = np.argwhere(~oracle.blocked)
    if len(free):
        start, *others = free[random.integers(len(free), size=5)]
        goals = [start if random.random() < 0.1 else others[0], *others[1:]]
        optima = oracle.costs_from(start)[tuple(np.transpose(goals))]
        if min(optima) < math.inf:
            points = [(1e6, 0), *map(oracle.centre, goals)]
            plan = planner.plan_to_nearest(oracle.centre(start), points)
            assert plan.cost == pytest.approx(min(optima), rel=1e-5)
            assert tuple(plan.points[-1]) == points[plan.goal_index]


@pytest.mark.parametrize(
    ("changes", "cost"),
    [
        ({"algorithm": "dijkstra"}, 3.3142),
        *(({"heuristic": name}, 3.3142) for name in HEURISTICS if name != "manhattan"),
        ({"cut_corners": False}, 3.4314),
        ({"connectivity": "four"}, 3.9),
    ],
)
def test_the_lessons_optimal_costs(changes, cost):
    lesson = load_world("lesson")
    planner = Planner(lesson.grid, PlannerSettings(**lesson.settings | changes))
    plan = planner.plan(lesson.start[:2], lesson.goal)
    assert plan.cost == pytest.approx(cost, abs=5e-5)
    assert plan.bound == 1
    assert plan.expanded == len(np.unique(planner.expansions(), axis=0))
    if changes == {"heuristic": "octile"}:
        assert plan.expanded <= 680


def test_the_published_lengths_of_the_moving_ai_maps(shared):
    scenarios = sorted((shared / "movingai").glob("*.scen"))
    assert scenarios
    for scenario in scenarios:
        grid = load_map(scenario.with_suffix(""))
        planner = Planner(grid, PlannerSettings(robot_radius=0, footprint_padding=0))
        queries = np.loadtxt(scenario, skiprows=1, usecols=range(4, 9))
        top = len(grid.cells) - 0.5
        for some in (queries[:: len(queries) // 40], queries):
            for x0, y0, x1, y1, length in some:
                plan = planner.plan((x0 + 0.5, top - y0), (x1 + 0.5, top - y1))
                assert plan.cost == pytest.approx(length, abs=0.006), scenario.name
            planner.prepare()


def test_the_real_robot_maps(shared):
    files = [file for file in sorted(shared.glob("maps/*/*.yaml")) if "invalid" not in file.name]
    assert files
    random = np.random.default_rng(0)
    for file in files:
        grid = load_map(file)
        chosen = PlannerSettings(robot_radius=0.2 if grid.cells.size > 1000 else 0.02)
        planner, oracle = Planner(grid, chosen), Oracle(grid, chosen)
        check_random_queries(planner, oracle, random)
        planner.prepare()
        check_random_queries(planner, oracle, random, goals=5)
