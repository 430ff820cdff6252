"""The trajectory controller: from a route and what lies round the robot to one safe velocity.

One steering law is run a few seconds ahead in several ways: rounding corners more or less, beside
the path or on it, quickly or slowly. The cheapest way gives the velocity that is wanted, and the
stopping check has the last word.
"""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.control import stopping_kernel
from bugbot_astar.control.candidates import Candidate, Swerves, cheapest_tactic
from bugbot_astar.control.controller_input import BlockReason, ControllerInput
from bugbot_astar.control.gaze import Gaze, Glance
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.motion_kernel import Motion
from bugbot_astar.control.rollout_kernel import Rollout
from bugbot_astar.control.route import Route, Run, Turn
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.steering_kernel import PurePursuit, closing_rate
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Velocity, clamp, rotate, wrap_angle
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.sensor import is_narrow

HORIZON = 2.0
MOVER_HORIZON = 3.5
"""Seconds that are looked ahead, alone and among movers."""
MOST_SAMPLES = 160
"""Of the path ahead."""
PASSING_ROOM = 0.9
"""Metres, besides its own scale, that a robot may swerve to pass a mover."""
GOAL_AIM = 0.5
"""The share of each goal tolerance within which the robot stops."""

# Radians.
TURN_AIM = 0.05
"""Within which a turn on the way counts as made."""
PLANNED_YAW_SLACK = 0.2
"""A base that can move sideways stands still when it is this far off a heading that was planned."""
GLANCE_ANGLE = math.radians(35)
"""How far it may look aside from its course while it moves, if its sensor is narrow."""
NARROW_YAW_SLACK = math.radians(60)


