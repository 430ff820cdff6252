"""Bins a point cloud into a polar grid, in one pass. Lengths are metres."""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c

INFINITY = cython.declare(c.Float, math.inf)
RINGS = cython.declare(c.Int, 128)
POINTS_PER_SUPPORTER = cython.declare(c.Int, 256)
"""An echo needs one more point, in its ring or the next, for so many along an average bearing."""
# The columns of `bearings`.
IGNORED_RANGE = cython.declare(c.Int, 0)
ECHO = cython.declare(c.Int, 1)
LOW = cython.declare(c.Int, 2)
HIGH = cython.declare(c.Int, 3)


def flatten(
    points: c.Cloud,
    rotation: c.Points,
    lowest: c.Float,
    highest: c.Float,
    reach: c.Float,
    bearing_of: c.Shorts,
    bearings: c.Points,
    furthest: c.Points,
) -> None:
    """Fill in each row of `bearings` with the nearest well supported echo, and its heights.

    `rotation` levels the points, and the heights are from the sensor. `bearing_of` is indexed by
    even steps round the square |x| + |y| = 1, anticlockwise from -x. `furthest` becomes a range
    image: the distance to the furthest point at each bearing and elevation.
    """
    # The last column counts all of a bearing's points, and the one before it stays empty.
    counts: c.IntPairs = np.zeros((bearings.shape[0], RINGS + 2), np.intc)
    # Each ring has the nearest distance, the least height and the greatest, side by side.
    rings: c.Points = np.empty((bearings.shape[0], 3 * RINGS))
    bearing: c.Int
    ring: c.Int
    with cython.nogil:
        _sort(
            points, rotation, lowest, highest, reach, bearing_of, bearings, furthest, counts, rings
        )
        total: c.Int = 0
        in_view: c.Int = 0
        for bearing in range(bearings.shape[0]):
            total += counts[bearing, RINGS + 1]
            in_view += counts[bearing, RINGS + 1] > 0
        supporters: c.Int = total // (POINTS_PER_SUPPORTER * max(in_view, 1))
        for bearing in range(bearings.shape[0]):
            bearings[bearing, ECHO] = INFINITY
            for ring in range(RINGS if counts[bearing, RINGS + 1] else 0):
                here: c.Int = counts[bearing, ring]
                if here and here + counts[bearing, ring + 1] > supporters:
                    # A stray point or two before a solid surface is not the surface.
                    first: c.Int = 3 * (ring + (2 * here <= supporters))
                    last: c.Int = 3 * (ring + (counts[bearing, ring + 1] > 0))
                    bearings[bearing, ECHO] = rings[bearing, first]
                    bearings[bearing, LOW] = min(
                        rings[bearing, first + 1], rings[bearing, last + 1]
                    )
                    bearings[bearing, HIGH] = max(
                        rings[bearing, first + 2], rings[bearing, last + 2]
                    )
                    break


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def elevation_of(rise: c.Float, distance: c.Float, count: c.Int) -> c.Int:
    """Which of `count` elevations, from straight down to straight up, a point is seen at."""
    return min(cython.cast(c.Int, count * (1 + rise / (c.fabs(rise) + distance)) / 2), count - 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _sort(
    points: c.Cloud,
    rotation: c.Points,
    lowest: c.Float,
    highest: c.Float,
    reach: c.Float,
    bearing_of: c.Shorts,
    bearings: c.Points,
    furthest: c.Points,
    counts: c.IntPairs,
    rings: c.Points,
) -> c.Bool:
    quarter: c.Float = (bearing_of.shape[0] - 1) / 4.0
    rings_to_a_metre: c.Float = RINGS / reach
    index: c.Int
    for index in range(points.shape[0]):
        a: c.Float = points[index, 0]
        b: c.Float = points[index, 1]
        d: c.Float = points[index, 2]
        x: c.Float = rotation[0, 0] * a + rotation[0, 1] * b + rotation[0, 2] * d
        y: c.Float = rotation[1, 0] * a + rotation[1, 1] * b + rotation[1, 2] * d
        z: c.Float = rotation[2, 0] * a + rotation[2, 1] * b + rotation[2, 2] * d
        size: c.Float = c.fabs(x) + c.fabs(y)
        if not 1e-3 < size < 1e6:  # also NaN, and the zeros that some drivers write for it
            continue
        quarters: c.Float = 1 - x / size  # in place of the angle, which takes far longer
        bearing: c.Int = bearing_of[
            cython.cast(c.Int, quarter * (2 + (quarters if y >= 0 else -quarters)))
        ]
        distance: c.Float = c.sqrt(x * x + y * y)
        if distance <= bearings[bearing, IGNORED_RANGE]:
            continue
        counts[bearing, RINGS + 1] += 1
        elevation: c.Int = elevation_of(z, distance, furthest.shape[1])
        furthest[bearing, elevation] = max(furthest[bearing, elevation], distance)
        if lowest <= z <= highest and distance < reach:
            ring: c.Int = min(cython.cast(c.Int, distance * rings_to_a_metre), RINGS - 1)
            at: c.Int = 3 * ring
            if not counts[bearing, ring]:
                rings[bearing, at], rings[bearing, at + 1], rings[bearing, at + 2] = distance, z, z
            rings[bearing, at] = min(rings[bearing, at], distance)
            rings[bearing, at + 1] = min(rings[bearing, at + 1], z)
            rings[bearing, at + 2] = max(rings[bearing, at + 2], z)
            counts[bearing, ring] += 1
    return True
