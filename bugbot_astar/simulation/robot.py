"""A kinematic simulation of one robot, with motors, odometry and a range sensor, in a scene.

It advances in fixed steps, and its commands and readings are delayed as a real robot's are.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bugbot_astar.autopilot.trip import GroundTruth
from bugbot_astar.geometry.pose import ORIGIN, Pose, Velocity, rotate
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.protocol import Reading
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.simulation.drift import Drift
from bugbot_astar.simulation.motors import BaseMotors, BugBotMotors, CarMotors
from bugbot_astar.simulation.people import crowd
from bugbot_astar.simulation.scene import Scene
from bugbot_astar.simulation.sensor import RangeSensor

PHYSICS_STEP = 1 / 120
STEPS_PER_STRIDE = 3
"""People move once in so many physics steps."""
NOTICING_TIME = 0.25
"""People judge the robot's velocity over this many seconds."""
LONGEST_CATCH_UP = 2.0
"""A clock that leaps by more seconds than this is not followed. No delay or sweep may be longer."""
GAP_RANGE = 0.1
"""Metres beyond the body within which gaps are measured."""
RELEASE_GAP = 0.002
"""Metres that the body must back off before another touch is a new contact."""


class _State(NamedTuple):
    true_pose: Pose
    odometry: Pose
    measured_velocity: Velocity


