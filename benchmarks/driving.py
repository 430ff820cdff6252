"""Drive many seeded robots with the Autopilot, on every core, and print how well they did.

    python benchmarks/driving.py [SUITE ...] [--runs N] [--seed FIRST] [--map MAP] [--picture FILE]

true-pose  BugBots with true odometry and no localizer, across the arena or --map
default    the same with the default settings: drifting odometry, and the localizer
sticky     the same with motors that stick below 35 % power
arenas     default BugBots, each in a random arena with unmapped boxes
settings   both robots with random legal settings and bodies, each in such an arena
people     a long diff base with a lidar, across examples/hall.yaml among five people
laps       default BugBots that lap the arena for 30 minutes

All figures are by the true pose. Each failure is printed with the command that repeats it.
"""

from __future__ import annotations

import argparse
import math
import random
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from driving_scenes import Place, random_course, random_settings
from rich.console import Console
from rich.table import Table

from bugbot_astar import Planner, PlannerSettings, PlanningError, Reason
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.maps.loading import load_world
from bugbot_astar.simulation import Simulation
from bugbot_astar.simulation.motors import BugBotMotors
from bugbot_astar.simulation.runs import on_every_core
from bugbot_astar.views.pictures.trips import save_trip

FAULTS = ("contact", "false ARRIVED", "false diagnosis", "endless", "exception")
FIGURES = (
    "off path, cm",
    "final error, cm",
    "final error, rad",
    "pose error, cm",
    "time ratio",
    "replans",
    "processor, ms a step",
)
# What a localizer may add to the tolerances before an arrival counts as false.
BUGBOT_ALLOWANCE, BASE_ALLOWANCE, YAW_ALLOWANCE = 0.01, 0.05, 0.06
BLOCKED = (Reason.GOAL_OCCUPIED, Reason.NO_VALID_PATH, Reason.BLOCKED)
HALL = Path(__file__).parents[1] / "examples" / "hall.yaml"
LONG_BASE: dict[str, Any] = {
    "simulated_robot": "lidar_base",
    "motion_model": "diff",
    "max_linear_vel": 0.8,
    "footprint": [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]],
}
LAP = ((1.7, 1.7), (1.7, 0.3), (0.3, 1.7), (0.325, 0.325))
LAPPING = 1800.0
"""Seconds."""


class Outcome(NamedTuple):
    """One trip."""

    arrived: bool
    faults: list[str]
    figures: list[float]
    account: str
    began: float
    """Seconds after the robot was switched on."""


def drive(simulation: Simulation, goal: Place, picture: str, is_taken: bool = False) -> Outcome:
    """One trip, judged. There is a way to the goal unless it `is_taken`."""
    settings, began = simulation.pilot.settings, simulation.now
    across = sum(simulation.scene.grid.cells.shape) * simulation.scene.grid.resolution
    ample = 2 * across / min(settings.max_linear_vel, 0.2) + 40 / min(settings.max_angular_vel, 2)
    work = -time.process_time()
    simulation.pilot.go_to(goal)
    trip = simulation.run(60 + 3 * ample)
    work += time.process_time()
    if picture:
        save_trip(trip, picture)

    allowance = BUGBOT_ALLOWANCE if settings.is_bugbot else BASE_ALLOWANCE
    is_there = (
        trip.final_error <= settings.xy_goal_tolerance + allowance
        and trip.final_yaw_error <= settings.yaw_goal_tolerance + YAW_ALLOWANCE
    )
    # People never step aside, so one whom the robot has cornered may stay on the goal.
    is_taken |= any(
        math.dist(person.position, goal[:2]) < settings.padded_radius + 2 * person.radius
        for person in simulation.scene.people
    )
    is_endless = simulation.pilot.status.active
    is_misjudged = not (trip.arrived or is_endless or (is_taken and trip.reason in BLOCKED))
    found = trip.contacts, trip.arrived and not is_there, is_misjudged, is_endless, False
    figures = [math.nan] * len(FIGURES)
    if trip.arrived and trip.paths:
        length = np.hypot(*np.diff(trip.paths[0], axis=0).T).sum()
        motors = simulation.robot.motors
        reachable = motors.full_speed if isinstance(motors, BugBotMotors) else motors.top_speed
        top_speed = min(settings.max_linear_vel, reachable)
        figures = [
            100 * off_the_paths(trip),
            100 * trip.final_error,
            trip.final_yaw_error,
            100 * np.nanmedian(trip.pose_errors),
            trip.duration * top_speed / length,
            trip.replans,
            1000 * work / len(trip.times),
        ]
    account = f"{trip}, {100 * trip.final_error:.1f} cm and {trip.final_yaw_error:.2f} rad off."
    faults = [fault for fault, is_found in zip(FAULTS, found, strict=True) if is_found]
    return Outcome(trip.arrived, faults, figures, f"{account} {trip.message}", began)


