"""A real BugBot, through the makers' `bugbot` library (contract v1)."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

from bugbot_astar.geometry.scan import Scan
from bugbot_astar.robots import contract, protocol
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.odometer import Odometer, SensorSample
from bugbot_astar.robots.protocol import Reading, RobotError

POLL_PERIOD = 0.02
BATTERY_PERIOD = 2.0
SLOWEST_SAMPLE = 0.25
"""Seconds. A position whose heading took longer than this to read is out of date."""
RESET_TIME = 0.1
"""Seconds for the position, which is updated at 50 Hz, to show a reset."""
LEVEL_ROWS = (2, 3)
"""The rows of the range grid that are used. Higher ones look over a box, lower at the floor."""


class LibraryRobot:
    """Connects to the robot. Raises a RobotError if it cannot.

    A sensor can block for 2 s, so a thread of its own reads them and no method here waits for one.
    """

    def __init__(self, library: Any = None) -> None:
        self._library = library or contract.import_library()
        contract.check_contract(self._library)
        self._command = STOP
        try:
            contract.connect(self._library)
            self._library.stop()
            # Not reset_heading: on the published firmware it misaligns heading and position.
            self._call_if_offered("reset_position")
            time.sleep(RESET_TIME)
            first = self._sample()
        except Exception as error:  # The library's own error classes are not published.
            raise RobotError(
                f"The BugBot does not answer ({error!r}). Is it on, and its dongle plugged in?"
            ) from error
        if not math.isfinite(sum(first.position) + first.heading):
            raise RobotError("The BugBot's position or heading is not a number. Restart it.")
        self._odometer = Odometer(first)
        self._lock = threading.Lock()  # Never held during a call to the library.
        self._unread: Reading | None = None
        self._sampled_at = self._scanned_at = first.time
        self._error: Exception | None = None
        self._scan_due = self._battery_due = -math.inf
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._poll, name="bugbot sensors", daemon=True)
        self._reader.start()

    def drive(self, command: MotorCommand) -> None:
        """Apply a command. The robot drops it after 500 ms unless it is sent again."""
        self._raise_error()
        self._command = command.saturated()
        # Always three arguments: a tank drive then raises instead of pivoting.
        self._library.drive(*self._command)

    def stop(self) -> None:
        """Turn the motors off."""
        self._command = STOP
        self._library.stop()

    def read(self, now: float) -> Reading | None:
        """The newest reading, or None if none has come since the last."""
        self._raise_error()
        with self._lock:
            reading, self._unread = self._unread, None
            # `now` may be on another clock, such as ROS's.
            age, scan_age = (time.monotonic() - at for at in (self._sampled_at, self._scanned_at))
        return reading and reading._replace(age=age, scan_age=scan_age)

    def close(self) -> None:
        """Stop the motors and the reading of sensors."""
        self._closed.set()
        self.stop()
        self._reader.join(SLOWEST_SAMPLE)

    def _raise_error(self) -> None:
        if isinstance(self._error, RobotError):
            raise self._error
        if self._error:
            raise RobotError(f"Reading the BugBot failed: {self._error!r}. Restart the driver.")

    def _poll(self) -> None:
        while not self._closed.wait(POLL_PERIOD):
            try:
                self._read_sensors()
            except TimeoutError:
                continue  # No reading comes, so whoever drives sees the pose go stale.
            except Exception as error:  # Raised again in the caller's thread.
                self._error = error
                return

    def _read_sensors(self) -> None:
        scan, scanned_at = self._read_scan(), time.monotonic()
        battery, sample = self._read_battery(), self._sample()
        if time.monotonic() - sample.time > SLOWEST_SAMPLE:
            return
        with self._lock:
            pose, velocity = self._odometer.update(sample, self._command)
            self._sampled_at = sample.time
            if scan:
                self._scanned_at = scanned_at
            if self._unread:
                scan = scan or self._unread.scan
                battery = self._unread.battery if battery is None else battery
            self._unread = Reading(pose, velocity, scan, battery, mount=protocol.SENSOR_MOUNT)

    def _sample(self) -> SensorSample:
        right, forward = self._library.position()
        now = time.monotonic()
        heading = float(self._library.heading())
        velocity = self._call_if_offered("velocity")
        return SensorSample(now, (float(right), float(forward)), heading, velocity)

    def _read_scan(self) -> Scan | None:
        if time.monotonic() < self._scan_due:
            return None
        self._scan_due = time.monotonic() + protocol.SCAN_PERIOD
        try:
            grid = self._call_if_offered("tof_grid")
        except TimeoutError:
            grid = [0] * protocol.BEAMS**2
        return None if grid is None else scan_from_grid(grid)

    def _read_battery(self) -> float | None:
        if time.monotonic() < self._battery_due:
            return None
        try:
            percent = self._call_if_offered("battery")
        finally:  # Even after a timeout, or the pose would never get its turn.
            self._battery_due = time.monotonic() + BATTERY_PERIOD
        return None if percent is None else float(percent) / 100

    def _call_if_offered(self, name: str) -> Any:
        return getattr(self._library, name)() if contract.offers(self._library, name) else None


def scan_from_grid(grid: Sequence[float]) -> Scan:
    """The level rows of `tof_grid`'s 64 centimetre values. A zero there is a failed zone."""
    if len(grid) != protocol.BEAMS**2:
        raise RobotError(f"The BugBot's tof_grid() gave {len(grid)} values instead of 64.")
    ranges = []
    for column in reversed(range(protocol.BEAMS)):  # The grid runs from left to right.
        zones = [grid[row * protocol.BEAMS + column] / 100 for row in LEVEL_ROWS]
        nearest = min((zone for zone in zones if zone > 0), default=math.nan)
        ranges.append(math.inf if nearest >= protocol.FARTHEST_RANGE else nearest)
    return protocol.bugbot_scan(ranges)
