"""`bugbot-astar explore`: the simulated robot or a real BugBot maps a place by itself."""

from __future__ import annotations

import argparse
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.loop import ControlLoop
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.cli import new_maps, options, robots
from bugbot_astar.cli.report import DONE, NOT_DONE, CommandReport, failure, tell
from bugbot_astar.cli.trip_reports import ANIMATIONS, draw_trip
from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.simulation.simulation import Simulation, split_settings
from bugbot_astar.views.words import count

USAGE = "%(prog)s [WORLD] --save FILE.yaml [--robot library --explore-bounds TEXT] [options]"
PROGRESS_PERIOD = 15.0
"""The robot's seconds between two lines of progress."""
LARGEST_MAT = 36.0
"""A world of more square metres than this is a building, which would take a BugBot hours."""
BUILDING_ROBOT = {
    "simulated_robot": "lidar_base",
    "motion_model": "diff",
    "robot_radius": 0.17,
    "max_linear_vel": 0.5,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "map",
        metavar="WORLD",
        nargs="?",
        help="What the simulated robot explores: any map that drive takes. The default is arena.",
    )
    options.add_size(parser)
    new_maps.add_save(parser)
    options.add_start(
        parser,
        "Where the robot stands, which sets the map's frame. The default is the world's own "
        "start, and 0 0 0 for a real robot.",
    )
    options.add_outputs(parser, (*options.STILL_PICTURES, *ANIMATIONS))
    robots.add_settings(parser, "slam", "use_scan")
    parser.epilog = (
        f"Unless --simulated-robot is given, a world of over {LARGEST_MAT:g} m² is explored by a "
        "diff base 34 cm wide with a lidar, at 0.5 m/s. Ctrl-C stops the robot and saves the map."
    )


def run(arguments: argparse.Namespace) -> CommandReport:
    """Explore and save. However that ends, the robot is stopped and the map so far is saved."""
    given = options.given_settings(arguments) | {"slam": True}
    robot = split_settings(given)[0].robot
    if robot == "cmd_vel":
        raise ValueError(
            "robot: cmd_vel needs ROS 2. Launch navigation.launch.py with slam:=true, or rehearse "
            "here with --simulated-robot lidar_base."
        )
    with ExitStack() as stack:
        is_real = robot == "library"
        loop = _real_loop(arguments, given, stack) if is_real else _simulation(arguments, given)
        trip = _explore(loop)
    if trip.grid is None:
        return failure(trip.reason, trip.message)
    return _report(loop.pilot, trip, new_maps.save(loop.pilot, arguments.save))


def _simulation(arguments: argparse.Namespace, given: dict[str, Any]) -> Simulation:
    world = load_world(arguments.map or "arena", arguments.size)
    if not (start := options.read_pose(arguments.start, "--start") or world.start):
        raise ValueError("This world needs --start X Y, in metres.")
    is_building = world.grid.cells.size * world.grid.resolution**2 > LARGEST_MAT
    if is_building and "simulated_robot" not in given:
        given = BUILDING_ROBOT | given
        if "footprint" in given:
            given["robot_radius"] = 0.0
    simulation = Simulation(None, start, world=world, **given)
    _check_start(simulation.pilot, Pose(*start))
    if simulation.scene.gap(simulation.pilot.settings.body, Pose(*start), 1.0) <= 0:
        raise ValueError("The robot does not fit at its start; give another --start X Y.")
    return simulation


def _real_loop(
    arguments: argparse.Namespace, given: dict[str, Any], stack: ExitStack
) -> ControlLoop:
    if arguments.map:
        raise ValueError("A real robot explores what is round it: leave out WORLD.")
    start = options.read_pose(arguments.start, "--start") or ORIGIN
    workers = stack.enter_context(ThreadPoolExecutor(2))
    pilot = Autopilot(None, executor=workers, **split_settings(given)[1])
    _check_start(pilot, start)  # Before the robot is woken.
    pilot.set_pose(start)
    robot = stack.enter_context(robots.open_bugbot())
    tell(
        f"Exploring with a real BugBot, from x = {start.x:g} m, y = {start.y:g} m, facing "
        f"{math.degrees(start.yaw):g} degrees. Ctrl-C stops it."
    )
    return ControlLoop(pilot, robot)


def _check_start(pilot: Autopilot, start: Pose) -> None:
    pilot.settings.check_can_explore()
    if problem := pilot.settings.why_out_of_bounds(start):
        raise ValueError(problem)


def _explore(loop: ControlLoop) -> Trip:
    due = PROGRESS_PERIOD

    def show_progress() -> None:
        nonlocal due
        if loop.now >= due:
            due += PROGRESS_PERIOD
            tell(f"{loop.now:5.0f} s  {loop.pilot.status.message}")

    loop.pilot.explore()
    try:
        return loop.run(until=show_progress)
    except KeyboardInterrupt:  # The loop has stopped the robot, and ended the task.
        return loop.run()


def _report(pilot: Autopilot, trip: Trip, saved: new_maps.SavedMap) -> CommandReport:
    progress = pilot.task and pilot.task.exploration
    given_up, is_simulated = progress.given_up if progress else 0, trip.touches is not None
    fields = {name: getattr(trip, name) for name in ("arrived", "reason", "message", "duration")}
    fields |= saved.fields | {"given_up": given_up, "travelled": trip.travelled}
    fields |= {"contacts": trip.contacts if is_simulated else None, "trail": trip.trail.tolist()}
    contacts = f", with {count(trip.contacts, 'contact')}" if is_simulated else ""
    lines = [
        f"Mapped {saved.floor} in {trip.duration:.0f} s{' and came home' * trip.arrived}.",
        f"Drove {trip.travelled:.1f} m{contacts}.",
        *[trip.message.removeprefix("Arrived. ")] * bool(given_up and trip.arrived),
        saved.text,
    ]
    return CommandReport(
        DONE if trip.arrived else NOT_DONE,
        fields,
        "\n".join(lines),
        partial(draw_trip, replace(trip, grid=saved.grid)),
        error_text="" if trip.arrived else f"{trip.reason}: {trip.message}",
    )
