"""`bugbot-astar serve`: a live page on which to draw walls, watch A* think, and drive."""

from __future__ import annotations

import argparse
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bugbot_astar.cli import options, robots
from bugbot_astar.cli.report import DONE, CommandReport, tell
from bugbot_astar.maps.world import World
from bugbot_astar.planning.settings import HEURISTICS, PlannerSettings
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.search.heuristics import TIGHTEST_FORM, Heuristic
from bugbot_astar.simulation.simulation import split_settings
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.editor import with_ends
from bugbot_astar.web.race import Lineup
from bugbot_astar.web.server import PageServer
from bugbot_astar.web.stations import RealStation, RobotStation, SimulatedStation
from bugbot_astar.web.workshop import Workshop

USAGE = "%(prog)s [MAP] [--heuristic FILE.py:NAME] [--robot library] [options]"
_PATIENCE = {"max_planning_time": 10.0}
"""A textbook's search of a building takes far longer than `auto` does."""
_BODY = ("robot_radius", "footprint", "footprint_padding")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    options.add_map(parser, default="arena")
    draggable = "Metres. It can be dragged later."
    options.add_start(parser, draggable)
    parser.add_argument("--goal", nargs=2, type=options.number, metavar=("X", "Y"), help=draggable)
    options.add_heuristic(parser, HEURISTICS)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="Where to listen. The default is this computer alone; 0.0.0.0 is its whole network.",
    )
    parser.add_argument("--port", type=int, default=0, help="The default is any free port.")
    parser.add_argument("--no-open", action="store_true", help="Only print the address.")
    robots.add_settings(parser, "heuristic", "slam")
    # While a command runs, its standard output is sent to standard error.
    parser.set_defaults(picture=None, output=sys.stdout)
    parser.epilog = "Whoever has the printed address can move the robot. Ctrl-C ends it."


def run(arguments: argparse.Namespace) -> CommandReport:
    """Serve until Ctrl-C, which leaves the robot stopped."""
    with serving(arguments) as address, suppress(KeyboardInterrupt):
        print(address, file=arguments.output, flush=True)
        tell("Whoever has this address can use the page. Ctrl-C ends it.")
        if not arguments.no_open:  # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(3600)
    return CommandReport(DONE, {})


@contextmanager
def serving(arguments: argparse.Namespace) -> Iterator[str]:
    """Run the page's server, its searches and its robot. Yields the page's address."""
    given = _PATIENCE | options.given_settings(arguments)
    driver, world = split_settings(given)[0], options.read_world(arguments)
    search, functions = _read_search(arguments, world, driver)
    world = with_ends(_with_given_ends(arguments, world), search)

    with ExitStack() as stack:
        bulletin = Bulletin()
        station = _station(stack, bulletin, world, driver, given)
        workshop = Workshop(bulletin, world, Lineup(world, search, functions), station)
        stack.enter_context(closing(workshop))
        title = f"A* on {Path(arguments.map).name}"
        server = PageServer(title, workshop, arguments.host, arguments.port)
        stack.enter_context(closing(server))
        if station:
            if arguments.start:  # As with `drive`, that says where a real robot stands.
                station.reset()
            station.start()
            stack.enter_context(closing(station))
        yield server.gate.address


def _read_search(
    arguments: argparse.Namespace, world: World, driver: DriverSettings
) -> tuple[PlannerSettings, list[Heuristic]]:
    """The first search. As in `compare`, it shows the route as found, by a textbook's formula."""
    body = {} if driver.is_bugbot else {name: getattr(driver, name) for name in _BODY}
    defaults = {"smooth_path": False, **_PATIENCE, **body, **world.settings}
    search, functions = options.read_search_settings(arguments, **defaults)
    if not arguments.heuristics:
        search = replace(search, heuristic=TIGHTEST_FORM[search.connectivity])
    return search, functions


def _with_given_ends(arguments: argparse.Namespace, world: World) -> World:
    start = options.read_pose(arguments.start, "--start")
    goal = options.read_pose(arguments.goal, "--goal")
    return replace(world, start=start or world.start, goal=goal[:2] if goal else world.goal)


def _station(
    stack: ExitStack,
    bulletin: Bulletin,
    world: World,
    driver: DriverSettings,
    given: dict[str, Any],
) -> RobotStation | None:
    if driver.robot == "simulated":
        return SimulatedStation(bulletin, world, given) if world.drivable else None
    if driver.robot != "library":
        raise ValueError(f"robot: {driver.robot} needs ROS 2. Launch it with web:=true.")
    world.require_drivable()
    return RealStation(bulletin, world, given, stack.enter_context(robots.open_bugbot()))
