"""The facts about a robot's drive, and how it is to follow a path."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from bugbot_astar.models.motion import MotionSettings
from bugbot_astar.settings import setting

S = TypeVar("S", bound="BaseSettings")

BUGBOT_SQUARE = ((0.06, 0.06), (-0.06, 0.06), (-0.06, -0.06), (0.06, -0.06))
BASE_DEFAULTS = {"footprint_padding": 0.05, "xy_goal_tolerance": 0.1, "drift_tolerance": 0.12}
"""For any base but a BugBot: they are larger, and so are their localizers' errors."""
SMALLEST_SCALE = 0.02
"""Metres. Even a robot of no size cannot sense or steer more finely."""


@dataclass(frozen=True, kw_only=True)
class BaseSettings(MotionSettings):
    """What the robot is and may do, which the autopilot and the driver must agree on."""

    robot: str = setting(
        "simulated",
        "library is a real BugBot; cmd_vel is any other base.",
        choices=("simulated", "library", "cmd_vel"),
    )
    simulated_robot: str = setting(
        "bugbot", "What robot: simulated stands for.", choices=("bugbot", "lidar_base")
    )
    max_linear_vel: float = setting(0.15, "The top speed.", unit="m/s", minimum=0.001, maximum=100)
    max_angular_vel: float = setting(
        1.5, "The top rate of turn.", unit="rad/s", minimum=0.01, maximum=100
    )
    acceleration_time: float = setting(
        0.5,
        "The time from rest to either top speed, and back to rest.",
        unit="s",
        above=0,
        maximum=10,
    )
    controller_frequency: float = setting(
        20.0, "How often a command is sent.", unit="Hz", minimum=5, maximum=200
    )
    command_timeout: float = setting(
        0.3, "The driver stops on an older command.", unit="s", above=0, maximum=10
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.robot == "library" and not self.motion.turns_on_spot:
            raise ValueError(
                "robot: library is a BugBot, which has no steering. A car is robot: cmd_vel."
            )
        if self.command_timeout <= 1 / self.controller_frequency:
            raise ValueError(
                f"command_timeout ({self.command_timeout:g} s) would stop the robot between two "
                f"commands at controller_frequency ({self.controller_frequency:g} Hz). Raise one."
            )

    @classmethod
    def for_robot(cls: type[S], **given: Any) -> S:
        """The settings that were `given`, and for the rest the defaults that suit that robot."""
        names = {declared.name for declared in cls.describe()}
        if unknown := sorted(given.keys() - names):
            raise ValueError(f"There is no setting called {' or '.join(unknown)}.")
        defaults: dict[str, Any] = {}
        if not cls(**given).is_bugbot:
            defaults = {name: value for name, value in BASE_DEFAULTS.items() if name in names}
        elif "robot_radius" not in given and not given.get("footprint"):
            given = given | {"footprint": BUGBOT_SQUARE}
        return cls(**defaults | given)

    @property
    def is_bugbot(self) -> bool:
        """Whether the drive takes power, as a BugBot's does, and not a velocity."""
        simulated = self.robot == "simulated" and self.simulated_robot == "bugbot"
        return (simulated and self.motion.turns_on_spot) or self.robot == "library"

    @cached_property
    def scale(self) -> float:
        """The metres by which distances round the robot are judged: r, but never nothing."""
        return max(self.padded_radius, SMALLEST_SCALE)


@dataclass(frozen=True, kw_only=True)
class DriveSettings(BaseSettings):
    """How to follow a path. r is the body's outer radius + `footprint_padding`."""

    xy_goal_tolerance: float = setting(
        0.02, "How near the goal counts as arrived.", unit="m", above=0
    )
    yaw_goal_tolerance: float = setting(
        0.1, "How near the goal's heading counts as arrived.", unit="rad", above=0
    )
    heading_mode: str = setting(
        "travel",
        "travel faces the way ahead, where the range sensor looks; hold keeps the heading.",
        choices=("travel", "hold"),
    )
    max_path_deviation: float | None = setting(
        None,
        "Farther than this from the path, the robot takes a new one or stops.",
        kind=float,
        unit="m",
        above=0,
        derived="r",
    )
    pose_timeout: float = setting(0.5, "The robot stops on older odometry.", unit="s", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.heading_mode == "hold" and self.motion.moves_sideways and self.max_reverse_vel == 0:
            raise ValueError(
                "With heading_mode hold the robot reaches a goal behind it backwards, which "
                "max_reverse_vel 0 forbids. Change one."
            )

    @property
    def deviation_limit(self) -> float:
        """The `max_path_deviation` in force, in metres. Even a point robot gets some room."""
        return self.max_path_deviation or max(self.padded_radius, self.xy_goal_tolerance)
