"""Small rooms and robots for tests of how the Autopilot drives."""

from dataclasses import replace

import numpy as np

from bugbot_astar import GridMap
from bugbot_astar.simulation import Simulation

BASE = {
    "simulated_robot": "lidar_base",
    "motion_model": "diff",
    "robot_radius": 0.18,
    "max_linear_vel": 0.5,
}
TRUE_POSE = {"drift": False, "localization": "off"}
LONG_ENOUGH = 200
"""Seconds."""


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


def assert_arrived(trip, within=np.inf):
    assert (trip.reason, trip.contacts) == ("ARRIVED", 0), trip.message
    assert trip.duration <= within
