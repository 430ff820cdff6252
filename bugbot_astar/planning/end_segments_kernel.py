"""Exact clearance along the short legs at a path's ends, where it may be less than the radius.

Lengths and points are in cells. `squares` holds the (x, y) centres of the obstacles that count,
nearest first.
"""

from typing import Any

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.sight_kernel as sights
from bugbot_astar.maps import grid

EPSILON = cython.declare(c.Float, grid.EPSILON)
# Clearance is compared at the start of each stretch of this length with its least value in it.
STRETCH_LENGTH = cython.declare(c.Float, 0.25)
# A leg may begin on an obstacle's very edge, so it is judged from this far along.
FIRST_STEP = cython.declare(c.Float, 1e-3)
SQUARES_PER_CALL = cython.declare(c.Int, 100_000)  # squares measured


def segment_clearance(
    squares: c.Points, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float, limit: c.Float
) -> float:
    """The least distance from a leg, which may be a point, to the squares; at most `limit`."""
    return _distance_to_squares(squares, ax, ay, bx, by, limit)


def first_reachable_target(
    squares: c.Points, x: c.Float, y: c.Float, targets: c.Points, radius: c.Float
) -> Any:
    """Look for a target that a straight leg from (x, y) reaches safely.

    The leg must touch nothing, and its clearance must never fall while it is below `radius`. The
    call stops after about a millisecond, and returns how many targets failed and whether the next
    one is reachable.
    """
    failed: c.Int = 0
    work: c.Int = 0
    found: c.Bool = False
    with cython.nogil:
        while failed < targets.shape[0] and work < SQUARES_PER_CALL and not found:
            dx: c.Float = targets[failed, 0] - x
            dy: c.Float = targets[failed, 1] - y
            untouched: c.Int = _squares_missed(squares, x, y, dx, dy)
            work += untouched + 1
            if untouched == squares.shape[0]:
                stretches: c.Int = _stretches_until_fall(squares, x, y, dx, dy, radius)
                work += stretches * squares.shape[0]
                found = stretches == 0
            failed += not found
    return failed, found


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _squares_missed(squares: c.Points, x: c.Float, y: c.Float, dx: c.Float, dy: c.Float) -> c.Int:
    """How many squares come before the first that the leg touches. Mostly that is a near one."""
    done: c.Float = FIRST_STEP / max(c.sqrt(dx * dx + dy * dy), FIRST_STEP)
    ax: c.Float = x + done * dx
    ay: c.Float = y + done * dy
    count: c.Int = squares.shape[0]
    index: c.Int
    for index in range(count):
        if sights.gap(ax, ay, x + dx, y + dy, squares[index, 0], squares[index, 1]) < EPSILON:
            return index
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _stretches_until_fall(
    squares: c.Points, x: c.Float, y: c.Float, dx: c.Float, dy: c.Float, radius: c.Float
) -> c.Int:
    """In which stretch of the leg, counting from 1, its clearance first falls; 0 if in none."""
    length: c.Float = max(c.sqrt(dx * dx + dy * dy), FIRST_STEP)
    done: c.Float = FIRST_STEP / length
    stretches: c.Int = 0
    while radius and done < 1:
        ax: c.Float = x + done * dx
        ay: c.Float = y + done * dy
        done, stretches = min(done + STRETCH_LENGTH / length, 1.0), stretches + 1
        least: c.Float = _distance_to_squares(squares, ax, ay, x + done * dx, y + done * dy, radius)
        if least < _distance_to_squares(squares, ax, ay, ax, ay, radius) - EPSILON:
            return stretches
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _distance_to_squares(
    squares: c.Points, ax: c.Float, ay: c.Float, bx: c.Float, by: c.Float, limit: c.Float
) -> c.Float:
    index: c.Int
    for index in range(squares.shape[0]):
        limit = min(limit, sights.gap(ax, ay, bx, by, squares[index, 0], squares[index, 1]))
    return limit
