"""Time the localizer, and carry simulated robots about to see whether they find themselves.

    python benchmarks/localization.py [--carried RUNS] [MAP ...]

With no MAP it uses a made-up building of 2,000 x 2,000 cells. Times are processor time.
"""

from __future__ import annotations

import argparse
import math
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table
from scipy import ndimage

from bugbot_astar import GridMap, load_map
from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.drift import FLOW_AND_COMPASS, WHEELS, OdometryModel
from bugbot_astar.localization.localization import Localization
from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.models.sensor import SensorModel
from bugbot_astar.simulation import Simulation
from bugbot_astar.simulation.runs import on_every_core
from bugbot_astar.simulation.scene import Scene
from bugbot_astar.simulation.sensor import RangeSensor

BASE: dict[str, Any] = {
    "simulated_robot": "lidar_base",
    "robot_radius": 0.18,
    "max_linear_vel": 0.5,
}
SCANS = 300
FOUND = 0.3
"""Metres from the truth within which a pose is right."""


def building() -> GridMap:
    """Rooms of 5 m, each with two doors and two cupboards."""
    chance, cells = np.random.default_rng(0), np.zeros((2000, 2000), bool)
    cells[::100] = cells[:, ::100] = True
    for row, column in np.ndindex(20, 20):
        room = cells[100 * row :, 100 * column :][:100, :100]
        first, second = chance.integers(10, 65, 2)
        room[0, first : first + 25] = room[second : second + 25, 0] = False
        for x, y in chance.integers(20, 75, (2, 2)):
            room[y : y + 8, x : x + 14] = True
    return GridMap(cells, 0.05)


def roomy_places(grid: GridMap, room: float) -> NDArray[np.float64]:
    """The points of the largest region that has `room` metres all round."""
    clearance = ndimage.distance_transform_edt(np.pad(grid.cells == 0, 1))[1:-1, 1:-1]
    regions, _ = ndimage.label(clearance * grid.resolution > room)
    largest = 1 + np.bincount(regions.ravel())[1:].argmax()
    return grid.points_to_world(np.argwhere(regions == largest)[:, ::-1] + 0.5)


def milliseconds(job: Callable[[], object]) -> float:
    """The processor time of one call."""
    began = time.process_time()
    job()
    return 1000 * (time.process_time() - began)


def times(grid: GridMap, sensor: RangeSensor, drift: OdometryModel, pose: Pose) -> list[str]:
    """A scan while the robot drives in a small circle, a new map, and a search of all of it."""
    scene, chance = Scene(grid), np.random.default_rng(0)
    localization = Localization(LocalizationSettings(), InlineExecutor(), drift)
    localization.on_map(grid)
    localization.set_pose(pose)

    def take(reading: Scan, now: float) -> None:
        placed = localization.place(now, reading, now, sensor.mount, "scan")
        localization.on_scan(placed, SensorModel.of(placed))

    def scan(step: int) -> float:
        nonlocal pose
        pose = pose.moved(0.005, 0, 0.05)
        localization.on_odometry(step / 10, pose, step / 10)
        reading = sensor.scan(scene, pose, pose, chance)
        return milliseconds(partial(take, reading, step / 10))

    figures = [float(np.mean([scan(step) for step in range(SCANS)][5:]))]
    figures.append(milliseconds(partial(localization.on_map, grid)))
    if drift is WHEELS:
        localization.forget()
        figures.append(scan(SCANS))
    return [f"{figure:.3g}" for figure in figures]


def carry(grid: GridMap, places: NDArray[np.float64], seed: int) -> str:
    """What comes of carrying a base 5 m or more while it drives, and then giving it a goal."""
    chance = np.random.default_rng(seed)

    def place(near: NDArray[np.float64], least: float, most: float) -> NDArray[np.float64]:
        apart = np.hypot(*(places - near).T)
        chosen: NDArray[np.float64] = chance.choice(places[(least < apart) & (apart < most)])
        return chosen

    start = chance.choice(places)
    yaws, landing = chance.uniform(-math.pi, math.pi, 2), place(start, 7, math.inf)
    simulation = Simulation(grid, (*start, yaws[0]), seed=seed, **BASE)
    pilot, robot = simulation.pilot, simulation.robot
    pilot.go_to(place(start, 3, 6).tolist())
    simulation.run(2)
    robot.carry(Pose(landing[0], landing[1], yaws[1]))
    trips = [simulation.run(60)]
    pilot.go_to(place(landing, 1, 2).tolist())
    trips.append(simulation.run(200))
    if robot.contacts:
        return "contact"
    if trips[0].arrived or (trips[1].arrived and trips[1].final_error > FOUND):
        return "false ARRIVED"
    if pilot.pose is None:
        return "ambiguous" if pilot.localization.is_ambiguous else "not found"
    if math.dist(pilot.pose[:2], robot.true_pose[:2]) > FOUND:
        return "wrong pose"
    return "found, and arrived" if trips[1].arrived else f"found, then {trips[1].reason.value}"


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("maps", nargs="*", type=Path)
    parser.add_argument("--carried", type=int, default=0, help="runs on each map")
    options = parser.parse_args()
    grids = {path.stem: load_map(path) for path in options.maps} or {"building": building()}
    lidar = RangeSensor(noise=(0.005, 0.005), zeros=0.03)

    speeds = Table("Map", "Beams", "A scan, ms", "A new map, ms", "A search, ms")
    beams = times(load_map("arena"), RangeSensor.of_bugbot(0), FLOW_AND_COMPASS, Pose(0.35, 0.3))
    speeds.add_row("arena", "8", *beams)
    outcomes = Table("Map", "Carried, and then", "Runs", "First seeds")
    for name, grid in grids.items():
        places = roomy_places(grid, 0.45)
        speeds.add_row(name, "360", *times(grid, lidar, WHEELS, Pose(*places[len(places) // 2])))
        ends = list(on_every_core(partial(carry, grid, places), range(options.carried)))
        for end, count in Counter(ends).most_common():
            seeds = [str(seed) for seed, each in enumerate(ends) if each == end]
            outcomes.add_row(name, end, str(count), " ".join(seeds[:5]))
    Console().print(speeds, *[outcomes] * bool(options.carried))


if __name__ == "__main__":
    main()
