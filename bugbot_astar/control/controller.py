"""The local planner: from a path and the nearby obstacles to one safe velocity.

The method is trajectory rollout (Gerkey and Konolige, 2008), sampling steering parameters instead
of velocities. Pure pursuit is simulated a few seconds ahead with several lookaheads, lateral
offsets and speeds. The cheapest candidate gives the velocity, and the stopping check limits it.
"""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.control.controller_input import BlockReason, ControllerInput
from bugbot_astar.control.gaze import Gaze, Glance
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.reference_path import InPlaceTurn, ReferencePath, Segment
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.trajectories import stopping_kernel
from bugbot_astar.control.trajectories.candidates import Candidate, OffsetLimits, best_candidate
from bugbot_astar.control.trajectories.motion_kernel import MotionState
from bugbot_astar.control.trajectories.pure_pursuit_kernel import PurePursuit, closing_rate
from bugbot_astar.control.trajectories.rollout_kernel import Rollout
from bugbot_astar.control.wariness import Wariness, wary_limits, wary_speed
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Velocity, clamp, rotate
from bugbot_astar.perception.clearance_kernel import Clearance

HORIZON = 2.0
MOVER_HORIZON = 3.5
"""Seconds that are looked ahead, alone and among movers."""
MOST_SAMPLES = 160
"""The most points at which the path ahead is sampled."""
PASSING_ROOM = 0.9
"""Metres, besides its own scale, that a robot may swerve to pass a mover."""
GOAL_AIM = 0.5
"""The share of each goal tolerance within which the robot stops."""

# Radians.
TURN_AIM = 0.05
"""A turn on the way counts as made within this angle."""
PLANNED_YAW_SLACK = 0.2
"""A base that can move sideways stands still when it is this far off a heading that was planned."""
GLANCE_ANGLE = math.radians(35)
"""How far it may look aside from its course while it moves, if its sensor is narrow."""
NARROW_YAW_SLACK = math.radians(60)


