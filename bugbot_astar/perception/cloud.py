"""Projects a point cloud to a planar scan, as ROS's pointcloud_to_laserscan does.

Each beam ends at the nearest thing between two heights along its bearing.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.perception.cloud_kernel import flatten

MAX_POINTS = 2_500_000
"""Enough for a camera of 1920 x 1200."""
BEARINGS = 720
STEP = math.tau / BEARINGS
WIDEST_BEAM = 20
"""In steps. The bearings of a sparse cloud are merged into beams up to this wide."""
NEAREST = 1e-3
_POINT = Body()


class Flattened(NamedTuple):
    """What a cloud says of the plane, in metres."""

    scan: Scan
    """Over just the bearings that have points. Infinity is no obstacle, and NaN no point."""
    mount: Pose
    """Of that scan, on the body."""
    looked: NDArray[np.float64]
    """Along each beam, to the furthest point of any height; 0 where there is none."""
    blind_range: float
    """Nearer than this, something low would be under the sensor's view: clear nothing there."""


def flatten_cloud(
    points: ArrayLike,
    mount: ArrayLike,
    lowest: float,
    highest: float,
    reach: float,
    body: Body = _POINT,
) -> Flattened:
    """The obstacles within `reach`, from `lowest` to `highest` above the body's origin.

    `points` are (n, 3) in the sensor's frame, or (n, 2), which are obstacles at any height. `mount`
    is the sensor's (x, y, yaw), (x, y, z, roll, pitch, yaw) or 4 x 4 matrix on the body. Points on
    the `body` itself are left out. What is malformed raises a ValueError.
    """
    cloud, matrix = _checked_points(points), _matrix(mount)
    x, y, height = matrix[:3, 3].tolist()
    if cloud.shape[1] == 2:
        cloud = np.pad(cloud, ((0, 0), (0, 1)))
        lowest, highest = -math.inf, math.inf
    if not (lowest < highest and 0 < reach < math.inf):
        raise ValueError("A cloud needs a lowest height below the highest, and a finite range.")
    bearings = np.zeros((BEARINGS, 3))
    bearings[:, 0] = _own_body(body, x, y)
    heights = lowest - height, highest - height
    slope = flatten(cloud, matrix[:3, :3].copy(), *heights, reach, _bearing_of(), bearings)

    first, beams = _beams(bearings[:, 1] > 0)
    looked, ranges = bearings[beams, 1].max(axis=1), bearings[beams, 2].min(axis=1)
    ranges[looked == 0] = math.nan
    furthest = min(float(looked.max()) + 2 * NEAREST, reach)
    width = beams.shape[1] * STEP
    scan = Scan(first * STEP - math.pi + width / 2, width, NEAREST, furthest, ranges)
    # A sensor whose view never comes down to the lowest height is as good as a planar one.
    drop = height - lowest
    blind = drop / slope if 0 < drop < slope * reach else 0.0
    return Flattened(scan, Pose(x, y), looked, blind)


def _beams(has_points: NDArray[np.bool_]) -> tuple[int, NDArray[np.intp]]:
    """The first bearing in view, and a row of bearings for each beam."""
    seen = np.flatnonzero(has_points)
    if not len(seen):
        return 0, np.zeros((1, 1), np.intp)
    gaps = np.diff(seen, append=seen[0] + BEARINGS)
    widest = int(gaps.argmax())
    usual = int(np.sort(gaps)[(len(gaps) - 1) * 3 // 4])
    width = next(n for n in range(min(usual, WIDEST_BEAM), BEARINGS) if BEARINGS % n == 0)
    first = int(seen[(widest + 1) % len(seen)]) - width // 2
    count = min(math.ceil((BEARINGS - gaps[widest] + 1 + width // 2) / width), BEARINGS // width)
    return first, (first + np.arange(count * width).reshape(count, width)) % BEARINGS


def _checked_points(points: ArrayLike) -> NDArray[np.float32]:
    try:
        cloud = np.asarray(points)
    except ValueError:
        cloud = np.asarray(None)
    if not cloud.size:
        return np.empty((0, 3), np.float32)
    if cloud.dtype.kind not in "fiu" or cloud.ndim < 2 or cloud.shape[-1] not in (2, 3):
        raise ValueError(
            f"A point cloud must be rows of x, y and perhaps z, not {cloud.dtype} of shape "
            f"{cloud.shape}."
        )
    if (count := cloud.size // cloud.shape[-1]) > MAX_POINTS:
        raise ValueError(f"The point cloud has {count:,} points; the limit is {MAX_POINTS:,}.")
    with np.errstate(over="ignore"):
        return np.require(cloud.reshape(count, -1), np.float32, ["ALIGNED"])


def _matrix(mount: ArrayLike) -> NDArray[np.float64]:
    """The transform from the sensor's frame to the body's."""
    given = np.asarray(mount, dtype=np.float64)
    if given.shape not in ((3,), (6,), (4, 4)) or not np.isfinite(given).all():
        raise ValueError(
            "A cloud's mount must be finite: (x, y, yaw), (x, y, z, roll, pitch, yaw) or a 4 x 4 "
            "matrix."
        )
    if given.ndim == 2:
        return given
    full = np.insert(given, 2, (0, 0, 0)) if len(given) == 3 else given
    matrix = np.eye(4)
    matrix[:3, 3] = full[:3]
    for axes, angle in zip(([1, 2], [2, 0], [0, 1]), full[3:].tolist(), strict=True):
        cos, sin = math.cos(angle), math.sin(angle)
        matrix[axes, :3] = ((cos, -sin), (sin, cos)) @ matrix[axes, :3]
    return matrix


@lru_cache(maxsize=1)
def _bearing_of() -> NDArray[np.uint16]:
    """The table that `flatten` takes."""
    count = 16 * BEARINGS
    quarters = (np.arange(count + 1) + 0.5) * 4 / count - 2
    x = 1 - abs(quarters)
    angles = np.arctan2(np.copysign(1 - abs(x), quarters), x)
    bearings: NDArray[np.uint16] = ((angles + math.pi) / STEP % BEARINGS).astype(np.uint16)
    return bearings


@lru_cache(maxsize=8)
def _own_body(body: Body, x: float, y: float) -> NDArray[np.float64]:
    """Along each bearing from a sensor that is over the body, the metres to the body's edge."""
    directions = np.exp(1j * ((np.arange(BEARINGS) + 0.5) * STEP - math.pi))
    edges = np.zeros(BEARINGS)
    for _ in range(12):  # no edge is nearer than the gap, so it is safe to go that far
        ends = complex(x, y) + edges * directions
        edges -= np.minimum(body.gaps(np.column_stack((ends.real, ends.imag))), 0)
    return edges
