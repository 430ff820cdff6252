"""The search of the whole map: which places fit a lidar's scans, and whether one clearly wins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.localization.echoes import WIDE_VIEW, BeamSet
from bugbot_astar.localization.estimate import PoseEstimate
from bugbot_astar.localization.matching import Fit, Start
from bugbot_astar.localization.search import Searcher, window

VIEWS = 4
"""The most scans that a search compares."""
CONTENDERS = 12
GOOD_SCORE = 0.6
"""What a place must score, of at most 1, to be believed."""
CLEAR_LEAD = 0.06
"""By how much it must beat every other in one scan. More scans need more, by their root."""
USURPING_LEAD = 0.35
"""The share of echoes that it must explain beyond what a tracked pose does. An open door or a
moved shelf can make a room look more like the one next to it than like itself."""
HALF_HIDDEN = 0.4
"""The score with which a lost pose holds again, if nowhere else fits."""


class TrackingState(Enum):
    """How far the pose so far is believed."""

    TRACKED = auto()
    SLIPPED = auto()
    """It has just jumped, perhaps to a place that only looks right."""
    LOST = auto()
    """It has stopped fitting, perhaps only for a moment."""
    NONE = auto()


class PlaceMatch(NamedTuple):
    """Where the robot may have been at the newest scan."""

    estimate: PoseEstimate
    fit: Fit
    """Of the newest scan."""
    score: float
    """Summed over the scans."""


class Findings(NamedTuple):
    """What a search by the newest scan of `sensor` has found."""

    sensor: str
    answer: PlaceMatch | None
    is_where_thought: bool = False
    rivals: Sequence[Pose] = ()
    """With no answer: the places that fit, best first."""


def find_places(
    searcher: Searcher,
    has_rim: bool,
    thought: PoseEstimate,
    standing: TrackingState,
    scans: Sequence[BeamSet],
) -> Findings:
    """Find places from the last of `scans`, and check them by going back through the others.

    `thought` is the estimate so far. It lends each place what it knows of the biases.
    """
    judge, (*earlier, newest), sensor = _Judge(searcher, has_rim), scans, scans[-1].sensor
    thought.move_to(newest.odometry, is_new_ground=False)
    places = judge.contenders(thought, newest)
    is_any_good = bool(places) and places[0].score >= GOOD_SCORE
    places = [judge.look_back(place, earlier) for place in places if is_any_good]
    places.sort(key=lambda place: -place.score)
    lead = CLEAR_LEAD * math.sqrt(len(scans))

    if standing is not TrackingState.NONE:
        old = judge.look_back(judge.settle(thought, newest), earlier)
        if standing is TrackingState.TRACKED:
            holds = not places or places[0].fit.on_walls < old.fit.on_walls + USURPING_LEAD
        elif places:
            holds = old.score > places[0].score - lead
        else:
            holds = standing is TrackingState.SLIPPED or old.fit.score > HALF_HIDDEN
        if holds:
            return Findings(sensor, old, is_where_thought=True)
    alike = [place for place in places if place.score > places[0].score - lead]
    if not alike or alike[0].score < GOOD_SCORE * len(scans):
        return Findings(sensor, None)
    # A narrow view shows so little that it may fit one wrong place by chance.
    has_seen_enough = len(scans) == VIEWS or sum(scan.sweep.view for scan in scans) > WIDE_VIEW
    if len(alike) == 1 and has_seen_enough:
        return Findings(sensor, alike[0])
    return Findings(sensor, None, rivals=[place.estimate.pose for place in alike])


class _Judge(NamedTuple):
    searcher: Searcher
    has_rim: bool

    def contenders(self, thought: PoseEstimate, scan: BeamSet) -> list[PlaceMatch]:
        """The distinct places that fit one scan best, in order."""
        found, places = [], list[PlaceMatch]()
        for start in self.searcher.anywhere(scan):
            estimate = thought.copy()
            estimate.place(start.pose, 3 * self.searcher.square, 0.2)
            found.append(self.settle(estimate, scan, start))
        for place in sorted(found, key=lambda place: -place.score):
            if len(places) < CONTENDERS and not any(self._is_same(place, each) for each in places):
                places.append(place)
        return places

    def settle(
        self, estimate: PoseEstimate, scan: BeamSet, start: Start | None = None
    ) -> PlaceMatch:
        """Correct `estimate` by a scan, and score it."""
        matcher = self.searcher.matcher
        match = matcher.match(estimate, scan, self.has_rim, start)
        fit = matcher.fit(match, scan)
        estimate.absorb(match.unknowns, match.information, match.evidence)
        # Silence proves nothing, but a place is less likely for each wall that did not echo.
        sensor = match.pose.compose(Pose(*scan.mount))
        silent = Pose(0.0, 0.0, match.pose.yaw).transform(scan.silent_rays)
        unseen = np.count_nonzero(matcher.walls.beyond(sensor.x, sensor.y, silent))
        return PlaceMatch(estimate, fit, fit.score - unseen / len(scan.sweep.ranges))

    def look_back(self, place: PlaceMatch, scans: Sequence[BeamSet]) -> PlaceMatch:
        """Add the scores of earlier scans, from where the robot would then have been."""
        estimate, score, searcher = place.estimate.copy(), place.score, self.searcher
        for scan in reversed(scans):
            estimate.move_to(scan.odometry)
            metres, radians = window(estimate)
            start = searcher.near(estimate.pose, metres + searcher.square, 2 * radians, scan)
            score += self.settle(estimate, scan, start).score
        return place._replace(score=score)

    def _is_same(self, one: PlaceMatch, other: PlaceMatch) -> bool:
        a, b = one.estimate.pose, other.estimate.pose
        is_near = math.dist(a[:2], b[:2]) < 2 * self.searcher.square
        return is_near and abs(wrap_angle(a.yaw - b.yaw)) < 0.2
