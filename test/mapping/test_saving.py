"""Saved maps: what Nav2 reads in them, and that no older map is ever lost."""

import os

import numpy as np
import pytest
import yaml
from map_files import pgm, write_nav2_map
from PIL import Image

from bugbot_astar import GridMap, load_map
from bugbot_astar.mapping.map_files import MapWriter, checked_map_file

GRID = GridMap(np.array([[0, 100, -1], [-1, 0, 0]], np.int8), 0.05, (-1.25, 2.0, 0.5))
OTHER = GridMap(np.array([[100, 0]], np.int8), 0.1)


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def test_by_nav2s_thresholds_the_unknown_stays_unknown(tmp_path):
    file = MapWriter().write(GRID, tmp_path / "my map: 1.yaml")
    keys = yaml.safe_load(file.read_text())
    occupancy = 1 - np.asarray(Image.open(tmp_path / keys["image"]), np.float32)[::-1] / 255
    cases = occupancy >= keys["occupied_thresh"], occupancy <= keys["free_thresh"]
    assert (np.select(cases, (100, 0), -1) == GRID.cells).all()
    assert (keys["resolution"], keys["origin"], keys["negate"]) == (0.05, [-1.25, 2.0, 0.5], 0)
    assert (load_map(file).cells == GRID.cells).all()


@pytest.mark.parametrize("image", ["map.pgm", "scan.pgm"])
def test_a_map_from_before_the_run_is_kept_once_with_its_image(tmp_path, image):
    file = write_nav2_map(tmp_path, pgm([[0, 254, 254]]), image=image)
    first, writer = load_map(file), MapWriter()
    writer.write(OTHER, file)
    writer.write(GRID, file)
    MapWriter().write(OTHER, file)
    assert len(list(tmp_path.glob("*.yaml"))) == 3
    for name, grid in (("map.1.yaml", first), ("map.2.yaml", GRID), ("map.yaml", OTHER)):
        assert np.array_equal(load_map(tmp_path / name).cells, grid.cells)


def test_a_file_that_is_no_map_is_kept_as_it_is(tmp_path):
    (tmp_path / "map.yaml").write_bytes(b"\xff{ notes")
    MapWriter().write(GRID, tmp_path / "map.yaml")
    assert (tmp_path / "map.1.yaml").read_bytes() == b"\xff{ notes"


@pytest.mark.parametrize(("call", "failing"), [("fsync", 1), ("replace", 0), ("replace", 1)])
def test_a_save_that_fails_leaves_the_old_files_whole(tmp_path, monkeypatch, call, failing):
    writer, real, calls = MapWriter(), getattr(os, call), iter(range(9))
    writer.write(GRID, tmp_path / "map.yaml")
    before = contents(tmp_path)

    def fail_once(*arguments):
        if next(calls) == failing:
            raise OSError("No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, call, fail_once)
    with pytest.raises(OSError, match="No space"):
        writer.write(OTHER, tmp_path / "map.yaml")
    assert contents(tmp_path) == before


def test_a_slow_save_does_not_undo_a_later_one(tmp_path):
    writer = MapWriter()
    writer.write(GRID, tmp_path / "map.yaml", turn=2)
    writer.write(OTHER, tmp_path / "map.yaml", turn=1)
    assert np.array_equal(load_map(tmp_path / "map.yaml").cells, GRID.cells)


@pytest.mark.parametrize(
    ("name", "cause"), [("map.png", "ends in .yaml"), ("a/b.yaml", "no folder")]
)
def test_a_bad_name_is_refused(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        checked_map_file(tmp_path / name)
