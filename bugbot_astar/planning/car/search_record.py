"""Hybrid A*'s table of poses, as the cells and the record that pictures and pages show."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.path import Floats
from bugbot_astar.search.hybrid import states
from bugbot_astar.search.record import SearchRecord


def expanded_cells(table: Floats) -> NDArray[np.int32]:
    """The (row, column) of the cells in which a pose was expanded, in the order of the first."""
    cells = _cells(table)[_taken(table)]
    return cells[np.sort(np.unique(cells, axis=0, return_index=True)[1])]


def record_of(table: Floats, resolution: float) -> SearchRecord:
    """The record of a search. A cell comes once for each pose in it."""
    cells, parents = _cells(table), table[:, states.PARENT].astype(int)
    is_root = parents == np.arange(len(table))
    pushed_by = np.where(is_root, -1, table[parents, states.EXPANSION]).astype(np.int32)
    # A record has its roots first. A pose that gave way to a better one would seem open for ever.
    kept = np.flatnonzero(table[:, states.EXPANSION] != states.SUPERSEDED)
    order = kept[np.argsort(pushed_by[kept], kind="stable")]
    g, h, f = table[order][:, [states.G, states.H, states.F]].T * resolution
    return SearchRecord(
        cells[order],
        cells[parents[order]],
        g,
        h,
        f,
        pushed_by[order],
        np.zeros(len(order), np.bool_),
        _taken(table[order]).astype(np.int32),
        in_order=False,
    )


def _cells(table: Floats) -> NDArray[np.int32]:
    return table[:, [states.Y, states.X]].astype(np.int32)


def _taken(table: Floats) -> NDArray[np.intp]:
    rows = np.flatnonzero(table[:, states.EXPANSION] >= 0)
    return rows[np.argsort(table[rows, states.EXPANSION])]
