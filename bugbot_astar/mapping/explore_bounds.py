"""The rectangle that an exploring robot never leaves, as a setting and as a keep-out zone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import FREE, UNKNOWN, GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.settings import Footprint, setting

WALLS = "walls"
LONGEST_SIDE = 10_000.0
"""Metres."""
FENCE_CELLS = 400
"""The fence is drawn with about this many cells along its longer side."""
FENCE_WIDTH = 4
"""Cells."""


@dataclass(frozen=True, kw_only=True)
class ExplorationSettings(Footprint):
    """Where `explore` may go."""

    explore_bounds: str = setting(
        "",
        'The rectangle on the map that an exploring robot never leaves, "X Y WIDTH HEIGHT" in '
        "metres. A real BugBot needs one, or the word walls.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_bounds(self.explore_bounds)

    @cached_property
    def exploration_fence(self) -> Zones:
        """A keep-out zone all round `explore_bounds`; no zone if that is not a rectangle."""
        if (bounds := parse_bounds(self.explore_bounds)) is None:
            return Zones()
        x, y, width, height = bounds
        cell = max(width, height) / FENCE_CELLS
        inside = np.zeros((int(height / cell + 1e-6), int(width / cell + 1e-6)), np.bool_)
        corner = x - FENCE_WIDTH * cell, y - FENCE_WIDTH * cell, 0.0
        ring = np.pad(inside, FENCE_WIDTH, constant_values=True)
        return Zones.of_filter(GridMap(ring, cell, corner))

    def without_floor_beyond_bounds(self, grid: GridMap) -> GridMap:
        """The map with all its floor outside `explore_bounds` unknown. The walls there stay."""
        if (bounds := parse_bounds(self.explore_bounds)) is None:
            return grid
        floor, cells = np.argwhere(grid.cells == FREE), grid.cells.copy()
        offsets = grid.points_to_world(floor[:, ::-1] + 0.5) - bounds[:2]
        cells[tuple(floor[((offsets < 0) | (offsets > bounds[2:])).any(axis=1)].T)] = UNKNOWN
        return GridMap(cells, grid.resolution, grid.origin, percent=True)

    def why_out_of_bounds(self, pose: Pose) -> str:
        """A sentence if any of the body is outside `explore_bounds`, and otherwise nothing."""
        if (bounds := parse_bounds(self.explore_bounds)) is None:
            return ""
        offsets = self.body.outline(pose) - bounds[:2]
        if ((offsets >= 0) & (offsets <= bounds[2:])).all():
            return ""
        return (
            f"The robot, at ({pose.x:.2f}, {pose.y:.2f}), is not wholly inside explore_bounds. "
            "Give its start, or other bounds."
        )


def parse_bounds(text: str) -> tuple[float, ...] | None:
    """Read "X Y WIDTH HEIGHT", with or without commas and brackets. None if blank or "walls"."""
    words = text.strip().strip("[]()").replace(",", " ").split()
    if words in ([], [WALLS]):
        return None
    try:
        numbers = tuple(map(float, words))
    except ValueError:
        numbers = ()
    has_sides = len(numbers) == 4 and all(0.01 <= side <= LONGEST_SIDE for side in numbers[2:])
    if not (has_sides and math.isfinite(sum(numbers))):
        raise ValueError(
            "explore_bounds must be the lower left corner and the sides of a rectangle in metres, "
            f"such as '0 0 2 2', or the word {WALLS}, not {text!r}."
        )
    return numbers
