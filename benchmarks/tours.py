"""A base like Nav2's default one, and seeded goals for it, one after another."""

from __future__ import annotations

import math
import random
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.world import World

HALL = str(Path(__file__).parents[1] / "examples" / "hall.yaml")
BASE: dict[str, Any] = {
    "robot_radius": 0.22,
    "motion_model": "diff",
    "max_linear_vel": 0.5,
    "max_angular_vel": 1.9,
}
"""As in Nav2's default parameters."""
ROOM = 0.6
"""Metres that are clear round each goal, and along some way between them."""
APART = 3.5, 5.5
"""Metres, in a straight line."""


def tour(world: World, count: int, seed: int) -> list[Pose]:
    """A start and `count` goals, each with a random heading, in the world's largest open part."""
    chance, grid = random.Random(seed), world.grid
    clearance = ndimage.distance_transform_edt(np.pad(world.true_grid.cells == 0, 1))[1:-1, 1:-1]
    regions, found = ndimage.label(clearance * grid.resolution > ROOM)
    if not found:
        raise ValueError(f"Nowhere on this map is {ROOM} m from every wall.")
    cells = np.argwhere(regions == 1 + np.bincount(regions.ravel())[1:].argmax())
    stops = [chance.choice(cells)]
    for _ in range(count):
        apart = np.hypot(*(cells - stops[-1]).T) * grid.resolution
        fits = (apart >= min(APART[0], 0.8 * apart.max())) & (apart <= APART[1])
        stops.append(chance.choice(cells[fits]))
    places = (map(float, grid.cell_to_world(*cell)) for cell in stops)
    return [Pose(x, y, chance.uniform(-math.pi, math.pi)) for x, y in places]
