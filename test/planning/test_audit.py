"""The audit, against a check of each cell and each step in turn."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import Oracle
from random_maps import random_map, seeds

from bugbot_astar import Planner, PlannerSettings, load_map
from bugbot_astar.planning import audit as module
from bugbot_astar.planning.audit import audit
from bugbot_astar.search.heuristics import CLOSED_FORMS

POINT = PlannerSettings(robot_radius=0, footprint_padding=0, cut_corners=True)
FUNCTIONS = [
    *CLOSED_FORMS.values(),
    lambda dx, dy: np.hypot(dx, dy) * (np.round(dx / 0.05) % 2),
    lambda dx, dy: dx * dy,
    lambda dx, dy: (dx + np.max([dx, dy])) / 2,  # takes arrays, but then means something else
    lambda dx, dy: dx if dx > 0.22 else 0,
]


@given(seeds, st.sampled_from(FUNCTIONS), st.sampled_from([1, 50, 10_000]))
def test_the_verdict_is_the_definition_s(random, heuristic, band):
    grid = random_map(random)
    oracle = Oracle(grid, POINT)
    if not len(free := np.argwhere(~oracle.blocked)):
        return
    goal = free[random.integers(len(free))]
    costs = oracle.costs_from(goal)
    h = {
        tuple(cell): heuristic(*(abs(cell - goal)[::-1] * grid.resolution).tolist())
        for cell in np.argwhere(np.isfinite(costs))
    }
    admissible = all(h[cell] <= costs[cell] + 1e-6 for cell in h)
    consistent = all(
        h[row, column] - h.get((row + up, column + across), math.inf)
        <= math.hypot(up, across) * grid.resolution + 1e-9
        for (row, column), up, across in itertools.product(h, (-1, 0, 1), (-1, 0, 1))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_BAND", band)
        found = audit(Planner(grid, POINT, background=False), heuristic, oracle.centre(goal))
    assert (found.admissible, found.consistent) == (admissible, consistent)
    assert [found.estimates[cell] for cell in h] == pytest.approx(list(h.values()))


def test_a_function_of_arrays_is_not_called_for_each_cell():
    calls = []

    def counted(dx, dy):
        calls.append(dx)
        return np.hypot(dx, dy)

    assert audit(Planner(load_map("arena")), counted, (1.7, 1.7)).consistent
    assert len(calls) < 50
