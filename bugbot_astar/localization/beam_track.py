"""One account of where a robot with a few narrow beams is, and of the walls that it has seen."""

from __future__ import annotations

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.corners import Corners
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import Array, PoseEstimate
from bugbot_astar.localization.matching import SURPRISE, Matcher
from bugbot_astar.localization.rim import Rim, beyond_edge

NEAR_MISS = 0.002
"""An echo with this probability of being from a wall is some four deviations from it."""
AGREEMENT = 0.65
"""The mean probability that the echoes near walls need, for any of them to count."""


class BeamTrack:
    """Corrects `estimate`. So few beams cannot check each other, so none may overrule it."""

    def __init__(self, estimate: PoseEstimate) -> None:
        self.estimate = estimate
        self.rim = Rim()
        self._has_had_rim = False
        self._rimless: PoseEstimate | None = None
        """What the estimate would be without the rim, for as long as that is in doubt."""
        self._corners = Corners()
        self._agreement = [0.5, 0.5]  # of late, without the rim and with it

    def move_to(self, odometry: Pose) -> None:
        """Follow the odometry."""
        self.estimate.move_to(odometry)
        if self._rimless:
            self._rimless.move_to(odometry)

    def take(self, matcher: Matcher, echoes: BeamSet, weight: float) -> Array:
        """Take a sweep, and give each echo's probability of being from a wall or the rim."""
        estimate, rim = self.estimate, self.rim
        with estimate.as_of(echoes.odometry):
            rim.watch(matcher.grid, estimate, echoes)
            self._has_had_rim |= rim.is_proven
            if rim.is_there and not rim.is_proven:
                self._rimless = self._rimless or estimate.copy()
                with self._rimless.as_of(echoes.odometry):
                    self._absorb(self._rimless, matcher, echoes, False, weight)
            elif self._rimless:
                if not rim.is_there:
                    self._rimless.move_to(echoes.odometry, is_new_ground=False)
                    estimate.become(self._rimless)
                self._rimless = None
            return self._absorb(estimate, matcher, echoes, rim.is_there, weight)

    def impossible(self, matcher: Matcher, echoes: BeamSet, metres: float) -> float:
        """The share of echoes from over `metres` behind something that is known to stop beams."""
        pose = self.estimate.pose_at(echoes.odometry)
        sensor, rays = echoes.seen_from(pose)
        beyond = matcher.walls.beyond(sensor.x, sensor.y, rays)
        entries = rays * (1 - beyond / echoes.ranges)[:, None] + sensor[:2]
        cell = matcher.grid.resolution
        is_behind = (beyond > metres) & [self._corners.is_solid(x, y, cell) for x, y in entries]
        if self._has_had_rim:
            is_behind |= beyond_edge(matcher.grid, pose, echoes) > metres
        return np.count_nonzero(is_behind) / len(rays)

    def _absorb(
        self,
        estimate: PoseEstimate,
        matcher: Matcher,
        echoes: BeamSet,
        has_rim: bool,
        weight: float,
    ) -> Array:
        match = matcher.match(estimate, echoes, has_rim)
        # A box against the wall misses by a little, but noise would let an echo in now and then,
        # and each would draw the pose nearer to letting in the rest.
        near = match.on_walls[match.on_walls > NEAR_MISS].tolist()
        agreement = sum(near) / len(near) if near else 0.0
        if near:
            self._agreement[has_rim] += (agreement - self._agreement[has_rim]) / 3
        is_agreed = min(agreement, self._agreement[has_rim]) > AGREEMENT
        if is_agreed and match.surprise(estimate) < SURPRISE:
            estimate.absorb(match.unknowns, weight * match.information, weight * match.evidence)
        self._corners.update(estimate, matcher, echoes, match.on_walls, weight)
        return match.on_walls
