"""Writes any world as one arena file, which `load_world` reads back cell for cell."""

from __future__ import annotations

import base64
import math
import textwrap
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE, OCCUPIED
from bugbot_astar.maps.world import World
from bugbot_astar.maps.yaml_file import MAX_BYTES, MAX_VALUES

MAX_WALLS = 5000
"""Nobody would edit a list of more boxes than this, so such a map's cells are packed."""


def arena_text(world: World) -> str:
    """The file's text. Raises a ValueError if it would be too large to read back."""
    grid, cell = world.grid, world.grid.resolution
    rows, columns = grid.cells.shape
    lines = [f"size: {_listed([columns * cell, rows * cell])}", f"resolution: {cell!r}"]
    if any(grid.origin):
        lines.append(f"origin: {list(grid.origin)}")
    if world.start:
        lines.append(f"start: {_listed([*world.start[:2], math.degrees(world.start[2])])}")
    if world.goal:
        lines.append(f"goal: {_listed(world.goal)}")

    walls = grid.cells == OCCUPIED
    boxes = {
        "walls": _boxes(walls, cell) if (walls | (grid.cells == FREE)).all() else None,
        "unmapped": _boxes((world.true_grid.cells == OCCUPIED) & ~walls, cell),
    }
    if grid.terrain is not None:
        costs = np.unique(grid.terrain[grid.terrain > 1]).tolist()
        boxes["terrain"] = [[*box, c] for c in costs for box in _boxes(grid.terrain == c, cell)]
    if boxes["walls"] is None or len(boxes["walls"]) > MAX_WALLS:
        boxes["walls"] = None
        packed = base64.encodebytes(zlib.compress(grid.cells.tobytes())).decode()
        lines += ["packed_cells: |", textwrap.indent(packed, "  ").rstrip()]
    for key, listed in boxes.items():
        if listed:
            lines += [f"{key}:", *(f"  - {_listed(box)}" for box in listed)]

    text = "\n".join([*lines, ""])
    if len(text) > MAX_BYTES or text.count(",") + 3 * text.count("[") + 20 > MAX_VALUES:
        raise ValueError("This map has too much detail for one arena file.")
    return text


def _boxes(cells: NDArray[np.bool_], side: float) -> list[list[float]]:
    """Boxes that cover just these cells. Each is a run of columns, for as long as it repeats."""
    boxes: list[list[int]] = []
    growing: dict[tuple[int, int], list[int]] = {}
    rows, columns = (
        each.tolist() for each in np.diff(cells, prepend=False, append=False).nonzero()
    )
    for row, left, right in zip(rows[::2], columns[::2], columns[1::2], strict=True):
        box = growing.get((left, right))
        if box is None or box[1] + box[3] < row:
            box = growing[left, right] = [left, row, right - left, 0]
            boxes.append(box)
        box[3] += 1
    return [[length * side for length in box] for box in boxes]


def _listed(numbers: Iterable[float]) -> str:
    return f"[{', '.join(f'{number:.12g}' for number in numbers)}]"
