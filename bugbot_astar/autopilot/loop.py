"""The loop that joins an Autopilot to a back end, under the watchdog, with no ROS."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.recorder import TripRecorder, Witness
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.robots.command import Command
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.robots.watchdog import Watchdog
from bugbot_astar.status import Reason


class ControlLoop:
    """Drives `robot` in real time. Give `pilot` its pose and a task, and call `run`.

    The robot is stopped whenever a call returns or raises. It is the caller's to close.
    """

    _witness: Witness | None = None

    def __init__(self, pilot: Autopilot, robot: Robot) -> None:
        self.pilot = pilot
        self.now = 0.0
        """Seconds on the loop's clock, at the last control step."""
        self._watchdog = Watchdog(robot, pilot.settings.command_timeout)
        self._recorder = TripRecorder(pilot, self._witness)
        self._began = time.monotonic()

    def run(self, seconds: float = math.inf, until: Callable[[], object] = lambda: False) -> Trip:
        """Drive until the task ends, `seconds` have passed, or `until()` is true.

        `until` is called before each control step. A task that has not ended goes on at the
        next call, and the trip is all of it so far.
        """
        return self._drive(seconds, lambda: not self.pilot.status.active or until())

    def wait(self, seconds: float) -> Trip:
        """Like `run`, for all of `seconds`, whether or not there is a task."""
        return self._drive(seconds, lambda: False)

    def _drive(self, seconds: float, is_done: Callable[[], object]) -> Trip:
        if self.pilot.task is not self._recorder.task:
            self._recorder = TripRecorder(self.pilot, self._witness)
        end = self._clock() + seconds - 1e-9
        try:
            while self.now < end and not is_done():
                self._step()
        except BaseException:
            self._watchdog.halt("The loop was interrupted.")
            self.pilot.halt("Interrupted; the robot is stopped.", Reason.CANCELLED)
            raise
        self._finish()
        return self._recorder.trip()

    def step(self) -> Command:
        """Take one control step, for a caller with a loop of its own. No trip records it.

        The robot goes on moving, so that caller must stop or close it in the end.
        """
        pilot, watchdog = self.pilot, self._watchdog
        self.now = now = self._next_time(1 / pilot.settings.controller_frequency)
        watchdog.check(now)
        if reading := watchdog.read(now):
            pilot.on_odometry(now, reading.pose, stamp=now - reading.age)
            if reading.scan:
                pilot.on_scan(now, reading.scan, stamp=now - reading.scan_age, mount=reading.mount)
        if watchdog.failure:
            pilot.halt(watchdog.failure)
        command = pilot.step(now)
        watchdog.drive(command.drive, now)
        return command

    def _step(self) -> None:
        command = self.step()
        if self.pilot.task is not self._recorder.task:  # `until` gave it another.
            self._recorder = TripRecorder(self.pilot, self._witness)
        self._recorder.add(self.now, command.twist)

    def _clock(self) -> float:
        return time.monotonic() - self._began

    def _next_time(self, period: float) -> float:
        time.sleep(-self._clock() % period)
        return self._clock()

    def _finish(self) -> None:
        self._watchdog.halt("The loop has returned.")
