"""Time plans for a 0.6 x 0.4 m base beside semita's search for a disc.

python benchmarks/footprints.py [FOLDER ...]

With no folder, it generates maps of its own.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import semita
from cases import UNIFORM, Case, cases

from bugbot_astar import Planner, PlannerSettings, PlanningError

FOOTPRINT = ((0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2))


def measure(case: Case, motion_model: str) -> list[str]:
    """A row of the table. Each end has a random heading, and refusals are timed too."""
    settings = PlannerSettings(footprint=FOOTPRINT, motion_model=motion_model, max_planning_time=60)
    planner = Planner(case.grid, settings, background=False)
    yaws = np.random.default_rng(2027).uniform(-math.pi, math.pi, (len(case.queries), 2)).tolist()
    began = time.process_time()
    for query in case.queries:
        semita.cheapest_path(case.multipliers, *query)
    peer = time.process_time() - began
    row = [f"{peer / len(yaws) * 1e3:.3g}"]
    for prepared in (False, True):
        if prepared:
            planner.prepare()
        points, refused, began = case.points, 0, time.process_time()
        for (start, goal), (first, last) in zip(points, yaws, strict=True):
            try:
                planner.plan((*start, first), (*goal, last))
            except PlanningError:
                refused += 1
        ours = time.process_time() - began
        row.append(f"{ours / len(yaws) * 1e3:.3g} ({peer / ours:.1f}x)")
    return [*row, str(refused)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of Nav2 maps")
    parser.add_argument("--queries", type=int, default=100, help="a map")
    parser.add_argument("--motion-model", choices=("diff", "omni"), default="diff")
    arguments = parser.parse_args()
    print("| Map | semita, disc (ms) | Ours, no tables | Ours, prepared | Refused |")
    print("|---|---|---|---|---|")
    for name, make in cases(arguments.folders, arguments.queries):
        try:
            case = make()
        except ValueError:  # a YAML file that is not a map
            continue
        if case.queries and case.settings is not UNIFORM:
            print("|", " | ".join([name, *measure(case, arguments.motion_model)]), "|", flush=True)


if __name__ == "__main__":
    main()
