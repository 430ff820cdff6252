"""What `drive`, `explore` and `serve` share: a robot's flags, and waking a real BugBot."""

from __future__ import annotations

import argparse
from contextlib import closing

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.cli import options
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.robots.library import LibraryRobot
from bugbot_astar.robots.protocol import RobotError
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.settings import Settings

_GROUPS: dict[str, type[Settings]] = {
    "the robot": DriverSettings,
    "driving": DriveSettings,
    "planning": PlannerSettings,
    "obstacles, localizing and waiting": AutopilotSettings,
}
_NOT_FLAGS = ("start", "world", "scan_topic", "odom_topic")


def add_settings(parser: argparse.ArgumentParser, *without: str) -> None:
    """Declare a flag for each setting of a robot and its pilot, but for those named."""
    options.add_settings(parser, _GROUPS, without=(*_NOT_FLAGS, *without))


def open_bugbot() -> closing[LibraryRobot]:
    """Connect to the real BugBot. One that cannot be used counts as bad input."""
    try:
        return closing(LibraryRobot())
    except RobotError as error:
        raise ValueError(str(error)) from error
