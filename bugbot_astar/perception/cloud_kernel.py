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
OWN_BODY = cython.declare(c.Int, 0)
LOOKED = cython.declare(c.Int, 1)
ECHO = cython.declare(c.Int, 2)


def flatten(
    points: c.Cloud,
    rotation: c.Points,
    lowest: c.Float,
    highest: c.Float,
    reach: c.Float,
    bearing_of: c.Shorts,
    bearings: c.Points,
) -> c.Float:
    """Fill in, for each row of `bearings`, the furthest point and the nearest well attested echo.

    `rotation` levels the points, and the heights are from the sensor. `bearing_of` is indexed by
    even steps round the square |x| + |y| = 1, anticlockwise from -x. Returns the steepest slope at
    which the sensor looked down.
    """
    # The last column counts all of a bearing's points, and the one before it stays empty.
    counts: c.IntPairs = np.zeros((bearings.shape[0], RINGS + 2), np.intc)
    nearest: c.Points = np.empty((bearings.shape[0], RINGS))
    bearing: c.Int
    ring: c.Int
    with cython.nogil:
        slope: c.Float = _sort(
            points, rotation, lowest, highest, reach, bearing_of, bearings, counts, nearest
        )
        total: c.Int = 0
        in_view: c.Int = 0
        for bearing in range(bearings.shape[0]):
            total += counts[bearing, RINGS + 1]
            in_view += counts[bearing, RINGS + 1] > 0
        supporters: c.Int = total // (POINTS_PER_SUPPORTER * max(in_view, 1))
        for bearing in range(bearings.shape[0]):
            bearings[bearing, ECHO] = INFINITY
            for ring in range(RINGS if bearings[bearing, LOOKED] else 0):
                here: c.Int = counts[bearing, ring]
                if here and here + counts[bearing, ring + 1] > supporters:
                    # A stray point or two before a solid surface is not the surface.
                    is_stray: c.Bool = 2 * here <= supporters
                    bearings[bearing, ECHO] = nearest[bearing, ring + is_stray]
                    break
    return slope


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
    counts: c.IntPairs,
    nearest: c.Points,
) -> c.Float:
    quarter: c.Float = (bearing_of.shape[0] - 1) / 4.0
    rings_to_a_metre: c.Float = RINGS / reach
    slope: c.Float = 0.0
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
        if distance <= bearings[bearing, OWN_BODY]:
            continue
        counts[bearing, RINGS + 1] += 1
        bearings[bearing, LOOKED] = c.fmax(bearings[bearing, LOOKED], distance)
        if -z > slope * distance:
            slope = -z / distance
        if lowest <= z <= highest and distance < reach:
            ring: c.Int = min(cython.cast(c.Int, distance * rings_to_a_metre), RINGS - 1)
            if not counts[bearing, ring] or distance < nearest[bearing, ring]:
                nearest[bearing, ring] = distance
            counts[bearing, ring] += 1
    return slope
