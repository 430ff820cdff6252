"""Moving AI's benchmark grids (Sturtevant, 2012): a header, then rows of characters, top first."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TextIO

import numpy as np

from bugbot_astar.maps.grid import FREE, OCCUPIED, GridMap, check_size

_PASSABLE = b".GS"
_TERRAIN = _PASSABLE + b"@OTW"
_VALUES = bytes(FREE if code in _PASSABLE else OCCUPIED for code in range(256))
_HEADER = re.compile(r"type \w+ height (\d+) width (\d+) map", re.IGNORECASE)
_SLACK = 1000  # characters allowed for a header line, or for blanks after a row


def read_moving_ai(path: Path) -> GridMap:
    """The grid in a .map file, with 1 m cells and the file's last line as row 0."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows, columns = _read_header(file)
        check_size(rows, columns)
        values = bytearray()
        for row in range(1, rows + 1):
            line = file.readline(columns + _SLACK).strip().encode("ascii", errors="replace")
            if strange := line.translate(None, _TERRAIN):
                raise ValueError(
                    f"Row {row} holds {chr(strange[0])!r}, which is none of {_TERRAIN.decode()}."
                )
            if len(line) != columns:
                raise ValueError(
                    f"Row {row} of {rows} has {len(line)} cells, but the width is {columns}."
                )
            values += line.translate(_VALUES)
        if file.read(_SLACK).strip():
            raise ValueError(f"There are more rows than the height, {rows}.")
    return GridMap(np.frombuffer(values, np.int8).reshape(rows, columns)[::-1], 1.0)


def _read_header(file: TextIO) -> tuple[int, int]:
    words = [word for _ in range(4) for word in file.readline(_SLACK).split()]
    header = _HEADER.fullmatch(" ".join(words))
    if header is None:
        raise ValueError(
            "A Moving AI map begins with the lines 'type octile', 'height N', 'width N' and 'map'."
        )
    return int(header[1]), int(header[2])
