"""The velocity that keeps a robot on its route. Motors are not this file's concern."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bugbot_astar.control.route import Route
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, Velocity, clamp, rotate, wrap_angle

# Feedback in 1/s, as stiff as a quarter of a second of delay allows.
POSITION_GAIN = 3.0
HEADING_GAIN = 3.0
# How far ahead to look, in seconds of travel.
STEERING_PREVIEW = 0.25
HEADING_PREVIEW = 0.6
BEND_PREVIEW = 2.0  # Long, so that the range sensor sees what waits on the inside of a bend.
# The range sensor sees 22.5° to each side. The robot slows as its course nears that edge.
FULL_SPEED_ANGLE = math.radians(10)
STANDSTILL_ANGLE = math.radians(20)
GAZE_ANGLE = math.radians(35)
"""How far a moving robot may look aside from its course, when it is given a gaze."""
SLOWEST_CORNER = 0.2
"""Of the top speed."""
TURN_LEAK = 0.1
"""The most, in metres a radian, by which a turn on the spot pushes a robot aside."""


class Gaze(NamedTuple):
    """A heading to keep within `leeway` of, so that the range sensor sees that way. Radians."""

    bearing: float
    leeway: float

    def nearest(self, yaw: float) -> float:
        """The heading nearest to `yaw` that will do."""
        return self.bearing + clamp(wrap_angle(yaw - self.bearing), -self.leeway, self.leeway)


class Guidance:
    """Steers along one route to its end, and there turns to `goal_yaw` unless that is None."""

    def __init__(self, route: Route, goal_yaw: float | None, settings: DriveSettings) -> None:
        self.route: Route = route
        self.goal_yaw = goal_yaw
        self.held_yaw: float | None = None
        """The heading that `heading_mode` hold keeps: the first one seen, unless it is set."""
        self._settings = settings
        self._is_diff = settings.motion_model == "diff"
        # Braking gently leaves room for corrections. A diff base looks further ahead the faster
        # it goes, so it must slow earlier still or it would cut the corner.
        acceleration = settings.max_linear_vel / settings.acceleration_time
        self._braking = acceleration / (6 if self._is_diff else 2)
        self._corner_speeds = _corner_speeds(route, settings.max_linear_vel, self._braking)
        self._is_at_end = self._has_been_at_end = False
        self._jumps_at_end = 0

    def note_jump(self) -> None:
        """Say that the localiser has just moved the pose."""
        self._jumps_at_end += self._has_been_at_end
        # Widen the end zone, or a diff base could turn for ever after a goal that hops round it.
        self._is_at_end |= self._is_diff

    def is_near_goal(self, pose: Pose, share: float) -> bool:
        """Whether `pose` is within this `share` of both goal tolerances."""
        turn = 0.0 if self.goal_yaw is None else abs(wrap_angle(self.goal_yaw - pose.yaw))
        reach = share * self._settings.xy_goal_tolerance
        if self._is_diff and self._is_at_end:  # It will not drive any nearer.
            reach = max(reach, self._end_zone())
        return (
            turn <= share * self._settings.yaw_goal_tolerance
            and self._distance_to_go(pose) <= reach
        )

    def creep(self, pose: Pose) -> Velocity:
        """A slow slide along the route, with no turn."""
        speed = SLOWEST_CORNER * self._settings.max_linear_vel
        course = self._bearing(pose.x, pose.y, HEADING_PREVIEW * speed)
        return Velocity(*rotate(speed, 0.0, course - pose.yaw))

    def velocity(self, pose: Pose, speed_limit: float, gaze: Gaze | None) -> Velocity:
        """The body velocity wanted at `pose`, advancing at no more than `speed_limit` m/s."""
        settings = self._settings
        if self.held_yaw is None:
            self.held_yaw = pose.yaw
        self._is_at_end = self._distance_to_go(pose) < self._end_zone()
        self._has_been_at_end |= self._is_at_end
        top_speed = clamp(speed_limit, 0.0, settings.max_linear_vel)
        if self._is_at_end:
            forward, left, turn_rate = self._finish(pose)
        elif self._is_diff:
            forward, left, turn_rate = self._pursue(pose, top_speed, gaze)
        else:
            forward, left, turn_rate = self._track(pose, top_speed, self.held_yaw, gaze)
        # A robot that is held back may still resist the push of its own turn.
        allowed = min(top_speed + TURN_LEAK * abs(turn_rate), settings.max_linear_vel)
        speed = math.hypot(forward, left)
        scale = allowed / speed if speed > allowed else 1.0
        return Velocity(forward * scale, left * scale, turn_rate)

    def _track(self, pose: Pose, top_speed: float, held_yaw: float, gaze: Gaze | None) -> Velocity:
        """Run along the route, and slide sideways back onto it."""
        route, settings = self.route, self._settings
        x, y = route.point_at(route.progress)
        stray = math.hypot(x - pose.x, y - pose.y) / settings.leeway
        faces_travel = settings.heading_mode == "travel"
        if faces_travel and (stray > 0.5 or route.progress >= route.length):
            return self._pursue(pose, top_speed, gaze)  # Too far to slide without looking.

        speed = self._speed(top_speed)
        course = self._bearing(x, y, STEERING_PREVIEW * max(speed, settings.max_linear_vel / 2))
        pace = _pace(stray)
        speed *= pace
        yaw = held_yaw
        if faces_travel:
            # Start turning before a bend, but keep the present course in view.
            bend = self._bearing(x, y, BEND_PREVIEW * settings.max_linear_vel) - course
            yaw = course + clamp(wrap_angle(bend), -FULL_SPEED_ANGLE, FULL_SPEED_ANGLE)
            aside = wrap_angle(pose.yaw - course)
            if gaze:  # Its giver has seen the ground ahead, so looking aside need not slow it.
                yaw = gaze.nearest(yaw)
                lead = clamp(wrap_angle(yaw - course), -GAZE_ANGLE, GAZE_ANGLE)
                yaw = course + lead if top_speed else yaw
                aside -= clamp(aside, min(lead, 0.0), max(lead, 0.0))
            speed *= _in_view(aside)
        forward, left = rotate(speed, 0.0, course - pose.yaw)
        pull_forward, pull_left = _pull(pose, x, y)
        return Velocity(forward + pull_forward, left + pull_left, pace * self._turn_rate(pose, yaw))

    def _pursue(self, pose: Pose, top_speed: float, gaze: Gaze | None) -> Velocity:
        """Face a point on the route ahead and drive at it, never sideways."""
        if gaze and not top_speed:
            return Velocity(yaw=self._turn_rate(pose, gaze.nearest(pose.yaw)))
        deviation = math.dist(pose[:2], self.route.point_at(self.route.progress))
        speed = max(self._speed(top_speed), min(deviation, top_speed))
        preview = HEADING_PREVIEW * max(speed, SLOWEST_CORNER * self._settings.max_linear_vel)
        course = self._bearing(pose.x, pose.y, preview + deviation)
        return Velocity(speed * _in_view(course - pose.yaw), 0.0, self._turn_rate(pose, course))

    def _finish(self, pose: Pose) -> Velocity:
        """Turn to the goal's heading, on the goal."""
        turn_rate = 0.0 if self.goal_yaw is None else self._turn_rate(pose, self.goal_yaw)
        if self._is_diff:
            return Velocity(yaw=turn_rate)
        goal = self.route.point_at(self.route.length)
        stray = math.dist(pose[:2], goal) / self._settings.leeway
        return Velocity(*_pull(pose, *goal), _pace(stray) * turn_rate)

    def _end_zone(self) -> float:
        """Metres from the goal within which to finish. It widens once entered, against dither."""
        tolerance = self._settings.xy_goal_tolerance
        if self._is_diff:
            return tolerance * (0.85 if self._is_at_end else 0.4)
        # The last slide ignores the route, so a loose tolerance must not lengthen it.
        return self._settings.leeway * (0.5 if self._is_at_end else 0.25)

    def _distance_to_go(self, pose: Pose) -> float:
        # What is left of the route counts too, since a loop ends where it starts.
        route = self.route
        straight = math.dist(pose[:2], route.point_at(route.length))
        # Going back costs a diff base two turns, in which its localiser may jump again.
        is_restless = self._is_diff and self._jumps_at_end > 1
        forgiven = self._settings.xy_goal_tolerance if is_restless else 0.0
        return max(straight, route.length - route.progress) - forgiven

    def _speed(self, top_speed: float) -> float:
        """The speed from which the robot can still brake for each corner and for the goal."""
        route = self.route
        leg = route.leg_at(route.progress)
        speed = min(top_speed, POSITION_GAIN * (route.length - route.progress))
        for corner in range(leg, min(leg + 2, len(route.stations))):
            distance = abs(route.stations[corner] - route.progress)
            reachable = self._corner_speeds[corner] ** 2 + 2 * self._braking * distance
            speed = min(speed, math.sqrt(reachable))
        return speed

    def _turn_rate(self, pose: Pose, yaw: float) -> float:
        angle, top_rate = wrap_angle(yaw - pose.yaw), self._settings.max_angular_vel
        can_brake_from = math.sqrt(top_rate / self._settings.acceleration_time * abs(angle))
        return math.copysign(min(HEADING_GAIN * abs(angle), can_brake_from, top_rate), angle)

    def _bearing(self, x: float, y: float, preview: float) -> float:
        """The direction from a point to the route, `preview` metres past the robot."""
        to_x, to_y = self.route.point_at(self.route.progress + preview)
        return math.atan2(to_y - y, to_x - x)


