"""A map that is to be extended: its walls as surfaces, which keyframes are matched to."""

from __future__ import annotations

import numpy as np

from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.echoes import LUMP, PATCH, SPACING
from bugbot_astar.mapping.graph.surfaces_kernel import fit_lines
from bugbot_astar.maps.grid import FREE, GridMap

LIKELY = 50
"""A cell that is at least this many percent occupied is a wall, and any other known one floor."""
TILE, REACH = 3.0, 10.0
"""Walls are cut out round points this many metres apart in a building, and this far each way."""


class GivenMap:
    """Any thread may use it. `scale` is the size of the robot's world, where a building is 1."""

    def __init__(self, grid: GridMap, scale: float) -> None:
        self.grid, self._scale = grid, scale
        self._tiles: dict[tuple[int, int], Array] = {}
        # A drawn map's walls echo at their faces, and those of one from SLAM in their middles.
        self._depth = 1.0 if (grid.cells < 0).any() else 0.5

    def shows(self, x: float, y: float) -> bool:
        """Whether a place is known on it."""
        cell = self.grid.world_to_cell(x, y)
        return cell is not None and bool(self.grid.cells[cell] >= FREE)

    def surfaces(self, x: float, y: float) -> Array:
        """The surfaces round a place on the map, as rows that `surfaces_kernel` takes."""
        side = TILE * self._scale
        tile = round(x / side), round(y / side)
        if tile not in self._tiles:
            self._tiles[tile] = self._cut(tile[0] * side, tile[1] * side)
        return self._tiles[tile]

    def _cut(self, x: float, y: float) -> Array:
        grid, scale = self.grid, self._scale
        half = REACH * scale / grid.resolution
        (left, right), (low, high) = (
            (max(int(middle - half), 0), max(int(middle + half), 0))
            for middle in grid.to_grid(x, y)
        )
        cells = np.pad(grid.cells[low:high, left:right], 1, constant_values=-1)
        faces = []
        for way in (1, -1, 1j, -1j):  # from a free cell to its wall
            ahead = np.roll(cells, (-int(way.imag), -int(way.real)), (0, 1))
            rows, columns = np.nonzero((cells >= FREE) & (cells < LIKELY) & (ahead >= LIKELY))
            places = columns + left - 0.5 + 1j * (rows + low - 0.5) + self._depth * way
            faces.append(np.column_stack((places, np.full(len(rows), -way))))
        places, backs = np.concatenate(faces).T * np.exp(1j * grid.origin[2])
        places = places * grid.resolution + complex(*grid.origin[:2])
        radii = np.full(len(places), max(PATCH * scale, 3 * grid.resolution))
        order = np.argsort(places.real, kind="stable")
        places, backs, lines = places[order], backs[order], np.empty((len(places), 7))
        nearby = np.searchsorted(places.real, places.real + radii) - np.arange(len(places))
        echoes = np.column_stack((places.real, places.imag, radii, backs.real, backs.imag))
        fit_lines(echoes, int(nearby.max(initial=0)), lines)
        # Both faces of a thin wall are on one line, so each keeps its own place.
        is_flat = lines[:, 5] < 0.3 * lines[:, 6]
        variances = grid.resolution**2 / 4 + ~is_flat * (LUMP * scale) ** 2
        normals = np.where(is_flat[:, None], lines[:, 2:4], echoes[:, 3:])
        squares = np.round((places + backs * SPACING * scale) / (SPACING * scale))
        kept = np.unique(squares, return_index=True)[1]
        return np.column_stack((variances, echoes[:, :2], normals))[kept]
