"""Keeping a known pose true with a few narrow beams, none of which can overrule the odometry."""

from __future__ import annotations

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.corners import Corners
from bugbot_astar.localization.echoes import Echoes
from bugbot_astar.localization.estimate import Array, Estimate
from bugbot_astar.localization.looks import Looks
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.rim import Rim

NUDGE = (0.05, 0.1)
"""Metres and radians: the deviations that are added when the robot seems to have been pushed."""
NEAR_MISS = 0.2
"""Metres. An echo from further behind a wall than this says that it is tape or glass."""
MISSED_SWEEPS = 3.0
"""Whole sweeps of near misses, or more of fewer, that show a push."""


class BeamTracker:
    """Corrects `estimate`, and owns what it learns of the walls while doing so."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._rim = Rim()
        self._rimless: Estimate | None = None
        """What the estimate would be without the rim, for as long as that is in doubt."""
        self._corners = Corners()
        self._looks = Looks()
        self._misses = 0.0

    def on_odometry(self, odometry: Pose) -> None:
        """Take the odometry that the estimate has followed."""
        if self._rimless:
            self._rimless.move_to(odometry)

    def take(self, matcher: Matcher, echoes: Echoes) -> None:
        """Take a sweep."""
        estimate, weight = self._estimate, self._looks.worth(echoes, matcher.grid.resolution)
        had_rim = self._rim.is_proven
        with estimate.as_of(echoes.odometry):
            self._rim.watch(matcher.grid, estimate, echoes)
        if had_rim and not self._rim.is_proven:  # likelier than that the rim has gone
            self._allow_for_push()
        if self._rim.is_there and not self._rim.is_proven:
            self._rimless = self._rimless or estimate.copy()
            self._absorb(self._rimless, matcher, echoes, False, weight)
        elif self._rimless:
            if not self._rim.is_there:
                estimate.become(self._rimless)
            self._rimless = None
        misses = self._absorb(estimate, matcher, echoes, self._rim.is_there, weight)
        self._misses = max(self._misses + misses - 0.25, 0.0)
        if self._misses > MISSED_SWEEPS:
            self._allow_for_push()

    def _absorb(
        self, estimate: Estimate, matcher: Matcher, echoes: Echoes, has_rim: bool, weight: float
    ) -> float:
        """Gives the share of near misses."""
        with estimate.as_of(echoes.odometry):
            match = matcher.match(estimate, echoes, has_rim)
            if not match.is_surprise(estimate):
                estimate.absorb(match.unknowns, weight * match.information, weight * match.evidence)
            self._corners.update(estimate, matcher, echoes, match.on_walls, weight)
            return _near_misses(matcher, estimate.pose, echoes, match.on_walls)

    def _allow_for_push(self) -> None:
        metres, radians = NUDGE
        lacking = np.square((metres, metres, radians)) - self._estimate.covariance.diagonal()[:3]
        self._estimate.loosen(np.diag(np.maximum(lacking, 0)))
        self._rim, self._rimless, self._looks, self._misses = Rim(), None, Looks(), 0.0


def _near_misses(matcher: Matcher, pose: Pose, echoes: Echoes, on_walls: Array) -> float:
    """The share of echoes from just behind a wall's face, where nothing unmapped can be."""
    if on_walls.min() > 0.5:
        return 0.0
    sensor, rays = echoes.seen_from(pose)
    beyond = matcher.walls.beyond(sensor.x, sensor.y, rays)
    return np.count_nonzero((on_walls < 0.5) & (beyond > 0) & (beyond < NEAR_MISS)) / len(rays)