def _corner_speeds(route: Route, top_speed: float, braking: float) -> list[float]:
    """The top speed at each point of the route, given `braking` in m/s²."""
    stations, line = np.array(route.stations), route.points[:, 0] + 1j * route.points[:, 1]
    # Bends are measured between chords, so the spacing of the points does not matter.
    chord = STEERING_PREVIEW * top_speed
    before = line - np.interp(stations - chord, stations, line)
    after = np.interp(stations + chord, stations, line) - line
    bends = np.abs(np.angle(after * before.conj()))
    bends[0] = 0.0
    speeds = top_speed * np.clip(1.25 - bends, SLOWEST_CORNER, 1.0)
    speeds[-1] = 0.0
    run_up = 2 * braking * stations
    squares = np.minimum.accumulate((speeds**2 + run_up)[::-1])[::-1] - run_up
    planned: list[float] = np.sqrt(np.maximum(squares, 0.0)).tolist()
    return planned


def _pull(pose: Pose, x: float, y: float) -> tuple[float, float]:
    """The body velocity that brings the robot to a point nearby."""
    return rotate(POSITION_GAIN * (x - pose.x), POSITION_GAIN * (y - pose.y), -pose.yaw)


def _pace(stray: float) -> float:
    """The share of its speed and turn rate for a robot `stray` leeways off its route."""
    return clamp(1.4 - 6 * stray, 0.15, 1.0)


def _in_view(angle: float) -> float:
    """The share of its speed at which the robot may move `angle` radians off its heading."""
    spare = STANDSTILL_ANGLE - abs(wrap_angle(angle))
    return clamp(spare / (STANDSTILL_ANGLE - FULL_SPEED_ANGLE), 0.0, 1.0)
