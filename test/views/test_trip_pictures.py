"""A trip's pictures show each thing where it was, and name it."""

import io
from dataclasses import replace

import numpy as np
import pytest
from made_up_trip import BODY, ROOM, made_up_trip
from PIL import Image

from bugbot_astar import GridMap, Reason
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.zones import SPEED_PERCENT, Zones
from bugbot_astar.views.pictures import canvas, trip_layers
from bugbot_astar.views.pictures.trips import save_trip, trip_figure


def colours_at(figure):
    """A function that says whether a colour is seen at a point in metres."""
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba()).astype(int)[::-1, :, :3]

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


def test_a_notebook_shows_a_trip_as_its_picture():
    with Image.open(io.BytesIO(made_up_trip(steps=4)._repr_png_())) as image:
        assert np.isfinite(middle_of(trip_layers.PEOPLE, image)).all()
