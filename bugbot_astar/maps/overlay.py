"""A mask that lies over a map, with a resolution, origin and yaw of its own."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import EPSILON, OCCUPIED, GridMap

Layer = tuple[tuple[slice, slice], NDArray[np.int8]]
"""A layer is a window of a map's cells, and a value for each of them."""
SLIVER = 1e-3
"""An overlap of less than this share of a cell is only rounding, as of an origin in float32."""


class Overlay:
    """A copy of a mask's values of 1 to 100. Everywhere else, and off the mask, is 0."""

    def __init__(self, mask: GridMap) -> None:
        rows, columns = (np.flatnonzero(mask.cells.max(axis=axis) > 0) for axis in (1, 0))
        if not len(rows):
            rows = columns = np.zeros(1, np.intp)
        cells = mask.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].clip(0, OCCUPIED)
        origin = (*mask.points_to_world((columns[0], rows[0])), mask.origin[2])
        self.grid = GridMap(cells, mask.resolution, origin, percent=True)
        """The mask, cropped to the part that has values."""
        self.has_greys = bool(((cells > 0) & (cells < OCCUPIED)).any())
        self._last_layer: tuple[object, Layer] | None = None

    def values_at(self, points: ArrayLike) -> NDArray[np.int8]:
        """Return the mask's value at each of (n, 2) points in metres."""
        with np.errstate(invalid="ignore"):
            places = self.grid.points_to_grid(points) + EPSILON
        inside = ((places >= 0) & (places < self.grid.cells.shape[::-1])).all(axis=1)
        values = np.zeros(len(places), np.int8)
        columns, rows = places[inside].astype(np.intp).T
        values[inside] = self.grid.cells[rows, columns]
        return values

    def laid_on(self, grid: GridMap) -> Layer:
        """Resample onto `grid`. Each cell takes the highest value it overlaps, so no line is lost.

        If the mask is turned against the map, a zone may grow by up to two of the map's cells, and
        its very corners may reach up to half a cell into free ones.
        """
        key, last = (grid.cells.shape, grid.placement), self._last_layer
        if last is None or last[0] != key:
            last = self._last_layer = key, self._resampled(grid)
        return last[1]

    def _resampled(self, grid: GridMap) -> Layer:
        mask = self.grid
        height, width = mask.cells.shape
        corners = mask.points_to_world([(0, 0), (width, 0), (0, height), (width, height)])
        corners, size = grid.points_to_grid(corners), grid.cells.shape[::-1]
        left, top = np.floor(corners.min(axis=0)).clip(0, size).astype(int).tolist()
        right, bottom = np.ceil(corners.max(axis=0)).clip(0, size).astype(int).tolist()
        window, shape = np.s_[top:bottom, left:right], (bottom - top, right - left)
        if not all(shape):
            return window, np.zeros(shape, np.int8)
        ratio, turn = grid.resolution / mask.resolution, grid.origin[2] - mask.origin[2]
        x, y = mask.to_grid(*grid.points_to_world((left, top)))
        if abs(math.remainder(turn, math.tau)) * max(shape) < SLIVER:
            return window, _rescaled(mask.cells, (y, x), ratio, shape)
        cells = mask.cells
        if ratio > 1:
            coarser = math.ceil(height / ratio), math.ceil(width / ratio)
            cells, x, y, ratio = _rescaled(cells, (0, 0), ratio, coarser), x / ratio, y / ratio, 1
        return window, _turned(cells, (x, y), ratio, turn, shape)


def _rescaled(
    cells: NDArray[np.int8], corner: tuple[float, float], size: float, shape: tuple[int, int]
) -> NDArray[np.int8]:
    """The highest of `cells` under each square of a grid that starts at (row, column) `corner`."""
    cells = np.pad(cells, 1)
    for axis in (0, 1):
        edges = corner[axis] + 1 + size * np.arange(shape[axis] + 1)
        slack, end = SLIVER * min(size, 1), cells.shape[axis] - 1
        firsts = np.floor(edges[:-1] + slack).clip(0, end).astype(np.intp)
        lasts = np.floor(edges[1:] - slack).clip(0, end).astype(np.intp)
        highest = cells.take(firsts, axis)
        for step in range(1, int((lasts - firsts).max()) + 1):
            np.maximum(highest, cells.take(np.minimum(firsts + step, lasts), axis), out=highest)
        cells = highest
    return cells


def _turned(
    cells: NDArray[np.int8],
    corner: tuple[float, float],
    size: float,
    turn: float,
    shape: tuple[int, int],
) -> NDArray[np.int8]:
    """The highest of `cells` at the corners and the centre of each square of a finer grid, which
    starts at (x, y) `corner` and is turned about it."""
    from PIL import Image, ImageTransform  # on demand: it takes longer to load than a plan

    image = Image.fromarray(cells.view(np.uint8))
    cos, sin = size * math.cos(turn), size * math.sin(turn)

    def sampled(shift: float) -> NDArray[np.int8]:
        x, y = corner[0] + shift * (cos - sin), corner[1] + shift * (sin + cos)
        transform = ImageTransform.AffineTransform((cos, -sin, x, sin, cos, y))
        return np.asarray(image.transform((shape[1] + 1, shape[0] + 1), transform)).view(np.int8)

    corners = sampled(-0.5)
    corners = np.maximum(corners[:-1], corners[1:])
    highest: NDArray[np.int8] = np.maximum(corners[:, :-1], corners[:, 1:])
    return np.maximum(highest, sampled(0.0)[:-1, :-1], out=highest)
