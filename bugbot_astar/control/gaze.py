"""Where a robot with a narrow sensor must look before it drives on.

A 45° sensor sees the robot's own width only from some way ahead. On a straight that is enough, but
at the start and on a bend the body's flanks would sweep ground that was never in view.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bugbot_astar.control.route import Route
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, clamp, wrap_angle
from bugbot_astar.geometry.scan import Sweep
from bugbot_astar.perception.ground_kernel import Ground

NARROWEST_VIEW = math.radians(30)
"""A narrower sensor would have to stop and turn every few centimetres, so it creeps instead."""
WIDEST_VIEW = math.radians(170)
"""A sensor with a wider view sees all that lies ahead without turning."""
VIEW_MARGIN = math.radians(15)
"""A turn slows as it ends, so it aims to bring a spot this far inside the edge of the view."""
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
        self._abreast = max((x for x, _ in body.footprint), default=0.75 * body.radius)
        half_width = max((abs(y) for _, y in body.footprint), default=body.radius)
        self._flank = half_width + 0.6 * settings.footprint_padding
        self._looked_to = 0.0
        self._side = 0
        self._facing_since: float | None = None

    def glance(
        self, route: Route, placement: Pose, pose: Pose, ground: Ground, sweep: Sweep
    ) -> Glance | None:
        """For a robot at `pose`, whose newest scan is `sweep`. `placement` is the route's frame."""
        first = max(self._looked_to, route.progress + self._abreast)
        last = min(route.progress + FAR * self._scale, route.leg_end + self._abreast)
        if first >= last or sweep.view < NARROWEST_VIEW:
            return None
        stations = np.arange(first, last, STEP * self._scale)
        on_path = np.minimum(stations, route.leg_end)
        centres = placement.transform(route.line.at(on_path)) @ (1, 1j)
        behind = placement.transform(route.line.at(on_path - self._scale / 2)) @ (1, 1j)
        courses = np.exp(1j * np.angle(centres - behind))
        centres += courses * (stations - on_path)
        spots = centres[:, None] + courses[:, None] * (1j * self._flank, -1j * self._flank)

        is_done = np.asarray(ground.are_seen(spots.view(np.float64).reshape(-1, 2)), np.bool_)
        from_sensor = spots - complex(*sweep.sensor[:2])
        middle = sweep.sensor.yaw + sweep.first_angle + (sweep.view - sweep.angle_step) / 2
        is_in_view = (
            abs(np.angle(from_sensor * np.exp(-1j * middle))) < sweep.view / 2 - sweep.angle_step
        )
        is_done = is_done.reshape(-1, 2) | (is_in_view & (abs(from_sensor) < CLOSE * self._scale))
        pending = np.flatnonzero(~is_done.all(axis=1))
        if not len(pending):
            self._looked_to = float(stations[-1])
            return None
        row = pending[0]
        self._looked_to = float(stations[row])
        bearings = np.angle(spots[row] - complex(pose.x, pose.y)) - (middle - sweep.body.yaw)
        # Keep to one side until it is seen: dither would hide a motor that turns wrongly.
        if is_done[row, self._side]:
            self._side = 1 - self._side
        room = self._looked_to - route.progress - STANDOFF * self._scale
        return Glance(float(bearings[self._side]), max(sweep.view / 2 - VIEW_MARGIN, 0.0), room)

    def give_up(self) -> None:
        """Pass over the ground that is being looked for."""
        self._looked_to += STEP * self._scale
