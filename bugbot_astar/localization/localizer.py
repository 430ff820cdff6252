"""The built-in localizer: it feeds a bank of hypotheses, and searches the map while they misfit."""

from __future__ import annotations

import math
from collections import defaultdict
from concurrent.futures import Executor, Future
from typing import TypeVar

import numpy as np

from bugbot_astar.geometry.pose import Points, Pose, as_complex
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.drift import OdometryModel
from bugbot_astar.localization.floor_lines import floor_echoes
from bugbot_astar.localization.hypotheses.bank import (
    DECISIVE,
    MOST_HYPOTHESES,
    WIDEST_MARGIN,
    HypothesisBank,
)
from bugbot_astar.localization.hypotheses.hypothesis import ENOUGH_ECHOES, Hypothesis
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.localization.odometry.deskewing import Continuity
from bugbot_astar.localization.odometry.zero_velocity import ZeroVelocityDetector
from bugbot_astar.localization.pose_filter import Array, PoseFilter
from bugbot_astar.localization.search import Searcher
from bugbot_astar.localization.vantage import best_vantage
from bugbot_astar.models.sensor import SensorModel

T = TypeVar("T")
ON_POSITION = np.diag((1.0, 1.0, 0.0))

MAP_WARP = 0.003
"""The share of its distance by which a wall may be misplaced, which no number of scans shows."""
FARTHEST_ANCHOR = 5.0
"""Metres. The pose seldom rests on walls that are further off."""
WARP_LEVERAGE = 1.5
"""A pose is about this many times as wrong as the walls that it was fitted to still misfit."""
ECHOES = (120, 360)
"""About so many of a scan's echoes are used: as a rule, and when the robot has gone far blind."""
LONG_STEP = 0.25
"""Metres between two scans that count as far."""
LURCH, ROCKING_TIME = 0.03, 3.0
"""When the view slips by this many metres, the floor may be in it for this many seconds."""
WEIGHING_PERIODS = (0.28, 0.58)
"""The seconds between the scans that are weighed: as a rule, and while a lidar's scans fit well.
Its other scans correct only the leader."""
FIRST_SEARCH_PERIOD = 0.5
"""The seconds between searches double from this."""
SEARCH_SHARE = 0.01
"""The share of a processor that fruitless searches take in the end."""


