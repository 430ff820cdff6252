"""`bugbot-astar plan`: one path."""

from __future__ import annotations

import argparse
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bugbot_astar.cli import options
from bugbot_astar.cli.report import DONE, CommandReport, failure
from bugbot_astar.maps.world import World
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.heuristics import TIGHTEST_FORM
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import Point, Trial
from bugbot_astar.views import captions, trace
from bugbot_astar.views.notebook import save_comparison

_FIGURES = ("length", "cost", "bound", "expanded", "reexpanded", "goal_offset", "goal_index")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    options.add_search_arguments(parser)
    parser.add_argument(
        "--trace", action="store_true", help="Print each step: g, h, f, parents and the open list."
    )
    options.add_settings(parser, {"planning": PlannerSettings}, without={"heuristic"})
    parser.epilog = "With --trace or an .html picture, the heuristic defaults to a plain formula."


def run(arguments: argparse.Namespace) -> CommandReport:
    """Plan from the start to the cheapest goal."""
    world = options.read_world(arguments)
    settings, _ = options.read_search_settings(arguments, **world.settings)
    is_page = arguments.picture and arguments.picture.suffix.lower() == ".html"
    if (arguments.trace or is_page) and not arguments.heuristics:
        # auto's jumps and batches are not the textbook's steps.
        formula, is_car = TIGHTEST_FORM[settings.connectivity], settings.uses_hybrid_astar
        settings = replace(settings, heuristic="landmarks" if is_car else formula)
    record = arguments.trace or bool(arguments.picture)
    search = options.set_up_searches(arguments, world, settings, record)
    trial = search.run(settings)

    draw = partial(save_comparison, comparison=search, map_name=Path(arguments.map).name)
    if trial.plan:
        fields: dict[str, Any] = {name: getattr(trial.plan, name) for name in _FIGURES}
        fields["points"] = trial.plan.points.tolist()
        if settings.has_headings:
            headings = trial.plan.headings
            fields["headings"] = None if headings is None else headings.tolist()
        report = CommandReport(DONE, fields, _describe(trial, trial.plan, len(search.goals)), draw)
    else:
        assert trial.error
        report = failure(trial.error.reason, trial.error.message, draw)
    if not (arguments.trace and trial.record):
        return report
    if arguments.json:
        return report._replace(fields=report.fields | {"trace": list(trace.steps(trial))})
    lines = trace.lines(trial, captions.CostUnit.of(search))
    return report._replace(text="\n".join([*lines, report.text]))


def no_path(
    error: PlanningError, planner: Planner, start: Point, goals: Sequence[Point]
) -> CommandReport:
    """Report a failure, with a picture in which the cause can be seen."""

    def draw(file: Path) -> None:
        search = Comparison(World(planner.grid, planner.grid), planner.settings, start, goals)
        search.trials = [replace(search.run(planner.settings), plan=None, error=error)]
        save_comparison(file, search)

    return failure(error.reason, error.message, draw)


def moved_goal(offset: float) -> list[str]:
    """A line that says how many metres the goal was moved, if it was."""
    return (
        [f"The goal was too near an obstacle, and was moved by {offset:.3f} m."] if offset else []
    )


def _describe(trial: Trial, plan: Plan, goals: int) -> str:
    (x, y), (end_x, end_y) = plan.points[[0, -1]]
    which = f", goal {plan.goal_index + 1} of {goals}" if goals > 1 else ""
    promise = {1: "the optimum", math.inf: "with no proven bound"}.get(
        plan.bound, f"at most {plan.bound:.4g} times the optimum"
    )
    lines = [
        f"A path of {plan.length:.3f} m from ({x:g}, {y:g}) to ({end_x:g}, {end_y:g}){which}, "
        f"through {len(plan.points):,} points.",
        f"Cost {plan.cost:.3f}, {promise}.",
        f"{trial.name}: {captions.work(trial)}, in {trial.seconds * 1000:,.1f} ms.",
    ]
    return "\n".join(lines + moved_goal(plan.goal_offset))
