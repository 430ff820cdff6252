"""What a beam tells by passing a wall's end: on which side of that corner it is.

With few beams, and no wall across the robot's way, this may be all that places it sideways.
"""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import Array, PoseEstimate
from bugbot_astar.localization.matching import Matcher

PATCH = 12
"""Cells. Walls are known to echo, and so not to be tape or glass, in squares of this size."""
BLUR = 0.4
"""Cells by which a corner may be misplaced."""
MISREAD = 0.05
"""The chance that a beam which should have met a wall ended behind it."""


class Corners:
    """Remembers which walls have echoed, since only those can stop a beam."""

    def __init__(self) -> None:
        self._solid: set[tuple[int, int]] = set()

    def is_solid(self, x: float, y: float, cell: float) -> bool:
        """Whether the wall at this point has echoed, on a map with cells of this size."""
        return _patch(x, y, cell) in self._solid

    def update(
        self,
        estimate: PoseEstimate,
        matcher: Matcher,
        echoes: BeamSet,
        on_walls: Array,
        weight: float,
    ) -> None:
        """Take each beam that passed a wall's end, which the estimate says it would have met."""
        sensor, rays = echoes.seen_from(estimate.pose)
        cell, model = matcher.grid.resolution, echoes.model
        for (dx, dy), is_on_wall in zip(rays.tolist(), (on_walls > 0.8).tolist(), strict=True):
            if is_on_wall:
                self._solid.add(_patch(sensor.x + dx, sensor.y + dy, cell))
            length, bearing = math.hypot(dx, dy), math.atan2(dy, dx)
            slack = 4 * (model.range + model.share * length) + 2 * cell
            corner = _corner_beside(matcher, sensor, bearing, length - slack)
            if corner is None:
                continue
            angle, distance, side = corner
            x, y = sensor.x + distance * math.cos(angle), sensor.y + distance * math.sin(angle)
            if self.is_solid(x, y, cell):
                noise = math.hypot(BLUR * cell, model.bearing * distance)
                gap = distance * math.sin(angle - bearing)
                lever = (x - estimate.pose.x) * dx + (y - estimate.pose.y) * dy
                slopes = np.array((dy, -dx, -lever)) / length
                _keep_positive(estimate, side * gap, side * slopes, noise, weight)


def _patch(x: float, y: float, cell: float) -> tuple[int, int]:
    return math.floor(x / (PATCH * cell)), math.floor(y / (PATCH * cell))


def _corner_beside(
    matcher: Matcher, sensor: Pose, bearing: float, reach: float, fan: float = 0.1
) -> tuple[float, float, int] | None:
    """The bearing and distance of a wall's end within `fan` radians of a beam and `reach` metres,
    and the side that the wall is on: 1 for the left."""
    cast = matcher.walls.cast
    left = cast(sensor.x, sensor.y, bearing + fan, reach)
    right = cast(sensor.x, sensor.y, bearing - fan, reach)
    if (left < reach) == (right < reach):
        return None
    side, distance = (1, left) if left < reach else (-1, right)
    hit, miss = bearing + side * fan, bearing - side * fan
    for _ in range(7):
        middle = (hit + miss) / 2
        found = cast(sensor.x, sensor.y, middle, reach)
        if found < reach:
            hit, distance = middle, found
        else:
            miss = middle
    # A wall that only runs out of reach has no end here.
    behind = cast(sensor.x, sensor.y, miss, reach + 4 * matcher.grid.resolution)
    return (hit, distance, side) if behind - distance > 4 * matcher.grid.resolution else None


def _keep_positive(
    estimate: PoseEstimate, gap: float, slopes: Array, noise: float, weight: float
) -> None:
    """Take it that `gap`, which changes with the pose by `slopes`, is positive."""
    variance = float(slopes @ estimate.covariance[:3, :3] @ slopes)
    spread = math.sqrt(variance + noise * noise)
    z = gap / spread
    if z < 0.5:  # once it holds, repeating it would push the pose ever further off
        # The slope and curvature of the log-likelihood, as in a probit model.
        likelihood = MISREAD + (1 - MISREAD) * math.erfc(-z / math.sqrt(2)) / 2
        pull = (1 - MISREAD) * math.exp(-z * z / 2) / math.sqrt(math.tau) / likelihood
        curvature = max(pull * (pull + z), 0) / spread**2
        gain = weight / (1 - variance * curvature)
        information = gain * curvature * np.outer(slopes, slopes)
        estimate.absorb([0, 1, 2], information, gain * pull / spread * slopes)
