"""The planner's settings."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.models.motion import MotionSettings
from bugbot_astar.search.heuristics import Heuristic, in_cells
from bugbot_astar.settings import setting

HEURISTICS = ("auto", "octile", "euclidean", "manhattan", "chebyshev", "zero", "landmarks")


@dataclass(frozen=True, kw_only=True)
class PlannerSettings(MotionSettings):
    """How to inflate, search and smooth. r is `robot_radius` + `footprint_padding`."""

    heuristic: str | Heuristic = setting(  # noqa: RUF009
        "auto",
        "The estimate of the remaining cost; auto is the quickest method that keeps the bound.",
        choices=HEURISTICS,
        takes_function=True,
    )
    weight: float = setting(1.0, "w in f = g + w·h.", above=0)
    algorithm: str = setting(
        "astar",
        "The queue's order: astar is g + w·h, dijkstra is g, greedy is h, breadth_first is steps.",
        choices=("astar", "dijkstra", "greedy", "breadth_first"),
    )
    connectivity: str = setting(
        "eight", "A cell's neighbours; any is any-angle search.", choices=("four", "eight", "any")
    )
    cut_corners: bool = setting(
        False, "Allow a diagonal step past a blocked cell, as the lesson does. Unsafe to drive."
    )
    smooth_path: bool = setting(True, "Straighten the path where that is safe and no dearer.")
    inflation_radius: float | None = setting(
        None,
        "How far from an obstacle the soft cost reaches.",
        kind=float,
        unit="m",
        minimum=0,
        derived="3r",
    )
    cost_scaling_factor: float | None = setting(
        None,
        "How quickly the soft cost falls with distance.",
        kind=float,
        unit="1/m",
        minimum=0,
        derived="1/r",
    )
    cost_travel_multiplier: float = setting(
        2.0, "The soft cost's weight; 0 gives the plain shortest path.", minimum=0, maximum=1000
    )
    lethal_cost_threshold: int = setting(
        WallRule().lethal_cost_threshold,
        "A cell of this value or more is occupied.",
        minimum=1,
        maximum=100,
    )
    allow_unknown: bool = setting(False, "Plan through unknown cells.")
    tolerance: float | None = setting(
        None,
        "How far a goal near an obstacle may be moved; 0 refuses instead.",
        kind=float,
        unit="m",
        minimum=0,
        derived="2r",
    )
    keepout_mask: str = setting("", "A map file whose occupied cells the robot keeps out of.")
    speed_mask: str = setting("", "A map file of the percentages to take off the top speed.")
    max_planning_time: float = setting(2.0, "A search gives up after this.", unit="s", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if callable(self.heuristic):
            in_cells(self.heuristic, 1.0)  # refuses one that is not zero at the goal

    @property
    def soft_cost(self) -> tuple[float, float]:
        """The inflation radius (m) and the scaling factor (1/m) in force; (0, 0) when off."""
        radius, reach, scaling = self.padded_radius, self.inflation_radius, self.cost_scaling_factor
        if radius == 0:
            return (0.0, 0.0) if reach is None or scaling is None else (reach, scaling)
        return 3 * radius if reach is None else reach, 1 / radius if scaling is None else scaling

    @property
    def uses_hybrid_astar(self) -> bool:
        """Whether the search is a car's, over poses, and not one over the grid's cells."""
        return not self.motion.turns_on_spot

    @property
    def has_headings(self) -> bool:
        """Whether the way that the robot faces matters to a plan: for a polygon, and for a car."""
        return bool(self.footprint) or self.uses_hybrid_astar

    @property
    def wall_rule(self) -> WallRule:
        """Which cells of a map are walls, and which are obstacles."""
        return WallRule(self.lethal_cost_threshold, self.allow_unknown)

    @property
    def goal_tolerance(self) -> float:
        """The `tolerance` in force, in metres."""
        return 2 * self.padded_radius if self.tolerance is None else self.tolerance

    @property
    def mask_files(self) -> tuple[str, str]:
        """The keep-out and speed masks' files, in the order that `Zones.load` takes them."""
        return self.keepout_mask, self.speed_mask
