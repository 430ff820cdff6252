"""Where the robot is on the map: the odometry, and the correction that places it."""

from __future__ import annotations

from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import ORIGIN, Points, Pose
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.localization.drift import WHEELS, OdometryModel
from bugbot_astar.localization.localizer import MapLocalizer
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.odometry.deskewing import Continuity, Deskewer
from bugbot_astar.localization.odometry.history import Odometry
from bugbot_astar.localization.pose_filter import doubt_of
from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.models.sensor import SensorModel

SCAN_GAP = 0.5
"""The seconds with no scan after which our localizer goes on by the odometry alone."""
UNSURE_TIMING = "The timing is still unsure, so the robot goes gently until a turn has shown it."
GIVE_A_POSE = "give start, or a pose on 'initialpose'"


class Localization:
    """Owns the odometry's history and the correction. Slow work goes to `executor`.

    The correction is given from outside, or made by our localizer once that has a map and a
    scan, or else held where `set_pose` put it. `drift` says what kind of odometry the robot has.
    """

    def __init__(
        self, settings: LocalizationSettings, executor: Executor, drift: OdometryModel = WHEELS
    ) -> None:
        self.settings = settings
        self.odometry = Odometry()
        self._executor = executor
        self._drift = drift
        self.grid: GridMap | None = None
        """The map."""
        self._rule = WallRule()
        self._localizer: MapLocalizer | None = None
        self._held: Pose | None = None
        """The correction while our localizer is not running."""
        self._first_pose: Pose | None = None
        self._is_outside = False
        self._deskewers: dict[str, Deskewer] = {}
        self._scanned = -np.inf  # the odometry's `time` at the newest scan that was matched

    @property
    def correction(self) -> Pose | None:
        """The odometry's frame on the map, or None while it is not known."""
        if self._localizer:
            leader = self._localizer.bank.leader
            return leader.filter.correction if leader else None
        return self._held or (ORIGIN if self.grid is None and self.is_ours else None)

    @property
    def pose(self) -> Pose | None:
        """The robot on the map, or None while it is not known."""
        if self.odometry.pose is None:
            return self._first_pose
        correction = self.correction
        return correction and correction.compose(self.odometry.pose)

    @property
    def problem(self) -> str:
        """Why there is no correction, as a sentence that says what to do."""
        if self._is_outside:
            return (
                "The outside localizer gives no fresh transform from the map to the odometry: "
                "see that it runs, and has a first pose."
            )
        localizer = self._localizer
        cause = "The robot's place on the map is not known"
        if localizer and localizer.bank.was_lost:
            cause = "The scans have stopped fitting the map, as if the robot had been carried"
        if not (localizer and localizer.can_search):
            return f"{cause}: {GIVE_A_POSE}."
        rivals = [each.filter.pose for each in localizer.bank.contenders]
        if not localizer.has_searched:
            return f"{cause}. It is being searched for; or {GIVE_A_POSE}."
        if not rivals:
            return f"{cause}, and no place fits the scan: check the map, or {GIVE_A_POSE}."
        places = " or ".join(map(_shown, rivals[:2]))
        why = "several places fit alike" if rivals[1:] else "too little has been seen"
        return (
            f"{cause}, and {why}. It may be at {places}: move the robot a little, or {GIVE_A_POSE}."
        )

    @property
    def is_ambiguous(self) -> bool:
        """Whether there is no pose since several places fit alike, which a move may settle."""
        return bool(self._localizer and not self.pose and self._localizer.bank.contenders)

    @property
    def is_suspect(self) -> bool:
        """Whether there is a pose, but the robot may well have been carried away from it."""
        leader = self._localizer and self._localizer.bank.leader
        return bool(leader and leader.evidence.misfits_all_round)

    @property
    def skid(self) -> float:
        """The share of each counted turn that the robot does not make, as a lidar has shown."""
        return max((each.skid for each in self._deskewers.values()), default=0.0)

    @property
    def is_timing_unsure(self) -> bool:
        """Whether a lidar's clock is far off, by an amount that only some motion will show."""
        return any(each.can_learn and each.estimator.is_unsure for each in self._deskewers.values())

    @property
    def notes(self) -> list[str]:
        """What has been learned of the drivers' faults, as sentences."""
        findings = [
            f"The sensor {name!r} {finding}."
            for name, each in self._deskewers.items()
            for finding in each.estimator.findings
        ]
        return [*findings, UNSURE_TIMING] if self.is_timing_unsure else findings

    @property
    def covariance(self) -> NDArray[np.float64]:
        """3 x 3, of `pose`'s x, y and yaw. A correction that is given or held is taken as exact."""
        return self._localizer.covariance if self._localizer else np.zeros((3, 3))

    @property
    def doubt(self) -> float:
        """Metres by which `pose` may be wrong: two standard deviations, the worst way."""
        return doubt_of(self.covariance)

    @property
    def scans_kept(self) -> int:
        """How many scans have gone into the map so far. Only a mapper keeps any."""
        return 0

    def doubt_against(self, scans_kept: int) -> float:
        """The `doubt` that the robot is at a place which was named when the map had that many."""
        return self.doubt

    @property
    def is_ours(self) -> bool:
        """Whether the correction is made or held here, and not given from outside."""
        return not self._is_outside

    def unsure_of(self, points: Points) -> Points:
        """Those of some points on the map's obstacles against which the `covariance` holds."""
        return self._localizer.unsure_of(points) if self._localizer else points

    def vantage(self, within: float, room: float) -> tuple[float, float] | None:
        """A place `within` so many metres, with `room` all round it, that may lessen the doubt."""
        return self._localizer.vantage(within, room) if self._localizer else None

    def on_map(self, grid: GridMap | None, rule: WallRule = WallRule()) -> None:  # noqa: B008
        """Take the map, without its zones, and the rule that says which of its cells are walls."""
        self.grid, self._rule = grid, rule
        if grid is None:
            self._stop_localizer()
        elif self._localizer:
            self._localizer.on_map(Matcher(grid, rule))

    def on_odometry(self, now: float, pose: Pose, stamp: float) -> None:
        """Take a finite pose in the odometry's frame."""
        self.odometry.add(now, pose, stamp)
        if self._localizer and abs(now - self._scanned) > SCAN_GAP:
            self._localizer.predict(pose)
        if self._first_pose is not None:
            self.set_pose(self._first_pose)

    def place(self, now: float, scan: Scan, stamp: float, mount: Pose, name: str) -> DeskewedScan:
        """A scan that came at `now`, deskewed and placed where the sensor of this name took it.

        There must be odometry. Each scan also teaches what that sensor's stamps mean.
        """
        if name not in self._deskewers:
            self._deskewers[name] = Deskewer(self.odometry)
        return self._deskewers[name].place(now, scan, stamp, mount)

    def on_scan(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        """Take the scan that `place` has just given, with the robot's own parts left out."""
        mode, odometry = self.settings.localization, self.odometry.pose
        if mode == "off" or (self._is_outside and mode == "auto"):
            self._stop_localizer()
        elif self.grid and odometry:
            if self._localizer is None:
                pose = self.pose
                self._localizer = MapLocalizer(
                    self._drift, self._executor, Matcher(self.grid, self._rule), odometry
                )
                self._is_outside = False
                if pose:
                    self._localizer.place(pose, odometry)
            deskewer, self._scanned = self._deskewers.get(sensor.name), self.odometry.time
            self._localizer.on_scan(scan, sensor, deskewer.continuity if deskewer else Continuity())

    def on_correction(self, correction: Pose | None) -> None:
        """Take the odometry's frame on the map from an outside localizer, which wins for good
        unless `localization` is on. None says that it has gone stale."""
        if self.settings.localization != "on":
            self._localizer, self._is_outside = None, True
            self._held, self._first_pose = correction, None

    def set_pose(self, pose: Pose) -> None:
        """Say roughly where the robot is. It may come before any odometry.

        An outside localizer that has won must be told instead.
        """
        if self._is_outside:
            return
        if self.odometry.pose is None:
            self._first_pose = pose
        elif self._localizer:
            self._localizer.place(pose, self.odometry.pose)
        else:
            self._held, self._first_pose = pose.compose(self.odometry.pose.inverse()), None

    def forget(self) -> None:
        """Drop the pose, and search the whole map for it."""
        if self._localizer:
            self._localizer.forget()
        elif self.is_ours:
            self._held = self._first_pose = None

    def _stop_localizer(self) -> None:
        if self._localizer:
            self._held, self._localizer = self.correction, None


def _shown(pose: Pose) -> str:
    return f"({pose.x:.1f}, {pose.y:.1f}) facing {np.degrees(pose.yaw):.0f}°"
