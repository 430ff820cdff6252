"""The library as a notebook uses it."""

import io

import numpy as np
import pytest
from PIL import Image

from bugbot_astar import Planner, compare, draw, find_path, load_map, load_world
from bugbot_astar.planning.audit import audit
from bugbot_astar.simulation.simulation import Simulation
from bugbot_astar.views.pictures import canvas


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
