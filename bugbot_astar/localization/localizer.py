"""The built-in localizer: it tracks the robot while that works, and searches when it does not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor, Future

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.beam_tracker import BeamTracker
from bugbot_astar.localization.drift import OdometryModel
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import PoseEstimate
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.places import VIEWS, Findings, TrackingState, find_places
from bugbot_astar.localization.scan_tracker import ENOUGH_ECHOES, ScanTracker, Verdict
from bugbot_astar.localization.search import Searcher
from bugbot_astar.maps.grid import GridMap

MOST_ECHOES, STEADY_ECHOES = 360, 120
"""How many of a scan's echoes are used: at most, and when the scan before is still a good guide."""
SEARCH_PERIODS = (0.25, 4.0)
"""Seconds between searches from one spot. It doubles from the first to the last."""
NEW_VIEW = 0.3
"""Metres of travel, or radians of turn, that give a search a new view."""


class MapLocalizer:
    """Used from one thread. Only searches run in `executor`, on copies."""

    def __init__(
        self, drift: OdometryModel, executor: Executor, grid: GridMap, odometry: Pose
    ) -> None:
        self.estimate = PoseEstimate(drift, odometry, odometry)
        """As of the newest odometry. It holds only while `is_placed`."""
        self.has_lidar = False
        self._executor = executor
        self._matcher = Matcher(grid)
        self._searcher: Searcher | None = None
        self._next_searcher: Future[Searcher] | None = None
        self._restart(TrackingState.NONE)

    def _restart(self, standing: TrackingState) -> None:
        self.standing = standing
        """How far the estimate is believed."""
        self.rivals: Sequence[Pose] | None = None
        """The places that fit alike, once a search has failed; perhaps none."""
        self._beams, self._scans = BeamTracker(self.estimate), ScanTracker(self.estimate)
        self._views: list[BeamSet] = []
        self._search: Future[Findings] | None = None
        self._search_due, self._search_period = -math.inf, SEARCH_PERIODS[0]

    @property
    def is_placed(self) -> bool:
        """Whether the robot's pose is known."""
        return self.standing in (TrackingState.TRACKED, TrackingState.SLIPPED)

    @property
    def is_suspect(self) -> bool:
        """Whether a few beams have long fitted nothing, which they cannot prove to be its fault."""
        return self._beams.is_suspect and not self.has_lidar

    def on_map(self, grid: GridMap) -> None:
        """Nothing is built until a search needs it."""
        self._matcher = Matcher(grid)

    def on_odometry(self, odometry: Pose) -> None:
        """Follow it. Only a sweep changes whether, or where, the robot is placed."""
        self.estimate.move_to(odometry)
        self._beams.move_to(odometry)

    def on_sweep(self, sweep: DeskewedScan, sensor: str) -> None:
        """Take a sweep of the sensor of this name."""
        self._collect()
        is_steady = self.is_placed and not self._scans.is_rough(self._matcher)
        echoes = BeamSet.of(sweep, sensor, STEADY_ECHOES if is_steady else MOST_ECHOES)
        self.has_lidar |= echoes.is_lidar
        if self.is_placed and len(echoes.rays):
            if echoes.is_lidar:
                self._track(echoes, is_steady)
            else:
                self._beams.take(self._matcher, echoes)
                if self._beams.is_lost and not self.has_lidar:
                    self._restart(TrackingState.LOST)
        if not self.is_placed and echoes.is_lidar and len(echoes.rays) >= ENOUGH_ECHOES:
            self._look_for_robot(echoes)
        self._collect()

    def place(self, pose: Pose) -> None:
        """Take a rough pose."""
        self.estimate.place(pose, *self.estimate.drift.placing)
        self._restart(TrackingState.TRACKED)

    def forget(self) -> None:
        """Drop the pose."""
        self._restart(TrackingState.NONE)

    def _track(self, echoes: BeamSet, is_steady: bool) -> None:
        searcher = self._searcher if is_steady else self._fresh_searcher()
        if searcher is None and not is_steady:
            return
        verdict = self._scans.take(self._matcher, searcher, echoes)
        if verdict is Verdict.LOST:
            self._restart(TrackingState.LOST)
            return
        if verdict is Verdict.SLIPPED:
            self.standing, self._search = TrackingState.SLIPPED, None
        if verdict is Verdict.FITS and self.standing is TrackingState.TRACKED:
            if echoes.sweep.time > self._search_due + SEARCH_PERIODS[1]:
                self._search_period = SEARCH_PERIODS[0]
        elif echoes.sweep.time >= self._search_due:
            self._start_search([echoes])

    def _look_for_robot(self, echoes: BeamSet) -> None:
        others = [
            view
            for view in self._views
            if view.sensor != echoes.sensor
            or max(map(abs, view.odometry.motion_to(echoes.odometry))) > NEW_VIEW
        ]
        is_new, views = len(others) == len(self._views), [*others, echoes][-VIEWS:]
        is_due = is_new or echoes.sweep.time >= self._search_due
        if is_due and self._start_search(views) and is_new:
            self._views = views

    def _start_search(self, views: list[BeamSet]) -> bool:
        searcher = None if self._search else self._fresh_searcher()
        if searcher is None or self._next_searcher:
            return False
        self._search_due = views[-1].sweep.time + self._search_period
        self._search_period = min(2 * self._search_period, SEARCH_PERIODS[1])
        whole = [BeamSet.of(view.sweep, view.sensor, MOST_ECHOES) for view in views]
        has_rim = self._scans.may_have_rim or not self.is_placed
        job = searcher, has_rim, self.estimate.copy(), self.standing, whole
        self._search = self._executor.submit(find_places, *job)
        return True

    def _fresh_searcher(self) -> Searcher | None:
        """That of the newest map; or, while that is being made, any there is."""
        is_stale = not (self._searcher and self._searcher.matcher is self._matcher)
        if is_stale and not self._next_searcher:
            self._next_searcher = self._executor.submit(Searcher, self._matcher)
        if self._next_searcher and self._next_searcher.done():
            made, self._next_searcher = self._next_searcher, None
            self._searcher = made.result()
        return self._searcher

    def _collect(self) -> None:
        if not (self._search and self._search.done()):
            return
        search, self._search = self._search, None
        sensor, answer, is_where_thought, rivals = search.result()
        if answer is None:
            self.standing = TrackingState.LOST if self.is_placed else self.standing
            self.rivals = rivals
            if not rivals:  # it may have been carried again since the earlier views
                del self._views[:-1]
            return
        if not (is_where_thought and self.is_placed):
            answer.estimate.move_to(self.estimate.odometry)
            self.estimate.become(answer.estimate)
            self._restart(TrackingState.TRACKED)
        self.standing = TrackingState.TRACKED
        self._scans.accept(sensor, answer.fit)
