"""A map together with what its file says about driving in it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.pictured import Pictured


@dataclass(frozen=True, eq=False, repr=False)
class World(Pictured):
    """What `load_world` returns. Nav2's and Moving AI's maps hold only a grid."""

    grid: GridMap
    """The map, as the planner knows it."""
    true_grid: GridMap
    """What the simulated robot drives in: the map plus any obstacles that are not on it."""
    start: tuple[float, float, float] | None = None
    """The start's x and y in metres, and its heading in radians."""
    goal: tuple[float, float] | None = None
    """The goal's x and y in metres."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The `PlannerSettings` that this map is meant for, where they are not the defaults."""
    drivable: bool = True
    """This is False for the lesson's grid, whose walls are already inflated."""

    def __repr__(self) -> str:
        start = self.start and self.start[:2]
        return f"World({self.grid}, start={start}, goal={self.goal})"

    def require_drivable(self) -> None:
        """Refuse a grid whose obstacles are not the real ones."""
        if not self.drivable:
            raise ValueError(
                "'lesson' is a search exercise with its walls already inflated, not a world to "
                "drive in; use 'arena', which is the same mat with its true walls."
            )
