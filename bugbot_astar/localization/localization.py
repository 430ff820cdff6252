"""Where the robot is on the map: the odometry, and the correction that places it."""

from __future__ import annotations

from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.geometry.scan import Sweep
from bugbot_astar.localization.odometry import Odometry
from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.maps.grid import GridMap


class Localization:
    """Owns the odometry's history and the correction. Slow work goes to `executor`."""

    def __init__(self, settings: LocalizationSettings, executor: Executor) -> None:
        self.settings = settings
        self.odometry = Odometry()
        self._executor = executor
        self._grid: GridMap | None = None
        self._correction: Pose | None = None
        self._first_pose: Pose | None = None

    @property
    def correction(self) -> Pose | None:
        """The odometry's frame on the map, or None while it is not known."""
        return self._correction or (ORIGIN if self._grid is None else None)

    @property
    def pose(self) -> Pose | None:
        """The robot on the map, or None while it is not known."""
        if self.odometry.pose is None:
            return self._first_pose
        return self.correction and self.correction.compose(self.odometry.pose)

    @property
    def problem(self) -> str:
        """Why there is no correction, as a sentence that says what to do."""
        return "The robot's place on the map is not known: give start, or a pose on 'initialpose'."

    @property
    def covariance(self) -> NDArray[np.float64]:
        """3 x 3, of `pose`'s x, y and yaw."""
        return np.zeros((3, 3))

    @property
    def doubt(self) -> float:
        """Metres by which `pose` may be wrong: two standard deviations, the worst way."""
        return 0.0

    @property
    def is_ours(self) -> bool:
        """Whether the correction is made or held here, and not given from outside."""
        return True

    def on_map(self, grid: GridMap | None) -> None:
        """Take the map, without its zones."""
        self._grid = grid

    def on_odometry(self, now: float, pose: Pose, stamp: float) -> None:
        """Take a pose in the odometry's frame."""
        self.odometry.add(now, pose, stamp)
        if self._first_pose is not None:
            self.set_pose(self._first_pose)

    def on_sweep(self, sweep: Sweep, sensor: str) -> None:
        """Take a scan, with the robot's own parts left out."""

    def on_correction(self, correction: Pose) -> None:
        """Take the odometry's frame on the map from an outside localiser."""
        self._correction, self._first_pose = correction, None

    def set_pose(self, pose: Pose) -> None:
        """Say roughly where the robot is. It may come before any odometry."""
        if self.odometry.pose is None:
            self._first_pose = pose
        else:
            self.on_correction(pose.compose(self.odometry.pose.inverse()))

    def forget(self) -> None:
        """Drop the pose, and search the whole map for it."""
        self._correction = self._first_pose = None
