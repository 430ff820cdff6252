"""Settings for sensing obstacles."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.settings import Footprint, setting


@dataclass(frozen=True, kw_only=True)
class PerceptionSettings(Footprint):
    """What counts as an obstacle, and for how long."""

    use_scan: bool = setting(True, "Avoid what the range sensor sees, and do not move without it.")
    scan_topic: str = setting(
        "scan", "The LaserScan or PointCloud2 topic, or several with spaces between them."
    )
    scan_timeout: float = setting(
        1.0, "The robot stops when a range sensor has failed for this long.", unit="s", above=0
    )
    obstacle_max_range: float | None = setting(
        None,
        "Obstacles further away than this are not remembered.",
        kind=float,
        unit="m",
        above=0,
        derived="20r, or more to stop in",
    )
    obstacle_lifetime: float = setting(
        15.0,
        "How long a sensed obstacle is remembered out of view, once it is no longer being avoided.",
        unit="s",
        above=0,
    )
    drift_tolerance: float = setting(
        0.05, "A reading this near a mapped obstacle is taken to be it.", unit="m", minimum=0
    )

    min_obstacle_height: float = setting(0.05, "A cloud's lower points are floor.", unit="m")
    max_obstacle_height: float = setting(
        2.0, "The robot passes under a cloud's higher points.", unit="m"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_obstacle_height >= self.max_obstacle_height:
            raise ValueError("min_obstacle_height must be less than max_obstacle_height.")
