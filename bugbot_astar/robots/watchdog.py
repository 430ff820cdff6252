"""The one guard between commands and any robot's motors."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bugbot_astar.robots.command import FULL_POWER, STOP, MotorCommand
from bugbot_astar.robots.protocol import Reading, Robot, RobotError


class Watchdog:
    """Passes commands to `robot`, and stops it when they are bad or `timeout` seconds old.

    Give it a steady clock, so that a paused simulation clock cannot keep a command alive. It never
    repeats a command, which would defeat the robot's own dead-man. A back end's exception is not
    raised: it stops the robot for good and becomes `failure`.
    """

    def __init__(self, robot: Robot, timeout: float) -> None:
        self.robot = robot
        self.timeout = timeout
        self.problem: str | None = None
        """Why the robot was last stopped against its commands; None again after a good one."""
        self.failure: str | None = None
        """What went wrong in the back end. From then on every command is refused."""
        self._commanded_at: float | None = None

    @property
    def is_moving(self) -> bool:
        """Whether a command other than STOP is in force."""
        return self._commanded_at is not None

    def drive(self, values: Sequence[float], now: float) -> None:
        """Apply (forward, right, clockwise), received at `now` seconds."""
        if self.failure:
            return
        try:
            command = _within_full_power(values)
        except (TypeError, ValueError):
            self.halt("A motor command must be three finite numbers: forward, right, clockwise.")
            return
        self.problem = None
        if command == STOP:
            self._stop()
            return
        self._commanded_at = now
        with self._guarded():
            self.robot.drive(command)

    def check(self, now: float) -> None:
        """Stop if the command in force is stale. Call it several times per `timeout`."""
        if self._commanded_at is not None and not 0 <= now - self._commanded_at <= self.timeout:
            self.halt(f"No motor command came for {self.timeout:g} s. Is the autopilot running?")

    def read(self, now: float) -> Reading | None:
        """The robot's reading at `now` on its own clock; None once it has failed."""
        if not self.failure:
            with self._guarded():
                return self.robot.read(now)
        return None

    def halt(self, why: str) -> None:
        """Stop now, for the reason given."""
        self.problem = self.failure or why
        self._stop()

    def fail(self, why: str) -> None:
        """Stop for good. The first reason that is given stands."""
        if not self.failure:
            self.failure = why
            self.halt(why)

    def close(self) -> None:
        """Stop, and let go of the robot."""
        self._stop()
        with self._guarded():
            self.robot.close()

    def _stop(self) -> None:
        # Only once: an idle driver stays silent, so that it does not fight a joystick.
        if self.is_moving:
            with self._guarded():
                self.robot.stop()
            self._commanded_at = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except RobotError as error:
            self.fail(str(error))
        except Exception as error:  # A back end is other people's code, and may raise anything.
            logging.getLogger("bugbot_astar").exception("The robot's back end failed.")
            self.fail(f"The robot failed: {error!r}.")


def _within_full_power(values: Sequence[float]) -> MotorCommand:
    """Scaled down together until no axis is over. Only a BugBot's back end caps their sum."""
    command = MotorCommand(*map(float, values))
    if not all(map(math.isfinite, command)):
        raise ValueError(command)
    most = max(map(abs, command))
    if most <= FULL_POWER:
        return command
    return MotorCommand(*(axis / most * FULL_POWER for axis in command))
