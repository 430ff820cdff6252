"""`find_path` and `compare`, as a student calls them."""

import pytest

from bugbot_astar import PlanningError, compare, find_path, load_map


def test_one_call_gives_the_lesson_s_figures():
    plan = find_path("lesson")
    assert (round(plan.length, 3), round(plan.cost, 3), plan.expanded) == (3.314, 3.314, 680)
    assert find_path("lesson", connectivity="four").length == pytest.approx(3.9)
    assert compare("lesson").optimum == pytest.approx(plan.cost)


def test_a_bare_grid_needs_its_ends_and_a_failure_is_raised():
    grid = load_map("arena")
    assert find_path(grid, (0.3, 0.3), (0.3, 0.8)).length == pytest.approx(0.5)
    for call in (find_path, compare):
        with pytest.raises(ValueError, match="no start and goal"):
            call(grid)
        with pytest.raises(PlanningError, match="wide enough"):
            call("arena", robot_radius=0.25)
