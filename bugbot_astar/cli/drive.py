"""`bugbot-astar drive`: one trip by a real or a simulated robot, or many simulated ones."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.loop import ControlLoop
from bugbot_astar.autopilot.task import Goal
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.cli import options, robots
from bugbot_astar.cli.plan import no_path
from bugbot_astar.cli.report import CommandReport, failure, progress, tell
from bugbot_astar.cli.trip_reports import (
    ANIMATIONS,
    GoalChoice,
    RunStatistics,
    draw_trip,
    report_trip,
)
from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.maps.grid import UNKNOWN, GridMap
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.simulation.runs import on_every_core
from bugbot_astar.simulation.simulation import Simulation, split_settings

NO_MAP = "none"
MAX_RUNS = 100_000


@dataclass(frozen=True)
class DriveRequest:
    """All that one trip needs, in metres and radians."""

    mapped: World | None
    world: World | None
    start: Pose
    goals: Sequence[Goal]
    stops_at_each: bool
    settings: dict[str, Any]

    def begin(self, pilot: Autopilot) -> None:
        if len(self.goals) == 1:
            pilot.go_to(self.goals[0])
        else:
            (pilot.visit if self.stops_at_each else pilot.go_through)(self.goals)

    def simulate(self, seed: int) -> Trip:
        settings: dict[str, Any] = self.settings | {"seed": seed}
        simulation = Simulation(self.mapped, self.start, world=self.world, **settings)
        self.begin(simulation.pilot)
        return simulation.run()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.epilog = (
        "Some defaults depend on the robot. A BugBot is the makers' 12 cm square unless it is "
        "given a radius or a footprint, and a lidar base has wider padding and tolerances."
    )
    options.add_map(parser, default="arena")
    waypoints = parser.add_mutually_exclusive_group()
    options.add_start(
        parser, "Metres, and degrees anticlockwise from +x. The default is the map's own."
    )
    pose: dict[str, Any] = options.PLACE | {"action": "append"}
    parser.add_argument(
        "--goal",
        help="Likewise. With no heading, any will do. Repeat it for the cheapest of many.",
        **pose,
    )
    waypoints.add_argument("--through", help="Pass here on the way. Repeat it for more.", **pose)
    waypoints.add_argument(
        "--visit", help="Stop here. Repeat it for a patrol, which needs no --goal.", **pose
    )
    parser.add_argument(
        "--runs", type=int, metavar="N", help="Drive N simulated robots, and report the spread."
    )
    parser.add_argument(
        "--world",
        metavar="MAP",
        help=f"What the simulator drives in, if not MAP. With '{NO_MAP}' as MAP, the robot has no "
        "map, and finds its way by its sensor.",
    )
    options.add_outputs(parser, (*options.STILL_PICTURES, *ANIMATIONS))
    robots.add_settings(parser)


def run(arguments: argparse.Namespace) -> CommandReport:
    """Drive to the goal. Whatever ends the trip, Ctrl-C included, leaves the robot stopped."""
    given = options.given_settings(arguments)
    driver, piloting = split_settings(given)
    _check_options(arguments, driver)
    mapped, world = _read_worlds(arguments, driver)
    start, waypoints, goals = _read_route(arguments, mapped or world)

    # A real robot cannot wait for a plan, or while a loop is closed.
    workers = ThreadPoolExecutor(2) if driver.robot == "library" else None
    pilot = Autopilot(mapped.grid if mapped else None, executor=workers, **piloting)
    origin = waypoints[-1] if waypoints and len(goals) > 1 else start
    chosen = min(range(len(goals)), key=lambda index: math.dist(origin[:2], goals[index][:2]))
    if mapped and (len(goals) > 1 or not arguments.visit):  # Before any robot is woken.
        planner = pilot.with_planner(lambda planner: planner).result()
        try:
            chosen = planner.plan_to_nearest(origin, goals).goal_index
        except PlanningError as error:
            if _is_animated(arguments):
                return _refused_trip(error, pilot, start, goals)
            return no_path(error, planner, origin[:2], [goal[:2] for goal in goals])
    choice = GoalChoice(chosen, len(goals))
    request = DriveRequest(
        mapped, world, start, [*waypoints, goals[chosen]], bool(arguments.visit), given
    )

    if arguments.runs is not None:
        return _drive_many(request, range(driver.seed, driver.seed + arguments.runs), choice)
    try:
        if driver.robot == "simulated":
            return report_trip(request.simulate(driver.seed), choice)
        _confirm_placement(start, is_given=bool(arguments.start) or not mapped)
        with robots.open_bugbot() as robot:
            pilot.set_pose(start)
            request.begin(pilot)
            return report_trip(ControlLoop(pilot, robot).run(), choice)
    except KeyboardInterrupt:
        return failure("CANCELLED", "Interrupted; the robot is stopped.")


def _check_options(arguments: argparse.Namespace, driver: DriverSettings) -> None:
    if driver.robot == "cmd_vel":
        raise ValueError(
            "robot: cmd_vel needs ROS 2. Use navigation.launch.py, or rehearse here with "
            "--simulated-robot lidar_base."
        )
    if arguments.runs is None:
        return
    if arguments.runs < 1 or driver.robot != "simulated":
        raise ValueError("--runs must be at least 1, and is only for the simulated robot.")
    if arguments.runs > MAX_RUNS:
        raise ValueError(
            f"--runs must be at most {MAX_RUNS:,}, which takes hours; a few hundred show the "
            "spread."
        )
    if _is_animated(arguments):
        raise ValueError("An animation is of one trip: leave out --runs, or draw a .png.")


def _is_animated(arguments: argparse.Namespace) -> bool:
    return bool(arguments.picture) and arguments.picture.suffix.lower() in ANIMATIONS


def _read_worlds(
    arguments: argparse.Namespace, driver: DriverSettings
) -> tuple[World | None, World | None]:
    """The robot's map, and what the simulator drives in where that is something else."""
    if arguments.map == NO_MAP:
        if driver.robot != "simulated":
            return None, None
        return None, load_world(arguments.world or "arena", arguments.size)
    mapped = options.read_world(arguments)
    mapped.require_drivable()
    if not arguments.world:
        return mapped, None
    is_alike = Path(arguments.world).suffix == Path(arguments.map).suffix
    return mapped, load_world(arguments.world, arguments.size if is_alike else None)


