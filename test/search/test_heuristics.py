"""A user's own heuristic, and the audit."""

import math

import numpy as np
import pytest
from hypothesis import given
from oracle import Oracle
from random_maps import random_costs, random_map, seeds

from bugbot_astar import GridMap, Planner, PlannerSettings, load_map
from bugbot_astar.planning.audit import audit
from bugbot_astar.search.heuristics import CLOSED_FORMS, octile

START, GOAL = (0.325, 0.325), (1.725, 1.725)


def patchy(dx, dy):
    """Admissible, and as inconsistent as can be."""
    return octile(dx, dy) * (int(dx * 1234.5 + dy * 678.9) % 2)


def test_the_lessons_offsets():
    figures = [CLOSED_FORMS[name](20, 70) for name in ("octile", "euclidean", "manhattan")]
    assert figures == pytest.approx([78.3, 72.8, 90.0], abs=0.05)


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_a_compiled_form_searches_as_its_definition_does(name):
    fitting = {"connectivity": "four" if name == "manhattan" else "eight"}
    compiled, defined = (
        Planner(load_map("arena"), PlannerSettings(heuristic=heuristic, **fitting)).plan(
            START, GOAL
        )
        for heuristic in (name, CLOSED_FORMS[name])
    )
    assert (defined.expanded, defined.reexpanded) == (compiled.expanded, compiled.reexpanded)
    assert defined.bound == math.inf


@given(seeds)
def test_an_inconsistent_heuristic_still_finds_the_optimum(random):
    grid, chosen = random_map(random), PlannerSettings(**random_costs(random), heuristic=patchy)
    oracle = Oracle(grid, chosen)
    free = np.argwhere(~oracle.blocked)
    if len(free):
        start = free[random.integers(len(free))]
        optima = oracle.costs_from(start)
        goal = random.choice(np.argwhere(np.isfinite(optima)))
        plan = Planner(grid, chosen).plan(oracle.centre(start), oracle.centre(goal))
        assert plan.cost == pytest.approx(optima[tuple(goal)], rel=1e-5)


@pytest.mark.parametrize(
    "bad", [lambda x, y: -x, lambda x, y: x and math.nan, lambda x, y: 1, lambda x, y: None]
)
def test_what_is_no_estimate_is_refused_and_the_planner_lives_on(bad):
    planner = Planner(load_map("arena"))

    def plan_with(heuristic):
        planner.configure(PlannerSettings(heuristic=heuristic))
        return planner.plan(START, GOAL)

    with pytest.raises(ValueError, match="A heuristic must"):
        plan_with(bad)
    assert plan_with("octile").cost == pytest.approx(plan_with("zero").cost)


@pytest.mark.parametrize(
    ("heuristic", "connectivity", "admissible", "consistent"),
    [
        *((name, "eight", True, True) for name in ("zero", "chebyshev", "euclidean", "octile")),
        ("manhattan", "four", True, True),
        ("manhattan", "eight", False, False),
        (lambda dx, dy: 2 * octile(dx, dy), "eight", False, False),
        (patchy, "eight", True, False),
    ],
)
def test_the_audits_verdicts(heuristic, connectivity, admissible, consistent):
    grid, chosen = load_map("arena"), PlannerSettings(connectivity=connectivity)
    found = audit(Planner(grid, chosen), heuristic, GOAL)
    assert (found.admissible, found.consistent) == (admissible, consistent)
    assert (found.cell is None) == consistent
    if not admissible:
        offsets = np.abs(np.subtract(grid.cell_to_world(*found.cell), GOAL))
        true_cost = Oracle(grid, chosen).costs_from((172, 172))[found.cell]
        assert CLOSED_FORMS.get(heuristic, heuristic)(*offsets) > true_cost
        assert f"{true_cost:.4f}" in found.message


@pytest.mark.parametrize(
    ("changes", "bound"),
    [
        ({"weight": 0.5}, 1),
        ({"weight": 2}, 2),
        ({"weight": 2, "heuristic": "manhattan"}, 2 * math.sqrt(2)),
        ({"weight": 0.5, "heuristic": "manhattan"}, 1),
        ({"heuristic": "manhattan", "connectivity": "four"}, 1),
        ({"weight": 2, "algorithm": "dijkstra"}, 1),
        ({"algorithm": "greedy"}, math.inf),
        ({"connectivity": "any"}, math.inf),
    ],
)
def test_the_bound_claims_only_what_is_proven(changes, bound):
    planner = Planner(GridMap(np.zeros((50, 50)), 0.05), PlannerSettings(**changes))
    assert planner.plan(START, GOAL).bound == pytest.approx(bound)
