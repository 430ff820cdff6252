"""What the pictures show, read back from their pixels."""

import numpy as np
import pytest
from map_files import pgm, write_nav2_map
from PIL import Image

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.views.pictures import canvas

BOX = "size: [1, 1]\nresolution: 0.01\nstart: [0.2, 0.2]\ngoal: [0.8, 0.2]\n"


def pixels_of(colour, image):
    """How many pixels are close to a colour."""
    difference = np.asarray(image.convert("RGB"), int) - canvas.rgb(colour)
    return int((abs(difference).max(axis=2) < 20).sum())


def colour_reader(grid, points=()):
    """Draw a map, and return a function from a point in metres to the colours around it."""
    view = canvas.Viewport(grid, points, (4, 4))
    figure = canvas.new_figure(5, 5)
    axes = canvas.add_axes(figure, 0.5, 0.5, *view.size)
    view.show(axes, canvas.map_colours(view.downsample(grid.cells)))
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]

    def around(point):
        x, y = axes.transData.transform(point).astype(int)
        return pixels[y - 2 : y + 3, x - 2 : x + 3]

    return around


@pytest.mark.parametrize("yaw", [0, 0.6, 3.14])
def test_each_cell_is_drawn_where_it_lies_in_the_world(yaw):
    cells = np.array([[100, 0, 0], [0, -1, 100]])
    grid = GridMap(cells, 0.5, (-3, 7, yaw))
    around = colour_reader(grid)
    colours = {100: canvas.INK, 0: canvas.FLOOR, -1: canvas.UNEXPLORED}
    for cell, value in np.ndenumerate(cells):
        assert np.allclose(around(grid.cell_to_world(*cell)), canvas.rgb(colours[value]), atol=2)


def test_a_wall_of_one_cell_shows_on_a_huge_map():
    cells = np.zeros((5000, 5000), np.int8)
    cells[:, 1237] = cells[3001] = 100
    grid = GridMap(cells, 0.05)
    around = colour_reader(grid)
    assert around(grid.cell_to_world(900, 1237)).min() < 170
    assert around(grid.cell_to_world(3001, 4000)).min() < 170
    assert around(grid.cell_to_world(900, 4000)).min() > 250


def test_the_view_leaves_out_unexplored_margins_and_closes_in_on_a_short_trip():
    cells = np.full((3000, 3000), -1, np.int8)
    cells[1000:2000, 500:2500] = 0
    grid = GridMap(cells, 1)
    whole, close = (
        canvas.Viewport(grid, ends, (4, 4)) for ends in ([], [(900, 1500), (950, 1500)])
    )
    assert np.allclose([whole.low, whole.high], [(500, 1000), (2500, 2000)], atol=60)
    assert np.allclose([close.low, close.high], [(700, 1300), (1150, 1700)], atol=20)


@pytest.mark.parametrize(
    ("line", "status", "colour"),
    [
        ("plan arena", 0, canvas.PATH),
        ("plan arena --goal 1e308 0", 1, canvas.TOO_NEAR),
        ("compare lesson --algorithm greedy", 0, canvas.PATH),
        ("drive box.yaml", 0, canvas.UNMAPPED),
        ("drive box.yaml --runs 2 --world arena --goal 0.4 0.4", 0, canvas.TRAIL),
    ],
)
def test_each_command_draws(cli, tmp_path, line, status, colour):
    (tmp_path / "box.yaml").write_text(BOX + "unmapped: [[0.4, 0.7, 0.1, 0.1]]")
    result = cli(line, "--picture", "é $x^$.png")
    assert (result.status, result.err.splitlines()[-1]) == (status, "Saved é $x^$.png")
    with Image.open("é $x^$.png") as image:
        assert pixels_of(colour, image) > 500


def test_a_keep_out_zone_is_not_drawn_as_a_wall(cli, tmp_path):
    write_nav2_map(tmp_path, pgm([[0]]), resolution=0.3, origin="[0.0, 0.7, 0.0]")
    for name, flags in (("plain", ""), ("zoned", "--keepout-mask map.yaml")):
        assert cli(f"plan lesson --picture {name}.png {flags}").status == 0
    with Image.open("plain.png") as plain, Image.open("zoned.png") as zoned:
        assert pixels_of("#dd9a96", zoned) > pixels_of("#dd9a96", plain) + 5000
        assert pixels_of(canvas.INK, zoned) < pixels_of(canvas.INK, plain) + 500


def test_a_gif_spreads_and_ends_with_the_path(cli):
    assert cli("compare lesson --algorithm dijkstra --picture search.gif").status == 0
    with Image.open("search.gif") as gif:
        floor, path = [], []
        for frame in (0, gif.n_frames // 2, gif.n_frames - 1):
            gif.seek(frame)
            floor.append(pixels_of(canvas.FLOOR, gif))
            path.append(pixels_of(canvas.PATH, gif))
        assert pixels_of(canvas.GOAL, gif) > 50
    assert floor[0] > floor[1] + 10_000 > floor[2] + 20_000
    assert path[0] == path[1] < path[2] - 500
