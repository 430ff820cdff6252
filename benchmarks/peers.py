"""Time the planner beside semita, pyastar2d and w9-pathfinding, and check every cost.

    python benchmarks/peers.py [FOLDER ...]

With no folder, it generates maps of its own.
"""

import argparse
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyastar2d
import semita
from cases import UNIFORM, Case, cases
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text
from w9_pathfinding.envs import DiagonalMovement, Grid
from w9_pathfinding.pf import AStar

from bugbot_astar import Planner

SLOW_PEER_CELLS = 5_000_000
"""Beyond this only semita runs; the other two would take many minutes."""
OURS = ("ours, no tables", "ours, prepared")
Timings = dict[str, tuple[float, float]]
"""For each planner, the mean seconds a query and the mean ratio of its cost to the optimum."""


def timed(plan: Callable[..., Any], queries: Sequence[Any]) -> tuple[float, list[Any]]:
    """Mean seconds of processor time a query, and the answers. The first query only warms up."""
    plan(*queries[0])
    began = time.process_time()
    answers = [plan(*query) for query in queries[1:]]
    return (time.process_time() - began) / len(answers), answers


def route_cost(case: Case, route: Any) -> float:
    """What a route of (row, column) costs by our rule, in cells."""
    cells = np.asarray(route)
    weights = case.multipliers[cells[:, 0], cells[:, 1]]
    return float((np.hypot(*np.diff(cells, axis=0).T) * (weights[1:] + weights[:-1]) / 2).sum())


def measure(case: Case) -> Timings:
    """Run every planner on one case. Stops the benchmark if a cost of ours is not semita's."""
    # Given booleans, semita uses its jump points.
    grid = case.multipliers > 0 if case.settings is UNIFORM else case.multipliers
    seconds, paths = timed(lambda *query: semita.cheapest_path(grid, *query), case.queries)
    optima = [path.cost for path in paths]
    timings = {"semita": (seconds, 1.0)}

    def note(name: str, seconds: float, routes: list[Any]) -> None:
        timings[name] = seconds, sum(route_cost(case, route) for route in routes) / sum(optima)

    planner = Planner(case.grid, case.settings, background=False)
    for name in OURS:
        seconds, plans = timed(planner.plan, case.points)
        note(name, seconds, [plan.cells for plan in plans])
        for plan, optimum in zip(plans, optima, strict=True):
            for cost in (plan.cost / case.grid.resolution, route_cost(case, plan.cells)):
                if not math.isclose(cost, optimum, rel_tol=1e-5):
                    raise SystemExit(f"{name}: a cost of {cost} where the optimum is {optimum}.")
        planner.prepare()

    if case.multipliers.size <= SLOW_PEER_CELLS:
        weights = np.where(case.multipliers > 0, case.multipliers, np.inf).astype(np.float32)
        note(
            "pyastar2d",
            *timed(lambda *query: pyastar2d.astar_path(weights, *query, True), case.queries),
        )
        # Its points are (x, y), so the transposed grid takes them as (row, column).
        world = Grid(
            np.where(case.multipliers > 0, case.multipliers, -1).T.tolist(),
            diagonal_movement=DiagonalMovement.only_when_no_obstacle,
            diagonal_movement_cost_multiplier=math.sqrt(2),
        )
        note("w9", *timed(AStar(world).find_path, case.queries))
    return timings


def tabulate(results: dict[str, Timings]) -> Table:
    """Milliseconds a query, with each peer's excess cost and our speed against semita's."""
    table = Table("map", "semita", "pyastar2d", "w9", *OURS, caption="ms a query")
    for name, timings in results.items():
        base = timings["semita"][0]
        peers = [
            f"{timings[peer][0] * 1e3:.3g} ({timings[peer][1] - 1:+.1%})" if peer in timings else ""
            for peer in ("pyastar2d", "w9")
        ]
        ours = [f"{timings[each][0] * 1e3:.3g} ({base / timings[each][0]:.1f}x)" for each in OURS]
        table.add_row(Text(name), f"{base * 1e3:.3g}", *peers, *ours)
    ratios = [[each["semita"][0] / each[name][0] for name in OURS] for each in results.values()]
    means = np.exp(np.log(ratios).mean(axis=0))
    table.add_row("geometric mean", "", "", "", *(f"{mean:.1f}x" for mean in means), style="bold")
    return table


def plot(results: dict[str, Timings], file: Path) -> None:
    """One row a map, one mark a planner."""
    figure = Figure((8, 1.4 + 0.35 * len(results)), layout="constrained")
    axes = figure.subplots()
    marks = {"w9": "v", "pyastar2d": "^", "semita": "s", OURS[0]: "D", OURS[1]: "o"}
    for planner, mark in marks.items():
        times = [each.get(planner, (math.nan,))[0] * 1e3 for each in results.values()]
        axes.plot(times, range(len(results)), mark, label=planner)
    axes.set_yticks(range(len(results)), list(results), parse_math=False)
    axes.set(xscale="log", xlabel="milliseconds a query", ylim=(len(results) - 0.5, -0.5))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(marks), frameon=False)
    figure.savefig(file, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of Nav2 or Moving AI maps")
    parser.add_argument("--queries", type=int, default=100, help="a map")
    parser.add_argument("--picture", type=Path, default=Path("benchmark.png"))
    arguments = parser.parse_args()
    console, results = Console(width=120), {}
    everything = list(cases(arguments.folders, max(arguments.queries, 10) + 1))
    # The bar redraws between maps only, so that its thread is never timed.
    for name, make in track(everything, "Timing", auto_refresh=False, transient=True):
        try:
            case = make()
        except ValueError as error:
            console.print(Text(f"Skipped {name}: {error}"))
            continue
        if len({start for start, _ in case.queries}) > 1:
            results[name + " again" * (name in results)] = measure(case)
    if not results:
        raise SystemExit("No map with room for the robot was found.")
    console.print(tabulate(results))
    plot(results, arguments.picture)
    console.print(Text(f"Drew {arguments.picture}."))


if __name__ == "__main__":
    main()
