"""What a sensor with a few narrow beams needs, since its beams cannot check each other."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.pose_filter import Array, PoseFilter

PATCH = 12
"""Cells. Walls are known to echo, and so not to be tape or glass, in squares of this size."""
BLUR = 0.4
"""Cells by which a corner may be misplaced."""
MISREAD = 0.05
"""The chance that a beam which should have met a wall ended behind it."""
BOX_SURPRISE = (4.0, 12.0)
"""The squared Mahalanobis distances of a summed correction that is harmless, and that is a box."""
BOX_RADIUS, BOX_MEMORY = 0.4, 60.0
"""The metres round a box within which echoes are its own, and the seconds for which that holds."""
NEW_VIEW = 0.7
"""The radians of turn after which the beams see other walls."""


class BoxGuard:
    """Notices a box that stands against a wall, and takes back what its echoes did to the pose.

    They miss the wall by so little that each scan draws the pose on a little, until they fit. But
    the corrections add up to more than the odometry allows, and lead towards what is seen.
    """

    def __init__(self) -> None:
        self._watched: PoseFilter | None = None
        self._uncorrected: PoseFilter | None = None
        self._heading = 0.0  # of the odometry, when the corrections began to be summed
        self._box, self._seen = np.zeros(2), -math.inf  # in the odometry's frame

    def hides(self, beams: BeamSet) -> bool:
        """Whether some of these echoes may be from the box."""
        if not abs(beams.scan.time - self._seen) < BOX_MEMORY:
            return False
        return bool((np.hypot(*(_ends(beams) - self._box).T) < BOX_RADIUS).any())

    def check(self, estimate: PoseFilter, beams: BeamSet, unknowns: list[int]) -> PoseFilter:
        """The filter that `beams` have just corrected or, if a box has drawn it, an earlier one."""
        before, heading = self._uncorrected, beams.scan.body.yaw
        if before and estimate is self._watched and len(before.mean) == len(estimate.mean):
            before.predict(estimate.odometry)
            drawn, yaw = (estimate.mean - before.mean)[unknowns], estimate.mean[2]
            surprise = drawn @ np.linalg.solve(before.covariance_of(unknowns), drawn)
            surprise *= drawn[:2] @ beams.seen_from(Pose(0.0, 0.0, yaw))[1].sum(axis=0) > 0
            if surprise > BOX_SURPRISE[1]:
                self._box, self._seen = np.median(_ends(beams), axis=0), beams.scan.time
                return before
            if surprise > BOX_SURPRISE[0] or abs(wrap_angle(heading - self._heading)) < NEW_VIEW:
                return estimate
        self._watched, self._uncorrected, self._heading = estimate, estimate.copy(), heading
        return estimate


def _ends(beams: BeamSet) -> Array:
    return beams.scan.body.transform(beams.rays + beams.mount)


class Corners:
    """Places the robot by the side on which its beams pass a wall's end.

    With no wall across its way, that may be all that places it sideways. It remembers which walls
    have echoed, since only those can stop a beam.
    """

    def __init__(self) -> None:
        self._solid: set[tuple[int, int]] = set()

    def copy(self) -> Corners:
        """One that goes its own way from here."""
        twin = Corners()
        twin._solid = set(self._solid)
        return twin

    def is_solid(self, x: float, y: float, cell: float) -> bool:
        """Whether the wall at this point has echoed, on a map with cells of this size."""
        return _patch(x, y, cell) in self._solid

    def update(
        self,
        estimate: PoseFilter,
        matcher: Matcher,
        beams: BeamSet,
        hits: Array,
        weight: float,
    ) -> None:
        """Take each beam that passed a wall's end, which the estimate says it would have met."""
        sensor, rays = beams.seen_from(estimate.pose)
        cell, model = matcher.grid.resolution, beams.sensor.noise
        for (dx, dy), is_on_wall in zip(rays.tolist(), (hits > 0.8).tolist(), strict=True):
            if is_on_wall:
                self._solid.add(_patch(sensor.x + dx, sensor.y + dy, cell))
            length, bearing = math.hypot(dx, dy), math.atan2(dy, dx)
            slack = 4 * (model.sigma(length)) + 2 * cell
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
    estimate: PoseFilter, gap: float, slopes: Array, noise: float, weight: float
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
        estimate.update([0, 1, 2], information, gain * pull / spread * slopes)
