"""Gaze control: where a robot with a narrow sensor must look before it drives on.

A 45° sensor sees the robot's own width only from some way ahead, and someone may step into the
blind wedge by either front corner. So the ground under each flank must have been seen just before
the body gets there. On a straight that comes by itself. On a bend the robot looks into the bend,
and after a wait it looks both ways.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import as_complex, clamp, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.perception.clearance_kernel import Clearance

VIEW_MARGIN = math.radians(15)
"""A turn slows as it ends, so it aims to bring a spot this far inside the edge of the view."""
FACING = 0.03
"""The robot counts as facing a spot within this many radians."""
TURN_SAMPLES = 12
LOOK_ROUND_LEAD = 1.0
"""A robot that looks all round aims this many radians ahead of its heading."""
SCAN_AGE = 0.3
"""Ground that was seen within this many seconds is as good as in view."""
LONG_WAIT = 1.0
"""After a wait of this many seconds, what the robot had looked at no longer counts."""
LEFT, RIGHT = 1, -1

# These lengths are in units of the robot's scale.
LEAD, FAR = 1.1, 4.0
"""The flanks are looked at from the first beyond where they leave the view, within the second."""
STANDOFF = 1.0
"""The robot stops this far short of ground that it has yet to look at."""
CLOSE = 2.0
"""What cannot be seen from here is hidden by the obstacle that matters."""
STEP = 0.2
"""The spacing of the spots on each flank."""
HELD, FREED = 0.6, 1.0
"""It watches an obstacle that leaves it less room than the first, until it has the second."""


class Glance(NamedTuple):
    """The heading that would face some place, and the metres that may be driven first."""

    bearing: float
    leeway: float = 0.0
    """Radians from `bearing` within which the place is still well in view."""
    room: float = 0.0

    def nearest(self, yaw: float) -> float:
        """The heading nearest to `yaw` that will do."""
        return self.bearing + clamp(wrap_angle(yaw - self.bearing), -self.leeway, self.leeway)

    def turn_from(self, yaw: float) -> float:
        """The radians from `yaw` to that heading."""
        return wrap_angle(self.nearest(yaw) - yaw)


class Gaze:
    """Says where to look, along one path. Places are x + iy in the odometry's frame."""

    def __init__(self, settings: DriveSettings, path: ReferencePath) -> None:
        body, self._scale, self.path = settings.body, settings.scale, path
        self._may_turn = settings.heading_mode == "travel" and settings.motion.turns_on_spot
        self._abreast = max((x for x, _ in body.footprint), default=0.75 * body.radius)
        self._flank = body.outer_radius + 0.6 * settings.footprint_padding
        """How far to each side it looks. Its corners swing out at each bend and each glance."""
        self._step = STEP * settings.scale
        self._next = {LEFT: 0, RIGHT: 0}
        """The number of the first spot on each flank that is not done with."""
        self._stopped_for = -1
        """The spot that the robot last stopped to look at. It stays until that is done."""
        self._side = LEFT
        self._watched: complex | None = None
        self._last_free = -math.inf
        """When the robot was last not waiting, in seconds."""

    @classmethod
    def along(cls, path: ReferencePath, state: ControllerInput, last: Gaze | None) -> Gaze:
        """One for a new path. What the `last` has looked at still counts, as far as their paths
        agree, or a robot that often gets a new path would never finish looking both ways.

        Among walkers it looks afresh, since one of them may be the reason for the new path.
        """
        gaze = cls(state.settings, path)
        if last is None or last._step != gaze._step or state.surroundings.is_crowded:
            return gaze
        ahead = np.arange(0, FAR * gaze._scale, gaze._step)
        old, new = (as_complex(each.line.at(each.progress + ahead)) for each in (last.path, path))
        agreed = np.logical_and.accumulate(abs(new - old) < gaze._step).sum()
        end = int(path.progress / gaze._step + agreed)
        shift = round((path.progress - last.path.progress) / gaze._step)
        gaze._next = {side: min(number + shift, end) for side, number in last._next.items()}
        gaze._stopped_for = min(last._stopped_for + shift, end)
        gaze._side, gaze._last_free = last._side, last._last_free
        return gaze

    def glance(self, state: ControllerInput, obstacles: Clearance) -> Glance | None:
        """Where to look next, if some ground under the body's flanks has not just been seen."""
        sight = state.surroundings.sight
        if self._may_turn and sight.must_look_round and _can_turn(state, obstacles, math.tau):
            return Glance(state.predicted.yaw + LOOK_ROUND_LEAD)
        if not (scan := self._aimed_scan(state)):
            return None
        if self._watched is None:
            if scan.time - self._last_free > LONG_WAIT:
                self._next, self._stopped_for = {LEFT: 0, RIGHT: 0}, -1
            self._last_free = scan.time
        unseen = {side: self._first_unseen(side, state, scan) for side in (LEFT, RIGHT)}
        # Keep to one side until it is seen: dither would hide a motor that turns wrongly.
        if self._next[self._side] > self._next[-self._side]:
            self._side = -self._side
        if (spot := unseen[self._side]) is None:
            return None
        glance, number = _facing_place(spot, state, scan), self._next[self._side]
        room = number * self._step - self.path.progress - STANDOFF * self._scale
        if room > self._step / 2 and number > self._stopped_for:
            return glance._replace(room=room)
        self._stopped_for = number
        if not _can_turn(state, obstacles, glance.turn_from(state.predicted.yaw)):
            self._next[self._side] += 1  # There is no room to turn, so it creeps.
            return glance._replace(room=self._step)
        if abs(glance.turn_from(scan.body.yaw)) < FACING:
            self._next[self._side] += 1  # It has faced the spot, and cannot do better.
        return glance

    def watch(
        self, state: ControllerInput, obstacles: Clearance, obstacle: int, free_run: float
    ) -> Glance | None:
        """Stand and face what holds the robot up, since only that shows when it has gone.

        `obstacle` is the index of what the robot would meet after `free_run` metres, or negative.
        """
        around, yaw, watched = state.surroundings, state.predicted.yaw, self._watched
        scan, room = self._aimed_scan(state), (HELD if watched is None else FREED) * self._scale
        if not (scan and 0 <= obstacle < around.sensed and free_run < room):
            self._watched = None
            return None if watched is None else Glance(yaw)  # It must first ask where to glance.
        places = as_complex(around.obstacles[: around.sensed])
        if watched is None or abs(places - watched).min() > self._step / 2:
            watched = self._watched = complex(places[obstacle])
        return self.face(watched, state, obstacles)

    def face(self, place: complex, state: ControllerInput, obstacles: Clearance) -> Glance | None:
        """Stand, and face a place if there is room to turn. None if the robot aims no sensor."""
        if not (scan := self._aimed_scan(state)):
            return None
        glance, yaw = Glance(_facing_place(place, state, scan).bearing), state.predicted.yaw
        return glance if _can_turn(state, obstacles, glance.turn_from(yaw)) else Glance(yaw)

    def _aimed_scan(self, state: ControllerInput) -> DeskewedScan | None:
        """The newest scan, if the robot looks about by turning."""
        is_narrow, _, sensor, scan = state.surroundings.sight
        return scan if self._may_turn and is_narrow and sensor and sensor.can_be_aimed else None

    def _first_unseen(
        self, side: int, state: ControllerInput, scan: DeskewedScan
    ) -> complex | None:
        """Pass over the spots on one flank that are done with, and give the next if it is due."""
        path, ground, sensor = self.path, state.surroundings.ground, state.surroundings.sight.sensor
        if not (ground and sensor):
            return None
        # No turn shows what is too near to be seen, so the robot creeps over that.
        blind = max(sensor.range_min, sensor.ground_from)
        in_view_from = max(self._flank / math.tan(scan.view / 2), blind)
        horizon = path.progress + min(in_view_from + LEAD * self._scale, FAR * self._scale)
        # A sensor that does not face ahead cannot keep looking on the way.
        faces_ahead = abs(wrap_angle(_facing(scan) - scan.body.yaw)) < scan.view / 2
        grace = SCAN_AGE if faces_ahead else math.inf
        end = path.leg_end if path.headings is None else path.line.length
        first = math.ceil((path.progress + self._abreast) / self._step)
        self._next[side] = max(self._next[side], first)
        while (station := self._next[side] * self._step) < min(horizon, end + self._abreast):
            spot = self._spot(side, station, end, state)
            ray = (spot - complex(*scan.sensor[:2])) * cmath.rect(1, -_facing(scan))
            is_in_view = abs(cmath.phase(ray)) < scan.view / 2 - scan.angle_step
            # A look counts if it is no older than one made on the way here at top speed.
            oldest = grace + (horizon - station) / state.limits.speed
            is_fresh = ground.age_at(spot.real, spot.imag) <= min(oldest, ground.lifetime)
            if not (is_fresh or abs(ray) < max(blind, CLOSE * self._scale * is_in_view)):
                return spot
            self._next[side] += 1
        return None

    def _spot(self, side: int, station: float, end: float, state: ControllerInput) -> complex:
        """The place under one flank at a station. Past the `end`, the path goes straight on."""
        on_path = min(station, end)
        points = self.path.line.at(np.array((on_path - self._scale / 2, on_path)))
        behind, centre = as_complex(state.odom_from_path.transform(points)).tolist()
        course = cmath.rect(1, cmath.phase(centre - behind))
        return complex(centre + course * complex(station - on_path, side * self._flank))


def _facing_place(place: complex, state: ControllerInput, scan: DeskewedScan) -> Glance:
    """Stand, and turn until a place is well in view."""
    bearing = cmath.phase(place - complex(*state.predicted[:2])) - (_facing(scan) - scan.body.yaw)
    return Glance(bearing, max(scan.view / 2 - VIEW_MARGIN, 0.0))


def _facing(scan: DeskewedScan) -> float:
    """The direction of the middle of a scan's view in the odometry's frame, in radians."""
    return scan.sensor.yaw + scan.first_angle + (scan.view - scan.angle_step) / 2


def _can_turn(state: ControllerInput, obstacles: Clearance, angle: float) -> bool:
    """Whether there is room to turn on the spot by `angle` radians."""
    (x, y, yaw), margin = state.predicted, state.limits.margin
    yaws = yaw + np.linspace(0, angle, TURN_SAMPLES * math.ceil(abs(angle) / math.pi))
    return all(obstacles.at(x, y, each, margin) >= margin for each in yaws.tolist())
