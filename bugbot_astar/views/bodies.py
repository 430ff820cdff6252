"""Where to draw a robot's body along its plan."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.planning.result import Plan

_MAX_OUTLINES = 120


def outlines_along(plan: Plan | None, body: Body) -> list[NDArray[np.float64]]:
    """A polygon's closed outline, (n, 2) metres, at even spaces; closer where it turns.

    A disc has none: the band round the obstacles already shows its size.
    """
    if plan is None or not body.footprint:
        return []
    legs = np.diff(plan.points, axis=0)
    turns = np.zeros(len(legs)) if plan.headings is None else abs(np.diff(plan.headings))
    swept = np.append(0, np.cumsum(np.hypot(*legs.T) + 2 * body.outer_radius * turns))
    count = min(_MAX_OUTLINES, 2 + int(swept[-1] / (1.5 * body.outer_radius)))
    stops = np.linspace(0, swept[-1], count)
    x, y = (np.interp(stops, swept, values) for values in plan.points.T)
    if plan.headings is None:  # any heading fits, so it is drawn facing the way it goes
        across, up = legs[np.searchsorted(swept[1:-1], stops)].T
        yaws = np.arctan2(up, across)
    else:
        yaws = np.interp(stops, swept, plan.headings)
    outlines = (body.outline(pose) for pose in zip(x, y, yaws, strict=True))
    return [np.vstack([corners, corners[0]]) for corners in outlines]
