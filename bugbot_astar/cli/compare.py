"""`bugbot-astar compare`: what each heuristic and weight buys on one map."""

from __future__ import annotations

import argparse
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.table import Table

from bugbot_astar.cli import options
from bugbot_astar.cli.lesson import fits_the_lesson
from bugbot_astar.cli.plan import costmap_of, moved_goal, no_path
from bugbot_astar.cli.report import DONE, Report, failure, new_table, progress
from bugbot_astar.cli.trials import TABLE_HEURISTICS, Trial, line_up, run_compiled, run_plain
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.router import proven_bound
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.status import Reason
from bugbot_astar.views.words import count

WEIGHTS = (1.5, 3.0)
PATIENCE = 60.0
"""Seconds for each search. Waiting for the slow ones is the point of a comparison."""

Row = dict[str, Any]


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
    options.add_settings(parser, {"planning": PlannerSettings}, without={"weight"})
    parser.epilog = (
        "Here --heuristic guides the weighted and greedy searches, --algorithm keeps only that "
        f"kind beside Dijkstra's, --max-planning-time is {PATIENCE:g} s and smoothing is off."
    )


def run(arguments: argparse.Namespace) -> Report:
    """Run every search from the same start to the same goals."""
    world = options.read_world(arguments)
    # Unsmoothed, so that each picture shows the route whose cost is in the table.
    defaults = {"max_planning_time": PATIENCE, "smooth_path": False, **world.settings}
    base = options.read_settings(PlannerSettings, arguments, **defaults)
    start, goals = options.read_ends(arguments, world)
    start = start[:2]
    is_lesson = arguments.map == "lesson" and fits_the_lesson(base)
    searches = [
        settings
        for settings in dict.fromkeys(line_up(base, arguments.weights or WEIGHTS, not is_lesson))
        if arguments.algorithm is None or settings.algorithm in ("dijkstra", arguments.algorithm)
    ]
    trials, rows = [], []
    with closing(Planner(world.grid, searches[0])) as planner, progress() as bar:
        for settings in bar.track(searches, description="Searching"):
            planner.configure(settings)
            try:
                trial = (run_plain if is_lesson else run_compiled)(planner, start, goals)
            except PlanningError as error:
                return no_path(error, planner, start, goals)
            rows.append(_row(trial))
            # Only a picture needs the expanded cells, and a huge map has millions.
            kept = trial.expansions if arguments.picture else trial.expansions[:0].copy()
            trials.append(replace(trial, expansions=kept))

    best = min(trials, key=lambda trial: trial.cost)
    if math.isinf(best.cost):
        message = f"No search finished in {base.max_planning_time:g} s: raise max_planning_time."
        return failure(Reason.TIMEOUT, message)
    is_proven = any(row["bound"] == 1 and math.isfinite(row["cost"]) for row in rows)
    for row in rows:
        row["excess"] = row["cost"] / best.cost - 1 if best.cost else 0.0

    def draw(file: Path) -> None:
        from bugbot_astar.views.search_pictures import Panel, draw_searches

        panels = [
            Panel(trial.name, _caption(row, is_lesson), trial.expansions, trial.points)
            for trial, row in zip(trials, rows, strict=True)
        ]
        draw_searches(file, costmap_of(planner), panels, start, goals)

    optimum = best.cost if is_proven else None
    return Report(
        DONE,
        {"optimum": optimum, "goal_offset": best.goal_offset, "searches": rows},
        "\n".join(["", *_notes(rows, is_lesson, is_proven), *moved_goal(best.goal_offset)]),
        draw,
        _table(rows, is_lesson),
    )


def _row(trial: Trial) -> Row:
    return {
        "name": trial.name,
        "algorithm": trial.settings.algorithm,
        "heuristic": trial.settings.heuristic,
        "weight": trial.settings.weight,
        "cost": trial.cost,
        "bound": proven_bound(trial.settings),
        "expanded": len(trial.expansions),
        "seconds": trial.seconds,
        "admissible": trial.admissible,
        "consistent": trial.consistent,
    }


def _cost(row: Row, is_lesson: bool) -> str:
    if math.isinf(row["cost"]):
        return "timeout"
    return f"{row['cost'] * 100:.1f} cm" if is_lesson else f"{row['cost']:.2f} m"


def _caption(row: Row, is_lesson: bool) -> str:
    excess = f" (+{row['excess']:.1%})" if 0.0005 <= row["excess"] < math.inf else ""
    return f"{count(row['expanded'], 'cell')}, {_cost(row, is_lesson)}{excess}"


def _table(rows: list[Row], is_lesson: bool) -> Table:
    table = new_table(
        "Search", "Cost", "Excess", "Bound", "Expanded", "Time", "Admissible", "Consistent"
    )
    for row in rows:
        table.add_row(
            row["name"],
            _cost(row, is_lesson),
            f"{row['excess']:.1%}" if math.isfinite(row["excess"]) else "",
            f"{row['bound']:.3g}" if math.isfinite(row["bound"]) else "none",
            str(row["expanded"]),
            f"{row['seconds'] * 1000:.1f} ms" if row["seconds"] < 1 else f"{row['seconds']:.2f} s",
            *("yes" if row[quality] else "no" for quality in ("admissible", "consistent")),
        )
    return table


def _notes(rows: list[Row], is_lesson: bool, is_proven: bool) -> list[str]:
    notes = [
        f"Excess is the cost above the {'optimum' if is_proven else 'best here'}, and bound the "
        "worst ratio that is proven.",
        "A weighted search is admissible and consistent if w times its heuristic is.",
    ]
    if is_lesson:
        notes.append("These are the lesson's own searches, run in plain Python by best_first.")
    else:
        notes.append("Cost is length, weighted by nearness to obstacles, before smoothing.")
    if any(row["heuristic"] in TABLE_HEURISTICS for row in rows):
        notes.append("landmarks and auto use tables, whose building, once a map, is not timed.")
    return notes
