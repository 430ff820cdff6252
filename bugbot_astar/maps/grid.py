"""An occupancy grid, and where its cells lie in the world."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import as_complex, as_points
from bugbot_astar.pictured import Pictured

FREE = 0
OCCUPIED = 100
UNKNOWN = -1
MAX_CELLS = 100_000_000
MAX_TERRAIN = 1000
EPSILON = 1e-6
"""Lengths that differ by less than this many cells are equal."""


def check_size(rows: int, columns: int) -> None:
    """Refuse an empty or oversized map. Call it before allocating one."""
    if rows < 1 or columns < 1:
        raise ValueError(f"The map has no cells: it is {columns} x {rows}.")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"The map is {columns} x {rows} cells; the limit is {MAX_CELLS:,} cells.")


def checked_resolution(resolution: float) -> float:
    """Check a resolution in metres, and round it as ROS does: to float32's shortest decimal."""
    if not (_is_number(resolution) and 1e-9 <= resolution <= 1e9):
        shown = reprlib.repr(resolution)
        raise ValueError(f"The resolution must be a positive number of metres, not {shown}.")
    return float(str(np.float32(resolution)))


class GridMap(Pictured):
    """Cells with OccupancyGrid's values, indexed [row, column], with row 0 at the origin.

    `resolution` is a cell's side in metres. `origin` is (x, y, yaw) of the outer corner of cell
    (0, 0), in metres and radians. An int8 array is used as it is, without a copy, and may be
    edited; for another resolution or origin, make a new GridMap.

    In an array of bools, True is a wall. One whose highest value is 1 is refused, since a 1 is
    usually meant as a wall, unless `percent` says that these are OccupancyGrid's own percentages.
    `terrain`, of the same shape, says how many times dearer than plain floor each cell is to cross.
    """

    def __init__(
        self,
        cells: ArrayLike,
        resolution: float,
        origin: Sequence[float] = (0.0, 0.0, 0.0),
        terrain: ArrayLike | None = None,
        *,
        percent: bool = False,
    ) -> None:
        self.cells = _checked_cells(np.asarray(cells), percent)
        self.resolution = checked_resolution(resolution)
        self.terrain = None if terrain is None else _checked_terrain(terrain, self.cells.shape)
        x, y, yaw = self.origin = _checked_origin(origin)
        self.placement = x, y, self.resolution * math.cos(yaw), self.resolution * math.sin(yaw)
        """The origin's x and y, and the x and y of one step along the columns, in metres."""

    def __repr__(self) -> str:
        rows, columns = self.cells.shape
        return f"GridMap({columns} x {rows} cells of {self.resolution} m, origin={self.origin})"

    def to_grid(self, x: float, y: float) -> tuple[float, float]:
        """Convert a world point in metres to cells: along the columns, and along the rows."""
        origin_x, origin_y, cos, sin = self.placement
        dx, dy, area = x - origin_x, y - origin_y, self.resolution * self.resolution
        return (cos * dx + sin * dy) / area, (cos * dy - sin * dx) / area

    def to_world(self, across: float, up: float) -> tuple[float, float]:
        """The inverse of `to_grid`: a point in cells to metres."""
        x, y, cos, sin = self.placement
        return x + cos * across - sin * up, y + sin * across + cos * up

    def points_to_grid(self, points: ArrayLike) -> NDArray[np.float64]:
        """Convert (n, 2) world points in metres to cells, as `to_grid` does."""
        x, y, cos, sin = self.placement
        offsets = as_complex(np.reshape(points, (-1, 2))) - complex(x, y)
        return as_points(offsets * complex(cos, -sin)) / (self.resolution * self.resolution)

    def points_to_world(self, points: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `points_to_grid`: (n, 2) cells to (n, 2) metres."""
        x, y, cos, sin = self.placement
        return as_points(as_complex(points) * complex(cos, sin) + complex(x, y)).reshape(
            np.shape(points)
        )

    @property
    def floor_area(self) -> float:
        """The square metres of the cells that are free."""
        return int(np.count_nonzero(self.cells == FREE)) * self.resolution**2

    def world_to_cell(self, x: float, y: float) -> tuple[int, int] | None:
        """The (row, column) that holds a point in metres, or None outside the map.

        A point on a boundary is in the higher cell.
        """
        return self.cell_at(*self.to_grid(x, y))

    def cell_at(self, across: float, up: float) -> tuple[int, int] | None:
        """Return the (row, column) that holds a point given in cells, or None outside the map."""
        rows, columns = self.cells.shape
        if 0 <= up + EPSILON < rows and 0 <= across + EPSILON < columns:
            return int(up + EPSILON), int(across + EPSILON)
        return None

    def cell_to_world(self, row: int, column: int) -> tuple[float, float]:
        """A cell's centre in metres."""
        x, y = self.to_world(column + 0.5, row + 0.5)
        return float(x), float(y)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _checked_origin(origin: Sequence[float]) -> tuple[float, float, float]:
    if not (np.iterable(origin) and len(origin) == 3 and all(map(_is_number, origin))):
        shown = reprlib.repr(origin)
        raise ValueError(f"The origin must be three finite numbers (x, y, yaw), not {shown}.")
    return float(origin[0]), float(origin[1]), float(origin[2])


def _checked_terrain(terrain: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    factors = np.asarray(terrain)
    if factors.shape != shape:
        raise ValueError(f"The terrain must have the cells' shape, {shape}, not {factors.shape}.")
    if factors.dtype.kind not in "iuf" or not 1 <= factors.min() <= factors.max() <= MAX_TERRAIN:
        raise ValueError(f"The terrain must be numbers from 1 (plain floor) to {MAX_TERRAIN}.")
    return np.ascontiguousarray(factors, np.float64)


def _checked_cells(cells: NDArray[np.generic], percent: bool) -> NDArray[np.int8]:
    if cells.ndim != 2:
        raise ValueError(f"A map's cells must be rows of columns, not of shape {cells.shape}.")
    check_size(*cells.shape)
    if cells.dtype == bool:
        return np.ascontiguousarray(cells, np.int8) * np.int8(OCCUPIED)
    if cells.dtype.kind not in "iuf":
        raise ValueError(f"A map's cells must be 0 (free) to 100 (occupied), not {cells.dtype}.")
    with np.errstate(invalid="ignore"):
        converted = np.ascontiguousarray(cells, dtype=np.int8)
    if cells.dtype != np.int8 and not np.array_equal(converted, cells):
        raise ValueError("A map's cells must be whole numbers: 0 to 100, or -1 for unknown.")
    if not percent and converted.max() == 1:
        raise ValueError(
            "A cell of 1 is 1 % occupied, so this map has no walls. If 1 means a wall, pass "
            "`cells == 1`; if these are an OccupancyGrid's percentages, pass `percent=True`."
        )
    return converted