class Controller:
    """Follows one path after another. Call `step` at the controller's frequency.

    If it `may_leave_path`, it swerves round movers even beyond `max_path_deviation`.
    """

    def __init__(self, may_leave_path: bool) -> None:
        self.block_reason: BlockReason | None = None
        """What held the robot back at the last step."""
        self.is_letting_pass = False
        """Whether it stood still by choice at the last step, for something beside its way."""
        self.trajectory: Floats = np.empty((0, 3))
        """The poses that the robot expects in its next seconds."""
        self.speed_limit = math.inf
        """The speed limit where the robot last drove, in m/s."""
        self._may_leave_path = may_leave_path
        self._gaze: Gaze | None = None
        self._wariness = Wariness()
        self._held_yaw: float | None = None
        self._pivot: Floats | None = None
        """The place at which the robot stopped to look about."""
        self._candidate = Candidate(0.0)
        self._crept = 0.0

    def take_over(self, other: Controller) -> None:
        """Go on looking about from where the controller of a replaced task had got to."""
        self._gaze = other._gaze

    def step(self, path: ReferencePath, state: ControllerInput) -> Velocity:
        """The velocity to command."""
        if self._held_yaw is None:
            self._held_yaw = state.pose.yaw
        limits, obstacles = state.limits, state.clearance()
        start = state.motion()
        self.block_reason, self.trajectory = None, self.trajectory[:0]
        self.is_letting_pass = False

        on_path = state.odom_from_path.inverse().compose(state.predicted)
        path.advance(on_path)
        while path.legs and self._has_finished_leg(path, state):
            path.finish_leg()
            path.advance(on_path)
        if not path.legs:
            wanted = Velocity()
        elif state.must_travel:
            wanted = Velocity(limits.creep)
        elif isinstance(path.legs[0], InPlaceTurn):
            place = state.odom_from_path.transform(path.line.at(path.progress))[0]
            wanted = _turn(state, place, path.legs[0].left)
        else:
            wanted = self._follow(path, path.legs[0], state, start, obstacles)
        return self._checked(wanted, state, start, obstacles)

    def _has_finished_leg(self, path: ReferencePath, state: ControllerInput) -> bool:
        leg, settings, limits = path.legs[0], state.settings, state.limits
        if isinstance(leg, InPlaceTurn):
            is_last = len(path.legs) == 1
            return abs(leg.left) <= (
                GOAL_AIM * settings.yaw_goal_tolerance if is_last else TURN_AIM
            )
        aim = GOAL_AIM * settings.xy_goal_tolerance
        if path.leg_end < path.line.length:
            aim = limits.margin / 2
        elif path.headings is not None:
            aim = min(aim, limits.margin / 2)
        elif not limits.model.moves_sideways:  # The last turn begins while it brakes.
            aim = aim / 2 + state.velocity.x**2 / (2 * limits.acceleration)
        return path.leg_end - path.progress <= aim

    def _look(self, state: ControllerInput, glance: Glance) -> Velocity:
        """Come to rest, and turn to look."""
        pose, (x, y, _) = state.predicted, state.velocity
        if self._pivot is None:
            seconds = math.hypot(x, y) / (2 * state.limits.acceleration)
            self._pivot = np.array(pose.moved(x * seconds, y * seconds, 0.0)[:2])
        return _turn(state, self._pivot, glance.turn_from(pose.yaw))

    def _follow(
        self,
        path: ReferencePath,
        segment: Segment,
        state: ControllerInput,
        start: MotionState,
        obstacles: Clearance,
    ) -> Velocity:
        settings, movers = state.settings, state.surroundings.movers
        if self._gaze is None or self._gaze.path is not path:
            self._gaze, self._pivot = Gaze.along(path, state, self._gaze), None
        passer_by = None if segment.is_reverse else self._wariness.passer_by(path, state)
        if passer_by is not None and (glance := self._gaze.face(passer_by, state, obstacles)):
            self.is_letting_pass = True
            return self._look(state, glance)
        glance = None if segment.is_reverse else self._gaze.glance(state, obstacles)
        if glance and not glance.room:
            return self._look(state, glance)

        steering = self._steering(path, segment, state, glance)
        horizon = MOVER_HORIZON if len(movers) else HORIZON
        limits, top_speed = wary_limits(state)
        if glance:
            top_speed = min(top_speed, _speed_within(glance.room, limits))
        rollout = Rollout(start, steering, obstacles, movers, limits, horizon, top_speed)
        wide = (
            PASSING_ROOM + settings.scale if self._may_leave_path else settings.deviation_limit / 2
        )
        unfolded = path.unfolded_length(limits.lookaheads[0])
        self._candidate = best_candidate(
            steering, rollout, limits, OffsetLimits(limits.swerve, wide), unfolded, self._candidate
        )
        self.trajectory = np.array(rollout.trail[: rollout.steps])

        speed, most = math.hypot(rollout.forward, rollout.left), wary_speed(state)
        if len(movers) and (self._candidate.share < 1 or rollout.yields):
            self.block_reason = BlockReason.MOVER
        elif rollout.obstacle >= 0:
            self.block_reason = state.block_reason_of(rollout.obstacle)
        ahead = rollout.obstacle, rollout.free_run
        if not segment.is_reverse and (glance := self._gaze.watch(state, obstacles, *ahead)):
            return self._look(state, glance)
        self._pivot = None
        if rollout.obstacle >= 0:  # It waits some way off, with room to turn and to see.
            most = min(most, _speed_within(rollout.free_run - settings.scale / 2, limits))
        share = most / speed if speed > most else 1.0
        return limits.model.slowed(Velocity(rollout.forward, rollout.left, rollout.turn), share)

    def _steering(
        self, path: ReferencePath, segment: Segment, state: ControllerInput, glance: Glance | None
    ) -> PurePursuit:
        """Set up pure pursuit for the rest of a segment, in the odometry's frame."""
        limits, settings = state.limits, state.settings
        first = max(path.progress - limits.speed * limits.look_behind, path.leg_start)
        length = path.leg_end - first
        span = min(length, reach_of(settings, limits) + 2 * limits.least_aim)
        count = min(math.ceil(span / limits.margin), MOST_SAMPLES)
        stations = first + np.arange(count + 1) * (span / count)
        points = path.line.at(stations)
        samples = np.empty((count + 1, 4))
        samples[:, :2] = state.odom_from_path.transform(points)
        samples[:, 3] = state.speed_limits(points)
        self.speed_limit = float(samples[0, 3])

        yaw_slack, last_aim = math.inf, settings.xy_goal_tolerance
        if path.headings is not None:
            inside = np.minimum(stations, path.leg_end - 1e-9)  # short of the turn that ends it
            samples[:, 2] = (
                np.interp(inside, path.line.stations, path.headings) + state.odom_from_path.yaw
            )
            yaw_slack, last_aim = PLANNED_YAW_SLACK, limits.least_aim
        elif settings.heading_mode == "hold":
            samples[:, 2] = self._held_yaw
        else:
            dx, dy = (
                samples[min(math.ceil(settings.scale * count / span), count), :2] - samples[0, :2]
            )
            course = math.atan2(dy, dx)
            aside = glance.turn_from(course) if glance else 0.0
            samples[:, 2] = course + clamp(aside, -GLANCE_ANGLE, GLANCE_ANGLE)
            if state.surroundings.sight.is_narrow:
                yaw_slack = NARROW_YAW_SLACK
        gear = -1.0 if segment.is_reverse else 1.0
        return PurePursuit(samples, span / count, length, gear, yaw_slack, last_aim, limits)

    def _checked(
        self, wanted: Velocity, state: ControllerInput, start: MotionState, obstacles: Clearance
    ) -> Velocity:
        """Limit a velocity to what passes the stopping check."""
        limits, around = state.limits, state.surroundings
        # Where the map says nothing, it creeps no further than its own length into the unseen.
        may_creep = around.is_charted or self._crept < 2 * state.settings.body.outer_radius
        if around.is_blind:  # It may only turn, and swing its corners only to look round.
            wanted = limits.model.slowed(wanted, 0.0)
            may_creep, self.block_reason = around.sight.must_look_round, BlockReason.UNSEEN_GROUND
        check = stopping_kernel.StoppingCheck(
            start, obstacles, around.movers, limits, limits.creep * may_creep, around.ground
        )
        velocity = Velocity(*check.limit(*wanted, state.ramp_time))
        speed = math.hypot(velocity.x, velocity.y)
        is_sure = speed > limits.creep or around.is_charted
        self._crept = 0.0 if is_sure else self._crept + speed * limits.period
        if check.block_reason >= 0:
            self.block_reason = state.block_reason_of(check.block_reason)
        elif check.block_reason == stopping_kernel.MOVER:
            self.block_reason = BlockReason.MOVER
        elif check.block_reason == stopping_kernel.UNSEEN_GROUND and not may_creep:
            self.block_reason = BlockReason.UNSEEN_GROUND
        return velocity


