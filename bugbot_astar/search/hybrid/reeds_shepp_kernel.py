"""The cheapest curve of arcs and straights between two poses, with no obstacles.

The candidates are those of Reeds and Shepp (1990), or of Dubins (1957) for a car that may not
reverse. Each is a first arc, a middle and a last arc. The distance between the centres of the two
arcs fixes the middle, and the arcs then follow from the bearing between those centres.
"""

import math

import cython

import bugbot_astar.native.types as c

HALF_TURN = cython.declare(c.Float, math.pi)
NO_CURVE = cython.declare(c.Float, math.inf)
NO_LENGTH = cython.declare(c.Float, 1e-6)
"""A piece that is shorter than this many turning radii is left out."""


@cython.final
@cython.cclass
class ReedsShepp:
    """Finds curves of five pieces: their `curvatures`, and `lengths` that are negative in reverse.

    A curve costs its length, `reverse_cost` times its length in reverse, and `gear_cost` for each
    change of gear. Those count from `gear_before` and into `gear_after`, which are 1, -1 or 0.
    """

    def __init__(self, radius: float, may_reverse: bool) -> None:
        self.radius, self.may_reverse = radius, may_reverse
        self.gear_before = self.gear_after = self.reverse_cost = self.gear_cost = 0.0
        self.bearing = self.heading = self.side = self.cost = 0.0
        self.turns, self.draft = [0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0]
        self.curvatures, self.lengths = [0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0]

    def shortest(self, x: c.Float, y: c.Float, yaw: c.Float) -> float:
        """This is `solve` for callers that are not compiled."""
        return self.solve(x, y, yaw)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def solve(self, x: c.Float, y: c.Float, yaw: c.Float) -> c.Float:
        """Find the curve from the origin to a pose, and return its cost. A NaN `yaw` is any."""
        self.cost = NO_CURVE
        _try_left_first(self, 1, x / self.radius, y / self.radius, yaw)
        _try_left_first(self, -1, x / self.radius, -y / self.radius, -yaw)
        return self.cost


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _try_left_first(
    curves: ReedsShepp, side: c.Float, x: c.Float, y: c.Float, yaw: c.Float
) -> c.Void:
    """Try each word that begins with a left turn. With `side` -1, the plane has been mirrored."""
    curves.side, curves.heading, curves.turns[0] = side, yaw, 1
    quarter: c.Float = HALF_TURN / 2
    if yaw != yaw:
        distance: c.Float = _aim_at_centre(curves, x, y, 0)
        if distance >= 1:
            _try_middle(curves, 0, 0, c.sqrt(distance * distance - 1), 0, 0)
        return

    distance = _aim_at_centre(curves, x - c.sin(yaw), y + c.cos(yaw), 1)
    tangent: c.Float = c.sqrt(c.fmax(distance * distance - 4, 0))
    _try_middle(curves, 0, 0, distance, 0, 0)
    if distance <= 4:
        _try_middle(curves, -1, HALF_TURN - 2 * _arc_cosine(distance / 4), 0, 0, 0)
    if distance >= 2 and curves.may_reverse:
        _try_middle(curves, -1, quarter, tangent - 2, 0, 0)
        _try_middle(curves, 0, 0, tangent - 2, -1, quarter)

    distance = _aim_at_centre(curves, x + c.sin(yaw), y - c.cos(yaw), -1)
    tangent = c.sqrt(c.fmax(distance * distance - 4, 0))
    if distance >= 2:
        _try_middle(curves, 0, 0, tangent, 0, 0)
    if not curves.may_reverse:
        return
    if distance < 2:
        angle: c.Float = _arc_cosine((2 + distance) / 4)
        _try_middle(curves, -1, angle, 0, 1, -angle)
        return
    _try_middle(curves, -1, quarter, distance - 2, 0, 0)
    _try_middle(curves, 0, 0, distance - 2, 1, quarter)
    _try_middle(curves, -1, quarter, tangent - 4, 1, quarter)
    if tangent <= 4:
        angle = _arc_cosine(1 - tangent * tangent / 16)
        _try_middle(curves, -1, angle, 0, 1, angle)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _aim_at_centre(curves: ReedsShepp, x: c.Float, y: c.Float, turn: c.Float) -> c.Float:
    """Make the last arc `turn` about this point. Return its distance from the first's centre."""
    distance: c.Float = c.sqrt(x * x + (y - 1) * (y - 1))
    curves.turns[4], curves.bearing = turn, c.atan2(y - 1, x) if distance > NO_LENGTH else 0
    return distance


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _try_middle(
    curves: ReedsShepp,
    turn: c.Float,
    arc: c.Float,
    straight: c.Float,
    next_turn: c.Float,
    next_arc: c.Float,
) -> c.Void:
    """Try the word whose middle is an arc, a straight and an arc, and the same in reverse."""
    if (c.fabs(arc) + c.fabs(straight) + c.fabs(next_arc)) * curves.radius >= curves.cost:
        return
    between: c.Float = turn * arc
    swing: c.Float = between + next_turn * next_arc
    # The last arc's centre as seen from the first's, were the first of no length.
    shift: c.Float = next_turn - curves.turns[4]
    x: c.Float = straight
    y: c.Float = -1 - shift
    if turn or next_turn:
        x = (turn - next_turn) * c.sin(between) + straight * c.cos(between) + shift * c.sin(swing)
        y = (next_turn - turn) * c.cos(between) + straight * c.sin(between) - shift * c.cos(swing)
        y += turn - 1
    offset: c.Float = c.atan2(y, x)
    curves.turns[1], curves.turns[3] = turn, next_turn
    gear: c.Int
    for gear in range(1, -2, -2):
        first: c.Float = curves.bearing - (offset if gear > 0 else HALF_TURN - offset)
        last: c.Float = curves.turns[4] * (curves.heading - first - gear * swing)
        curves.draft[0] = _shorter_way(first)
        curves.draft[1], curves.draft[2] = gear * arc, gear * straight
        curves.draft[3] = gear * next_arc
        curves.draft[4] = _shorter_way(last) if last == last else 0
        if curves.may_reverse:
            _keep_if_cheaper(curves, False)
        if gear * straight > -NO_LENGTH:
            _keep_if_cheaper(curves, True)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep_if_cheaper(curves: ReedsShepp, forwards: c.Bool) -> c.Void:
    """Price the draft. To go only `forwards`, each arc in reverse goes the other way round."""
    cost: c.Float = 0
    gear: c.Float = curves.gear_before
    piece: c.Int
    for piece in range(5):
        if c.fabs(curves.draft[piece]) < NO_LENGTH:
            curves.draft[piece] = 0
            continue
        if forwards and curves.draft[piece] < 0:
            curves.draft[piece] += 2 * HALF_TURN
        length: c.Float = curves.draft[piece] * curves.radius
        cost += length if length > 0 else -length * (1 + curves.reverse_cost)
        cost += curves.gear_cost * (gear * length < 0)
        gear = length
    cost += curves.gear_cost * (gear * curves.gear_after < 0)
    if cost < curves.cost:
        curves.cost = cost
        for piece in range(5):
            curves.curvatures[piece] = curves.side * curves.turns[piece] / curves.radius
            curves.lengths[piece] = curves.draft[piece] * curves.radius


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shorter_way(angle: c.Float) -> c.Float:
    return angle - 2 * HALF_TURN * c.floor(angle / (2 * HALF_TURN) + 0.5)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _arc_cosine(cosine: c.Float) -> c.Float:
    return c.atan2(c.sqrt(c.fmax(1 - cosine * cosine, 0)), cosine)
