"""A trip's page, in a real browser."""

from dataclasses import replace

import numpy as np
import pytest
from browser import UPRIGHT
from made_up_trip import BODY, WORDS, made_up_trip

from bugbot_astar import GridMap, Reason
from bugbot_astar.autopilot.trip import Trip


def test_it_draws_each_thing_where_it_was_and_names_the_truth_and_the_belief(show):
    page = show(made_up_trip())
    page.press("End")
    picture = page.screenshot()
    for name, point in {
        "truth": (4.05, 0.75),
        "person": (5.1, 2.95),
        "unmapped": (1.25, 3.25),
        "sensed": (1.25, 2.8),
        "wall": (3.2, 3.5),
    }.items():
        assert picture.getpixel(page.pixel_of(*point)) == page.colour(name), name
    assert {"true", "believed"} <= set(page.drawn_texts())
    assert "Error50.0 cmContacts1" in page.text("#poses")
    for words in ("true robot", "believed robot", "person", "contact", "not on the map"):
        assert words in page.text("#legend")


def test_it_plays_to_its_end_and_winds_back_on_a_phone_with_messages_as_text(show):
    page = show(made_up_trip(steps=4), screen=UPRIGHT)
    page.until("byId('position').textContent === '0.3 of 0.3 s'")
    assert page.text("#play") == "Play"
    page.press("ArrowLeft")
    assert (page.text("#position"), page.text("#caption")) == ("0.2 of 0.3 s", f"BLOCKED {WORDS}")
    assert page.evaluate("document.documentElement.scrollWidth") == UPRIGHT[0]


def test_on_a_building_the_robot_is_no_dot_and_a_zoomed_view_follows_it(show, tmp_path):
    poses = np.linspace((5, 5, 0), (195, 5, 0), 4000)
    hall = GridMap(np.zeros((200, 4000), bool), 0.05)
    trip = replace(made_up_trip(), grid=hall, poses=poses, believed=poses, moments=())
    page = show(replace(trip, times=np.arange(4000) / 10))
    assert (tmp_path / "page.html").stat().st_size < 200_000
    page.press("Home")
    assert page.count_pixels("truth") > 30
    for _ in range(5):
        page.press("+")
    assert page.count_pixels("truth") > 1000
    page.press("End")
    assert page.stage("[board.shows([5, 5]), board.shows([195, 5])]") == [False, True]


@pytest.mark.parametrize("poses", [np.empty((0, 3)), np.full((3, 3), np.nan)])
def test_a_trip_that_never_began_or_never_had_a_pose_says_why(show, poses):
    grid = GridMap([[100, 0]], 1)
    page = show(Trip(Reason.NO_POSE, "Lost.", BODY, grid, poses=poses, believed=poses))
    assert (page.text("#caption"), page.text("#poses")) == ("NO_POSE Lost.", "Believednot known")
