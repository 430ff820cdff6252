"""Arena files and the built-in maps."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.loading import load_map, load_world

MAT = "size: [2, 1]\nresolution: 0.01\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mat.yaml").write_text(text)
        return load_world(tmp_path / "mat.yaml")

    return load


centimetres = st.integers(-20, 100), st.integers(-20, 60), st.integers(20, 150), st.integers(20, 30)


@given(st.lists(st.tuples(*centimetres), max_size=5))
def test_walls_occupy_the_cells_that_they_overlap_and_not_those_they_touch(walls):
    metres = [[length / 100 for length in wall] for wall in walls]
    cells = build_arena({"size": [1, 0.6], "resolution": 0.05, "walls": metres}).grid.cells
    bottom, left = 5 * np.indices((12, 20))  # whole centimetres, so the arithmetic is exact
    overlaps = np.zeros((12, 20), bool)
    for x, y, width, height in walls:
        overlaps |= (left < x + width) & (x < left + 5) & (bottom < y + height) & (y < bottom + 5)
    assert np.array_equal(cells, 100 * overlaps)


@pytest.mark.parametrize(("size", "shape"), [([0.3, 0.7], (7, 3)), ([0.39, 0.71], (7, 3))])
def test_the_grid_never_reaches_past_the_mat(size, shape):
    assert build_arena({"size": size, "resolution": 0.1}).grid.cells.shape == shape


def test_only_the_simulator_knows_unmapped_boxes(load):
    world = load(MAT + "walls: [[0, 0, 0.1, 0.1]]\nunmapped:\n  - [1, 0.5, 0.2, 0.1]")
    assert np.count_nonzero(world.grid.cells) == 100
    assert np.count_nonzero(world.true_grid.cells) == 300
    assert world.true_grid.cells[50:60, 100:120].all()


@given(
    st.lists(st.tuples(*centimetres, st.sampled_from([1, 1.1, 3, 1000])), min_size=1, max_size=5)
)
def test_a_cell_costs_as_much_as_the_dearest_terrain_that_overlaps_it(boxes):
    metres = [[*(length / 100 for length in box), cost] for *box, cost in boxes]
    grid = build_arena({"size": [1, 0.6], "resolution": 0.05, "terrain": metres}).grid
    bottom, left = 5 * np.indices((12, 20))
    factors = [
        np.where((left < x + w) & (x < left + 5) & (bottom < y + h) & (y < bottom + 5), cost, 1)
        for x, y, w, h, cost in boxes
    ]
    assert np.array_equal(grid.terrain, np.max(factors, axis=0))
    assert not grid.cells.any()


def test_a_file_of_format_version_1_opens_whole(load):
    world = load(
        "size: [2.0, 2.0]\nresolution: 0.01\nwalls:\n  - [0.70, 0.00, 0.08, 1.15]\n"
        "  - [1.25, 0.85, 0.08, 1.15]\nunmapped:\n  - [0.36, 0.85, 0.15, 0.12]\n"
        "start: [0.325, 0.325, 90]\ngoal: [1.725, 1.725]\n"
    )
    expected = np.zeros((200, 200))
    expected[:115, 70:78] = expected[85:, 125:133] = 100
    assert np.array_equal(world.grid.cells, expected)
    expected[85:97, 36:51] = 100
    assert np.array_equal(world.true_grid.cells, expected)
    assert (world.start, world.goal) == ((0.325, 0.325, math.pi / 2), (1.725, 1.725))
    assert world.grid.terrain is None


def test_start_and_goal_are_optional(load):
    bare = load(MAT + "walls:")
    assert (bare.start, bare.goal, bare.grid.cells.any()) == (None, None, False)
    world = load(MAT + "start: [0.2, 0.3, 180]\ngoal: [1, 5e-1]")
    assert (world.start, world.goal) == ((0.2, 0.3, math.pi), (1, 0.5))
    assert load(MAT + "start: [0.2, 0.3]").start == (0.2, 0.3, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MAT + "wall: []", "'wall'; did you mean 'walls'"),
        (MAT + "boxes: []", "Unknown key 'boxes'; an arena has size"),
        ("szie: [1, 1]\nresolution: 0.1", "did you mean 'size'"),
        (MAT + "walls: [0, 0, 1, 1]", r"walls entry 1 must be \[x, y, width, height\]"),
        (MAT + "terrain: [[0, 0, 1, 1]]", r"must be \[x, y, width, height, cost\]"),
        (MAT + "terrain: [[0, 0, 1, 1, 0.5]]", "cost of terrain entry 1 must be from 1"),
        ("walls: []", "'size' and 'resolution' are missing"),
        (MAT + "walls: 3", "must be a list"),
        (MAT + "walls: [[0, 0, 1, 1], [70, 0, 8, 115]]", "entry 2.*outside.*metres"),
        (MAT + "unmapped: [[1, 1, -0.1, 0.1]]", "positive width"),
        (MAT + "walls: [[0, .nan, 1, 1]]", "The y of walls entry 1"),
        (MAT + "walls: []\nwalls: []", "given twice"),
        ("size: [200, 200]\nresolution: 0.01", "limit is 100,000,000"),
        ("size: [1e308, 1]\nresolution: 0.01", "size must be"),
        ("size: [1, 1]\nresolution: 5", "no cells"),
        ("planner_node: {}", "not a map"),
    ],
)
def test_a_mistake_is_named(load, text, words):
    with pytest.raises(ValueError, match=f"mat.yaml: .*{words}"):
        load(text)


def test_the_built_in_arena():
    world = load_world("arena")
    expected = np.zeros((200, 200))
    expected[:115, 70:78] = expected[85:, 125:133] = 100
    assert np.array_equal(world.grid.cells, expected)
    assert (world.start, world.goal) == ((0.325, 0.325, math.pi / 2), (1.725, 1.725))
    world.require_drivable()


def test_the_built_in_lesson():
    world = load_world("lesson")
    assert (world.grid.cells.shape, np.count_nonzero(world.grid.cells)) == ((40, 40), 534)
    assert world.grid.world_to_cell(*world.start[:2]) == (6, 6)
    assert world.grid.world_to_cell(*world.goal) == (34, 34)
    with pytest.raises(ValueError, match="use 'arena'"):
        world.require_drivable()


@pytest.mark.parametrize("source", ["areba", "", ".", "a\0b", "x" * 5000], ids=range(5))
def test_what_is_no_file_points_to_the_built_in_maps(source):
    with pytest.raises(ValueError, match="arena, lesson"):
        load_map(source)


def test_an_image_alone_points_to_its_yaml(tmp_path):
    (tmp_path / "map.pgm").write_bytes(b"P5 1 1 255 \0")
    with pytest.raises(ValueError, match=r"\.yaml file"):
        load_map(tmp_path / "map.pgm")
