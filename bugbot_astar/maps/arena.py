"""Arena files: a mat and some boxes, measured with a ruler."""

from __future__ import annotations

import base64
import math
import reprlib
import zlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.fields import extent, number, numbers, require, unknown_keys
from bugbot_astar.maps.grid import (
    EPSILON,
    MAX_TERRAIN,
    OCCUPIED,
    GridMap,
    check_size,
    checked_resolution,
)
from bugbot_astar.maps.world import World

ARENA_KEYS = (
    *("size", "resolution", "walls", "unmapped", "terrain", "start", "goal"),
    *("origin", "packed_cells"),
)

Box = Sequence[float]
"""A box is x, y, width and height in metres. A terrain box then has its cost."""


def build_arena(document: Mapping[Any, Any]) -> World:
    """The world that an arena file describes. Lengths are metres, and the heading is degrees."""
    for key in unknown_keys(document, ARENA_KEYS):
        raise ValueError(f"Unknown key {reprlib.repr(key)}; an arena has {', '.join(ARENA_KEYS)}.")
    require(document, ("size", "resolution"))
    size = extent(document["size"])
    resolution = number(document["resolution"], "resolution")
    cell = checked_resolution(resolution)
    # A cell that hangs over the edge of the mat is left off: beyond the map is an obstacle.
    columns, rows = (math.floor(length / resolution + EPSILON) for length in size)
    check_size(rows, columns)

    origin = numbers(document.get("origin", [0, 0, 0]), "origin", "x", "y", "yaw")
    cells = np.zeros((rows, columns), np.int8)
    if "packed_cells" in document:
        cells.flat[:] = _unpacked(document["packed_cells"], cells.size)
    _fill(cells, OCCUPIED, _boxes(document, "walls", size), cell)
    terrain = _terrain(_boxes(document, "terrain", size, "cost"), cells.shape, cell)
    grid = true_grid = GridMap(cells, cell, origin, terrain, percent=True)
    if unmapped := _boxes(document, "unmapped", size):
        true_grid = GridMap(cells.copy(), cell, origin, terrain, percent=True)
        _fill(true_grid.cells, OCCUPIED, unmapped, cell)

    start = goal = None
    if document.get("start") is not None:
        x, y, *heading = numbers(document["start"], "start", "x", "y", "degrees", optional=1)
        start = (x, y, math.radians(heading[0]) if heading else 0.0)
    if document.get("goal") is not None:
        x, y = numbers(document["goal"], "goal", "x", "y")
        goal = (x, y)
    return World(grid, true_grid, start, goal)


def _unpacked(text: object, count: int) -> NDArray[np.int8]:
    """So many cells, from bytes that were compressed by zlib and written in Base64."""
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(str(text)), count + 1)
    except (ValueError, zlib.error):
        data = b""
    if len(data) != count:
        raise ValueError("packed_cells is damaged, or is not for this size and resolution.")
    return np.frombuffer(data, np.int8)


def _boxes(document: Mapping[Any, Any], key: str, size: list[float], *more: str) -> list[Box]:
    """The boxes listed under `key`, cut off at the mat's far edges, with `more` numbers each."""
    parts = ("x", "y", "width", "height", *more)
    listed = [] if document.get(key) is None else document[key]
    if not isinstance(listed, list):
        raise ValueError(f"{key} must be a list, with one '- [{', '.join(parts)}]' a line.")
    boxes: list[Box] = []
    for position, box in enumerate(listed, start=1):
        name = f"{key} entry {position}"
        x, y, width, height, *rest = numbers(box, name, *parts)
        if width <= 0 or height <= 0:
            raise ValueError(f"{name} must have a positive width and height, not {box}.")
        # Usually a box in centimetres. Leaving it out would plan a path through it.
        if x > size[0] or y > size[1] or x + width < 0 or y + height < 0:
            raise ValueError(
                f"{name}, {box}, lies outside the {size[0]:g} x {size[1]:g} m arena; "
                "lengths are in metres."
            )
        boxes.append((x, y, min(width, size[0] - x), min(height, size[1] - y), *rest))
    return boxes


def _terrain(
    boxes: list[Box], shape: tuple[int, ...], resolution: float
) -> NDArray[np.float64] | None:
    """Each cell's cost factor. Where boxes overlap, the dearest counts."""
    if not boxes:
        return None
    by_cost: dict[float, list[Box]] = {}
    for position, box in enumerate(boxes, start=1):
        if not 1 <= box[4] <= MAX_TERRAIN:
            raise ValueError(
                f"The cost of terrain entry {position} must be from 1 (plain floor) to "
                f"{MAX_TERRAIN}, not {box[4]:g}."
            )
        by_cost.setdefault(box[4], []).append(box)
    terrain = np.ones(shape)
    for cost in sorted(by_cost):
        _fill(terrain, cost, by_cost[cost], resolution)
    return terrain


def _fill(cells: NDArray[Any], value: float, boxes: list[Box], resolution: float) -> None:
    """Write `value` in every cell that one of the boxes overlaps."""
    edges = []  # the rows where each box begins (+1) and ends (-1), and the columns that it spans
    for x, y, width, height, *_ in boxes:
        bottom, top = _overlapped(y, y + height, resolution)
        left, right = _overlapped(x, x + width, resolution)
        if bottom < top:
            edges += [(bottom, +1, left, right), (top, -1, left, right)]

    # One sweep up the rows writes each cell once, however many boxes overlap there.
    boxes_over = np.zeros(cells.shape[1], np.int32)
    for (row, change, left, right), (next_row, *_) in pairwise(sorted(edges)):
        boxes_over[left:right] += change
        np.copyto(cells[row:next_row], value, where=boxes_over > 0)


def _overlapped(low: float, high: float, resolution: float) -> tuple[int, int]:
    """The range of cells that an interval in metres overlaps, and does not merely touch."""
    first = math.floor(max(low, 0) / resolution + EPSILON)
    return first, math.ceil(high / resolution - EPSILON)
