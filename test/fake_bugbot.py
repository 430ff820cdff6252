"""A stand-in for the makers' library, contract v1, with its dead-man and its known faults.

It shares no code with the simulator. In one process, give a `FakeBugBot` to `LibraryRobot`. For
another process, `environment(**options)` makes `import bugbot` give one, and `read_log` says what
it was told.
"""

import json
import math
import os
import sys
import threading
import time
from pathlib import Path

DEAD_MAN = 0.5
SENSORS = ("position", "heading", "velocity", "tof_grid", "battery")
CALLS = ("go", "drive", "stop", "wait", "reset_heading", "reset_position", *SENSORS)


def environment(**options):
    """The variables to add to a process's environment. `options` are FakeBugBot's."""
    folders = [str(Path(__file__).parent / "stand_in"), os.environ.get("PYTHONPATH", "")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, folders)),
        "FAKE_BUGBOT": json.dumps(options, default=str),
    }


def read_log(file):
    """One dict for each drive, stop and dead_man: time, call, command, and the true x, y, yaw."""
    text = Path(file).read_text() if Path(file).exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


class FakeBugBot:
    """A robot on an endless floor. `true_pose` is ROS's (x, y, yaw) from where it started.

    compass: what heading() reads at the start, in degrees.
    axes: the start's heading in the axes of position(). The contract says 0; the published
        firmware has the compass's reading, which is the default.
    fault: starts `fault_after` seconds after the first drive (at once if negative). One of:
        frozen (position stays),
        nan, blocked (sensors take 2 s and time out), stopped (every call raises), blind (the range
        grid is zeros), reversed (the motors run backwards), stuck.
    wall: centimetres ahead of the start at which an endless wall stands.
    left_wall: the same, to the left of the start.
    without: the names that the library lacks.
    log: a file for `read_log`. Its times are time.time().
    """

    CONTRACT_VERSION = 1

    def __init__(
        self,
        *,
        full_speed=30.0,
        full_turn_rate=170.0,
        dead_band=5.0,
        compass=0.0,
        axes=None,
        fault=None,
        fault_after=0.0,
        wall=None,
        left_wall=None,
        without=(),
        log=None,
        clock=time.time,
    ):
        self.full_speed, self.full_turn_rate, self.dead_band = full_speed, full_turn_rate, dead_band
        self.compass, self.axes = compass, compass if axes is None else axes
        self.fault, self.fault_after, self.wall = fault, fault_after, wall
        self.left_wall = left_wall
        self.events, self.log, self.clock = [], log, clock
        self.command = (0.0, 0.0, 0.0)
        self.is_reading = threading.Event()
        self._right = self._forward = self._turned = 0.0
        self._origin = self._position = (0.0, 0.0)
        self._time = self._fed = clock()
        self._first_drive = math.inf
        self._lock = threading.RLock()
        for name in without:
            setattr(self, name, None)

    @property
    def true_pose(self):
        self._advance()
        return self._pose()

    def go(self):
        sys._getframe(1).f_globals.update({name: getattr(self, name) for name in CALLS})

    def drive(self, fwd, lat, rot=0):
        if any(type(value) not in (int, float) for value in (fwd, lat, rot)):
            raise TypeError("drive: each argument must be a number")
        with self._lock:
            self._advance()
            self._refuse_if_stopped()
            self._first_drive, self._fed = min(self._first_drive, self._time), self._time
            self._apply("drive", tuple(max(-100, min(100, value)) for value in (fwd, lat, rot)))

    def stop(self):
        with self._lock:
            self._advance()
            self._apply("stop", (0.0, 0.0, 0.0))

    def wait(self, seconds):
        self._fed = self.clock() + seconds
        time.sleep(seconds)

    def reset_heading(self):
        self._advance()
        self.compass = -self._turned

    def reset_position(self):
        self._advance()
        self._origin, self._position = (self._right, self._forward), (0.0, 0.0)

    def position(self):
        self._sense()
        return [math.nan, math.nan] if self._has("nan") else list(self._position)

    def heading(self):
        self._sense()
        return (self.compass + self._turned) % 360

    def velocity(self):
        self._sense()
        forward, right, _ = self._rates()
        return [0.0, 0.0] if self._has("frozen") else [right, forward]

    def tof_grid(self):
        self._sense()
        if self._has("blind"):
            return [0] * 64
        level = [self._range(self._turned + (column - 3.5) * 5.625) for column in range(8)]
        floor = [min(distance, limit) for limit in (50, 20, 12, 8) for distance in level]
        return [400] * 16 + level * 2 + floor

    def battery(self):
        self._sense()
        return 87

    def _range(self, bearing):
        right, forward = _turned_clockwise(0, 1, bearing)
        walls = (self.wall, self._forward, forward), (self.left_wall, -self._right, -right)
        ranges = [(at - gone) / facing for at, gone, facing in walls if at and facing > 0]
        return max(1, round(min([400, *ranges])))

    def _has(self, fault):
        is_due = self.fault_after < 0 or self._time >= self._first_drive + self.fault_after
        return self.fault == fault and is_due

    def _refuse_if_stopped(self):
        if self._has("stopped"):
            raise RuntimeError("BugBot: script stopped")

    def _sense(self):
        self._advance()
        self._refuse_if_stopped()
        if self._has("blocked"):
            self.is_reading.set()
            time.sleep(2)
            raise TimeoutError("no answer in 2 s")

    def _rates(self):
        sign = 0 if self._has("stuck") else -1 if self._has("reversed") else 1
        scales = (self.full_speed, self.full_speed, self.full_turn_rate)
        return [
            sign * power / 100 * scale if abs(power) >= self.dead_band else 0.0
            for power, scale in zip(self.command, scales, strict=True)
        ]

    def _advance(self):
        with self._lock:
            now = self.clock()
            while self._time < now:
                step = min(0.01, now - self._time) if any(self.command) else now - self._time
                self._move(step)
                self._time = now if step < 0.01 else self._time + step
                if any(self.command) and self._time - self._fed >= DEAD_MAN:
                    self._apply("dead_man", (0.0, 0.0, 0.0))

    def _move(self, seconds):
        forward, right, turn = (rate * seconds for rate in self._rates())
        step = _turned_clockwise(right, forward, self._turned + turn / 2)
        self._right, self._forward = self._right + step[0], self._forward + step[1]
        self._turned += turn
        if not self._has("frozen"):
            offset = self._right - self._origin[0], self._forward - self._origin[1]
            self._position = _turned_clockwise(*offset, self.axes)

    def _pose(self):
        return self._forward / 100, -self._right / 100, -math.radians(self._turned)

    def _apply(self, call, command):
        self.command = command
        x, y, yaw = self._pose()
        event = {"time": self._time, "call": call, "command": command, "x": x, "y": y, "yaw": yaw}
        self.events.append(event)
        if self.log:
            with open(self.log, "a") as file:
                file.write(json.dumps(event) + "\n")


def _turned_clockwise(right, forward, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return right * cos + forward * sin, forward * cos - right * sin
