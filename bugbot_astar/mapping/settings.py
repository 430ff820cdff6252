"""The mapper's settings."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.mapping.explore_bounds import ExplorationSettings
from bugbot_astar.settings import setting

SMALL_BODY = 0.09
"""A body with a smaller outer radius than this many metres drives on a table, not in a building."""
BASE_CELL, SMALL_CELL = 0.05, 0.01


@dataclass(frozen=True, kw_only=True)
class MappingSettings(LocalizationSettings, ExplorationSettings):
    """Whether and how the robot makes its own map."""

    slam: bool = setting(False, "Build the map while driving, or extend the one that is given.")
    map_resolution: float | None = setting(
        None,
        "The cell of a map that the robot builds. A map that it extends keeps its own.",
        kind=float,
        unit="m",
        minimum=0.002,
        maximum=1,
        derived="0.01 for a body as small as a BugBot's, or else 0.05",
    )

    @property
    def map_cell(self) -> float:
        """The `map_resolution` in force, in metres."""
        return self.map_resolution or BASE_CELL * self.world_scale

    @property
    def world_scale(self) -> float:
        """The size of the robot's world, where a building is 1. The mapper's lengths follow it."""
        return SMALL_CELL / BASE_CELL if self.body.outer_radius < SMALL_BODY else 1.0
