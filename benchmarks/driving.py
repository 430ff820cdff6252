"""Drive many seeded robots through the whole stack, and print how well they did.

    python benchmarks/driving.py [--runs 1000] [MAP ...]

The arena is driven three ways, from its own start. Each further MAP gets a random start and goal
for every robot. Headings at both ends are random everywhere but at the arena's start.
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from bugbot_astar import Planner, PlanningError
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.navigation.trip import run_trip
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot

SETTINGS = DriveSettings()
COLUMNS = ("Map", "Arrived", "Contacts", "Off path cm", "Final cm", "Final rad", "Time ratio")


def random_ends(planner: Planner, random: np.random.Generator) -> tuple[Pose, tuple[float, float]]:
    """A start at which the padded robot fits, and a goal that can be reached from it."""
    costs = planner.costmap()
    cells = np.argwhere((costs >= 0) & (costs < 99))
    while True:
        start, goal = (planner.grid.cell_to_world(*cell) for cell in random.choice(cells, 2))
        try:
            if planner.plan(start, goal).length > 0:
                return Pose(*start, random.uniform(-math.pi, math.pi)), goal
        except PlanningError:
            continue


def distances_to_path(path: NDArray[np.float64], trail: NDArray[np.float64]) -> NDArray[np.float64]:
    """Metres from each point of the trail to the polyline, measured apart from the follower."""
    legs, offsets = np.diff(path, axis=0), trail[:, None] - path[:-1]
    parts = np.clip((offsets * legs).sum(2) / np.maximum((legs**2).sum(1), 1e-18), 0, 1)
    return np.asarray(np.linalg.norm(offsets - parts[..., None] * legs, axis=2).min(1))


def drive(world: World, planner: Planner, driver: DriverSettings) -> list[float]:
    """One robot's figures, in the order of COLUMNS. All are by its true pose."""
    random = np.random.default_rng(driver.seed)
    if world.start and world.goal:
        start, goal = Pose(*world.start), world.goal
    else:
        start, goal = random_ends(planner, random)
    robot = SimulatedRobot(world.true_grid, start, driver)
    trip = run_trip(planner, SETTINGS, robot, goal, random.uniform(-math.pi, math.pi))
    if not trip.arrived:
        print(f"seed {driver.seed}: {trip.reason}. {trip.message}")
    off_path = np.min([distances_to_path(path, trip.trail) for path in trip.paths], axis=0).max()
    length = np.hypot(*np.diff(trip.paths[0], axis=0).T).sum()
    errors = 100 * off_path, 100 * trip.final_error, trip.final_yaw_error
    return [trip.arrived, trip.contacts, *errors, trip.duration * SETTINGS.max_linear_vel / length]


def measure(source: str, runs: int, drift: bool = False, sticky: bool = False) -> list[str]:
    """One row of the table."""
    name = Path(source).parent.name or source
    name += ", drifting" * drift + ", sticky" * sticky
    world = load_world(source)
    planner = Planner(world.grid)
    drivers = [DriverSettings(seed=seed, drift=drift, sticky=sticky) for seed in range(runs)]
    arrived, contacts, *figures = np.array(
        [drive(world, planner, driver) for driver in track(drivers, name, transient=True)]
    ).T
    planner.close()
    spreads = [f"{np.median(figure):.2f} / {figure.max():.2f}" for figure in figures]
    return [name, f"{arrived.sum():.0f} / {runs}", f"{contacts.sum():.0f}", *spreads]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", metavar="MAP")
    parser.add_argument("--runs", type=int, default=1000, help="robots for each row")
    arguments = parser.parse_args()
    rows = [measure(source, arguments.runs) for source in ("arena", *arguments.maps)]
    rows.append(measure("arena", arguments.runs, drift=True))
    rows.append(measure("arena", arguments.runs, sticky=True))
    table = Table(*COLUMNS, caption="median / worst; time is over length / max_linear_vel")
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)


if __name__ == "__main__":
    main()
