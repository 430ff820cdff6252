"""The makers' model of how unevenly a BugBot answers its commands."""

from __future__ import annotations

import random
from dataclasses import dataclass

from bugbot_astar.robots.command import FULL_POWER, MotorCommand

STICKY_DEAD_BAND = 0.35
# Each wheel's share of (forward, right, anticlockwise).
WHEEL_MIX = ((1, 1, 1), (-1, 1, -1), (1, -1, -1), (-1, -1, 1))


@dataclass(frozen=True)
class Traits:
    """What sets one robot apart from the next. The defaults are a flawless one."""

    full_speed: float = 0.3
    """Metres a second at full power."""
    full_turn_rate: float = 3.0
    """Radians a second at full power."""
    wheel_gains: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    coupling: float = 0.0
    """How much of a turn leaks into travel, and of travel into a turn."""
    noise: float = 0.0
    """The standard deviation on each axis in each physics step, as a fraction of full speed."""
    dead_band: float = 0.0
    """A wheel given less than this fraction of full power does not turn."""
    lag: float = 0.0
    """The motors' time constant in seconds."""
    sensing_delay: float = 0.0
    """Seconds by which every reading is late."""

    @classmethod
    def from_seed(cls, seed: int, sticky: bool = False) -> Traits:
        """One robot from the range that the makers' figures allow."""
        uniform = random.Random(seed).uniform
        dead_band = uniform(0.0, 0.1)
        return cls(
            full_speed=uniform(0.2, 0.5),
            wheel_gains=tuple(uniform(0.7, 1.3) for _ in WHEEL_MIX),
            coupling=0.25,
            noise=0.06,
            dead_band=STICKY_DEAD_BAND if sticky else dead_band,
            lag=uniform(0.009, 0.1),
            sensing_delay=uniform(0.0, 0.1),
        )

    def response(self, command: MotorCommand) -> tuple[float, float, float]:
        """The steady (forward, left, anticlockwise) motion, as fractions of full speed."""
        asked = command.forward, command.right, -command.clockwise
        forward = right = turn = 0.0
        for (to_forward, to_right, to_turn), gain in zip(WHEEL_MIX, self.wheel_gains, strict=True):
            power = (to_forward * asked[0] + to_right * asked[1] + to_turn * asked[2]) / FULL_POWER
            if abs(power) >= self.dead_band:
                push = gain * power / len(WHEEL_MIX)
                forward += to_forward * push
                right += to_right * push
                turn += to_turn * push
        leak = self.coupling
        return forward + leak * turn, leak * turn - right, turn + leak * (forward - right)
