"""A polygon's coarse-to-fine guide, against an independent Dijkstra and against Shapely."""

import math

import numpy as np
import pytest
from oracle import Oracle
from swept_body import clearances, obstacles

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason
from bugbot_astar.planning import search_runner
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.planning.path_finder import PathFinder
from bugbot_astar.search.tables.builder import TableBuilder

BOX = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
SQUARE = [[0.01, 0.01], [-0.01, 0.01], [-0.01, -0.01], [0.01, -0.01]]
"""Its inner circle fits in any free cell."""


@pytest.fixture(autouse=True)
def small_maps_count_as_large(monkeypatch):
    monkeypatch.setattr(search_runner, "LARGE_MAP", 0)
    monkeypatch.setattr(search_runner, "FAR_APART", 4)


@pytest.mark.parametrize("connectivity", ["eight", "four"])
@pytest.mark.parametrize("seed", range(4))
def test_a_legal_route_is_found_just_where_one_exists_as_obstacles_come_and_go(seed, connectivity):
    rng = np.random.default_rng(seed)
    plain = {"footprint_padding": 0, "cost_travel_multiplier": 0, "connectivity": connectivity}
    cells = np.zeros((46 + seed, 50 - seed), bool)
    settings = PlannerSettings(footprint=SQUARE, **plain)
    grid = GridMap(cells, 1)
    costmap = Costmap(grid.cells, CostRules.of(settings, 1))
    finder = PathFinder(grid, costmap, settings, TableBuilder(background=False))
    for _ in range(3):  # Thin walls, which the blocks do not all see.
        cells[:] = False
        for row, column, *size in rng.integers(0, (46, 46, 6, 40), (12, 4)):
            height, width = rng.permutation(size) + 1
            cells[row : row + height, column : column + width] = True
        finder.mark_sensed(np.argwhere(cells.T) + 0.5)
        oracle = Oracle(GridMap(cells, 1), PlannerSettings(robot_radius=0, **plain))
        start, *goals = rng.choice(np.argwhere(~cells), 7)
        optima = oracle.costs_from(start)
        for goal in goals:
            ends, optimum = (oracle.centre(start), oracle.centre(goal)), optima[tuple(goal)]
            if math.isinf(optimum):
                with pytest.raises(PlanningError) as refusal:
                    finder.plan_for_disc(math.inf, *ends, roughly=True)
                assert refusal.value.reason == Reason.NO_VALID_PATH
                continue
            plan = finder.plan_for_disc(math.inf, *ends, roughly=True)
            assert plan.cells[[0, -1]].tolist() == [list(start), list(goal)]
            assert plan.cost == pytest.approx(oracle.route_cost(plan.cells))
            assert plan.cost <= plan.bound * optimum + 1e-6


def test_it_is_nearly_as_cheap_as_the_exact_search_for_a_fraction_of_the_cells():
    cells = np.zeros((80, 130), bool)
    cells[:55, 40:42] = cells[25:, 85:87] = True
    cells[8:15, 40:42] = False
    grid = GridMap(cells, 0.1)
    planner = Planner(grid, PlannerSettings(footprint=BOX, motion_model="diff"), background=False)
    ends = (1, 2, 0), (12, 7, 0)
    exact, coarse = planner.plan(*ends, record=True), planner.plan(*ends)
    assert len(planner.expansions()) <= coarse.expanded < exact.expanded / 4
    assert coarse.cost < 1.01 * exact.cost
    assert clearances(obstacles(grid), BOX, coarse, step=0.05).min() > 0.02 - 1e-7
    planner.prepare()
    assert planner.plan(*ends).bound < 1.1 < coarse.bound
