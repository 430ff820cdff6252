"""The trajectory controller: from a route and what lies round the robot to one safe velocity.

One steering law is run a few seconds ahead in several ways: rounding corners more or less, beside
the path or on it, quickly or slowly. The cheapest way gives the velocity that is wanted, and the
stopping check has the last word.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from bugbot_astar.control import stopping_kernel
from bugbot_astar.control.gaze import Gaze, Glance, is_narrow
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.motion_kernel import Motion
from bugbot_astar.control.rollout_kernel import Rollout
from bugbot_astar.control.route import Route, Run, Turn
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.steering_kernel import Steering, turn_rate
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose, Velocity, clamp, rotate, wrap_angle
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.perception import Surroundings

HORIZON = 2.0
MOVER_HORIZON = 3.5
"""Seconds that are looked ahead, alone and among movers."""
MOST_SAMPLES = 160
"""Of the path ahead."""
CRAMPED = 1.6
"""A way that passes an obstacle within this many margins is worth leaving the path for."""
SIDES = (0.0, 0.25, -0.25, 0.5, -0.5, 0.9, -0.9)
"""Shares of the room for swerving."""
PASSING_ROOM = 0.9
"""Metres, besides its own scale, that a robot may swerve to pass a mover."""
SPEED_SHARES = (1.0, 0.6, 0.3, 0.0)
STUBBORNNESS = 0.06
"""Seconds that another offset must gain, so that the robot does not dither."""
GOAL_AIM = 0.5
"""The share of each goal tolerance within which the robot stops."""
PLANNED_YAW_SLACK = 0.2
NARROW_YAW_SLACK = math.radians(25)
GLANCE_ANGLE = math.radians(35)
"""How far a moving robot may look aside from its course."""


class Hindrance(Enum):
    """What keeps the robot from going as it would."""

    SENSED = auto()
    MAPPED = auto()
    MOVER = auto()
    UNSEEN_GROUND = auto()


class Situation(NamedTuple):
    """The robot at one instant, in the odometry's frame."""

    pose: Pose
    predicted: Pose
    """Where it will be once the commands already sent have acted."""
    velocity: Velocity
    """As last commanded."""
    limits: Limits
    surroundings: Surroundings
    placement: Pose
    """Of the route's frame."""
    speed_limits: Callable[[Points], Floats]
    """In m/s, at points of the route."""
    must_travel: bool
    """The robot is to edge forwards, whatever its route."""


class Tactic(NamedTuple):
    """One way of steering along a run."""

    lookahead: float
    offset: float = 0.0
    share: float = 1.0


