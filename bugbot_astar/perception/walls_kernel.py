"""Points against the mapped obstacles near the robot. Lengths are metres."""

import cython

import bugbot_astar.native.types as c
import bugbot_astar.perception.clearance_kernel as bodies


def pick_within(
    points: c.Points, x: c.Float, y: c.Float, distance: c.Float, picked: c.Points
) -> int:
    """Copy those of the `points` that are less than `distance` from (x, y), and count them."""
    count: c.Int = 0
    index: c.Int
    for index in range(points.shape[0]):
        dx: c.Float = points[index, 0] - x
        dy: c.Float = points[index, 1] - y
        if dx * dx + dy * dy < distance * distance:
            picked[count, 0], picked[count, 1] = points[index, 0], points[index, 1]
            count += 1
    return count


def explain(
    window: c.Cells,
    cell: c.Float,
    edges: bodies.Clearance,
    points: c.Points,
    tolerances: c.Floats,
    is_explained: c.Bytes,
) -> None:
    """Write whether each point is on an obstacle of the `window`, or within its tolerance of one.

    The points and the obstacles' `edges` are in the window's frame. One that is outside the window
    counts as on the nearest cell.
    """
    index: c.Int
    for index in range(points.shape[0]):
        x: c.Float = points[index, 0]
        y: c.Float = points[index, 1]
        column: c.Int = cython.cast(c.Int, c.fmin(c.fmax(x / cell, 0), window.shape[1] - 1))
        row: c.Int = cython.cast(c.Int, c.fmin(c.fmax(y / cell, 0), window.shape[0] - 1))
        is_explained[index] = window[row, column] or edges.is_within(x, y, tolerances[index])
