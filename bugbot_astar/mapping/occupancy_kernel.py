"""Drawing one view into an occupancy grid of clamped log-odds, each cell at most once.

Lengths are in cells. A score above zero is a wall, one below is floor, and zero is unknown.
"""

import cython

import bugbot_astar.native.types as c

HIT = cython.declare(c.Int, 12)
PASS = cython.declare(c.Int, -6)
GLANCE = cython.declare(c.Int, -1)
"""For ground that a beam only suggests to be free: beside it, or just short of its echo. That makes
unknown ground floor, but wears no wall away."""
SILENCE = cython.declare(c.Int, -4)
"""For a beam with no echo. It outweighs one echo at most, since a dark wall is often silent."""
LOWEST = cython.declare(c.Int, -40)
HIGHEST = cython.declare(c.Int, 80)


def draw_beams(beams: c.Points, scores: c.Cells, stamps: c.Cells, stamp: c.Int) -> None:
    """Draw beams that lie well inside the grid. `stamps` notes the cells drawn with this `stamp`.

    A row of `beams` is its start; its end; half of the piece of wall that it stands for; the
    length that is surely free; whether it ended on a wall; and the length within which the
    wedge up to the next row's beam is free.
    """
    i: c.Int
    k: c.Int
    ex: c.Float = 0  # The last beam's direction,
    ey: c.Float = 0
    wedge: c.Float = 0  # and how far the ground beside it may be free.
    with cython.nogil:
        for i in range(beams.shape[0]):
            if beams[i, 7]:
                steps: c.Int = cython.cast(
                    c.Int, 1.5 * c.fmax(c.fabs(beams[i, 4]), c.fabs(beams[i, 5])) + 0.7
                )
                for k in range(-steps, steps + 1):
                    x: c.Float = beams[i, 2] + beams[i, 4] * k / max(steps, 1)
                    y: c.Float = beams[i, 3] + beams[i, 5] * k / max(steps, 1)
                    _add(scores, stamps, stamp, x, y, HIT)
        for i in range(beams.shape[0]):
            dx: c.Float = beams[i, 2] - beams[i, 0]
            dy: c.Float = beams[i, 3] - beams[i, 1]
            length: c.Float = c.sqrt(dx * dx + dy * dy) + 1e-9
            dx, dy = dx / length, dy / length
            each: c.Float = 1 / c.fmax(c.fmax(c.fabs(dx), c.fabs(dy)), 0.5)
            gone: c.Float = 0
            while gone < beams[i, 6]:
                _add(scores, stamps, stamp, beams[i, 0] + gone * dx, beams[i, 1] + gone * dy, PASS)
                gone += each
            wears: c.Int = 0 if beams[i, 6] else stamp
            gone = _glance(scores, stamps, wears, beams[i, 0], beams[i, 1], dx, dy, gone, length)
            if wedge > 0:
                wedge = c.fmin(wedge, gone)
                ex, ey = ex - dx, ey - dy
                spread: c.Float = c.sqrt(ex * ex + ey * ey) + 1e-9
                steps = cython.cast(c.Int, 1.4 * spread * wedge) + 1
                for k in range(1, steps):
                    x, y = dx + ex * k / steps, dy + ey * k / steps
                    _glance(scores, stamps, 0, beams[i, 0], beams[i, 1], x, y, 0.6 / spread, wedge)
            ex, ey, wedge = dx, dy, c.fmin(beams[i, 8], gone)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(
    scores: c.Cells, stamps: c.Cells, stamp: c.Int, x: c.Float, y: c.Float, change: c.Int
) -> c.Void:
    row: c.Int = cython.cast(c.Int, y)
    column: c.Int = cython.cast(c.Int, x)
    if stamps[row, column] != stamp:
        score: c.Int = min(max(scores[row, column] + change, LOWEST), HIGHEST)
        scores[row, column], stamps[row, column] = score if score else GLANCE, stamp


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _glance(
    scores: c.Cells,
    stamps: c.Cells,
    stamp: c.Int,
    x: c.Float,
    y: c.Float,
    dx: c.Float,
    dy: c.Float,
    gone: c.Float,
    end: c.Float,
) -> c.Float:
    """Make floor of the unknown cells along a line, as far as its `end` or the first wall.

    Returns how far that is. With a `stamp` the line is a silent beam, which counts for more.
    """
    row: c.Int = cython.cast(c.Int, y + c.fmin(gone, end) * dy)
    column: c.Int = cython.cast(c.Int, x + c.fmin(gone, end) * dx)
    while gone < end:
        last_row: c.Int = row
        last_column: c.Int = column
        row, column = cython.cast(c.Int, y + gone * dy), cython.cast(c.Int, x + gone * dx)
        score: c.Int = scores[row, column]
        if stamp and -HIT <= score <= HIT:
            _add(scores, stamps, stamp, x + gone * dx, y + gone * dy, SILENCE)
        if score > 0 or min(scores[last_row, column], scores[row, last_column]) > 0:
            break  # at a wall, or between two of its cells that meet at a corner
        if not scores[row, column]:
            scores[row, column] = GLANCE
        gone += 0.7
    return gone
