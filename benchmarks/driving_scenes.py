"""Seeded random arenas and settings for driving.py. SciPy, not the planner, says what is open."""

from __future__ import annotations

import math
import random
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.world import World
from bugbot_astar.simulation.simulation import split_settings

Place = tuple[float, float, float]

LONGEST_DRIVE = 30.0
"""Seconds at top speed, in a straight line, so that the slowest robots do not take all the time."""
ROOM_TO_SPARE = 1.4
"""A way counts as open where so many padded radii are clear."""


class Course(NamedTuple):
    world: World
    start: Place
    goal: Place


def random_settings(chance: random.Random) -> dict[str, Any]:
    """A robot and legal settings for it. One limit in ten is far beyond what it can reach."""

    def between(low: float, high: float) -> float:
        return float(f"{math.exp(chance.uniform(math.log(low), math.log(high))):.2g}")

    is_bugbot = chance.random() < 0.5
    settings: dict[str, Any] = {
        "simulated_robot": "bugbot" if is_bugbot else "lidar_base",
        "motion_model": chance.choice(("omni", "diff")),
        "max_linear_vel": between(3, 100) if chance.random() < 0.1 else between(0.02, 2),
        "max_angular_vel": between(8, 100) if chance.random() < 0.1 else between(0.15, 4),
        "acceleration_time": between(0.05, 3),
        "controller_frequency": chance.choice((5, 10, 20, 20, 20, 50)),
        "heading_mode": chance.choice(("travel", "travel", "travel", "hold")),
        "sticky": is_bugbot and chance.random() < 0.1,
    }
    size, shape = between(0.05, 0.1) if is_bugbot else between(0.1, 0.5), chance.random()
    if shape < 0.4:
        settings["robot_radius"] = size
    elif shape < 0.7 or not is_bugbot:
        back, side = (round(size * chance.uniform(0.5, 1), 3) for _ in range(2))
        settings["footprint"] = [[size, side], [-back, side], [-back, -side], [size, -side]]
    return settings


def random_course(chance: random.Random, given: dict[str, Any], boxes: int) -> Course:
    """Walls and unmapped `boxes` to the robot's scale, and two poses with a way between them."""
    settings = AutopilotSettings.for_robot(**split_settings(given)[1])
    radius = settings.padded_radius
    cell = 0.01 if settings.is_bugbot else 0.05
    while True:
        size = [round(radius * chance.uniform(14, 24), 1) for _ in range(2)]
        walls = [_box(chance, size, radius, chance.uniform(3, 9)) for _ in range(3)]
        unmapped = [_box(chance, size, radius, chance.uniform(0.7, 2)) for _ in range(boxes)]
        world = build_arena(
            {"size": size, "resolution": cell, "walls": walls, "unmapped": unmapped}
        )
        clearance = ndimage.distance_transform_edt(np.pad(world.true_grid.cells == 0, 1))
        regions, _ = ndimage.label((clearance[1:-1, 1:-1] - 1) * cell > ROOM_TO_SPARE * radius)
        cells = np.argwhere(regions)
        if not len(cells):
            continue
        first = cells[chance.randrange(len(cells))]
        apart = np.hypot(*(cells - first).T) * cell
        farthest = max(4 * radius, LONGEST_DRIVE * settings.max_linear_vel)
        fits = (regions[tuple(cells.T)] == regions[tuple(first)]) & (apart < farthest)
        others = cells[fits & (apart > min(farthest, max(size)) / 2)]
        if len(others):
            start, goal = (
                (*world.grid.cell_to_world(*end), chance.uniform(-math.pi, math.pi))
                for end in (first, others[chance.randrange(len(others))])
            )
            return Course(world, start, goal)


def _box(chance: random.Random, size: list[float], radius: float, length: float) -> list[float]:
    sides = chance.sample([radius * length, radius * chance.uniform(0.7, 1.5)], 2)
    return [
        *(chance.uniform(0, room - side) for room, side in zip(size, sides, strict=True)),
        *sides,
    ]
