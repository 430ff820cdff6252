"""What `map` and `replay` share: a recording, and an Autopilot to play it to."""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from typing import Any

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.cli import options
from bugbot_astar.cli.report import progress
from bugbot_astar.interop.bag_files import KINDS
from bugbot_astar.interop.recording import Recording, read_recording
from bugbot_astar.maps.grid import GridMap

USUAL_BASE = {"robot": "cmd_vel", "motion_model": "diff", "robot_radius": 0.17, "max_linear_vel": 1}
"""A recording does not say what the robot was like, and little here depends on it."""
BODY = "robot_radius", "footprint", "motion_model"
_POSE: dict[str, Any] = {"nargs": 3, "type": options.number, "metavar": ("X", "Y", "DEG")}


def add_bag(parser: argparse.ArgumentParser) -> None:
    """Declare BAG, and the options that say what to take from it."""
    parser.add_argument("bag", metavar="BAG", help=f"The recording: {KINDS}.")
    group = parser.add_argument_group("what is otherwise found in the recording")
    group.add_argument("--scan-topic", default="", metavar="TOPIC", help="The LaserScan topic.")
    group.add_argument(
        "--odom-topic", default="", metavar="TOPIC", help="An Odometry topic, in place of TF."
    )
    group.add_argument(
        "--mount",
        help="Where the lidar is on the robot: metres ahead and to the left, and its heading.",
        **_POSE,
    )


def add_start(parser: argparse.ArgumentParser, help: str) -> None:
    """Declare --start, which here needs its heading."""
    parser.add_argument("--start", help=help, **_POSE)


def add_settings(parser: argparse.ArgumentParser, *others: str) -> None:
    """Declare the flags for the robot's body, and for the settings of these `others` names."""
    unused = {each.name for each in AutopilotSettings.describe()} - {*BODY, *others}
    options.add_settings(parser, {"the robot": AutopilotSettings}, without=unused)
    parser.epilog = "Unless it is told otherwise, it takes the robot for a diff base 34 cm wide."


def make_pilot(arguments: argparse.Namespace, grid: GridMap | None, **settings: Any) -> Autopilot:
    """An Autopilot for the recorded robot, placed at --start if that is given."""
    chosen: dict[str, Any] = USUAL_BASE | settings | options.given_settings(arguments)
    pilot = Autopilot(grid, **chosen)
    if start := options.read_pose(arguments.start, "--start"):
        pilot.set_pose(start)
    return pilot


def read_bag(arguments: argparse.Namespace) -> Recording:
    """Read BAG, with a progress bar."""
    topics = arguments.scan_topic, arguments.odom_topic
    mount = options.read_pose(arguments.mount, "--mount")
    with progress() as bar:
        task = bar.add_task("Reading", total=1)
        return read_recording(
            arguments.bag, *topics, mount, lambda share: bar.update(task, completed=share)
        )


def play(recording: Recording, pilot: Autopilot, doing: str) -> Iterator[int]:
    """`Recording.play`, with a progress bar."""
    with progress() as bar:
        task = bar.add_task(doing, total=len(recording.scans))
        for index in recording.play(pilot):
            yield index
            bar.advance(task)


def describe(recording: Recording, pilot: Autopilot) -> tuple[dict[str, Any], list[str]]:
    """What was used of a recording, and all that is wrong with it: for --json, and for people."""
    x, y, yaw = recording.mount
    notes = [*recording.notes, *pilot.sensor_notes]
    fields = {
        "scan_topic": recording.scan_topic,
        "scans": len(recording.scans),
        "duration": recording.duration,
        "odometry": recording.odometry_source,
        "mount": list(recording.mount),
        "notes": notes,
    }
    beams, reach = len(recording.scans[0].ranges), recording.scans[0].range_max
    degrees = round(math.degrees(yaw))
    degrees = 180 if degrees == -180 else degrees
    lines = [
        f"Scans:     {len(recording.scans):,} in {recording.duration:.0f} s on "
        f"{recording.scan_topic!r}, of {beams:,} beams that reach {reach:.3g} m",
        f"Odometry:  {recording.odometry_source}",
        f"Mount:     x = {x:.3f} m, y = {y:.3f} m, facing {degrees} degrees",
        *(f"Note:      {note}" for note in notes),
    ]
    return fields, lines