def off_the_paths(trip: Trip) -> float:
    """The most metres from the trail to any of the paths, measured apart from the controller."""
    trail, nearest = trip.trail[:: 1 + len(trip.trail) // 2000], np.array(math.inf)
    for path in trip.paths:
        legs, offsets = np.diff(path, axis=0, append=path[-1:]), trail[:, None] - path
        parts = np.clip((offsets * legs).sum(2) / np.maximum((legs**2).sum(1), 1e-18), 0, 1)
        gaps = np.linalg.norm(offsets - parts[..., None] * legs, axis=2).min(1)
        nearest = np.minimum(nearest, gaps)
    return float(nearest.max())


def across_a_map(given: dict[str, Any], options: argparse.Namespace, seed: int) -> list[Outcome]:
    """From the map's own start to its goal, or else between random places; any final heading."""
    world, chance = load_world(options.map), np.random.default_rng(seed)
    start, goal = world.start, world.goal
    while not (start and goal):
        planner, cells = _free_cells(options.map)
        one, other = (world.grid.cell_to_world(*cell) for cell in chance.choice(cells, 2))
        try:
            if planner.plan(one, other).length > 0:
                start, goal = (*one, chance.uniform(-math.pi, math.pi)), other
        except PlanningError:
            continue
    simulation = Simulation(world, start, seed=seed, **given)
    return [drive(simulation, (*goal, chance.uniform(-math.pi, math.pi)), options.picture)]


@cache
def _free_cells(source: str) -> tuple[Planner, Any]:
    planner = Planner(
        load_world(source).grid, PlannerSettings(robot_radius=0.085), background=False
    )
    costs = planner.costmap()
    return planner, np.argwhere((costs >= 0) & (costs < 99))


def in_a_random_arena(options: argparse.Namespace, seed: int) -> list[Outcome]:
    world, start, goal = random_course(random.Random(seed), {}, boxes=4)
    return [drive(Simulation(world, start, seed=seed), goal, options.picture)]


def with_random_settings(options: argparse.Namespace, seed: int) -> list[Outcome]:
    """One goal in twenty has a box on it."""
    chance = random.Random(seed)
    given = random_settings(chance)
    # A BugBot that holds its heading drives where its sensor does not look.
    is_blind = given["simulated_robot"] == "bugbot" and given["heading_mode"] == "hold"
    course = random_course(chance, given, boxes=0 if is_blind else 4)
    simulation = Simulation(course.world, course.start, seed=seed, **given)
    if is_taken := chance.random() < 0.05 and not is_blind:
        half = simulation.pilot.settings.body.inner_radius / 2
        simulation.scene.add_box(course.goal[0] - half, course.goal[1] - half, 2 * half, 2 * half)
    outcome = drive(simulation, course.goal, options.picture, is_taken)
    return [outcome._replace(account=f"{outcome.account}\n    {given}")]


def among_people(options: argparse.Namespace, seed: int) -> list[Outcome]:
    simulation = Simulation(HALL, seed=seed, people=5, **LONG_BASE)
    return [drive(simulation, (11.0, 5.0, 0.0), options.picture)]


def in_laps(options: argparse.Namespace, seed: int) -> list[Outcome]:
    simulation, chance, goals = Simulation("arena", seed=seed), random.Random(seed), cycle(LAP)
    outcomes: list[Outcome] = []
    while simulation.now < LAPPING and not any(each.faults for each in outcomes[-1:]):
        goal = (*next(goals), chance.uniform(-math.pi, math.pi))
        outcomes.append(drive(simulation, goal, options.picture))
    return outcomes


Suite = Callable[[argparse.Namespace, int], list[Outcome]]
SUITES: dict[str, tuple[Suite, int]] = {
    "true-pose": (partial(across_a_map, {"drift": False, "localization": "off"}), 1000),
    "default": (partial(across_a_map, {}), 1000),
    "sticky": (partial(across_a_map, {"sticky": True}), 200),
    "arenas": (in_a_random_arena, 500),
    "settings": (with_random_settings, 2000),
    "people": (among_people, 150),
    "laps": (in_laps, 4),
}


def attempt(suite: Suite, options: argparse.Namespace, seed: int) -> list[Outcome]:
    """One robot's trips. An exception is one more failure, unless this robot is the only one."""
    try:
        return suite(options, seed)
    except Exception as error:
        if options.runs == 1:
            raise
        return [Outcome(False, ["exception"], [], repr(error), 0.0)]


def measure(name: str, options: argparse.Namespace) -> dict[str, list[Outcome]]:
    """A suite's trips, under the heading of each of its columns."""
    suite, runs = SUITES[name]
    seeds = range(options.seed, options.seed + (options.runs or runs))
    outcomes: list[Outcome] = []
    for seed, trips in zip(
        seeds, on_every_core(partial(attempt, suite, options), seeds), strict=True
    ):
        outcomes += trips
        for trip in trips:
            if trip.faults or len(seeds) == 1:
                line = f"python benchmarks/driving.py {name} --seed {seed} --runs 1"
                line += "" if options.map == "arena" else f" --map {options.map}"
                print(f"{line}  # {', '.join(trip.faults) or 'good'}: {trip.account}", flush=True)
    if name != "laps":
        return {name: outcomes}
    return {
        "laps, first half": [each for each in outcomes if each.began < LAPPING / 2],
        "laps, second half": [each for each in outcomes if each.began >= LAPPING / 2],
    }


def column(outcomes: list[Outcome]) -> list[str]:
    counts = [len(outcomes), sum(each.arrived for each in outcomes)]
    counts += [sum(not (each.arrived or each.faults) for each in outcomes)]
    counts += [sum(fault in each.faults for each in outcomes) for fault in FAULTS]
    figures = np.array(
        [each.figures for each in outcomes if each.arrived] or [[math.nan] * len(FIGURES)]
    )
    spreads = [value for each in figures.T for value in (np.median(each), each.max())]
    return [*(f"{each:,}" for each in counts), *(f"{each:.2f}" for each in spreads)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="all of them, by default")
    parser.add_argument("--runs", type=int, help="robots in each suite, in place of its own number")
    parser.add_argument("--seed", type=int, default=0, help="the first robot's")
    parser.add_argument("--map", default="arena", help="for true-pose, default and sticky")
    parser.add_argument("--picture", default="", help="with --runs 1: a .png, .gif or .html")
    options = parser.parse_args()
    if not set(options.suites) <= set(SUITES) or (options.picture and options.runs != 1):
        parser.error(f"the suites are {', '.join(SUITES)}, and --picture needs --runs 1")

    columns: dict[str, list[Outcome]] = {}
    for name in options.suites or SUITES:
        columns |= measure(name, options)
    rows = ["trips", "arrived", "goal taken, and said so", *FAULTS]
    rows += [f"{figure}: {which}" for figure in FIGURES for which in ("median", "worst")]
    table = Table(
        "",
        *columns,
        caption="The time ratio is over length / top speed. A step includes the simulator.",
    )
    for row in zip(rows, *map(column, columns.values()), strict=True):
        table.add_row(*row)
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
