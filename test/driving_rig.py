"""Small rooms and robots for tests of how the Autopilot drives."""

import random
from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import replace

import numpy as np

from bugbot_astar import GridMap
from bugbot_astar.executor import InlineExecutor
from bugbot_astar.simulation import Simulation as PromptSimulation

BASE = {
    "simulated_robot": "lidar_base",
    "motion_model": "diff",
    "robot_radius": 0.18,
    "max_linear_vel": 0.5,
}
TRUE_POSE = {"drift": False, "localization": "off"}
LONG_ENOUGH = 200
"""Seconds."""


class LateExecutor(Executor):
    """A busy computer. Each job is done at once, but answers up to `most` seconds later."""

    def __init__(self, most, seed=0):
        self.most, self.now, self.jobs, self._chance = most, 0.0, deque(), random.Random(seed)

    def submit(self, job, /, *arguments):
        done, future = InlineExecutor().submit(job, *arguments), Future()
        self.jobs.append((self.now + self._chance.uniform(0, self.most), done, future))
        return future

    def tick(self, now):
        self.now = now
        while self.jobs and self.jobs[0][0] <= now:
            _, done, future = self.jobs.popleft()
            if not future.set_running_or_notify_cancel():
                continue
            if done.exception():
                future.set_exception(done.exception())
            else:
                future.set_result(done.result())


class Simulation(PromptSimulation):
    """Its executor answers up to `lateness` seconds late. A fixture sets the default."""

    lateness = 0.0

    def __init__(self, *arguments, lateness=None, **settings):
        self.lateness = self.lateness if lateness is None else lateness
        self.executor = LateExecutor(self.lateness, settings.get("seed", 0))
        if self.lateness:
            settings = {"executor": self.executor, **settings}
        super().__init__(*arguments, **settings)

    def _next_time(self, period):
        now = super()._next_time(period)
        self.executor.tick(now)
        return now


def room(width=6.0, height=3.0, walls=(), resolution=0.05):
    """A floor with a wall all round it, and more `walls` as (x, y, width, height) in metres."""
    cells = np.full((round(height / resolution), round(width / resolution)), 100, np.int8)
    cells[1:-1, 1:-1] = 0
    for x, y, across, up in (np.round(np.divide(wall, resolution)).astype(int) for wall in walls):
        cells[y : y + up, x : x + across] = 100
    return GridMap(cells, resolution)


def base(grid=None, start=(1, 1.5, 0), **settings):
    """A round differential base with a cheap lidar."""
    if "footprint" in settings:
        settings = {"robot_radius": 0.0, **settings}
    return Simulation(room() if grid is None else grid, start, **BASE | settings)


def bugbot(grid=None, start=(0.3, 0.6, 0), **settings):
    """A BugBot, by default on a bare mat of 2 x 1.2 m."""
    return Simulation(room(2, 1.2, resolution=0.01) if grid is None else grid, start, **settings)


def trip_to(simulation, goal, seconds=LONG_ENOUGH):
    simulation.pilot.go_to(goal)
    return simulation.run(seconds)


def under_way(simulation, goal, seconds):
    """`simulation`, once it has driven towards `goal` for a while."""
    assert trip_to(simulation, goal, seconds).reason == "DRIVING"
    return simulation


def alter(simulation, part, **changes):
    """Change the robot's `sensor`, `motors` or `drift`."""
    setattr(simulation.robot, part, replace(getattr(simulation.robot, part), **changes))


def tamper(simulation, change):
    """Pass each of the robot's readings through `change`."""
    read = simulation.robot.read
    simulation.robot.read = lambda now: change(read(now))


def seconds_to_stop(simulation, limit=10):
    """Until the command is zero."""
    began = simulation.now
    while simulation.now - began < limit:
        trip = simulation.wait(0.01)  # which runs on until a robot with no task is at rest
        times = np.array(trip.times) + simulation.now - trip.times[-1]
        if len(stops := times[(times > began + 1e-9) & ~trip.twists.any(axis=1)]):
            return stops[0] - began
    return np.inf


def farthest_from(path, trail):
    """The most metres from a trail to a polyline."""
    points = np.asarray(path, float)
    legs, offsets = np.diff(points, axis=0), np.asarray(trail)[:, None] - points[:-1]
    parts = np.clip((offsets * legs).sum(2) / np.maximum((legs**2).sum(1), 1e-18), 0, 1)
    return np.linalg.norm(offsets - parts[..., None] * legs, axis=2).min(1).max()


def assert_smooth(simulation, twists):
    """No command differs from the one before by more than the base's acceleration allows."""
    settings, changes = simulation.pilot.settings, np.diff(twists, axis=0)
    steps = settings.acceleration_time * settings.controller_frequency
    assert np.hypot(*changes[:, :2].T).max() <= settings.max_linear_vel / steps + 1e-6
    assert abs(changes[:, 2]).max() <= 1.1 * settings.max_angular_vel / steps  # its gain is learned


def mask(x, y, width, height, value=100):
    """A zone's mask for the default room."""
    cells = (room(walls=[(x, y, width, height)]).cells - room().cells) // 100 * value
    return GridMap(cells.astype(np.int8), 0.05)


def assert_arrived(trip, within=np.inf):
    assert (trip.reason, trip.contacts) == ("ARRIVED", 0), trip.message
    assert trip.duration <= within
