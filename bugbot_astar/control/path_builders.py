"""Makes the paths that each kind of drive can follow, so that no mission need know the kind."""

from __future__ import annotations

import math
from itertools import groupby, pairwise

import numpy as np

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import (
    SAME_PLACE,
    InPlaceTurn,
    Leg,
    ReferencePath,
    Segment,
    segments_of,
)
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.path import Floats, Polyline
from bugbot_astar.geometry.pose import Points, Pose, as_complex, wrap_angle
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.search.hybrid.costs import STEERING_RESERVE
from bugbot_astar.search.hybrid.reeds_shepp_kernel import ReedsShepp

SHARPEST_PLANNED_TURN = math.radians(75)
"""A larger turn that was planned for a polygon is made on the spot, and the way it was planned."""
JUST_BEHIND = (-1.0, 0.0), (-2.0, 0.0)
"""A car is blind behind unless it has seen these places, in units of its scale."""

# These lengths are in turning radii.
SPACING = 1 / 16
CHORD = 1 / 2
"""A heading is that of a chord of this length, which evens out a path's small kinks."""
LONGEST_CORRECTION = 3.0


def path_builder(settings: DriveSettings) -> PathBuilder:
    """The builder for this robot's motion model."""
    return (PathBuilder if settings.motion.turns_on_spot else CarPathBuilder)(settings)


class PathBuilder:
    """For a base that turns on the spot. Each `goal_yaw` is None where any heading will do."""

    def __init__(self, settings: DriveSettings) -> None:
        self._model, self._slack = settings.motion, settings.scale / 8

    def along(
        self,
        points: Points,
        headings: Floats | None,
        goal_yaw: float | None,
        turns_first: bool = False,
    ) -> ReferencePath:
        """The path through `points`, with the body's `headings` where they matter.

        With `turns_first`, even a small turn that begins it is made on the spot.
        """
        line = Polyline(points)
        legs = segments_of(line) if headings is None else self._legs(line, headings, turns_first)
        if goal_yaw is not None:
            legs += self._turn(len(points) - 1, goal_yaw, 0.0)
        return ReferencePath(line, headings, legs, self._slack)

    def given(self, points: Points, pose: Pose, goal_yaw: float | None) -> ReferencePath:
        """The path along a caller's `points`, which the robot will join from `pose`."""
        return self.along(points, None, goal_yaw)

    def correction(self, pose: Pose, goal: Floats, goal_yaw: float | None) -> ReferencePath:
        """The path to a goal (x, y) that was just missed."""
        return self.along(np.array([pose[:2], goal]), None, goal_yaw)

    def turn(self, end: Pose, angle: float = 0.0) -> ReferencePath:
        """A turn on the spot by about `angle` radians, to `end`. It has no legs for a car."""
        line = Polyline(np.array([end[:2]]))
        return ReferencePath(line, None, self._turn(0, end.yaw, angle), self._slack)

    def departure(self, robot: ControllerInput) -> Departure:
        """What the robot's next plan must allow for."""
        return Departure()

    def _turn(self, index: int, yaw: float, angle: float) -> list[Leg]:
        return [InPlaceTurn(index, yaw, angle)]

    def _legs(self, line: Polyline, headings: Floats, turns_first: bool) -> list[Leg]:
        """The legs of a polygon's plan. A diff base rounds its smaller turns, if it finds room."""
        legs: list[Leg] = []
        turned, goes_as_it_faces = 0.0, not self._model.moves_sideways
        for index, step in enumerate(line.steps.tolist()):
            yaw = float(headings[index])
            if abs(step) <= SAME_PLACE:
                turned += headings[index + 1] - yaw
                continue
            is_reverse = goes_as_it_faces and abs(wrap_angle(np.angle(step) - yaw)) > math.pi / 2
            goes_on = bool(legs) and legs[-1] == Segment(legs[-1].last, is_reverse)
            is_rounded = (
                goes_as_it_faces
                and (goes_on or not (legs or turns_first))
                and abs(turned) < SHARPEST_PLANNED_TURN
            )
            if turned and not is_rounded:
                legs.append(InPlaceTurn(index, yaw, turned))
            elif goes_on:
                legs.pop()
            legs.append(Segment(index + 1, is_reverse))
            turned = 0.0
        if turned:
            legs.append(InPlaceTurn(len(line.steps), float(headings[-1]), turned))
        return legs


