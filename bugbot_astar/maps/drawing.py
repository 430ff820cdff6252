"""A drawing as a map: the paper is floor, and a mark of any colour is a wall."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.fields import extent
from bugbot_astar.maps.grid import EPSILON, GridMap, check_size
from bugbot_astar.maps.images import read_colours
from bugbot_astar.maps.world import World

NOISE = 20
"""Paper may be darker than its colour by this much of 255, which leaves room for JPEG's noise."""
PALE = 190
"""Tinted paper, such as cream, has at least this much of 255 of each colour on average."""
# Pixels are merged while the cells stay this small and this many, since finer ones only cost time.
_FINE_CELL = 0.01
_CELLS_A_SIDE = 500


def read_drawing(path: Path, size: Sequence[float]) -> World:
    """An image that covers `size`, (width, height) in metres, with ends in opposite corners."""
    width, height = extent(np.asarray(size).tolist())
    marks = _marks(path)[::-1]  # an image's last row is the grid's first
    if marks.all():
        raise ValueError("The drawing has no floor: its paper must be white, pale or transparent.")
    down, across = marks.shape
    if not math.isclose(width / across, height / down, rel_tol=0.02):
        warnings.warn(
            f"The drawing is {across} x {down} pixels, so it is stretched to {width:g} x "
            f"{height:g} m; {width:g} x {width * down / across:.3g} would keep its shape.",
            stacklevel=2,
        )
    pixel = min(width / across, height / down)
    resolution = max(pixel, min(_FINE_CELL, max(width, height) / _CELLS_A_SIDE))
    rows, columns = (math.floor(length / resolution + EPSILON) for length in (height, width))
    check_size(rows, columns)
    marks = _resample_rows(marks, rows, resolution * down / height)
    marks = _resample_rows(marks.T, columns, resolution * across / width).T
    grid = GridMap(marks, resolution)
    return World(grid, grid, (0.1 * width, 0.1 * height, 0.0), (0.9 * width, 0.9 * height))


def _marks(path: Path) -> NDArray[np.bool_]:
    from PIL import Image

    drawing = read_colours(path)
    seen = Image.new("RGB", drawing.size, "white")
    seen.paste(drawing, mask=drawing)
    colours = np.asarray(seen)
    red, green, blue = (colours[..., n] < level - NOISE for n, level in enumerate(_paper(colours)))
    marks: NDArray[np.bool_] = red | green | blue
    return marks


def _paper(colours: NDArray[np.uint8]) -> list[int]:
    """The paper's colour: white, unless there is little of that and most is one pale tint."""
    stride = 1 + max(colours.shape) // _CELLS_A_SIDE
    sample = colours[::stride, ::stride].reshape(-1, 3).astype(int)
    tint = np.median(sample, axis=0)
    is_white, is_tint = ((abs(sample - paper) <= NOISE).all(axis=1) for paper in (255, tint))
    is_tinted = tint.mean() >= PALE and is_white.mean() < 0.25 and is_tint.mean() > 0.5
    return [int(level) for level in tint] if is_tinted else [255] * 3


def _resample_rows(marks: NDArray[np.bool_], rows: int, pitch: float) -> NDArray[np.bool_]:
    """Rows of `pitch` pixels, each with the marks of all that it overlaps: no line is lost."""
    edges = np.arange(rows + 1) * pitch
    first = np.floor(edges[:-1] + EPSILON).astype(int)
    last = np.ceil(edges[1:] - EPSILON).astype(int).clip(1, len(marks)) - 1
    merged: NDArray[np.bool_] = np.logical_or.reduceat(marks[: last[-1] + 1], first) | marks[last]
    return merged
