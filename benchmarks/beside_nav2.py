"""Nav2's default bring-up and ours, one after the other, on the same base, map and trips.

    python benchmarks/beside_nav2.py [--stacks nav2 ours] [--map FILE] [--trips 20] [--seed 0]

It needs nav2_bringup, and runs each stack that is sourced, in real time, for about five minutes.
Use a ROS_DOMAIN_ID that no real robot has. Nothing else should be running, or it would share the
stack's memory. The map is a hall of an office's size; Nav2's warehouse is in nav2_bringup/maps.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes
from ros_trial import LAUNCHES, Base, launched, usage, write_inputs
from tours import HALL, tour

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.ros.runtime.process import ros_process

NEAR_ENOUGH = 0.5
"""Metres, in truth: the goal's tolerance, and as much again for the localizer."""
FORGETTING_TIME = 12.0
"""Seconds for the stack before to leave the graph, so that no goal is sent to it."""


def measure(stack: str, world: World, stops: list[Pose], seed: int, logs: Path) -> dict[str, str]:
    """The first trip times the start-up, and is not scored."""
    start, first, *goals = stops
    arguments = [*LAUNCHES[stack], *write_inputs(logs, world, start)]
    with ros_process("simulated_base") as process:
        base = Base(process, world, start, seed=seed)
        base.run(FORGETTING_TIME)
        launch_time = time.monotonic()
        with launched(arguments, logs / f"{stack}.log") as launch:
            ready_after = base.first_trip(first, launch) - launch_time
            began, commands, usages, trips = time.monotonic(), base.commands, [usage(launch)], []
            for goal in goals:
                trips.append(base.trip(goal))
                usages.append(usage(launch))
                print(f"{stack} {len(trips)}: {trips[-1]}", file=sys.stderr)
            elapsed, commands = time.monotonic() - began, base.commands - commands
            base.run(2.0)
            idle_from = usage(launch).processor_seconds
            base.run(10.0)
            idle = (usage(launch).processor_seconds - idle_from) / 10.0

    arrivals = [trip for trip in trips if trip.has_succeeded and trip.miss <= NEAR_ENOUGH]
    seconds, misses = [trip.seconds for trip in trips], [trip.miss for trip in trips]
    processor = usages[-1].processor_seconds - usages[0].processor_seconds
    return {
        "Arrivals": f"{len(arrivals)} of {len(trips)}",
        "Contacts": f"{base.robot.contacts}",
        "Least gap to an obstacle (m)": f"{base.least_gap:.2f}",
        "Median true distance from the goal (m)": f"{statistics.median(misses):.2f}",
        "Greatest true distance from the goal (m)": f"{max(misses):.2f}",
        "Median trip (s)": f"{statistics.median(seconds):.1f}",
        "All trips (s)": f"{sum(seconds):.0f}",
        "Commands a second": f"{commands / sum(seconds):.1f}",
        "Processor time for all trips (s)": f"{processor:.1f}",
        "Share of a core, driving (%)": f"{100 * processor / elapsed:.1f}",
        "Share of a core, idle (%)": f"{100 * idle:.1f}",
        "Greatest memory, PSS (MB)": f"{max(each.pss_megabytes for each in usages):.0f}",
        "Greatest memory, RSS (MB)": f"{max(each.rss_megabytes for each in usages):.0f}",
        "Launch to first motion (s)": f"{ready_after:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sourced = [name for name, words in LAUNCHES.items() if words[0] in get_packages_with_prefixes()]
    parser.add_argument("--stacks", nargs="+", choices=sourced, default=sourced)
    parser.add_argument("--map", default=HALL)
    parser.add_argument("--trips", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    world, logs = load_world(options.map), Path(tempfile.mkdtemp(prefix="beside_nav2_"))
    print(f"The stacks' logs are in {logs}.", file=sys.stderr)
    stops = tour(world, 1 + options.trips, options.seed)
    columns = [measure(stack, world, stops, options.seed, logs) for stack in options.stacks]
    print("| |", " | ".join(options.stacks), "|\n|---|" + "---:|" * len(columns))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
