"""Drawing on a map, and the file that it is downloaded as."""

import numpy as np
import pytest
from scipy import ndimage

from bugbot_astar import GridMap, PlannerSettings, find_path, load_world
from bugbot_astar.maps.arena_writer import arena_text
from bugbot_astar.maps.world import World
from bugbot_astar.web.editor import MapEditor, with_ends


def test_the_thinnest_wall_has_no_diagonal_gap_on_a_turned_map():
    rng = np.random.default_rng(1)
    grid = GridMap(np.zeros((30, 40), bool), 0.1, (5, -3, 0.7))
    for ends in rng.uniform(0, 30, (30, 2, 2)):
        editor, line = MapEditor(World(grid, grid)), grid.points_to_world(ends)
        editor.paint(0, line, 1, np.inf)
        cells = editor.world.grid.cells
        assert ndimage.label(cells)[1] == 1
        assert all(cells[grid.world_to_cell(*end)] for end in line)
        assert not grid.cells.any(), "another thread may still be reading it"


@pytest.mark.parametrize("values", [(0, 100), (0, 100, -1, 40)], ids=["boxes", "packed"])
def test_a_downloaded_map_reads_back_cell_for_cell(values, tmp_path):
    rng = np.random.default_rng(2)
    for cell, origin in [
        (0.01, (0, 0, 0)),
        (0.05000000074505806, (-12.3, 4e-7, 2)),
        (1 / 3, (1, 0, 0)),
    ]:
        cells, terrain = rng.choice(values, (17, 23)), rng.choice([1, 1, 2.5, 10], (17, 23))
        grid = GridMap(cells, cell, origin, terrain, percent=True)
        true = GridMap(
            np.where(rng.random(cells.shape) < 0.1, 100, cells), cell, origin, terrain, percent=True
        )
        ends = grid.cell_to_world(1, 2), grid.cell_to_world(15, 20)
        (tmp_path / "map.yaml").write_text(arena_text(World(grid, true, (*ends[0], 1), ends[1])))
        back = load_world(tmp_path / "map.yaml")
        assert back.grid.placement == grid.placement
        assert (back.grid.cells == cells).all()
        assert (back.true_grid.cells == true.cells).all()
        assert (back.grid.terrain == terrain).all()
        assert (*back.start, *back.goal) == pytest.approx((*ends[0], 1, *ends[1]))


def test_packed_cells_that_do_not_fit_are_refused(tmp_path):
    (tmp_path / "map.yaml").write_text("size: [1, 1]\nresolution: 0.1\npacked_cells: eJxjAAAAAQAB")
    with pytest.raises(ValueError, match="packed_cells is damaged"):
        load_world(tmp_path / "map.yaml")


# The larger robot is near a wall wherever it stands.
@pytest.mark.parametrize(("radius", "apart"), [(0.06, 2), (0.5, 0.9)])
def test_a_map_with_no_ends_gets_two_that_are_far_apart_and_joined(radius, apart):
    cells = np.zeros((60, 100), bool)
    cells[:, 30] = True
    grid = GridMap(cells, 0.05)
    world = with_ends(World(grid, grid), PlannerSettings(robot_radius=radius))
    assert find_path(world, robot_radius=radius).length > apart
