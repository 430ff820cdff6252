"""Where a robot with a narrow sensor must look before it drives on.

A 45° sensor sees the robot's own width only from some way ahead. On a straight that is enough, but
at the start and on a bend the body's flanks would sweep ground that was never in view.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.control.route import Route
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.situation import Situation
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, as_points, clamp, wrap_angle
from bugbot_astar.geometry.scan import Sweep

NARROWEST_VIEW = math.radians(30)
"""A narrower sensor would have to stop and turn every few centimetres, so it creeps instead."""
WIDEST_VIEW = math.radians(170)
"""A sensor with a wider view sees all that lies ahead without turning."""
VIEW_MARGIN = math.radians(15)
"""A turn slows as it ends, so it aims to bring a spot this far inside the edge of the view."""
FACING = 0.03
"""Radians."""

# In units of the robot's scale.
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


def is_narrow(sweeps: list[Sweep]) -> bool:
    """Whether the robot sees only where it faces."""
    return bool(sweeps) and sum(sweep.view for sweep in sweeps) < WIDEST_VIEW


class Gaze:
    """Finds the first ground under the body's flanks that has not been looked at, on one route."""

    def __init__(self, settings: DriveSettings) -> None:
        body, self._scale = settings.body, settings.scale
        self._may_turn = settings.heading_mode == "travel"
        self._abreast = max((x for x, _ in body.footprint), default=0.75 * body.radius)
        half_width = max((abs(y) for _, y in body.footprint), default=body.radius)
        self._flank = half_width + 0.6 * settings.footprint_padding
        self._looked_to = 0.0
        """The station up to which both flanks are done with."""
        self._side = 0

    def glance(self, route: Route, now: Situation) -> Glance | None:
        """Where to look next, if anywhere."""
        ground, sweeps = now.surroundings.ground, now.surroundings.sweeps
        first = max(self._looked_to, route.progress + self._abreast)
        last = min(route.progress + FAR * self._scale, route.leg_end + self._abreast)
        can_look = is_narrow(sweeps) and sweeps[0].view >= NARROWEST_VIEW
        if not (ground and can_look and self._may_turn and route.headings is None and first < last):
            return None
        sweep, stations = sweeps[0], np.arange(first, last, STEP * self._scale)
        spots = self._flanks(route, now.placement, stations)
        is_seen = np.asarray(ground.are_seen(as_points(spots)), np.bool_).reshape(-1, 2)
        facing = sweep.sensor.yaw + sweep.first_angle + (sweep.view - sweep.angle_step) / 2
        from_sensor = (spots - complex(*sweep.sensor[:2])) * np.exp(-1j * facing)
        is_in_view = abs(np.angle(from_sensor)) < sweep.view / 2 - sweep.angle_step
        is_done = is_seen | (is_in_view & (abs(from_sensor) < CLOSE * self._scale))
        pending = np.flatnonzero(~is_done.all(axis=1))
        self._looked_to = float(stations[pending[0] if len(pending) else -1])
        if not len(pending):
            return None

        # Keep to one side until it is seen: dither would hide a motor that turns wrongly.
        if is_done[pending[0], self._side]:
            self._side = 1 - self._side
        to_spot = spots[pending[0], self._side] - complex(*now.predicted[:2])
        bearing = float(np.angle(to_spot)) - (facing - sweep.body.yaw)
        room = self._looked_to - route.progress - STANDOFF * self._scale
        glance = Glance(bearing, max(sweep.view / 2 - VIEW_MARGIN, 0.0), room)
        if room > STEP * self._scale / 2:
            return glance
        if abs(wrap_angle(glance.nearest(sweep.body.yaw) - sweep.body.yaw)) < FACING:
            self._looked_to += STEP * self._scale  # It has faced the spot, and cannot do better.
        return glance._replace(room=0.0)

    def _flanks(self, route: Route, placement: Pose, stations: Floats) -> NDArray[np.complex128]:
        """x + iy to the left and right of each station; past the run's end, straight on."""
        on_run = np.minimum(stations, route.leg_end)
        centres = placement.transform(route.line.at(on_run)) @ (1, 1j)
        behind = placement.transform(route.line.at(on_run - self._scale / 2)) @ (1, 1j)
        courses = np.exp(1j * np.angle(centres - behind))[:, None]
        offsets = (stations - on_run)[:, None] + (1j * self._flank, -1j * self._flank)
        return np.asarray(centres[:, None] + courses * offsets)
