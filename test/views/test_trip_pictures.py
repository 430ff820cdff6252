"""A trip's pictures show each thing where it was, and name it."""

import base64
import io
import json
import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from browser import PROGRAM, Browser
from PIL import Image

from bugbot_astar import GridMap, Reason
from bugbot_astar.autopilot.trip import GroundTruth, Moment, Trip
from bugbot_astar.geometry.footprint import Body
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.zones import SPEED_PERCENT, Zones
from bugbot_astar.status import Status
from bugbot_astar.views import canvas, trip_layers
from bugbot_astar.views.trip_pictures import save_trip, trip_figure

ROOM = {"size": [6, 4], "resolution": 0.05, "walls": [[3, 3, 0.4, 1]]}
BOXED = build_arena(ROOM | {"unmapped": [[1, 3, 0.5, 0.5]]})
BOXED.grid.cells[:10, :10] = -1
BODY = Body.polygon([(0.4, 0.1), (-0.4, 0.1), (-0.4, -0.1), (0.4, -0.1)])
WORDS = "Waiting for </script><b>$x</b>."


def made_up_trip(true_grid=BOXED.true_grid, steps=40):
    """Along y = 1, facing +y and believing y = 1.5, while a person walks along x = 5."""
    poses = np.linspace((1, 1, np.pi / 2), (4, 1, np.pi / 2), steps)
    path = np.array([(1, 2.0), (4, 2.0)])
    moments = [
        Moment(
            step,
            Status(Reason.BLOCKED, WORDS, True),
            path,
            np.array([(1.25, 2.8)]),
            np.array([(5, 1 + 2 * step / steps, 0, 0.5, 0.25)]),
            np.linspace(poses[step], poses[step] + (0.5, 0.5, 0), 5),
            GroundTruth(true_grid, np.empty((0, 3)), np.array([(5, 1 + 2 * step / steps, 0.2)])),
        )
        for step in range(steps)
    ]
    return Trip(
        Reason.ARRIVED,
        "Arrived.",
        BODY,
        BOXED.grid,
        goals=[(2, 2), (4, 2)],
        paths=[path],
        poses=poses,
        believed=poses + np.array((0, 0.5, 0)),
        times=np.arange(steps) / 10,
        touches=[10],
        moments=moments,
    )


def colours_at(figure):
    """A function that says whether a colour is seen at a point in metres."""
    figure.canvas.draw()
    pixels = np.asarray(canvas.snapshot(figure), int)[::-1]

    def shows(colour, point):
        x, y = figure.axes[0].transData.transform(point).astype(int)
        near = pixels[y - 2 : y + 3, x - 2 : x + 3]
        return (abs(near - canvas.rgb(colour)).max(axis=2) < 70).any()

    return shows


def legend(figure):
    return {text.get_text() for text in figure.legends[0].get_texts()}


def test_a_still_shows_the_truth_beside_the_belief_and_names_everything():
    figure = trip_figure(made_up_trip())
    shows = colours_at(figure)
    assert shows(canvas.TRAIL, (4, 0.65))
    assert not shows(canvas.TRAIL, (4.35, 1)), "the body is drawn at its heading"
    assert shows(trip_layers.BELIEVED, (2.5, 1.5))
    assert shows(trip_layers.SENSED, (1.25, 2.8))
    assert shows(trip_layers.PEOPLE, (5, 2.95))
    assert shows(canvas.UNMAPPED, (1.25, 3.25))
    assert shows(canvas.INK, (3.2, 3.5))
    assert legend(figure) == {
        *("start", "goal", "waypoint", "planned", "driven", "believed", "sensed", "contact"),
        *("person", "obstacle", "unknown", "not on the map"),
    }
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1


def test_zones_are_hatched_where_their_masks_lie():
    keep_out, slow = (
        GridMap([[value]], 1, (x, 0, 0), percent=True) for value, x in ((100, 2), (50, 5))
    )
    zones = Zones.of_filter(keep_out) | Zones.of_filter(slow, SPEED_PERCENT)
    figure = trip_figure(replace(made_up_trip(), zones=zones))
    to_metres = figure.axes[0].transData.inverted()
    areas = {
        patch.get_label(): to_metres.transform(patch.get_window_extent()).ravel().round(2).tolist()
        for patch in figure.axes[0].patches
    }
    assert areas == {"keep out": [2, 0, 3, 1], "speed limit": [5, 0, 6, 1]}
    assert set(areas) < legend(figure)


