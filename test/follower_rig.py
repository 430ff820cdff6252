"""Bases for the follower's tests that share no code with the simulator, and a loop to run them."""

import math
import random
from dataclasses import dataclass, field

import numpy as np

from bugbot_astar.control.follower import Follower
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose

S_BEND = [(0.0, 0.0), (0.5, 0.0), (0.8, 0.3), (0.8, 0.7), (1.3, 0.7)]
COUPLED = [[1, 0, 0.25], [0, 1, 0.25], [0.25, 0.25, 1]]


def following(path, goal_yaw=None, **settings):
    follower = Follower(DriveSettings(**settings))
    follower.follow(path, goal_yaw)
    return follower


class Base:
    """Velocity = `mix` @ motors(power), scaled by the full speeds, after a first-order lag."""

    def __init__(self, start=(0, 0, 0), speed=0.3, turn_rate=3.0, mix=None, motors=None, lag=0.0):
        self.pose = Pose(*map(float, start))
        self.scale = np.array([speed, speed, turn_rate])
        self.mix = np.eye(3) if mix is None else np.array(mix, dtype=float)
        self.motors = motors or (lambda power: power)
        self.lag = lag
        self.velocity = np.zeros(3)

    def move(self, command, seconds):
        power = np.array([command.forward, -command.right, -command.clockwise]) / 100
        target = self.scale * (self.mix @ self.motors(power))
        kept = math.exp(-seconds / self.lag) if self.lag else 0.0
        excess = self.velocity - target
        forward, left, turn = (target * seconds + excess * self.lag * (1 - kept)).tolist()
        self.velocity = target + excess * kept
        x, y, yaw = self.pose
        cos, sin = math.cos(yaw + turn / 2), math.sin(yaw + turn / 2)
        self.pose = Pose(x + cos * forward - sin * left, y + sin * forward + cos * left, yaw + turn)


def stick(level):
    """Each axis does nothing below `level`, and is linear above."""
    return lambda power: np.where(np.abs(power) < level, 0.0, power)


def drag(level):
    """Friction takes `level` from each axis."""
    return lambda power: np.sign(power) * np.maximum(np.abs(power) - level, 0) / (1 - level)


def per_wheel(motors):
    wheels = np.array([[1, 1, 1], [1, -1, -1], [1, 1, -1], [1, -1, 1]])
    return lambda power: wheels.T @ motors(wheels @ power) / 4


@dataclass
class Run:
    times: list = field(default_factory=list)
    poses: list = field(default_factory=list)
    commands: list = field(default_factory=list)

    @property
    def trail(self):
        return np.array(self.poses)[:, :2]

    @property
    def travel(self):
        return np.hypot(*np.diff(self.trail, axis=0).T).sum()

    @property
    def speeds(self):
        return np.hypot(*np.diff(self.trail, axis=0).T) / np.diff(self.times)

    def deviation(self, path):
        """The trail's greatest distance from a polyline."""
        points = np.array(path, dtype=float)
        starts, legs = points[:-1], np.diff(points, axis=0)
        offsets = self.trail[:, None] - starts
        parts = np.clip((offsets * legs).sum(2) / np.maximum((legs**2).sum(1), 1e-18), 0, 1)
        return np.linalg.norm(offsets - parts[..., None] * legs, axis=2).min(1).max()


def drive(
    follower,
    base,
    *,
    seconds=120.0,
    start_time=0.0,
    odometry_period=0.0,
    delay=0.0,
    jitter=0.0,
    sense=lambda pose, now: pose,
    speed_limit=math.inf,
    seed=0,
):
    """Step until arrival, a fault or `seconds`. `sense` turns the true pose into odometry."""
    uniform, run = random.Random(seed).uniform, Run()
    period = 1 / follower.settings.controller_frequency
    now = next_odometry = start_time
    while now < start_time + seconds and not (follower.arrived or follower.fault):
        run.times.append(now)
        run.poses.append(base.pose)
        while now >= next_odometry:
            odometry = sense(_pose_at(run, next_odometry - delay), now)
            next_odometry += (odometry_period or math.inf) * uniform(1 - jitter, 1 + jitter)
        run.commands.append(follower.step(odometry, now, speed_limit))
        step = period * uniform(1 - jitter, 1 + jitter)
        base.move(run.commands[-1], step)
        now += step
        if not odometry_period:
            next_odometry = now
    return run


def _pose_at(run, time):
    recent = zip(*run.poses[-40:], strict=True)
    return Pose(*(float(np.interp(time, run.times[-40:], axis)) for axis in recent))
