"""The dynamics of simulated drives.

A BugBot has uneven wheels, a dead band and a first-order lag. A base has limits on acceleration.
A car has those too, and a steering servo that is slow and off centre.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from bugbot_astar.geometry.pose import Velocity, clamp
from bugbot_astar.robots.command import FULL_POWER, MotorCommand
from bugbot_astar.robots.protocol import to_twist
from bugbot_astar.robots.settings import DriverSettings

STICKY_DEAD_BAND = 0.35
# Each wheel's share of (forward, right, anticlockwise).
WHEEL_MIX = ((1, 1, 1), (-1, 1, -1), (1, -1, -1), (-1, -1, 1))
# The most that a base can do, whatever its settings ask, in m/s and rad/s.
BASE_TOP_SPEED = 2.5
BASE_TOP_TURN_RATE = 6.0


@dataclass(frozen=True)
class BugBotMotors:
    """The makers' model of their drive, which takes power. The defaults are a flawless one."""

    full_speed: float = 0.3
    """The speed at full power, in m/s."""
    full_turn_rate: float = 3.0
    """The rate of turn at full power, in rad/s."""
    wheel_gains: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    coupling: float = 0.0
    """How much of a turn leaks into travel, and of travel into a turn."""
    noise: float = 0.0
    """The standard deviation on each axis in each physics step, as a fraction of full speed."""
    dead_band: float = 0.0
    """A wheel given less than this fraction of full power does not turn."""
    lag: float = 0.0
    """The motors' time constant in seconds."""
    command_delay: float = 0.0
    """Seconds before a command takes effect."""
    sensing_delay: float = 0.0
    """Seconds by which every reading is late, without saying so."""

    @classmethod
    def from_seed(cls, seed: int, sticky: bool = False) -> BugBotMotors:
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

    def target(self, command: MotorCommand, settings: DriverSettings) -> Velocity:
        """The velocity at which `command` settles."""
        asked = command.saturated()
        forward = right = turn = 0.0
        for (to_forward, to_right, to_turn), gain in zip(WHEEL_MIX, self.wheel_gains, strict=True):
            power = to_forward * asked.forward + to_right * asked.right - to_turn * asked.clockwise
            if abs(power) >= self.dead_band * FULL_POWER:
                push = gain * power / FULL_POWER / len(WHEEL_MIX)
                forward += to_forward * push
                right += to_right * push
                turn += to_turn * push
        return Velocity(
            self.full_speed * (forward + self.coupling * turn),
            self.full_speed * (self.coupling * turn - right),
            self.full_turn_rate * (turn + self.coupling * (forward - right)),
        )

    def accelerate(
        self, velocity: Velocity, target: Velocity, seconds: float, noise: Sequence[float]
    ) -> Velocity:
        """The velocity one physics step later. `noise` is three standard normal numbers."""
        gained = -math.expm1(-seconds / self.lag) if self.lag else 1.0
        shake = self.noise if any(target) else 0.0
        (x, y, yaw), (a, b, c) = velocity, noise
        return Velocity(
            x + gained * (target.x + shake * a * self.full_speed - x),
            y + gained * (target.y + shake * b * self.full_speed - y),
            yaw + gained * (target.yaw + shake * c * self.full_turn_rate - yaw),
        )


