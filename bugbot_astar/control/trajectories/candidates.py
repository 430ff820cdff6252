"""Samples candidate trajectories by lookahead, lateral offset and speed, and picks the best."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from bugbot_astar.control.limits import Limits
from bugbot_astar.control.trajectories.pure_pursuit_kernel import PurePursuit
from bugbot_astar.control.trajectories.rollout_kernel import Rollout

CRAMPED = 1.6
"""A way that passes an obstacle within this many margins is worth leaving the path for."""
SIDES = (0.0, 0.25, -0.25, 0.5, -0.5, 0.9, -0.9)
"""The lateral offsets that are tried, as shares of the largest allowed. Left is positive."""
SPEED_SHARES = (1.0, 0.6, 0.3, 0.0)
SWITCHING_COST = 0.06
"""Seconds that a swerve right across the room must gain, so that the robot does not dither."""
KEEP_RIGHT = 0.15
"""Seconds that passing a mover on the left must gain, so that two robots choose the same way."""


class Candidate(NamedTuple):
    """The steering parameters of one candidate trajectory."""

    lookahead: float
    """Corners are rounded over this many metres."""
    offset: float = 0.0
    """The robot aims this many metres to the left of the path."""
    share: float = 1.0
    """It drives at this share of its top speed."""


class OffsetLimits(NamedTuple):
    """The metres by which the robot may leave its path."""

    for_obstacle: float
    for_mover: float


def best_candidate(
    steering: PurePursuit,
    rollout: Rollout,
    limits: Limits,
    offset_limits: OffsetLimits,
    unfolded: float,
    last: Candidate,
) -> Candidate:
    """Return the cheapest candidate. Offsets are tried only if something is in the way.

    The path folds back after `unfolded` metres. To aim further is to cut it off, or to circle.
    `steering` and `rollout` are left as the chosen candidate sets them.
    """
    *wider, tightest = limits.lookaheads
    lookaheads = [*(each for each in wider if tightest < each < unfolded), tightest]
    trials = []
    # The last choice is the likeliest, and if it is tried last it need not be run again.
    for lookahead in sorted(lookaheads, key=lambda each: each == last.lookahead):
        steering.look_ahead(lookahead)
        cost = rollout.cost(0.0, 1.0, False)
        blocked_at = rollout.free_run if rollout.obstacle >= 0 else 0.0
        trials.append(
            (cost, Candidate(lookahead), rollout.least_gap, rollout.mover_cost, blocked_at)
        )
    least, best, gap, mover_cost, blocked_at = min(trials)
    is_cramped, is_crowded = gap < CRAMPED * limits.margin, mover_cost > 0

    if not (is_cramped or is_crowded) and best.lookahead == lookahead:
        return best
    if is_cramped or is_crowded:
        room = offset_limits.for_mover if is_crowded else offset_limits.for_obstacle
        least += SWITCHING_COST * abs(last.offset / room)
        for lookahead in lookaheads if is_cramped else lookaheads[:1]:
            steering.look_ahead(lookahead)
            for side, share in product(SIDES, SPEED_SHARES if is_crowded else SPEED_SHARES[:2]):
                cost = rollout.cost(side * room, share, is_crowded and side != 0)
                cost += SWITCHING_COST * abs(side - last.offset / room)
                cost += KEEP_RIGHT * max(side, 0.0) * is_crowded
                # Only a way past is a reason to leave the path. A swerve that is too slow to get
                # as far as the obstacle is none.
                gets_past = rollout.obstacle < 0 and (is_crowded or rollout.free_run >= blocked_at)
                if cost < least and (gets_past or not side):
                    least, best = cost, Candidate(lookahead, side * room, share)
    steering.look_ahead(best.lookahead)
    rollout.cost(best.offset, best.share, is_crowded)
    return best
