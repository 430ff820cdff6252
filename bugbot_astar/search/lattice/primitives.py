"""The state lattice's headings and motion primitives. Lengths are in cells, angles in radians.

Each heading points from a cell's centre exactly at another's, so that a base which cannot move
sideways stays on the centres. A larger body needs more of them, and so some longer runs.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Corners
from bugbot_astar.models.motion import MotionModel
from bugbot_astar.search.grid.graph_kernel import GridGraph
from bugbot_astar.search.grid.layout import DIRECTIONS
from bugbot_astar.search.lattice.collision_kernel import SweptFootprint
from bugbot_astar.search.lattice.manoeuvres import TURN_COST, slip_factor, stop_cost

HEADING_SPACING = 1.25
"""The body's furthest corner moves about this many cells from one heading to the next."""
HEADINGS_TO_AN_OCTANT = (3, 12)
"""The fewest and the most headings in 45 degrees."""


@dataclass(frozen=True, eq=False)
class MotionPrimitives:
    """The straight runs and turns on the spot, grouped by the heading that they start from.

    A last group, for cells where any heading fits, steps to the eight neighbours.
    """

    runs: NDArray[np.intc]
    """For each heading, the (x, y) of the shortest run along it."""
    angles: NDArray[np.float64]
    firsts: NDArray[np.intc]
    """Where each group starts in the arrays below, and where the last ends."""
    ends: NDArray[np.intc]
    """The (x, y, heading) that each motion leads to."""
    costs: NDArray[np.float64]
    """For each motion: its weighted length, the same when searched backwards, and its turn's cost.
    """
    swept: list[NDArray[np.intc]]
    """For each motion, the (x, y) of the cells that must hold no obstacle."""
    stop_cost: float
    """The cost of changing into reverse."""


@lru_cache(maxsize=8)
def motion_primitives(corners: Corners, padding: float, model: MotionModel) -> MotionPrimitives:
    """Return a body's primitives. One that moves sideways also steps any way at any heading."""
    nowhere = GridGraph(1, 1, np.ones(256), True, False)
    sweep = SweptFootprint(nowhere, np.array(corners), padding, 0)
    runs = _runs(sweep.radius)
    angles = [math.atan2(y, x) for x, y in runs]
    quarter = len(runs) // 4

    @cache
    def squares(heading: int, dx: int, dy: int, turn: int) -> NDArray[np.intc]:
        """Return a motion's swept cells. Later quarters reuse the first one's, rotated."""
        if heading >= quarter:
            return squares(heading - quarter, dy, -dx, turn)[:, ::-1] * np.array((-1, 1), np.intc)
        end = angles[heading + turn]
        return np.array(sweep.swept_cells(angles[heading], dx, dy, end), np.intc)

    def factor(slip: float) -> float:
        return slip_factor(slip) if model.allows(slip) else math.inf

    firsts, ends, costs, swept = [0], [], [], []
    for heading, ((x, y), angle) in enumerate(zip(runs, angles, strict=True)):
        for dx, dy in dict.fromkeys(
            [(x, y), (-x, -y), *(DIRECTIONS if model.moves_sideways else ())]
        ):
            slip, length = math.atan2(dy, dx) - angle, math.hypot(dx, dy)
            ends.append((dx, dy, heading))
            costs.append((length * factor(slip), length * factor(slip + math.pi), 0.0))
            swept.append(squares(heading, dx, dy, 0))
        for turn in (1, -1):
            other = (heading + turn) % len(runs)
            radians = abs(math.remainder(angles[other] - angle, math.tau))
            ends.append((0, 0, other))
            costs.append((0.0, 0.0, TURN_COST * sweep.radius * radians))
            swept.append(squares(heading, 0, 0, turn))
        firsts.append(len(ends))
    for dx, dy in DIRECTIONS:
        ends.append((dx, dy, len(runs)))
        costs.append((math.hypot(dx, dy), math.hypot(dx, dy), 0.0))
        swept.append(np.empty((0, 2), np.intc))
    return MotionPrimitives(
        np.array(runs, np.intc),
        np.array(angles),
        np.array([*firsts, len(ends)], np.intc),
        np.array(ends, np.intc),
        np.array(costs),
        swept,
        stop_cost(model, sweep.radius),
    )


def _runs(radius: float) -> list[tuple[int, int]]:
    """Return the shortest run near each of some evenly spaced directions, anticlockwise from +x."""
    fewest, most = HEADINGS_TO_AN_OCTANT
    count = min(max(round(math.pi / 4 * radius / HEADING_SPACING), fewest), most)
    spacing = math.pi / 4 / count
    octant = [
        next(
            (x, y)
            for x in range(1, 4 * count)
            for y in range(x + 1)
            if abs(math.atan2(y, x) - index * spacing) < spacing / 3
        )
        for index in range(count + 1)
    ]
    runs = octant + [(y, x) for x, y in octant[-2:0:-1]]
    runs += [(-y, x) for x, y in runs]
    return runs + [(-x, -y) for x, y in runs]
