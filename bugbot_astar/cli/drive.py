"""`bugbot-astar drive`: plan, then drive one robot, or many simulated ones."""

from __future__ import annotations

import argparse
import math
import sys
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from bugbot_astar.cli import options
from bugbot_astar.cli.plan import no_path
from bugbot_astar.cli.report import Report, failure, progress, tell
from bugbot_astar.cli.trip_reports import Scene, report_runs, report_trip
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.maps.loading import load_world
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.navigation.trip import Trip, run_trip
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.robots import open_robot
from bugbot_astar.robots.protocol import RobotError
from bugbot_astar.robots.settings import DriverSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    pose = partial(parser.add_argument, nargs="+", type=options.number, metavar=("X Y", "DEG"))
    parser.add_argument(
        "map",
        nargs="?",
        default="arena",
        metavar="MAP",
        help=f"{options.MAP_HELP} (default: arena)",
    )
    pose(
        "--start",
        dest="start_at",
        help="Metres, and degrees anticlockwise from +x. The default is the map's own.",
    )
    pose("--goal", action="append", help="Likewise. With no heading, any will do.")
    parser.add_argument(
        "--runs", type=int, metavar="N", help="Drive N simulated robots, and report the spread."
    )
    parser.add_argument("--world", metavar="MAP", help="What the simulator drives in, if not MAP.")
    options.add_outputs(parser, options.STILL_PICTURES)
    groups = {
        "planning": PlannerSettings,
        "driving": DriveSettings,
        "obstacles and waiting": NavigationSettings,
        "the robot": DriverSettings,
    }
    options.add_settings(parser, groups, without={"start", "world"})


def run(arguments: argparse.Namespace) -> Report:
    """Drive to the goal. Whatever ends the trip, Ctrl-C included, leaves the robot stopped."""
    mapped = load_world(arguments.map)
    mapped.require_drivable()
    world = load_world(arguments.world) if arguments.world else mapped
    (x, y, *heading), goals = options.read_ends(arguments, mapped)
    start = Pose(x, y, _yaw(heading) or 0.0)
    driver = options.read_settings(DriverSettings, arguments)
    driving = options.read_settings(DriveSettings, arguments)
    navigation = options.read_settings(NavigationSettings, arguments)
    if arguments.runs is not None and (arguments.runs < 1 or driver.robot != "simulated"):
        raise ValueError("--runs must be at least 1, and is only for the simulated robot.")

    with closing(
        Planner(mapped.grid, options.read_settings(PlannerSettings, arguments))
    ) as planner:
        if planner.settings.heuristic == "landmarks":
            planner.prepare()
        points = [goal[:2] for goal in goals]
        try:  # before any robot is woken
            plan = planner.plan_to_nearest((x, y), points)
        except PlanningError as error:
            return no_path(error, planner, (x, y), points)
        goal = goals[plan.goal_index]
        scene = Scene(mapped.grid, world.true_grid, [x, y], goal[:2], driver.robot_radius)

        def drive(seed: int) -> Trip:
            with closing(open_robot(replace(driver, seed=seed), world, start)) as robot:
                return run_trip(
                    planner,
                    driving,
                    robot,
                    goal[:2],
                    _yaw(goal[2:]),
                    settings=navigation,
                    command_timeout=driver.command_timeout,
                )

        if arguments.runs is not None:
            trips: dict[int, Trip] = {}
            seeds = range(driver.seed, driver.seed + arguments.runs)
            with suppress(KeyboardInterrupt), progress() as bar:  # the finished runs still count
                for seed in bar.track(seeds, description="Driving"):
                    trips[seed] = drive(seed)
            if trips:
                return report_runs(trips, arguments.runs, scene)
            raise KeyboardInterrupt
        try:
            if driver.robot == "library":
                _have_it_placed(start, is_given=bool(arguments.start_at))
            return report_trip(drive(driver.seed), scene, is_simulated=driver.robot == "simulated")
        except RobotError as error:
            return failure("BAD_INPUT", str(error))
        except KeyboardInterrupt:
            return failure("CANCELLED", "Interrupted; the robot is stopped.")


def _yaw(degrees: list[float]) -> float | None:
    return wrap_angle(math.radians(degrees[0])) if degrees else None


def _have_it_placed(start: Pose, is_given: bool) -> None:
    """A real robot reckons from its start, so it moves only once the user has vouched for that."""
    x, y, degrees = start.x, start.y, math.degrees(start.yaw)
    place = f"at x = {x:g} m, y = {y:g} m, facing {degrees:g} degrees anticlockwise from +x"
    if is_given:
        tell(f"Driving a real BugBot, which must stand {place}. Ctrl-C stops it.")
    elif sys.stdin and sys.stdin.isatty():
        tell(f"Place the BugBot {place}, then press Enter. Ctrl-C stops it.")
        if not sys.stdin.readline():
            raise KeyboardInterrupt
    else:
        raise ValueError(
            f"A real BugBot needs its start: place it {place}, and add "
            f"--start {x:g} {y:g} {degrees:g}."
        )
