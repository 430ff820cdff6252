"""Ways out for a polygon that starts nearer to something than its padding. Lengths are in cells."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.planning.polygon.room import Room
from bugbot_astar.search.grid.layout import BLOCKED
from bugbot_astar.search.lattice.manoeuvres import CHORD_ERROR, STOP_COST, TURN_COST, slip_factor
from bugbot_astar.search.lattice.sweep_kernel import Sweep

SPARE = 0.25
"""A way out goes on until it has this much more than the padding, so that it can then turn."""
MOST_GIVEN_UP = 0.25
"""A base that stands along a wall can only leave it by swinging its tail a little nearer."""
MOST_RUNS = 5
STEPS_TO_A_RUN = 12
STEP = 0.25
"""In the body's outer radii."""
TURNS = [0.8 / 2**halvings for halvings in range(9, -1, -1)]


class WayOut(NamedTuple):
    """Poses from the start to a place where the body keeps its padding."""

    poses: list[Pose]
    cost: float


class _Run(NamedTuple):
    """A turn on the spot, and then as far as the body need or can go."""

    is_out: bool
    merit: float
    end: Pose


def ways_out(room: Room, start: Pose, give_up_some: bool) -> list[WayOut]:
    """A way in each gear that has one. The clearance never falls, unless it may `give_up_some`."""
    slips = (0, math.pi, math.pi / 2, -math.pi / 2) if room.sideways else (0, math.pi)
    if not (core := room.core(start)):
        return []
    floor = _floor(core, start) if give_up_some else None
    return [way for slip in slips if (way := _way_out(room, core, start, slip, floor))]


def is_safe(room: Room, poses: list[Pose]) -> bool:
    """Whether the body keeps its padding along these poses, after a way out if it needs one."""
    least = max(room.padding - CHORD_ERROR, 1e-9)

    def is_clear(poses: list[Pose]) -> bool:
        return room.sweep.at(*poses[0], least) >= least and all(
            room.sweep.allows(*one, *other, least) for one, other in pairwise(poses)
        )

    if is_clear(poses):
        return True
    if room.fits(poses[0]) or not (core := room.core(poses[0])):
        return False
    rest = _after_way_out(room, core, poses, least)
    return bool(rest) and is_clear(rest)


def _after_way_out(room: Room, core: Sweep, poses: list[Pose], least: float) -> list[Pose]:
    """The poses from where the body is first clear; none if it comes too near before that."""
    floor = max(_floor(core, poses[0]) - CHORD_ERROR, 1e-9)
    for index, (one, other) in enumerate(pairwise(poses), 1):
        count = 1 + int(math.dist(one[:2], other[:2]) / max(STEP * room.radius, 1))
        here = one
        for step in range(1, count + 1):
            there = Pose(*(a + (b - a) * step / count for a, b in zip(one, other, strict=True)))
            if not core.allows(*here, *there, floor):
                return []
            # A way out may pass through places that are only just clear.
            enough = least + SPARE * (step < count or index < len(poses) - 1)
            if room.sweep.at(*there, enough) >= enough:
                return [there, *poses[index:]]
            here = there
    return []


def _floor(core: Sweep, start: Pose) -> float:
    clearance = core.at(*start, core.keep)
    return max(clearance / 2, clearance - MOST_GIVEN_UP)


def _way_out(
    room: Room, core: Sweep, start: Pose, slip: float, floor: float | None
) -> WayOut | None:
    """Take the best run, again and again. The body travels `slip` radians off its heading."""
    poses, cost = [start], STOP_COST * room.radius * (slip == math.pi and not room.sideways)
    for _ in range(MOST_RUNS):
        here = poses[-1]
        turns = _turns(core, here, floor)
        best = max(_run(room, core, here, turn, slip, floor) for turn in turns)
        if best.end[:2] == here[:2]:
            break
        if best.end.yaw != here.yaw:
            poses.append(here._replace(yaw=best.end.yaw))
        elif len(poses) > 1:
            poses.pop()
        poses.append(best.end)
        cost += TURN_COST * room.radius * abs(best.end.yaw - here.yaw)
        cost += slip_factor(slip) * room.costmap.sight.weigh(*here[:2], *best.end[:2])
        if best.is_out:
            break
    return WayOut(poses, cost) if len(poses) > 1 and _is_out(room, poses[-1], 0.0) else None


def _least(core: Sweep, pose: Pose, floor: float | None) -> float:
    """The clearance that the next motion from this pose must keep."""
    return core.at(*pose, core.keep) - 1e-9 if floor is None else floor


def _turns(core: Sweep, pose: Pose, floor: float | None) -> list[float]:
    """No turn, a large and a small one each way, and the one that lines up with the grid."""
    least, square = _least(core, pose, floor), -math.remainder(pose.yaw, math.pi / 2)

    def is_allowed(turn: float) -> bool:
        return core.allows(*pose, pose.x, pose.y, pose.yaw + turn, least)

    turns = [0.0, square] if abs(square) > 1e-9 and is_allowed(square) else [0.0]
    for sign in (1, -1):
        count = next((n for n, turn in enumerate(TURNS) if not is_allowed(sign * turn)), len(TURNS))
        turns += [sign * TURNS[index] for index in (count - 1, count - 3) if index >= 0]
    return turns


def _run(
    room: Room, core: Sweep, pose: Pose, turn: float, slip: float, floor: float | None
) -> _Run:
    yaw, step = pose.yaw + turn, max(STEP * room.radius, 1)
    dx, dy = step * math.cos(yaw + slip), step * math.sin(yaw + slip)
    pose = pose._replace(yaw=yaw)
    for count in range(STEPS_TO_A_RUN):
        ahead = Pose(pose.x + dx, pose.y + dy, yaw)
        if not core.allows(*pose, *ahead, _least(core, pose, floor)):
            if not count:
                return _Run(False, -math.inf, pose)
            break
        pose = ahead
        if _is_out(room, pose, SPARE):
            return _Run(True, -count * step - 4 * TURN_COST * room.radius * abs(turn), pose)
    return _Run(False, core.at(*pose, core.keep + SPARE) - 1e-3 * abs(turn), pose)


def _is_out(room: Room, pose: Pose, spare: float) -> bool:
    return room.level(pose.x, pose.y) < BLOCKED and room.fits(pose, spare)
