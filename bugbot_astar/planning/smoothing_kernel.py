"""Path smoothing by string pulling: from a route of cells to a few straight legs.

A shortcut is taken only if it has line of sight and costs no more. Lengths and points are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.sight_kernel as sights

INFINITY = cython.declare(c.Float, math.inf)
NO_LIMIT = cython.declare(c.Float, 1e300)
# A shortcut along the route itself costs the same as the route, give or take rounding.
SHORTCUT_ROUNDING = cython.declare(c.Float, 1 + 1e-12)
# Sliding a corner stops at this precision: some cells, plus a share of the leg that leads to it.
# With a soft cost a leg slides until it is no cheaper, and the last of that gains nothing.
HARD_PRECISION = (0.5, 0.02)
SOFT_PRECISION = (3.0, 0.2)
# Exact halves would put legs on the lines between cells, where the cost is ambiguous.
SLIDE_FACTOR = cython.declare(c.Float, 0.499)
X = cython.declare(c.Int, 0)
Y = cython.declare(c.Int, 1)
COST_SO_FAR = cython.declare(c.Int, 2)


@cython.final
@cython.cclass
class PathSmoother:
    """Works in place on `path`, whose rows are x, y and the cost from the first point to there."""

    sight: sights.LineOfSight
    path: c.Points
    smooth: c.Bool
    placement: c.Floats
    slide_cells: c.Float
    slide_share: c.Float

    def __init__(self, sight: sights.LineOfSight, smooth: bool, placement: object) -> None:
        """`placement` is the grid's, and puts the finished path in the world."""
        self.sight, self.smooth = sight, smooth
        self.placement = np.array(placement)
        self.path = np.empty((256, 3))
        self.slide_cells, self.slide_share = (
            SOFT_PRECISION if sight.has_soft_cost else HARD_PRECISION
        )

    def to_path(
        self,
        start: c.Anything,
        first: c.Anything,
        cells: c.IntPairs,
        last: c.Anything,
        goal: c.Anything,
    ) -> c.Route:
        """Return the corners in metres of the path through `cells`, and its length in cells.

        `first` and `last` are its `Endpoint`s. It begins with `start` and, unless that was moved,
        ends with `goal`: the caller's own numbers, not their round trip through the grid's frame.
        """
        goal_x: c.Float
        goal_y: c.Float
        goal_x, goal_y = last[0]
        if self.path.shape[0] < cells.shape[0] + 2:
            self.path = np.empty((2 * cells.shape[0] + 2, 3))
        path: c.Points = self.path
        path[0, X], path[0, Y] = first[0]
        count: c.Int = 1
        index: c.Int
        with cython.nogil:
            for index in range(cells.shape[0]):
                is_inner: c.Bool = 0 < index < cells.shape[0] - 1
                if not (is_inner and graphs.is_midway(cython.address(cells[index - 1, 0]))):
                    count = _append_point(self, count, cells[index, 1] + 0.5, cells[index, 0] + 0.5)
            count = _append_point(self, count, goal_x, goal_y)
            count = max(count, 2)
            path[count - 1, X], path[count - 1, Y] = goal_x, goal_y
            if self.smooth and count > 2:
                count = _pull_both_ways(self, count)

        result = np.empty((count, 2))
        points: c.Points = result
        length: c.Float = 0.0
        x: c.Float = self.placement[0]
        y: c.Float = self.placement[1]
        cos: c.Float = self.placement[2]
        sin: c.Float = self.placement[3]
        for index in range(count):
            points[index, X] = x + cos * path[index, X] - sin * path[index, Y]
            points[index, Y] = y + sin * path[index, X] + cos * path[index, Y]
            if index:
                length += _distance_from_point(self, index - 1, path[index, X], path[index, Y])
        points[0, X], points[0, Y] = start[0], start[1]
        if not last[2]:
            points[count - 1, X], points[count - 1, Y] = goal[0], goal[1]
        return result, length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _append_point(smoother: PathSmoother, count: c.Int, x: c.Float, y: c.Float) -> c.Int:
    """Add a point, unless the path is there already. Returns the new count."""
    smoother.path[count, X], smoother.path[count, Y] = x, y
    return count + (_distance_from_point(smoother, count - 1, x, y) > 1e-7)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance_from_point(smoother: PathSmoother, index: c.Int, x: c.Float, y: c.Float) -> c.Float:
    x, y = x - smoother.path[index, X], y - smoother.path[index, Y]
    return c.sqrt(x * x + y * y)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _cost_from_point(
    smoother: PathSmoother, index: c.Int, x: c.Float, y: c.Float, budget: c.Float
) -> c.Float:
    """Return `LineOfSight.cost` from a point of the path to (x, y)."""
    return smoother.sight.cost(smoother.path[index, X], smoother.path[index, Y], x, y, budget)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _cost_between(smoother: PathSmoother, one: c.Int, other: c.Int, budget: c.Float) -> c.Float:
    return _cost_from_point(smoother, one, smoother.path[other, X], smoother.path[other, Y], budget)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _pull_both_ways(smoother: PathSmoother, count: c.Int) -> c.Int:
    """Pull the path taut from each end in turn. Returns the new count."""
    end: c.Int = count - 1
    index: c.Int
    # An end leg that backs away from a wall is not clear, and stays as it is.
    keep_first: c.Int = 0
    keep_last: c.Int = 0
    smoother.path[0, COST_SO_FAR] = 0
    for index in range(end):
        is_end: c.Bool = index == 0 or index == end - 1
        leg: c.Float = _cost_between(smoother, index, index + 1, NO_LIMIT if is_end else INFINITY)
        if leg == INFINITY:
            keep_first, keep_last = keep_first | (index == 0), index > 0
            leg = _cost_between(smoother, index, index + 1, INFINITY)
        smoother.path[index + 1, COST_SO_FAR] = smoother.path[index, COST_SO_FAR] + leg
    budget: c.Float = smoother.path[end, COST_SO_FAR] * SHORTCUT_ROUNDING
    if _cost_between(smoother, 0, end, budget) < INFINITY:
        _copy_point(smoother, end, 1)
        return 2
    for _ in range(2):
        last: c.Int = _pull_string(smoother, keep_first, end - keep_last)
        _copy_point(smoother, end if keep_last else last, last + keep_last)
        end = last + keep_last
        _reverse_path(smoother, end)
        keep_first, keep_last = keep_last, keep_first
    return end + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _pull_string(smoother: PathSmoother, first: c.Int, last: c.Int) -> c.Int:
    """Replace points first..last by legs that each reach as far along them as is clear and no
    dearer. Returns the new index of the last point.
    """
    corner: c.Int = first  # the newest point of the result, which overwrites points passed
    passed: c.Int = first  # the corner lies on the old leg from this point to the next
    saved: c.Float = 0.0  # how much less the result has cost up to the corner
    while passed < last:
        spent: c.Float = smoother.path[corner, COST_SO_FAR] + saved
        # Gallop, then bisect, for a point in reach whose successor is not.
        good: c.Int = passed + 1
        bad: c.Int = last + 1
        cost: c.Float = smoother.path[good, COST_SO_FAR] - spent
        stride: c.Int = 1
        while good + 1 < bad:
            probe: c.Int = min(good + stride, last) if bad > last else (good + bad) // 2
            stride *= 2
            budget: c.Float = smoother.path[probe, COST_SO_FAR] * SHORTCUT_ROUNDING - spent
            shortcut: c.Float = _cost_between(smoother, corner, probe, budget)
            if shortcut < INFINITY:
                good, cost = probe, shortcut
            else:
                bad = probe

        # Slide on along the next leg, halving the step.
        x: c.Float = smoother.path[good, X]
        y: c.Float = smoother.path[good, Y]
        reached: c.Float = smoother.path[good, COST_SO_FAR]
        if good < last:
            dx: c.Float = smoother.path[bad, X] - x
            dy: c.Float = smoother.path[bad, Y] - y
            precision: c.Float = smoother.slide_cells + smoother.slide_share * _distance_from_point(
                smoother, corner, x, y
            )
            while c.fabs(dx) + c.fabs(dy) > 2 * precision:
                dx, dy = dx * SLIDE_FACTOR, dy * SLIDE_FACTOR
                further: c.Float = reached + smoother.sight.cost(x, y, x + dx, y + dy, INFINITY)
                shortcut = _cost_from_point(smoother, corner, x + dx, y + dy, further - spent)
                if shortcut < INFINITY:
                    x, y, reached, cost = x + dx, y + dy, further, shortcut

        corner, passed = corner + 1, good
        smoother.path[corner, X], smoother.path[corner, Y] = x, y
        smoother.path[corner, COST_SO_FAR] = smoother.path[corner - 1, COST_SO_FAR] + cost
        saved = reached - smoother.path[corner, COST_SO_FAR]
    return corner


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _copy_point(smoother: PathSmoother, source: c.Int, target: c.Int) -> c.Void:
    field: c.Int
    for field in range(3):
        smoother.path[target, field] = smoother.path[source, field]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _reverse_path(smoother: PathSmoother, end: c.Int) -> c.Void:
    total: c.Float = smoother.path[end, COST_SO_FAR]
    index: c.Int
    field: c.Int
    for index in range(end + 1):
        smoother.path[index, COST_SO_FAR] = total - smoother.path[index, COST_SO_FAR]
    for index in range((end + 1) // 2):
        for field in range(3):
            held: c.Float = smoother.path[index, field]
            smoother.path[index, field] = smoother.path[end - index, field]
            smoother.path[end - index, field] = held
