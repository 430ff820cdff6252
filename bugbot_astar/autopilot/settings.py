"""Every setting of the autopilot, as one flat group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

from bugbot_astar.autopilot.docking.settings import DockSettings
from bugbot_astar.control.collision_monitor import MonitorSettings
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.mapping.settings import MappingSettings
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.settings import Settings, setting

S = TypeVar("S", bound="AutopilotSettings")


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Settings):
    """What a task waits for, and for how long."""

    odom_topic: str = setting("odom", "The Odometry topic.")
    input_timeout: float = setting(
        5.0, "How long a task waits for an input that is missing.", unit="s", minimum=0
    )
    retry_timeout: float = setting(
        10.0, "How long a blocked task waits before it fails.", unit="s", minimum=0
    )
    node_timeout: float = setting(
        1.5,
        "The robot stops and waits when the driver is silent for this long.",
        unit="s",
        minimum=1,
    )
    max_rotational_vel: float | None = setting(
        None,
        "The top rate of turn in spin.",
        kind=float,
        unit="rad/s",
        minimum=0.01,
        derived="max_angular_vel",
    )
    max_path_reverse_vel: float | None = setting(
        None,
        "The top speed backwards along a path. At 0 the robot reverses only out of a trap or a "
        "dock, or when told to.",
        kind=float,
        unit="m/s",
        minimum=0,
        derived="max_reverse_vel",
    )
    waypoint_pause: float = setting(
        0.0, "How long visit stays at each waypoint that it reaches.", unit="s", minimum=0
    )
    stop_on_failure: bool = setting(False, "visit ends at the first waypoint that it misses.")


@dataclass(frozen=True, kw_only=True)
class AutopilotSettings(
    DockSettings,
    MonitorSettings,
    TaskSettings,
    PerceptionSettings,
    DriveSettings,
    PlannerSettings,
    MappingSettings,
):
    """Make one with `for_robot`, which chooses the defaults that depend on the robot."""

    def check_can_explore(self) -> None:
        """Raise a ValueError that names what is missing, if a robot like this cannot explore."""
        if not self.slam:
            raise ValueError("Exploring builds a map, so it needs slam: set that to true.")
        if not self.use_scan:
            raise ValueError("Exploring needs a range sensor: set use_scan to true.")
        if self.robot == "library" and not self.explore_bounds.strip():
            raise ValueError(
                "Nothing tells a BugBot where a mat or a table ends. Set explore_bounds to the "
                "rectangle that it must stay in, 'X Y WIDTH HEIGHT' in metres, or to 'walls' if "
                "walls go all round."
            )

    @classmethod
    def for_robot(cls: type[S], **given: Any) -> S:
        """A robot that makes its own map plans through the unknown, unless it is told not to."""
        defaults = {"allow_unknown": True} if given.get("slam") is True else {}
        return super().for_robot(**defaults | given)
