"""An oracle for polygon plans, built on Shapely. It shares no code with the planner."""

import math
from itertools import pairwise

import numpy as np
from shapely.affinity import affine_transform
from shapely.geometry import LineString, Polygon, box
from shapely.ops import unary_union


def obstacles(grid):
    """The occupied and unknown squares, and a rim round the map, as one shape in metres."""
    solid = np.pad(grid.cells != 0, 1, constant_values=True)
    edges = np.diff(np.pad(solid, ((0, 0), (1, 1))).astype(int), axis=1)
    runs = zip(np.argwhere(edges > 0) - 1, np.argwhere(edges < 0) - 1, strict=True)
    cells = unary_union([box(left, row, right, row + 1) for (row, left), (_, right) in runs])
    x, y, yaw = grid.origin
    cos, sin = grid.resolution * math.cos(yaw), grid.resolution * math.sin(yaw)
    return affine_transform(cells, (cos, -sin, sin, cos, x, y))


def placed(corners, pose):
    turned = np.asarray(corners) @ (1, 1j) * np.exp(1j * pose[2]) + complex(*pose[:2])
    return Polygon(np.column_stack((turned.real, turned.imag)))


def clearances(solid, corners, plan, step):
    """Metres from the body to `solid` all along a plan, in moves of at most `step`."""
    radius = np.hypot(*np.transpose(corners)).max()
    if plan.headings is None:
        return np.array([LineString(plan.points).distance(solid) - radius])
    found = []
    for one, other in pairwise(np.column_stack((plan.points, plan.headings))):
        travel = math.dist(one[:2], other[:2]) + radius * abs(other[2] - one[2])
        for pose in np.linspace(one, other, 2 + int(travel / step)):
            found.append(placed(corners, pose).distance(solid))
    return np.array(found)


def gears(plan):
    """For each step of a diff base's plan: 1 forwards, -1 in reverse, 0 for a turn on the spot."""
    steps = np.diff(plan.points @ (1, 1j)) * np.exp(-1j * plan.headings[1:])
    assert abs(steps.imag).max() < 1e-6, "It moves sideways."
    assert not (np.diff(plan.headings) * abs(steps)).any(), "It turns as it runs."
    return np.sign(steps.real).astype(int).tolist()
