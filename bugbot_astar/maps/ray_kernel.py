"""Ray casting on an occupancy grid, by walking each ray from one cell into the next.

The method is Amanatides and Woo's (A Fast Voxel Traversal Algorithm for Ray Tracing, 1987).
"""

import math

import cython

import bugbot_astar.native.types as c

INFINITY = cython.declare(c.Float, math.inf)


def cast(
    cells: c.Cells,
    threshold: c.Int,
    has_rim: c.Bool,
    origin_x: c.Float,
    origin_y: c.Float,
    origin_yaw: c.Float,
    resolution: c.Float,
    rays: c.Points,
    limit: c.Float,
    ranges: c.Floats,
) -> None:
    """Write into `ranges` the metres that each ray (x, y, yaw) goes to a cell of `threshold`."""
    cos: c.Float = c.cos(origin_yaw) / resolution
    sin: c.Float = c.sin(origin_yaw) / resolution
    ray: c.Int
    for ray in range(rays.shape[0]):
        dx: c.Float = rays[ray, 0] - origin_x
        dy: c.Float = rays[ray, 1] - origin_y
        x: c.Float = cos * dx + sin * dy
        y: c.Float = cos * dy - sin * dx
        yaw: c.Float = rays[ray, 2] - origin_yaw
        ranges[ray] = resolution * _walk(cells, threshold, has_rim, x, y, yaw, limit / resolution)


@cython.cfunc
@cython.exceptval(-1)
def _walk(
    cells: c.Cells,
    threshold: c.Int,
    has_rim: c.Bool,
    x: c.Float,
    y: c.Float,
    yaw: c.Float,
    limit: c.Float,
) -> c.Float:
    """The length of one ray, in cells."""
    if not (0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]):
        return 0.0 if has_rim else INFINITY
    cos: c.Float = c.cos(yaw)
    sin: c.Float = c.sin(yaw)
    column: c.Int = cython.cast(c.Int, c.floor(x))
    row: c.Int = cython.cast(c.Int, c.floor(y))
    per_column: c.Float = 1 / max(c.fabs(cos), 1e-12)
    per_row: c.Float = 1 / max(c.fabs(sin), 1e-12)
    next_column: c.Float = (column + 1 - x if cos > 0 else x - column) * per_column
    next_row: c.Float = (row + 1 - y if sin > 0 else y - row) * per_row
    travelled: c.Float = 0.0
    while travelled <= limit:
        if not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]):
            return travelled if has_rim else INFINITY
        if cells[row, column] >= threshold:
            return travelled
        if next_column < next_row:
            travelled = next_column
            next_column += per_column
            column += 1 if cos > 0 else -1
        else:
            travelled = next_row
            next_row += per_row
            row += 1 if sin > 0 else -1
    return INFINITY
