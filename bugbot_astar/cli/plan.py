"""`bugbot-astar plan`: one path."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import numpy as np

from bugbot_astar.cli import options
from bugbot_astar.cli.report import DONE, Draw, Report, failure
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.views.words import count

Point = Sequence[float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    options.add_search_arguments(parser)
    options.add_settings(parser, {"planning": PlannerSettings})


def run(arguments: argparse.Namespace) -> Report:
    """Plan from the start to the cheapest goal."""
    world = options.read_world(arguments)
    settings = options.read_settings(PlannerSettings, arguments, **world.settings)
    start, goals = options.read_ends(arguments, world)
    start = start[:2]
    with closing(Planner(world.grid, settings)) as planner:
        if settings.heuristic == "landmarks":
            planner.prepare()  # on a large map this alone can outlast max_planning_time
        began = time.perf_counter()
        try:
            plan = planner.plan_to_nearest(start, goals)
        except PlanningError as error:
            return no_path(error, planner, start, goals)
        seconds = time.perf_counter() - began

    figures = {
        each.name: getattr(plan, each.name)
        for each in fields(plan)
        if each.name not in ("cells", "grid")
    }
    title, caption = f"A path of {plan.length:.2f} m", f"{count(plan.expanded, 'cell')} expanded"
    return Report(
        DONE,
        figures | {"points": plan.points.tolist()},
        _describe(plan, goals, seconds),
        _drawing(planner, title, caption, start, goals, plan),
    )


def no_path(error: PlanningError, planner: Planner, start: Point, goals: Sequence[Point]) -> Report:
    """A failure, with a picture in which the cause can be seen."""
    draw = _drawing(planner, str(error.reason), error.message, start, goals, None)
    return failure(error.reason, error.message, draw)


def costmap_of(planner: Planner) -> GridMap:
    """The planner's inflated map, in its place in the world."""
    return GridMap(planner.costmap(), planner.grid.resolution, planner.grid.origin, percent=True)


def moved_goal(offset: float) -> list[str]:
    """A line that says how many metres the goal was moved, if it was."""
    return (
        [f"The goal was too near an obstacle, and was moved by {offset:.3f} m."] if offset else []
    )


def _describe(plan: Plan, goals: Sequence[Point], seconds: float) -> str:
    (x, y), (end_x, end_y) = plan.points[[0, -1]]
    which = f", goal {plan.goal_index + 1} of {len(goals)}" if len(goals) > 1 else ""
    promise = {1: "the optimum", math.inf: "with no proven bound"}.get(
        plan.bound, f"at most {plan.bound:.4g} times the optimum"
    )
    lines = [
        f"A path of {plan.length:.3f} m from ({x:g}, {y:g}) to ({end_x:g}, {end_y:g}){which}, "
        f"through {len(plan.points):,} points.",
        f"Cost {plan.cost:.3f}, {promise}; {count(plan.expanded, 'cell')} expanded in "
        f"{seconds * 1000:,.1f} ms.",
    ]
    return "\n".join(lines + moved_goal(plan.goal_offset))


def _drawing(
    planner: Planner,
    title: str,
    caption: str,
    start: Point,
    goals: Sequence[Point],
    plan: Plan | None,
) -> Draw:
    def draw(file: Path) -> None:
        from bugbot_astar.views.search_pictures import Panel, draw_searches

        points = plan.points if plan else np.empty((0, 2))
        panel = Panel(title, caption, planner.expansions(), points)
        draw_searches(file, costmap_of(planner), [panel], start, goals)

    return draw
