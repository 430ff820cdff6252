"""A map's image as 8-bit greys, converted as GraphicsMagick converts it for Nav2."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import MAX_CELLS, check_size

if TYPE_CHECKING:
    from PIL.Image import Image

Greys = NDArray[np.uint8]

_FORMATS = ("PNG", "BMP", "PPM", "JPEG", "GIF", "TIFF", "WEBP")
# Rec. 601 luma. Pillow rounds to 8 bits; the offset makes that "round to 16, then cut to 8".
_LUMA = (0.299, 0.587, 0.114, 0.5 / 257 - 0.5)
_PGM_COMMENT = rb"#[^\r\n]*[\r\n]"
_PGM_HEADER = re.compile(rb"P([25])" + 3 * (rb"(?:\s|" + _PGM_COMMENT + rb")+(\d{1,20})") + rb"\s")
_MAX_PGM_HEADER = 65_536  # bytes


def read_image(path: Path) -> tuple[Greys, NDArray[np.bool_] | None]:
    """Return the greys from the top row down, and where they are not opaque if there is alpha."""
    with _reading(path):
        if (greys := _read_pgm(path)) is not None:
            return greys, None
        image = _decode(path)
        is_grey, transparent = image.mode in ("1", "L", "LA"), None
        if _has_alpha(image):
            image = image.convert("RGBA")
            transparent = np.asarray(image.getchannel("A")) < 255
        greyscale = image.convert("L") if is_grey else image.convert("RGB").convert("L", _LUMA)
        return np.asarray(greyscale), transparent


def read_colours(path: Path) -> Image:
    """The image in RGBA, the way up that a viewer shows it."""
    from PIL import Image, ImageOps

    with _reading(path):
        greys = _read_pgm(path)
        image = _decode(path) if greys is None else Image.fromarray(greys)
        return ImageOps.exif_transpose(image).convert("RGBA")


def _has_alpha(image: Image) -> bool:
    if image.mode != "P":
        return "transparency" in image.info or image.mode in ("PA", "LA", "RGBA")
    # Versions of Pillow keep a palette's alpha in different places, so convert each entry to see.
    entries = image.crop((0, 0, 256, 1))
    entries.putdata(range(256))
    return bool(np.asarray(entries.convert("RGBA"))[..., 3].min() < 255)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise ValueError(f"Cannot read the image {path.name!r}: {reason}.") from error


def _decode(path: Path) -> Image:
    """The image, with 8 bits a channel."""
    from PIL import Image, UnidentifiedImageError

    # Pillow warns at a lower size than our limit.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            with Image.open(path, formats=_FORMATS) as image:
                check_size(image.height, image.width)
                image.load()
        except Image.DecompressionBombError as error:
            raise ValueError(f"it is larger than the limit of {MAX_CELLS:,} cells") from error
        except UnidentifiedImageError as error:
            raise ValueError("it is damaged, or not a PGM, PNG, BMP, JPEG or WebP image") from error
    if image.mode == "F":
        raise ValueError("its pixels are floating-point; save it with 8 or 16 bits")
    if not image.mode.startswith("I"):
        return image
    samples = np.asarray(image)  # 16 bits, which Pillow's conversions would clip
    narrowed = Image.fromarray(_to_8_bits(samples, 0xFFFF))
    if "transparency" in image.info:
        narrowed.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return narrowed


def _read_pgm(path: Path) -> Greys | None:
    """Read a PGM file's greys, or return None if the file has another format.

    The Pillow of ROS 2 Humble reads no ASCII PGM, and ignores the header's value for white.
    """
    with path.open("rb") as file:
        if not (header := _PGM_HEADER.match(file.read(_MAX_PGM_HEADER))):
            return None
        kind, columns, rows, white = (int(field) for field in header.groups())
        check_size(rows, columns)
        if not 0 < white <= 0xFFFF:
            raise ValueError(f"its value for white must be from 1 to 65535, not {white}")
        file.seek(header.end())
        data = file.read()
    if kind == 2:
        data = re.sub(_PGM_COMMENT, b" ", data + b"\n").strip()
        if data.translate(None, b"0123456789 \t\r\n"):
            raise ValueError("its pixels are not all whole numbers")
        samples = np.fromstring(data, np.int64, sep=" ")
    else:
        depth = 1 if white <= 0xFF else 2
        # A header that ends in CRLF has one byte more than the format allows for.
        skip = header[0][-1:] + data[:1] == b"\r\n" and len(data) > rows * columns * depth
        samples = np.frombuffer(data, f">u{depth}", (len(data) - skip) // depth, skip)
    if len(samples) < rows * columns:
        raise ValueError("it is truncated, with fewer pixels than its header claims")
    return _to_8_bits(samples[: rows * columns], white).reshape(rows, columns)


def _to_8_bits(samples: NDArray[np.integer], white: int) -> Greys:
    if white == 0xFF and samples.dtype == np.uint8:
        return samples.view(np.uint8)
    if samples.min() < 0 or samples.max() > white:
        raise ValueError(f"a pixel is outside its range of 0 to {white}")
    greys: Greys = (np.arange(white + 1) * 0xFF // white).astype(np.uint8)[samples]
    return greys
