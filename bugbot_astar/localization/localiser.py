"""The built-in localiser: it tracks the robot, notices when that has gone wrong, and searches."""

from __future__ import annotations

import math
from concurrent.futures import Executor, Future

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.drift import Drift
from bugbot_astar.localization.echoes import Echoes
from bugbot_astar.localization.estimate import Estimate
from bugbot_astar.localization.matching import Fit, Matcher
from bugbot_astar.localization.search import Place, Searcher
from bugbot_astar.localization.tracker import ENOUGH_ECHOES, Tracker
from bugbot_astar.maps.grid import GridMap

GOOD_SCORE = 0.6
"""What a place must score to be believed."""
CLEAR_LEAD = 0.12
"""By how much it must beat every other."""
SEARCH_PERIOD = 2.0
"""Seconds between searches, unless the robot is lost and has a new view."""
VIEWS = 4
"""How many scans a search compares."""
NEW_VIEW = 0.3
"""Metres of travel, or radians of turn, that give one."""
UNTRIED = Fit(0.0, 0.0)
PERFECT = Fit(1.0, 0.0)


class Localiser:
    """Used from one thread. Only searches run in `executor`, on copies."""

    def __init__(self, drift: Drift, executor: Executor, odometry: Pose) -> None:
        self._executor = executor
        self._tracker = Tracker(Estimate(drift, odometry, odometry))
        self.is_placed = False
        """Whether `estimate` holds."""
        self.was_carried = False
        """Whether it was lost since it was last given a pose. Its old one may yet fit again."""
        self.places: list[Place] | None = None
        """While it is not placed: those that fit alike, after a search."""
        self._matcher: Matcher | None = None
        self._searcher: Searcher | None = None
        self._making: Future[Searcher] | None = None
        self._search: Future[list[Place]] | None = None
        self._searched_at = -math.inf
        self._searched_view: Echoes | None = None
        self._views: list[Echoes] = []
        self._usual: dict[str, Fit] = {}
        self._latest: dict[str, Fit] = {}

    @property
    def estimate(self) -> Estimate:
        """As of the newest odometry."""
        return self._tracker.estimate

    def on_map(self, grid: GridMap) -> None:
        """Nothing is built until a search needs it."""
        self._matcher = Matcher(grid)

    def on_odometry(self, odometry: Pose) -> None:
        """Follow it, and take the result of a search that has ended."""
        self._tracker.move_to(odometry)
        self._collect()

    def place(self, pose: Pose) -> None:
        """Take a rough pose."""
        estimate = self.estimate
        estimate.place(pose, *estimate.drift.placing)
        self._restart(estimate, is_placed=True)

    def forget(self) -> None:
        """Drop the pose."""
        self._restart(self.estimate, is_placed=False)

    def on_echoes(self, echoes: Echoes) -> None:
        """Take a sweep."""
        matcher = self._matcher
        if matcher is None or not len(echoes.rays):
            return
        if not echoes.is_lidar:
            if self.is_placed:
                self._tracker.take_beams(matcher, echoes)
            return
        if self.is_placed or self.was_carried:
            self._track(matcher, echoes)
        if not self.is_placed and len(echoes.rays) >= ENOUGH_ECHOES:
            self._look_for_robot(matcher, echoes)
        self._collect()

    def _restart(self, estimate: Estimate, *, is_placed: bool) -> None:
        self._tracker = Tracker(estimate)
        self.is_placed, self.was_carried, self.places = is_placed, False, None
        self._search, self._searched_at = None, -math.inf
        self._views, self._usual, self._latest = [], {}, {}

    def _track(self, matcher: Matcher, echoes: Echoes) -> None:
        usual = self._usual.get(echoes.sensor)
        searcher = self._searcher
        if self._tracker.is_rough(matcher):
            searcher = self._ready_searcher(matcher)
            if searcher is None:
                return
        fit = self._tracker.take_scan(matcher, searcher, echoes, usual or Fit(0.0, -0.4))
        if len(echoes.rays) < ENOUGH_ECHOES:
            return
        self._latest[echoes.sensor] = fit
        expected = usual or PERFECT
        if self.was_carried:
            if usual and fit.score > usual.score - 0.1:
                self.is_placed, self.was_carried, self._search = True, False, None
        elif usual and fit.has_collapsed_from(usual):
            self.is_placed, self.was_carried, self.places = False, True, None
            self._search, self._searched_at, self._views = None, -math.inf, []
        elif fit.through_walls > expected.through_walls + 0.08 or (
            fit.on_walls < expected.on_walls - 0.35
        ):
            if echoes.time - self._searched_at >= SEARCH_PERIOD:
                self._start_search(matcher, [echoes])
        else:
            # What is usual gets worse only once a search has found no better place.
            usual = usual or fit
            self._usual[echoes.sensor] = Fit(
                usual.on_walls + 0.1 * max(fit.on_walls - usual.on_walls, 0),
                usual.through_walls + 0.1 * min(fit.through_walls - usual.through_walls, 0),
            )

    def _look_for_robot(self, matcher: Matcher, echoes: Echoes) -> None:
        is_new = all(
            max(map(abs, view.odometry.motion_to(echoes.odometry))) > NEW_VIEW
            for view in self._views[-1:]
        )
        if is_new or echoes.time - self._searched_at >= SEARCH_PERIOD:
            views = [*(self._views if is_new else self._views[:-1]), echoes][-VIEWS:]
            if self._start_search(matcher, views):
                self._views = views

    def _start_search(self, matcher: Matcher, views: list[Echoes]) -> bool:
        searcher = self._ready_searcher(matcher)
        if self._search or searcher is None:
            return False
        self._searched_at, self._searched_view = views[-1].time, views[-1]
        self._search = self._executor.submit(searcher.anywhere, self.estimate.copy(), views)
        return True

    def _ready_searcher(self, matcher: Matcher) -> Searcher | None:
        """The newest there is, which may be of an earlier map."""
        if not (self._making or (self._searcher and self._searcher.matcher is matcher)):
            self._making = self._executor.submit(Searcher, matcher)
        if self._making and self._making.done():
            making, self._making = self._making, None
            self._searcher = making.result()
        return self._searcher

    def _collect(self) -> None:
        if not (self._search and self._search.done() and self._searched_view):
            return
        search, self._search = self._search, None
        places, sensor = search.result(), self._searched_view.sensor
        best = places[0] if places else None
        if self.is_placed:
            fit = self._latest[sensor]
            if not (best and best.score > max(GOOD_SCORE, fit.score + CLEAR_LEAD)):
                self._usual[sensor] = fit
                return
            self.is_placed, self.was_carried, self._views = False, True, [self._searched_view]
        if not best or best.fit.score < GOOD_SCORE:
            self.places = []
            return
        self.places = [place for place in places if place.score > best.score - CLEAR_LEAD]
        if len(self.places) == 1:
            best.estimate.move_to(self.estimate.odometry)
            self._restart(best.estimate, is_placed=True)
            self._usual[sensor] = best.fit
