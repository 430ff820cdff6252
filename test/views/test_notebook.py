"""The library as a notebook uses it."""

import io

import numpy as np
import pytest
from PIL import Image

from bugbot_astar import Planner, PlanningError, compare, draw, find_path, load_map, load_world
from bugbot_astar.planning.audit import audit
from bugbot_astar.simulation.simulation import Simulation
from bugbot_astar.views import canvas


def short_trip():
    simulation = Simulation("arena")
    simulation.pilot.go_to((0.325, 0.4))
    return simulation.run()


THINGS = {
    "trip": short_trip,
    "map": lambda: load_map("lesson"),
    "world": lambda: load_world("arena"),
    "plan": lambda: find_path("arena"),
    "audit": lambda: audit(Planner(load_map("arena")), "manhattan", (1.7, 1.7)),
    "comparison": lambda: compare("lesson", algorithm="greedy"),
}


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


@pytest.mark.parametrize("name", THINGS)
def test_each_result_shows_as_the_picture_that_draw_saves_and_has_a_short_repr(name, tmp_path):
    thing = THINGS[name]()
    draw(thing, tmp_path / "a.png")
    with (
        Image.open(io.BytesIO(thing._repr_png_())) as shown,
        Image.open(tmp_path / "a.png") as saved,
    ):
        assert shown.tobytes() == saved.tobytes()
        assert (np.asarray(shown)[..., :3] == canvas.rgb(canvas.INK)).all(axis=2).sum() > 2000
    assert len(repr(thing)) < 200
    assert "\n" not in repr(thing)


def test_what_cannot_be_drawn_is_named(tmp_path):
    with pytest.raises(ValueError, match="not a str"):
        draw("arena", tmp_path / "a.png")
    with pytest.raises(ValueError, match="Only a comparison"):
        draw(load_map("arena"), tmp_path / "a.html")
