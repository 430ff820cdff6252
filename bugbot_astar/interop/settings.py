"""The settings that only make sense under ROS, and their conversion to and from ROS parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.settings import Settings, setting

Group = TypeVar("Group", bound=Settings)
NO_MAP = "none"


@dataclass(frozen=True, kw_only=True)
class MapSettings(Settings):
    """What map_node publishes."""

    map: str = setting("arena", "A map file, or the built-in arena; none drives without a map.")
    frame_id: str = setting("map", "The map's frame.")


@dataclass(frozen=True, kw_only=True)
class FrameSettings(Settings):
    """The robot's frames in TF."""

    odom_frame: str = setting(
        "odom", "The odometry's frame; in the map's own it is trusted as it is."
    )
    base_frame: str = setting("base_link", "The robot's own frame.")


@dataclass(frozen=True, kw_only=True)
class Nav2Settings(Settings):
    """What Nav2's other nodes and tools expect."""

    autostart: bool = setting(True, "Take goals at once, without a lifecycle's start-up.")
    filter_info_topic: str = setting(
        "costmap_filter_info keepout_costmap_filter_info speed_costmap_filter_info",
        "The topics on which Nav2's servers announce keep-out and speed masks.",
    )
    charging_threshold: float = setting(
        0.5, "A current above this on battery_state means that the robot is charging.", unit="A"
    )


@dataclass(frozen=True, kw_only=True)
class MapSaverSettings(Settings):
    """Where the map that the robot builds is kept."""

    save_map: str = setting("", "With slam, a .yaml file to save to each minute, and on exit.")


@dataclass(frozen=True, kw_only=True)
class WebSettings(Settings):
    """Whether and where planner_node serves the live page."""

    web: bool = setting(False, "Serve the live page, and print its address.")
    web_host: str = setting(
        "127.0.0.1", "Where the page listens: this computer alone, or 0.0.0.0 for its network."
    )
    web_port: int = setting(0, "The page's port; 0 is any free one.", minimum=0, maximum=65535)


@dataclass(frozen=True, kw_only=True)
class BaseTopicSettings(Settings):
    """How driver_node reports and commands."""

    odom_frequency: float = setting(
        50.0, "How often the robot is read.", unit="Hz", minimum=10, maximum=200
    )
    cmd_vel_topic: str = setting("cmd_vel", "Where a cmd_vel base takes its velocity.")
    enable_stamped_cmd_vel: bool | None = setting(
        None, "Send TwistStamped, not Twist.", kind=bool, derived="as the base subscribes"
    )


AUTOPILOT_GROUPS = AutopilotSettings, FrameSettings, Nav2Settings, MapSaverSettings, WebSettings
NODE_SETTINGS: dict[str, tuple[type[Settings], ...]] = {
    "map_node": (MapSettings,),
    "planner_node": AUTOPILOT_GROUPS,
    "bridge_node": AUTOPILOT_GROUPS,
    "driver_node": (DriverSettings, FrameSettings, BaseTopicSettings),
}
DECLARED = {
    declared.name: declared
    for groups in NODE_SETTINGS.values()
    for group in groups
    for declared in group.describe()
}
PARAMETER_NAMES = {"use_sim_time", *DECLARED}


def misspelling(name: str) -> str:
    """A sentence if `name` is not a parameter but looks like one, else nothing."""
    if name in PARAMETER_NAMES:
        return ""
    meant = get_close_matches(name.lower(), PARAMETER_NAMES, n=1, cutoff=0.8)
    return f"Unknown parameter {name!r}; did you mean {meant[0]!r}?" if meant else ""


def from_ros(name: str, value: Any) -> Any:
    """A parameter's value as the setting takes it, or a ValueError that says what fits."""
    declared = DECLARED[name]
    if value is None:
        raise ValueError(f"{name} must be {declared.valid_values}.")
    is_derived = value == "auto" or (type(value) in (int, float) and value < 0)
    if declared.default is None and is_derived:
        return None
    if declared.kind is str and not isinstance(value, str | int | float):
        value = as_text(value)  # start:=[0.3, 0.3, 90.0] arrives as a list
    return declared.checked(value)


def to_ros(name: str, value: Any) -> Any:
    """The inverse of `from_ros`. ROS has no None, so a derived default is -1, or auto."""
    if value is None:
        return -1.0 if DECLARED[name].kind is float else "auto"
    return value if isinstance(value, str | int | float) else as_text(value)


def as_text(items: Any) -> str:
    """Names as "a b", and numbers as "[1, 2]", since a parameter cannot be a nested list."""
    if all(isinstance(each, str) for each in items):
        return " ".join(items)
    return str([list(each) if isinstance(each, tuple) else each for each in items])


def topic_names(text: str) -> list[str]:
    """The names in "a", "a, b" or "[a, b]"."""
    return list(dict.fromkeys(text.translate(str.maketrans(",[]'\"", "     ")).split()))


def only_for(group: type[Settings], given: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of `given` that are settings of `group`."""
    return {each.name: given[each.name] for each in group.describe() if each.name in given}


def build(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Make `group` from what the user gave, with the defaults that suit the robot."""
    create = getattr(group, "for_robot", group)
    return create(**only_for(group, given))
