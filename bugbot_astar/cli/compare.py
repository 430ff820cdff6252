"""`bugbot-astar compare`: what each heuristic and weight buys on one map."""

from __future__ import annotations

import argparse
import math
from functools import partial
from pathlib import Path
from typing import Any

from rich.table import Table

from bugbot_astar.cli import options
from bugbot_astar.cli.plan import moved_goal
from bugbot_astar.cli.report import DONE, CommandReport, failure, new_table, progress
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.teaching.comparison import COMPARISON_SETTINGS, WEIGHTS, Comparison, of_algorithm
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views import captions
from bugbot_astar.views.notebook import save_comparison

_FIGURES = (
    *("name", "heuristic", "length", "cost", "bound"),
    *("expanded", "reexpanded", "seconds", "admissible", "consistent"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    options.add_search_arguments(parser)
    parser.add_argument(
        "--weights",
        "--weight",
        nargs="+",
        action="extend",
        type=options.number,
        metavar="W",
        help=f"The weights to try (default: {' '.join(f'{weight:g}' for weight in WEIGHTS)}).",
    )
    options.add_settings(parser, {"planning": PlannerSettings}, without={"weight", "heuristic"})
    parser.epilog = (
        "Here each --heuristic FILE.py:NAME joins the race, and the last --heuristic guides the "
        "weighted and greedy searches. --algorithm keeps only that kind beside Dijkstra's, "
        f"--max-planning-time is {COMPARISON_SETTINGS['max_planning_time']:g} s "
        "and smoothing is off."
    )


def run(arguments: argparse.Namespace) -> CommandReport:
    """Run every search from the same start to the same goals."""
    world = options.read_world(arguments)
    base, functions = options.read_search_settings(
        arguments, **{**COMPARISON_SETTINGS, **world.settings}
    )
    comparison = options.set_up_searches(arguments, world, base, record=bool(arguments.picture))
    searches = comparison.search_settings(arguments.weights or WEIGHTS, functions)
    draw = partial(save_comparison, comparison=comparison, map_name=Path(arguments.map).name)
    try:
        with progress() as bar:
            for each in bar.track(
                of_algorithm(searches, arguments.algorithm), description="Searching"
            ):
                comparison.run_timed(each)
        comparison.require_a_plan()
    except PlanningError as error:
        return failure(error.reason, error.message, draw)

    offset = comparison.best.plan.goal_offset if comparison.best.plan else 0.0
    rows = [_fields(comparison, trial) for trial in comparison.trials]
    return CommandReport(
        DONE,
        {"optimum": comparison.optimum, "goal_offset": offset, "searches": rows},
        "\n".join(["", *_notes(comparison), *moved_goal(offset)]),
        draw,
        _table(comparison),
    )


def _fields(comparison: Comparison, trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in _FIGURES} | {
        "algorithm": trial.settings.algorithm,
        "weight": trial.settings.weight,
        "excess": comparison.excess(trial),
    }


def _table(comparison: Comparison) -> Table:
    rows = [_row(comparison, trial) for trial in comparison.trials]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    table = new_table(*headings)
    for row in rows:
        table.add_row(*(row[heading] for heading in headings))
    return table


def _row(comparison: Comparison, trial: Trial) -> dict[str, str]:
    unit = captions.CostUnit.of(comparison)
    length, cost, excess = "", "timeout", ""
    if trial.plan:
        length, cost = f"{unit.format_cost(trial.length)} {unit.name}", unit.format_cost(trial.cost)
        excess = f"{comparison.excess(trial):.1%}"
        if comparison.is_lesson:  # where the cost is the length
            length, cost = "", f"{cost} {unit.name}"
    return {
        "Search": trial.name,
        "Length": length,
        "Cost": cost,
        "Excess": excess,
        "Bound": f"{trial.bound:.3g}" if math.isfinite(trial.bound) else "none",
        "Expanded": str(trial.expanded),
        "Again": str(trial.reexpanded or ""),
        "Time": _duration(trial.seconds),
        "Estimate": captions.verdict(trial),
    }


def _duration(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{2 if seconds < 0.001 else 1}f} ms"


def _notes(comparison: Comparison) -> list[str]:
    trials = comparison.trials
    best = "best here" if comparison.optimum is None else "optimum"
    notes = [
        f"Excess is the cost above the {best}, and bound the worst ratio that is proven.",
        "The estimate w·h is consistent, only admissible, or at times too high.",
    ]
    if any(callable(trial.settings.heuristic) for trial in trials):
        notes.append("A function's estimate is audited on this map and for this goal only.")
    if any(trial.reexpanded for trial in trials):
        notes.append("Again counts re-expansions, made when a cheaper route to a cell turns up.")
    has_tables = not comparison.settings.uses_hybrid_astar
    if has_tables and any(trial.heuristic == "landmarks" for trial in trials):
        notes.append("Building the tables that landmarks and auto use, once a map, is not timed.")
    return notes + captions.notes(comparison)
