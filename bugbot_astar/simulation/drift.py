"""The errors of a simulated robot's odometry: scale, veer, compass deviation and noise."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from bugbot_astar.geometry.pose import Velocity


@dataclass(frozen=True)
class Drift:
    """The errors in the motion that the odometry adds up. The defaults are true odometry."""

    scales: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """The measured motion over the true one: forward, sideways and turning."""
    veer: float = 0.0
    """Radians of false turn in each metre, as from wheels of unequal size."""
    bend: float = 0.0
    """Radians by which a compass is wrong at its worst heading."""
    true_at: float = 0.0
    """The heading in radians at which a bent compass is right."""
    speed_noise: float = 0.0
    """The standard deviation of the speed in each physics step while the robot moves, in m/s."""
    turn_noise: float = 0.0
    """The standard deviation of the rate of turn in each such step, in rad/s."""

    @classmethod
    def of_bugbot(cls, seed: int) -> Drift:
        """The errors of a BugBot's optical flow, and of its compass, which does not drift."""
        uniform = random.Random(f"drift {seed}").uniform
        return cls(
            scales=(uniform(0.96, 1.04), uniform(0.96, 1.04), 1.0),
            bend=math.radians(uniform(0, 3)),
            true_at=uniform(-math.pi, math.pi),
            speed_noise=0.02,
        )

    @classmethod
    def of_base(cls, seed: int) -> Drift:
        """The errors of a base that has only wheel encoders."""
        uniform = random.Random(f"drift {seed}").uniform
        return cls(
            scales=(uniform(0.98, 1.02), uniform(0.96, 1.04), uniform(0.97, 1.03)),
            veer=uniform(-0.01, 0.01),
            speed_noise=0.005,
            turn_noise=0.02,
        )

    def measure(self, velocity: Velocity, heading: float, noise: Sequence[float]) -> Velocity:
        """The velocity that is measured for a true one. `noise` is 3 standard normal numbers."""
        (x, y, yaw), (forward, sideways, turning) = velocity, self.scales
        a, b, c = noise if abs(x) + abs(y) + abs(yaw) > 1e-3 else (0.0, 0.0, 0.0)
        turning += self.bend * math.cos(heading - self.true_at)
        return Velocity(
            forward * (x + self.speed_noise * a),
            sideways * (y + self.speed_noise * b),
            turning * (yaw + self.turn_noise * c) + self.veer * x,
        )