def reach_of(settings: DriveSettings, limits: Limits) -> float:
    """The distance within which an obstacle can affect a command, in metres."""
    ahead = max(limits.stopping_distance, limits.speed * (MOVER_HORIZON + limits.latency))
    return ahead + settings.scale + 2 * limits.comfort


def brake(state: ControllerInput) -> Velocity:
    """The next velocity on the way to rest, with no path. A BugBot stops at once.

    The command falls to zero if the ramp would not stop the robot short of an obstacle.
    """
    if state.settings.is_bugbot:
        return Velocity()
    movers = state.surroundings.movers
    check = stopping_kernel.StoppingCheck(
        state.motion(), state.clearance(), movers, state.limits, math.inf
    )
    return Velocity(*check.limit(0.0, 0.0, 0.0, state.ramp_time))


def _turn(state: ControllerInput, place: Floats, angle: float) -> Velocity:
    """Turn on the spot by `angle`. A base that can move sideways keeps to `place` meanwhile."""
    limits, pose, (x, y) = state.limits, state.predicted, place.tolist()
    rate = closing_rate(angle, limits.gain, limits.turn_braking, limits.turn_rate)
    if not limits.model.moves_sideways:
        return Velocity(yaw=rate)
    speed = _speed_within(math.dist((x, y), pose[:2]), limits)
    return Velocity(*rotate(speed, 0.0, math.atan2(y - pose.y, x - pose.x) - pose.yaw), rate)


def _speed_within(distance: float, limits: Limits) -> float:
    """The speed at which to come to rest after `distance` metres."""
    return closing_rate(max(distance, 0.0), limits.gain, limits.braking, limits.speed)
