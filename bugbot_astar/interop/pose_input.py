"""Gives the Autopilot its odometry, and another localizer's correction, from a transform tree."""

from __future__ import annotations

import math
from collections.abc import Sequence

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.geometry.path import FARTHEST
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import FramedPose, Goal, OdometryPose, TransformTree
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason

SOURCE_TOLERANCE = 0.01
"""Metres or radians by which two sources of odometry may differ and still be the same."""


class PoseInput:
    """Chooses the pose's source, and says why there is none. Call `update` before each step."""

    def __init__(self, pilot: Autopilot, frames: TransformTree) -> None:
        self.frames = frames
        self.odometry: OdometryPose | None = None
        self.other_localizer = ""
        """The name of another localizer that is running, whether or not it has spoken."""
        self.has_external_correction = False
        """Whether another node has given the transform from the odometry's frame to the map's."""
        self.is_placed = False
        """Whether the user or the driver has said where the robot is."""
        self._pilot = pilot
        self._odom_origin: Pose | None = None
        self._odometry_time = -math.inf
        self._given_correction: tuple[Pose | None, float] | None = None

    def update(self, now: float) -> None:
        """Pass on whatever is new in the transform tree."""
        last, self.odometry = self.odometry, self.frames.odometry()
        if (odometry := self.odometry) is None:
            return
        self._update_correction(now, odometry.frame)
        if odometry == last:
            return
        pilot, held = self._pilot, self._pilot.pose
        # On average it has waited half a period for this tick.
        self._odometry_time = now - 0.5 / pilot.settings.controller_frequency
        is_on_map = odometry.frame == self.frames.map_frame
        pilot.on_odometry(self._odometry_time, odometry.pose, odometry.stamp, is_on_map)
        if self._odom_origin and math.hypot(*odometry.pose, *self._odom_origin) < FARTHEST / 2:
            pilot.clear_obstacles()
            self.place(self._odom_origin.compose(odometry.pose))
        elif last and _is_another_odometry(last, odometry):
            pilot.clear_obstacles()
            if held and not self.has_external_correction:
                pilot.set_pose(held)

    def place(self, pose: Pose) -> None:
        """Say where the robot is on the map."""
        self._odom_origin, self.is_placed = None, True
        self._given_correction = None  # another localizer's word still counts for more
        self._pilot.set_pose(pose)

    def place_odometry(self, origin: Pose) -> None:
        """Say where on the map the odometry's frame is, from the next odometry on."""
        self._odom_origin = origin

    @property
    def has_pose(self) -> bool:
        """Whether the robot's place is known, and is not about to be set by someone else."""
        is_awaited = self._odom_origin or (
            self.other_localizer and self.odometry and not self.has_external_correction
        )
        return self._pilot.pose is not None and not is_awaited

    @property
    def never_defers(self) -> bool:
        """Whether the pose is ours to find even if another localizer is running."""
        return self._pilot.settings.localization == "on" or self._pilot.settings.slam

    def outage(self, now: float) -> str:
        """Which source of the pose has never come or has stopped, in ROS's terms; else nothing."""
        frames, odometry, settings = self.frames, self.odometry, self._pilot.settings
        if odometry is None:
            sources = f"in TF for {frames.base_frame!r} or on {settings.odom_topic!r}"
            return f"No odometry has come, {sources}."
        if odometry.is_from_tf and now - self._odometry_time > settings.pose_timeout:
            link = f"TF's transform from {frames.base_frame!r} to {odometry.frame!r}"
            return f"The odometry has stopped coming: {link} is no longer renewed."
        if self._given_correction and self._given_correction[0] is None:
            return f"The {self._correction_name} is no longer renewed; check the localizer."
        return ""

    def problem(self, now: float) -> str:
        """Why there is no pose, where the cause lies with ROS; else nothing."""
        if outage := self.outage(now):
            return outage
        if self.other_localizer and not self.has_external_correction:
            advice = "it may need a pose on 'initialpose'"
            return f"{self.other_localizer} has given no {self._correction_name} yet; {advice}."
        return ""

    def on_map(self, places: Sequence[FramedPose]) -> list[Goal]:
        """`places` in the map's frame, or a PlanningError that says what is missing."""
        try:
            return self.frames.on_map(places, self._pilot.correction)
        except PlanningError as error:
            if self.odometry and self._pilot.pose is None:
                raise PlanningError(Reason.NO_POSE, error.message) from error
            raise

    @property
    def _correction_name(self) -> str:
        assert self.odometry
        return f"transform from {self.odometry.frame!r} to {self.frames.map_frame!r}"

    def _update_correction(self, now: float, odom_frame: str) -> None:
        """Pass each correction on only once: after a leap of the odometry, an old one is wrong."""
        frames = self.frames
        if self.never_defers and odom_frame != frames.map_frame:
            self._given_correction = None
        elif self.has_external_correction or frames.has_correction(odom_frame):
            self.has_external_correction = True
            newest = frames.correction(odom_frame, now), frames.correction_time(odom_frame, now)
            if newest != self._given_correction:
                self._given_correction = newest
                self._pilot.on_correction(now, newest[0])


def _is_another_odometry(last: OdometryPose, odometry: OdometryPose) -> bool:
    """Whether the source has changed, as when a filter's TF takes over from the wheels' `odom`."""
    has_switched = (last.frame, last.is_from_tf) != (odometry.frame, odometry.is_from_tf)
    return has_switched and max(map(abs, last.pose.motion_to(odometry.pose))) > SOURCE_TOLERANCE
