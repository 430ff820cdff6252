"""Holds a lidar base in each state that can last, and fails if its memory grows.

    python benchmarks/memory.py [--minutes 60] [STATE...]

The minutes are simulated ones. Planning a path, recovering and settling take seconds, so the patrol
goes through those again and again. Linux only.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tours import BASE

from bugbot_astar import GridMap, Reason
from bugbot_astar.robots.protocol import Reading
from bugbot_astar.simulation import Simulation

ALLOWED_GROWTH = 1.0
"""Megabytes, from the end of the first third to the end of the last."""
START, GOAL = (1.0, 1.0, 0.0), (5.0, 2.0)


def two_rooms(has_door: bool = True) -> GridMap:
    """A floor of 6 x 3 m with a wall across it. It looks the same from either end."""
    cells = np.full((60, 120), 100, np.int8)
    cells[1:-1, 1:59] = cells[1:-1, 61:-1] = 0
    cells[20:40, 59:61] = 0 if has_door else 100
    return GridMap(cells, 0.05)


def spoil_readings(simulation: Simulation, spoil: Callable[[Reading], Reading]) -> None:
    read = simulation.robot.read
    simulation.robot.read = lambda now: spoil(read(now))  # type: ignore[method-assign]


def idle(simulation: Simulation) -> Reason:
    simulation.pilot.cancel()
    return Reason.CANCELLED


def paused(simulation: Simulation) -> Reason:
    simulation.pilot.pause()
    return Reason.PAUSED


def no_odometry(simulation: Simulation) -> Reason:
    simulation.pilot.on_odometry = lambda *_, **__: None  # type: ignore[method-assign]
    return Reason.NO_POSE


def no_scan(simulation: Simulation) -> Reason:
    spoil_readings(simulation, lambda reading: reading._replace(scan=None))
    return Reason.NO_SCAN


def no_pose(simulation: Simulation) -> Reason:
    simulation.pilot.relocalize()
    return Reason.NO_POSE


def no_path(simulation: Simulation) -> Reason:
    simulation.pilot.on_map(two_rooms(has_door=False))
    return Reason.NO_VALID_PATH


def giving_way(simulation: Simulation) -> Reason:
    simulation.scene.add_box(2.9, 1.0, 0.2, 1.0)
    return Reason.NO_VALID_PATH


def patrol(simulation: Simulation) -> Reason:
    simulation.pilot.visit([GOAL, START] * 500)
    return Reason.DRIVING


STATES = {
    state.__name__: state
    for state in (idle, paused, no_odometry, no_scan, no_pose, no_path, giving_way, patrol)
}


def hold(state: str, seconds: float) -> list[float]:
    """The resident megabytes after each third of so many `seconds` in a state."""
    settings: dict[str, Any] = dict(BASE, simulated_robot="lidar_base")
    settings.update(input_timeout=2 * seconds, retry_timeout=2 * seconds)
    simulation = Simulation(two_rooms(), START, **settings)
    simulation.pilot.go_to(GOAL)
    simulation.run(1.0)
    expected, megabytes = STATES[state](simulation), []
    for _ in range(3):
        for _ in range(math.ceil(seconds / 3 / 60)):
            simulation.wait(60.0)
        status = simulation.pilot.status
        if status.reason not in (expected, Reason.BLOCKED) or status.active == (state == "idle"):
            raise RuntimeError(f"The robot has left the state {state}: {status}")
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
    return megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("states", nargs="*", default=list(STATES))
    parser.add_argument("--minutes", type=float, default=60)
    options = parser.parse_args()
    growths = []
    for state in options.states:
        with ProcessPoolExecutor(1) as process:  # Memory that one state freed must not hide a leak.
            thirds = process.submit(hold, state, 60 * options.minutes).result()
        print(f"{state:12} MB by each third:", *(f"{each:.1f}" for each in thirds), flush=True)
        growths.append(thirds[-1] - thirds[0])
    sys.exit(max(growths) > ALLOWED_GROWTH)


if __name__ == "__main__":
    main()
