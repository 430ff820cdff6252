"""Paths for a car that do not come from the planner. Each is rows of (x, y, yaw)."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from bugbot_astar.control.reference_path import segments_of
from bugbot_astar.geometry.path import Floats, Polyline
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.models.motion import MotionModel
from bugbot_astar.search.hybrid.costs import STEERING_RESERVE
from bugbot_astar.search.hybrid.reeds_shepp_kernel import ReedsShepp

# These lengths are in turning radii.
SPACING = 1 / 16
CHORD = 1 / 2
"""A heading is that of a chord of this length, which evens out a path's small kinks."""
LONGEST_CORRECTION = 3.0


def with_headings(points: Points, pose: Pose, model: MotionModel) -> Floats:
    """The poses of a car along a path that it joins at `pose`. It changes gear at each cusp."""
    line, radius = Polyline(points), model.turning_radius
    if not line.length:
        return np.array([(*points[0], pose.yaw)])
    joined, _ = line.nearest(pose.x, pose.y, 0.0, line.length, SPACING * radius)
    ends = line.stations[[0, *(segment.last for segment in segments_of(line))]]
    stations, courses = [], []
    for index, (first, last) in enumerate(pairwise(ends)):
        along = np.linspace(first, last, 2 + int((last - first) / (SPACING * radius)))
        half = np.minimum(along - first, last - along).clip(1e-3 * radius, CHORD * radius / 2)
        back, front = (line.at((along + side).clip(first, last)) for side in (-half, half))
        stations.append(along)
        courses.append((front - back) @ (1, 1j) * (-1) ** (index * model.may_reverse))
    along, yaws = np.concatenate(stations), np.unwrap(np.angle(np.concatenate(courses)))
    if model.may_reverse and math.cos(np.interp(joined, along, yaws) - pose.yaw) < 0:
        yaws += math.pi
    return np.column_stack((line.at(along), yaws))


def correction(pose: Pose, goal: Pose, model: MotionModel) -> Floats:
    """The shortest curve to a goal that was just missed, whose yaw may be NaN for any.

    It is only the goal itself if that curve is long, as it is for a car that may not reverse.
    """
    curves = ReedsShepp(STEERING_RESERVE * model.turning_radius, model.may_reverse)
    if curves.shortest(*pose.inverse().compose(goal)) > LONGEST_CORRECTION * model.turning_radius:
        return np.array([goal._replace(yaw=pose.yaw)])
    poses = [pose]
    for curvature, length in zip(curves.curvatures, curves.lengths, strict=True):
        count = math.ceil(abs(length) / (SPACING * model.turning_radius))
        for _ in range(count):
            poses.append(poses[-1].moved(length / count, 0.0, curvature * length / count))
    rows = np.array(poses)
    rows[:, 2] = np.unwrap(rows[:, 2])
    return rows