class Controller:
    """Drives one route after another. Call `step` at the controller's frequency.

    If it `may_leave_path`, it swerves round movers even beyond `max_path_deviation`.
    """

    def __init__(self, settings: DriveSettings, may_leave_path: bool) -> None:
        self.settings = settings
        self.block_reason: BlockReason | None = None
        """What held the robot back at the last step."""
        self.trajectory: Floats = np.empty((0, 3))
        """The poses that the robot expects in its next seconds."""
        self.speed_limit = math.inf
        """In m/s, where the robot last drove."""
        self._may_leave_path = may_leave_path
        self._gaze: Gaze | None = None
        self._held_yaw: float | None = None
        self._pivot = 0.0
        """The station at which the robot stopped to look about."""
        self._tactic = Candidate(0.0)
        self._crept = 0.0

    def reach(self, limits: Limits) -> float:
        """The metres within which anything can matter."""
        ahead = max(limits.stopping_distance, limits.speed * (MOVER_HORIZON + limits.latency))
        return ahead + self.settings.scale + 2 * limits.comfort

    def step(self, route: Route, now: ControllerInput) -> Velocity:
        """The velocity to command."""
        if self._held_yaw is None:
            self._held_yaw = now.pose.yaw
        limits, obstacles = now.limits, now.clearance(self.settings.body)
        start = Motion(now.predicted, now.velocity, limits.acceleration, limits.turn_acceleration)
        self.block_reason, self.trajectory = None, self.trajectory[:0]

        on_route = now.placement.inverse().compose(now.predicted)
        route.advance(on_route)
        while route.legs and self._has_finished_leg(route, now):
            route.finish_leg()
            route.advance(on_route)
        if not route.legs:
            wanted = Velocity()
        elif now.must_travel:
            wanted = Velocity(limits.creep)
        elif isinstance(route.legs[0], Turn):
            wanted = self._turn(route, route.progress, now, route.legs[0].left)
        else:
            wanted = self._run(route, route.legs[0], now, start, obstacles)
        return self._checked(wanted, now, start, obstacles)

    def _has_finished_leg(self, route: Route, now: ControllerInput) -> bool:
        leg, settings, limits = route.legs[0], self.settings, now.limits
        if isinstance(leg, Turn):
            is_last = len(route.legs) == 1
            return abs(leg.left) <= (
                GOAL_AIM * settings.yaw_goal_tolerance if is_last else TURN_AIM
            )
        aim = GOAL_AIM * settings.xy_goal_tolerance
        if route.leg_end < route.line.length:
            aim = limits.margin / 2
        elif route.headings is not None:
            aim = min(aim, limits.margin / 2)
        elif limits.is_diff:  # The last turn begins while it brakes.
            aim = aim / 2 + now.velocity.x**2 / (2 * limits.acceleration)
        return route.leg_end - route.progress <= aim

    def _turn(self, route: Route, station: float, now: ControllerInput, angle: float) -> Velocity:
        """On the spot. A base that can move sideways keeps to `station` meanwhile."""
        limits, pose = now.limits, now.predicted
        rate = closing_rate(angle, limits.gain, limits.turn_braking, limits.turn_rate)
        if limits.is_diff:
            return Velocity(yaw=rate)
        x, y = now.placement.transform(route.line.at(station))[0].tolist()
        speed = _speed_within(math.dist((x, y), pose[:2]), limits)
        return Velocity(*rotate(speed, 0.0, math.atan2(y - pose.y, x - pose.x) - pose.yaw), rate)

    def _run(
        self, route: Route, run: Run, now: ControllerInput, start: Motion, obstacles: Clearance
    ) -> Velocity:
        limits, settings, movers = now.limits, self.settings, now.surroundings.movers
        if self._gaze is None or self._gaze.route is not route:
            self._gaze, self._pivot = Gaze(settings, route), route.progress
        glance = None if run.is_reverse else self._gaze.glance(now, obstacles)
        if glance and not glance.room:
            yaw = now.predicted.yaw
            return self._turn(route, self._pivot, now, wrap_angle(glance.nearest(yaw) - yaw))

        self._pivot = route.progress
        steering = self._steering(route, run, now, glance)
        horizon = MOVER_HORIZON if len(movers) else HORIZON
        top_speed = _speed_within(glance.room, limits) if glance else limits.speed
        rollout = Rollout(start, steering, obstacles, movers, limits, horizon, top_speed)
        near = min(settings.deviation_limit, settings.scale) / 2
        wide = (
            PASSING_ROOM + settings.scale if self._may_leave_path else settings.deviation_limit / 2
        )
        self._tactic = cheapest_tactic(steering, rollout, limits, Swerves(near, wide), self._tactic)
        self.trajectory = np.array(rollout.trail[: rollout.steps])

        speed, share = math.hypot(rollout.forward, rollout.left), 1.0
        if len(movers) and (self._tactic.share < 1 or rollout.yields):
            self.block_reason = BlockReason.MOVER
        elif rollout.obstacle >= 0:
            self.block_reason = now.kind_of(rollout.obstacle)
        if rollout.obstacle >= 0 and speed:  # It waits some way off, with room to turn and to see.
            share = min(_speed_within(rollout.free_run - settings.scale / 2, limits) / speed, 1.0)
        return Velocity(share * rollout.forward, share * rollout.left, rollout.turn)

    def _steering(
        self, route: Route, run: Run, now: ControllerInput, glance: Glance | None
    ) -> PurePursuit:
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
            inside = np.minimum(stations, route.leg_end - 1e-9)  # short of the turn that ends it
            path[:, 2] = np.interp(inside, route.line.stations, route.headings) + now.placement.yaw
            yaw_slack, last_aim = PLANNED_YAW_SLACK, limits.least_aim
        elif settings.heading_mode == "hold":
            path[:, 2] = self._held_yaw
        else:
            dx, dy = path[min(math.ceil(settings.scale * count / span), count), :2] - path[0, :2]
            course = math.atan2(dy, dx)
            aside = wrap_angle(glance.nearest(course) - course) if glance else 0.0
            path[:, 2] = course + clamp(aside, -GLANCE_ANGLE, GLANCE_ANGLE)
            if is_narrow(now.surroundings.sweeps):
                yaw_slack = NARROW_YAW_SLACK
        gear = -1.0 if run.is_reverse else 1.0
        return PurePursuit(path, span / count, length, gear, yaw_slack, last_aim, limits)

    def _checked(
        self, wanted: Velocity, now: ControllerInput, start: Motion, obstacles: Clearance
    ) -> Velocity:
        """`wanted`, or as much of it as is safe."""
        limits, around = now.limits, now.surroundings
        # Where the map says nothing, it creeps no further than its own length into the unseen.
        may_creep = around.is_charted or self._crept < 2 * self.settings.body.outer_radius
        check = stopping_kernel.StoppingCheck(
            start, obstacles, around.movers, limits, limits.creep * may_creep, around.ground
        )
        velocity = Velocity(*check.limit(*wanted))
        speed = math.hypot(velocity.x, velocity.y)
        is_sure = speed > limits.creep or around.is_charted
        self._crept = 0.0 if is_sure else self._crept + speed * limits.period
        if check.block_reason >= 0:
            self.block_reason = now.kind_of(check.block_reason)
        elif check.block_reason == stopping_kernel.MOVER:
            self.block_reason = BlockReason.MOVER
        elif check.block_reason == stopping_kernel.UNSEEN_GROUND and not may_creep:
            self.block_reason = BlockReason.UNSEEN_GROUND
        return velocity


def _speed_within(distance: float, limits: Limits) -> float:
    """The speed at which to come to rest after `distance` metres."""
    return closing_rate(max(distance, 0.0), limits.gain, limits.braking, limits.speed)
