"""What a sensor with a few narrow beams needs, since its beams cannot check each other."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import rotate, wrap_angle
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.pose_filter import POSE, Array, PoseFilter, Unknowns

PATCH = 12
"""Cells. Walls are known to echo, and so not to be tape or glass, in squares of this size."""
BLUR = 0.4
"""Cells by which a corner may be misplaced."""
MISREAD = 0.05
"""The chance that a beam which should have met a wall ended behind it."""
BOX_COST = 4.0
"""The log-odds against a box's standing just before any one wall."""
BOX_RADIUS, BOX_MEMORY = 0.4, 60.0
"""The metres round a box within which echoes are its own, and the seconds for which that holds."""
NEW_VIEW = 0.7
"""The radians of turn after which the beams see other walls."""


class SuspectedBox(NamedTuple):
    """Something that may stand just before a wall, at a `place` in the odometry's frame."""

    place: Array
    time: float

    @classmethod
    def seen_by(cls, beams: BeamSet) -> SuspectedBox:
        """The box that all of some echoes would be from."""
        return cls(_ends(beams).mean(axis=0), beams.scan.time)

    def holds(self, beams: BeamSet) -> NDArray[np.bool_]:
        """Which of some echoes may be from it."""
        radius = BOX_RADIUS * (abs(beams.scan.time - self.time) < BOX_MEMORY)
        return np.asarray(np.hypot(*(_ends(beams) - self.place).T) < radius)


class BoxWatch:
    """Notices when a box that stands against a wall may have been taken for the wall.

    Its echoes miss the wall by so little that they draw the pose on until they fit. But the
    corrections in one view then add up to more than the odometry makes likely, and lead towards it.
    """

    def __init__(self, estimate: PoseFilter, beams: BeamSet) -> None:
        self.uncorrected = estimate.copy()
        """What the estimate would be without the scans of this view."""
        self._estimate, self._heading = estimate, beams.scan.body.yaw

    def covers(self, estimate: PoseFilter, beams: BeamSet) -> bool:
        """Whether this is still the same filter, with the same sensors and the same view."""
        is_same = estimate is self._estimate and len(estimate.mean) == len(self.uncorrected.mean)
        return is_same and abs(wrap_angle(beams.scan.body.yaw - self._heading)) < NEW_VIEW

    def cost(self, beams: BeamSet, unknowns: Unknowns) -> float:
        """The log-odds against these beams' being from a box."""
        estimate, before = self._estimate, self.uncorrected
        before.predict(estimate.odometry)
        drawn = (estimate.mean - before.mean).take(unknowns)
        forward, left = rotate(drawn.item(0), drawn.item(1), -estimate.pose.yaw)
        if sum(forward * x + left * y for x, y in beams.rays.tolist()) <= 0:
            return BOX_COST  # The pose was not drawn towards what they see.
        return BOX_COST - float(drawn @ np.linalg.solve(before.covariance_of(unknowns), drawn)) / 2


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
        for (dx, dy), hit in zip(rays.tolist(), hits.tolist(), strict=True):
            if hit > 0.8:
                self._solid.add(_patch(sensor.x + dx, sensor.y + dy, cell))
            length, bearing = math.hypot(dx, dy), math.atan2(dy, dx)
            slack = 4 * model.sigma(length) + 2 * cell
            corner = matcher.walls.corner_beside(sensor.x, sensor.y, bearing, length - slack)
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
        estimate.update(POSE, information, gain * pull / spread * slopes)
