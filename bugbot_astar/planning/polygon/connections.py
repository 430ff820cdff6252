"""Connects a start or a goal pose, which lies between the lattice's states, to nearby states.

Lengths are in cells.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.search.grid.layout import BLOCKED, DIRECTIONS
from bugbot_astar.search.lattice.manoeuvres import TURN_COST, slip_factor, stop_cost

DISTANCES = (0.3, 0.6, 1.0, 1.5, 2.5, 4.0, 7.0)
"""How far ahead and behind to look for a cell's centre, in the body's outer radii. The less that
the body can turn, the further it must go to meet one.
"""
ARC_STEP = 0.4
"""The first step, in radians, by which a turn on the spot is probed."""


class LatticeConnection(NamedTuple):
    """A turn at the pose, a run to a cell's centre, and a turn there to a state's heading."""

    cell: int
    heading: int
    cost: float
    run_yaw: float
    """The heading on the run, in radians, or NaN where any will do."""


def lattice_connections(
    checker: FootprintChecker, pose: Pose, arriving: bool
) -> list[LatticeConnection]:
    """Return the connections that leave a pose, or arrive at it, cheapest first."""
    if checker.any_heading_fits(pose.x, pose.y):
        return [LatticeConnection(checker.graph.index(int(pose.y), int(pose.x)), 0, 0.0, math.nan)]
    sweep, min_clearance, (x, y, yaw) = checker.sweep, checker.sweep.min_clearance, pose
    angles = sorted((angle, index) for index, angle in enumerate(checker.motions.angles.tolist()))
    any_yaw = math.isnan(yaw)
    right, left = (
        (0.0, 0.0) if any_yaw else (-_free_turn(checker, pose, -1), _free_turn(checker, pose, 1))
    )
    found = []
    for to_x, to_y, run_yaw in _runs(checker, pose):
        turn = 0.0 if any_yaw else math.remainder(run_yaw - yaw, math.tau)
        if not right <= turn <= left:
            turn -= math.copysign(math.tau, turn)
        if not (
            right <= turn <= left
            and (not any_yaw or sweep.clearance_at(x, y, run_yaw, min_clearance) >= min_clearance)
        ):
            continue
        if not sweep.motion_is_clear(x, y, run_yaw, to_x, to_y, run_yaw, min_clearance):
            continue
        slip = math.atan2(to_y - y, to_x - x) + math.pi * arriving - run_yaw
        if not checker.model.allows(slip):
            continue
        cost = checker.costmap.sight.weighted_length(x, y, to_x, to_y) * slip_factor(slip)
        cost += stop_cost(checker.model, checker.radius) * (math.cos(slip) < 0)
        after = bisect(angles, (math.remainder(run_yaw, math.tau), 0)) % len(angles)
        for angle, heading in (angles[after - 1], angles[after]):
            trim = math.remainder(angle - run_yaw, math.tau)
            if sweep.motion_is_clear(
                to_x, to_y, run_yaw, to_x, to_y, run_yaw + trim, min_clearance
            ):
                turns = TURN_COST * checker.radius * (abs(turn) + abs(trim))
                cell = checker.graph.index(int(to_y), int(to_x))
                found.append(LatticeConnection(cell, heading, cost + turns, run_yaw))
    return sorted(found, key=lambda connection: connection.cost)


def _free_turn(checker: FootprintChecker, pose: Pose, sign: int) -> float:
    """How far the body can turn one way where it stands, up to a full turn."""
    (x, y, yaw), turned, step = pose, 0.0, ARC_STEP
    while step > ARC_STEP / 200 and turned < math.tau:
        here = yaw + sign * turned
        if checker.sweep.motion_is_clear(
            x, y, here, x, y, here + sign * step, checker.sweep.min_clearance
        ):
            turned += step
        else:
            step /= 2
    return turned


def _runs(checker: FootprintChecker, pose: Pose) -> Iterator[tuple[float, float, float]]:
    """Yield the (x, y) of cells' centres to make for, each with the heading to hold on the way."""
    x, y, yaw = pose
    column, row = math.floor(x), math.floor(y)
    cells = {(column + dx, row + dy) for dx, dy in checker.motions.runs.tolist()}
    if math.isnan(yaw):
        yaw = checker.best_heading(x, y)
    cos, sin = math.cos(yaw), math.sin(yaw)
    for distance in DISTANCES:
        for along in (distance * checker.radius, -distance * checker.radius):
            cells.update(
                (
                    math.floor(x + along * cos - aside * sin),
                    math.floor(y + along * sin + aside * cos),
                )
                for aside in (-1, 0, 1)
            )
    for to_column, to_row in sorted(cells):
        if checker.level(to_column, to_row) < BLOCKED:
            bearing = math.atan2(to_row + 0.5 - y, to_column + 0.5 - x)
            yield to_column + 0.5, to_row + 0.5, bearing
            yield to_column + 0.5, to_row + 0.5, bearing + math.pi
    if checker.model.moves_sideways:
        for dx, dy in ((0, 0), *DIRECTIONS):
            if checker.level(column + dx, row + dy) < BLOCKED:
                yield column + dx + 0.5, row + dy + 0.5, yaw
