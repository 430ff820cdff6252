"""A drawing as a map."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bugbot_astar import load_map
from bugbot_astar.maps.zones import Zones

INKS = ["black", "red", "yellow", "cyan", "#c3c3c3", "#ffffc0"]


@pytest.mark.parametrize(
    ("paper", "mode", "suffix"),
    [
        ("white", "RGB", "png"),
        ("white", "P", "gif"),
        ("#fafaf5", "RGB", "BMP"),
        ("#00000000", "RGBA", "png"),
        ("#00000000", "P", "png"),
    ],
)
def test_paper_is_floor_and_any_ink_is_a_wall(tmp_path, paper, mode, suffix):
    image = Image.new("RGBA", (len(INKS), 2), paper)
    for column, ink in enumerate(INKS):
        image.paste(ink, (column, 0, column + 1, 1))
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / f"a.{suffix}")
    grid = load_map(tmp_path / f"a.{suffix}", size=(3, 1))
    assert (grid.cells.tolist(), grid.resolution) == ([[0] * 6, [100] * 6], 0.5)


@pytest.mark.parametrize("suffix", ["png", "webp", "jfif"])
@pytest.mark.parametrize("paper", ["white", "#fffdd0", "#f0e4c4", "#d8dce0"])
def test_any_pale_paper_is_floor_in_any_format(tmp_path, paper, suffix):
    image = Image.new("RGB", (64, 64), paper)
    image.paste("#404040", (16, 0, 32, 32))
    image.save(tmp_path / f"a.{suffix}", quality=95)
    walls = load_map(tmp_path / f"a.{suffix}", size=(1, 1)).cells > 0
    assert walls[32:, 16:32].all()
    assert walls.sum() < 1.2 * 16 * 32


def test_a_large_pale_mark_on_white_paper_is_still_a_wall(tmp_path):
    image = Image.new("RGB", (10, 10), "white")
    image.paste("#ffffc0", (0, 0, 7, 10))
    image.save(tmp_path / "a.png")
    assert np.count_nonzero(load_map(tmp_path / "a.png", size=(1, 1)).cells) == 70


@pytest.mark.parametrize("setting", ["keepout_mask", "speed_mask"])
def test_a_mask_that_is_only_an_image_is_told_how_to_get_its_scale(setting):
    with pytest.raises(ValueError, match=rf"{setting}: .*'image: a\.png'") as refusal:
        Zones.load(**{setting: "a.png"})
    assert "--size" not in str(refusal.value)


def test_a_photograph_is_the_way_up_that_a_viewer_shows_it(tmp_path):
    image, exif = Image.new("RGB", (64, 32), "white"), Image.Exif()
    image.paste("black", (0, 0, 16, 32))
    exif[0x0112] = 6  # turn clockwise to view, which puts the left edge on top
    image.save(tmp_path / "photo.jpg", exif=exif)
    cells = load_map(tmp_path / "photo.jpg", size=(1, 2)).cells
    assert cells[48:].all()
    assert not cells[:48].any()


@pytest.mark.filterwarnings("ignore:The drawing is")
@given(st.integers(20, 1500), st.integers(20, 60), st.floats(0, 0.95), st.floats(0.5, 3))
def test_a_line_of_one_pixel_stays_whole_and_in_place(tmp_path_factory, across, down, place, width):
    file, column = tmp_path_factory.getbasetemp() / "line.bmp", int(place * across)
    image = Image.new("L", (across, down), 255)
    image.paste(0, (column, 0, column + 1, down))
    image.save(file)
    grid = load_map(file, size=(width, 0.4))
    (walled,) = np.nonzero(grid.cells.all(axis=0))
    assert np.array_equal(grid.cells.any(axis=0), grid.cells.all(axis=0))
    for cell_edge, pixel_edge in ((walled[0], column), (walled[-1] + 1, column + 1)):
        assert abs(cell_edge * grid.resolution - pixel_edge * width / across) <= grid.resolution


def test_stretching_is_pointed_out(tmp_path):
    Image.new("L", (80, 60), 255).save(tmp_path / "a.png")
    with pytest.warns(UserWarning, match=r"2 x 1\.5 would keep its shape"):
        assert load_map(tmp_path / "a.png", size=(2, 2)).cells.shape == (80, 80)


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("grey.png", (2, 2), "no floor"),
        ("grey.png", (2, 0), "size must be"),
        ("grey.png", 2, "size must be"),
        ("grey.png", None, "--size"),
        ("photo.heic", (2, 2), "cannot be a .heic file"),
        ("mat.yaml", (2, 2), "only for a drawing"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, size, words):
    Image.new("L", (8, 8), 180).save(tmp_path / "grey.png")
    with pytest.raises(ValueError, match=words):
        load_map(tmp_path / name, size)
