"""Continuous collision checking: a polygon's clearance from the grid's obstacles as it moves.

Lengths and points are in cells, as in `sight_kernel`, and angles in radians from the grid's x axis.
A moving body first meets a square with one of its own corners, or on one of the square's. So it is
enough to follow its corners over the map, and the obstacles' corners over the body. For a straight
run their tracks are straight, and the answer is exact; a turn is cut into chords.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.sight_kernel as sights
from bugbot_astar.search.grid import layout
from bugbot_astar.search.lattice import manoeuvres

OBSTACLE = cython.declare(c.Byte, layout.OBSTACLE)
TAU = cython.declare(c.Float, math.tau)
CHORD_ERROR = cython.declare(c.Float, manoeuvres.CHORD_ERROR)
CELL_HALF_DIAGONAL = cython.declare(c.Float, math.sqrt(0.5))
PIECE_LENGTH = cython.declare(c.Float, 8.0)
"""A run is measured in pieces of this length, each against the squares that are near it."""
EVERY_CORNER = cython.declare(c.Int, 15)
# The columns of `sides` and `poses`.
X = cython.declare(c.Int, 0)
Y = cython.declare(c.Int, 1)
COS_COLUMN = cython.declare(c.Int, 2)
SIN_COLUMN = cython.declare(c.Int, 3)
LENGTH_COLUMN = cython.declare(c.Int, 4)


@cython.final
@cython.cclass
class SweptFootprint:
    """Measures the clearance on `graph` of a body with these anticlockwise `corners`.

    In a cell below `first_near_level` the body is known to keep its padding at any heading, so
    nothing is measured there. Plans keep `min_clearance`, which is slightly more than the padding.
    """

    def __init__(
        self, graph: graphs.GridGraph, corners: Any, padding: float, first_near_level: int
    ) -> None:
        self.graph, self.first_near_level = graph, first_near_level
        self.min_clearance = padding + 3 * CHORD_ERROR
        self.radius = np.hypot(*corners.T).max()
        self.back, self.right = corners.min(axis=0)
        self.front, self.left = corners.max(axis=0)
        steps = np.roll(corners, -1, axis=0) - corners
        lengths = np.hypot(*steps.T)[:, None]
        self.sides: c.Points = np.hstack((corners, steps / lengths, lengths))
        self.tracks: c.Points = np.empty((len(corners), 4))
        self.poses = [[0.0] * 4] * 2

    def clearance_at(self, x: c.Float, y: c.Float, yaw: c.Float, limit: c.Float) -> float:
        """Return the clearance in a pose, at most `limit`; 0 on an obstacle or off the map."""
        return self.pose_clearance(x, y, yaw, limit)

    def motion_is_clear(
        self,
        ax: c.Float,
        ay: c.Float,
        a_yaw: c.Float,
        bx: c.Float,
        by: c.Float,
        b_yaw: c.Float,
        least: c.Float,
    ) -> bool:
        """Whether a linear motion, from a pose that is clear, keeps the clearance `least`."""
        return self.motion_clearance(ax, ay, a_yaw, bx, by, b_yaw, least, least) >= least

    def swept_cells(self, a_yaw: c.Float, bx: c.Float, by: c.Float, b_yaw: c.Float) -> Any:
        """Return the (x, y) of the cells that a motion from the centre of cell (0, 0) needs free.

        Those that its first pose already needs are left out.
        """
        limit: c.Float = self.min_clearance + 2 * CHORD_ERROR
        reach: c.Int = math.ceil(self.radius + limit + max(c.fabs(bx), c.fabs(by)))
        result = np.zeros((2 * reach + 1, 2 * reach + 1))
        pieces_near: c.Points = result
        count: c.Int = _piece_count(self, bx, by, b_yaw - a_yaw, limit)
        piece: c.Int
        x: c.Int
        y: c.Int
        _place_body(self, 1, 0, 0, a_yaw)
        for piece in range(count + 1):
            share: c.Float = cython.cast(c.Float, piece) / count
            _next_piece(self, share * bx, share * by, a_yaw + share * (b_yaw - a_yaw))
            for y in range(-reach, reach + 1):
                for x in range(-reach, reach + 1):
                    if piece == 0:
                        pieces_near[y + reach, x + reach] -= (
                            _body_square_distance(self, x, y, limit) < self.min_clearance
                        )
                    elif pieces_near[y + reach, x + reach] == 0 and _may_meet(self, x, y, limit):
                        gap: c.Float = _swept_square_distance(self, x, y, EVERY_CORNER, limit)
                        pieces_near[y + reach, x + reach] = gap < self.min_clearance
        return np.argwhere(result.T > 0) - reach

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def pose_clearance(self, x: c.Float, y: c.Float, yaw: c.Float, limit: c.Float) -> c.Float:
        """This is `clearance_at` for other kernels, which call it without the GIL."""
        if not _inside_map(self.graph, x, y):
            return 0.0
        if _any_heading_fits(self, x, y, x, y):
            return limit
        _place_body(self, 1, x, y, yaw)
        _next_piece(self, x, y, yaw)
        return _piece_clearance(self, limit, 0.0, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def motion_clearance(
        self,
        ax: c.Float,
        ay: c.Float,
        a_yaw: c.Float,
        bx: c.Float,
        by: c.Float,
        b_yaw: c.Float,
        limit: c.Float,
        alarm: c.Float,
    ) -> c.Float:
        """Return the least clearance, at most `limit`, of a linear motion from a pose that is
        clear.

        It returns early with the first clearance that is under `alarm`.
        """
        if not (_inside_map(self.graph, ax, ay) and _inside_map(self.graph, bx, by)):
            return 0.0
        if ax == bx and ay == by and _any_heading_fits(self, ax, ay, ax, ay):
            return limit
        dx: c.Float = bx - ax
        dy: c.Float = by - ay
        turn: c.Float = b_yaw - a_yaw
        count: c.Int = _piece_count(self, dx, dy, turn, limit)
        placed: c.Int = -1
        piece: c.Int
        dx, dy, turn = dx / count, dy / count, turn / count
        for piece in range(count):
            x: c.Float = ax + piece * dx
            y: c.Float = ay + piece * dy
            if _any_heading_fits(self, x, y, x + dx, y + dy):
                continue
            if placed != piece:
                _place_body(self, 1, x, y, a_yaw + piece * turn)
            _next_piece(self, x + dx, y + dy, a_yaw + (piece + 1) * turn)
            placed = piece + 1
            limit = _piece_clearance(self, limit, alarm, True)
            if limit < alarm or limit == 0:
                break
        return limit


@cython.cfunc
@cython.nogil
@cython.exceptval(-9)
def principal_angle(angle: c.Float) -> c.Float:
    """The same direction, from -π to π."""
    return angle - TAU * c.floor(angle / TAU + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _inside_map(graph: graphs.GridGraph, x: c.Float, y: c.Float) -> c.Bool:
    return 0 <= x <= graph.columns and 0 <= y <= graph.rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _piece_count(
    sweep: SweptFootprint, dx: c.Float, dy: c.Float, turn: c.Float, limit: c.Float
) -> c.Int:
    """Return how many pieces a motion needs, so that no chord is `CHORD_ERROR` from its arc."""
    length: c.Float = c.sqrt(dx * dx + dy * dy)
    bend: c.Float = c.fabs(turn) * (
        (sweep.radius + limit + 2 * PIECE_LENGTH * (length > 0)) * c.fabs(turn)
    )
    bend += 2 * length * c.fabs(turn)
    return 1 + cython.cast(c.Int, max(length / PIECE_LENGTH, c.sqrt(bend / (8 * CHORD_ERROR))))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _any_heading_fits(
    sweep: SweptFootprint, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float
) -> c.Bool:
    """Whether every heading fits, all over the box that has these corners."""
    highest: c.Byte = 0
    row: c.Int
    cell: c.Int
    left: c.Int = cython.cast(c.Int, min(ax, bx) + 1)
    right: c.Int = cython.cast(c.Int, max(ax, bx) + 2)
    for row in range(cython.cast(c.Int, min(ay, by) + 1), cython.cast(c.Int, max(ay, by) + 2)):
        for cell in range(row * sweep.graph.stride + left, row * sweep.graph.stride + right):
            highest = max(highest, sweep.graph.levels[cell])
    return highest < sweep.first_near_level


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _place_body(sweep: SweptFootprint, end: c.Int, x: c.Float, y: c.Float, yaw: c.Float) -> c.Void:
    """Put the body, and so its corners, at the start (0) or the end (1) of the current piece."""
    cos: c.Float = c.cos(yaw)
    sin: c.Float = c.sin(yaw)
    sweep.poses[end][X], sweep.poses[end][Y] = x, y
    sweep.poses[end][COS_COLUMN], sweep.poses[end][SIN_COLUMN] = cos, sin
    side: c.Int
    for side in range(sweep.sides.shape[0]):
        sweep.tracks[side, 2 * end + X] = (
            x + cos * sweep.sides[side, X] - sin * sweep.sides[side, Y]
        )
        sweep.tracks[side, 2 * end + Y] = (
            y + sin * sweep.sides[side, X] + cos * sweep.sides[side, Y]
        )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_piece(sweep: SweptFootprint, x: c.Float, y: c.Float, yaw: c.Float) -> c.Void:
    """Start the piece that leads from the end of the last one to this pose."""
    index: c.Int
    for index in range(4):
        sweep.poses[0][index] = sweep.poses[1][index]
    for index in range(sweep.sides.shape[0]):
        sweep.tracks[index, X] = sweep.tracks[index, 2 + X]
        sweep.tracks[index, Y] = sweep.tracks[index, 2 + Y]
    _place_body(sweep, 1, x, y, yaw)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _body_x(sweep: SweptFootprint, end: c.Int, x: c.Float, y: c.Float) -> c.Float:
    """Return a point's x in the body's frame, at one end of the piece."""
    x, y = x - sweep.poses[end][X], y - sweep.poses[end][Y]
    return x * sweep.poses[end][COS_COLUMN] + y * sweep.poses[end][SIN_COLUMN]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _body_y(sweep: SweptFootprint, end: c.Int, x: c.Float, y: c.Float) -> c.Float:
    """Return a point's y in the body's frame, at one end of the piece."""
    x, y = x - sweep.poses[end][X], y - sweep.poses[end][Y]
    return y * sweep.poses[end][COS_COLUMN] - x * sweep.poses[end][SIN_COLUMN]


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _piece_clearance(
    sweep: SweptFootprint, least: c.Float, alarm: c.Float, moving: c.Bool
) -> c.Float:
    """Return the current piece's clearance, at most `least`, or the first one under `alarm`."""
    low_x: c.Float = sweep.poses[0][X]
    low_y: c.Float = sweep.poses[0][Y]
    high_x: c.Float = low_x
    high_y: c.Float = low_y
    index: c.Int
    for index in range(sweep.sides.shape[0]):
        low_x = min(low_x, sweep.tracks[index, X], sweep.tracks[index, 2 + X])
        low_y = min(low_y, sweep.tracks[index, Y], sweep.tracks[index, 2 + Y])
        high_x = max(high_x, sweep.tracks[index, X], sweep.tracks[index, 2 + X])
        high_y = max(high_y, sweep.tracks[index, Y], sweep.tracks[index, 2 + Y])
    # These rows and columns count the border.
    stride: c.Int = sweep.graph.stride
    first: c.Int = cython.cast(c.Int, max(low_x - least + 1, 0.0))
    last: c.Int = cython.cast(c.Int, min(high_x + least + 1, stride - 1.0))
    bottom: c.Int = cython.cast(c.Int, min(high_y + least + 1, sweep.graph.rows + 1.0))
    row: c.Int
    column: c.Int
    for row in range(cython.cast(c.Int, max(low_y - least + 1, 0.0)), bottom + 1):
        for column in range(first, last + 1):
            if sweep.graph.levels[row * stride + column] != OBSTACLE:
                continue
            x: c.Float = column - 0.5
            y: c.Float = row - 0.5
            if not _may_meet(sweep, x, y, least):
                continue
            if moving:
                corners: c.Int = _convex_corners(sweep.graph, row * stride + column)
                least = _swept_square_distance(sweep, x, y, corners, least)
            else:
                least = _body_square_distance(sweep, x, y, least)
            if least < alarm or least == 0:
                return least
    return least


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _may_meet(sweep: SweptFootprint, x: c.Float, y: c.Float, within: c.Float) -> c.Bool:
    """False if the square centred here stays further than that from the box round the body."""
    one: c.Float = _body_x(sweep, 0, x, y)
    other: c.Float = _body_x(sweep, 1, x, y)
    along: c.Float = c.fmax(c.fmin(one, other) - sweep.front, sweep.back - c.fmax(one, other))
    one, other = _body_y(sweep, 0, x, y), _body_y(sweep, 1, x, y)
    across: c.Float = c.fmax(c.fmin(one, other) - sweep.left, sweep.right - c.fmax(one, other))
    along, across, within = c.fmax(along, 0.0), c.fmax(across, 0.0), within + CELL_HALF_DIAGONAL
    return along * along + across * across < within * within


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _convex_corners(graph: graphs.GridGraph, cell: c.Int) -> c.Int:
    """A bit for each corner of a square that no neighbour covers: +1 for east, +2 for north."""
    west: c.Int = _is_not_obstacle(graph, cell - 1)
    east: c.Int = _is_not_obstacle(graph, cell + 1)
    sides: c.Int = west | east << 1
    return sides * (
        _is_not_obstacle(graph, cell - graph.stride)
        | _is_not_obstacle(graph, cell + graph.stride) << 2
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_not_obstacle(graph: graphs.GridGraph, cell: c.Int) -> c.Bool:
    return 0 <= cell < graph.levels.shape[0] and graph.levels[cell] != OBSTACLE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _segment_square_distance(
    ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float, x: c.Float, y: c.Float, least: c.Float
) -> c.Float:
    """Return the distance from a segment to the square centred on (x, y), at most `least`."""
    if c.fmax(c.fmin(ax, bx) - x, x - c.fmax(ax, bx)) >= least + 0.5:
        return least
    if c.fmax(c.fmin(ay, by) - y, y - c.fmax(ay, by)) >= least + 0.5:
        return least
    return c.fmin(least, sights.gap(ax, ay, bx, by, x, y))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _body_square_distance(sweep: SweptFootprint, x: c.Float, y: c.Float, least: c.Float) -> c.Float:
    """Return the distance, at most `least`, from the body at the piece's start to a square."""
    inside: c.Bool = False
    before: c.Int = sweep.sides.shape[0] - 1
    side: c.Int
    for side in range(sweep.sides.shape[0]):
        ax: c.Float = sweep.tracks[before, X]
        ay: c.Float = sweep.tracks[before, Y]
        bx: c.Float = sweep.tracks[side, X]
        by: c.Float = sweep.tracks[side, Y]
        least = _segment_square_distance(ax, ay, bx, by, x, y, least)
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
        before = side
    return 0.0 if inside else least


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _swept_square_distance(
    sweep: SweptFootprint, x: c.Float, y: c.Float, corners: c.Int, least: c.Float
) -> c.Float:
    """Return the least distance, at most `least`, from the body to a square during the piece."""
    index: c.Int
    for index in range(sweep.sides.shape[0]):
        ax: c.Float = sweep.tracks[index, X]
        ay: c.Float = sweep.tracks[index, Y]
        least = _segment_square_distance(
            ax, ay, sweep.tracks[index, 2 + X], sweep.tracks[index, 2 + Y], x, y, least
        )
    for index in range(4):
        if corners >> index & 1:
            least = _swept_point_distance(
                sweep, x - 0.5 + (index & 1), y - 0.5 + (index >> 1), least
            )
    return least


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _swept_point_distance(sweep: SweptFootprint, x: c.Float, y: c.Float, least: c.Float) -> c.Float:
    """Return the distance from the body's sides to a point at the piece's ends; 0 if one crosses
    it.
    """
    ax: c.Float = _body_x(sweep, 0, x, y)
    ay: c.Float = _body_y(sweep, 0, x, y)
    dx: c.Float = _body_x(sweep, 1, x, y) - ax
    dy: c.Float = _body_y(sweep, 1, x, y) - ay
    side: c.Int
    for side in range(sweep.sides.shape[0]):
        cos: c.Float = sweep.sides[side, COS_COLUMN]
        sin: c.Float = sweep.sides[side, SIN_COLUMN]
        x, y = ax - sweep.sides[side, X], ay - sweep.sides[side, Y]
        out_first: c.Float = x * sin - y * cos
        out_last: c.Float = out_first + dx * sin - dy * cos
        if c.fmin(out_first, out_last) >= least or c.fmax(out_first, out_last) <= -least:
            continue
        half: c.Float = sweep.sides[side, LENGTH_COLUMN] / 2
        first: c.Float = x * cos + y * sin - half  # along the side, from its middle
        last: c.Float = first + dx * cos + dy * sin
        crosses: c.Bool = (out_first > 0) != (out_last > 0)
        if crosses and c.fabs(first + (last - first) * out_first / (out_first - out_last)) <= half:
            return 0.0
        first, last = c.fmax(c.fabs(first) - half, 0.0), c.fmax(c.fabs(last) - half, 0.0)
        squared: c.Float = c.fmin(first * first + out_first**2, last * last + out_last**2)
        least = c.fmin(least, c.sqrt(squared))
    return least
