"""Rays to discs, and exact distances from a body to discs and to a grid's solid squares.

All the lengths of one call are in one unit, which is cells wherever there is a grid. `discs` has a
row of x, y and radius for each.
"""

import math

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.sight_kernel as sights

INFINITY = cython.declare(c.Float, math.inf)
HALF_DIAGONAL = cython.declare(c.Float, math.sqrt(0.5))


def stop_at_discs(
    discs: c.Points, rays: c.Points, limit: c.Float, dark_range: c.Float, ranges: c.Floats
) -> None:
    """Shorten the `ranges` of the rays (x, y, yaw) that meet a disc within `limit`.

    One that meets a disc within `dark_range` has no echo at all.
    """
    ray: c.Int
    disc: c.Int
    for ray in range(rays.shape[0] if discs.shape[0] else 0):
        cos: c.Float = c.cos(rays[ray, 2])
        sin: c.Float = c.sin(rays[ray, 2])
        wall: c.Float = ranges[ray]
        for disc in range(discs.shape[0]):
            dx: c.Float = discs[disc, 0] - rays[ray, 0]
            dy: c.Float = discs[disc, 1] - rays[ray, 1]
            along: c.Float = dx * cos + dy * sin
            aside: c.Float = dy * cos - dx * sin
            if c.fabs(aside) < discs[disc, 2]:
                half_chord: c.Float = c.sqrt(discs[disc, 2] * discs[disc, 2] - aside * aside)
                if along + half_chord > 0 and along - half_chord <= limit:
                    ranges[ray] = min(ranges[ray], max(along - half_chord, 0.0))
        if ranges[ray] < min(wall, dark_range):
            ranges[ray] = INFINITY


def body_gap(
    cells: c.Cells,
    threshold: c.Int,
    discs: c.Points,
    corners: c.Points,
    x: c.Float,
    y: c.Float,
    radius: c.Float,
    limit: c.Float,
) -> float:
    """The distance from a body at (x, y) to the nearest solid thing, but at most `limit`.

    The body is the polygon of `corners`, all within `radius`, or with none that whole disc. An
    overlap gives a negative number, which rises as the body's centre backs away.
    """
    if not (0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]):
        return -radius
    span: c.Float = radius + limit
    least: c.Float = limit
    row: c.Int
    column: c.Int
    for row in range(_index(y - span, cells.shape[0]), _index(y + span, cells.shape[0]) + 1):
        for column in range(_index(x - span, cells.shape[1]), _index(x + span, cells.shape[1]) + 1):
            if _is_outside(cells, row, column) or cells[row, column] >= threshold:
                least = _square_gap(corners, x, y, radius, column + 0.5, row + 0.5, least)
    for row in range(discs.shape[0]):
        dx: c.Float = discs[row, 0] - x
        dy: c.Float = discs[row, 1] - y
        apart: c.Float = c.sqrt(dx * dx + dy * dy) - radius - discs[row, 2]
        if apart < least and corners.shape[0]:
            exact: c.Float = _point_gap(corners, discs[row, 0], discs[row, 1]) - discs[row, 2]
            apart = exact if exact > 0 else apart
        least = min(least, apart)
    return least


@cython.cfunc
def _square_gap(
    corners: c.Points,
    x: c.Float,
    y: c.Float,
    radius: c.Float,
    centre_x: c.Float,
    centre_y: c.Float,
    limit: c.Float,
) -> c.Float:
    dx: c.Float = max(c.fabs(centre_x - x) - 0.5, 0.0)
    dy: c.Float = max(c.fabs(centre_y - y) - 0.5, 0.0)
    from_disc: c.Float = c.sqrt(dx * dx + dy * dy) - radius
    if from_disc >= limit or not corners.shape[0]:
        return min(from_disc, limit)
    rough: c.Float = _point_gap(corners, centre_x, centre_y)
    if rough <= 0:
        return from_disc
    if rough - HALF_DIAGONAL > max(limit, 0.0):
        return limit
    last: c.Int = corners.shape[0] - 1
    index: c.Int
    for index in range(corners.shape[0]):
        ax: c.Float = corners[last, 0]
        ay: c.Float = corners[last, 1]
        side: c.Float = sights.gap(ax, ay, corners[index, 0], corners[index, 1], centre_x, centre_y)
        if side <= 0:
            return from_disc
        limit = min(limit, side)
        last = index
    return limit


@cython.cfunc
def _point_gap(corners: c.Points, x: c.Float, y: c.Float) -> c.Float:
    """The distance from a polygon to a point, which is 0 inside it."""
    squared: c.Float = INFINITY
    is_inside: c.Bool = False
    last: c.Int = corners.shape[0] - 1
    index: c.Int
    for index in range(corners.shape[0]):
        dx: c.Float = x - corners[last, 0]
        dy: c.Float = y - corners[last, 1]
        side_x: c.Float = corners[index, 0] - corners[last, 0]
        side_y: c.Float = corners[index, 1] - corners[last, 1]
        if (dy < 0) != (y < corners[index, 1]) and dx < side_x * dy / side_y:
            is_inside = not is_inside
        share: c.Float = (dx * side_x + dy * side_y) / (side_x * side_x + side_y * side_y)
        share = min(max(share, 0.0), 1.0)
        dx -= share * side_x
        dy -= share * side_y
        squared = min(squared, dx * dx + dy * dy)
        last = index
    return 0.0 if is_inside else c.sqrt(squared)


@cython.cfunc
@cython.inline
def _index(place: c.Float, count: c.Int) -> c.Int:
    """The row or column at `place`, or the first one beyond the grid's edge."""
    return cython.cast(c.Int, c.floor(c.fmin(c.fmax(place, -1), count)))


@cython.cfunc
@cython.inline
def _is_outside(cells: c.Cells, row: c.Int, column: c.Int) -> c.Bool:
    return not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1])