class MapLocalizer:
    """It is used from one thread. Only searches run in `executor`, on copies."""

    def __init__(
        self, drift: OdometryModel, executor: Executor, matcher: Matcher, odometry: Pose
    ) -> None:
        self._sensor: SensorModel | None = None  # that of the newest scan
        self._executor, self._matcher = executor, matcher
        self._filter = PoseFilter(drift, odometry, odometry)  # the last leader's, for its biases
        self._covariance: Array | None = None  # until the hypotheses next change
        self._searcher: Searcher | None = None
        self._next_searcher: Future[Searcher] | None = None
        self._search: Future[list[Hypothesis]] | None = None
        self._is_new_view, self._scanned_at, self._lurched = False, odometry[:2], -math.inf
        self.forget()

    @property
    def can_search(self) -> bool:
        """Whether the newest scan could place the robot with no first pose."""
        return bool(self._sensor and self._sensor.fixes_pose)

    @property
    def covariance(self) -> Array:
        """That of the pose: the bank's, and the map's own. Each control step asks for it."""
        if self._covariance is None:
            bank = self.bank
            reach = min(bank.weighed.farthest, FARTHEST_ANCHOR) if bank.weighed else 0.0
            warp = bank.leader.warp if bank.leader else 0.0
            floor = (MAP_WARP * reach) ** 2 + WARP_LEVERAGE**2 * warp
            self._covariance = bank.covariance + floor * ON_POSITION
        return self._covariance

    def on_map(self, matcher: Matcher) -> None:
        """Take a new map. Nothing is built for a search until one is needed."""
        self._matcher = matcher
        self._search_afresh()

    def place(self, pose: Pose, odometry: Pose) -> None:
        """Take a rough pose, for the moment at which the odometry reads `odometry`."""
        self.forget()
        self._filter.predict(odometry)
        self._filter.place(pose, *self._filter.drift.placing)
        self.bank = HypothesisBank(Hypothesis(self._filter, Surfaces(), DECISIVE))

    def forget(self) -> None:
        """Drop the pose and all its rivals."""
        self.bank = HypothesisBank()
        self.has_searched, self._covariance = False, None
        self._detectors = defaultdict[str, ZeroVelocityDetector](ZeroVelocityDetector)
        self._search_afresh()

    def unsure_of(self, points: Points) -> Points:
        """Some points on the map's obstacles, less those of furniture that the sensor sees.

        The robot keeps clear of that by its echoes, wherever it is on the map.
        """
        echoes, metres = self.bank.seen_furniture(self._matcher)
        is_seen = (abs(as_complex(points)[:, None] - as_complex(echoes)) < metres).any(axis=1)
        unseen: Points = points[~(is_seen & self._matcher.is_furniture(points))]
        return unseen

    def vantage(self, within: float, room: float) -> tuple[float, float] | None:
        """See `Localization.vantage`."""
        leader = self.bank.leader
        if not (leader and self._sensor and self.can_search):
            return None
        return best_vantage(self._matcher, self._sensor, leader.filter.pose, within, room)

    def predict(self, odometry: Pose) -> None:
        """Follow the odometry to where it reads this."""
        self._covariance = None
        for each in self.bank.hypotheses:
            each.filter.predict(odometry)

    def on_scan(self, scan: DeskewedScan, sensor: SensorModel, continuity: Continuity) -> None:
        """Take a scan, and what it and the one before it say of the odometry."""
        self._collect_search()
        bank, leader, self._sensor = self.bank, self.bank.leader, sensor
        step, self._scanned_at = math.dist(scan.body[:2], self._scanned_at), scan.body[:2]
        self.predict(scan.body)
        if any(continuity.slip):
            for each in bank.hypotheses:
                each.filter.allow_for(continuity.slip)
        if continuity.is_broken or math.hypot(*continuity.slip[:2]) > LURCH:
            self._lurched = scan.time
        if continuity.is_broken:
            self._search_afresh()
            bank.suspect_carrying()
        is_due = not bank.weighed or abs(scan.time - bank.weighed.scan.time) >= self._period
        if not (leader or (is_due and self.can_search)):
            return
        is_rough = bool(leader and (step > LONG_STEP or leader.is_rough(self._matcher)))
        beams = BeamSet.of(scan, sensor, ECHOES[is_rough])
        if not len(beams.rays):
            return
        if is_due:
            bank.fork(self._matcher, beams)
        for each in bank.hypotheses if is_due or not self.can_search else bank.hypotheses[:1]:
            usable = self._usable(beams, each)
            if not len(usable.rays):
                continue
            if not each.needs_search(self._matcher, usable):
                each.correct(self._matcher, usable)
            elif searcher := self._fresh_searcher():
                each.correct(self._matcher, usable, searcher)
            elif each is leader:  # until it can be corrected, a misfit says nothing
                return
        if not self.can_search:
            bank.smooth(self._matcher, beams)
        if not is_due:
            return
        bank.weigh(self._matcher, beams)
        if bank.leader:
            self._filter = bank.leader.filter
            if self.can_search:
                self._hold_if_caught(scan, self._detectors[sensor.name])
        elif leader:
            self._search_afresh()
        if self.can_search and len(beams.rays) >= ENOUGH_ECHOES and self._needs_search():
            self._start_search(beams)

    @property
    def _period(self) -> float:
        """The seconds between the scans that are weighed."""
        leader, rivals = self.bank.leader, len(self.bank.hypotheses) - 1
        is_calm = bool(self.can_search and leader and leader.fits_well)
        return WEIGHING_PERIODS[is_calm] * max(rivals / 5, 1)

    def _usable(self, beams: BeamSet, hypothesis: Hypothesis) -> BeamSet:
        """The echoes that may correct a hypothesis."""
        # On an old map true walls lie on open ground too, but only the floor makes the view lurch.
        if abs(beams.scan.time - self._lurched) < ROCKING_TIME:
            is_floor = floor_echoes(self._matcher, hypothesis.filter, beams, hypothesis.surfaces)
            beams = beams.only(~is_floor)
        return self.bank.beams_for(hypothesis, self._matcher, beams) if len(beams.rays) else beams

    def _hold_if_caught(self, scan: DeskewedScan, detector: ZeroVelocityDetector) -> None:
        """Take back the travel that spinning wheels have counted."""
        pose = self._filter.pose
        if caught := detector.update(scan, pose, self._matcher):
            for each in self.bank.hypotheses:
                each.filter.take_back(pose.x - caught.x, pose.y - caught.y)

    def _needs_search(self) -> bool:
        if leader := self.bank.leader:
            return leader.is_questioned and leader.evidence.seen > DECISIVE / 2
        best = next(iter(self.bank.contenders), None)
        return best is None or min(best.margin, best.evidence.fit) <= DECISIVE

    def _search_afresh(self) -> None:
        """Drop the answer of any search that is under way, and let the next one start at once."""
        self._searched: DeskewedScan | None = None
        self._search_period = FIRST_SEARCH_PERIOD / 2

    def _start_search(self, beams: BeamSet) -> None:
        last, scan = self._searched, beams.scan
        if self._search or (last and abs(scan.time - last.time) < self._search_period):
            return
        searcher = self._fresh_searcher()
        if not (searcher and searcher.matcher is self._matcher):
            return
        forward, left, turn = last.body.motion_to(scan.body) if last else (0, 0, 0)
        self._is_new_view = math.hypot(forward, left) > beams.reach / 2 or abs(turn) > scan.view
        longest = searcher.seconds(beams) / SEARCH_SHARE
        self._searched, self._search_period = scan, min(2 * self._search_period, longest)
        self._search = self._executor.submit(find_places, searcher, self._filter.copy(), beams)
        self._collect_search()

    def _collect_search(self) -> None:
        if self._search and self._search.done():
            search, self._search = self._search, None
            places = _result(search)
            if self._searched:
                self.bank.enter(places, self._matcher.grid.resolution, self._is_new_view)
                self.has_searched = True

    def _fresh_searcher(self) -> Searcher | None:
        """That of the newest map; or, while that is being made, any there is."""
        is_stale = not (self._searcher and self._searcher.matcher is self._matcher)
        if is_stale and not self._next_searcher:
            self._next_searcher = self._executor.submit(Searcher, self._matcher)
        if self._next_searcher and self._next_searcher.done():
            made, self._next_searcher = self._next_searcher, None
            self._searcher = _result(made)
        return self._searcher


