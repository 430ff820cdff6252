"""An oracle for polygon plans, built on Shapely. It shares no code with the planner."""

import math
from itertools import groupby, pairwise

import numpy as np
from matplotlib.path import Path
from scipy import ndimage, signal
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


def car_gears(points, headings, radius):
    """The gear of each stretch of a car's path. Each step must be the chord of an arc that it can
    steer."""
    steps, turns = np.diff(points @ (1, 1j)), np.diff(headings)
    along = steps * np.exp(-1j * (headings[:-1] + turns / 2))
    assert abs(along.imag).max() < 1e-5, "It moves sideways."
    assert (2 * radius * np.sin(abs(turns) / 2) <= abs(steps) + 1e-6).all(), "It turns too tightly."
    assert abs(turns).max() < 0.3, "It has a corner."
    return [int(gear) for gear, _ in groupby(np.sign(along.real[abs(steps) > 1e-9]))]


def covered(shape, x, y):
    """Whether each point of these arrays is in a shape; holes count as inside."""
    inside = Path(np.array(shape.exterior.coords)).contains_points(np.c_[x.ravel(), y.ravel()])
    return inside.reshape(x.shape)


def regions(grid, corners, clearance, headings=72):
    """By brute force, which poses with this clearance are joined: [heading, row, column] labels,
    at every half cell of an unturned grid. Even a diff base can shuffle to wherever they lead."""
    half, solid = grid.resolution / 2, np.pad(grid.cells != 0, 1, constant_values=True)
    points = ndimage.maximum_filter(solid.repeat(2, 0).repeat(2, 1), 2)  # the squares' own points
    reach = math.ceil((np.hypot(*np.transpose(corners)).max() + clearance) / half)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] * half
    free = []
    for heading in range(headings):
        body = covered(
            placed(corners, (0, 0, math.tau * heading / headings)).buffer(clearance), x, y
        )
        hits = signal.fftconvolve(points * 1.0, body[::-1, ::-1], "same")
        free.append(((hits < 0.5) & ~points)[2:-2, 2:-2])
    labels, count = ndimage.label([*free, free[0]])
    same = np.arange(count + 1)
    for one, other in np.unique(np.c_[labels[0].ravel(), labels[-1].ravel()], axis=0):
        same[same == same[other]] = same[one]
    return same[labels[:-1]]
