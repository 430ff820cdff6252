"""What the robot knows of docks from one task to the next: whether it is in one, and sightings."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from bugbot_astar.autopilot.docking.settings import DockType
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.geometry.pose import Pose

MOST_DETECTIONS = 60
LANE_ANGLE = 0.8
"""A robot that is turned by more radians than this from its docked heading is not in the dock."""


class Berth(NamedTuple):
    """A dock that the robot is in, or on its way into or out of."""

    pose: Pose
    """The docked robot's pose, in the odometry's frame."""
    type: DockType
    is_docked: bool = False
    """Whether the robot got all the way in."""


class DockState:
    """Owns the berth, the battery's word and the detector's."""

    def __init__(self) -> None:
        self.berth: Berth | None = None
        """The dock that the robot was last known to be in. It may have been driven off since."""
        self.is_charging = False
        self.detections: deque[tuple[float, Pose]] = deque(maxlen=MOST_DETECTIONS)
        """The time of each, and the docked pose that it gave, in the odometry's frame."""
        self._has_left_charger = False

    def on_battery(self, is_charging: bool) -> None:
        """Take the battery's word."""
        self.is_charging = is_charging
        self._has_left_charger &= is_charging

    def on_undocked(self) -> None:
        """The robot is out, whatever a slow or mistaken battery goes on saying."""
        self.berth, self._has_left_charger = None, self.is_charging

    @property
    def is_on_charger(self) -> bool:
        """Whether the battery says that the robot is in a dock."""
        return self.is_charging and not self._has_left_charger

    def known_berth(
        self, settings: AutopilotSettings, pose: Pose, on_map: Pose | None, has_moved: bool
    ) -> Berth | None:
        """The last dock, or a listed one, if the robot is in it.

        It is at `pose` by its odometry, and `on_map` too if that is known.
        """
        last, scale = self.berth, settings.scale
        if last and is_in_lane(pose, last.pose, last.type, last.type.staging(settings), scale):
            is_unmoved = math.dist(pose[:2], last.pose[:2]) <= last.type.tolerance
            return last._replace(is_docked=last.is_docked and is_unmoved)
        self.berth = None
        for dock in settings.listed_docks.values():
            docked, kind = dock.pose, settings.listed_types.get(dock.type, settings.usual_dock_type)
            if on_map and is_in_lane(on_map, docked, kind, scale, scale):
                is_near = math.dist(on_map[:2], docked[:2]) < scale / 2
                return Berth(pose, kind, is_docked=is_near and not has_moved)
        return None


def is_in_lane(robot: Pose, docked: Pose, kind: DockType, length: float, width: float) -> bool:
    """Whether a robot is on the last `length` metres of the way in, or `width` beside or beyond."""
    ahead, aside, turn = docked.inverse().compose(robot)
    short = ahead if kind.backwards else -ahead
    return -width < short < length and abs(aside) < width and abs(turn) < LANE_ANGLE
