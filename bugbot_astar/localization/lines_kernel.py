"""The straight line through some neighbouring echoes, by total least squares.

The localizer and the mapper both take their surfaces from it.
"""

import cython

import bugbot_astar.native.types as c


@cython.final
@cython.cclass
class LineFit:
    """The last line that was fitted."""

    def __init__(self) -> None:
        self.count: c.Float = 0
        # From the echo that it was fitted round, to the middle of them all.
        self.x: c.Float = 0
        self.y: c.Float = 0
        # Its unit normal, to either side.
        self.nx: c.Float = 0
        self.ny: c.Float = 0
        # The echoes' variances along it and across it: their sum, and their difference.
        self.total: c.Float = 0
        self.gap: c.Float = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def fit(self, points: c.Points, middle: c.Int, window: c.Int, radius: c.Float) -> c.Int:
        """Fit the points within `radius` of one, among the `window` rows on either side of it."""
        count: c.Float = 0
        x: c.Float = 0
        y: c.Float = 0
        xx: c.Float = 0
        xy: c.Float = 0
        yy: c.Float = 0
        i: c.Int
        for i in range(max(middle - window, 0), min(middle + window + 1, points.shape[0])):
            u: c.Float = points[i, 0] - points[middle, 0]
            v: c.Float = points[i, 1] - points[middle, 1]
            if u * u + v * v < radius * radius:
                count, x, y = count + 1, x + u, y + v
                xx, xy, yy = xx + u * u, xy + u * v, yy + v * v
        x, y = x / count, y / count
        xx, xy, yy = xx / count - x * x, xy / count - x * y, yy / count - y * y
        self.count, self.x, self.y, self.total = count, x, y, xx + yy
        self.gap = c.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy) + 1e-30
        self.nx = c.sqrt(c.fmax(1 - (xx - yy) / self.gap, 0) / 2)
        self.ny = c.sqrt(c.fmax(1 - self.nx * self.nx, 0)) * (-1 if xy > 0 else 1)
        return 0
