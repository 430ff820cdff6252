"""Line of sight for a disc: what a straight segment costs, and whether it clears every obstacle.

It visits every cell that the segment crosses (a supercover traversal), and measures exact distances
only near obstacles.

Lengths and points are in cells, with (0, 0) at the outer corner of the map's first cell.
"""

import math

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.maps import grid
from bugbot_astar.search.grid import layout

OBSTACLE = cython.declare(c.Byte, layout.OBSTACLE)
EPSILON = cython.declare(c.Float, grid.EPSILON)
INFINITY = cython.declare(c.Float, math.inf)


@cython.final
@cython.cclass
class LineOfSight:
    """Checks straight segments, or legs, on `graph` for a robot of `radius` cells.

    Every point of a cell below `first_near_level` is known to be clear, so distances are measured
    only along the stretches of a leg that cross the others.
    """

    def __init__(self, graph: graphs.GridGraph, radius: float, first_near_level: int) -> None:
        self.graph = graph
        # Even a robot of no size may not touch an obstacle.
        self.radius = max(radius - EPSILON, EPSILON)
        self.first_near_level = first_near_level
        self.has_soft_cost = graph.weights[self.first_near_level] > 1

    def is_clear(self, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float) -> bool:
        """Whether every point of the leg keeps the radius from every obstacle."""
        return self.cost(ax, ay, bx, by, 1e300) < INFINITY

    def weighted_length(self, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float) -> float:
        """Return the leg's cost-weighted length, whether it is clear or not."""
        return self.cost(ax, ay, bx, by, INFINITY)

    def path_cost(self, points: c.Points, if_clear: c.Bool = False) -> float:
        """Return the cost-weighted length of rows that begin with x and y.

        With `if_clear`, it is infinite unless the path is clear. One point is a leg of no length.
        """
        total: c.Float = 0.0
        budget: c.Float = 1e300 if if_clear else INFINITY
        index: c.Int
        for index in range(min(max(points.shape[0] - 1, 0), 1), points.shape[0]):
            before: c.Int = max(index - 1, 0)
            total += self.cost(
                points[before, 0], points[before, 1], points[index, 0], points[index, 1], budget
            )
            if total == INFINITY:
                break
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def cost(self, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float, budget: c.Float) -> c.Float:
        """The leg's cost-weighted length, or infinity if it is over `budget` or not clear.

        An infinite budget only weighs the leg. A leg that leaves the map always costs infinity.
        """
        if not (_within_border(self.graph, ax, ay) and _within_border(self.graph, bx, by)):
            return INFINITY
        # Walk along the longer axis, u. In each unit of u the leg crosses one or two cells.
        steep: c.Bool = c.fabs(by - ay) > c.fabs(bx - ax)
        u_stride: c.Int = self.graph.stride if steep else 1
        v_stride: c.Int = self.graph.stride + 1 - u_stride
        au: c.Float = 1 + (ay if steep else ax)  # the 1 is the border
        bu: c.Float = 1 + (by if steep else bx)
        av: c.Float = 1 + (ax if steep else ay)
        bv: c.Float = 1 + (bx if steep else by)
        first_u: c.Float = c.fmin(au, bu)
        last_u: c.Float = c.fmax(au, bu)
        first_v: c.Float = av if au < bu else bv
        span: c.Float = c.fmax(last_u - first_u, 1e-12)
        slope: c.Float = (bv - av if au < bu else av - bv) / span
        if c.fabs(slope) * span < EPSILON:
            first_v, slope = first_v + EPSILON, 0.0  # a leg on a boundary is in the higher cells
        stretch: c.Float = c.sqrt(1 + slope * slope)
        allowance: c.Float = budget / stretch
        weighted: c.Float = last_u - first_u
        run: c.Float = 1 / slope if slope else 0.0
        near_since: c.Float = -1.0
        # Clearance matters from this level up, and at any level once a near stretch has begun.
        watched_level: c.Int = self.first_near_level if budget < INFINITY else OBSTACLE + 1
        leave: c.Float = first_u
        out_of: c.Int = cython.cast(c.Int, first_v)
        u_blocks: c.Int = self.graph.blocks_across if steep else 1
        v_blocks: c.Int = 1 if steep else self.graph.blocks_across
        last_lane: c.Int = cython.cast(c.Int, last_u)
        lane: c.Int = cython.cast(c.Int, first_u) - 1
        while lane < last_lane:
            lane += 1
            while lane & 7 == 0 and near_since < 0 and lane + 8 <= last_lane:
                # Cross eight lanes at once, if the one or two blocks on the way are plain floor.
                beyond: c.Int = cython.cast(c.Int, first_v + slope * (lane + 8.0 - first_u))
                beyond = min(max(beyond, out_of - 8), out_of + 8)
                block: c.Int = (lane >> 3) * u_blocks
                if (
                    self.graph.blocks[block + (out_of >> 3) * v_blocks]
                    | self.graph.blocks[block + (beyond >> 3) * v_blocks]
                ):
                    break
                lane, leave, out_of = lane + 8, lane + 8.0, beyond
            enter: c.Float = leave
            into: c.Int = out_of
            leave = c.fmin(lane + 1.0, last_u)
            out_of = cython.cast(c.Int, first_v + slope * (leave - first_u))
            out_of = min(max(out_of, into - 1), into + 1)  # rounding must not skip a cell
            first_cell: c.Int = lane * u_stride + into * v_stride
            second_cell: c.Int = lane * u_stride + out_of * v_stride
            one: c.Int = self.graph.levels[first_cell]
            other: c.Int = self.graph.levels[second_cell]
            first_rate: c.Float = self.graph.weights[one]
            second_rate: c.Float = self.graph.weights[other]
            if self.graph.has_terrain:
                first_rate, second_rate = self.graph.rate(first_cell), self.graph.rate(second_cell)
            # If the two cells are one, where it crosses between them makes no difference.
            crossing: c.Float = first_u + (max(into, out_of) - first_v) * run
            change: c.Float = (second_rate - first_rate) * (leave - crossing)
            weighted += (first_rate - 1) * (leave - enter) + change
            if weighted > allowance:
                return INFINITY
            if max(one, other) < watched_level:
                continue
            if max(one, other) == OBSTACLE:
                return INFINITY
            near: c.Bool = max(one, other) >= self.first_near_level
            if near_since < 0:
                near_since, watched_level = enter, 0
            if not near or leave == last_u:
                begin: c.Float = c.fabs(near_since - au) / span
                end: c.Float = c.fabs(leave - au) / span
                dx: c.Float = bx - ax
                dy: c.Float = by - ay
                least: c.Float = _obstacle_distance(
                    self.graph,
                    ax + begin * dx,
                    ay + begin * dy,
                    ax + end * dx,
                    ay + end * dy,
                    self.radius,
                    self.radius,
                )
                if least < self.radius:
                    return INFINITY
                near_since, watched_level = -1.0, self.first_near_level
        return weighted * stretch if weighted <= allowance else INFINITY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _within_border(graph: graphs.GridGraph, x: c.Float, y: c.Float) -> c.Bool:
    return -0.5 < x < graph.columns + 0.5 and -0.5 < y < graph.rows + 0.5


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _obstacle_distance(
    graph: graphs.GridGraph,
    ax: c.Float,
    ay: c.Float,
    bx: c.Float,
    by: c.Float,
    reach: c.Float,
    alarm: c.Float,
) -> c.Float:
    """Return the distance from a leg to the nearest obstacle, at most `reach`.

    It returns early with the first distance that is under `alarm`.
    """
    if by < ay:
        ax, ay, bx, by = bx, by, ax, ay
    least: c.Float = reach
    slope: c.Float = (bx - ax) / max(by - ay, 1e-12)
    row: c.Int
    column: c.Int
    rows: c.Int = graph.rows
    columns: c.Int = graph.columns
    for row in range(_bordered_index(ay - reach, rows), _bordered_index(by + reach, rows) + 1):
        # The part of the leg that is within reach of this row.
        low: c.Float = ax + slope * (row - 1 - reach - ay) if row - 1 - reach > ay else ax
        high: c.Float = bx - slope * (by - row - reach) if row + reach < by else bx
        for column in range(
            _bordered_index(min(low, high) - reach, columns),
            _bordered_index(max(low, high) + reach, columns) + 1,
        ):
            if graph.levels[row * graph.stride + column] == OBSTACLE:
                least = min(least, gap(ax, ay, bx, by, column - 0.5, row - 0.5))
                if least < alarm:
                    return least
    return least


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bordered_index(coordinate: c.Float, count: c.Int) -> c.Int:
    """The row or column, counting the border, that holds a coordinate or is nearest to it."""
    return cython.cast(c.Int, min(max(coordinate + 1, 0.0), count + 1.0))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def gap(ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float, x: c.Float, y: c.Float) -> c.Float:
    """The distance from a leg, which may be a point, to the cell whose centre is (x, y)."""
    ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
    dx: c.Float = bx - ax
    dy: c.Float = by - ay
    side: c.Float = ax * dy - ay * dx
    if (
        2 * c.fabs(side) <= c.fabs(dx) + c.fabs(dy)
        and c.fabs(ax + bx) <= 1 + c.fabs(dx)
        and c.fabs(ay + by) <= 1 + c.fabs(dy)
    ):
        return 0.0  # no axis separates them
    # The nearest point is an end of the leg, or lies opposite the corner that faces the leg.
    corner_x: c.Float = 0.5 if side * dy > 0 else -0.5
    corner_y: c.Float = -0.5 if side * dx > 0 else 0.5
    along: c.Float = ((corner_x - ax) * dx + (corner_y - ay) * dy) / max(dx * dx + dy * dy, 1e-24)
    along = min(max(along, 0.0), 1.0)
    opposite: c.Float = _squared_cell_distance(ax + along * dx, ay + along * dy)
    return c.sqrt(min(_squared_cell_distance(ax, ay), _squared_cell_distance(bx, by), opposite))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _squared_cell_distance(x: c.Float, y: c.Float) -> c.Float:
    """Return the squared distance from a point to the cell that is centred on the origin."""
    x, y = max(c.fabs(x) - 0.5, 0.0), max(c.fabs(y) - 0.5, 0.0)
    return x * x + y * y
