"""The inflated map under a picture or a page of searches."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE, OCCUPIED
from bugbot_astar.planning.comparison import Comparison
from bugbot_astar.views import canvas

_SOFT_COST = "#e6e9ee"
_SOFT_COST_STEP = 4  # finer shades cannot be told apart, and compress badly


class Backdrop:
    """The costmap in the view's blocks: its `values`, their `colours`, and the legend's `kinds`."""

    def __init__(self, comparison: Comparison, view: canvas.View) -> None:
        self.values = values = view.shrink(comparison.planner.costmap())
        is_soft = (values > FREE) & (values < OCCUPIED - 1)
        self.colours = canvas.map_colours(values - is_soft * (values % _SOFT_COST_STEP))
        self.kinds = canvas.kinds_of_cell(values)
        if is_soft.any():
            self.kinds.append((_SOFT_COST, "dearer near walls"))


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
