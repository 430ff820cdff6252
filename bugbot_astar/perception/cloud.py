"""Projects a point cloud to a planar scan, as ROS's pointcloud_to_laserscan does.

Each beam ends at the nearest thing between two heights along its bearing. A range image is kept
beside the scan, so that a thing is cleared only by rays that passed through its own height.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose, as_points
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.models.sensor import VerticalView
from bugbot_astar.perception.cloud_kernel import flatten
from bugbot_astar.perception.floor import FloorEstimator

MAX_POINTS = 2_500_000
"""Enough for a camera of 1920 x 1200."""
BEARINGS = 720
STEP = math.tau / BEARINGS
WIDEST_BEAM = 20
"""The bearings of a sparse cloud are merged into beams of up to this many steps."""
ELEVATIONS = 64
"""The rows of the range image, which are 1.8 degrees high near the horizon."""
HEIGHT_NOISE = 0.03
"""A ray that passes within this many metres of a thing's top or bottom may have missed it."""
NEAREST = 1e-3
_POINT = Body()


class FlatCloud(NamedTuple):
    """What a cloud says of the plane, in metres."""

    scan: Scan
    """The scan over just the bearings that have points. Infinity is no obstacle, NaN no point."""
    mount: Pose
    """The pose of that scan on the body."""
    furthest: NDArray[np.float64]
    """The range image: the furthest point at each beam and elevation, or 0 where there is none."""
    heights: NDArray[np.float64]
    """For each echo, two heights above the floor between which a ray would surely meet it.

    The lower is 0 for a thing that stands on the floor.
    """
    view: VerticalView | None
    """The heights that the cloud shows. It is None if the points lie in one plane, as a lidar's."""
    blind_range: float
    """Nearer than this, something low would be under the sensor's view."""
    has_floor: bool
    size: int
    """How many points there were, whether valid or not."""

    @property
    def looked(self) -> NDArray[np.float64]:
        """The distance to the furthest point along each beam, or 0 where there is none."""
        return np.asarray(self.furthest.max(axis=1))


def flatten_cloud(
    points: ArrayLike,
    mount: ArrayLike,
    lowest: float,
    highest: float,
    reach: float,
    body: Body = _POINT,
    least_range: float = 0.0,
    floors: FloorEstimator | None = None,
) -> FlatCloud:
    """The obstacles from `least_range` to `reach`, and from `lowest` to `highest` above the floor.

    `points` are (n, 3) in the sensor's frame, or (n, 2), which are obstacles at any height. `mount`
    is the sensor's (x, y, yaw), (x, y, z, roll, pitch, yaw) or 4 x 4 matrix on the body. Points on
    the `body` itself are left out. `floors` holds what this sensor's earlier clouds showed of the
    floor. What is malformed raises a ValueError.
    """
    cloud, matrix = _checked_points(points), _matrix(mount)
    if not (lowest < highest and 0 < reach < math.inf):
        raise ValueError("A cloud needs a lowest height below the highest, and a finite range.")
    rotation, (x, y, height) = matrix[:3, :3].copy(), matrix[:3, 3].tolist()
    floors, fit, is_planar = floors or FloorEstimator(), None, cloud.shape[1] == 2
    if is_planar:
        cloud = np.pad(cloud, ((0, 0), (0, 1)))
        lowest, highest = -math.inf, math.inf
    else:
        sample = floors.sample(cloud)
        on_body = sample @ rotation.T + (0, 0, height)
        is_planar = _is_one_slice(sample, rotation) and on_body[:, 2].mean() > lowest
        fit = None if is_planar else floors.update(on_body)
        floor = fit or floors.usual
        rotation, height = floor.levelling @ rotation, height - floor.height
        # A height that was meant from the body's origin must not turn out too low.
        lowest -= floor.height if lowest <= 0 else 0.0
        highest -= min(floor.height, 0.0)

    bearings, image = np.zeros((BEARINGS, 4)), np.zeros((BEARINGS, ELEVATIONS))
    bearings[:, 0] = np.maximum(_own_body(body, x, y), least_range)
    band = lowest - height, highest - height
    flatten(cloud, rotation, *band, reach, _bearing_of(), bearings, image)
    first, beams = _beams(image > 0)
    furthest = image[beams].max(axis=1)
    echoes = bearings[beams[np.arange(len(beams)), bearings[beams, 1].argmin(axis=1)]]
    ranges = np.where(furthest.any(axis=1), echoes[:, 1], math.nan)
    range_max, width = min(float(furthest.max()) + 2 * NEAREST, reach), beams.shape[1] * STEP
    scan = Scan(first * STEP - math.pi + width / 2, width, NEAREST, range_max, ranges)

    low, high = (echoes[:, 2:] + height).T
    inset = np.minimum((high - low) / 2, HEIGHT_NOISE)
    heights = np.column_stack(((low + inset) * (low > 2 * lowest + HEIGHT_NOISE), high - inset))
    view = None if is_planar else _vertical_view(furthest, height)
    blind = float(view.blind_range(lowest, lowest)) if view and height > lowest else 0.0
    # A sensor whose view never comes down to the lowest height is as good as a planar one.
    blind *= blind < reach
    return FlatCloud(scan, Pose(x, y), furthest, heights, view, blind, bool(fit), len(cloud))


def _is_one_slice(points: NDArray[np.float64], rotation: NDArray[np.float64]) -> bool:
    """Whether points lie in one level plane of an upright sensor, as a converted scan's do."""
    return bool(len(points) and abs(rotation[2, 2]) > 0.9 and np.ptp(points[:, 2]) < 0.01)


def _vertical_view(furthest: NDArray[np.float64], height: float) -> VerticalView | None:
    rows = np.flatnonzero(furthest.any(axis=0))
    if not len(rows):
        return None
    # The view may end anywhere in its outermost rows, so only their inner edges are counted on.
    bottom, top = 2 * (int(rows[0]) + 1) / ELEVATIONS - 1, 2 * int(rows[-1]) / ELEVATIONS - 1
    return VerticalView(height, -_slope(bottom), _slope(top))


def _slope(elevation: float) -> float:
    """The slope of a ray whose `elevation` runs from -1, straight down, to 1, as the rows do."""
    return elevation / max(1 - abs(elevation), 1e-6)


def _beams(has_points: NDArray[np.bool_]) -> tuple[int, NDArray[np.intp]]:
    """From the filled cells of a range image: the first bearing in view, and each beam's bearings.

    Beams are as wide as the spacing of the points at one elevation, so a low thing has no holes.
    """
    seen = np.flatnonzero(has_points.any(axis=1))
    if not len(seen):
        return 0, np.zeros((1, 1), np.intp)
    gaps = np.diff(seen, append=seen[0] + BEARINGS)
    widest = int(gaps.argmax())
    fullest = np.flatnonzero(has_points[:, has_points.sum(axis=0).argmax()])
    spacings = np.sort(np.diff(fullest, append=fullest[0] + BEARINGS))
    usual = int(spacings[(len(spacings) - 1) * 9 // 10])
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
    """The table from which `flatten` looks up a point's bearing."""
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
        edges -= np.minimum(body.gaps(as_points(ends)), 0)
    return edges
