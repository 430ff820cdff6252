"""Reads the odometry between its poses. A `track` has rows of stamp, x, y and unwrapped yaw."""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c

VELOCITY_SPAN = cython.declare(c.Float, 0.08)
"""The seconds over which the newest velocity is measured, since one short step is too noisy."""
LONGEST_GUESS = cython.declare(c.Float, 0.5)
"""The seconds past the newest pose for which the robot is taken to go on as it was."""
GAUSS_POINT = cython.declare(c.Float, 0.5 / math.sqrt(3))
"""The line through a curve's values this share of an interval from its middle fits it best."""


@cython.ccall
@cython.exceptval(-1)
def during(track: c.Points, middle: c.Float, duration: c.Float, sweep: c.Floats) -> c.Int:
    """Write the mean pose in a `sweep`, and then its change from the first beam to the last."""
    newest: c.Float = track[track.shape[0] - 1, 0]
    side: c.Int
    axis: c.Int
    for axis in range(6):
        sweep[axis] = 0
    for side in range(-1, 2, 2):
        stamp: c.Float = c.fmin(middle + side * duration * GAUSS_POINT, newest + LONGEST_GUESS)
        after: c.Int = _first_from(track, stamp)
        before: c.Int = after if stamp <= newest else _first_from(track, newest - VELOCITY_SPAN)
        before = max(before - 1, 0)
        seconds: c.Float = track[after, 0] - track[before, 0]
        share: c.Float = (stamp - track[before, 0]) / seconds if seconds else 0
        for axis in range(3):
            value: c.Float = track[before, 1 + axis]
            value += share * (track[after, 1 + axis] - value)
            sweep[axis] += value / 2
            sweep[3 + axis] += side * value / (2 * GAUSS_POINT)
    return 0


def compare_timings(
    track: c.Points,
    firsts: c.Floats,
    interval: c.Float,
    durations: c.Floats,
    turn_scale: c.Float,
    motion: c.Floats,
    weights: c.Points,
    surprises: c.Points,
) -> None:
    """Write the squared Mahalanobis distance of a `motion` between two sweeps from the odometry's.

    There is a row for each of their `durations`, and a column for each of the times at which the
    first may have had its middle. The second comes `interval` seconds later. A motion is an x, y,
    yaw and skew, as `align` gives it, and `weights` is the inverse of its covariance.
    """
    first: c.Floats = np.empty(6)
    second: c.Floats = np.empty(6)
    errors: c.Floats = np.empty(4)
    row: c.Int
    column: c.Int
    i: c.Int
    j: c.Int
    for row in range(durations.shape[0]):
        for column in range(firsts.shape[0]):
            during(track, firsts[column], durations[row], first)
            during(track, firsts[column] + interval, durations[row], second)
            cos: c.Float = c.cos(first[2])
            sin: c.Float = c.sin(first[2])
            errors[0] = cos * (second[0] - first[0]) + sin * (second[1] - first[1]) - motion[0]
            errors[1] = cos * (second[1] - first[1]) - sin * (second[0] - first[0]) - motion[1]
            errors[2] = turn_scale * (second[2] - first[2]) - motion[2]
            errors[3] = turn_scale * (second[5] - first[5]) - motion[3]
            surprise: c.Float = 0
            for i in range(4):
                for j in range(4):
                    surprise += errors[i] * weights[i, j] * errors[j]
            surprises[row, column] = surprise


@cython.cfunc
@cython.exceptval(-1)
def _first_from(track: c.Points, stamp: c.Float) -> c.Int:
    """The first row that is not before `stamp`, or else the last."""
    low: c.Int = 0
    high: c.Int = track.shape[0] - 1
    while low < high:
        middle: c.Int = (low + high) // 2
        low, high = (middle + 1, high) if track[middle, 0] < stamp else (low, middle)
    return low
