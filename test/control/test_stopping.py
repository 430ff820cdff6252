"""The stopping check and the gaps that it relies on, against Shapely."""

import math

import numpy as np
import pytest
from shapely import affinity
from shapely.geometry import MultiPoint, Point, Polygon

from bugbot_astar.control.limits import Limits
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.trajectories.motion_kernel import MotionState
from bugbot_astar.control.trajectories.stopping_kernel import StoppingCheck
from bugbot_astar.perception.clearance_kernel import Clearance

OBLONG = [(0.4, 0.2), (-0.2, 0.2), (-0.2, -0.2), (0.4, -0.2)]
FORKED = [(0.5, 0.3), (-0.2, 0.3), (-0.2, -0.3), (0.5, -0.3), (0.5, -0.2), (0, 0), (0.5, 0.2)]
each_body = pytest.mark.parametrize("corners", [OBLONG, FORKED], ids=["oblong", "forked"])


def placed(corners, x, y, yaw):
    turned = affinity.rotate(Polygon(corners), yaw, origin=(0, 0), use_radians=True)
    return affinity.translate(turned, x, y)


def poses_until_rest(velocity, limits, step=0.005):
    """One period of a command, and then each axis braking at its limit."""
    x = y = yaw = time = 0.0
    forward, left, turn = velocity
    while forward or left or turn:
        x += (forward * math.cos(yaw) - left * math.sin(yaw)) * step
        y += (forward * math.sin(yaw) + left * math.cos(yaw)) * step
        yaw, time = yaw + turn * step, time + step
        if time > limits.period:
            kept = max(0, 1 - limits.acceleration * step / (math.hypot(forward, left) or 1))
            forward, left = kept * forward, kept * left
            turn = math.copysign(max(abs(turn) - limits.turn_acceleration * step, 0), turn)
        yield x, y, yaw


@each_body
def test_the_gap_to_the_nearest_point_is_exact(corners):
    chance = np.random.default_rng(0)
    points = chance.uniform(-4, 4, (60, 2))
    clearance = Clearance(points, np.array(corners, float), 0.0, 0.3)
    for pose in chance.uniform(-5, 5, (100, 3)):
        body = placed(corners, *pose)
        gaps = [
            body.exterior.distance(point) * (-1 if body.contains(point) else 1)
            for point in map(Point, points)
        ]
        assert clearance.at(*pose, 1.0) == pytest.approx(min(1.0, *gaps))


@each_body
def test_whatever_is_asked_the_robot_never_touches_and_can_always_stop(corners):
    chance, held_back = np.random.default_rng(1), 0
    for _ in range(25):
        settings = DriveSettings(
            footprint=corners,
            footprint_padding=0.05,
            max_linear_vel=chance.uniform(0.2, 2),
            acceleration_time=chance.uniform(0.1, 1.5),
        )
        limits = Limits.of(settings, settings.max_linear_vel, 1.5, latency=0.0)
        points = chance.uniform(-2.5, 2.5, (40, 2))
        points = points[np.hypot(*points.T) > 0.7]
        obstacles = Clearance(points, np.array(corners, float), 0.0, limits.comfort)
        wanted = chance.uniform(-1, 1, 3) * (limits.speed, limits.speed / 2, 1.5)
        pose, velocity = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for _ in range(60):
            start = MotionState(pose, velocity, limits)
            check = StoppingCheck(start, obstacles, np.empty((0, 5)), limits, limits.creep)
            command = check.limit(*wanted, limits.period)
            if check.block_reason >= 0:
                break
            velocity = command
            pose = moved(pose, *np.multiply(velocity, limits.period))
        held_back += check.block_reason >= 0
        cloud = MultiPoint(points.tolist())
        for stop in list(poses_until_rest(velocity, limits))[::8]:
            assert placed(corners, *moved(pose, *stop, curved=False)).distance(cloud) > 0
    assert held_back > 10


def moved(pose, forward, left, turn, curved=True):
    x, y, yaw = pose
    cos, sin = math.cos(yaw + curved * turn / 2), math.sin(yaw + curved * turn / 2)
    return x + cos * forward - sin * left, y + sin * forward + cos * left, yaw + turn


def test_a_base_that_skids_passes_a_wall_more_slowly():
    settings = DriveSettings(footprint=OBLONG, max_linear_vel=2.0, acceleration_time=1.0)
    wall = np.column_stack((np.arange(-1, 4, 0.02), np.full(250, 0.3)))

    def speed_kept(skid):
        limits = Limits.of(settings, 2.0, 1.5, latency=0.0, skid=skid)
        obstacles = Clearance(wall, np.array(OBLONG), 0.0, limits.comfort)
        speed = 0.0
        for _ in range(40):
            start = MotionState((0, 0, 0), (speed, 0, 0), limits)
            check = StoppingCheck(start, obstacles, np.empty((0, 5)), limits, math.inf)
            speed = check.limit(2.0, 0.0, 0.0, limits.period)[0]
        return speed

    assert speed_kept(0.0) > 1.9
    assert 0.5 < speed_kept(0.3) < 1.0
