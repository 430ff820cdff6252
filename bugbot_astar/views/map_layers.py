"""What lies on a map, for pictures and pages alike: zones, searches, audits and unmapped walls."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.audit import Audit
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.views.window import GridWindow

NO_LIMIT = 1e6
"""A speed in m/s that is above any zone's limit."""


def zoned_map(comparison: Comparison) -> GridMap:
    """The map as it was searched: a keep-out mask's black is wall, and its grey is terrain."""
    grid = comparison.planner.zones.applied_to(comparison.planner.grid)
    if grid.terrain is None:
        return grid
    terrain = np.where(grid.cells == OCCUPIED, 1.0, grid.terrain)  # nothing crosses a wall
    return GridMap(grid.cells, grid.resolution, grid.origin, terrain, percent=True)


def kept_out_blocks(comparison: Comparison, window: GridWindow) -> NDArray[np.bool_]:
    """Which blocks of a window on the `zoned_map` only a keep-out mask has made walls of."""
    is_wall = window.downsample(comparison.planner.grid.cells) == OCCUPIED
    is_kept_out: NDArray[np.bool_] = (window.downsample(window.grid.cells) == OCCUPIED) & ~is_wall
    return is_kept_out


def estimate_shares(found: Audit, window: GridWindow) -> NDArray[np.float64]:
    """Each block's highest estimate, as a share of the true cost; -1 if it is out of reach."""
    costs = found.truth.costs
    shares = np.divide(found.estimates, costs, out=np.ones(costs.shape), where=costs > 0)
    shares[~np.isfinite(costs)] = -1
    return window.downsample(shares)


def points_of_interest(comparison: Comparison) -> NDArray[np.float64]:
    """(n, 2) metres: what a view of these searches must hold."""
    points = [np.reshape(comparison.start, (-1, 2)), np.reshape(comparison.goals, (-1, 2))]
    for trial in comparison.trials:
        if trial.plan:
            points.append(trial.plan.points)
        if len(trial.expansions):
            extremes = [trial.expansions.min(axis=0), trial.expansions.max(axis=0) + 1]
            points.append(comparison.planner.grid.points_to_world(np.fliplr(extremes)))
    return np.concatenate(points)


def zone_blocks(window: GridWindow, zones: Zones) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the window's blocks are kept out of, and which have a speed limit."""
    spans = window.columns, window.rows
    cells = np.dstack(np.meshgrid(*(np.arange(s.start, s.stop, window.block) for s in spans)))
    points = window.grid.points_to_world(cells.reshape(-1, 2) + window.block / 2)
    slow = zones.speed_limits(points, NO_LIMIT) < NO_LIMIT
    return zones.keeps_out(points).reshape(cells.shape[:2]), slow.reshape(cells.shape[:2])


def unmapped_walls(mapped: GridMap, true: GridMap) -> NDArray[np.bool_]:
    """Which cells of `true` are solid but not on the map, which may have other cells."""
    solid = WallRule().walls(true.cells)
    rows, columns = solid.nonzero()
    centres = true.points_to_world(np.column_stack((columns, rows)) + 0.5)
    cells = np.floor(mapped.points_to_grid(centres)[:, ::-1]).astype(int)
    inside = ((cells >= 0) & (cells < mapped.cells.shape)).all(axis=1)
    solid[rows[inside], columns[inside]] = ~WallRule().walls(mapped.cells[tuple(cells[inside].T)])
    return solid