def _result(future: Future[T]) -> T:
    """A job's answer. Its failure is the localizer's, and never that of the scan in hand."""
    try:
        return future.result()
    except Exception as error:
        raise RuntimeError(f"The search of the map failed: {error!r}") from error


def find_places(searcher: Searcher, last: PoseFilter, beams: BeamSet) -> list[Hypothesis]:
    """The distinct places on the map that fit a scan best. They get the biases of `last`."""
    matcher, found = searcher.matcher, []
    last.predict(beams.scan.body)
    nearby = searcher.near(last.pose, 3.0, 0.5, beams, Surfaces())
    for start in (*searcher.anywhere(beams), nearby):
        for surfaces in (Surfaces(), Surfaces(rim=True)):
            found.append(place := Hypothesis(last.copy(), surfaces))
            place.filter.place(start.pose, 3 * searcher.square, 0.2)
            place.settle(matcher, beams, start)
            if not matcher.sees_edge(place.filter, beams):
                break
    best: list[Hypothesis] = []
    for place in sorted(found, key=lambda each: -each.evidence.fit):
        is_new = not any(place.is_at(other, 2 * searcher.square) for other in best)
        if is_new and len(best) <= MOST_HYPOTHESES:
            best.append(place)
    passed_over = best.pop().evidence.fit if len(best) > MOST_HYPOTHESES else -math.inf
    for place in best:
        place.margin = min(place.evidence.fit - passed_over, WIDEST_MARGIN)
    return [place for place in best if place.evidence.fit > min(best[0].evidence.fit, 0) - DECISIVE]