def test_a_world_with_other_cells_than_the_map_is_drawn_in_its_place():
    finer = build_arena(ROOM | {"resolution": 0.02, "unmapped": [[5, 0.2, 0.5, 0.5]]}).true_grid
    shows = colours_at(trip_figure(made_up_trip(finer)))
    assert shows(canvas.UNMAPPED, (5.25, 0.45))
    assert shows(canvas.INK, (3.2, 3.5))


def test_with_no_map_every_wall_is_one_that_is_not_on_the_map():
    trip = replace(made_up_trip(), grid=None)
    assert colours_at(trip_figure(trip))(canvas.UNMAPPED, (3.2, 3.5))
    real = replace(trip, moments=[each._replace(surroundings=None) for each in trip.moments])
    assert colours_at(trip_figure(real))(trip_layers.SENSED, (1.25, 2.8))


@pytest.mark.parametrize("name", ["trip.png", "trip.gif", "trip.html"])
def test_a_trip_that_never_began_is_drawn(tmp_path, name):
    save_trip(Trip(Reason.NO_POSE, "", BODY, GridMap([[100, 0]], 1)), tmp_path / name)
    assert (tmp_path / name).stat().st_size > 1000


def middle_of(colour, image):
    is_near = abs(np.asarray(image.convert("RGB"), int) - canvas.rgb(colour)).max(axis=2) < 12
    return np.argwhere(is_near[:-80]).mean(axis=0)


def test_in_a_gif_the_person_walks(tmp_path):
    save_trip(made_up_trip(steps=8), tmp_path / "trip.gif")
    with Image.open(tmp_path / "trip.gif") as gif:
        first = middle_of(trip_layers.PEOPLE, gif)
        gif.seek(7)
        rise, aside = first - middle_of(trip_layers.PEOPLE, gif)
    assert rise > 200
    assert abs(aside) < 2


def test_a_page_holds_its_frames_needs_no_network_and_keeps_messages_as_text(tmp_path):
    save_trip(made_up_trip(steps=8), tmp_path / "trip.html")
    page = (tmp_path / "trip.html").read_text("utf-8")
    frames = json.loads(re.search(r"const frames = (.*);  //", page)[1])
    assert [frame[:2] for frame in frames] == [[n / 10, f"BLOCKED: {WORDS}"] for n in range(8)]
    assert (page.count("</script>"), "<b>" in page, "://" in page) == (1, False, False)
    first, last = (
        Image.open(io.BytesIO(base64.b64decode(frames[n][2].partition(",")[2]))).convert("RGBA")
        for n in (0, -1)
    )
    assert (middle_of(trip_layers.PEOPLE, first) - middle_of(trip_layers.PEOPLE, last))[0] > 200
    assert np.asarray(first)[..., 3].mean() < 25, "the map shows through"


@pytest.mark.skipif(not PROGRAM, reason="no Chromium is installed")
def test_a_page_plays_to_its_end_and_winds_back_at_a_phones_width(tmp_path):
    save_trip(made_up_trip(steps=4), tmp_path / "trip.html")
    with closing(Browser(tmp_path / "profile")) as browser:
        browser.open(tmp_path / "trip.html", width=360)
        browser.evaluate("new Promise(done => setInterval(() => timer || done(), 20))")
        assert (browser.text("#clock"), browser.text("#play")) == ("0.3 s", "Play")
        browser.click("#slider", across=0.02)
        assert (browser.text("#clock"), browser.text("#caption")) == ("0.0 s", f"BLOCKED: {WORDS}")
        assert browser.evaluate("document.documentElement.scrollWidth") == 360
        assert not browser.heard("Runtime.exceptionThrown")


def test_a_notebook_shows_a_trip_as_its_picture():
    with Image.open(io.BytesIO(made_up_trip(steps=4)._repr_png_())) as image:
        assert np.isfinite(middle_of(trip_layers.PEOPLE, image)).all()
