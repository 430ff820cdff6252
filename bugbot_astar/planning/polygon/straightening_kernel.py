"""From a polygon's rough course to few long runs and small turns, down the middle of gaps.

A course is rows of x and y, in cells, and the heading of the run that leaves there; NaN is to face
along it. The body turns on the spot between runs. The last row's heading is the one to end with,
and like the one to start with it is NaN where any will do.
"""

import math
from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.sight_kernel as sights
import bugbot_astar.search.lattice.sweep_kernel as sweeps
from bugbot_astar.search.lattice import manoeuvres

INFINITY = cython.declare(c.Float, math.inf)
NAN = cython.declare(c.Float, math.nan)
PI = cython.declare(c.Float, math.pi)
CHORD_ERROR = cython.declare(c.Float, manoeuvres.CHORD_ERROR)
REVERSE_FACTOR = cython.declare(c.Float, manoeuvres.REVERSE_FACTOR)
STOP_COST = cython.declare(c.Float, manoeuvres.STOP_COST)
TURN_COST = cython.declare(c.Float, manoeuvres.TURN_COST)
TINY = cython.declare(c.Float, 1e-7)
CORNER_COST = cython.declare(c.Float, 0.1)
"""Of any turn, however small, in body radii."""
SHORT = cython.declare(c.Float, 0.5)
"""A run pays for what it lacks of this many body radii: its two turns are really one."""
SHARP = cython.declare(c.Float, 0.6)
"""Radians. A sharper corner may be cut into two."""
COMFORT = cython.declare(c.Float, 1.0)
"""Cells beyond the padding, within which a run pays for being near an obstacle."""
STRAIN_COST = cython.declare(c.Float, 2.0)
"""What it pays for each cell of its length, when it only just keeps the padding."""
FURTHEST_SKIP = cython.declare(c.Int, 6)
"""The most runs that one shortcut replaces."""
X = cython.declare(c.Int, 0)
Y = cython.declare(c.Int, 1)
HEADING = cython.declare(c.Int, 2)
TURN = cython.declare(c.Int, 3)
RUN = cython.declare(c.Int, 4)
STRAIN = cython.declare(c.Int, 5)


@cython.final
@cython.cclass
class Straightener:
    """Works on `path`: a course, with the costs of each row's turn, its run, and that run's strain.

    A change is drawn up in `draft`, whose rows are alike, and taken if it is cheaper.
    """

    sweep: sweeps.Sweep
    sight: sights.Sight
    sideways: c.Bool
    first_yaw: c.Float
    path: c.Points
    count: c.Int
    draft: c.Points

    def __init__(self, sweep: sweeps.Sweep, sight: sights.Sight, sideways: bool) -> None:
        self.sweep, self.sight, self.sideways = sweep, sight, sideways
        self.path, self.draft = np.empty((64, 6)), np.empty((4, 6))

    def fits(self, yaw: c.Float, course: c.Points) -> bool:
        """Whether the body can drive this course as it is, starting with heading `yaw`."""
        _load(self, yaw, course)
        row: c.Int
        for row in range(self.count):
            if _turn_cost(self, self.path, row, _arriving(self, row)) == INFINITY:
                return False
            if row < self.count - 1 and _strain(self, self.path, row, 0.0) == INFINITY:
                return False
        return True

    def poses(self, yaw: c.Float, course: c.Points, straighten: c.Bool) -> Any:
        """The (x, y, yaw) before and after each turn of a course that fits, with yaw unwrapped."""
        _load(self, yaw, course)
        if straighten:
            with cython.nogil:
                _straighten(self)
        poses = []
        if yaw != yaw:
            yaw = self.path[0, HEADING]
        row: c.Int
        for row in range(self.count):
            x: c.Float = self.path[row, X]
            y: c.Float = self.path[row, Y]
            poses.append((x, y, yaw))
            turn: c.Float = _turn(self, x, y, yaw, self.path[row, HEADING], 2 * CHORD_ERROR)
            if c.fabs(turn) > TINY:
                yaw += turn
                poses.append((x, y, yaw))
        return np.array(poses)


