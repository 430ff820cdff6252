"""Print docs/settings.md, from the settings' own declarations."""

from bugbot_astar.autopilot.docking.settings import DockSettings
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.control.collision_monitor import MonitorSettings
from bugbot_astar.control.settings import BASE_DEFAULTS, BaseSettings, DriveSettings
from bugbot_astar.interop.settings import (
    BaseTopicSettings,
    FrameSettings,
    MapSaverSettings,
    MapSettings,
    Nav2Settings,
    WebSettings,
)
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.settings import Setting, Settings

INTRODUCTION = """\
# Settings

<!-- Written by: python scripts/settings_page.py > docs/settings.md -->

Each setting is a ROS parameter and a launch argument. Those that need no ROS are also
[flags](cli.md), such as `--robot-radius`, and Python keywords.

r is the body's outer radius + `footprint_padding`. A default in italics follows from other
settings; to ask for it, give `None` in Python, or -1 or `auto` under ROS. A BugBot that is driven
has its 12 cm square, unless you give a radius. "Base" means any other robot."""
SECTIONS: dict[str, list[type[Settings]]] = {
    "The robot": [BaseSettings],
    "Planning": [PlannerSettings],
    "Driving": [DriveSettings, MonitorSettings],
    "Docking": [DockSettings],
    "Sensing": [PerceptionSettings],
    "Localizing and waiting": [AutopilotSettings],
    "The driver and the simulator": [DriverSettings],
    "Only under ROS": [
        MapSettings,
        FrameSettings,
        BaseTopicSettings,
        Nav2Settings,
        MapSaverSettings,
        WebSettings,
    ],
}


def takes(setting: Setting) -> str:
    if setting.choices or setting.kind in (str, bool):
        return ", ".join(setting.choices)
    bounds = ("≥", setting.minimum), (">", setting.above), ("≤", setting.maximum)
    return ", ".join(f"{sign} {limit:g}" for sign, limit in bounds if limit is not None)


def row(setting: Setting) -> str:
    if setting.default is None:
        default = f"*{setting.derived}*"
    else:
        default = f"`{str(setting.default).lower()}`" if setting.default != "" else ""
    if setting.name in BASE_DEFAULTS:
        default += f"; base `{BASE_DEFAULTS[setting.name]}`"
    unit = f", {setting.unit}" if setting.unit else ""
    return f"| `{setting.name}`{unit} | {default} | {takes(setting)} | {setting.help} |"


def page() -> str:
    lines, listed = [INTRODUCTION], set[str]()
    for title, groups in SECTIONS.items():
        settings = [each for group in groups for each in group.describe()]
        lines += [
            "",
            f"## {title}",
            "",
            "| Name | Default | Takes | Meaning |",
            "|---|---|---|---|",
        ]
        lines += (row(each) for each in settings if each.name not in listed)
        listed |= {each.name for each in settings}
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
