"""Zones mean what Nav2's masks do, wherever a mask lies."""

import math

import numpy as np
import pytest
from PIL import Image
from shapely.geometry import Polygon
from shapely.ops import unary_union

from bugbot_astar import GridMap
from bugbot_astar.maps.zones import SPEED_ABSOLUTE, SPEED_PERCENT, Zones

ROW = [(0.5 + column, 0.5) for column in range(-1, 6)]


def square(grid, row, column):
    return Polygon(grid.points_to_world(np.add([(0, 0), (1, 0), (1, 1), (0, 1)], (column, row))))


@pytest.mark.parametrize("turn", [0, 0.7, -math.pi / 2])
@pytest.mark.parametrize("resolution", [0.013, 0.1, 0.37])
def test_a_keepout_mask_occupies_the_cells_that_it_overlaps(resolution, turn):
    rng = np.random.default_rng(1)
    size = round(1.6 / resolution)
    cells = np.zeros((size, size + 2), np.int8)
    cells.flat[rng.choice(cells.size, 8)] = 100
    mask = GridMap(cells, resolution, (1.23, 2.81, 0.3 + turn))
    grid = GridMap(np.full((18, 22), -1), 0.1, (1, 2, 0.3))
    zoned = Zones.of_filter(mask).applied_to(grid)
    zone = unary_union([square(mask, *cell) for cell in np.argwhere(cells)])
    assert (grid.cells == -1).all()
    assert (zoned.cells == 100).any()
    for cell, value in np.ndenumerate(zoned.cells):
        if value == 100:
            assert square(grid, *cell).distance(zone) <= (0.2 if turn else 0)
        else:  # a turned mask's corner may poke up to half way into a side
            assert square(grid, *cell).buffer(-0.05 if turn else -1e-4).disjoint(zone)


def test_only_black_keeps_out_and_grey_is_dearer():
    mask = GridMap([[0, 100, -1, 50, 99]], 1)
    zones, grid = Zones.of_filter(mask), GridMap([[100, 0, 0, 0, 0, 0]], 1)
    mask.cells[:] = 0
    assert zones.keeps_out([*ROW, (math.nan, 0)]).nonzero()[0].tolist() == [2]
    assert zones.applied_to(grid).cells.tolist() == [[100, 100, 0, 0, 0, 0]]
    assert zones.applied_to(grid).terrain[0, 2:] == pytest.approx([1, 2, 2.98, 1])
    elsewhere = GridMap([[0, 0]], 1, (50, 0, 0))
    assert not zones.applied_to(elsewhere).cells.any()
    assert not Zones.of_filter(mask).applied_to(grid).cells[0, 1:].any()


def test_speed_limits_and_the_stricter_of_two():
    mask = GridMap([[0, 20, -1, 75, 100]], 1)
    percent = Zones.of_filter(mask, SPEED_PERCENT, 100, -1)
    absolute = Zones.of_filter(mask, SPEED_ABSOLUTE, 0.1, 0.02)
    assert percent.speed_limits(ROW, 2) == pytest.approx([2, 2, 1.6, 2, 0.5, 2, 2])
    assert absolute.speed_limits(ROW, 2) == pytest.approx([2, 2, 0.5, 2, 1.6, 2, 2])
    assert (percent | absolute).speed_limits(ROW, 2) == pytest.approx([2, 2, 0.5, 2, 0.5, 2, 2])
    assert percent
    assert not Zones()
    assert not percent.keeps_out(ROW).any()
    with pytest.raises(ValueError, match="type must be"):
        Zones.of_filter(mask, 3)


def test_masks_from_files(tmp_path):
    Image.fromarray(np.array([[255, 153, 0]], np.uint8)).save(tmp_path / "mask.pgm")
    file = tmp_path / "mask.yaml"
    file.write_text(
        "image: mask.pgm\nmode: scale\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 1.0\nfree_thresh: 0.0\n"
    )
    zones = Zones.load(str(file), str(file))
    assert zones.speed_limits(ROW[1:4], 1) == pytest.approx([1, 0.6, 1])
    assert zones.keeps_out(ROW[1:4]).tolist() == [False, False, True]
    file.write_text(file.read_text().replace("scale", "trinary"))
    with pytest.warns(UserWarning, match="limits nothing"):
        Zones.load(speed_mask=str(file))
    with pytest.raises(ValueError, match="speed_mask: There is no map file"):
        Zones.load(speed_mask="missing.yaml")
