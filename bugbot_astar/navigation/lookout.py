"""Look at the ground before driving over it.

A 45° sensor sees the robot's own width only from 15 cm ahead. On a straight way that is enough, but
at the start and on a bend the robot's flanks would sweep ground that was never in view.
"""

from __future__ import annotations

import math
from collections import deque

from bugbot_astar.control.guidance import Gaze
from bugbot_astar.control.route import Route
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, rotate, wrap_angle
from bugbot_astar.navigation.messages import Point
from bugbot_astar.navigation.senses import Sweep

MEMORY = 6.0
"""Seconds for which a sweep counts."""
MOST_SWEEPS = 90
NARROWEST_VIEW = math.radians(30)
"""A narrower sensor would have to stop and turn every few centimetres, so it is not asked to."""
VIEW_MARGIN = math.radians(20)
"""A turn slows as it ends, so it aims to bring a spot this far inside the edge of the view."""
HEADWAY = 0.25
"""Seconds of travel that the robot keeps between itself and where it would stop."""
# In radii of the padded robot.
FLANK = 0.9  # from the path to the two lines that are looked at
ABREAST = 0.75  # ground that is less far ahead lies beside the body already
STANDOFF = 1.0  # it stops this far short of unseen ground
CLOSE = 2.0
LOOK_AHEAD = 5.0
WIDEST_GAP = 0.7  # beams that are further apart could miss a corner between them


class Lookout:
    """Finds the first unseen ground on the route, and holds the robot back until it has looked."""

    def __init__(self, settings: DriveSettings) -> None:
        self._radius = max(settings.padded_radius, 0.01)
        self._patience = 2 + 2 * math.tau / settings.max_angular_vel
        self._can_turn = settings.heading_mode == "travel"
        self._sweeps: deque[tuple[float, Sweep]] = deque(maxlen=MOST_SWEEPS)
        self._route: Route | None = None
        self._seen_to = 0.0  # metres along the route
        self._side = 0  # the flank that it is looking at: 1 is left, -1 is right
        self._free_time = 0.0  # when the robot was last free to move

    def observe(self, sweep: Sweep, now: float) -> None:
        if self._can_turn and sweep.view >= NARROWEST_VIEW:
            self._sweeps.appendleft((now, sweep))

    def heed(self, pose: Pose, route: Route, now: float) -> tuple[float, Gaze | None]:
        """The speed limit in m/s, and where to look."""
        if route is not self._route:
            self._route, self._seen_to, self._side, self._free_time = route, 0.0, 0, now
        while self._sweeps and not 0 <= now - self._sweeps[-1][0] <= MEMORY:
            self._sweeps.pop()
        if now - self._free_time > self._patience:
            self._seen_to = math.inf  # what two whole turns would not show, nothing will
        spot = self._blind_spot(pose, route) if self._sweeps else None
        room = self._seen_to - route.progress - STANDOFF * self._radius if spot else math.inf
        is_free = room > self._radius / 10  # or it would creep for ever
        if is_free:
            self._free_time = now
        if not self._sweeps or self._seen_to >= route.length:
            return math.inf, None
        # With nothing unseen nearby, it looks to where the next unseen ground will be.
        bearing = _bearing(pose[:2], spot or route.point_at(self._seen_to))
        leeway = max(self._sweeps[0][1].view / 2 - VIEW_MARGIN, 0.0)
        return room / HEADWAY if is_free else 0.0, Gaze(bearing, leeway)

    def _blind_spot(self, pose: Pose, route: Route) -> Point | None:
        """Advance `_seen_to` as far as both flanks are seen, and give the spot that stops it."""
        radius = self._radius
        self._seen_to = max(self._seen_to, route.progress + ABREAST * radius)
        while self._seen_to < min(route.progress + LOOK_AHEAD * radius, route.length):
            x, y = route.point_at(self._seen_to)
            course = _bearing(route.point_at(self._seen_to - radius / 2), (x, y))
            dx, dy = rotate(0.0, FLANK * radius, course)
            flanks = {side: (x + side * dx, y + side * dy) for side in (1, -1)}
            if unseen := [side for side, spot in flanks.items() if not self._has_seen(spot)]:
                # Keep to one side until it is seen: dither would hide a motor that turns wrongly.
                if self._side not in unseen:
                    self._side = min(unseen, key=lambda side: _turn_to(pose, flanks[side]))
                return flanks[self._side]
            self._seen_to += radius / 4
        return None

    def _has_seen(self, spot: Point) -> bool:
        for _, sweep in self._sweeps:
            distance, beams = math.dist(spot, sweep.sensor[:2]), sweep.ranges_beside(spot)
            # From close by, a beam that ends early has found the obstacle that matters.
            is_close = distance < CLOSE * self._radius
            is_dense = distance * abs(sweep.angle_step) < WIDEST_GAP * self._radius
            if beams and (is_close or (is_dense and not any(beam < distance for beam in beams))):
                return True
        return False


def _bearing(origin: Point, to: Point) -> float:
    return math.atan2(to[1] - origin[1], to[0] - origin[0])


def _turn_to(pose: Pose, spot: Point) -> float:
    return abs(wrap_angle(_bearing(pose[:2], spot) - pose.yaw))