@cython.cfunc
@cython.exceptval(-1)
def _load(work: Straightener, yaw: c.Float, course: c.Points) -> c.Int:
    """Take a course, without its runs of no length and the points midway along a run."""
    if work.path.shape[0] < 2 * course.shape[0]:
        work.path = np.empty((4 * course.shape[0], 6))
    work.first_yaw, work.count = yaw, 0
    last: c.Int = course.shape[0] - 1
    before: c.Float = NAN
    row: c.Int
    for row in range(last + 1):
        heading: c.Float = course[row, HEADING]
        if row < last:
            dx: c.Float = course[row + 1, X] - course[row, X]
            dy: c.Float = course[row + 1, Y] - course[row, Y]
            if c.fabs(dx) + c.fabs(dy) < TINY:
                continue
            bearing: c.Float = c.atan2(dy, dx)
            if heading != heading:
                heading = bearing
            change: c.Float = c.fabs(_wrapped(heading - _arriving(work, work.count)))
            if change + c.fabs(_wrapped(bearing - before)) < TINY:
                continue
            before = bearing
        work.path[work.count, X], work.path[work.count, Y] = course[row, X], course[row, Y]
        work.path[work.count, HEADING] = heading
        work.count += 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _wrapped(angle: c.Float) -> c.Float:
    return angle - 2 * PI * c.floor(angle / (2 * PI) + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _arriving(work: Straightener, row: c.Int) -> c.Float:
    return work.path[row - 1, HEADING] if row else work.first_yaw


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _turn(
    work: Straightener, x: c.Float, y: c.Float, yaw: c.Float, new: c.Float, slack: c.Float
) -> c.Float:
    """The turn between two headings: the short way if there is room, else the long, else infinite.

    `slack` forgives the chords of a turn that was first measured in other pieces.
    """
    turn: c.Float = _wrapped(new - yaw)
    least: c.Float = max(work.sweep.keep - slack, TINY)
    if not c.fabs(turn) > TINY:
        return 0.0
    for _ in range(2):
        if work.sweep.moving(x, y, yaw, x, y, yaw + turn, least, least) >= least:
            return turn
        turn -= 2 * PI if turn > 0 else -2 * PI
    return INFINITY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _price(work: Straightener, turn: c.Float) -> c.Float:
    """Of a turn. It grows faster than the angle, since the robot must stop for a large one."""
    turn = c.fabs(turn)
    return work.sweep.radius * (CORNER_COST + TURN_COST * turn * (1 + turn)) if turn > TINY else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _turn_cost(work: Straightener, rows: c.Points, row: c.Int, yaw: c.Float) -> c.Float:
    """Of turning from `yaw` to the row's heading; infinite if there is no room."""
    x: c.Float = rows[row, X]
    y: c.Float = rows[row, Y]
    if yaw != yaw and rows[row, HEADING] == rows[row, HEADING]:
        keep: c.Float = work.sweep.keep
        return 0.0 if work.sweep.standing(x, y, rows[row, HEADING], keep) >= keep else INFINITY
    return _price(work, _turn(work, x, y, yaw, rows[row, HEADING], 0.0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _forwardness(rows: c.Points, row: c.Int) -> c.Float:
    """1 for a run that the body faces along, 0 for one sideways and -1 for one in reverse."""
    bearing: c.Float = c.atan2(rows[row + 1, Y] - rows[row, Y], rows[row + 1, X] - rows[row, X])
    return c.cos(bearing - rows[row, HEADING])


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _run_cost(work: Straightener, rows: c.Points, row: c.Int) -> c.Float:
    forwardness: c.Float = _forwardness(rows, row)
    cost: c.Float = work.sight.cost(
        rows[row, X], rows[row, Y], rows[row + 1, X], rows[row + 1, Y], INFINITY
    )
    cost *= 1 + (REVERSE_FACTOR - 1) * (1 - forwardness) / 2
    cost += max(SHORT * work.sweep.radius - _distance(rows, row, row + 1), 0.0)
    return cost + (STOP_COST * work.sweep.radius if forwardness < 0 and not work.sideways else 0.0)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _strain(work: Straightener, rows: c.Points, row: c.Int, comfort: c.Float) -> c.Float:
    """What a run pays for passing within `comfort` of the padding; infinite if it is not kept."""
    dx: c.Float = rows[row + 1, X] - rows[row, X]
    dy: c.Float = rows[row + 1, Y] - rows[row, Y]
    length: c.Float = c.sqrt(dx * dx + dy * dy)
    count: c.Int = 1 + cython.cast(c.Int, length / work.sweep.radius)
    keep: c.Float = work.sweep.keep
    yaw: c.Float = rows[row, HEADING]
    strain: c.Float = 0.0
    piece: c.Int
    dx, dy = dx / count, dy / count
    for piece in range(count):
        x: c.Float = rows[row, X] + piece * dx
        y: c.Float = rows[row, Y] + piece * dy
        gap: c.Float = work.sweep.moving(x, y, yaw, x + dx, y + dy, yaw, keep + comfort, keep)
        if gap < keep:
            return INFINITY
        strain += ((keep + comfort - gap) / COMFORT) ** 2
    return STRAIN_COST * strain * length / count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _straighten(work: Straightener) -> c.Int:
    row: c.Int
    for row in range(work.count):
        work.path[row, TURN] = _turn_cost(work, work.path, row, _arriving(work, row))
        if row < work.count - 1:
            work.path[row, RUN] = _run_cost(work, work.path, row)
            work.path[row, STRAIN] = _strain(work, work.path, row, COMFORT)
    _skip_corners(work)
    row = 1
    while row < work.count - 1:
        row += 1 + _cut_corner(work, row)
    for row in range(1, work.count - 1):
        _nudge(work, row)
    return _skip_corners(work)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _skip_corners(work: Straightener) -> c.Int:
    """Replace runs by single ones, from each corner as far as is cheaper."""
    first: c.Int = 0
    while first < work.count - 2:
        last: c.Int = min(first + FURTHEST_SKIP, work.count - 1)
        while last > first + 1 and not _try(work, first, last, 0):
            last -= 1
        first += last == first + 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _cut_corner(work: Straightener, row: c.Int) -> c.Int:
    """Make a sharp corner into two, if that is cheaper. 1 if so."""
    if c.fabs(_wrapped(work.path[row, HEADING] - work.path[row - 1, HEADING])) < SHARP:
        return 0
    back: c.Float = _distance(work.path, row, row - 1)
    on: c.Float = _distance(work.path, row, row + 1)
    cut: c.Float = min(back / 2, on / 2, 2 * work.sweep.radius)
    axis: c.Int
    while cut > work.sweep.radius / 4:
        for axis in range(2):
            here: c.Float = work.path[row, axis]
            work.draft[1, axis] = here + (work.path[row - 1, axis] - here) * cut / back
            work.draft[2, axis] = here + (work.path[row + 1, axis] - here) * cut / on
        if _try(work, row - 1, row + 1, 2):
            return 1
        cut /= 2
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _nudge(work: Straightener, row: c.Int) -> c.Int:
    """Move a corner sideways while that eases the runs beside it, in ever smaller steps."""
    span: c.Float = max(_distance(work.path, row - 1, row + 1), TINY)
    across: c.Float = (work.path[row - 1, Y] - work.path[row + 1, Y]) / span
    up: c.Float = (work.path[row + 1, X] - work.path[row - 1, X]) / span
    step: c.Float = COMFORT
    for _ in range(8):
        if work.path[row - 1, STRAIN] + work.path[row, STRAIN] < 1 or c.fabs(step) < COMFORT / 3:
            break
        work.draft[1, X] = work.path[row, X] + step * across
        work.draft[1, Y] = work.path[row, Y] + step * up
        if not _try(work, row - 1, row + 1, 1):
            step *= -1 if step > 0 else -0.5
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance(rows: c.Points, one: c.Int, other: c.Int) -> c.Float:
    return c.sqrt((rows[one, X] - rows[other, X]) ** 2 + (rows[one, Y] - rows[other, Y]) ** 2)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _try(work: Straightener, first: c.Int, last: c.Int, vias: c.Int) -> c.Int:
    """Go from row `first` to row `last` by the draft's rows 1..vias, if that is cheaper. 1 if so.

    The new runs face forwards, or else as the old ones did.
    """
    budget: c.Float = work.path[last, TURN] - TINY
    slips: c.Bool = False
    row: c.Int
    for row in range(first, last):
        budget += work.path[row, TURN] + work.path[row, RUN] + work.path[row, STRAIN]
        slips |= _forwardness(work.path, row) < 1 - TINY
    for row in range(6):
        work.draft[0, row], work.draft[vias + 1, row] = work.path[first, row], work.path[last, row]
    attempt: c.Int
    for attempt in range(1 + slips):
        for row in range(vias + 1):
            if _distance(work.draft, row, row + 1) < 1e-3:
                return 0
            heading: c.Float = c.atan2(
                work.draft[row + 1, Y] - work.draft[row, Y],
                work.draft[row + 1, X] - work.draft[row, X],
            )
            old: c.Int = first if row == 0 else last - 1
            if attempt and work.sideways:
                heading = work.path[old, HEADING]
            elif attempt and (vias == 0 or _forwardness(work.path, old) < 0):
                heading += PI
            work.draft[row, HEADING] = heading
        if _is_within(work, _arriving(work, first), vias + 1, budget):
            _splice(work, first, last, vias + 1)
            return 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _is_within(work: Straightener, yaw: c.Float, runs: c.Int, budget: c.Float) -> c.Int:
    """Price the draft, cheapest checks first, for as long as it stays under `budget`."""
    row: c.Int
    for row in range(runs + 1):
        before: c.Float = work.draft[row - 1, HEADING] if row else yaw
        work.draft[row, TURN] = _price(work, _wrapped(work.draft[row, HEADING] - before))
        budget -= work.draft[row, TURN]
        if row < runs:
            work.draft[row, RUN] = _run_cost(work, work.draft, row)
            budget -= work.draft[row, RUN]
    for row in range(runs + 1):
        if not budget > 0:
            return 0
        before = work.draft[row - 1, HEADING] if row else yaw
        budget += work.draft[row, TURN]
        work.draft[row, TURN] = _turn_cost(work, work.draft, row, before)
        budget -= work.draft[row, TURN]
        if row < runs and budget > 0:
            work.draft[row, STRAIN] = _strain(work, work.draft, row, COMFORT)
            budget -= work.draft[row, STRAIN]
    return budget > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _splice(work: Straightener, first: c.Int, last: c.Int, runs: c.Int) -> c.Void:
    """Put the draft in the place of rows first..last."""
    shift: c.Int = runs - (last - first)
    index: c.Int
    column: c.Int
    for index in range(work.count - 1 - last if shift else 0):
        row: c.Int = work.count - 1 - index if shift > 0 else last + 1 + index
        for column in range(6):
            work.path[row + shift, column] = work.path[row, column]
    for index in range(runs + 1):
        for column in range(6):
            work.path[first + index, column] = work.draft[index, column]
    work.count += shift
