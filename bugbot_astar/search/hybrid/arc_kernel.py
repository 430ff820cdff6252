"""Drives a car's body along arcs on a costmap: how far it is clear, and what that costs.

Circles that cover the body show from the costmap how far it can surely go, which is conservative
advancement. Only near an obstacle is the body itself swept. Lengths are in cells, and are negative
in reverse.
"""

import math

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.hybrid.reeds_shepp_kernel as reeds_shepp
import bugbot_astar.search.lattice.collision_kernel as collisions
from bugbot_astar.search.hybrid import costs

NO_JOIN = cython.declare(c.Float, math.inf)
REVERSE_COST = cython.declare(c.Float, costs.REVERSE_COST)
BLIND_COST = cython.declare(c.Float, costs.BLIND_COST)
GEAR_COST = cython.declare(c.Float, costs.GEAR_COST)
STEERING_COST = cython.declare(c.Float, costs.STEERING_COST)
SAGITTA = cython.declare(c.Float, costs.SAGITTA)
STRAIGHT_PIECE = cython.declare(c.Float, 4.0)
"""Near an obstacle, a straight is swept in pieces of this length."""


@cython.final
@cython.cclass
class ArcTracer:
    """Moves one pose, (`x`, `y`, `yaw`), about. `sweep` is the body, with its padding.

    `circles` are the centres of circles of `circle_radius` that cover it, from back to front.
    `room` gives for each level the least distance from any point of such a cell to an obstacle.
    """

    def __init__(
        self,
        sweep: collisions.SweptFootprint,
        circles: c.Points,
        circle_radius: float,
        room: c.Floats,
    ) -> None:
        self.sweep, self.graph, self.room = sweep, sweep.graph, room
        self.circles, self.circle_radius = circles, circle_radius

    def steer_by(self, curves: reeds_shepp.ReedsShepp) -> None:
        """Turn no tighter than these curves do."""
        self.curves, self.radius = curves, curves.radius
        self.chord = c.fmin(c.sqrt(8 * SAGITTA * self.radius), STRAIGHT_PIECE)

    def allow_escape(self, core: collisions.SweptFootprint, floor: float) -> None:
        """While the car escapes from a start that is too tight, only `core` must keep `floor`."""
        self.core, self.floor = core, floor

    def blind_behind(self, x: c.Float, y: c.Float, yaw: c.Float, reach: c.Float) -> None:
        """Take the ground behind a pose as unseen, as far as `reach`."""
        self.blind_x, self.blind_y, self.blind_reach = x, y, reach
        self.blind_cos, self.blind_sin = c.cos(yaw), c.sin(yaw)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def place(self, x: c.Float, y: c.Float, yaw: c.Float) -> c.Int:
        """Put the car at a pose."""
        self.x, self.y, self.yaw, self.cos, self.sin = x, y, yaw, c.cos(yaw), c.sin(yaw)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def drive(self, curvature: c.Float, length: c.Float) -> c.Int:
        """Move along an arc, whatever is in the way."""
        cos: c.Float = self.cos
        sin: c.Float = self.sin
        if curvature:
            self.place(self.x, self.y, self.yaw + curvature * length)
            self.x += (self.sin - sin) / curvature
            self.y += (cos - self.cos) / curvature
        else:
            self.x += cos * length
            self.y += sin * length
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def spare_room(self) -> c.Float:
        """A lower bound on the clearance that the body has beyond its padding."""
        level: c.Byte = 0
        circle: c.Int
        for circle in range(self.circles.shape[0]):
            level = max(level, self.graph.levels[_cell_under(self, circle)])
        room: c.Float = self.room[level]
        return room - self.circle_radius - self.sweep.min_clearance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def is_clear(self) -> c.Bool:
        """Whether the body keeps its padding where it is."""
        least: c.Float = self.sweep.min_clearance
        return self.sweep.pose_clearance(self.x, self.y, self.yaw, least) >= least

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def drive_while_clear(
        self, curvature: c.Float, length: c.Float, is_escaping: c.Bool, halvings: c.Int
    ) -> c.Float:
        """Move along an arc from a clear pose, and return the length that is left of it.

        Each of `halvings` brings it nearer to what stops it.
        """
        gear: c.Float = 1 if length > 0 else -1
        left: c.Float = c.fabs(length)
        piece: c.Float = self.chord if curvature else STRAIGHT_PIECE
        swing: c.Float = 1 + c.fabs(curvature) * self.sweep.radius
        least: c.Float = self.floor if is_escaping else self.sweep.min_clearance
        while left > 0:
            step: c.Float = c.fmin(self.spare_room() / swing, left)
            if step >= c.fmin(piece / 2, left):
                self.drive(curvature, gear * step)
                left -= step
                continue
            x: c.Float = self.x
            y: c.Float = self.y
            yaw: c.Float = self.yaw
            step = c.fmin(piece, left)
            self.drive(curvature, gear * step)
            if is_escaping:
                gap: c.Float = self.core.motion_clearance(
                    x, y, yaw, self.x, self.y, self.yaw, least, least
                )
            else:
                gap = self.sweep.motion_clearance(x, y, yaw, self.x, self.y, self.yaw, least, least)
            if gap >= least:
                left -= step
                continue
            self.place(x, y, yaw)
            if not halvings:
                break
            piece, halvings = step / 2, halvings - 1
        return left

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def drive_for_cost(self, curvature: c.Float, length: c.Float) -> c.Float:
        """Move along an arc, and return its length weighted by the costs under the body's ends."""
        count: c.Int = 1 + cython.cast(c.Int, c.fabs(length) / (self.circle_radius + 2))
        rates: c.Float = 0
        sample: c.Int
        for sample in range(count):
            self.drive(curvature, length / count * (1 if sample else 0.5))
            back: c.Float = self.graph.rate(_cell_under(self, 0))
            rates += c.fmax(back, self.graph.rate(_cell_under(self, self.circles.shape[0] - 1)))
            if length < 0:
                rates += REVERSE_COST + BLIND_COST * _is_unseen(self)
        self.drive(curvature, length / count / 2)
        return rates * c.fabs(length) / count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def change_cost(
        self, curvature: c.Float, gear: c.Float, next_curvature: c.Float, next_gear: c.Float
    ) -> c.Float:
        """The cost of going on from one arc to the next. Only the gears' signs count."""
        if gear * next_gear <= 0:
            return GEAR_COST * self.radius * (gear * next_gear < 0)
        return STEERING_COST * self.radius * self.radius * c.fabs(next_curvature - curvature)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def join(
        self, rows: c.Points, before: c.Int, others: c.Points, after: c.Int, budget: c.Float
    ) -> c.Float:
        """Return the cost of a clear curve between two poses if it is under `budget`, or infinity.

        The poses are rows that begin (x, y, yaw, curvature, gear). The last two are those of the
        arc that comes `before` the curve, and of the one that comes `after`. `curves` is left with
        the curve: the one with few changes of gear or, if that is not clear, the shortest.
        """
        self.place(rows[before, 0], rows[before, 1], rows[before, 2])
        dx: c.Float = others[after, 0] - self.x
        dy: c.Float = others[after, 1] - self.y
        ahead: c.Float = self.cos * dx + self.sin * dy
        aside: c.Float = self.cos * dy - self.sin * dx
        self.curves.gear_before, self.curves.gear_after = rows[before, 4], others[after, 4]
        attempt: c.Int
        for attempt in range(2):
            self.curves.reverse_cost = 0 if attempt else REVERSE_COST
            self.curves.gear_cost = 0 if attempt else GEAR_COST * self.radius
            if self.curves.solve(ahead, aside, others[after, 2] - rows[before, 2]) >= budget:
                break
            cost: c.Float = _curve_cost(self, rows, before, others[after, 3], budget)
            if cost < budget or not self.curves.may_reverse:
                return cost
            # Far apart, the shortest curve is much the same one.
            if ahead * ahead + aside * aside > 9 * self.radius * self.radius:
                break
        return NO_JOIN


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _curve_cost(
    tracer: ArcTracer, rows: c.Points, row: c.Int, next_curvature: c.Float, budget: c.Float
) -> c.Float:
    """The cost of the curve last solved, from a row's pose. It is priced before it is checked."""
    curvature: c.Float = rows[row, 3]
    gear: c.Float = rows[row, 4]
    cost: c.Float = 0
    piece: c.Int
    tracer.place(rows[row, 0], rows[row, 1], rows[row, 2])
    for piece in range(5):
        length: c.Float = tracer.curves.lengths[piece]
        if length and cost < budget:
            cost += tracer.change_cost(curvature, gear, tracer.curves.curvatures[piece], length)
            curvature, gear = tracer.curves.curvatures[piece], length
            cost += tracer.drive_for_cost(curvature, length)
    cost += tracer.change_cost(curvature, gear, next_curvature, tracer.curves.gear_after)
    if cost >= budget:
        return NO_JOIN
    tracer.place(rows[row, 0], rows[row, 1], rows[row, 2])
    if tracer.spare_room() < 0 and not tracer.is_clear():
        return NO_JOIN
    for piece in range(5):
        curvature, length = tracer.curves.curvatures[piece], tracer.curves.lengths[piece]
        if tracer.drive_while_clear(curvature, length, False, 0):
            return NO_JOIN
    return cost


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cell_under(tracer: ArcTracer, circle: c.Int) -> c.Int:
    """The cell that holds a circle's centre. Off the map it is one of the border's."""
    ahead: c.Float = tracer.circles[circle, 0]
    aside: c.Float = tracer.circles[circle, 1]
    x: c.Float = tracer.x + tracer.cos * ahead - tracer.sin * aside
    y: c.Float = tracer.y + tracer.sin * ahead + tracer.cos * aside
    if 0 <= x < tracer.graph.columns and 0 <= y < tracer.graph.rows:
        return cython.cast(c.Int, y + 1) * tracer.graph.stride + cython.cast(c.Int, x + 1)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_unseen(tracer: ArcTracer) -> c.Bool:
    """Whether the car's tail is in the quarter of the ground that lies behind the blind pose."""
    dx: c.Float = tracer.x - tracer.blind_x
    dy: c.Float = tracer.y - tracer.blind_y
    behind: c.Float = tracer.circle_radius - tracer.blind_cos * dx - tracer.blind_sin * dy
    aside: c.Float = c.fabs(tracer.blind_cos * dy - tracer.blind_sin * dx)
    return 0 < behind < tracer.blind_reach and aside < behind + tracer.sweep.radius