class Controller:
    """Drives one route after another. Call `step` at the controller's frequency."""

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings
        self.hindrance: Hindrance | None = None
        self.trajectory: Floats = np.empty((0, 3))
        """The poses that the robot expects in its next seconds."""
        self.speed_limit = math.inf
        """In m/s, where the robot last drove."""
        self._route: Route | None = None
        self._gaze = Gaze(settings)
        self._held_yaw: float | None = None
        self._tactic = Tactic(0.0)
        self._crept = 0.0

    def reach(self, limits: Limits) -> float:
        """The metres within which anything can matter."""
        ahead = max(limits.stopping_distance, limits.speed * (MOVER_HORIZON + limits.latency))
        return ahead + self.settings.scale + 2 * limits.comfort

    def step(self, route: Route, now: Situation, may_leave: bool) -> Velocity:
        """The velocity to command. `may_leave` lets it swerve beyond `max_path_deviation`."""
        if route is not self._route:
            self._route, self._gaze = route, Gaze(self.settings)
        if self._held_yaw is None:
            self._held_yaw = now.pose.yaw
        limits, around, body = now.limits, now.surroundings, self.settings.body
        obstacles = Clearance(around.obstacles, body.corners.copy(), body.radius, limits.comfort)
        obstacles.excuse(*now.pose, limits.margin)
        start = Motion(now.predicted, now.velocity, limits.acceleration, limits.turn_acceleration)
        self.hindrance, self.trajectory = None, self.trajectory[:0]

        on_route = now.placement.inverse().compose(now.predicted)
        route.advance(on_route)
        while route.legs and self._is_finished(route, now):
            route.finish_leg()
            route.advance(on_route)
        if not route.legs:
            wanted = Velocity()
        elif now.must_travel:
            wanted = Velocity(limits.creep)
        elif isinstance(route.legs[0], Turn):
            wanted = self._turn(route, now, route.legs[0].left)
        else:
            wanted = self._run(route, route.legs[0], now, start, obstacles, may_leave)
        return self._checked(wanted, now, start, obstacles)

    def _is_finished(self, route: Route, now: Situation) -> bool:
        leg, settings, limits = route.legs[0], self.settings, now.limits
        is_at_goal = route.leg_end == route.line.length
        if isinstance(leg, Turn):
            aim = GOAL_AIM * settings.yaw_goal_tolerance if len(route.legs) == 1 else 0.05
            return abs(leg.left) <= aim
        aim = GOAL_AIM * settings.xy_goal_tolerance
        if not is_at_goal or route.headings is not None:
            aim = min(aim, limits.margin / 2) if is_at_goal else limits.margin / 2
        elif limits.is_diff:  # The last turn begins while it brakes.
            aim = aim / 2 + now.velocity.x**2 / (2 * limits.acceleration)
        return route.leg_end - route.progress <= aim

    def _turn(self, route: Route, now: Situation, angle: float) -> Velocity:
        """On the spot. A base that can move sideways holds its place on the route meanwhile."""
        limits, pose = now.limits, now.predicted
        rate = turn_rate(angle, limits.gain, limits.turn_braking, limits.turn_rate)
        if limits.is_diff:
            return Velocity(yaw=rate)
        x, y = now.placement.transform(route.line.at(route.progress))[0].tolist()
        distance = math.dist((x, y), pose[:2])
        speed = turn_rate(distance, limits.gain, limits.braking, limits.speed)
        return Velocity(*rotate(speed, 0.0, math.atan2(y - pose.y, x - pose.x) - pose.yaw), rate)

    def _run(
        self,
        route: Route,
        run: Run,
        now: Situation,
        start: Motion,
        obstacles: Clearance,
        may_leave: bool,
    ) -> Velocity:
        limits, movers = now.limits, now.surroundings.movers
        glance = self._glance(route, now)
        top_speed = limits.speed
        if glance:
            top_speed = turn_rate(max(glance.room, 0.0), limits.gain, limits.braking, top_speed)
            if glance.room < self.settings.scale / 10:
                angle = wrap_angle(glance.nearest(now.predicted.yaw) - now.predicted.yaw)
                if (
                    abs(
                        wrap_angle(
                            glance.nearest(now.surroundings.sweeps[0].body.yaw)
                            - now.surroundings.sweeps[0].body.yaw
                        )
                    )
                    < 0.03
                ):
                    self._gaze.give_up()
                return self._turn(route, now, angle)
        steering = self._steering(route, run, now, glance)
        horizon = MOVER_HORIZON if len(movers) else HORIZON
        rollout = Rollout(start, steering, obstacles, movers, limits, horizon)
        tactic = self._choose(steering, rollout, now, top_speed, may_leave)

        steering.look_ahead(tactic.lookahead)
        rollout.cost(tactic.offset, tactic.share, top_speed)
        self._tactic, self.trajectory = tactic, np.array(rollout.trail[: rollout.steps])
        if tactic.share < 1 and len(movers):
            self.hindrance = Hindrance.MOVER
        speed, share = math.hypot(rollout.forward, rollout.left), 1.0
        if rollout.obstacle >= 0:  # Wait some way off, with room to turn and to see.
            self.hindrance = _hindrance(rollout.obstacle, now.surroundings)
            room = max(rollout.free_run - self.settings.scale / 2, 0.0)
            share = turn_rate(room, limits.gain, limits.braking, speed) / speed if speed else 0.0
        return Velocity(share * rollout.forward, share * rollout.left, rollout.turn)

    def _choose(
        self, steering: Steering, rollout: Rollout, now: Situation, speed: float, may_leave: bool
    ) -> Tactic:
        """The cheapest way along the path; and beside it, only if something is in the way."""
        limits, settings = now.limits, self.settings
        trials = []
        for lookahead in limits.lookaheads:
            steering.look_ahead(lookahead)
            cost = rollout.cost(0.0, 1.0, speed)
            trials.append((cost, Tactic(lookahead), rollout.least_gap, rollout.mover_cost))
        least, best, gap, mover_cost = min(trials)
        is_cramped, is_crowded = gap < CRAMPED * limits.margin, mover_cost > 0
        if not (is_cramped or is_crowded):
            return best

        room = min(settings.deviation_limit, settings.scale) / 2
        if is_crowded:
            room = PASSING_ROOM + settings.scale if may_leave else settings.deviation_limit / 2
        least += STUBBORNNESS * abs(self._tactic.offset) / room
        for lookahead in limits.lookaheads if is_cramped else limits.lookaheads[:1]:
            steering.look_ahead(lookahead)
            for side, share in product(SIDES, SPEED_SHARES if is_crowded else SPEED_SHARES[:2]):
                cost = rollout.cost(side * room, share, speed)
                cost += STUBBORNNESS * abs(side - self._tactic.offset / room)
                # Only a way past is a reason to leave the path.
                if cost < least and (rollout.obstacle < 0 or not side):
                    least, best = cost, Tactic(lookahead, side * room, share)
        return best

    def _steering(self, route: Route, run: Run, now: Situation, glance: Glance | None) -> Steering:
        """The law for what is left of a run, in the odometry's frame."""
        limits, settings = now.limits, self.settings
        length = route.leg_end - route.progress
        span = min(length, self.reach(limits) + 2 * limits.least_aim)
        count = min(math.ceil(span / limits.margin), MOST_SAMPLES)
        stations = route.progress + np.arange(count + 1) * (span / count)
        points = route.line.at(stations)
        path = np.empty((count + 1, 4))
        path[:, :2], path[:, 3] = now.placement.transform(points), now.speed_limits(points)
        self.speed_limit = float(path[0, 3])
        yaw_slack, last_aim = math.inf, settings.xy_goal_tolerance
        if route.headings is not None:
            inside = np.minimum(stations, route.leg_end - 1e-9)
            path[:, 2] = np.interp(inside, route.line.stations, route.headings) + now.placement.yaw
            yaw_slack, last_aim = PLANNED_YAW_SLACK, limits.least_aim
        elif settings.heading_mode == "hold":
            path[:, 2] = self._held_yaw
        else:
            ahead = min(max(round(settings.scale * count / span), 1), count)
            course = math.atan2(path[ahead, 1] - path[0, 1], path[ahead, 0] - path[0, 0])
            aside = wrap_angle(glance.nearest(course) - course) if glance else 0.0
            path[:, 2] = course + clamp(aside, -GLANCE_ANGLE, GLANCE_ANGLE)
            if is_narrow(now.surroundings.sweeps):
                yaw_slack = NARROW_YAW_SLACK + GLANCE_ANGLE
        gear = -1.0 if run.is_reverse else 1.0
        return Steering(path, span / count, length, gear, yaw_slack, last_aim, limits)

    def _glance(self, route: Route, now: Situation) -> Glance | None:
        around = now.surroundings
        may_turn = route.headings is None and self.settings.heading_mode == "travel"
        if not (may_turn and around.ground and is_narrow(around.sweeps)):
            return None
        return self._gaze.glance(
            route, now.placement, now.predicted, around.ground, around.sweeps[0]
        )

    def _checked(
        self, wanted: Velocity, now: Situation, start: Motion, obstacles: Clearance
    ) -> Velocity:
        """`wanted`, or as much of it as is safe."""
        limits, around = now.limits, now.surroundings
        # Where the map says nothing, it creeps no further than its own length into the unseen.
        may_creep = around.is_charted or self._crept < 2 * self.settings.scale
        check = stopping_kernel.StoppingCheck(
            start, obstacles, around.movers, limits, limits.creep * may_creep, around.ground
        )
        velocity = Velocity(*check.limit(*wanted))
        speed = math.hypot(velocity.x, velocity.y)
        is_sure = speed > limits.creep or around.is_charted
        self._crept = 0.0 if is_sure else self._crept + speed * limits.period
        if check.hindrance != stopping_kernel.NOTHING:
            self.hindrance = _hindrance(check.hindrance, around)
        return velocity


def _hindrance(code: int, around: Surroundings) -> Hindrance:
    if code >= 0:
        return Hindrance.SENSED if code < around.unmapped else Hindrance.MAPPED
    return Hindrance.MOVER if code == stopping_kernel.MOVER else Hindrance.UNSEEN_GROUND
