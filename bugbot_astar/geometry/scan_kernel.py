"""From a sensor's beams to points, and from a point to its bearing."""

import math

import cython

import bugbot_astar.native.types as c

INFINITY = cython.declare(c.Float, math.inf)
PI = cython.declare(c.Float, math.pi)


def place_beams(
    ranges: c.Floats,
    nearest: c.Float,
    farthest: c.Float,
    x: c.Float,
    y: c.Float,
    course: c.Float,
    dx: c.Float,
    dy: c.Float,
    turn: c.Float,
    ends: c.Points,
) -> None:
    """Make each of the `ranges` that is no echo infinite, and write where each beam `ends`.

    The first leaves (x, y) along `course`. From each to the next those change by dx, dy and `turn`.
    """
    cos: c.Float = c.cos(course)
    sin: c.Float = c.sin(course)
    turn_cos: c.Float = c.cos(turn)
    turn_sin: c.Float = c.sin(turn)
    beam: c.Int
    for beam in range(ranges.shape[0]):
        if ranges[beam] == -INFINITY:
            ranges[beam] = nearest
        if not nearest <= ranges[beam] < farthest:
            ranges[beam] = INFINITY
        ends[beam, 0] = x + beam * dx + ranges[beam] * cos
        ends[beam, 1] = y + beam * dy + ranges[beam] * sin
        cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin


@cython.cfunc
@cython.exceptval(-9)
def bearing_of(x: c.Float, y: c.Float) -> c.Float:
    """A vector's direction, to within 1e-9 rad. `atan2` takes far longer over its last digits."""
    least: c.Float = c.fmin(c.fabs(x), c.fabs(y))
    most: c.Float = c.fmax(c.fabs(x), c.fabs(y)) + 1e-300
    # Gregory's series, for the angle from the nearest axis or diagonal.
    is_slanting: c.Bool = least > 0.4142 * most
    slope: c.Float = (least - is_slanting * most) / (most + is_slanting * least)
    series: c.Float = 0
    term: c.Int
    for term in range(10):
        series = 1.0 / (19 - 2 * term) - slope * slope * series
    angle: c.Float = is_slanting * PI / 4 + slope * series
    angle = PI / 2 - angle if c.fabs(y) > c.fabs(x) else angle
    angle = PI - angle if x < 0 else angle
    return -angle if y < 0 else angle