class CarPathBuilder(PathBuilder):
    """For a car, whose paths have a heading at each point and a leg for each gear."""

    def given(self, points: Points, pose: Pose, goal_yaw: float | None) -> ReferencePath:
        """The car changes gear wherever the points double back."""
        line, model, radius = Polyline(points), self._model, self._model.turning_radius
        if not line.length:
            return self.along(points[:1], np.array([pose.yaw]), goal_yaw)
        joined, _ = line.nearest(pose.x, pose.y, 0.0, line.length, SPACING * radius)
        ends = line.stations[[0, *(segment.last for segment in segments_of(line))]]
        stations, courses = [], []
        for index, (first, last) in enumerate(pairwise(ends)):
            along = np.linspace(first, last, 2 + int((last - first) / (SPACING * radius)))
            half = np.minimum(along - first, last - along).clip(1e-3 * radius, CHORD * radius / 2)
            back, front = (line.at((along + side).clip(first, last)) for side in (-half, half))
            stations.append(along)
            courses.append(as_complex(front - back) * (-1) ** (index * model.may_reverse))
        along, yaws = np.concatenate(stations), np.unwrap(np.angle(np.concatenate(courses)))
        if model.may_reverse and math.cos(np.interp(joined, along, yaws) - pose.yaw) < 0:
            yaws += math.pi
        return self.along(line.at(along), yaws, goal_yaw)

    def correction(self, pose: Pose, goal: Floats, goal_yaw: float | None) -> ReferencePath:
        """It is the shortest curve, or has no legs if that is long, as it is with no reverse."""
        radius, end = self._model.turning_radius, Pose(goal[0], goal[1], math.nan)
        end = end if goal_yaw is None else end._replace(yaw=goal_yaw)
        curves = ReedsShepp(STEERING_RESERVE * radius, self._model.may_reverse)
        if curves.shortest(*pose.inverse().compose(end)) > LONGEST_CORRECTION * radius:
            return self.turn(end)
        poses = [pose]
        for curvature, length in zip(curves.curvatures, curves.lengths, strict=True):
            count = math.ceil(abs(length) / (SPACING * radius))
            for _ in range(count):
                poses.append(poses[-1].moved(length / count, 0.0, curvature * length / count))
        rows = np.array(poses)
        return self.along(rows[:, :2], np.unwrap(rows[:, 2]), goal_yaw)

    def departure(self, robot: ControllerInput) -> Departure:
        limits, ground, speed = robot.limits, robot.surroundings.ground, robot.velocity.x
        behind = robot.pose.transform(np.array(JUST_BEHIND) * robot.settings.scale)
        is_blind = ground is not None and not all(ground.are_seen(behind))
        gear = int(np.sign(speed)) * (abs(speed) > limits.creep / 2)
        curvature, rate, lag = limits.steering
        to_lock = max(1 / rate, abs(speed) / limits.turn_acceleration) / limits.model.turning_radius
        return Departure((), gear, curvature, abs(speed) * (lag + to_lock / 2), is_blind)

    def _turn(self, index: int, yaw: float, angle: float) -> list[Leg]:
        return []

    def _legs(self, line: Polyline, headings: Floats, turns_first: bool) -> list[Leg]:
        is_reverse = ((line.steps * np.exp(-1j * headings[:-1])).real < 0).tolist()
        moves = np.flatnonzero(abs(line.steps) > SAME_PLACE).tolist()
        runs = groupby(moves, is_reverse.__getitem__)
        return [Segment(max(steps) + 1, gear) for gear, steps in runs]
