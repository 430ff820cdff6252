"""Drives a base that takes a velocity, and learns its latency, turn gain and true top speeds.

The latency is the delay at which the commands correlate best with the odometry. The controller is
given the pose that the commands in flight lead to, as in a Smith predictor.
"""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, Velocity, clamp
from bugbot_astar.robots.command import Command, MotorCommand
from bugbot_astar.robots.command_log import CommandLog
from bugbot_astar.robots.drive import CONTRARY, STUCK, Drive

DELAYS = np.linspace(0.0, 0.8, 33)
"""The latencies that are tried, in seconds."""
INITIAL_LATENCY = 0.25
"""The seconds of latency assumed until there is evidence. Too long a guess is the safe one."""
LATENCY_PRIOR_WEIGHT = 0.3
"""The weight of that guess: about a quarter of what one start from rest shows."""
LATENCY_DOUBT = 0.15
"""The true latency may be this many seconds longer than the estimate."""
LATENCY_PRIOR = LATENCY_PRIOR_WEIGHT * (DELAYS - INITIAL_LATENCY) ** 2
KINDS = np.array(((1.0, 0.0), (1.0, 0.0), (0.0, 1.0)))
"""Adds up the three axes into two kinds of motion: travel, and turning."""
TURN_GAINS = 0.6, 1.0
"""A base that skids turns more slowly than it is told to, and is told to turn that much faster."""
GAIN_PRIOR_WEIGHT = 0.03
EVIDENCE_TIME = 20.0
"""Seconds of driving over which evidence fades."""
SAMPLE_TIME = 0.09
"""The least seconds over which motion is measured."""

HEADROOM = 1.4
"""A robot is asked for at most this multiple of the speed that it has been seen to reach."""
INITIAL_SPEED = 4.0
"""The speed that is asked of an untried base, in body scales a second."""
INITIAL_TURN_RATE = 2.0

DRIVEN = 0.15
"""A command under this share of the top speed may be lost in a dead band, and proves nothing."""
SLUGGISH = 0.1
"""Less than this share of the commanded motion is a stall."""
CONTRARY_TIME = 0.25
STALL_TIME = 1.2
STARTING_TIME = 2.5
"""Seconds that a base at rest may take to set off."""


