"""The bridge's settings."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.settings import Footprint, setting


@dataclass(frozen=True, kw_only=True)
class BaseSettings(Footprint):
    """What the base may do, which the bridge and the driver must agree on."""

    max_linear_vel: float = setting(0.15, "The top speed.", unit="m/s", above=0, maximum=100)
    max_angular_vel: float = setting(
        1.5, "The top rate of turn.", unit="rad/s", above=0, maximum=100
    )


@dataclass(frozen=True, kw_only=True)
class DriveSettings(BaseSettings):
    """How to follow a path. r is `robot_radius` + `footprint_padding`."""

    acceleration_time: float = setting(
        0.5,
        "The least time from rest to either top speed; it sets both acceleration limits.",
        unit="s",
        above=0,
        maximum=10,
    )
    xy_goal_tolerance: float = setting(
        0.02, "How near the goal counts as arrived.", unit="m", above=0
    )
    yaw_goal_tolerance: float = setting(
        0.1, "How near the goal's heading counts as arrived.", unit="rad", above=0
    )
    controller_frequency: float = setting(
        20.0, "How often a command is sent.", unit="Hz", minimum=5, maximum=200
    )
    heading_mode: str = setting(
        "travel",
        "travel faces the way ahead, where the range sensor looks; hold keeps the heading.",
        choices=("travel", "hold"),
    )
    max_path_deviation: float | None = setting(
        None,
        "Farther than this from the path, the robot stops.",
        kind=float,
        unit="m",
        above=0,
        derived="r",
    )
    pose_timeout: float = setting(0.5, "The robot stops on older odometry.", unit="s", above=0)

    @property
    def deviation_limit(self) -> float:
        """The `max_path_deviation` in force, in metres. Even a point robot gets some room."""
        return self.max_path_deviation or max(self.padded_radius, self.xy_goal_tolerance)

    @property
    def leeway(self) -> float:
        """The metres by which a tracking error is judged. Loose limits do not make it larger."""
        return min(self.deviation_limit, max(self.padded_radius, self.max_linear_vel / 5))
