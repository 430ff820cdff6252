"""Shortcutting for a car: stretches of a path give way to cheaper Reeds-Shepp curves.

That takes out the weaving of the search's few headings, and changes of gear that were not needed.
A path is rows of (x, y, yaw, curvature, length, cost): an arc, with the pose that it starts from.
Its last row is its end. Lengths are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.hybrid.arc_kernel as arcs

ANY_YAW = cython.declare(c.Float, math.nan)
ARC_YAW = cython.declare(c.Int, 2)
ARC_CURVATURE = cython.declare(c.Int, 3)
ARC_LENGTH = cython.declare(c.Int, 4)
ARC_COST = cython.declare(c.Int, 5)
TRIES_TO_A_SPAN = cython.declare(c.Float, 4.0)
"""Where a stretch cannot be bettered, the next begins this many times sooner than it ends."""


@cython.final
@cython.cclass
class CurveSmoother:
    """Writes `path` in arcs of at most `step`. Row 0 is the car as it comes to the start."""

    tracer: arcs.ArcTracer
    step: c.Float
    ends: c.Points
    path = cython.declare(c.Points, visibility="readonly")
    count = cython.declare(c.Int, visibility="readonly")

    def __init__(self, tracer: arcs.ArcTracer, step: float, start: c.Floats) -> None:
        self.tracer, self.step, self.ends = tracer, step, np.empty((2, 5))
        self.path, self.count = np.zeros((1024, 6)), 1
        column: c.Int
        for column in range(5):
            self.path[0, column] = start[column]
        tracer.place(start[0], start[1], start[2])

    def load(self, pieces: c.Points) -> None:
        """Take the whole path, as rows of (curvature, length)."""
        piece: c.Int
        for piece in range(pieces.shape[0]):
            _append_arc(self, pieces[piece, 0], pieces[piece, 1])
        _append_row(self, 0, 0)

    def shortcut(self, span: c.Float, ends_any_way: c.Bool) -> None:
        """Go along the path once, and try a curve in place of stretches of length `span`."""
        old: c.Points = np.array(self.path[: self.count])
        last: c.Int = self.count - 1
        first: c.Int = 1
        since_try: c.Float = span
        column: c.Int
        self.count = 1
        while first < last:
            if since_try >= span / TRIES_TO_A_SPAN:
                since_try = 0
                end: c.Int = _replace_stretch(self, old, first, span, ends_any_way)
                if end == last:
                    _append_row(self, 0, 0)
                    return
                if end:
                    first, since_try = end, span
                    continue
            _append_row(self, 0, 0)
            for column in range(6):
                self.path[self.count - 1, column] = old[first, column]
            since_try += c.fabs(old[first, ARC_LENGTH])
            first += 1
        self.tracer.place(old[last, 0], old[last, 1], old[last, ARC_YAW])
        _append_row(self, 0, 0)


@cython.cfunc
@cython.exceptval(-1)
def _replace_stretch(
    work: CurveSmoother, old: c.Points, first: c.Int, span: c.Float, ends_any_way: c.Bool
) -> c.Int:
    """Append a cheaper curve for the stretch from row `first`, and return its end; or else 0."""
    last: c.Int = old.shape[0] - 1
    end: c.Int = first
    curvature: c.Float = work.path[work.count - 1, ARC_CURVATURE]
    gear: c.Float = work.path[work.count - 1, ARC_LENGTH]
    column: c.Int
    work.ends[0, ARC_CURVATURE], work.ends[0, ARC_LENGTH] = curvature, gear
    cost: c.Float = 0
    while True:
        cost += work.tracer.change_cost(
            curvature, gear, old[end, ARC_CURVATURE], old[end, ARC_LENGTH]
        )
        if end == last or span <= 0:
            break
        curvature, gear = old[end, ARC_CURVATURE], old[end, ARC_LENGTH]
        cost, span, end = cost + old[end, ARC_COST], span - c.fabs(gear), end + 1
    for column in range(5):
        work.ends[1, column] = old[end, column]
        if column <= ARC_YAW:
            work.ends[0, column] = old[first, column]
    if ends_any_way and end == last:
        work.ends[1, ARC_YAW] = ANY_YAW
    if not work.tracer.join(work.ends, 0, work.ends, 1, cost - 1e-3) < cost:
        return 0
    work.tracer.place(old[first, 0], old[first, 1], old[first, ARC_YAW])
    for column in range(5):
        _append_arc(work, work.tracer.curves.curvatures[column], work.tracer.curves.lengths[column])
    return end


@cython.cfunc
@cython.exceptval(-1)
def _append_arc(work: CurveSmoother, curvature: c.Float, length: c.Float) -> c.Int:
    """Drive the tracer along an arc, and write it down in rows."""
    count: c.Int = cython.cast(c.Int, c.fabs(length) / work.step) + (length != 0)
    _piece: c.Int
    for _piece in range(count):
        _append_row(work, curvature, length / count)
        work.path[work.count - 1, ARC_COST] = work.tracer.drive_for_cost(curvature, length / count)
    return 0


@cython.cfunc
@cython.exceptval(-1)
def _append_row(work: CurveSmoother, curvature: c.Float, length: c.Float) -> c.Int:
    row: c.Int = work.count
    if row == work.path.shape[0]:
        work.path = np.concatenate((work.path, work.path))
    work.path[row, 0], work.path[row, 1] = work.tracer.x, work.tracer.y
    work.path[row, ARC_YAW], work.path[row, ARC_CURVATURE] = work.tracer.yaw, curvature
    work.path[row, ARC_LENGTH], work.path[row, ARC_COST] = length, 0
    work.count += 1
    return 0
