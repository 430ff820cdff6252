"""One account of where the robot is: a Kalman filter, and the evidence for it."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.hypotheses.few_beams import Corners, SuspectedBox
from bugbot_astar.localization.matching import Match, Matcher, Start, Surfaces, Traces
from bugbot_astar.localization.pose_filter import Array, PoseFilter, doubt_of
from bugbot_astar.localization.search import Searcher
from bugbot_astar.models.beam_likelihood import Evidence, Outcome

SURPRISE = 16.0
"""A squared Mahalanobis distance that chance gives a pose once in a thousand times."""
ENOUGH_ECHOES = 12
"""With fewer, a scan can neither overrule the odometry nor be searched for."""
GLIMPSE, GLIMPSE_DOUBT = 1.5, 3.0
"""What fills fewer sectors than this fits in many ways. So much of a wall cannot correct a rough
pose. So much furniture can, but leaves it unsure by this many cells."""
SMALLEST_OUTLINE = 0.3
"""Metres, as a radius of gyration. A smaller outline is a landmark, and shows no heading."""
PROVEN = 10.0
"""The least `margin` of a pose that a scan has fitted well."""
NEAR_MISS = 0.002
"""An echo with this probability of being from a wall is some four deviations from it."""
AGREEMENT = 0.65
"""The mean probability that a few echoes near walls need, for any of them to count."""
FRESH_LOOKS = 8
"""Scans from one spot share their errors, so those after this many count ever less."""
NEW_HEADING = 0.02
"""The radians of turn that make a new spot, as does a cell of travel."""


class Hypothesis:
    """A pose, and which `surfaces` echo where the map has them.

    `margin` is the log-odds by which it leads every place that has no hypothesis of its own.
    """

    def __init__(self, pose_filter: PoseFilter, surfaces: Surfaces, margin: float = 0.0) -> None:
        self.filter, self.surfaces, self.margin = pose_filter, surfaces, margin
        self.evidence = Evidence()
        self.handicap = 0.0
        """The log-odds by which it was behind when it was forked."""
        self.on_trial_since = math.inf
        """When it was forked for a push or a rim, in seconds, until it has led."""
        self.box: SuspectedBox | None = None
        """What it takes to hide a wall."""
        self.warp = 0.0
        """The mean `Traces.warp` of late."""
        self.hit_share = 0.0
        """The share of the newest scan's echoes that were from something on the map."""
        self.was_rough = True
        """Whether it was rough before the newest scan."""
        self._corners, self._agreement = Corners(), 0.5
        self._spot, self._looks = pose_filter.odometry, 0

    @property
    def weight(self) -> float:
        """Its log-odds against the robot's being somewhere that is not on the map."""
        return self.evidence.total

    @property
    def is_proven(self) -> bool:
        """Whether a scan has fitted it well, since it was given or the robot was carried."""
        return self.margin >= PROVEN

    @property
    def fits_well(self) -> bool:
        """Whether nothing in the latest scans calls for a closer watch."""
        return self.is_proven and self.hit_share > 0.7 and not self.is_questioned

    @property
    def is_questioned(self) -> bool:
        """Whether the latest scans suggest another place. Hidden walls do so only at first."""
        is_unproven = not self.is_proven and self.evidence.explained < 0.4
        return is_unproven or self.is_contradicted

    @property
    def is_contradicted(self) -> bool:
        """Whether the latest scans' beams have passed through walls."""
        return self.evidence.contradiction > 0.3

    def fork(self, cost: float, surfaces: Surfaces) -> Hypothesis:
        """A rival that is less likely by `cost`, and has so far explained the same."""
        rival = copy.copy(self)
        rival.handicap = cost
        rival.filter, rival.surfaces, rival._looks = self.filter.copy(), surfaces, 0
        rival.evidence, rival._corners = self.evidence.less(cost), self._corners.copy()
        return rival

    def pushed(self, cost: float, time: float) -> Hypothesis:
        """A rival by which the robot has been pushed by this `time`, or put down carelessly."""
        rival = self.fork(cost, self.surfaces)
        rival.filter, rival.on_trial_since = self.filter.pushed(), time
        return rival

    def offset_to(self, other: Hypothesis) -> Pose:
        """The x, y and yaw from its pose to the other's, at one reading of the odometry."""
        mine, theirs = self.filter.pose, other.filter.correction.compose(self.filter.odometry)
        return Pose(theirs.x - mine.x, theirs.y - mine.y, wrap_angle(theirs.yaw - mine.yaw))

    def is_at(self, other: Hypothesis, metres: float, radians: float = 0.15) -> bool:
        """Whether the two poses differ by less than this."""
        x, y, yaw = self.offset_to(other)
        return math.hypot(x, y) < metres and abs(yaw) < radians

    def repeats(self, other: Hypothesis, cell: float) -> bool:
        """Whether it has come to say what the other does, on a map with cells of this size."""
        is_as_sure = self.filter.window[0] < 2 * other.filter.window[0] + cell
        return self.surfaces == other.surfaces and is_as_sure and self.is_at(other, cell)

    def is_rough(self, matcher: Matcher) -> bool:
        """Whether it is so unsure that echoes could be paired with the wrong walls."""
        metres, radians = self.filter.window
        return metres > max(4 * matcher.grid.resolution, 0.15) or radians > 0.1

    def needs_search(self, matcher: Matcher, beams: BeamSet) -> bool:
        """Whether it is rough, and the echoes are enough to search by."""
        is_enough = beams.sensor.fixes_pose and len(beams.rays) > ENOUGH_ECHOES
        return is_enough and self.is_rough(matcher)

    def correct(self, matcher: Matcher, beams: BeamSet, searcher: Searcher | None = None) -> None:
        """Correct it by a scan that has an echo, after a search round it if given a `searcher`."""
        if self.box and self.box.holds(beams).any():
            return
        estimate, cell = self.filter, matcher.grid.resolution
        start, self.was_rough = None, self.is_rough(matcher)
        if searcher:
            start = searcher.near(estimate.pose, *estimate.window, beams, self.surfaces)
        match = matcher.match(estimate, beams, self.surfaces, start)
        self.hit_share = match.hit_count / len(match.hits)
        forward, left, turn = self._spot.motion_to(estimate.odometry)
        if math.hypot(forward, left) > cell or abs(turn) > NEW_HEADING:
            self._spot, self._looks = estimate.odometry, 0
        self._looks += 1
        if beams.sensor.fixes_pose:
            match = matcher.without_sliding(match, estimate, beams, self.surfaces)
            self._take_scan(match.without_orbit(min(SMALLEST_OUTLINE, 6 * cell)), beams, cell)
        else:
            if self._agrees(match.hits) and match.mahalanobis_squared(estimate) < SURPRISE:
                self._update(match)
            self._corners.update(self.filter, matcher, beams, match.hits, self._worth)

    def settle(self, matcher: Matcher, beams: BeamSet, start: Start) -> None:
        """Correct it from a search's `start`, and take that scan's outcomes as the latest."""
        match = matcher.match(self.filter, beams, self.surfaces, start)
        self.filter.update(match.unknowns, match.information, match.information_vector)
        outcomes = matcher.trace(self.filter, beams, self.surfaces).outcomes
        self.evidence.outcomes = (outcomes.sum(axis=0) * beams.width).tolist()

    def weigh(
        self,
        matcher: Matcher,
        beams: BeamSet,
        step: tuple[float, float],
        is_placed: bool,
        boxes: Iterable[SuspectedBox],
    ) -> Traces:
        """Add a scan to the evidence. `step` is the seconds and the viewpoints since the last.

        Echoes from the `boxes` that any hypothesis suspects suit them all equally.
        """
        traces = matcher.trace(self.filter, beams, self.surfaces)
        if beams.sensor.fixes_pose:
            self.warp += (traces.warp - self.warp) / 4
        else:  # they are used on drawn maps, whose walls may be tape
            through = traces.outcomes[:, Outcome.THROUGH_WALL]
            for beam in through.nonzero()[0].tolist():
                x, y = traces.points[beam].tolist()
                if self._corners.is_solid(x, y, matcher.grid.resolution):
                    traces.outcomes[beam, Outcome.THROUGH_SOLID], through[beam] = through[beam], 0
        for box in boxes:
            rows = np.flatnonzero(box.holds(beams))
            traces.outcomes[rows, Outcome.ON_WALL] += traces.outcomes[rows, Outcome.SHORT]
            traces.outcomes[rows, Outcome.SHORT] = 0
        self.evidence.update(traces.outcomes, beams.sectors, beams.width, *step, is_placed)
        return traces

    @property
    def _worth(self) -> float:
        """The newest scan's weight, from 1 down, so that staring makes nothing surer."""
        return min(FRESH_LOOKS / self._looks, 1.0) ** 2

    def _agrees(self, hits: Array) -> bool:
        """Whether the few echoes that are near walls are, on the whole, on them.

        Something just before or behind a wall misses by a little. Noise would let an echo in now
        and then, and each would draw the pose nearer to letting in the rest.
        """
        near = [hit for hit in hits.tolist() if hit > NEAR_MISS]
        if not near:
            return False
        agreement = sum(near) / len(near)
        self._agreement += (agreement - self._agreement) / 3
        return min(agreement, self._agreement) > AGREEMENT

    def _take_scan(self, match: Match, beams: BeamSet, cell: float) -> None:
        estimate, hits, least = self.filter, match.hit_count, GLIMPSE_DOUBT * cell
        pose, variances = estimate.pose, estimate.variances
        is_glimpse, is_of_furniture = hits * beams.width < GLIMPSE, match.on_furniture > hits / 2
        if self.was_rough and is_glimpse and not is_of_furniture:
            return  # It would fit some bump of any wall within reach.
        if match.mahalanobis_squared(estimate) > SURPRISE:
            # A first pose has many walls within reach, and part of a scan will fit one of them.
            is_partial = beams.shares @ match.hits < len(match.hits) / 2
            if hits < ENOUGH_ECHOES or (is_partial and not self.is_proven):
                return
            estimate.loosen(2 * match.shift[:3])
            self._looks = 1
        before = estimate.covariance.copy()
        self._update(match)
        if is_glimpse and is_of_furniture and (doubt := doubt_of(before)) > least:
            share = min(1.05 * least / doubt, 1) ** 2
            estimate.covariance += share * (before - estimate.covariance)
        elif match.degenerate_direction is None and hits * beams.width > 2 * GLIMPSE:
            # A narrower fit follows the odometry, and would prove it ever better.
            estimate.learn_roughness(pose, variances)

    def _update(self, match: Match) -> None:
        measurement = match.unknowns, match.information, match.information_vector
        self.filter.update(*measurement, self._worth, match.degenerate_direction)
