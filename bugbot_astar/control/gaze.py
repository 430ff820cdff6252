"""Gaze control: where a robot with a narrow sensor must look before it drives on.

A 45° sensor sees the robot's own width only from some way ahead. On a straight that is enough, but
at the start and on a bend the body's flanks would sweep ground that was never in view.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, as_points, clamp, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.perception.clearance_kernel import Clearance

VIEW_MARGIN = math.radians(15)
"""A turn slows as it ends, so it aims to bring a spot this far inside the edge of the view."""
FACING = 0.03
"""The robot counts as facing a spot within this many radians."""
TURN_SAMPLES = 12
LOOK_ROUND_LEAD = 1.0
"""A robot that looks all round aims this many radians ahead of its heading."""

# These lengths are in units of the robot's scale.
FAR = 4.0
STANDOFF = 1.0
"""The robot stops this far short of ground that it has yet to look at."""
CLOSE = 2.0
"""What cannot be seen from here is hidden by the obstacle that matters."""
STEP = 0.2


class Glance(NamedTuple):
    """The heading that would face some unseen ground, and the metres that may be driven first."""

    bearing: float
    leeway: float
    """Radians from `bearing` within which the ground is still well in view."""
    room: float

    def nearest(self, yaw: float) -> float:
        """The heading nearest to `yaw` that will do."""
        return self.bearing + clamp(wrap_angle(yaw - self.bearing), -self.leeway, self.leeway)


class Gaze:
    """Finds the first ground under the body's flanks that has not been looked at, on one path."""

    def __init__(self, settings: DriveSettings, path: ReferencePath) -> None:
        body, self._scale, self.path = settings.body, settings.scale, path
        self._may_turn = settings.heading_mode == "travel" and settings.motion.turns_on_spot
        self._abreast = max((x for x, _ in body.footprint), default=0.75 * body.radius)
        half_width = max((abs(y) for _, y in body.footprint), default=body.radius)
        if path.headings is not None:  # Its corners swing out at each planned turn.
            half_width = body.outer_radius
        self._flank = half_width + 0.6 * settings.footprint_padding
        self._looked_to = 0.0
        """The station up to which both flanks are done with."""
        self._done_to = np.full(2, -1.0)
        """The same for each flank alone, so that a spot stays done when the robot turns away."""
        self._stopped_for = -1.0
        """The station that the robot last stopped to look at. It stays until that is done."""
        self._side = 0

    def glance(self, state: ControllerInput, obstacles: Clearance) -> Glance | None:
        """Where to look next, if anywhere."""
        path, ground, sight = self.path, state.surroundings.ground, state.surroundings.sight
        if self._may_turn and sight.must_look_round and _can_turn(state, obstacles, math.tau):
            return Glance(state.predicted.yaw + LOOK_ROUND_LEAD, 0.0, 0.0)
        end = path.leg_end if path.headings is None else path.line.length
        first = max(self._looked_to, path.progress + self._abreast)
        last = min(path.progress + FAR * self._scale, end + self._abreast)
        sensor, scan = sight.sensor, sight.scan
        if not (sensor and scan and sight.is_narrow and sensor.can_be_aimed and self._may_turn):
            return None
        if second_look := self._second_look(state, obstacles, scan):
            return second_look
        if not (ground and first < last):
            return None
        stations = np.arange(first, last, STEP * self._scale)
        spots = self._flanks(state.odom_from_path, stations, end)
        is_done = np.asarray(ground.are_seen(as_points(spots)), np.bool_).reshape(-1, 2)
        facing = _facing(scan)
        from_sensor = (spots - complex(*scan.sensor[:2])) * np.exp(-1j * facing)
        is_in_view = abs(np.angle(from_sensor)) < scan.view / 2 - scan.angle_step
        is_done |= is_in_view & (abs(from_sensor) < CLOSE * self._scale)
        # No turn shows what is too near to be seen, so the robot creeps over that.
        is_done |= abs(from_sensor) < max(sensor.range_min, sensor.ground_from)
        is_done |= stations[:, None] <= self._done_to
        is_done_so_far = np.logical_and.accumulate(is_done)
        self._done_to = np.where(is_done_so_far, stations[:, None], self._done_to).max(axis=0)
        pending = np.flatnonzero(~is_done.all(axis=1))
        self._looked_to = float(stations[pending[0] if len(pending) else -1])
        if not len(pending):
            return None

        # Keep to one side until it is seen: dither would hide a motor that turns wrongly.
        if is_done[pending[0], self._side]:
            self._side = 1 - self._side
        to_spot = spots[pending[0], self._side] - complex(*state.predicted[:2])
        bearing = float(np.angle(to_spot)) - (facing - scan.body.yaw)
        room = self._looked_to - path.progress - STANDOFF * self._scale
        glance = Glance(bearing, max(scan.view / 2 - VIEW_MARGIN, 0.0), room)
        if room > STEP * self._scale / 2 and self._looked_to > self._stopped_for:
            return glance
        self._stopped_for = self._looked_to
        yaw = state.predicted.yaw
        if not _can_turn(state, obstacles, wrap_angle(glance.nearest(yaw) - yaw)):
            self._looked_to += STEP * self._scale  # There is no room to turn, so it creeps.
            return glance._replace(room=STEP * self._scale)
        if abs(wrap_angle(glance.nearest(scan.body.yaw) - scan.body.yaw)) < FACING:
            self._looked_to += STEP * self._scale  # It has faced the spot, and cannot do better.
        return glance._replace(room=0.0)

    def _second_look(
        self, state: ControllerInput, obstacles: Clearance, scan: DeskewedScan
    ) -> Glance | None:
        """Stop and face something that was glimpsed, unless it is in view along the path anyway."""
        if (place := state.surroundings.glimpse) is None:
            return None
        here, yaw = complex(*state.predicted[:2]), state.predicted.yaw
        bearing = cmath.phase(place - here) - (_facing(scan) - scan.body.yaw)
        glance = Glance(bearing, max(scan.view / 2 - VIEW_MARGIN, 0.0), 0.0)
        ahead = state.odom_from_path.transform(self.path.line.at(self.path.progress + self._scale))
        course = cmath.phase(complex(*ahead[0]) - here)
        if max(abs(wrap_angle(bearing - each)) for each in (course, yaw)) < scan.view / 2:
            return None
        turn = wrap_angle(glance.nearest(yaw) - yaw)
        return glance if _can_turn(state, obstacles, turn) else None

    def _flanks(self, odom_from_path: Pose, stations: Floats, end: float) -> NDArray[np.complex128]:
        """x + iy to the left and right of each station; past the `end`, straight on."""
        path, on_run = self.path, np.minimum(stations, end)
        centres = odom_from_path.transform(path.line.at(on_run)) @ (1, 1j)
        behind = odom_from_path.transform(path.line.at(on_run - self._scale / 2)) @ (1, 1j)
        courses = np.exp(1j * np.angle(centres - behind))[:, None]
        offsets = (stations - on_run)[:, None] + (1j * self._flank, -1j * self._flank)
        return np.asarray(centres[:, None] + courses * offsets)


def _facing(scan: DeskewedScan) -> float:
    """The direction of the middle of a scan's view in the odometry's frame, in radians."""
    return scan.sensor.yaw + scan.first_angle + (scan.view - scan.angle_step) / 2


def _can_turn(state: ControllerInput, obstacles: Clearance, angle: float) -> bool:
    """Whether there is room to turn on the spot by `angle` radians."""
    (x, y, yaw), margin = state.predicted, state.limits.margin
    yaws = yaw + np.linspace(0, angle, TURN_SAMPLES * math.ceil(abs(angle) / math.pi))
    return all(obstacles.at(x, y, each, margin) >= margin for each in yaws.tolist())
