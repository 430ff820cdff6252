"""The Autopilot's odometry and correction, from whatever the frames hold. It needs no ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.geometry.path import FARTHEST
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import Fix, FramedPose, Frames, Goal
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason

JUMP = 0.01
"""Metres or radians by which two sources of odometry may differ and still be the same."""


class PoseFeed:
    """Call `update` before each step."""

    def __init__(self, pilot: Autopilot, frames: Frames) -> None:
        self.frames = frames
        self.fix: Fix | None = None
        self.rival = ""
        """The name of another localizer that is running, whether or not it has spoken."""
        self.is_outside = False
        """Whether something else has given the correction."""
        self.is_placed = False
        """Whether the user or the driver has said where the robot is."""
        self._pilot = pilot
        self._odom_origin: Pose | None = None

    def update(self, now: float) -> None:
        pilot, last, fix = self._pilot, self.fix, self.frames.fix()
        self.fix = fix
        if fix is None:
            return
        if last is None or fix.received != last.received:
            held = pilot.pose
            waited = 0.5 / pilot.settings.controller_frequency  # on average, for this tick
            pilot.on_odometry(now - waited, fix.pose, stamp=fix.stamp)
            if self._odom_origin and math.hypot(*fix.pose, *self._odom_origin) < FARTHEST / 2:
                pilot.clear_obstacles()
                self.place(self._odom_origin.compose(fix.pose))
            elif last and _is_another_odometry(last, fix):
                pilot.clear_obstacles()
                if held and not self.is_outside:
                    pilot.set_pose(held)
        if pilot.settings.localization != "on" or fix.frame == self.frames.map:
            self.is_outside = self.is_outside or self.frames.has_correction(fix.frame)
            if self.is_outside:
                pilot.on_correction(now, self.frames.correction(fix.frame, now))

    def place(self, pose: Pose) -> None:
        """Say where the robot is on the map."""
        self._odom_origin, self.is_placed = None, True
        self._pilot.set_pose(pose)

    def place_odometry(self, origin: Pose) -> None:
        """Say where on the map the odometry's frame is, from the next odometry on."""
        self._odom_origin = origin

    @property
    def has_pose(self) -> bool:
        """Whether the robot's place is known, and is not about to be set by someone else."""
        is_awaited = self._odom_origin or (self.rival and self.fix and not self.is_outside)
        return self._pilot.pose is not None and not is_awaited

    def problem(self, now: float) -> str:
        """Why there is no pose, where the cause lies with ROS; else nothing."""
        frames, fix, settings = self.frames, self.fix, self._pilot.settings
        if fix is None:
            return f"No odometry has come, in TF for {frames.body!r} or on {settings.odom_topic!r}."
        if fix.is_from_tf and now - (fix.received or now) > settings.pose_timeout:
            return f"TF's transform from {frames.body!r} to {fix.frame!r} has stopped."
        if (self.is_outside or self.rival) and frames.correction(fix.frame, now) is None:
            link = f"transform from {fix.frame!r} to {frames.map!r}"
            if self.is_outside:
                return f"The {link} is no longer renewed; check the localizer."
            return f"{self.rival} has given no {link} yet; it may need a pose on 'initialpose'."
        return ""

    def on_map(self, places: Sequence[FramedPose]) -> list[Goal]:
        """`places` in the map's frame, or a PlanningError that says what is missing."""
        try:
            return self.frames.on_map(places, self._pilot.localization.correction)
        except PlanningError as error:
            if self.fix and self._pilot.pose is None:
                raise PlanningError(Reason.NO_POSE, error.message) from error
            raise


def _is_another_odometry(last: Fix, fix: Fix) -> bool:
    """As when a filter starts to publish TF, after the wheels' own `odom` was in use."""
    has_switched = (last.frame, last.is_from_tf) != (fix.frame, fix.is_from_tf)
    return has_switched and max(map(abs, last.pose.motion_to(fix.pose))) > JUMP