class BaseDrive(Drive):
    """A `cmd_vel` base. In `Command.drive`, full power stands for the limits that it began with."""

    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        self._full_power = settings.max_linear_vel, settings.max_angular_vel
        self._latency = INITIAL_LATENCY
        self._turn_gain = 1.0
        self._sums = np.zeros((2, len(DELAYS), 2))
        """For each delay, and for travel and turning: the sums of asked² and of asked x seen."""
        self._fastest = self._fastest_turn = 0.0
        self._log = CommandLog(2 * DELAYS[-1])
        self._twist = Velocity()
        """The velocity in force, with a sudden stop spread over the time that it takes."""
        self._ramped = Velocity()
        """What was last asked for, before the turn gain."""
        self._sample: Pose | None = None
        self._sample_time = self._pose_time = 0.0
        self._has_set_off = False
        self._contrary_time = self._stalled_time = 0.0

    @property
    def latency(self) -> float:
        return self._latency

    @property
    def top_speeds(self) -> tuple[float, float]:
        settings = self.settings
        speed = max(HEADROOM * self._fastest, INITIAL_SPEED * settings.scale)
        turn_rate = max(HEADROOM * self._fastest_turn, INITIAL_TURN_RATE)
        most_turn = settings.max_angular_vel * self._turn_gain
        return min(speed, settings.max_linear_vel), min(turn_rate, most_turn)

    def configure(self, settings: DriveSettings) -> None:
        names = "max_linear_vel", "max_angular_vel"
        for name, full_power in zip(names, self._full_power, strict=True):
            if getattr(settings, name) > full_power:
                raise ValueError(
                    f"{name} cannot be raised past {full_power:g}, which the driver takes as full "
                    "power. Start again with the higher limit."
                )
        self.settings = settings

    def predict(self, pose: Pose) -> Pose:
        if self._stalled_time:
            return pose
        return self._log.replay(pose, self._pose_time - self._latency, self._turn_gain)

    def _command(self, velocity: Velocity) -> Command:
        x, y, yaw = self._ramp(velocity)
        most = self.settings.max_angular_vel
        twist = Velocity(x, y, clamp(yaw / self._turn_gain, -most, most))
        self._twist = self.velocity._replace(yaw=self.velocity.yaw / self._turn_gain)
        return Command(twist, MotorCommand.from_velocity(twist, *self._full_power))

    def _ramp(self, wanted: Velocity) -> Velocity:
        """Set `velocity`, and give what to ask for. Both are `wanted`, but for a sudden stop."""
        share = self._step_time / self.settings.acceleration_time
        (speed, turn_rate), three = self.top_speeds, (self._ramped, self.velocity, wanted)
        travel = _after_sudden_stop(share * speed, *(complex(x, y) for x, y, _ in three))
        turn = _after_sudden_stop(share * turn_rate, *(complex(yaw) for _, _, yaw in three))
        self._ramped, self.velocity = (
            Velocity(along.real, along.imag, about.real)
            for along, about in zip(travel, turn, strict=True)
        )
        return self._ramped

    def _learn(self, pose: Pose, seconds: float, is_new: bool) -> str:
        self._log.add(self._twist, seconds)
        now = self._log.now
        if is_new:
            self._pose_time = now
        span = now - self._sample_time
        if self._sample is None or self.still_time > DELAYS[-1] or span > DELAYS[-1]:
            self._sample, self._sample_time = pose, now
            self._has_set_off, self._stalled_time = False, 0.0
        elif is_new and span >= SAMPLE_TIME:
            seen = Velocity(*(axis / span for axis in self._sample.motion_to(pose)))
            self._sample, self._sample_time = pose, now
            return self._compare(self._log.means(span, DELAYS), seen, span)
        return ""

    def _compare(self, asked: Floats, seen: Velocity, span: float) -> str:
        """Set the velocity that was `seen` beside the one that was `asked` at each delay."""
        speed, turn_rate = self.top_speeds
        scaled = asked / (speed, speed, turn_rate)
        x, y, yaw = seen.x / speed, seen.y / speed, seen.yaw / turn_rate
        squares, products = (scaled * scaled).dot(KINDS), (scaled * (x, y, yaw)).dot(KINDS)
        by_kind = squares.T.tolist()
        most, most_turn = (math.sqrt(max(each)) for each in by_kind)  # More was a shove.
        self._fastest = max(self._fastest, speed * min(math.hypot(x, y), most))
        self._fastest_turn = max(self._fastest_turn, turn_rate * min(abs(yaw), most_turn))

        # A fault must hold for every latency that the base could have.
        likely = DELAYS.searchsorted(self._latency + LATENCY_DOUBT, "right")
        achieved = (products / (squares + 1e-9)).T.tolist()
        shares = [
            max(shares[:likely])
            for shares, driven in zip(achieved, by_kind, strict=True)
            if min(driven[:likely]) > DRIVEN**2
        ]
        is_contrary = any(share < -2 * SLUGGISH for share in shares)
        is_stalled = any(self.commanded) and max(map(abs, shares), default=1.0) < SLUGGISH
        self._contrary_time = (self._contrary_time + span) * is_contrary
        self._stalled_time = (self._stalled_time + span) * is_stalled
        self._has_set_off |= any(share > SLUGGISH for share in shares)
        if self._has_set_off and not (is_stalled or is_contrary) and math.hypot(x, y, yaw) < 2:
            self._fit(squares, products, seen, span)

        if self._contrary_time > CONTRARY_TIME:
            return CONTRARY
        patience = STALL_TIME if self._has_set_off else STARTING_TIME
        return STUCK if self._stalled_time > patience else ""

    def _fit(self, squares: Floats, products: Floats, seen: Velocity, span: float) -> None:
        """Choose the delay at which the commands, scaled as need be, best explain the motion.

        `seen` is the velocity of the last `span` seconds.
        """
        self._sums *= 1 - span / EVIDENCE_TIME
        self._sums[0] += squares * span
        self._sums[1] += products * span
        explained = (self._sums[1] ** 2 / (self._sums[0] + 1e-3)).sum(axis=1)
        best = (explained - LATENCY_PRIOR).argmax()
        self._latency = float(DELAYS[best])
        square, product = (self._sums[:, best, 1] + GAIN_PRIOR_WEIGHT).tolist()
        self._turn_gain = clamp(product / square, *TURN_GAINS)

    @property
    def _may_not_have_started(self) -> bool:
        return not self._has_set_off

    def _restart(self) -> None:
        super()._restart()
        self._twist, self._ramped, self._sample = Velocity(), Velocity(), None
        self._contrary_time = self._stalled_time = 0.0


def _after_sudden_stop(
    change: float, asked: complex, actual: complex, wanted: complex
) -> tuple[complex, complex]:
    """The next `asked` and `actual` velocities, each of which may grow or fall by `change`.

    A command may drop to zero at once, but the base takes some steps to follow. If it is to go on
    meanwhile, the command rises from zero until it meets the base's falling speed.
    """
    if wanted and (asked == actual or abs(wanted - asked) <= change):
        return wanted, wanted
    asked = asked + (wanted - asked) * change / abs(wanted - asked) if wanted else 0j
    slowed = actual * max(1 - change / (abs(actual) + 1e-12) - 1e-9, 0.0)
    return asked, slowed if abs(slowed) > abs(asked) else asked
