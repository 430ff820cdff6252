"""What planning returns: a plan, or the reason that there is none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.pictured import Pictured
from bugbot_astar.status import Reason


@dataclass(eq=False, repr=False)
class Plan(Pictured):
    """A path, and what it took to find it."""

    points: NDArray[np.float64]
    """(n, 2) metres in the map's frame, from the start itself to the goal (unless it moved)."""
    length: float
    """The length of `points`, in metres."""
    cells: NDArray[np.int32]
    """(m, 2): the route that the search found, as (row, column)."""
    cost: float
    """The cost of that route, centre to centre, in cost-weighted metres."""
    bound: float
    """The proven worst ratio of `cost` to the optimum; infinite where nothing is proven."""
    expanded: int
    """The number of distinct cells that the search expanded."""
    goal_offset: float
    """Metres by which the goal was moved away from an obstacle, else 0."""
    goal_index: int = 0
    """Which of several goals the path leads to."""
    headings: NDArray[np.float64] | None = None
    """A footprint's yaw at each point, unwrapped; None where any heading fits all the way."""
    reexpanded: int = 0
    """How often a cell was taken from the queue again, because a cheaper route to it turned up."""
    used_tables: bool = False
    """Whether the search had landmark tables."""
    grid: GridMap | None = None
    """The map that it was planned on."""

    def __repr__(self) -> str:
        return (
            f"Plan({self.length:.3f} m through {len(self.points):,} points, "
            f"cost {self.cost:.3f}, {self.expanded:,} cells expanded)"
        )


@dataclass(frozen=True, eq=False)
class CostField:
    """The true cost-to-go, which a heuristic estimates. Each array is indexed [row, column]."""

    goal: tuple[int, int]
    """The (row, column) that the costs lead to."""
    costs: NDArray[np.float64]
    """The cost of the cheapest route to the goal, in cost-weighted metres; infinite if none."""
    rates: NDArray[np.float64]
    """The cost of a metre in each cell. A step costs its length × the mean of its two cells' rates.
    """
    moves: NDArray[np.uint8]
    """Bit i is set where the step `search.grid.layout.DIRECTIONS[i]` is legal."""


class PlanningError(Exception):
    """No plan. `reason` is for programs; `message` is a sentence that says what to do."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message
