"""Learns how a car's steering answers: its delay, rate and lag, its gain and its trim.

It is multiple-model estimation (Magill, 1965). A bank of servos, from quick to slow, is given the
car's own commands. Least squares fits a gain and a trim to each, and the best fit is believed.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import clamp
from bugbot_astar.models.motion import Steering

SWEEPS, LAGS = np.reshape(np.meshgrid(np.geomspace(0.2, 6.0, 11), (0.02, 0.1, 0.25, 0.5)), (2, -1))
"""Each servo's seconds from lock to lock, and its time constant."""
DELAYS = np.array((0.03, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.55))
"""Each servo is tried with each of these seconds from a command until the odometry shows it."""
PRIOR_COSTS = 5e-5 * (np.log(SWEEPS / 0.6) ** 2 + 10 * LAGS + np.log(DELAYS[:, None] / 0.16) ** 2)
"""Until there is evidence, a middling servo is believed. Costs are in rad²/s."""
PRIOR_WEIGHT = 0.05
"""A gain of 1 and no trim weigh as much as this many seconds at a radian a second."""
GAINS = 0.6, 1.4
MOST_TRIM = 0.25
"""As a share of full lock."""
EVIDENCE_TURN = 60.0
"""Evidence fades over a distance of this many turning radii."""
MEMORY = 2.0
"""Seconds, which must be more than the longest delay and measurement together."""


class SteeringEstimator:
    """Inside, a curvature is a share of full lock, which turns at `radius` metres."""

    def __init__(self, radius: float) -> None:
        self.radius = radius
        self.gain, self.trim = 1.0, 0.0
        """The car turns by `gain` × its wheels' share of full lock + `trim`."""
        self.delay = 0.0
        """Seconds from a command until the odometry shows the wheels begin to turn."""
        self._servo = 0
        self._now = 0.0
        self._history: deque[tuple[float, Floats]] = deque([(0.0, np.zeros(len(SWEEPS)))])
        """Each time, with where every servo then stood."""
        self._sums = np.zeros((6, *PRIOR_COSTS.shape))
        self._fit()

    def steering(self, latency: float) -> Steering:
        """The wheels as they will be in `latency` seconds, by the commands already sent."""
        servo, later = self._servo, max(self.delay - latency, 0.0)
        wheels = self._wheels_ago(np.array([later]))[0] if later else self._history[-1][1]
        share, rate = self.gain * wheels.item(servo) + self.trim, 2 * self.gain / SWEEPS.item(servo)
        return Steering(share / self.radius, rate / self.radius, LAGS.item(servo) + later)

    def to_ask(self, curvature: float) -> float:
        """The curvature to ask for, so as to get this one. Both are in 1/m."""
        return clamp((curvature * self.radius - self.trim) / self.gain, -1, 1) / self.radius

    def steer(self, asked: float, seconds: float) -> None:
        """Note that a curvature was asked for, in 1/m, over the last `seconds`."""
        wheels, most = self._history[-1][1], 2 * seconds / SWEEPS
        change = (wheels - asked * self.radius) * np.expm1(-seconds / LAGS)
        self._now += seconds
        if seconds:
            self._history.append((self._now, wheels + np.minimum(np.maximum(change, -most), most)))
        while self._history[0][0] < self._now - MEMORY:
            self._history.popleft()

    def learn(self, speed: float, turn_rate: float, span: float) -> None:
        """Take the mean m/s and rad/s that the odometry showed over the last `span` seconds."""
        at_lock = np.full(PRIOR_COSTS.shape, speed / self.radius)
        steered = at_lock * self._wheels_ago(DELAYS + span / 2)
        excess = turn_rate - steered
        products = steered**2, steered * at_lock, at_lock**2, steered * excess, at_lock * excess
        self._sums *= math.exp(-abs(speed) * span / (EVIDENCE_TURN * self.radius))
        self._sums += span * np.array((*products, excess**2))
        self._fit()

    def _fit(self) -> None:
        """Solve the normal equations for the trim, and for the gain's excess over 1."""
        aa, ab, bb, ay, by, yy = self._sums
        aa, bb = aa + PRIOR_WEIGHT, bb + PRIOR_WEIGHT
        gains, trims = np.array((ay * bb - by * ab, by * aa - ay * ab)) / (aa * bb - ab**2)
        best = int((yy - gains * ay - trims * by + PRIOR_COSTS).argmin())
        self.delay, self._servo = DELAYS.item(best // len(SWEEPS)), best % len(SWEEPS)
        self.gain = clamp(1 + gains.item(best), *GAINS)
        self.trim = clamp(trims.item(best), -MOST_TRIM, MOST_TRIM)

    def _wheels_ago(self, ages: Floats) -> Floats:
        """For each of some ages in seconds, where every servo stood then."""
        times, wheels = map(np.array, zip(*self._history, strict=True))
        places = np.interp(self._now - ages, times, range(len(times)))
        before, after = wheels[places.astype(int)], wheels[np.ceil(places).astype(int)]
        return np.asarray(before + (places % 1)[:, None] * (after - before))
