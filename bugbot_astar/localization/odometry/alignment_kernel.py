"""How one scan lies on another: point-to-line ICP, with echoes paired by their bearing.

The unknowns are the second scan's x, y and yaw in the frame of the first, and its skew: the turn,
from its first beam to its last, that has not been taken out of it.
"""

import math

import cython
import numpy as np

import bugbot_astar.geometry.scan_kernel as scans
import bugbot_astar.localization.kalman_kernel as kalman
import bugbot_astar.localization.lines_kernel as line_fits
import bugbot_astar.native.types as c

TAU = cython.declare(c.Float, math.tau)
ROUNDS = cython.declare(c.Int, 6)
WIDEST_GATE = cython.declare(c.Float, 0.25)
"""Metres from a line at which an echo counts half, in the first round. It halves in each."""
NARROWEST_GATE = cython.declare(c.Float, 0.025)
TURN_STEP = cython.declare(c.Float, 0.04)
TURN_STEPS = cython.declare(c.Int, 13)
"""The first guess is tried this many steps of TURN_STEP radians to each side."""
FAR = cython.declare(c.Float, 4.0)
"""Metres. Echoes from further off are too sparse to stand for all that lies between them."""
DAMPING = cython.declare(c.Float, 0.05)


@cython.final
@cython.cclass
class Outline:
    """What a sensor at (x, y) saw: finite `points` in the order of its beams, `step` radians apart.

    `shares` says how far through the sweep each beam is, from -0.5 to 0.5.
    """

    points: c.Points
    shares: c.Floats
    lines: c.Points
    """For each point its bearing and range, and the normal and middle of the surface there."""
    by_bearing: c.Ints
    x: c.Float
    y: c.Float
    step: c.Float

    def __init__(
        self, points: c.Points, shares: c.Floats, x: c.Float, y: c.Float, step: c.Float
    ) -> None:
        self.points, self.shares, self.x, self.y, self.step = points, shares, x, y, step
        self.lines = np.zeros((points.shape[0], 6))
        self.by_bearing = np.empty(min(round(TAU / step), 4000) + 1, np.intc)
        self.by_bearing[:] = -1
        line: line_fits.LineFit = line_fits.LineFit()
        i: c.Int
        for i in range(points.shape[0]):
            dx: c.Float = points[i, 0] - x
            dy: c.Float = points[i, 1] - y
            self.lines[i, 0], self.lines[i, 1] = scans.bearing_of(dx, dy), c.sqrt(dx * dx + dy * dy)
            self.by_bearing[self._slot(self.lines[i, 0])] = i
            line.fit(points, i, 8, 0.12 + (0.02 + 2.5 * step) * self.lines[i, 1])
            if line.count >= 3 and line.gap > 0.7 * line.total:  # or else the normal stays zero
                self.lines[i, 2], self.lines[i, 3] = line.nx, line.ny
            self.lines[i, 4], self.lines[i, 5] = line.x + points[i, 0], line.y + points[i, 1]

    @cython.cfunc
    @cython.exceptval(check=False)
    def _slot(self, bearing: c.Float) -> c.Int:
        turns: c.Float = bearing / TAU
        slots: c.Int = self.by_bearing.shape[0]
        return min(cython.cast(c.Int, (turns - c.floor(turns)) * slots), slots - 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _point_at(self, bearing: c.Float) -> c.Int:
        """The index of a point within a beam of this bearing, or -1."""
        slot: c.Int = self._slot(bearing)
        point: c.Int = self.by_bearing[slot if self.by_bearing[slot] >= 0 else max(slot - 1, 0)]
        return point


def align(
    first: Outline, second: Outline, guess: c.Floats, information: c.Points, lengths: c.Floats
) -> float:
    """Move `guess` to where `second` lies best on the `first`.

    `information` gets the curvature of the fit, in which each echo weighs as many metres as
    it outlines. `lengths` gets the metres that agree, that are nearer, and that are further.
    The result is the variance of the misfit along one metre of outline, were echoes independent.
    """
    system: c.Points = np.zeros((4, 5))
    slopes: c.Floats = np.empty(5)
    gate: c.Float = WIDEST_GATE
    scatter: c.Float = 0
    i: c.Int
    j: c.Int
    k: c.Int
    guess[2] += _best_turn(first, second, guess)
    for _ in range(ROUNDS):
        system[:, :] = 0
        lengths[:] = 0
        scatter = 0
        cos: c.Float = c.cos(guess[2])
        sin: c.Float = c.sin(guess[2])
        for k in range(0, second.points.shape[0], 1 + second.points.shape[0] // 125):
            skew: c.Float = guess[3] * second.shares[k]
            # Both scans are smoothed alike, or each corner would push the second one back.
            u: c.Float = second.lines[k, 4] - skew * second.lines[k, 5]
            v: c.Float = second.lines[k, 5] + skew * second.lines[k, 4]
            u, v = cos * u - sin * v, sin * u + cos * v
            dx: c.Float = u + guess[0] - first.x
            dy: c.Float = v + guess[1] - first.y
            pair: c.Int = first._point_at(scans.bearing_of(dx, dy))
            if pair < 0:
                continue
            reach: c.Float = second.lines[k, 1]
            length: c.Float = c.fmin(reach, FAR) * second.step
            length *= 1 + second.points.shape[0] // 125
            beyond: c.Float = c.sqrt(dx * dx + dy * dy) - first.lines[pair, 1]
            is_same: c.Bool = c.fabs(beyond) < gate + 0.1 + 0.03 * reach
            lengths[0 if is_same else 1 if beyond < 0 else 2] += length
            if c.fabs(beyond) > 3 * gate + 0.1 * reach:
                continue
            slopes[0], slopes[1] = first.lines[pair, 2], first.lines[pair, 3]
            slopes[2] = slopes[1] * u - slopes[0] * v
            slopes[3] = slopes[2] * second.shares[k]
            slopes[4] = slopes[0] * (first.lines[pair, 4] - u - guess[0])
            slopes[4] += slopes[1] * (first.lines[pair, 5] - v - guess[1])
            misfit: c.Float = slopes[4] / (gate * (1 + reach / FAR))
            weight: c.Float = length / (1 + misfit * misfit * misfit * misfit)
            scatter += weight * weight * slopes[4] * slopes[4]
            for i in range(4):
                for j in range(5):
                    system[i, j] += weight * slopes[i] * slopes[j]
        for i in range(4):
            for j in range(4):
                information[i, j] = system[i, j]
            system[i, i] += DAMPING
        kalman.solve(system)
        for i in range(4):
            guess[i] += system[i, 4]
        gate = c.fmax(gate / 2, NARROWEST_GATE)
    return float(scatter / (information[0, 0] + information[1, 1] + 1e-9))


@cython.cfunc
@cython.exceptval(check=False)
def _best_turn(first: Outline, second: Outline, guess: c.Floats) -> c.Float:
    """The turn to add to `guess` with which the ranges differ least, if clearly so."""
    best: c.Float = 0
    least: c.Float = 1e9
    turn: c.Int
    k: c.Int
    for turn in range(-TURN_STEPS, TURN_STEPS + 1):
        cost: c.Float = 0
        for k in range(0, second.points.shape[0], 1 + second.points.shape[0] // 40):
            pair: c.Int = first._point_at(second.lines[k, 0] + guess[2] + turn * TURN_STEP)
            cost += (
                0.5 if pair < 0 else c.fmin(c.fabs(second.lines[k, 1] - first.lines[pair, 1]), 0.5)
            )
        cost *= 1.0 if turn else 0.7
        if cost < least:
            best, least = turn * TURN_STEP, cost
    return best
