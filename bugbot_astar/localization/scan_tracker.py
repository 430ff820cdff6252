"""Keeping a known pose true with a lidar, and noticing when its scans stop fitting."""

from __future__ import annotations

import math
from enum import Enum, auto

import numpy as np

from bugbot_astar.localization.echoes import WIDE_VIEW, BeamSet
from bugbot_astar.localization.estimate import PoseEstimate
from bugbot_astar.localization.looks import Looks
from bugbot_astar.localization.matching import SURPRISE, Fit, Match, Matcher, Start
from bugbot_astar.localization.rim import Rim
from bugbot_astar.localization.search import Searcher, window

ENOUGH_ECHOES = 12
"""With fewer, a scan can neither overrule the odometry nor show that the pose is wrong."""
SLIP = (0.6, 0.5)
"""Metres and radians by which the odometry may miss a shove or a skid."""
CHANCE_FIT = 0.2
"""The share of echoes that may lie on walls by chance, where most go through them."""
PERFECT = Fit(1.0, 0.0)


class Verdict(Enum):
    """What a scan says of the pose."""

    FITS = auto()
    FITS_BADLY = auto()
    """Worse than when it was last checked against the rest of the map."""
    SLIPPED = auto()
    """It fitted only after a jump."""
    LOST = auto()


class ScanTracker:
    """Corrects `estimate`, and knows how well each sensor's scans have been fitting."""

    def __init__(self, estimate: PoseEstimate) -> None:
        self._estimate = estimate
        self._rim = Rim()
        self._looks = Looks()
        self._next_suspicion = -math.inf
        self._recent: dict[str, Fit] = {}
        self._accepted: dict[str, float] = {}
        """The share of echoes on walls that needs no explaining."""

    @property
    def may_have_rim(self) -> bool:
        """Whether the map's edge may echo."""
        return self._rim.is_there

    def is_rough(self, matcher: Matcher) -> bool:
        """Whether a scan's echoes could be paired with the wrong walls, without a search first."""
        metres, radians = window(self._estimate)
        return metres > max(4 * matcher.grid.resolution, 0.15) or radians > 0.1

    def accept(self, sensor: str, fit: Fit) -> None:
        """Take it that this sensor's scans can fit no better here, as no other place does."""
        self._accepted[sensor] = fit.on_walls

    def take(self, matcher: Matcher, searcher: Searcher | None, echoes: BeamSet) -> Verdict:
        """Take a scan. One that says LOST changes nothing."""
        estimate, recent = self._estimate, self._recent.get(echoes.sensor)
        with estimate.as_of(echoes.odometry):
            self._rim.watch(matcher.grid, estimate, echoes)
            start, is_rough = None, self.is_rough(matcher)
            if searcher and is_rough:
                start = searcher.near(estimate.pose, *window(estimate), echoes)
            match = self._match(matcher, echoes, start)
            if len(echoes.rays) < ENOUGH_ECHOES:
                self._absorb(matcher, match, echoes)
                return Verdict.FITS
            fit, has_slipped = matcher.fit(match, echoes), False
            if searcher and (better := self._after_slip(matcher, searcher, echoes, fit)):
                match, fit = better
                has_slipped = not is_rough and match.surprise(estimate) > SURPRISE
            if recent and _has_collapsed(fit, recent, echoes):
                return Verdict.LOST
            if fit.on_walls > min(CHANCE_FIT, fit.through_walls):
                self._absorb(matcher, match, echoes)
        is_bad = self._remember(echoes.sensor, fit)
        return Verdict.SLIPPED if has_slipped else Verdict.FITS_BADLY if is_bad else Verdict.FITS

    def _after_slip(
        self, matcher: Matcher, searcher: Searcher, echoes: BeamSet, fit: Fit
    ) -> tuple[Match, Fit] | None:
        """A much better match nearby, if `fit` gives a reason to look for one."""
        expected = self._recent.get(echoes.sensor, PERFECT).score
        # A pose that has gone wrong slowly shows only in echoes from behind walls, as glass does.
        is_suspect = fit.through_walls > 0.08 and echoes.sweep.time >= self._next_suspicion
        if not is_suspect and fit.score > expected - 0.15:
            return None
        self._next_suspicion = echoes.sweep.time + 1.0
        metres, radians = window(self._estimate)
        start = searcher.near(self._estimate.pose, metres + SLIP[0], radians + SLIP[1], echoes)
        match = self._match(matcher, echoes, start)
        other = matcher.fit(match, echoes)
        is_better = other.score > max(fit.score + 0.1, expected - 0.3, CHANCE_FIT)
        return (match, other) if is_better else None

    def _match(self, matcher: Matcher, echoes: BeamSet, start: Start | None) -> Match:
        """A rim that is not yet proven counts only if it completes what the walls explain."""
        match = matcher.match(self._estimate, echoes, self._rim.is_proven, start)
        if self._rim.is_proven or not self._rim.is_there or match.on_walls.mean() > 0.6:
            return match
        rimmed = matcher.match(self._estimate, echoes, True, start)
        lost = np.maximum(match.on_walls - rimmed.on_walls, 0).mean()
        is_whole = echoes.shares @ rimmed.on_walls > 0.65 or match.on_walls.mean() < CHANCE_FIT / 2
        return rimmed if is_whole and lost < 0.05 else match

    def _absorb(self, matcher: Matcher, match: Match, echoes: BeamSet) -> None:
        estimate = self._estimate
        match = matcher.without_sliding(match, estimate, echoes, self._rim.is_there)
        mean, variances = estimate.mean[:3].copy(), estimate.covariance.diagonal()[:3].copy()
        if match.surprise(estimate) > SURPRISE:
            if match.on_walls.sum() < ENOUGH_ECHOES:
                return
            estimate.loosen(4 * np.outer(match.shift[:3], match.shift[:3]))
            self._looks = Looks()
        weight = self._looks.worth(echoes, matcher.grid.resolution)
        information, evidence = weight * match.information, weight * match.evidence
        estimate.absorb(match.unknowns, information, evidence, match.open_way)
        if match.open_way is None:
            expected = np.maximum(variances - estimate.covariance.diagonal()[:3], variances / 10)
            estimate.learn_roughness(estimate.mean[:3] - mean, expected)

    def _remember(self, sensor: str, fit: Fit) -> bool:
        """Gives whether the fit is much worse than has been accepted."""
        recent = self._recent.get(sensor, fit)
        recent = self._recent[sensor] = Fit(
            (recent.on_walls + fit.on_walls) / 2, (recent.through_walls + fit.through_walls) / 2
        )
        accepted = self._accepted.get(sensor, 1.0)
        self._accepted[sensor] = accepted + 0.05 * max(recent.on_walls - accepted, 0)
        return recent.on_walls < accepted - 0.3


def _has_collapsed(fit: Fit, recent: Fit, echoes: BeamSet) -> bool:
    """People and boxes hide walls, but not all round at once, and nothing is seen through them."""
    if fit.on_walls > recent.on_walls - 0.35:
        return False
    is_hemmed_in = fit.on_walls < 0.25 and echoes.sweep.view > WIDE_VIEW
    return is_hemmed_in or fit.through_walls > recent.through_walls + 0.1
