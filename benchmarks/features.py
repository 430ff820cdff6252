"""Time everything else that users wait for: maps, search modes, memory and the command line.

    python benchmarks/features.py [MAP]

MAP defaults to generated clutter of 2000 x 2000 cells.
"""

import math
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from statistics import median
from typing import Any

import cv2
import numpy as np
from cases import ROBOT, Case, clutter, generated, random_case

from bugbot_astar import GridMap, Planner, PlanningError, load_map
from bugbot_astar.planning.audit import audit
from bugbot_astar.planning.settings import HEURISTICS

MODES: dict[str, dict[str, Any]] = {
    **{name: {"heuristic": name} for name in HEURISTICS},
    **{f"auto, weight {weight}": {"weight": weight} for weight in (1.1, 1.5, 5)},
    **{
        f"octile, weight {weight}": {"heuristic": "octile", "weight": weight} for weight in (1.5, 5)
    },
    "greedy": {"algorithm": "greedy"},
    "breadth-first": {"algorithm": "breadth_first"},
    "a Python function": {"heuristic": math.hypot},
    "four neighbours": {"connectivity": "four"},
    "any angle": {"connectivity": "any"},
    "any angle, weight 1.05": {"connectivity": "any", "weight": 1.05},
}
PREPARED = ("auto", "landmarks", "four neighbours")


def seconds(
    work: Callable[[], object], repeats: int = 15, clock: Callable[[], float] = time.process_time
) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return median(times)


def report(name: str, time_taken: float, remark: str = "") -> None:
    print(f"{name:<36}{time_taken * 1e3:>10.3f} ms  {remark}", flush=True)


def time_map_handling(case: Case) -> None:
    grid, (start, _) = case.grid, case.points[0]
    cv2.setNumThreads(1)
    free = (grid.cells == 0).astype(np.uint8)
    opencv = seconds(lambda: cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))
    new = seconds(lambda: Planner(grid, ROBOT).plan(start, start))
    report("OpenCV's exact distance transform", opencv)
    report("a new map, up to its first plan", new, f"{opencv / new:.1f} times as fast as OpenCV")

    planner, patched = (
        Planner(grid, ROBOT),
        GridMap(grid.cells.copy(), grid.resolution, grid.origin),
    )
    row, column = np.array(grid.cells.shape) // 2
    patch = patched.cells[row : row + 50, column : column + 50]
    patch[:] = np.where(patch == 100, 0, 100)
    versions = cycle([patched, grid])
    update = seconds(lambda: planner.update(next(versions)), 40)
    report(
        "update, 50 x 50 cells changed", update, f"{new / update:.0f} times as fast as a new map"
    )
    report("update, nothing changed", seconds(lambda: planner.update(grid)))
    report("costmap()", seconds(planner.costmap))
    report("prepare()", seconds(planner.prepare, 1))


def time_searches(case: Case) -> None:
    planner, queries = Planner(case.grid, ROBOT, background=False), case.points
    for prepared in (False, True):
        for name, changes in MODES.items():
            if name not in PREPARED if prepared else name == "landmarks":
                continue
            planner.configure(replace(ROBOT, **changes))
            if prepared:
                planner.prepare()
            began = time.process_time()
            expanded = sum(planner.plan(*query).expanded for query in queries) // len(queries)
            mean = (time.process_time() - began) / len(queries)
            report(name + ", prepared" * prepared, mean, f"{expanded:,} cells")

    planner.configure(ROBOT)
    planner.prepare()
    (start, goal), goals = queries[0], [goal for _, goal in queries[:10]]
    report("the nearest of ten goals", seconds(lambda: planner.plan_to_nearest(start, goals)))
    report("audit", seconds(lambda: audit(planner, "octile", goal), 1))
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 500)) + complex(*goal)
    planner.set_sensed(np.column_stack([ring.real, ring.imag]))
    for name, target in (("an unreachable goal", goal), ("a goal off the map", (-1e6, 0))):
        report(name, seconds(lambda target=target: refused(planner, start, target)))  # type: ignore[misc]


def refused(planner: Planner, start: tuple[float, float], goal: tuple[float, float]) -> None:
    with suppress(PlanningError):
        planner.plan(start, goal)


def time_scaling(size: int) -> None:
    """Runs in a process of its own, whose peak memory is then this map's."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    grid = generated(clutter, size)
    grid.cells[:20, :20] = grid.cells[-20:, -20:] = 0
    corners = (0.5, 0.5), (size * 0.05 - 0.5, size * 0.05 - 0.5)
    new = seconds(lambda: Planner(grid, ROBOT), 5)
    planner = Planner(grid, ROBOT)
    refused(planner, *corners)
    prepare = seconds(planner.prepare, 1)
    refused(planner, *corners)
    peak = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / size**2
    report(f"a new map of {size} x {size}", new, f"{new / size**2 * 1e9:.1f} ns a cell")
    report("  prepare()", prepare, f"{prepare / size**2 * 1e9:.0f} ns and {peak:.1f} bytes a cell")


def time_sensed(case: Case) -> None:
    planner, random = Planner(case.grid, ROBOT, background=False), np.random.default_rng(0)
    planner.prepare()

    def plan_all() -> None:
        for query in case.points:
            refused(planner, *query)

    count = len(case.points)
    clean = seconds(plan_all, 5) / count
    # As a scan gives them: the near sides of ten things, each of them half a metre wide.
    floor = case.grid.points_to_world(random.choice(np.argwhere(case.multipliers), 10)[:, ::-1])
    arc = 0.25 * np.exp(1j * np.linspace(0, np.pi, 20)).view(float).reshape(-1, 2)
    planner.set_sensed((floor[:, None] + arc).reshape(-1, 2))
    sensed = seconds(plan_all, 5) / count
    report("a plan among 200 sensed points", sensed, f"{sensed / clean:.2f} times one with none")

    ring = np.exp(2j * np.pi * np.arange(3000) / 3000).view(float).reshape(-1, 2)
    scans = cycle(floor[0] + ring * random.normal(8, 0.01, (5, 3000, 1)))
    report("set_sensed, a new scan of 3000", seconds(lambda: planner.set_sensed(next(scans))))


def time_command_line() -> None:
    def run(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return seconds(
            lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL),
            7,
            time.perf_counter,
        )

    numpy, plan = run("-c", "import numpy"), run("-m", "bugbot_astar", "plan", "lesson", "--json")
    report("plan lesson --json", plan, f"{plan / numpy:.2f} times `import numpy`")
    report(
        "compare lesson --json (best_first)",
        run("-m", "bugbot_astar", "compare", "lesson", "--json"),
    )


def main() -> None:
    # First, because a process inherits its parent's peak memory.
    for size in (2000, 6325):
        process = multiprocessing.Process(target=time_scaling, args=(size,))
        process.start()
        process.join()
    grid = load_map(sys.argv[1]) if sys.argv[1:] else generated(clutter, 2000)
    if sys.argv[1:]:
        report("load_map", seconds(lambda: load_map(sys.argv[1])))
    case = random_case(grid, 20)
    time_map_handling(case)
    time_searches(case)
    time_sensed(case)
    time_command_line()


if __name__ == "__main__":
    main()
