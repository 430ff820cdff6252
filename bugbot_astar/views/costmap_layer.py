"""The costmap as it is drawn under a picture or a page of searches."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE, OCCUPIED, GridMap
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.views import canvas

_KEEP_OUT = "#dd9a96"
_SOFT_COST = "#e6e9ee"
_SOFT_COST_STEP = 4  # finer shades cannot be told apart, and compress badly


class CostmapLayer:
    """The costmap in the view's blocks: its `values`, their `colours`, and the legend's `kinds`.

    The view is of `zoned_map`.
    """

    def __init__(self, comparison: Comparison, view: canvas.Viewport) -> None:
        self.values = values = view.downsample(comparison.planner.costmap())
        is_soft = (values > FREE) & (values < OCCUPIED - 1)
        self.colours = canvas.map_colours(values - is_soft * (values % _SOFT_COST_STEP))
        walls = view.downsample(comparison.planner.grid.cells) == OCCUPIED
        kept_out = (view.downsample(view.grid.cells) == OCCUPIED) & ~walls
        self.colours[kept_out] = canvas.rgb(_KEEP_OUT)
        self.kinds = canvas.kinds_of_cell(values[~kept_out])
        if kept_out.any():
            self.kinds.append((_KEEP_OUT, "keep out"))
        if is_soft.any():
            self.kinds.append((_SOFT_COST, "dearer near walls"))


def zoned_map(comparison: Comparison) -> GridMap:
    """The map as it was searched: a keep-out mask's black is wall, and its grey is terrain."""
    grid = comparison.planner.zones.applied_to(comparison.planner.grid)
    if grid.terrain is None:
        return grid
    terrain = np.where(grid.cells == OCCUPIED, 1.0, grid.terrain)  # nothing crosses a wall
    return GridMap(grid.cells, grid.resolution, grid.origin, terrain, percent=True)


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