@dataclass(frozen=True)
class BaseMotors:
    """A base that takes speeds, as on `cmd_vel`. The defaults are a flawless one."""

    top_speed: float = math.inf
    """The highest speed that it can reach, in m/s."""
    top_turn_rate: float = math.inf
    """The highest rate of turn that it can reach, in rad/s."""
    acceleration: float = math.inf
    """The fastest that its speed changes, in m/s²."""
    turn_acceleration: float = math.inf
    """The fastest that its rate of turn changes, in rad/s²."""
    gains: tuple[float, float] = (1.0, 1.0)
    """Its speed and its rate of turn, over those that were asked for."""
    command_delay: float = 0.0
    """Seconds before a command takes effect."""
    sensing_delay: float = 0.0
    """Seconds by which every reading is late, without saying so."""

    @classmethod
    def from_settings(cls, settings: DriverSettings) -> BaseMotors:
        """One of the bases that `settings` describe: it can stop within `acceleration_time`."""
        uniform = random.Random(settings.seed).uniform
        speed = min(settings.max_linear_vel, BASE_TOP_SPEED)
        turn_rate = min(settings.max_angular_vel, BASE_TOP_TURN_RATE)
        return cls(
            top_speed=BASE_TOP_SPEED,
            top_turn_rate=BASE_TOP_TURN_RATE,
            acceleration=uniform(1.05, 1.5) * speed / settings.acceleration_time,
            turn_acceleration=uniform(1.05, 1.5) * turn_rate / settings.acceleration_time,
            gains=(uniform(0.95, 1.03), uniform(0.95, 1.03)),
            command_delay=uniform(0.02, 0.15),
        )

    def target(self, command: MotorCommand, settings: DriverSettings) -> Velocity:
        """The velocity at which `command`, a share of each limit in `settings`, settles."""
        x, y, yaw = to_twist(command, settings)
        gain = min(self.gains[0], self.top_speed / (math.hypot(x, y) or 1e-12))
        turn_rate = clamp(self.gains[1] * yaw, -self.top_turn_rate, self.top_turn_rate)
        return Velocity(gain * x, gain * y, turn_rate)

    def accelerate(
        self, velocity: Velocity, target: Velocity, seconds: float, noise: Sequence[float]
    ) -> Velocity:
        """The velocity one physics step later. Its own speed control takes out the noise."""
        (x, y, yaw), most = velocity, self.turn_acceleration * seconds
        dx, dy = target.x - x, target.y - y
        share = min(1.0, self.acceleration * seconds / (math.hypot(dx, dy) or 1e-12))
        return Velocity(x + share * dx, y + share * dy, yaw + clamp(target.yaw - yaw, -most, most))


@dataclass
class CarMotors:
    """A car that takes a twist. Its wheels turn only while that asks for travel."""

    base: BaseMotors
    """What drives it along."""
    lock: float
    """The curvature of its tightest turn, in 1/m."""
    sweep_time: float = 0.4
    """Seconds from lock to lock."""
    trim: float = 0.0
    """The curvature that it has when it is told to go straight."""
    wheels: float = 0.0
    """The curvature that the servo has come to."""

    @classmethod
    def from_settings(cls, settings: DriverSettings) -> CarMotors:
        """One of the cars that `settings` describe."""
        uniform = random.Random(-1 - settings.seed).uniform
        lock = 1 / settings.motion.turning_radius
        base = BaseMotors.from_settings(settings)
        return cls(base, lock, uniform(0.3, 1.0), uniform(-0.05, 0.05) * lock)

    @property
    def top_speed(self) -> float:
        return self.base.top_speed

    @property
    def command_delay(self) -> float:
        return self.base.command_delay

    @property
    def sensing_delay(self) -> float:
        return self.base.sensing_delay

    def target(self, command: MotorCommand, settings: DriverSettings) -> Velocity:
        """The velocity at which `command` would settle, were the wheels true."""
        x, _, yaw = to_twist(command, settings)
        speed = self.base.target(command, settings).x
        return Velocity(speed, 0.0, yaw * speed / x if x else 0.0)

    def accelerate(
        self, velocity: Velocity, target: Velocity, seconds: float, noise: Sequence[float]
    ) -> Velocity:
        """The velocity one physics step later."""
        if target.x:
            most = 2 * self.lock * seconds / self.sweep_time
            asked = clamp(target.yaw / target.x, -self.lock, self.lock)
            self.wheels += clamp(asked - self.wheels, -most, most)
        speed = self.base.accelerate(velocity, target, seconds, noise).x
        return Velocity(speed, 0.0, speed * (self.wheels + self.trim))
