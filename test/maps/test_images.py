"""Every kind of image gives the same greys, and a damaged or vast one is refused."""

import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from map_files import pgm, write_nav2_map
from PIL import Image

from bugbot_astar.maps.images import read_image
from bugbot_astar.maps.loading import load_map

GREYS = np.random.default_rng(0).permutation(256).astype(np.uint8).reshape(8, 32)
ASCII = "\n".join(" ".join(map(str, row)) for row in GREYS).encode()


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def grey_png(columns, rows, bits, data):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIB4x", columns, rows, bits)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (header, b"IDAT" + zlib.compress(data), b"IEND"))
    )


def reversed_palette():
    image = Image.fromarray(255 - GREYS)
    image.putpalette([grey for grey in range(255, -1, -1) for _ in "rgb"])
    return image


WIDE = (GREYS.astype(np.uint16) * 257).astype(">u2")
IMAGES = {
    "binary PGM": pgm(GREYS),
    "comments": b"P5\n# CREATOR: GIMP 12\n32 # wide\n#\n8\n255\n" + GREYS.tobytes(),
    "CRLF header": b"P5\r\n32 8\r\n255\r\n" + GREYS.tobytes(),
    "16-bit PGM": pgm(WIDE, 65535),
    "ASCII PGM": b"P2 32 8 255\n" + ASCII,
    "ASCII, CRLF": b"P2\r\n32 8\r\n255\r\n" + ASCII.replace(b"\n", b" # row 1\r\n"),
    "16-bit PNG": grey_png(32, 8, 16, b"".join(b"\0" + row.tobytes() for row in WIDE)),
    **{f"{kind} palette": saved(reversed_palette(), kind) for kind in ("PNG", "BMP")},
    **{
        f"{kind} {mode}": saved(Image.fromarray(GREYS).convert(mode), kind)
        for kind, modes in {"PNG": "L LA RGB RGBA", "BMP": "L RGB", "PPM": "RGB"}.items()
        for mode in modes.split()
    },
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("images") / "image"

    def read(data):
        file.write_bytes(data)
        return read_image(file)

    return read


@pytest.mark.parametrize("name", IMAGES)
def test_every_format_gives_the_same_greys(read, name):
    greys, transparent = read(IMAGES[name])
    assert greys.tolist() == GREYS.tolist()
    assert transparent is None or not transparent.any()


@pytest.mark.parametrize(
    ("data", "greys"),
    [
        (pgm([[0, 50, 100]], 100), [0, 127, 255]),
        (pgm([[52685, 52600]], 65535), [205, 204]),
        (pgm([[10, 32, 35]]) + b"\n", [10, 32, 35]),  # pixels that look like blanks and a comment
        (saved(Image.fromarray(np.eye(3, dtype=np.uint8)[None] * 255)), [76, 149, 29]),
        (saved(Image.fromarray(np.array([[True, False]]))), [255, 0]),
    ],
    ids=["white is 100", "16 bits", "blanks", "luma", "1 bit"],
)
def test_other_depths_and_colours_become_8_bit_greys(read, data, greys):
    assert read(data)[0].tolist() == [greys]


@pytest.mark.parametrize(
    ("mode", "cells"), [("trinary", [0, -1, -1]), ("scale", [0, -1, -1]), ("raw", [-1, 0, 40])]
)
@pytest.mark.parametrize("kind", ["LA", "RGBA", "P"])
def test_any_transparency_is_unknown_except_in_raw_mode(tmp_path, kind, mode, cells):
    if kind == "P":
        image = Image.fromarray(np.uint8([[0, 1, 2]]))
        image.putpalette([254] * 3 + [0] * 3 + [40] * 3)
        data = saved(image, transparency=bytes([255, 254, 0]))
    else:
        data = saved(Image.fromarray(np.uint8([[[254, 255], [0, 254], [40, 0]]])).convert(kind))
    file = write_nav2_map(tmp_path, data, image="map.png", mode=mode)
    assert load_map(file).cells.tolist() == [cells]


@pytest.mark.parametrize("name", ["PNG palette", "BMP palette"])
def test_an_opaque_palette_has_no_transparency(read, name):
    assert read(IMAGES[name])[1] is None


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_image_is_refused(read, name, share):
    with pytest.raises(ValueError, match="Cannot read the image"):
        read(IMAGES[name][: int(share * len(IMAGES[name]))])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"P5 10001 10000 255\n", "limit"),
        (b"P2 99999999999 99999999999 255\n0", "limit"),
        (b"P5 10000 10000 255\n" + bytes(99), "truncated"),
        (b"P2 10000 10000 255\n0 0", "truncated"),
        (b"P5 0 5 255\n", "no cells"),
        (b"P5 1 1 0\n\0", "white"),
        (b"P2 2 1 255\n0 256", "range"),
        (b"P2 2 1 255\n0 1.5", "whole numbers"),
        (grey_png(10001, 10000, 8, b""), "limit"),
        (grey_png(2**20, 2**20, 8, b""), "limit"),
    ],
    ids=range(10),
)
def test_a_lying_header_is_refused_before_its_pixels_are_allocated(read, data, words):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=words):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(sorted(IMAGES)), st.integers(0, 70), st.integers(0, 255))
def test_a_damaged_byte_gives_greys_or_a_value_error(read, name, place, byte):
    data = bytearray(IMAGES[name])
    data[place] = byte
    try:
        greys, _ = read(data)
    except ValueError:
        return
    assert (greys.dtype, greys.ndim) == (np.uint8, 2)
