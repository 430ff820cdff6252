"""Escape paths for a polygon that starts nearer to an obstacle than its padding.

They are found greedily, as turns on the spot and straight runs. Lengths are in cells.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker, all_clear
from bugbot_astar.search.grid.layout import BLOCKED
from bugbot_astar.search.lattice.collision_kernel import SweptFootprint
from bugbot_astar.search.lattice.manoeuvres import CHORD_ERROR, TURN_COST, slip_factor, stop_cost

SPARE = 0.25
"""An escape goes on until it has this much more than the padding, so that it can then turn."""
MAX_CLEARANCE_LOSS = 0.25
"""A base that stands along a wall can only leave it by swinging its tail a little nearer."""
MAX_RUNS = 5
STEPS_TO_A_RUN = 12
STEP = 0.25
"""The length of one step of a run, in the body's outer radii."""
TURNS = [0.8 / 2**halvings for halvings in range(9, -1, -1)]


class EscapePath(NamedTuple):
    """Poses from the start to a place where the body keeps its padding."""

    poses: list[Pose]
    cost: float


class _EscapeRun(NamedTuple):
    """A turn on the spot, and then as far as the body need or can go."""

    is_out: bool
    score: float
    end: Pose


def escape_paths(
    checker: FootprintChecker, start: Pose, may_lose_clearance: bool
) -> list[EscapePath]:
    """Return an escape path for each direction of travel that has one.

    The clearance never falls along them, unless `may_lose_clearance` allows a little.
    """
    sideways = (math.pi / 2, -math.pi / 2) if checker.model.moves_sideways else ()
    slips = filter(checker.model.allows, (0, math.pi, *sideways))
    if not (core := checker.core(start)):
        return []
    floor = _floor(core, start) if may_lose_clearance else None
    return [
        departure
        for slip in slips
        if (departure := _greedy_escape(checker, core, start, slip, floor))
    ]


def is_safe(checker: FootprintChecker, poses: list[Pose]) -> bool:
    """Whether the body keeps its padding along these poses, after an escape if it needs one."""
    least = max(checker.padding - CHORD_ERROR, 1e-9)

    def is_clear(poses: list[Pose]) -> bool:
        return checker.sweep.clearance_at(*poses[0], least) >= least and all_clear(
            checker.sweep, poses, least
        )

    if is_clear(poses):
        return True
    if checker.fits(poses[0]) or not (core := checker.core(poses[0])):
        return False
    rest = _after_escape(checker, core, poses, least)
    return bool(rest) and is_clear(rest)


def _after_escape(
    checker: FootprintChecker, core: SweptFootprint, poses: list[Pose], least: float
) -> list[Pose]:
    """The poses from where the body is first clear; none if it comes too near before that."""
    floor = max(_floor(core, poses[0]) - CHORD_ERROR, 1e-9)
    for index, (one, other) in enumerate(pairwise(poses), 1):
        count = 1 + int(math.dist(one[:2], other[:2]) / max(STEP * checker.radius, 1))
        here = one
        for step in range(1, count + 1):
            there = Pose(*(a + (b - a) * step / count for a, b in zip(one, other, strict=True)))
            if not core.motion_is_clear(*here, *there, floor):
                return []
            # A way out may pass through places that are only just clear.
            enough = least + SPARE * (step < count or index < len(poses) - 1)
            if checker.sweep.clearance_at(*there, enough) >= enough:
                return [there, *poses[index:]]
            here = there
    return []


def _floor(core: SweptFootprint, start: Pose) -> float:
    clearance = core.clearance_at(*start, core.min_clearance)
    return max(clearance / 2, clearance - MAX_CLEARANCE_LOSS)


def _greedy_escape(
    checker: FootprintChecker, core: SweptFootprint, start: Pose, slip: float, floor: float | None
) -> EscapePath | None:
    """Take the best run, again and again. The body travels `slip` radians off its heading."""
    poses, cost = [start], stop_cost(checker.model, checker.radius) * (slip == math.pi)
    for _ in range(MAX_RUNS):
        here = poses[-1]
        turns = _turns(core, here, floor)
        best = max(_run(checker, core, here, turn, slip, floor) for turn in turns)
        if best.end[:2] == here[:2]:
            break
        if best.end.yaw != here.yaw:
            poses.append(here._replace(yaw=best.end.yaw))
        elif len(poses) > 1:
            poses.pop()
        poses.append(best.end)
        cost += TURN_COST * checker.radius * abs(best.end.yaw - here.yaw)
        cost += slip_factor(slip) * checker.costmap.sight.weighted_length(*here[:2], *best.end[:2])
        if best.is_out:
            break
    return EscapePath(poses, cost) if len(poses) > 1 and _is_out(checker, poses[-1], 0.0) else None


def _least(core: SweptFootprint, pose: Pose, floor: float | None) -> float:
    """The clearance that the next motion from this pose must keep."""
    return core.clearance_at(*pose, core.min_clearance) - 1e-9 if floor is None else floor


def _turns(core: SweptFootprint, pose: Pose, floor: float | None) -> list[float]:
    """Return the turns to try: none, a large and a small one each way, and one onto the grid."""
    least, square = _least(core, pose, floor), -math.remainder(pose.yaw, math.pi / 2)

    def is_allowed(turn: float) -> bool:
        return core.motion_is_clear(*pose, pose.x, pose.y, pose.yaw + turn, least)

    turns = [0.0, square] if abs(square) > 1e-9 and is_allowed(square) else [0.0]
    for sign in (1, -1):
        count = next((n for n, turn in enumerate(TURNS) if not is_allowed(sign * turn)), len(TURNS))
        turns += [sign * TURNS[index] for index in (count - 1, count - 3) if index >= 0]
    return turns


def _run(
    checker: FootprintChecker,
    core: SweptFootprint,
    pose: Pose,
    turn: float,
    slip: float,
    floor: float | None,
) -> _EscapeRun:
    yaw, step = pose.yaw + turn, max(STEP * checker.radius, 1)
    dx, dy = step * math.cos(yaw + slip), step * math.sin(yaw + slip)
    pose = pose._replace(yaw=yaw)
    for count in range(STEPS_TO_A_RUN):
        ahead = Pose(pose.x + dx, pose.y + dy, yaw)
        if not core.motion_is_clear(*pose, *ahead, _least(core, pose, floor)):
            if not count:
                return _EscapeRun(False, -math.inf, pose)
            break
        pose = ahead
        if _is_out(checker, pose, SPARE):
            return _EscapeRun(
                True, -count * step - 4 * TURN_COST * checker.radius * abs(turn), pose
            )
    return _EscapeRun(
        False, core.clearance_at(*pose, core.min_clearance + SPARE) - 1e-3 * abs(turn), pose
    )


def _is_out(checker: FootprintChecker, pose: Pose, spare: float) -> bool:
    return checker.level(pose.x, pose.y) < BLOCKED and checker.fits(pose, spare)
