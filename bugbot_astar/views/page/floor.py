"""A map as `scripts/floor.js` draws it: rasters of codes, which the page colours by its theme."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.views.map_layers import unmapped_walls, zone_blocks
from bugbot_astar.views.page.packing import Description, rounded
from bugbot_astar.views.window import GridWindow
from bugbot_astar.views.words import terrain_label

MAX_PIXELS = 2_500_000
# Below these come the floor and its shades. Where cells share a pixel, the highest code shows.
UNEXPLORED, TOO_NEAR, KEEP_OUT, WALL = 25, 26, 27, 28

_CODES = np.full(256, UNEXPLORED, np.uint8)
_CODES[:OCCUPIED] = np.arange(OCCUPIED) // 4
_CODES[OCCUPIED - 1], _CODES[OCCUPIED:128] = TOO_NEAR, WALL


def page_window(grid: GridMap, points: ArrayLike = ()) -> GridWindow:
    """The part of the map that a page shows, in blocks of cells if it is vast."""
    return GridWindow(grid, points, MAX_PIXELS)


def raster(window: GridWindow, codes: NDArray[Any], block: int | None = None) -> Description:
    """A code of 0 to 255 for each block of the window, and where those lie in metres."""
    _, _, across, up = window.grid.placement
    x, y = window.grid.points_to_world((window.columns.start, window.rows.start)).tolist()
    block = block or window.block
    return {
        "codes": codes.astype(np.uint8),
        "columns": codes.shape[1],
        "place": [x, y, across * block, up * block],
    }


def describe_floor(
    window: GridWindow, values: NDArray[np.int8] | None = None, zones: Zones | None = None
) -> Description:
    """The window's map with its terrain and zones. A costmap's `values` replace the map's own."""
    grid, rows, columns = window.grid, window.rows, window.columns
    codes = _CODES[window.downsample(grid.cells if values is None else values).view(np.uint8)]
    slow = None
    if zones:
        kept_out, slow = zone_blocks(window, zones)
        codes[kept_out] = KEEP_OUT
    return {
        "bounds": rounded([*window.low, *window.high]),
        "place": grid.placement,
        "size": grid.cells.shape[::-1],
        "box": [columns.start, rows.start, columns.stop, rows.stop],
        "ground": raster(window, codes),
        "slow": raster(window, slow) if slow is not None and slow.any() else None,
        "terrain": _terrain(window),
    }


def describe_unmapped(mapped: GridMap, true: GridMap, around: ArrayLike = ()) -> Description | None:
    """What is solid in `true` and not on the map, near some points; None if there is nothing."""
    solid = unmapped_walls(mapped, true)
    if not solid.any():
        return None
    window = page_window(true, around)
    return raster(window, window.downsample(solid))


def _terrain(window: GridWindow) -> Description | None:
    if window.grid.terrain is None:
        return None
    factors = window.downsample(window.grid.terrain)
    costs = np.unique(factors[factors > 1])
    if not len(costs):
        return None
    costs = costs[np.unique(np.linspace(0, len(costs) - 1, 255).astype(int))]
    codes = np.searchsorted(costs, factors, "right")
    return raster(window, codes) | {"costs": [1, *costs.tolist()], "label": terrain_label(costs)}
