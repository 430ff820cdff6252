"""The simulated robots have the flaws that the manual gives them, and no others."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_astar.geometry.pose import Pose, Velocity, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.robots.command import MotorCommand
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.simulation.drift import Drift
from bugbot_astar.simulation.motors import BaseMotors, BugBotMotors
from bugbot_astar.simulation.people import Person
from bugbot_astar.simulation.robot import SimulatedRobot
from bugbot_astar.simulation.scene import Scene
from bugbot_astar.simulation.sensor import RangeSensor

FLOOR = GridMap(np.zeros((20, 20)), 0.5, (-5, -5, 0))
BASE = {"simulated_robot": "lidar_base", "robot_radius": 0.2, "max_linear_vel": 1.0}


def robot(motors=None, start=(0, 0, 0), grid=FLOOR, **settings):
    made = SimulatedRobot(Scene(grid), start, DriverSettings(**{"drift": False} | settings))
    made.motors = motors or made.motors
    return made


def run(robot, command, seconds):
    robot.read(1e9)  # a leap of the clock, which is not followed
    robot.read(0)
    robot.drive(MotorCommand(*command))
    return [robot.read(step / 20) for step in range(1, round(seconds * 20) + 1)]


def ranges(readings):
    return np.array([reading.scan.ranges for reading in readings if reading.scan])


@pytest.mark.parametrize(
    ("command", "pose"),
    [((50, 0, 0), (0.15, 0, 0)), ((0, 50, 0), (0, -0.15, 0)), ((0, 0, 50), (0, 0, -1.5))],
)
@pytest.mark.parametrize("motors", [BugBotMotors(), BaseMotors()])
def test_right_and_clockwise_are_positive_and_odometry_begins_at_zero(command, pose, motors):
    bot = robot(motors, (1, 2, 3), max_linear_vel=0.3, max_angular_vel=3)
    assert run(bot, command, 1)[-1].pose == pytest.approx(pose)
    assert bot.true_pose == pytest.approx(Pose(1, 2, 3).compose(Pose(*pose)))


@given(st.integers(0, 10_000), st.tuples(*[st.floats(-33, 33)] * 3))
def test_a_bugbots_response_is_the_makers_model(seed, command):
    gains = BugBotMotors.from_seed(seed).wheel_gains
    mix = np.array([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])
    wheels = mix @ (np.array(command) * (1, 1, -1) / 100)
    lon, lat, rot = np.linalg.pinv(mix) @ (wheels * gains)
    expected = (lon + rot / 4, -(lat - rot / 4), rot + (lon - lat) / 4)
    target = BugBotMotors(1, 1, gains, 0.25).target(MotorCommand(*command), DriverSettings())
    assert target == pytest.approx(expected, abs=1e-12)


def test_seeds_cover_the_range_of_bugbots():
    limits = {
        BugBotMotors.from_seed: {
            "full_speed": (0.2, 0.5),
            "wheel_gains": (0.7, 1.3),
            "lag": (0.009, 0.1),
            "dead_band": (0, 0.1),
            "sensing_delay": (0, 0.1),
        },
        Drift.of_bugbot: {"scales": (0.96, 1.04), "bend": (0, math.radians(3))},
        RangeSensor.of_bugbot: {"scale": (0.97, 1.03)},
    }
    for draw, traits in limits.items():
        for name, expected in traits.items():
            values = np.array([getattr(draw(seed), name) for seed in range(500)])
            assert (values.min(), values.max()) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("kind", [{}, BASE])
def test_a_seed_repeats_exactly(kind):
    first, again, other = (
        run(robot(seed=seed, drift=True, **kind), (40, 9, 9), 1) for seed in (7, 7, 8)
    )
    assert first[-1].pose == again[-1].pose != other[-1].pose
    assert np.array_equal(ranges(first), ranges(again))


def test_sticky_motors_need_35_per_cent():
    bot = robot(sticky=True)
    assert run(bot, (34, 0, 0), 1)[-1].pose == (0, 0, 0)
    assert run(bot, (36, 0, 0), 1)[-1].pose.x > 0.04


def test_lag_and_sensing_delay():
    bot = robot(BugBotMotors(lag=0.1, sensing_delay=0.1))
    readings = run(bot, (100, 0, 0), 1)
    assert readings[1].pose.x == 0
    assert readings[3].velocity.x == pytest.approx(0.3 * (1 - 1 / math.e))
    assert bot.true_pose.x - readings[-1].pose.x == pytest.approx(0.03, abs=1e-4)


def test_a_base_is_late_speeds_up_evenly_and_has_both_limits_at_once():
    motors = BaseMotors(acceleration=2, turn_acceleration=1, command_delay=0.1)
    readings = run(robot(motors, **BASE), (100, 0, -100), 2)
    assert readings[1].velocity == (0, 0, 0)
    assert readings[5].velocity == pytest.approx((0.4, 0, 0.2))
    assert readings[-1].velocity == pytest.approx((1, 0, 1.5))


@pytest.mark.parametrize("limit", [0.02, 1, 50])
def test_a_base_stops_from_any_limit_in_its_acceleration_time(limit):
    base = robot(**BASE | {"max_linear_vel": limit, "acceleration_time": 0.8})
    assert run(base, (100, 0, 0), 1)[-1].velocity.x == pytest.approx(min(limit, 2.5), rel=0.05)
    braking = run(base, (0, 0, 0), 1)
    assert braking[8].velocity.x > 0 == braking[-1].velocity.x


def test_flow_has_a_scale_and_a_compass_is_bent_but_comes_back():
    bot = robot(BugBotMotors(full_turn_rate=math.pi))
    bot.drift = Drift(scales=(1.04, 1, 1), bend=0.05)
    assert run(bot, (100, 0, 0), 2)[-1].pose.x == pytest.approx(1.04 * bot.true_pose.x)
    turning = run(bot, (0, 0, -100), 2)
    errors = [wrap_angle(each.pose.yaw - n * math.pi / 20) for n, each in enumerate(turning, 1)]
    assert (min(errors), max(errors), errors[-1]) == pytest.approx((-0.05, 0.05, 0), abs=0.002)


def test_a_diff_robot_never_slides():
    assert {each.velocity.y for each in run(robot(motion_model="diff"), (30, 30, 30), 1)} == {0}


@pytest.mark.parametrize("yaw", [0.0, 2.0])
def test_a_wall_stops_the_body_and_counts_once_a_touch(yaw):
    cells = np.zeros((10, 10))
    cells[:, 6] = 100
    grid = GridMap(cells, 0.1, (3, -2, yaw))
    bot = robot(BugBotMotors(), (*grid.cell_to_world(5, 2), yaw), grid)
    run(bot, (50, 0, 0), 1.9)
    assert bot.contacts == 0
    run(bot, (50, 0, 0), 1)
    assert bot.contacts == 1
    assert grid.to_grid(*bot.true_pose[:2])[0] == pytest.approx(5.4, abs=0.02)
    run(bot, (-50, 0, 0), 4)
    assert bot.contacts == 2, "the map's edge is solid too"


def test_a_corner_that_swings_into_a_wall_is_a_contact():
    corners = [(0.4, 0.1), (-0.4, 0.1), (-0.4, -0.1), (0.4, -0.1)]
    base = robot(BaseMotors(), (0, 4.7, 0), **BASE, footprint=corners)
    run(base, (0, 0, -50), 2)
    yaw = base.true_pose.yaw
    assert base.contacts == 1
    assert 0.4 * math.sin(yaw) + 0.1 * math.cos(yaw) == pytest.approx(0.3, abs=0.003)


@pytest.mark.parametrize(("power", "contacts"), [(0, 0), (50, 1)])
def test_only_the_robot_causes_a_contact_with_a_person(power, contacts):
    base = robot(**BASE)
    base.sensor = RangeSensor()
    base.scene.people.append(Person([(2, 0), (-2, 0)], returns=False))
    readings = run(base, (power, 0, 0), 3)
    assert base.contacts == contacts
    assert base.scene.people[0].position[0] < 1.1
    assert ranges(readings)[-1, 180] == pytest.approx(0.2 if power else 0.4, abs=0.03)


def test_odometry_feels_a_shove_but_not_being_carried_or_held():
    base = robot(BaseMotors(), (0, 0, math.pi / 2), **BASE)
    base.shove(0.3, 0)
    assert run(base, (0, 0, 0), 1)[-1].pose == pytest.approx((0, -0.3, 0))
    base.carry(Pose(1e300, 2, 1))
    base.is_held = True
    assert run(base, (50, 0, 0), 1)[-1].pose == pytest.approx((0, -0.3, 0))
    assert base.true_pose == pytest.approx((1e300, 2, 1))


def test_a_bugbot_sees_an_unmapped_box_from_4_cm_ahead_across_45_degrees_at_15_hz():
    world = build_arena({"size": [6, 4], "resolution": 0.01, "unmapped": [[1.5, 2.0, 0.1, 0.5]]})
    bot = SimulatedRobot.from_settings(DriverSettings(start="1 2 0"), world)
    readings = [reading for reading in run(bot, (0, 0, 0), 4) if reading.scan]
    assert len(readings) == pytest.approx(60, abs=1)
    assert readings[0].mount == (0.04, 0, 0)
    bearings = readings[0].scan.angle_min + readings[0].scan.angle_increment * np.arange(8)
    assert np.degrees(bearings[[0, -1]]) == pytest.approx([-19.69, 19.69], abs=0.01)
    expected = [math.inf] * 4 + list(bot.sensor.scale * 0.46 / np.cos(bearings[4:]))
    assert np.median(ranges(readings), axis=0) == pytest.approx(expected, abs=0.008)


def test_a_sweep_takes_time_and_its_stamp_says_when():
    base = robot(BaseMotors(), **BASE)
    base.sensor = RangeSensor(Pose(0.1, 0, 1), sweep_time=0.1, delay=0.05)
    steps = list(enumerate(run(base, (100, 0, -100), 1), 1))
    step, reading = next(each for each in reversed(steps) if each[1].scan)
    stamp = step / 20 - reading.scan_age
    then = Pose(math.sin(1.5 * stamp) / 1.5, (1 - math.cos(1.5 * stamp)) / 1.5, 1.5 * stamp)

    def off_the_walls(scan):
        points = DeskewedScan.place(scan, stamp, then, Velocity(1, 0, 1.5), reading.mount).points
        return abs(abs(points).max(axis=1) - 5).max()

    assert off_the_walls(reading.scan) < 0.02
    assert off_the_walls(reading.scan._replace(time_increment=0)) > 0.3


def test_a_cheap_lidar_has_each_of_its_flaws():
    base = robot(**BASE)
    base.scene.posts += [(0, 1, 0.3), (0, -0.15, 0.06)]
    flawed = ranges(run(base, (0, 0, 0), 10))
    sensor, base.sensor = base.sensor, RangeSensor(base.sensor.mount)
    true = ranges(run(base, (0, 0, 0), 1))[-1]
    usual = np.median(flawed, axis=0)
    is_own = (usual < 0.2) & (true > 1)
    is_dead = true < sensor.range_min - 0.005
    is_plain = (true > 4) & (np.roll(true, 1) > 4) & ~is_own & ~np.roll(is_own, 1)
    is_edge = (true > 4) & (np.roll(true, 1) < 2)
    is_short = (flawed > 0) & (flawed < 0.9 * true)
    assert is_own.sum() >= 12
    assert is_dead.any()
    assert not usual[is_dead].any()
    assert (flawed[:, is_plain] == 0).mean() == pytest.approx(0.03, abs=0.01)
    assert is_short[:, is_plain].mean() == pytest.approx(0.002, abs=0.001)
    assert is_short[:, is_edge].mean() == pytest.approx(0.27, abs=0.1)
    assert np.median(abs(flawed - true)[:, is_plain]) == pytest.approx(0.022, abs=0.005)
    base.sensor = replace(sensor, zeros=1.0)
    assert not ranges(run(base, (0, 0, 0), 1))[-1].any()


@pytest.mark.parametrize("text", ["1 2 90", "1, 2, 90", " [1.0, 2e0, 450] ", "(1,2,90)"])
def test_start_as_people_type_it(text):
    assert DriverSettings(start=text).start_pose == pytest.approx((1, 2, math.pi / 2))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"start": "1"}, "start must be"),
        ({"start": "1 nan"}, "start must be"),
        ({"start": "here"}, "start must be"),
        ({"world": "lesson"}, "arena"),
        ({"people": 10**6}, "people must be"),
    ],
)
def test_settings_that_do_not_fit_are_explained(settings, words):
    with pytest.raises(ValueError, match=words):
        SimulatedRobot.from_settings(DriverSettings(**settings))
