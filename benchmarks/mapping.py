"""Time the mapper on ever longer drives, and on a patrol, and hold its track against the truth.

    python benchmarks/mapping.py [--blocks 5 17] [--minutes 60]

The building is made up: a square of blocks with corridors between them. A robot with drifting
odometry drives along every corridor. Times are processor time, and include the final save.
"""

from __future__ import annotations

import argparse
import itertools
import math
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rich.console import Console
from rich.table import Table

from bugbot_astar import Autopilot, GridMap
from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.simulation.scene import Scene
from bugbot_astar.simulation.sensor import RangeSensor

T = TypeVar("T")
Place = tuple[float, float]

CELL, PITCH, CORRIDOR = 0.05, 200, 50
"""The building's cell in metres, and in cells its blocks' pitch and its corridors' width."""
PERIOD = 0.5
"""The seconds between scans, at 1 m/s or 1 rad/s."""
LIDAR = RangeSensor(noise=(0.005, 0.005), zeros=0.03)


class TimedExecutor(InlineExecutor):
    """Adds up the time of the work that a real robot does beside its control loop."""

    seconds = 0.0

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        began = time.process_time()
        future = super().submit(job, *arguments, **keywords)
        self.seconds += time.process_time() - began
        return future


def building(blocks: int) -> GridMap:
    """So many blocks each way, with recesses at odd places in their sides."""
    chance, side = np.random.default_rng(0), blocks * PITCH + CORRIDOR + 2
    cells = np.pad(np.zeros((side - 2, side - 2), bool), 1, constant_values=True)
    for row, column in np.ndindex(blocks, blocks):
        block = cells[row * PITCH + CORRIDOR :, column * PITCH + CORRIDOR :]
        block = block[: PITCH - CORRIDOR, : PITCH - CORRIDOR]
        block[:] = True
        for face in range(4):
            for along, width, depth in chance.integers((15, 10, 4), (110, 25, 14), (3, 3)):
                np.rot90(block, face)[:depth, along : along + width] = False
    return GridMap(cells, CELL)


def every_corridor(blocks: int) -> list[Place]:
    """Corners of a way to and fro along the rows, and then along the columns."""
    lines = ((np.arange(blocks + 1) * PITCH + CORRIDOR / 2) * CELL).tolist()
    ends = lines[0], lines[-1]
    rows = [(x, y) for index, y in enumerate(lines) for x in ends[:: (-1) ** index]]
    columns = [(y, x) for x, y in rows]
    return rows + columns[::-1] if blocks % 2 == 0 else [*rows, *columns]


def poses_along(corners: Iterable[Place], pose: Pose) -> Iterator[Pose]:
    """A pose for each scan of a robot that turns on the spot at each corner."""
    for x, y in corners:
        turn = wrap_angle(math.atan2(y - pose.y, x - pose.x) - pose.yaw)
        for motion in np.diag((math.dist((x, y), pose[:2]), 0, turn))[::-2]:
            steps = math.ceil(abs(motion.sum()) / PERIOD)
            for _ in range(steps):
                yield (pose := pose.moved(*(motion / steps).tolist()))


def survey(blocks: int, scans: int | None = None) -> list[str]:
    """Map a building once or, for so many `scans`, again and again. Returns a row of figures."""
    scene, chance, executor = Scene(building(blocks)), np.random.default_rng(1), TimedExecutor()
    corners = every_corridor(blocks)
    way = itertools.cycle(corners + corners[-2:0:-1]) if scans else corners
    truth = list(itertools.islice(poses_along(way, Pose(*corners[0])), scans))
    pilot = Autopilot(None, executor=executor, slam=True, robot="cmd_vel", robot_radius=0.2)
    odometry, steps = truth[0], []
    pilot.set_pose(odometry)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for index, (before, pose) in enumerate(zip([odometry, *truth], truth, strict=False)):
        forward, _, turn = before.motion_to(pose)
        drifted = 1.02 * forward, 0, 0.97 * turn + 0.01 * forward
        odometry = odometry.moved(*chance.normal(drifted, 0.01).tolist())
        scan, began = LIDAR.scan(scene, pose, pose, chance), time.process_time() - executor.seconds
        pilot.on_odometry(index * PERIOD, odometry)
        pilot.on_scan(index * PERIOD, scan)
        steps.append(time.process_time() - executor.seconds - began)
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        pilot.save_map(Path(folder, "map.yaml"))
        seconds = sum(steps) + executor.seconds + time.process_time() - began
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory
    kept, places = pilot.trajectory(), np.array(truth)[:, :2] @ (1, 1j)
    found, true = kept[:, 1:3] @ (1, 1j), places[np.round(kept[:, 0] / PERIOD).astype(int)]
    found, true = found - found.mean(), true - true.mean()
    errors = abs(found * np.exp(1j * np.angle(true @ found.conj())) - true)
    metres = abs(np.diff(places)).sum()
    figures = f"{metres:.0f} {len(kept)} {seconds:.1f} {1000 * seconds / metres:.1f}"
    figures += (
        f" {1000 * np.quantile(steps, 0.99):.1f} {memory / 1024:.0f} {100 * errors.max():.1f}"
    )
    return figures.split()


def main() -> None:
    """Print the table. Each row is made in a process of its own, so that its memory shows."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--blocks", type=int, nargs="*", default=[5, 17], help="each way")
    parser.add_argument("--minutes", type=int, nargs="*", default=[30, 60], help="of patrol")
    options = parser.parse_args()
    runs: dict[str, tuple[int, int | None]]
    runs = {f"{blocks} x {blocks} blocks": (blocks, None) for blocks in options.blocks}
    runs |= {f"patrol, {each} min": (2, round(60 * each / PERIOD)) for each in options.minutes}
    table = Table("Drive", "Metres", "Keyframes", "Seconds", "ms a metre")
    for heading in ("A scan in the control loop, 99 %, ms", "Memory, MB", "Worst error, cm"):
        table.add_column(heading)
    for name, arguments in runs.items():
        with ProcessPoolExecutor(1) as process:
            table.add_row(name, *process.submit(survey, *arguments).result())
    Console().print(table)


if __name__ == "__main__":
    main()
