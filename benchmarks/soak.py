"""A lidar base's long patrol among people. It fails on a contact, or on memory that grows.

    python benchmarks/soak.py [--minutes 60] [--ros] [--map FILE] [--people 4] [--seed 0]

The minutes are simulated ones, through the library. With --ros they are real, and the launch file's
processes drive the base of beside_nav2.py, which needs nav2_bringup. Linux only.
"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

from tours import BASE, HALL, tour

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.simulation import Simulation

ALLOWED_GROWTH = 3.0
"""Megabytes, from the patrol's second third to its last."""
STOPS = 12
LONGEST_LEG = 300.0
"""Seconds."""


class Leg(NamedTuple):
    """How one leg ended, and the totals by then."""

    outcome: str
    seconds: float
    contacts: int
    megabytes: float


def simulated(world: World, stops: list[Pose], **crowd: Any) -> Generator[Leg, None, None]:
    simulation = Simulation(world, stops[-1], simulated_robot="lidar_base", **BASE, **crowd)
    for goal in itertools.cycle(stops):
        task = simulation.pilot.go_to(goal)
        simulation.run(LONGEST_LEG)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
        yield Leg(task.status.reason.name, simulation.now, simulation.robot.contacts, megabytes)


def under_ros(world: World, stops: list[Pose], **crowd: Any) -> Generator[Leg, None, None]:
    from ros_trial import LAUNCHES, Base, launched, usage, write_inputs

    from bugbot_astar.ros.runtime.process import ros_process

    folder = Path(tempfile.mkdtemp(prefix="soak_"))
    print(f"The stack's log is in {folder}.", file=sys.stderr)
    arguments = [*LAUNCHES["ours"], *write_inputs(folder, world, stops[-2])]
    with ros_process("simulated_base") as process, launched(arguments, folder / "log") as launch:
        base = Base(process, world, stops[-2], **crowd)
        base.first_trip(stops[-1], launch)
        began = time.monotonic()
        for goal in itertools.cycle(stops):
            outcome = "ARRIVED" if base.trip(goal).has_succeeded else "FAILED"
            seconds = time.monotonic() - began
            yield Leg(outcome, seconds, base.robot.contacts, usage(launch).rss_megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--ros", action="store_true")
    parser.add_argument("--map", default=HALL)
    parser.add_argument("--people", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    world, patrol = load_world(options.map), under_ros if options.ros else simulated
    stops, seconds = tour(world, STOPS - 1, options.seed), 60 * options.minutes
    outcomes, thirds = Counter[str](), [0.0, 0.0, 0.0]
    legs = patrol(world, stops, people=options.people, seed=options.seed)
    for leg in legs:
        outcomes[leg.outcome] += 1
        third = min(int(3 * leg.seconds / seconds), 2)
        thirds[third:] = [max(thirds[third], leg.megabytes)] * (3 - third)
        if leg.seconds >= seconds:
            legs.close()

    clock = "real" if options.ros else "simulated"
    print(f"{leg.seconds / 60:.1f} {clock} minutes among {options.people} people: {dict(outcomes)}")
    print(f"Contacts: {leg.contacts}")
    print("Greatest resident memory by each third (MB):", *(f"{each:.1f}" for each in thirds))
    sys.exit(1 if leg.contacts or thirds[2] - thirds[1] > ALLOWED_GROWTH else 0)


if __name__ == "__main__":
    main()
