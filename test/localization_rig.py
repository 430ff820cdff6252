"""A scripted robot among boxes, whose beams are cast by geometry and not on any grid."""

import math
from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.pose import ORIGIN, Pose, wrap_angle
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.drift import FLOW_AND_COMPASS, WHEELS
from bugbot_astar.localization.localization import Localization
from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.models.sensor import SensorModel


def fence(left, bottom, right, top, thickness=0.1):
    """Four walls just outside a rectangle. A box is (left, bottom, right, top)."""
    low, high = bottom - thickness, top + thickness
    sides = [(left - thickness, low, left, high), (right, low, right + thickness, high)]
    return [*sides, (left, low, right, bottom), (left, top, right, high)]


MAT = [(0.7, 0, 0.78, 1.15), (1.25, 0.85, 1.33, 2)]
MAT_LAP = [(0.4, 1.4), (1, 1.4), (1, 0.5), (1.7, 0.5), (1.7, 1.7)]
MAT_LAP += [*MAT_LAP[-2::-1], (0.3, 0.3)]
FLAT = [
    *fence(0.5, 0.5, 13.5, 8.5),
    *[(5, 0.5, 5.1, 3), (5, 4.2, 5.1, 8.5), (9, 2, 9.1, 6), (10.2, 6, 13.5, 6.1)],
    *[(0.5, 6, 2, 6.6), (3, 0.5, 3.5, 1.5), (7, 7.5, 8, 8.5), (11.5, 2, 12, 2.5)],
]
FLAT_TOUR = [(4, 3.6), (7, 3.6), (7, 1.2), (10.5, 1.2), (11, 4.5)]


def draw(boxes, size, cell, origin=ORIGIN):
    """The map of `size` metres on which a cell is a wall if its centre is in a box."""
    rows, columns = np.mgrid[: round(size[1] / cell), : round(size[0] / cell)]
    x, y = origin.transform((np.column_stack((columns.flat, rows.flat)) + 0.5) * cell).T
    solid = np.zeros(x.shape, bool)
    for left, bottom, right, top in boxes:
        solid |= (left < x) & (x < right) & (bottom < y) & (y < top)
    return GridMap(solid.reshape(rows.shape), cell, origin)


@dataclass
class Sensor:
    beams: int = 360
    view: float = math.tau
    mount: Pose = ORIGIN
    reach: float = 12.0
    noise: tuple = (0.01, 0.003)
    scale: float = 1.0
    late: int = 0  # steps

    def read(self, boxes, body, chance):
        x, y, yaw = body.compose(self.mount)
        step = self.view / self.beams
        bearings = (np.arange(self.beams) - (self.beams - 1) / 2) * step
        ways = np.column_stack((np.cos(yaw + bearings), np.sin(yaw + bearings)))
        with np.errstate(divide="ignore", invalid="ignore"):
            sides = (np.reshape(boxes, (-1, 1, 2, 2)) - (x, y)) / ways[:, None]
        enters, leaves = sides.min(axis=2).max(axis=2), sides.max(axis=2).min(axis=2)
        hits = np.where((enters > 0) & (enters < leaves), enters, 1e3)
        ranges = hits.min(axis=0, initial=1e3)
        ranges = self.scale * ranges + chance.normal(0, self.noise[0] + self.noise[1] * ranges)
        return Scan(bearings[0], step, 0.01, self.reach, ranges)


class Deferred(Executor):
    """Holds each job until `run`."""

    def __init__(self):
        self.jobs = []

    def submit(self, job, *arguments):
        self.jobs.append((future := Future(), job, arguments))
        return future

    def run(self):
        while self.jobs:
            future, job, arguments = self.jobs.pop(0)
            future.set_result(job(*arguments))


class Robot:
    """A wheeled base. `errors` and `doubts` get an entry at each step; NaN for no pose."""

    period, speed, turn_rate, drift = 0.1, 1.0, 1.5, WHEELS

    def __init__(self, grid, boxes, pose, told=True, executor=None, seed=0, **settings):
        self.boxes, self.pose, self.odometry = list(boxes), Pose(*pose), Pose(3.0, -2.0, 1.0)
        self.sensors = {"scan": Sensor(mount=Pose(0.1, -0.05, 2.0), late=1)}
        self.scales, self.bend, self.jitter = (1.02, 1.0, 0.96), 0.0, 0.001
        self.chance, self.now, self._scans = np.random.default_rng(seed), 0.0, deque()
        self.errors, self.doubts = [], []
        self.localization = Localization(
            LocalizationSettings(**settings), executor or InlineExecutor(), self.drift
        )
        self.localization.on_map(grid)
        self.localization.on_odometry(self.now, self.odometry, self.now)
        if told is not False:
            self.localization.set_pose(self.pose if told is True else Pose(*told))

    @property
    def error(self):
        return self.errors[-1]

    def step(self, forward=0.0, turn=0.0):
        before, self.pose = self.pose, self.pose.moved(forward, 0, turn)
        noise = self.chance.normal(0, self.jitter * bool(forward or turn), 2)
        bent = self.bend * (math.sin(self.pose.yaw) - math.sin(before.yaw))
        self.odometry = self.odometry.moved(
            forward * self.scales[0] + noise[0], noise[1], turn * self.scales[2] + bent
        )
        self.now += self.period
        localization = self.localization
        localization.on_odometry(self.now, self.odometry, self.now)
        for name, sensor in self.sensors.items():
            scan = sensor.read(self.boxes, self.pose, self.chance)
            due = self.now + (sensor.late - 0.5) * self.period
            self._scans.append((due, self.now, name, scan, sensor.mount))
        for waiting in [each for each in self._scans if each[0] < self.now]:
            self._scans.remove(waiting)
            _, stamp, name, scan, mount = waiting
            self.feed(scan, stamp, mount, name)
        pose = localization.pose
        self.errors.append(math.dist(pose[:2], self.pose[:2]) if pose else math.nan)
        self.doubts.append(localization.doubt)

    def feed(self, scan, stamp, mount=ORIGIN, name="scan"):
        self.placed = self.localization.place(self.now, scan, stamp, mount, name)
        self.localization.on_scan(self.placed, SensorModel.of(self.placed, name))

    def wait(self, steps):
        for _ in range(steps):
            self.step()

    def turn(self, angle):
        steps = math.ceil(abs(angle) / (self.turn_rate * self.period))
        for _ in range(steps):
            self.step(turn=angle / steps)

    def drive(self, points):
        for x, y in points:
            self.turn(wrap_angle(math.atan2(y - self.pose.y, x - self.pose.x) - self.pose.yaw))
            distance = math.dist((x, y), self.pose[:2])
            steps = math.ceil(distance / (self.speed * self.period))
            for _ in range(steps):
                self.step(forward=distance / steps)


class BugBot(Robot):
    """Eight beams, optical flow that is out of scale, and a bent compass."""

    period, speed, drift = 1 / 15, 0.2, FLOW_AND_COMPASS

    def __init__(self, boxes, mapped=MAT, pose=(0.3, 0.3, math.pi / 2), **options):
        super().__init__(draw(mapped, (2, 2), 0.01), boxes, pose, **options)
        beams = Sensor(8, math.pi / 4, Pose(0.04, 0), 4.0, (0.004, 0.015), scale=1.02, late=1)
        self.sensors = {"scan": beams}
        self.scales, self.bend, self.jitter = (0.965, 1.0, 1.0), 0.05, 0.0005
