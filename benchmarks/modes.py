"""Time any-angle plans beside semita, and check that tables slow no kind of plan.

    python benchmarks/modes.py [FOLDER ...]

With no folder, it generates maps of its own.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import semita
from cases import Case, cases

from bugbot_astar import Planner

FIRST_PLANS = 20
COLUMNS = (
    "Map",
    "Any angle, times semita",
    "The same, prepared",
    "Its cost over Theta*'s",
    f"The first {FIRST_PLANS} plans, prepared over no tables",
    "Four neighbours, prepared over no tables",
)


def seconds(plan: Callable[..., Any], queries: Sequence[Any]) -> float:
    """The processor time of all the queries."""
    began = time.process_time()
    for query in queries:
        plan(*query)
    return time.process_time() - began


def without_and_with_tables(case: Case, count: int, **changes: Any) -> tuple[float, float]:
    """The seconds for the first `count` plans of a new planner, and of one just prepared."""
    settings, queries = replace(case.settings, **changes), case.points[:count]
    plain = seconds(Planner(case.grid, settings, background=False).plan, queries)
    planner = Planner(case.grid, settings, background=False)
    planner.prepare()
    return plain, seconds(planner.plan, queries)


def measure(case: Case) -> list[str]:
    """A row of the table."""
    count = len(case.queries)
    peer = seconds(partial(semita.cheapest_path, case.multipliers), case.queries)
    row = [
        f"{peer / ours:.1f}x" for ours in without_and_with_tables(case, count, connectivity="any")
    ]
    costs = []
    for heuristic in ("auto", "euclidean"):
        settings = replace(case.settings, connectivity="any", heuristic=heuristic)
        planner = Planner(case.grid, settings, background=False)
        costs.append([planner.plan(*ends).cost for ends in case.points if ends[0] != ends[1]])
    row.append(f"{np.divide(costs[0], costs[1]).mean() - 1:+.2%}")
    for plain, prepared in (
        without_and_with_tables(case, FIRST_PLANS),
        without_and_with_tables(case, count, connectivity="four"),
    ):
        row.append(f"{prepared / plain:.2f} of the time")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of Nav2 maps")
    parser.add_argument("--queries", type=int, default=50, help="a map")
    arguments = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|")
    print("|---" * len(COLUMNS) + "|")
    for name, make in cases(arguments.folders, arguments.queries):
        try:
            case = make()
        except ValueError:  # a YAML file that is not a map
            continue
        if len({start for start, _ in case.queries}) > 1:
            print("|", " | ".join([name, *measure(case)]), "|", flush=True)


if __name__ == "__main__":
    main()
