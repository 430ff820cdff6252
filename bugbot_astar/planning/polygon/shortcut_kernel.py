"""Path shortcutting for a polygon: few long runs and small turns, down the middle of gaps.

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
import bugbot_astar.search.lattice.collision_kernel as collisions
from bugbot_astar.search.grid import layout
from bugbot_astar.search.lattice import manoeuvres

INFINITY = cython.declare(c.Float, math.inf)
NAN = cython.declare(c.Float, math.nan)
PI = cython.declare(c.Float, math.pi)
CHORD_ERROR = cython.declare(c.Float, manoeuvres.CHORD_ERROR)
REVERSE_FACTOR = cython.declare(c.Float, manoeuvres.REVERSE_FACTOR)
STOP_COST = cython.declare(c.Float, manoeuvres.STOP_COST)
TURN_COST = cython.declare(c.Float, manoeuvres.TURN_COST)
NEGLIGIBLE = cython.declare(c.Float, 1e-7)
CORNER_COST = cython.declare(c.Float, 0.1)
"""The fixed cost of any turn, however small, in body radii."""
SHORT_RUN = cython.declare(c.Float, 0.5)
"""A run pays for what it lacks of this many body radii: its two turns are really one."""
SHARP_CORNER = cython.declare(c.Float, 0.6)
"""A corner of more than this many radians may be cut into two."""
PROXIMITY_MARGIN = cython.declare(c.Float, 1.0)
"""A run pays for passing within this many cells of the padding."""
PROXIMITY_COST = cython.declare(c.Float, 2.0)
"""What a run pays for each cell of its length, when it only just keeps the padding."""
MAX_SKIPPED_RUNS = cython.declare(c.Int, 6)
"""The most runs that one shortcut replaces."""
X = cython.declare(c.Int, 0)
Y = cython.declare(c.Int, 1)
COURSE_HEADING = cython.declare(c.Int, 2)
COURSE_TURN = cython.declare(c.Int, 3)
COURSE_RUN = cython.declare(c.Int, 4)
COURSE_PROXIMITY = cython.declare(c.Int, 5)


@cython.final
@cython.cclass
class PathShortcutter:
    """Improves `path`: a course, with the costs of each row's turn, run and proximity to obstacles.

    A change is drawn up in `draft`, whose rows are alike, and taken if it is cheaper.
    """

    sweep: collisions.SweptFootprint
    sight: sights.LineOfSight
    holonomic: c.Bool
    may_reverse: c.Bool
    first_yaw: c.Float
    path: c.Points
    count: c.Int
    draft: c.Points

    def __init__(self, sweep: collisions.SweptFootprint, model: c.Anything) -> None:
        # The sweep measures the clearance, so the line of sight need only weigh a run.
        self.sweep, self.sight = sweep, sights.LineOfSight(sweep.graph, 0.0, layout.OBSTACLE)
        self.holonomic, self.may_reverse = model.moves_sideways, model.may_reverse
        self.path, self.draft = np.empty((64, 6)), np.empty((4, 6))

    def fits(self, yaw: c.Float, course: c.Points) -> bool:
        """Whether the body can drive this course as it is, starting with heading `yaw`."""
        _load_course(self, yaw, course)
        row: c.Int
        for row in range(self.count):
            if _turn_cost(self, self.path, row, _arrival_heading(self, row)) == INFINITY:
                return False
            if row < self.count - 1 and _proximity_cost(self, self.path, row, 0.0) == INFINITY:
                return False
        return True

    def poses(self, yaw: c.Float, course: c.Points, straighten: c.Bool) -> Any:
        """The (x, y, yaw) before and after each turn of a course that fits, with yaw unwrapped."""
        _load_course(self, yaw, course)
        if straighten:
            with cython.nogil:
                _shortcut_course(self)
        result = np.empty((2 * self.count, 3))
        poses: c.Points = result
        count: c.Int = 0
        if yaw != yaw:
            yaw = self.path[0, COURSE_HEADING]
        row: c.Int
        for row in range(self.count):
            x: c.Float = self.path[row, X]
            y: c.Float = self.path[row, Y]
            poses[count, X], poses[count, Y], poses[count, COURSE_HEADING] = x, y, yaw
            count += 1
            turn: c.Float = _feasible_turn(
                self, x, y, yaw, self.path[row, COURSE_HEADING], 2 * CHORD_ERROR
            )
            if c.fabs(turn) > NEGLIGIBLE:
                yaw += turn
                poses[count, X], poses[count, Y], poses[count, COURSE_HEADING] = x, y, yaw
                count += 1
        return result[:count]


@cython.cfunc
@cython.exceptval(-1)
def _load_course(work: PathShortcutter, yaw: c.Float, course: c.Points) -> c.Int:
    """Take a course, without its runs of no length and the points midway along a run."""
    if work.path.shape[0] < 2 * course.shape[0]:
        work.path = np.empty((4 * course.shape[0], 6))
    work.first_yaw, work.count = yaw, 0
    last: c.Int = course.shape[0] - 1
    before: c.Float = NAN
    row: c.Int
    for row in range(last + 1):
        heading: c.Float = course[row, COURSE_HEADING]
        if row < last:
            dx: c.Float = course[row + 1, X] - course[row, X]
            dy: c.Float = course[row + 1, Y] - course[row, Y]
            if c.fabs(dx) + c.fabs(dy) < NEGLIGIBLE:
                continue
            bearing: c.Float = c.atan2(dy, dx)
            if heading != heading:
                heading = bearing
            change: c.Float = c.fabs(
                collisions.principal_angle(heading - _arrival_heading(work, work.count))
            )
            if change + c.fabs(collisions.principal_angle(bearing - before)) < NEGLIGIBLE:
                continue
            before = bearing
        work.path[work.count, X], work.path[work.count, Y] = course[row, X], course[row, Y]
        work.path[work.count, COURSE_HEADING] = heading
        work.count += 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _arrival_heading(work: PathShortcutter, row: c.Int) -> c.Float:
    return work.path[row - 1, COURSE_HEADING] if row else work.first_yaw


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _feasible_turn(
    work: PathShortcutter, x: c.Float, y: c.Float, yaw: c.Float, new: c.Float, slack: c.Float
) -> c.Float:
    """The turn between two headings: the short way if there is room, else the long, else infinite.

    `slack` forgives the chords of a turn that was first measured in other pieces.
    """
    turn: c.Float = collisions.principal_angle(new - yaw)
    least: c.Float = max(work.sweep.min_clearance - slack, NEGLIGIBLE)
    if not c.fabs(turn) > NEGLIGIBLE:
        return 0.0
    for _ in range(2):
        if work.sweep.motion_clearance(x, y, yaw, x, y, yaw + turn, least, least) >= least:
            return turn
        turn -= 2 * PI if turn > 0 else -2 * PI
    return INFINITY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _turn_penalty(work: PathShortcutter, turn: c.Float) -> c.Float:
    """Return a turn's cost. It grows faster than the angle, since a large turn needs a stop."""
    turn = c.fabs(turn)
    return (
        work.sweep.radius * (CORNER_COST + TURN_COST * turn * (1 + turn))
        if turn > NEGLIGIBLE
        else 0.0
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _turn_cost(work: PathShortcutter, rows: c.Points, row: c.Int, yaw: c.Float) -> c.Float:
    """Return the cost of turning from `yaw` to the row's heading, or infinity if it collides."""
    x: c.Float = rows[row, X]
    y: c.Float = rows[row, Y]
    if yaw != yaw and rows[row, COURSE_HEADING] == rows[row, COURSE_HEADING]:
        min_clearance: c.Float = work.sweep.min_clearance
        return (
            0.0
            if work.sweep.pose_clearance(x, y, rows[row, COURSE_HEADING], min_clearance)
            >= min_clearance
            else INFINITY
        )
    return _turn_penalty(work, _feasible_turn(work, x, y, yaw, rows[row, COURSE_HEADING], 0.0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _forwardness(rows: c.Points, row: c.Int) -> c.Float:
    """Return 1 for a run that the body faces along, 0 for one sideways and -1 in reverse."""
    across: c.Float = (rows[row + 1, X] - rows[row, X]) * c.cos(rows[row, COURSE_HEADING])
    up: c.Float = (rows[row + 1, Y] - rows[row, Y]) * c.sin(rows[row, COURSE_HEADING])
    return (across + up) / _row_distance(rows, row, row + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _run_cost(work: PathShortcutter, rows: c.Points, row: c.Int, budget: c.Float) -> c.Float:
    """Return a run's cost. It may be infinite instead, if it is over `budget`."""
    forwardness: c.Float = _forwardness(rows, row)
    if forwardness < -NEGLIGIBLE and not work.may_reverse:
        return INFINITY
    cost: c.Float = work.sight.cost(
        rows[row, X], rows[row, Y], rows[row + 1, X], rows[row + 1, Y], budget
    )
    cost *= 1 + (REVERSE_FACTOR - 1) * (1 - forwardness) / 2
    cost += max(SHORT_RUN * work.sweep.radius - _row_distance(rows, row, row + 1), 0.0)
    return cost + (STOP_COST * work.sweep.radius if forwardness < 0 and not work.holonomic else 0.0)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _proximity_cost(work: PathShortcutter, rows: c.Points, row: c.Int, margin: c.Float) -> c.Float:
    """Return what a run pays for passing within `margin` of the padding; infinity inside it."""
    dx: c.Float = rows[row + 1, X] - rows[row, X]
    dy: c.Float = rows[row + 1, Y] - rows[row, Y]
    length: c.Float = c.sqrt(dx * dx + dy * dy)
    count: c.Int = 1 + cython.cast(c.Int, length / work.sweep.radius)
    min_clearance: c.Float = work.sweep.min_clearance
    yaw: c.Float = rows[row, COURSE_HEADING]
    penalty: c.Float = 0.0
    piece: c.Int
    dx, dy = dx / count, dy / count
    for piece in range(count):
        x: c.Float = rows[row, X] + piece * dx
        y: c.Float = rows[row, Y] + piece * dy
        gap: c.Float = work.sweep.motion_clearance(
            x, y, yaw, x + dx, y + dy, yaw, min_clearance + margin, min_clearance
        )
        if gap < min_clearance:
            return INFINITY
        penalty += ((min_clearance + margin - gap) / PROXIMITY_MARGIN) ** 2
    return PROXIMITY_COST * penalty * length / count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _shortcut_course(work: PathShortcutter) -> c.Int:
    row: c.Int
    for row in range(work.count):
        work.path[row, COURSE_TURN] = _turn_cost(work, work.path, row, _arrival_heading(work, row))
        if row < work.count - 1:
            work.path[row, COURSE_RUN] = _run_cost(work, work.path, row, INFINITY)
            work.path[row, COURSE_PROXIMITY] = _proximity_cost(
                work, work.path, row, PROXIMITY_MARGIN
            )
    _skip_corners(work)
    row = 1
    while row < work.count - 1:
        row += 1 + _cut_corner(work, row)
    for row in range(1, work.count - 1):
        _nudge_corner(work, row)
    return _skip_corners(work)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _skip_corners(work: PathShortcutter) -> c.Int:
    """Replace runs by single ones, from each corner as far as is cheaper."""
    first: c.Int = 0
    while first < work.count - 2:
        last: c.Int = min(first + MAX_SKIPPED_RUNS, work.count - 1)
        while last > first + 1 and not _try_shortcut(work, first, last, 0):
            last -= 1
        first += last == first + 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _cut_corner(work: PathShortcutter, row: c.Int) -> c.Int:
    """Make a sharp corner into two, if that is cheaper. 1 if so."""
    if (
        c.fabs(
            collisions.principal_angle(
                work.path[row, COURSE_HEADING] - work.path[row - 1, COURSE_HEADING]
            )
        )
        < SHARP_CORNER
    ):
        return 0
    back: c.Float = _row_distance(work.path, row, row - 1)
    on: c.Float = _row_distance(work.path, row, row + 1)
    cut: c.Float = min(back / 2, on / 2, 2 * work.sweep.radius)
    axis: c.Int
    while cut > work.sweep.radius / 4:
        for axis in range(2):
            here: c.Float = work.path[row, axis]
            work.draft[1, axis] = here + (work.path[row - 1, axis] - here) * cut / back
            work.draft[2, axis] = here + (work.path[row + 1, axis] - here) * cut / on
        if _try_shortcut(work, row - 1, row + 1, 2):
            return 1
        cut /= 2
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _nudge_corner(work: PathShortcutter, row: c.Int) -> c.Int:
    """Move a corner sideways while that eases the runs beside it, in ever smaller steps."""
    span: c.Float = max(_row_distance(work.path, row - 1, row + 1), NEGLIGIBLE)
    across: c.Float = (work.path[row - 1, Y] - work.path[row + 1, Y]) / span
    up: c.Float = (work.path[row + 1, X] - work.path[row - 1, X]) / span
    step: c.Float = PROXIMITY_MARGIN
    for _ in range(8):
        if (
            work.path[row - 1, COURSE_PROXIMITY] + work.path[row, COURSE_PROXIMITY] < 1
            or c.fabs(step) < PROXIMITY_MARGIN / 3
        ):
            break
        work.draft[1, X] = work.path[row, X] + step * across
        work.draft[1, Y] = work.path[row, Y] + step * up
        if not _try_shortcut(work, row - 1, row + 1, 1):
            step *= -1 if step > 0 else -0.5
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _row_distance(rows: c.Points, one: c.Int, other: c.Int) -> c.Float:
    return c.sqrt((rows[one, X] - rows[other, X]) ** 2 + (rows[one, Y] - rows[other, Y]) ** 2)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _try_shortcut(work: PathShortcutter, first: c.Int, last: c.Int, vias: c.Int) -> c.Int:
    """Go from row `first` to row `last` by the draft's rows 1..vias, if that is cheaper. 1 if so.

    The new runs face forwards, or else as the old ones did.
    """
    budget: c.Float = work.path[last, COURSE_TURN] - NEGLIGIBLE
    slips: c.Bool = False
    row: c.Int
    for row in range(first, last):
        budget += (
            work.path[row, COURSE_TURN]
            + work.path[row, COURSE_RUN]
            + work.path[row, COURSE_PROXIMITY]
        )
        slips |= _forwardness(work.path, row) < 1 - NEGLIGIBLE
    for row in range(6):
        work.draft[0, row], work.draft[vias + 1, row] = work.path[first, row], work.path[last, row]
    attempt: c.Int
    for attempt in range(1 + slips):
        for row in range(vias + 1):
            if _row_distance(work.draft, row, row + 1) < 1e-3:
                return 0
            heading: c.Float = c.atan2(
                work.draft[row + 1, Y] - work.draft[row, Y],
                work.draft[row + 1, X] - work.draft[row, X],
            )
            old: c.Int = first if row == 0 else last - 1
            if attempt and work.holonomic:
                heading = work.path[old, COURSE_HEADING]
            elif attempt and (vias == 0 or _forwardness(work.path, old) < 0):
                heading += PI
            work.draft[row, COURSE_HEADING] = heading
        if _draft_is_cheaper(work, _arrival_heading(work, first), vias + 1, budget):
            _splice_draft(work, first, last, vias + 1)
            return 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _draft_is_cheaper(work: PathShortcutter, yaw: c.Float, runs: c.Int, budget: c.Float) -> c.Int:
    """Price the draft, cheapest checks first, for as long as it stays under `budget`."""
    row: c.Int
    for row in range(runs + 1):
        before: c.Float = work.draft[row - 1, COURSE_HEADING] if row else yaw
        work.draft[row, COURSE_TURN] = _turn_penalty(
            work, collisions.principal_angle(work.draft[row, COURSE_HEADING] - before)
        )
        budget -= work.draft[row, COURSE_TURN]
    for row in range(runs):
        work.draft[row, COURSE_RUN] = _run_cost(work, work.draft, row, budget)
        budget -= work.draft[row, COURSE_RUN]
    for row in range(runs + 1):
        if not budget > 0:
            return 0
        before = work.draft[row - 1, COURSE_HEADING] if row else yaw
        budget += work.draft[row, COURSE_TURN]
        work.draft[row, COURSE_TURN] = _turn_cost(work, work.draft, row, before)
        budget -= work.draft[row, COURSE_TURN]
        if row < runs and budget > 0:
            work.draft[row, COURSE_PROXIMITY] = _proximity_cost(
                work, work.draft, row, PROXIMITY_MARGIN
            )
            budget -= work.draft[row, COURSE_PROXIMITY]
    return budget > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _splice_draft(work: PathShortcutter, first: c.Int, last: c.Int, runs: c.Int) -> c.Void:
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
