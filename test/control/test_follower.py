"""The follower on sound robots: any path, any base, any timing."""

import math
import random

import numpy as np
import pytest
from follower_rig import COUPLED, S_BEND, Base, drag, drive, following, per_wheel, stick

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.robots.command import STOP

TURTLEBOT = {
    "motion_model": "diff",
    "max_linear_vel": 0.22,
    "max_angular_vel": 1.8,
    "robot_radius": 0.105,
    "footprint_padding": 0.07,
    "xy_goal_tolerance": 0.1,
}
LOOP = [(0, 0), (0.4, 0), (0.4, 0.4), (0, 0.4), (0, 0)]
THERE_AND_BACK = [(0, 0), (0.6, 0), (0.1, 0)]
PATHS = {
    "sparse": S_BEND,
    "dense": [(x, 0.1 * math.sin(6 * x)) for x in np.linspace(0, 0.8, 801)],
    "repeated points": [point for point in S_BEND for _ in range(3)],
    "grid steps": [(0.01 * step, 0.01 * (step // 2)) for step in range(60)],
    "self-crossing": [(0, 0), (0.6, 0), (0.6, 0.3), (0.3, 0.3), (0.3, -0.3)],
    "loop": LOOP,
    "there and back": THERE_AND_BACK,
}


def assert_arrived(follower, base, path, yaw=None):
    assert follower.arrived, follower.fault
    assert math.dist(base.pose[:2], path[-1]) <= follower.settings.xy_goal_tolerance
    if yaw is not None:
        assert abs(wrap_angle(base.pose.yaw - yaw)) <= follower.settings.yaw_goal_tolerance


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.parametrize("mode", [{}, {"heading_mode": "hold"}, {"motion_model": "diff"}], ids=str)
def test_drives_the_whole_of_any_path(name, mode):
    path = PATHS[name]
    mix = np.diag([1, 0, 1]) if "motion_model" in mode else COUPLED
    follower, base = following(path, 1.0, **mode), Base((0, 0, 2), mix=mix, lag=0.05)
    run = drive(follower, base, delay=0.05)
    assert_arrived(follower, base, path, 1.0)
    assert run.deviation(path) < 0.02
    assert max(np.hypot(*(run.trail - point).T).min() for point in path) < 0.025


@pytest.mark.parametrize("motion_model", ["omni", "diff"])
@pytest.mark.parametrize("start", [(0, 0, 0), (0.04, -0.05, 0)])
def test_a_path_of_one_pose(motion_model, start):
    follower, base = following([(0, 0)], 2.0, motion_model=motion_model), Base(start)
    drive(follower, base)
    assert_arrived(follower, base, [(0, 0)], 2.0)


@pytest.mark.parametrize(
    "robot",
    [
        {"speed": 0.1, "turn_rate": 1.0},
        {"speed": 0.64, "turn_rate": 8.0, "mix": COUPLED},
        {"speed": 0.35, "turn_rate": 13.8},
        {"motors": stick(0.1), "mix": COUPLED},
        {"motors": stick(0.35), "mix": COUPLED},
        {"motors": per_wheel(stick(0.35)), "mix": COUPLED},
        {"motors": drag(0.2), "mix": COUPLED},
        {"motors": per_wheel(drag(0.3)), "mix": COUPLED},
    ],
)
def test_calibrates_itself_to_motors_of_any_kind(robot):
    follower, base = following(S_BEND, -1.0), Base((0, 0, 2.5), lag=0.08, **robot)
    run = drive(follower, base, delay=0.08)
    assert_arrived(follower, base, S_BEND, -1.0)
    assert run.deviation(S_BEND) < 0.02
    assert max(sum(map(abs, command)) for command in run.commands) <= 100


@pytest.mark.parametrize("speed", [0.2, 0.5, 0.64])
def test_an_unknown_robot_starts_gently_and_then_holds_the_speed_limit(speed):
    run = drive(following([(0, 0), (1.5, 0)]), Base(speed=speed, lag=0.05), delay=0.05)
    assert run.speeds[:10].max() < 0.15 * speed
    assert np.abs(np.diff(run.speeds[:-15])).max() / 0.05 < 1.4 * 0.3
    assert run.speeds.max() < 1.1 * 0.15
    assert np.median(run.speeds) == pytest.approx(0.15, rel=0.03)


def test_what_it_learned_serves_the_next_path():
    follower, base = following([(0, 0), (0.5, 0)]), Base(speed=0.2)
    first = drive(follower, base)
    follower.follow([(0.5, 0), (1.0, 0)])
    assert drive(follower, base).times[-1] < first.times[-1] - 0.5


@pytest.mark.parametrize(
    ("frequency", "odometry_period"), [(20, 0.07), (20, 0.2), (20, 0.3), (5, 0.03), (100, 0.05)]
)
def test_slow_unsynchronised_odometry_and_jittery_timing(frequency, odometry_period):
    follower = following(S_BEND, 0.0, controller_frequency=frequency)
    base = Base((0, 0, 1), mix=COUPLED, lag=0.05)
    run = drive(follower, base, odometry_period=odometry_period, jitter=0.4, delay=0.05)
    assert_arrived(follower, base, S_BEND, 0.0)
    assert run.deviation(S_BEND) < 0.02


@pytest.mark.parametrize(("lag", "delay"), [(0.05, 0.25), (0.3, 0.1), (0.5, 0.05)])
def test_a_sluggish_robot_or_a_slow_link_does_not_make_it_weave(lag, delay):
    path = 3 * np.array(S_BEND)
    follower, base = following(path, 1.0, **TURTLEBOT), turtlebot()
    base.lag = lag
    run = drive(follower, base, delay=delay)
    assert_arrived(follower, base, path, 1.0)
    assert run.times[-1] < 40
    assert np.abs(np.diff(np.array(run.poses)[:, 2])).sum() < 1.5 * (2 + math.pi + 1)


def test_odometry_in_whole_centimetres_and_degrees():
    def rounded(pose, now):
        return Pose(round(pose.x, 2), round(pose.y, 2), math.radians(round(math.degrees(pose.yaw))))

    follower, base = following(S_BEND, 3.0), Base((0, 0, 3), mix=COUPLED)
    drive(follower, base, sense=rounded)
    assert_arrived(follower, base, S_BEND, 3.0)


def test_in_travel_mode_it_moves_only_where_the_sensor_looks():
    run = drive(following(LOOP), Base((0, 0, 3), mix=COUPLED, lag=0.05), delay=0.05)
    steps = np.diff(run.trail, axis=0)
    bearings = wrap_angle(np.arctan2(steps[:, 1], steps[:, 0]) - np.array(run.poses)[1:, 2])
    is_blind = np.abs(bearings) > math.radians(22.5)
    assert run.speeds[is_blind].max() < 0.04


def test_in_hold_mode_it_moves_sideways_and_keeps_its_heading():
    path = [(0, 0), (0, 0.5)]
    follower, base = following(path, heading_mode="hold"), Base(mix=COUPLED)
    run = drive(follower, base)
    assert_arrived(follower, base, path)
    assert max(abs(pose.yaw) for pose in run.poses) < 0.1


def test_it_slows_for_a_corner():
    run = drive(following([(0, 0), (0.6, 0), (0.6, 0.6)], heading_mode="hold"), Base())
    assert run.speeds[np.hypot(*(run.trail[1:] - (0.6, 0)).T) < 0.015].max() < 0.1


def test_the_last_turn_tapers_and_does_not_overshoot():
    follower, base = following([(0, 0)], 2.5), Base(lag=0.1)
    run = drive(follower, base, delay=0.1)
    assert_arrived(follower, base, [(0, 0)], 2.5)
    assert max(pose.yaw for pose in run.poses) < 2.5 + 0.02


def test_arrival_is_slow_and_latched():
    follower, base = following([(0, 0), (0.5, 0)]), Base(lag=0.1)
    run = drive(follower, base, delay=0.1)
    assert run.trail[:, 0].max() < 0.505
    assert run.speeds[run.trail[1:, 0] > 0.485].max() < 0.07
    assert follower.step(Pose(0.6, 0.1, 1.0), run.times[-1] + 0.05) == STOP
    assert follower.arrived


@pytest.mark.parametrize("loose", [{"xy_goal_tolerance": 0.25}, {"max_path_deviation": 1.0}])
def test_a_loose_limit_does_not_cut_the_last_corner(loose):
    path = [(0, 0), (0.5, 0), (0.5, 0.15)]
    follower = following(path, 3.0, **loose)
    assert drive(follower, Base()).deviation(path) < 0.02
    assert follower.arrived


def test_a_new_path_is_joined_where_the_robot_is():
    follower, base = following(S_BEND), Base((0.8, 0.5, math.pi / 2))
    run = drive(follower, base)
    assert_arrived(follower, base, S_BEND)
    assert run.travel < 0.75


def test_a_path_sent_again_on_the_way_back_is_not_started_again():
    follower, base = following(THERE_AND_BACK), Base()
    now = travel = 0.0
    while not follower.arrived and now < 30:
        follower.follow(THERE_AND_BACK)
        run = drive(follower, base, seconds=0.99, start_time=now)
        now, travel = now + 1, travel + run.travel
    assert_arrived(follower, base, THERE_AND_BACK)
    assert travel < 1.15


def test_a_new_path_does_not_stop_a_moving_robot():
    follower, base = following([(0, 0), (2, 0)]), Base()
    drive(follower, base, seconds=2.99)
    follower.follow([base.pose[:2], (2, 0.1)])
    assert drive(follower, base, seconds=1, start_time=3).speeds.min() > 0.13


def test_the_path_ahead_and_its_length():
    follower = following([(0, 0), (1, 0), (1, 1)])
    follower.step(Pose(0.25, 0.01), 0.0)
    assert follower.route.ahead() == pytest.approx(np.array([(0.25, 0), (1, 0), (1, 1)]))
    assert (follower.remaining, follower.deviation) == pytest.approx((1.75, 0.01))
    follower.stop()
    assert follower.route is None
    assert follower.step(Pose(0.25, 0.01), 0.05) == STOP


def test_a_speed_limit_is_kept():
    run = drive(following([(0, 0), (0.4, 0)]), Base(), speed_limit=0.05)
    assert 0.045 < run.speeds.max() < 0.055


def test_a_robot_that_is_held_back_turns_on_the_spot_and_waits():
    follower, base = following([(0, 0), (1, 0)]), Base((0, 0, 3), speed=0.5, mix=COUPLED)
    run = drive(follower, base, seconds=30, speed_limit=0)
    assert np.hypot(*run.trail.T).max() < 0.02
    assert abs(base.pose.yaw) < 0.05
    assert follower.fault is None


def turtlebot(start=(0, 0, 2)):
    return Base(start, speed=0.22, turn_rate=1.8, mix=np.diag([1, 0, 1]))


def test_an_exact_diff_base_gets_smooth_commands_and_none_sideways():
    path = 3 * np.array(S_BEND)
    follower, base = following(path, 1.0, **TURTLEBOT), turtlebot()
    run = drive(follower, base, delay=0.03)
    assert_arrived(follower, base, path, 1.0)
    assert run.deviation(path) < 0.03
    assert 0.21 < run.speeds.max() <= 0.22 + 1e-9
    assert not any(command.right for command in run.commands)
    assert np.abs(np.diff(run.commands, axis=0)).max() < 20
    assert np.abs(np.diff(run.commands, n=2, axis=0)).mean() < 0.5, "no pulses"


@pytest.mark.parametrize(("period", "size"), [(0.5, 0.1), (1.0, 0.1), (3.0, 0.1), (0.3, 0.02)])
@pytest.mark.parametrize("seed", range(3))
def test_a_diff_base_arrives_although_its_localiser_jumps(period, size, seed):
    uniform, errors = random.Random(seed).uniform, [0j]
    while len(errors) < 300:
        error = errors[-1] + uniform(size / 2, size) * np.exp(1j * uniform(0, math.tau))
        errors += [error] * int(abs(error) < 0.08)

    def localised(pose, now):
        error = errors[int(now / period)]
        return Pose(pose.x + error.real, pose.y + error.imag, pose.yaw)

    path = 3 * np.array(S_BEND)
    follower, base = following(path, 1.0, **TURTLEBOT), turtlebot()
    run = drive(follower, base, sense=localised)
    assert follower.arrived, follower.fault
    assert math.dist(base.pose[:2], path[-1]) < 0.1 + 0.08
    assert run.deviation(path) < 0.1


@pytest.mark.parametrize("seed", [3, 13, 19, 42])
def test_a_diff_base_does_not_chase_a_goal_that_hops_round_it(seed):
    uniform = random.Random(seed).uniform
    angles = uniform(0, 7) + math.pi * np.arange(300)
    errors = [uniform(0.026, 0.05) * np.exp(1j * (angle + uniform(-0.3, 0.3))) for angle in angles]

    def localised(pose, now):
        error = errors[int(now / 0.5)]
        return Pose(pose.x + error.real, pose.y + error.imag, pose.yaw)

    follower, base = following([(0, 0), (1, 0)], 1.0, **TURTLEBOT), turtlebot()
    drive(follower, base, sense=localised)
    assert follower.arrived, follower.fault
    assert math.dist(base.pose[:2], (1, 0)) < 0.1 + 0.05


def test_a_diff_base_that_is_put_far_back_at_the_goal_drives_there_again():
    follower, base = following([(0, 0), (1, 0)], 3.0, **TURTLEBOT), turtlebot()

    def localised(pose, now):
        """Two small jumps during the last turn, then a large one."""
        nonlocal error
        if pose.x > 0.9 and error > -0.5:
            error = -0.5 if pose.yaw > 2 else 0.05 * (0.5 < pose.yaw < 1.2)
        return pose._replace(x=pose.x + error)

    error = 0.0
    drive(follower, base, sense=localised)
    assert (follower.arrived, error) == (True, -0.5), follower.fault
    assert abs(base.pose.x + error - 1) < 0.2