class SimulatedRobot:
    """A BugBot, a lidar base or a car, as `settings` say. Time passes only in `read`.

    Its `motors`, `drift` and `sensor` are drawn from the seed, and may be replaced at any time.
    Whatever the body runs into stops it, and counts in `contacts`.
    """

    def __init__(self, scene: Scene, start: Pose, settings: DriverSettings) -> None:
        self.scene, self.start, self.settings = scene, Pose(*start), settings
        self.motors: BugBotMotors | BaseMotors | CarMotors
        self.sensor: RangeSensor | None
        if settings.is_bugbot:
            self.motors = BugBotMotors.from_seed(settings.seed, settings.sticky)
            self.sensor, drift = RangeSensor.of_bugbot(settings.seed), Drift.of_bugbot
        else:
            kind = BaseMotors if settings.motion.turns_on_spot else CarMotors
            self.motors = kind.from_settings(settings)
            self.sensor, drift = RangeSensor.of_base(settings.seed, settings.body), Drift.of_base
        self.drift = drift(settings.seed) if settings.drift else Drift()
        self.is_held = False
        """While it is held, or lifted, its wheels move neither it nor its odometry."""
        self.contacts = 0
        self.true_pose, self.true_velocity = self.start, Velocity()

        self._rng = np.random.default_rng(settings.seed)
        self._noise = _gaussian_triples(self._rng)
        self._clock: float | None = None  # The caller's time at the last physics step.
        self._steps = self._scan_due = 0
        self._target = Velocity()
        self._commands = deque[tuple[int, Velocity]]()  # Each with the step at which it arrives.
        self._scans = deque[tuple[int, int, Scan]]()  # Likewise, and the step that it is stamped.
        self._shove = deque[tuple[float, float]]()  # Its velocity in each step to come.
        self._history = deque([_State(self.start, ORIGIN, Velocity())], _steps(LONGEST_CATCH_UP))
        self._free_travel = 0.0  # Metres that cannot bring any part of the body to anything.
        self._release_gap = 0.0  # While it touches something, the gap at which that is over.

    @classmethod
    def from_settings(
        cls, settings: DriverSettings, world: World | None = None, start: Pose | None = None
    ) -> SimulatedRobot:
        """The robot in its world, among its people. `world` and `start` replace those settings."""
        world = world or load_world(settings.world)
        world.require_drivable()
        place = start or settings.start_pose or world.start
        if place is None:
            raise ValueError("This map has no start of its own. Give start: x, y and degrees.")
        start, scene = Pose(*place), Scene(world.true_grid)
        scene.people = crowd(scene.grid, settings.people, settings.seed, settings.body, start)
        return cls(scene, start, settings)

    def drive(self, command: MotorCommand) -> None:
        """Apply a command from the time of the last `read`."""
        arrival = self._steps + _steps(self.motors.command_delay)
        self._commands.append((arrival, self.motors.target(command, self.settings)))

    def stop(self) -> None:
        """Turn the motors off. The robot takes its time to come to rest."""
        self.drive(STOP)

    def close(self) -> None:
        """Stop the motors. There is nothing else to release."""
        self.stop()

    def read(self, now: float) -> Reading:
        """Run the physics up to `now`, in seconds, and return what the sensors say."""
        if self._clock is None or not -PHYSICS_STEP <= now - self._clock <= LONGEST_CATCH_UP:
            self._clock = now
        self._free_travel = 0.0  # The scene may have been changed.
        for _ in range(int((now - self._clock) / PHYSICS_STEP + 1e-6)):
            self._clock += PHYSICS_STEP
            self._step()
        scan, stamp, age = None, self._steps, max(0.0, now - self._clock)
        while self._scans and self._scans[0][0] <= self._steps:
            _, stamp, scan = self._scans.popleft()
        _, pose, velocity = self._before(self.motors.sensing_delay)
        scan_age = age + (self._steps - stamp) * PHYSICS_STEP
        mount = self.sensor.mount if self.sensor else ORIGIN
        return Reading(pose, velocity, scan, 1.0, age, scan_age, mount)

    def surroundings(self) -> GroundTruth:
        """The scene as it is now, for a trip's record."""
        posts, people = np.split(self.scene.discs, [len(self.scene.posts)])
        return GroundTruth(self.scene.grid, posts, people)

    def shove(self, dx: float, dy: float, seconds: float = 0.2) -> None:
        """Push it by so many metres along the map's axes. Its odometry feels that."""
        steps = max(1, _steps(seconds))
        self._shove.extend([(dx / steps / PHYSICS_STEP, dy / steps / PHYSICS_STEP)] * steps)

    def carry(self, pose: Pose) -> None:
        """Put it down, at rest, at `pose`. Its odometry feels nothing."""
        self.true_pose, self.true_velocity = Pose(*pose), Velocity()
        carried = [state._replace(true_pose=self.true_pose) for state in self._history]
        self._history = deque(carried, self._history.maxlen)

    def _step(self) -> None:
        while self._commands and self._commands[0][0] <= self._steps:
            self._target = self._commands.popleft()[1]
        self._steps += 1
        if self.scene.people and not self._steps % STEPS_PER_STRIDE:
            seconds = STEPS_PER_STRIDE * PHYSICS_STEP
            before = self._before(NOTICING_TIME).true_pose
            velocity = (complex(*self.true_pose[:2]) - complex(*before[:2])) / NOTICING_TIME
            for person in self.scene.people:
                person.walk(seconds, self.settings.body, self.true_pose, velocity)
            self._free_travel -= seconds * max(person.speed for person in self.scene.people)
        measured = self.drift.measure(self._move(), self.true_pose.yaw, next(self._noise))
        odometry = _advanced(self._history[-1].odometry, measured)
        self._history.append(_State(self.true_pose, odometry, measured))
        if self.sensor and self._steps >= self._scan_due:
            self._scan(self.sensor)

    def _move(self) -> Velocity:
        """Move the body by one step, and return how fast it went."""
        noise = next(self._noise)
        driven = self.motors.accelerate(self.true_velocity, self._target, PHYSICS_STEP, noise)
        driven = Velocity() if self.is_held else self.settings.motion.attainable(driven)
        velocity, body = driven, self.settings.body
        if self._shove:
            forward, left = rotate(*self._shove.popleft(), -self.true_pose.yaw)
            velocity = Velocity(driven.x + forward, driven.y + left, driven.yaw)
        swing = abs(velocity.yaw) * body.outer_radius if body.footprint else 0.0
        travel = (math.hypot(velocity.x, velocity.y) + swing) * PHYSICS_STEP
        self._free_travel -= travel
        pose = _advanced(self.true_pose, velocity)
        if travel and self._free_travel < 0 and self._is_blocked(pose):
            driven = velocity = Velocity(0.0, 0.0, 0.0 if body.footprint else driven.yaw)
            pose = _advanced(self.true_pose, velocity)
        self.true_pose, self.true_velocity = pose, driven
        return velocity

    def _is_blocked(self, pose: Pose) -> bool:
        """Whether moving to `pose` presses the body into something. Backing out is allowed."""
        body = self.settings.body
        gap = self.scene.gap(body, pose, GAP_RANGE)
        if gap > self._release_gap:
            self._release_gap = 0.0
        self._free_travel = 0.0 if self._release_gap else gap
        if gap > 0 or gap > (before := self.scene.gap(body, self.true_pose, GAP_RANGE)):
            return False
        if not self._release_gap:
            self.contacts += 1
            self._release_gap = max(before, 0.0) + RELEASE_GAP
        return True

    def _scan(self, sensor: RangeSensor) -> None:
        self._scan_due = self._steps + _steps(sensor.period)
        first = self._before(sensor.sweep_time).true_pose
        scan = sensor.scan(self.scene, first, self.true_pose, self._rng)
        late = self._steps + _steps(self.motors.sensing_delay)
        stamp = late - _steps(sensor.sweep_time) + round(sensor.stamp_error / PHYSICS_STEP)
        self._scans.append((late + _steps(sensor.delay), stamp, scan))

    def _before(self, seconds: float) -> _State:
        return self._history[-min(1 + _steps(seconds), len(self._history))]


def _steps(seconds: float) -> int:
    return round(seconds / PHYSICS_STEP)


def _advanced(pose: Pose, velocity: Velocity) -> Pose:
    x, y, yaw = velocity
    return pose.moved(x * PHYSICS_STEP, y * PHYSICS_STEP, yaw * PHYSICS_STEP)


def _gaussian_triples(rng: np.random.Generator) -> Iterator[list[float]]:
    """Endless standard normal numbers, drawn in batches because that is far quicker."""
    while True:
        yield from rng.standard_normal((512, 3)).tolist()
