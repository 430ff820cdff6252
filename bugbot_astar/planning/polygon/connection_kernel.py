"""Connects a start or a goal pose, which lies between the lattice's states, to nearby states.

A connection is a turn at the pose, a run to a cell's centre, and a turn there to a state's heading.
Lengths are in cells.
"""

import math
from typing import Any

import cython

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.sight_kernel as sights
import bugbot_astar.search.lattice.collision_kernel as collisions
from bugbot_astar.search.grid import layout
from bugbot_astar.search.lattice import manoeuvres

INFINITY = cython.declare(c.Float, math.inf)
PI = cython.declare(c.Float, math.pi)
BLOCKED = cython.declare(c.Byte, layout.BLOCKED)
REVERSE_FACTOR = cython.declare(c.Float, manoeuvres.REVERSE_FACTOR)
TURN_COST = cython.declare(c.Float, manoeuvres.TURN_COST)
DISTANCES = (0.3, -0.3, 0.6, -0.6, 1.0, -1.0, 1.5, -1.5, 2.5, -2.5, 4.0, -4.0, 7.0, -7.0)
"""How far ahead and behind to look for a cell's centre, in the body's outer radii. The less that
the body can turn, the further it must go to meet one.
"""
ARC_STEP = cython.declare(c.Float, 0.4)
"""The first step, in radians, by which a turn on the spot is probed."""


@cython.final
@cython.cclass
class LatticeConnector:
    """Works on one pose at a time: (`x`, `y`, `yaw`), which can turn from `right` to `left`."""

    sweep: collisions.SweptFootprint
    sight: sights.LineOfSight
    runs: c.IntPairs
    angles: c.Floats
    stop_cost: c.Float
    holonomic: c.Bool
    may_reverse: c.Bool
    x: c.Float
    y: c.Float
    yaw: c.Float
    right: c.Float
    left: c.Float
    arriving: c.Bool
    tried: set  # type: ignore[type-arg]
    found: list  # type: ignore[type-arg]

    def __init__(self, checker: c.Anything) -> None:
        """`checker` is the body's `FootprintChecker`."""
        self.sweep, self.sight, motions = checker.sweep, checker.costmap.sight, checker.motions
        self.runs, self.angles, self.stop_cost = motions.runs, motions.angles, motions.stop_cost
        self.holonomic, self.may_reverse = checker.model.moves_sideways, checker.model.may_reverse

    def connections(self, pose: c.Anything, facing: c.Float, arriving: c.Bool) -> Any:
        """List those that leave a pose, or arrive at it, cheapest first.

        Each is (cost, cell, the state's heading, the yaw on the run). `facing` is the pose's yaw
        or, if that is NaN since any will do, the one that fits best.
        """
        self.x, self.y, self.yaw = pose
        self.arriving, self.tried, self.found = arriving, set(), []
        self.right, self.left = -_free_turn(self, -1), _free_turn(self, 1)
        index: c.Int
        for index in range(self.runs.shape[0]):
            _try_cell(self, self.x + self.runs[index, 0], self.y + self.runs[index, 1])
        cos: c.Float = c.cos(facing)
        sin: c.Float = c.sin(facing)
        along: c.Float
        for along in DISTANCES:
            along *= self.sweep.radius
            for index in range(-1, 2):
                _try_cell(
                    self, self.x + along * cos - index * sin, self.y + along * sin + index * cos
                )
        for index in range(9 if self.holonomic else 0):
            x: c.Float = c.floor(self.x) + index % 3 - 0.5
            _try_run(self, x, c.floor(self.y) + index // 3 - 0.5, facing)
        return sorted(self.found)


@cython.cfunc
@cython.exceptval(-1)
def _can_turn(
    work: LatticeConnector, x: c.Float, y: c.Float, yaw: c.Float, turn: c.Float
) -> c.Bool:
    """Whether the body can make a turn on the spot."""
    least: c.Float = work.sweep.min_clearance
    return work.sweep.motion_clearance(x, y, yaw, x, y, yaw + turn, least, least) >= least


@cython.cfunc
@cython.exceptval(-1)
def _free_turn(work: LatticeConnector, sign: c.Int) -> c.Float:
    """How far the body can turn one way where it stands, up to a full turn."""
    turned: c.Float = 0.0
    step: c.Float = ARC_STEP
    while work.yaw == work.yaw and step > ARC_STEP / 200 and turned < 2 * PI:
        if _can_turn(work, work.x, work.y, work.yaw + sign * turned, sign * step):
            turned += step
        else:
            step /= 2
    return turned


@cython.cfunc
@cython.exceptval(-1)
def _try_cell(work: LatticeConnector, x: c.Float, y: c.Float) -> c.Int:
    """Try to reach the centre of the cell that holds a point, forwards and in reverse."""
    x, y = c.floor(x) + 0.5, c.floor(y) + 0.5
    if (x, y) not in work.tried:
        work.tried.add((x, y))
        bearing: c.Float = c.atan2(y - work.y, x - work.x)
        _try_run(work, x, y, bearing)
        _try_run(work, x, y, bearing + PI)
    return 0


@cython.cfunc
@cython.exceptval(-1)
def _try_run(work: LatticeConnector, x: c.Float, y: c.Float, yaw: c.Float) -> c.Int:
    """Note the connections by a run to the centre (x, y), on which the body faces `yaw`."""
    if not (0 < x < work.sight.graph.columns and 0 < y < work.sight.graph.rows):
        return 0
    cell: c.Int = cython.cast(c.Int, y + 1) * work.sight.graph.stride + cython.cast(c.Int, x + 1)
    least: c.Float = work.sweep.min_clearance
    turn: c.Float = collisions.principal_angle(yaw - work.yaw) if work.yaw == work.yaw else 0.0
    if not work.right <= turn <= work.left:
        turn -= 2 * PI if turn > 0 else -2 * PI
    if work.sight.graph.levels[cell] >= BLOCKED or not work.right <= turn <= work.left:
        return 0
    forwardness: c.Float = c.cos(c.atan2(y - work.y, x - work.x) + PI * work.arriving - yaw)
    if (
        (forwardness <= -1e-9 and not work.may_reverse)
        or (work.yaw != work.yaw and work.sweep.pose_clearance(work.x, work.y, yaw, least) < least)
        or work.sweep.motion_clearance(work.x, work.y, yaw, x, y, yaw, least, least) < least
    ):
        return 0
    cost: c.Float = work.sight.cost(work.x, work.y, x, y, INFINITY)
    cost *= 1 + (REVERSE_FACTOR - 1) * (1 - forwardness) / 2
    cost += work.stop_cost * (forwardness < 0)
    cost += TURN_COST * work.sweep.radius * c.fabs(turn)
    count: c.Int = work.angles.shape[0]
    before: c.Int = count - 1  # the last heading that is clockwise of the run's
    index: c.Int
    for index in range(count):
        if _trim(work, before, yaw) < 0 <= _trim(work, index, yaw):
            break
        before = index
    for index in range(before, before + 2):
        turn = _trim(work, index % count, yaw)
        if _can_turn(work, x, y, yaw, turn):
            trimmed: c.Float = cost + TURN_COST * work.sweep.radius * c.fabs(turn)
            work.found.append((trimmed, cell, index % count, yaw))
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(-9)
def _trim(work: LatticeConnector, heading: c.Int, yaw: c.Float) -> c.Float:
    """The turn from `yaw` to one of the lattice's headings."""
    return collisions.principal_angle(work.angles[heading] - yaw)
