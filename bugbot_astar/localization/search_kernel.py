"""The coarse search: every place and heading in a window, tried by adding up shifted maps."""

import cython
import numpy as np

import bugbot_astar.native.types as c

# The kinds of cell, as in `matching`.
FREE = cython.declare(c.Int, 0)
UNKNOWN = cython.declare(c.Int, 1)
FURNITURE = cython.declare(c.Int, 2)
PERHAPS = cython.declare(c.Float, 160)
"""The score of unknown cells and of the map's edge, where there may be nothing to echo."""


def score_field(cells: c.Cells, pooling: c.Int, has_furniture: c.Bool) -> c.Points:
    """For each square of `pooling` cells, how well an echo at its centre fits a wall: 0 to 255.

    There is one more square all round than the map needs. Only cells beside free ones count.
    `cells` holds their kinds, of which only walls count unless it `has_furniture`.
    """
    rows: c.Int = cells.shape[0]
    columns: c.Int = cells.shape[1]
    height: c.Int = (rows - 1) // pooling + 3
    width: c.Int = (columns - 1) // pooling + 3
    result = np.zeros((height, width), np.uint8)
    field: c.Bytes = result.reshape(-1)
    row: c.Int
    column: c.Int
    with cython.nogil:
        for row in range(rows):
            for column in range(columns):
                is_on_edge: c.Bool = row in (0, rows - 1) or column in (0, columns - 1)
                peak: c.Float = PERHAPS * is_on_edge
                kind: c.Int = cells[row, column]
                if kind != FREE:
                    counts: c.Bool = has_furniture or kind > FURNITURE
                    peak = (PERHAPS if kind == UNKNOWN else 255) * counts
                    peak *= (
                        cells[max(row - 1, 0), column] == FREE
                        or cells[min(row + 1, rows - 1), column] == FREE
                        or cells[row, max(column - 1, 0)] == FREE
                        or cells[row, min(column + 1, columns - 1)] == FREE
                    )
                if peak:
                    x: c.Float = (column + 0.5) / pooling + 0.5
                    _stamp(field, width, height, x, (row + 0.5) / pooling + 0.5, peak)
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _stamp(
    field: c.Bytes, width: c.Int, height: c.Int, x: c.Float, y: c.Float, peak: c.Float
) -> c.Void:
    """Raise the field to a dome about (x, y) that is two squares in radius."""
    left: c.Int = cython.cast(c.Int, x) - 1
    bottom: c.Int = cython.cast(c.Int, y) - 1
    row: c.Int
    column: c.Int
    for row in range(max(bottom, 0), min(bottom + 4, height)):
        for column in range(max(left, 0), min(left + 4, width)):
            dome: c.Float = c.fmax(1 - ((column - x) * (column - x) + (row - y) * (row - y)) / 4, 0)
            level: c.Byte = cython.cast(c.Byte, peak * dome * dome)
            field[row * width + column] = max(field[row * width + column], level)


def correlate(
    field: c.Bytes,
    width: c.Int,
    points: c.Points,
    yaws: c.Floats,
    x: c.Float,
    y: c.Float,
    columns: c.Int,
    best: c.Shorts,
    best_yaw: c.Shorts,
) -> None:
    """Score a body with at most 257 `points` at (x + column, y + row), for each of `yaws`.

    `field` is flat, with rows of `width`, and lengths are in its squares. `best` and `best_yaw`
    have rows of `columns`, start at zero, and get each place's top score and its yaw's index.
    """
    height: c.Int = field.shape[0] // width
    rows: c.Int = best.shape[0] // columns
    sums: c.Shorts = np.empty(columns, np.uint16)
    shifts: c.IntPairs = np.empty((points.shape[0], 2), np.intc)
    turn: c.Int
    point: c.Int
    row: c.Int
    column: c.Int
    with cython.nogil:
        for turn in range(yaws.shape[0]):
            cos: c.Float = c.cos(yaws[turn])
            sin: c.Float = c.sin(yaws[turn])
            for point in range(points.shape[0]):
                shifts[point, 0] = _whole(x + cos * points[point, 0] - sin * points[point, 1])
                shifts[point, 1] = _whole(y + sin * points[point, 0] + cos * points[point, 1])
            for row in range(rows):
                for column in range(columns):
                    sums[column] = 0
                for point in range(points.shape[0]):
                    across: c.Int = shifts[point, 0]
                    up: c.Int = shifts[point, 1] + row
                    if 0 <= up < height:
                        for column in range(max(-across, 0), min(columns, width - across)):
                            sums[column] += field[up * width + across + column]
                for column in range(columns):
                    place: c.Int = row * columns + column
                    best_yaw[place] = turn if sums[column] > best[place] else best_yaw[place]
                    best[place] = max(best[place], sums[column])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _whole(position: c.Float) -> c.Int32:
    return cython.cast(c.Int32, c.fmin(c.fmax(c.floor(position), -1e9), 1e9))
