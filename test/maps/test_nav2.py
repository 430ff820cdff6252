"""Nav2's YAML files: the cells that map_server gives, however the file was typed or saved."""

from fractions import Fraction

import numpy as np
import pytest
from map_files import pgm, write_nav2_map

from bugbot_astar.maps.loading import load_map

GREYS = [[0, 205, 254], [254, 254, 0]]
CELLS = [[0, 0, 100], [100, -1, 0]]
EVERY_GREY = pgm([range(256)])


def expected_value(grey, mode, negate, free, occupied):
    """Nav2's rules in exact arithmetic."""
    if mode == "raw":
        return grey if grey <= 100 else -1
    p, free, occupied = (
        Fraction(grey if negate else 255 - grey, 255),
        *map(Fraction, (free, occupied)),
    )
    if p <= free:
        return -1 if (mode, grey) == ("trinary", 205) else 0
    if p >= occupied:
        return 100
    return -1 if mode == "trinary" else int(100 * (p - free) / (occupied - free) + Fraction(1, 2))


@pytest.mark.parametrize("mode", ["trinary", "scale", "raw"])
@pytest.mark.parametrize("negate", [0, 1])
@pytest.mark.parametrize(
    ("free", "occupied"), [("0.196", "0.65"), ("0.25", "0.65"), ("0", "1"), ("0.5", "0.5")]
)
def test_every_grey_in_every_mode(tmp_path, mode, negate, free, occupied):
    file = write_nav2_map(
        tmp_path, EVERY_GREY, mode=mode, negate=negate, free_thresh=free, occupied_thresh=occupied
    )
    expected = [expected_value(grey, mode, negate, free, occupied) for grey in range(256)]
    if (mode, negate, free) == ("scale", 0, "0.25"):
        expected[153] = 37  # exactly 37.5, but a hair less in Nav2's float32
    assert load_map(file).cells[0].tolist() == expected


def test_a_grey_exactly_on_a_threshold_counts_as_reaching_it(tmp_path):
    file = write_nav2_map(tmp_path, EVERY_GREY, negate=1, free_thresh=0.2, occupied_thresh=0.6)
    assert load_map(file).cells[0, [51, 52, 152, 153]].tolist() == [0, -1, -1, 100]


def test_saved_unknown_space_stays_unknown_whatever_the_threshold(tmp_path):
    assert load_map(write_nav2_map(tmp_path, pgm(GREYS), free_thresh=0.25)).cells.tolist() == CELLS


@pytest.mark.parametrize(("paint", "value"), [(255, 0), (1, 100), (128, -1)])
def test_it_stays_unknown_in_a_retouched_map(tmp_path, paint, value):
    file = write_nav2_map(tmp_path, pgm([[205, 0, 254, paint]]), free_thresh=0.25)
    assert load_map(file).cells.tolist() == [[-1, 100, 0, value]]


def test_a_map_of_faint_percentages_keeps_its_meaning(tmp_path):
    assert load_map(write_nav2_map(tmp_path, pgm([[0, 1]]), mode="raw")).cells.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"resolution": "5e-2"},
        {"resolution": "'0.05'  # metres"},
        {"resolution": ".05", "origin": "[-1, 2, 5E-1]"},
        {"origin": "\n  - -1\n  - +2.\n  - .5"},
        {"mode": "Trinary"},
        {"negate": "false"},
        {"negate": "No"},
        {"image": "carte du séjour.PGM"},
        {"image": "2024"},
    ],
    ids=str,
)
def test_a_file_typed_by_hand(tmp_path, changes):
    grid = load_map(write_nav2_map(tmp_path, pgm(GREYS), **changes))
    assert (grid.cells.tolist(), grid.resolution, grid.origin) == (CELLS, 0.05, (-1, 2, 0.5))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "mes plans é").mkdir()
    (tmp_path / "mes plans é" / "map.pgm").write_bytes(pgm(GREYS))
    file = write_nav2_map(tmp_path, image=r".\mes plans é\map.pgm")
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert load_map(file).cells.tolist() == CELLS


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "map.pgm").write_bytes(pgm(GREYS))
    write_nav2_map(tmp_path, image="~/map.pgm")
    assert load_map("~/map.yaml").cells.tolist() == CELLS


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mod": "raw"}, "'mod'; did you mean 'mode'"),
        ({"image": None, "imgae": "map.pgm"}, "'imgae'; did you mean 'image'"),
        ({"negate": None, "Negate": 1}, "'Negate'; did you mean 'negate'"),
        ({"free_thresh": None}, "'free_thresh' is missing"),
        ({"negate": None, "origin": None, "free_thresh": ""}, "'origin', 'negate' and 'free_thr"),
        ({"free_thresh": "0.65", "occupied_thresh": "0.196"}, "above occupied_thresh"),
        ({"image": ""}, "'image' is missing"),
        ({"image": "gone.pgm"}, "no image .*gone.pgm"),
        ({"image": "/home/elsewhere/map.pgm"}, "write 'image: map.pgm'"),
        ({"resolution": "0,05"}, "resolution must be a number"),
        ({"resolution": "true"}, "resolution must be a number"),
        ({"resolution": "0"}, "resolution must be a positive"),
        ({"origin": "[0, 0]"}, r"origin must be \[x, y, yaw\]"),
        ({"origin": "[0, 0, -nan]"}, "yaw of origin"),
        ({"occupied_thresh": "65"}, "occupied_thresh must be from 0 to 1"),
        ({"negate": "maybe"}, "negate must be"),
        ({"mode": "ternary"}, "trinary, scale, raw"),
    ],
    ids=str,
)
def test_a_mistake_is_named(tmp_path, changes, words):
    (tmp_path / "map.pgm").write_bytes(pgm(GREYS))
    with pytest.raises(ValueError, match=f"map.yaml: .*{words}"):
        load_map(write_nav2_map(tmp_path, **changes))


def test_another_tool_s_key_is_named_but_the_map_loads(tmp_path):
    with pytest.warns(UserWarning, match="surveyed_on"):
        grid = load_map(write_nav2_map(tmp_path, pgm(GREYS), surveyed_on="Monday"))
    assert grid.cells.tolist() == CELLS


@pytest.mark.parametrize("suffix", ["png", "bmp", "pgm"])
def test_nav2_s_own_test_map(shared, tmp_path, suffix):
    image = shared / "maps" / "map_server_tests" / f"testmap.{suffix}"
    cells = load_map(write_nav2_map(tmp_path, image=image)).cells
    assert set(np.unique(cells)) == {0, 100}
    assert (cells == 100).sum(axis=1).tolist() == [0, 7, 7, 1, 1, 3, 3, 3, 3, 1]


@pytest.mark.parametrize(
    ("name", "free_occupied_unknown"),
    [
        ("lse_arena", [4455, 345, 0]),
        ("turtlebot3_world", [7939, 795, 138722]),
        ("nav2_depot", [179481 - 8894, 5947, 8894]),
        ("nav2_warehouse", [1422292, 30951, 230801]),
        ("nav2_bench_100by100_20", [3175585, 824415, 0]),
        ("aws_small_house", [63021, 3442, 183537]),
        ("aws_hospital", [591148 - 119064, 26936, 119064]),
        ("willow_garage", [109207, 544, 234377]),
        ("mit_stata_basement", [310278, 18384, 1920338]),
    ],
)
def test_real_maps(shared, name, free_occupied_unknown):
    (file,) = (shared / "maps" / name).glob("*.yaml")
    cells = load_map(file).cells
    assert [(cells == value).sum() for value in (0, 100, -1)] == free_occupied_unknown
