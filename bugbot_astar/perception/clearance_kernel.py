"""The exact distance between a body of any shape, at any pose, and a set of points.

The points are kept in a uniform grid of buckets, so that a query reads only those nearby.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c

MOST_BUCKETS = 64
"""The most buckets along each axis."""


@cython.final
@cython.cclass
class Clearance:
    """Measures gaps from a body to `points`. The body has `corners`, or else is a disc of `radius`.

    Lengths are metres. Gaps of up to `reach` are the quickest to find.
    """

    def __init__(self, points: c.Points, corners: c.Points, radius: float, reach: float) -> None:
        self.corners, self.radius = corners, radius
        self.outer_radius = self.front = self.left = radius
        self.back = self.right = -radius
        index: c.Int
        for index in range(corners.shape[0]):
            x: c.Float = corners[index, 0]
            y: c.Float = corners[index, 1]
            self.outer_radius = c.fmax(self.outer_radius, c.sqrt(x * x + y * y))
            self.back, self.front = c.fmin(self.back, x), c.fmax(self.front, x)
            self.right, self.left = c.fmin(self.right, y), c.fmax(self.left, y)
        self.nearest = -1
        self._sort(points, reach)

    def _sort(self, points: c.Points, reach: float) -> None:
        count: c.Int = points.shape[0]
        index: c.Int
        last_x: c.Float = points[0, 0] if count else 0
        last_y: c.Float = points[0, 1] if count else 0
        self.first_x, self.first_y = last_x, last_y
        for index in range(count):
            self.first_x = c.fmin(self.first_x, points[index, 0])
            self.first_y = c.fmin(self.first_y, points[index, 1])
            last_x, last_y = c.fmax(last_x, points[index, 0]), c.fmax(last_y, points[index, 1])
        width: c.Float = last_x - self.first_x
        height: c.Float = last_y - self.first_y
        self.bucket_size = max(
            (self.outer_radius + reach) / 2, width / MOST_BUCKETS, height / MOST_BUCKETS, 1e-3
        )
        self.columns = int(width / self.bucket_size) + 1
        self.rows = int(height / self.bucket_size) + 1

        starts: c.Ints = np.zeros(self.rows * self.columns + 1, np.intc)
        buckets: c.Ints = np.empty(count, np.intc)
        for index in range(count):
            row: c.Int = self._bucket(points[index, 1] - self.first_y, self.rows)
            column: c.Int = self._bucket(points[index, 0] - self.first_x, self.columns)
            buckets[index] = row * self.columns + column
            starts[buckets[index]] += 1
        for index in range(1, starts.shape[0]):
            starts[index] += starts[index - 1]
        self.points, self.originals = np.empty((count, 2)), np.empty(count, np.intc)
        for index in range(count):
            starts[buckets[index]] -= 1
            slot: c.Int = starts[buckets[index]]
            self.points[slot, 0], self.points[slot, 1] = points[index, 0], points[index, 1]
            self.originals[slot] = index
        self.bucket_starts, self.allowances = starts, np.zeros(count)

    def excuse(self, x: c.Float, y: c.Float, yaw: c.Float, margin: c.Float) -> None:
        """Count each point that is within `margin` of the body at this pose as just that far.

        A body that is too near something may then move in any way that brings it no nearer.
        """
        cos: c.Float = c.cos(yaw)
        sin: c.Float = c.sin(yaw)
        slot: c.Int
        for slot in range(self.points.shape[0]):
            dx: c.Float = self.points[slot, 0] - x
            dy: c.Float = self.points[slot, 1] - y
            if dx * dx + dy * dy < (self.outer_radius + margin) * (self.outer_radius + margin):
                gap: c.Float = self.gap_to(cos * dx + sin * dy, cos * dy - sin * dx)
                self.allowances[slot] = c.fmax(margin - gap + 1e-9, 0)

    def at(self, x: c.Float, y: c.Float, yaw: c.Float, limit: c.Float) -> float:
        """The least gap at a pose, but at most `limit`, for callers that are not compiled."""
        return self.gap(x, y, yaw, limit)

    @cython.cfunc
    @cython.exceptval(-1)
    def is_within(self, x: c.Float, y: c.Float, limit: c.Float) -> c.Bool:
        """Whether any of the points is less than `limit` from (x, y), whatever the body."""
        first_column: c.Int = self._bucket(x - limit - self.first_x, self.columns)
        last_column: c.Int = self._bucket(x + limit - self.first_x, self.columns)
        first_row: c.Int = self._bucket(y - limit - self.first_y, self.rows)
        row: c.Int
        slot: c.Int
        for row in range(first_row, self._bucket(y + limit - self.first_y, self.rows) + 1):
            first: c.Int = self.bucket_starts[row * self.columns + first_column]
            for slot in range(first, self.bucket_starts[row * self.columns + last_column + 1]):
                dx: c.Float = self.points[slot, 0] - x
                dy: c.Float = self.points[slot, 1] - y
                if dx * dx + dy * dy < limit * limit:
                    return True
        return False

    @cython.cfunc
    @cython.exceptval(-1)
    def gap(self, x: c.Float, y: c.Float, yaw: c.Float, limit: c.Float) -> c.Float:
        """The least gap at a pose, but at most `limit`. `nearest` becomes that point's index."""
        around: c.Float = self.outer_radius + limit
        first_column: c.Int = self._bucket(x - around - self.first_x, self.columns)
        last_column: c.Int = self._bucket(x + around - self.first_x, self.columns)
        first_row: c.Int = self._bucket(y - around - self.first_y, self.rows)
        last_row: c.Int = self._bucket(y + around - self.first_y, self.rows)
        cos: c.Float = c.cos(yaw) if self.corners.shape[0] else 1
        sin: c.Float = c.sin(yaw) if self.corners.shape[0] else 0
        least: c.Float = limit
        row: c.Int
        slot: c.Int
        for row in range(first_row, last_row + 1):
            first: c.Int = self.bucket_starts[row * self.columns + first_column]
            for slot in range(first, self.bucket_starts[row * self.columns + last_column + 1]):
                dx: c.Float = self.points[slot, 0] - x
                dy: c.Float = self.points[slot, 1] - y
                if dx * dx + dy * dy >= around * around:
                    continue
                ahead: c.Float = cos * dx + sin * dy
                aside: c.Float = cos * dy - sin * dx
                if max(ahead - self.front, self.back - ahead) >= least:
                    continue
                if max(aside - self.left, self.right - aside) >= least:
                    continue
                gap: c.Float = self.gap_to(ahead, aside) + self.allowances[slot]
                if gap < least:
                    least, self.nearest = gap, cython.cast(c.Int, self.originals[slot])
                    around = self.outer_radius + least
        return least

    @cython.cfunc
    @cython.exceptval(-1)
    def gap_to(self, ahead: c.Float, aside: c.Float) -> c.Float:
        """The distance from the body's edge to a point in its frame, which is negative inside."""
        count: c.Int = self.corners.shape[0]
        if not count:
            return c.sqrt(ahead * ahead + aside * aside) - self.radius
        least: c.Float = 1e300
        is_inside: c.Bool = False
        before: c.Int = count - 1
        corner: c.Int
        for corner in range(count):
            dx: c.Float = ahead - self.corners[before, 0]
            dy: c.Float = aside - self.corners[before, 1]
            side_x: c.Float = self.corners[corner, 0] - self.corners[before, 0]
            side_y: c.Float = self.corners[corner, 1] - self.corners[before, 1]
            if (dy >= 0) != (dy >= side_y) and (side_x * dy > side_y * dx) == (side_y > 0):
                is_inside = not is_inside  # a ray towards +x crosses this side
            share: c.Float = (dx * side_x + dy * side_y) / (side_x * side_x + side_y * side_y)
            share = min(max(share, 0.0), 1.0)
            dx, dy = dx - share * side_x, dy - share * side_y
            least, before = min(least, dx * dx + dy * dy), corner
        return -c.sqrt(least) if is_inside else c.sqrt(least)

    @cython.cfunc
    @cython.exceptval(-1)
    def _bucket(self, offset: c.Float, count: c.Int) -> c.Int:
        return cython.cast(c.Int, c.fmin(c.fmax(offset / self.bucket_size, 0), count - 1))
