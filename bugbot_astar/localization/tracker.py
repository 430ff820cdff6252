"""Keeping a known pose true, sweep by sweep."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.corners import Corners
from bugbot_astar.localization.echoes import Echoes
from bugbot_astar.localization.estimate import Estimate
from bugbot_astar.localization.matching import SURPRISE, Fit, Match, Matcher, surprise
from bugbot_astar.localization.rim import Rim
from bugbot_astar.localization.search import Searcher, window

FRESH_LOOKS = 8
"""Sweeps from one spot share their errors, so those after this many count for ever less."""
ENOUGH_ECHOES = 12
"""On walls, for a scan to overrule the odometry."""


class Tracker:
    """Owns the estimate, and what has been learned of the walls while keeping it."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self._rim = Rim()
        self._corners = Corners()
        self._rimless: Estimate | None = None
        """What the estimate would be without the rim, for as long as that is in doubt."""
        self._spots: dict[str, tuple[Pose, int]] = {}

    def move_to(self, odometry: Pose, *, is_new_ground: bool = True) -> None:
        """Follow the odometry."""
        for estimate in filter(None, (self.estimate, self._rimless)):
            estimate.move_to(odometry, is_new_ground=is_new_ground)

    def take_beams(self, matcher: Matcher, echoes: Echoes) -> None:
        """Take the sweep of a sensor with few beams, none of which can overrule the estimate."""
        newest, weight = self.estimate.odometry, self._novelty(matcher, echoes)
        self.move_to(echoes.odometry, is_new_ground=False)
        self._rim.watch(matcher.grid, self.estimate, echoes)
        if self._rim.is_there and not self._rim.is_proven:
            self._rimless = self._rimless or self.estimate.copy()
            self._absorb_beams(self._rimless, matcher, echoes, False, weight)
        elif self._rimless:
            self.estimate = self.estimate if self._rim.is_there else self._rimless
            self._rimless = None
        self._absorb_beams(self.estimate, matcher, echoes, self._rim.is_there, weight)
        self.move_to(newest, is_new_ground=False)

    def take_scan(
        self, matcher: Matcher, searcher: Searcher | None, echoes: Echoes, usual: Fit
    ) -> Fit:
        """Take a lidar's sweep, and say how well it fitted. `usual` is how well they have been."""
        estimate, newest = self.estimate, self.estimate.odometry
        self._rimless = None
        estimate.move_to(echoes.odometry, is_new_ground=False)
        match, fit = self._best_match(matcher, searcher, echoes, usual)
        if not fit.has_collapsed_from(usual):
            before = estimate.covariance.diagonal()[:3].copy()
            is_surprise = surprise(estimate, match) > SURPRISE
            if is_surprise and match.on_walls.sum() >= ENOUGH_ECHOES:
                estimate.covariance[:3, :3] += np.outer(match.shift[:3], match.shift[:3]) * 4
                self._spots.clear()
            weight, mean = self._novelty(matcher, echoes), estimate.mean[:3].copy()
            estimate.absorb(match.unknowns, weight * match.information, weight * match.evidence)
            expected = np.maximum(before - estimate.covariance.diagonal()[:3], before / 10)
            estimate.learn_roughness(estimate.mean[:3] - mean, expected)
            self._rim.watch(matcher.grid, estimate, echoes)
        estimate.move_to(newest, is_new_ground=False)
        return fit

    def _best_match(
        self, matcher: Matcher, searcher: Searcher | None, echoes: Echoes, usual: Fit
    ) -> tuple[Match, Fit]:
        """Search round the estimate if it is rough; and further, for a slip, if it fits badly."""
        estimate, has_rim = self.estimate, self._rim.is_there
        metres, radians = window(estimate)
        start = None
        if searcher and self.is_rough(matcher):
            start = searcher.near(estimate.pose, metres, radians, echoes)
        match = matcher.match(estimate, echoes, has_rim, start)
        fit = matcher.fit(match, echoes)
        if searcher and fit.score < usual.score - 0.15:
            start = searcher.near(
                estimate.pose, metres + 4 * searcher.square, radians + 0.5, echoes
            )
            other = matcher.match(estimate, echoes, has_rim, start)
            other_fit = matcher.fit(other, echoes)
            if other_fit.score > max(fit.score + 0.1, usual.score - 0.3):
                return other, other_fit
        return match, fit

    def is_rough(self, matcher: Matcher) -> bool:
        """Whether a scan's echoes could be paired with the wrong walls."""
        metres, radians = window(self.estimate)
        return metres > max(4 * matcher.grid.resolution, 0.15) or radians > 0.1

    def _absorb_beams(
        self, estimate: Estimate, matcher: Matcher, echoes: Echoes, has_rim: bool, weight: float
    ) -> None:
        match = matcher.match(estimate, echoes, has_rim)
        if surprise(estimate, match) < SURPRISE:
            estimate.absorb(match.unknowns, weight * match.information, weight * match.evidence)
        self._corners.update(estimate, matcher, echoes, match.on_walls, weight)

    def _novelty(self, matcher: Matcher, echoes: Echoes) -> float:
        """What a sweep is worth, from 1 down."""
        spot, looks = self._spots.get(echoes.sensor, (echoes.odometry, 0))
        forward, left, turn = spot.motion_to(echoes.odometry)
        if math.hypot(forward, left) > matcher.grid.resolution or abs(turn) > 0.02:
            spot, looks = echoes.odometry, 0
        self._spots[echoes.sensor] = spot, looks + 1
        return min(FRESH_LOOKS / (looks + 1), 1.0) ** 2