def _read_route(
    arguments: argparse.Namespace, world: World | None
) -> tuple[Pose, list[Goal], list[Goal]]:
    """The start, the waypoints in order, and the goals to choose from."""
    flag = "--visit" if arguments.visit else "--through"
    given = arguments.visit or arguments.through or []
    waypoints: list[Goal] = [options.read_place(each, flag) for each in given]
    goals = arguments.goal
    if arguments.visit and not goals:  # A patrol ends at its last stop.
        waypoints, goals = waypoints[:-1], given[-1:]
    if not world:  # A real robot with no map stands at the origin, unless it is told otherwise.
        unknown = GridMap([[UNKNOWN]], 1.0)
        world = World(unknown, unknown, start=ORIGIN)
    start, ends = options.read_ends(arguments.start, goals, world)
    return Pose(*start), waypoints, [tuple(end) for end in ends]


def _refused_trip(
    error: PlanningError, pilot: Autopilot, start: Pose, goals: list[Goal]
) -> CommandReport:
    """The failure, with an animation of a robot that stays on its start."""
    here, scene = np.array([start]), (pilot.settings.body, pilot.grid, pilot.zones, goals)
    still = Trip(error.reason, error.message, *scene, poses=here, believed=here)
    return failure(error.reason, error.message, partial(draw_trip, still))


def _drive_many(request: DriveRequest, seeds: range, choice: GoalChoice) -> CommandReport:
    runs = RunStatistics(len(seeds), choice)
    trips = on_every_core(partial(_one_of_many, request, seeds[0]), seeds)
    with suppress(KeyboardInterrupt), closing(trips):  # The finished runs still count.
        runs.add(seeds[0], next(trips))  # The workers must start before the bar's thread does.
        with progress() as bar:
            for seed in bar.track(seeds[1:], description="Driving"):
                runs.add(seed, next(trips))
    return runs.report()


def _one_of_many(request: DriveRequest, first_seed: int, seed: int) -> Trip:
    """Simulate one seed. Only the first brings its maps back from the worker, for the picture."""
    trip = request.simulate(seed)
    return trip if seed == first_seed else replace(trip, grid=None, moments=())


def _confirm_placement(start: Pose, is_given: bool) -> None:
    """Have the user confirm that a real robot stands at its start, before it moves."""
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
