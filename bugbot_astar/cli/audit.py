"""`bugbot-astar audit`: whether a heuristic is admissible and consistent on one map."""

from __future__ import annotations

import argparse
from functools import partial

from bugbot_astar.cli import options
from bugbot_astar.cli.report import DONE, NOT_DONE, CommandReport
from bugbot_astar.planning.audit import audit
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.heuristics import CLOSED_FORMS
from bugbot_astar.views.notebook import draw

USAGE = "%(prog)s MAP --heuristic NAME|FILE.py:NAME [--goal X Y] [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    options.add_map(parser)
    options.add_heuristic(parser, list(CLOSED_FORMS), required=True)
    parser.add_argument(
        "--goal",
        nargs=2,
        type=options.number,
        metavar=("X", "Y"),
        help="Metres. The default is the map's own.",
    )
    options.add_outputs(parser, (*options.STILL_PICTURES, ".html"))
    unused = {"heuristic", "weight", "algorithm", "smooth_path", "max_planning_time", "speed_mask"}
    options.add_settings(parser, {"the costs": PlannerSettings}, without=unused)
    parser.epilog = "The exit status is 1 unless the heuristic is admissible and consistent."


def run(arguments: argparse.Namespace) -> CommandReport:
    """Compare the estimate with the true cost at every cell that can reach the goal."""
    world = options.read_world(arguments)
    if len(arguments.heuristics) > 1:
        raise ValueError("Audit one --heuristic at a time.")
    settings, _ = options.read_search_settings(arguments, **world.settings)
    if not (goal := arguments.goal or world.goal):
        raise ValueError("This map needs --goal X Y, in metres.")
    found = audit(Planner(world.grid, settings, background=False), settings.heuristic, goal)
    share = f"On average it estimates {found.tightness:.0%} of the true cost."
    names = ("admissible", "consistent", "cell", "message", "tightness")
    return CommandReport(
        DONE if found.consistent else NOT_DONE,
        {name: getattr(found, name) for name in names},
        f"{found.message}\n{share}",
        partial(draw, found),
    )
