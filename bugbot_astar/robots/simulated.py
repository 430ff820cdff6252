"""A simulated BugBot in a map: uneven motors, late sensors and solid walls."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.robots import protocol
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.motors import Traits
from bugbot_astar.robots.protocol import Reading
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.walls import Walls

PHYSICS_STEP = 1 / 120
LONGEST_CATCH_UP = 2.0
"""Seconds. A clock that leaps further is not followed."""
# The makers' sensor noise, in m/s and rad/s.
SPEED_NOISE = 0.02
TURN_RATE_NOISE = 0.03
LOOK_AROUND = 0.15
"""Metres beyond the body within which walls are measured."""
RELEASE_GAP = 0.002
"""Metres that the body must back off before another touch is a new contact."""
BEARINGS = protocol.FIRST_BEAM + protocol.BEAM_SPACING * np.arange(protocol.BEAMS, dtype=float)


class SimulatedRobot:
    """A round robot in `grid`. Time passes only in `read`, so it runs on any clock.

    `settings` give its size, seed and faults; `traits` replace those drawn from the seed. With
    `motion_model` diff it cannot move sideways. A wall stops it, and counts in `contacts`.
    """

    def __init__(
        self,
        grid: GridMap,
        start: Pose,
        settings: DriverSettings | None = None,
        traits: Traits | None = None,
    ) -> None:
        self.settings = settings or DriverSettings()
        self.traits = traits or Traits.from_seed(self.settings.seed, self.settings.sticky)
        self.contacts = 0
        self._walls = Walls(grid)
        self._noise = _gaussian_triples(self.settings.seed)
        self._time: float | None = None
        self._scan_due = -math.inf
        self.place(start)

    def place(self, pose: Pose) -> None:
        """Pick the robot up and put it down, at rest, at `pose`."""
        self.true_pose = self._odometry = Pose(*pose)
        self._velocity = self._target = (0.0, 0.0, 0.0)
        self._free_travel = 0.0  # Metres that cannot bring the body to a wall.
        self._is_touching = False
        late_steps = round(self.traits.sensing_delay / PHYSICS_STEP)
        self._history = deque([(self.true_pose, self._odometry, self._velocity)], late_steps + 1)

    def drive(self, command: MotorCommand) -> None:
        """Apply a command from the time of the last `read`."""
        self._target = self.traits.response(command.saturated())

    def stop(self) -> None:
        """Turn the motors off. The robot coasts for its lag."""
        self.drive(STOP)

    def close(self) -> None:
        """Stop."""
        self.stop()

    def read(self, now: float) -> Reading:
        """Run the physics up to `now`, in seconds, and return what the sensors say."""
        if self._time is None or not -PHYSICS_STEP <= now - self._time <= LONGEST_CATCH_UP:
            self._time = self._scan_due = now
        steps = int((now - self._time) / PHYSICS_STEP + 1e-6)
        self._time += steps * PHYSICS_STEP
        for _ in range(steps):
            self._step()
        true_pose, odometry, velocity = self._history[0]
        return Reading(odometry, Velocity(*velocity), self._scan(true_pose, now), battery=1.0)

    def _step(self) -> None:
        traits = self.traits
        forward, left, turn = self._target
        if forward or left or turn:  # Motors that stand still make no noise.
            a, b, c = next(self._noise)
            noise = traits.noise
            forward, left, turn = forward + noise * a, left + noise * b, turn + noise * c
        if self.settings.motion_model == "diff":
            left = 0.0
        gained = -math.expm1(-PHYSICS_STEP / traits.lag) if traits.lag else 1.0
        x, y, yaw = self._velocity
        x += gained * (forward * traits.full_speed - x)
        y += gained * (left * traits.full_speed - y)
        yaw += gained * (turn * traits.full_turn_rate - yaw)

        pose = self.true_pose.moved(x * PHYSICS_STEP, y * PHYSICS_STEP, yaw * PHYSICS_STEP)
        self._free_travel -= math.hypot(x, y) * PHYSICS_STEP
        if self._free_travel < 0 and self._is_blocked(pose):
            pose, x, y = self.true_pose._replace(yaw=pose.yaw), 0.0, 0.0
        self.true_pose, self._velocity = pose, (x, y, yaw)

        if self.settings.drift:
            a, b, c = next(self._noise)
            x, y, yaw = x + SPEED_NOISE * a, y + SPEED_NOISE * b, yaw + TURN_RATE_NOISE * c
            pose = self._odometry.moved(x * PHYSICS_STEP, y * PHYSICS_STEP, yaw * PHYSICS_STEP)
        self._odometry = pose
        self._history.append((self.true_pose, pose, (x, y, yaw)))

    def _is_blocked(self, pose: Pose) -> bool:
        """Whether moving to `pose` presses the body into a wall. Backing away is allowed."""
        radius = self.settings.robot_radius
        gap = self._walls.clearance(pose.x, pose.y, radius + LOOK_AROUND) - radius
        self._free_travel = gap - RELEASE_GAP
        if gap > 0:
            self._is_touching &= gap < RELEASE_GAP
            return False
        if gap + radius > self._walls.clearance(*self.true_pose[:2], radius + LOOK_AROUND):
            return False
        self.contacts += not self._is_touching
        self._is_touching = True
        return True

    def _scan(self, pose: Pose, now: float) -> Scan | None:
        if now < self._scan_due:
            return None
        self._scan_due = max(self._scan_due + protocol.SCAN_PERIOD, now)
        return protocol.bugbot_scan(self._walls.ranges(pose, BEARINGS, protocol.FARTHEST_RANGE))


def _gaussian_triples(seed: int) -> Iterator[list[float]]:
    """Endless standard normal numbers, drawn in batches because that is far quicker."""
    generator = np.random.default_rng(seed)
    while True:
        yield from generator.standard_normal((512, 3)).tolist()
