"""What each kind of task does, and how it ends."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from driving_rig import (
    TRUE_POSE,
    assert_arrived,
    assert_smooth,
    base,
    bugbot,
    farthest_from,
    mask,
    room,
    seconds_to_stop,
    trip_to,
    under_way,
)

from bugbot_astar import Autopilot
from bugbot_astar.autopilot.task import MAX_GOALS
from bugbot_astar.maps.zones import SPEED_ABSOLUTE, Zones

GOAL = (5, 1.5)
S_BEND = [(1, 1.5), (2, 1.5), (2.8, 2.3), (3.6, 2.3), (3.6, 1), (5, 1)]


def speeds(trip):
    return np.hypot(*trip.twists[:, :2].T)


@pytest.mark.parametrize("motion_model", ["diff", "omni"])
def test_it_ends_within_both_tolerances(motion_model):
    trip = trip_to(base(start=(1, 1, 3), motion_model=motion_model), (5, 2, -2))
    assert_arrived(trip, within=15)
    assert trip.final_error < 0.1
    assert trip.final_yaw_error < 0.1


def test_the_same_inputs_give_the_same_outputs_and_no_thread_starts(monkeypatch):
    started = []
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread))
    one, other = (trip_to(base(people=2, seed=3, lateness=0), GOAL) for _ in range(2))
    assert np.array_equal(one.twists, other.twists)
    assert not started


def test_planning_on_an_executor_never_holds_up_a_step():
    gate = threading.Event()
    with ThreadPoolExecutor(2) as executor:
        pilot = Autopilot(room(), executor=executor, robot="cmd_vel", use_scan=False)
        pilot.set_pose((1, 1.5, 0))
        pilot.on_odometry(0, (0, 0, 0))
        is_busy = threading.Event()
        pilot.with_planner(lambda planner: (is_busy.set(), gate.wait()))
        is_busy.wait()
        task = pilot.go_to(GOAL)
        assert not any(pilot.step(0).twist)
        assert task.plan is None
        gate.set()
    pilot.step(0.05)
    assert task.plan.length == pytest.approx(4)


def test_each_task_keeps_its_own_status():
    simulation = base()
    first = simulation.pilot.go_to((1.5, 1.5))
    simulation.run()
    second, third = simulation.pilot.go_to(GOAL), simulation.pilot.go_to((2, 2))
    second.cancel()
    assert [task.status.reason for task in (first, second)] == ["ARRIVED", "CANCELLED"]
    assert third.status.active
    assert "newer" in second.status.message


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        (lambda pilot: pilot.go_to((math.nan, 1)), "INVALID_GOAL"),
        (lambda pilot: pilot.go_to((1, 2, 3, 4)), "INVALID_GOAL"),
        (lambda pilot: pilot.go_to(("1", "2")), "INVALID_GOAL"),
        (lambda pilot: pilot.visit([]), "INVALID_GOAL"),
        (lambda pilot: pilot.go_through([GOAL] * (MAX_GOALS + 1)), "INVALID_GOAL"),
        (lambda pilot: pilot.spin(math.inf), "INVALID_GOAL"),
        (lambda pilot: pilot.drive_straight("far"), "INVALID_GOAL"),
        (lambda pilot: pilot.follow([]), "INVALID_PATH"),
        (lambda pilot: pilot.follow([(0, 0), (math.nan, 0)]), "INVALID_PATH"),
        (lambda pilot: pilot.follow([(1, 1.5)], yaw=math.nan), "INVALID_PATH"),
        (lambda pilot: pilot.go_to((9, 9)), "GOAL_OUTSIDE_MAP"),
        (lambda pilot: pilot.go_to((0.01, 1)), "GOAL_OCCUPIED"),
        (lambda pilot: pilot.cancel(), "CANCELLED"),
        (lambda pilot: pilot.set_pose((2, 2, 0)), "CANCELLED"),
    ],
)
def test_a_bad_task_or_a_cancel_brakes_the_robot_to_rest(start, reason):
    simulation = under_way(base(), GOAL, 2)
    pilot, twists = simulation.pilot, [simulation.pilot.velocity]
    start(pilot)
    while pilot.status.active:
        twists.append(simulation.run(0.05).twists[-1])
    assert pilot.status.reason == reason
    assert not any(twists[-1])
    assert len(twists) - 1 <= 20 * (0.5 + simulation.lateness) + bool(simulation.lateness)
    assert_smooth(simulation, twists)


def test_arrival_at_a_moved_goal_says_so():
    trip = trip_to(base(), (2, 0.15))
    assert_arrived(trip)
    assert "moved" in trip.message


def test_arrival_by_odometry_alone_says_so():
    assert "odometry alone" in trip_to(base(localization="off"), (2, 1.5)).message


def test_greedy_and_astar_each_drive_their_own_path():
    grid = room(8, 6, [(5, 1.5, 0.2, 3)])
    greedy, astar = (
        trip_to(base(grid, (0.7, 3, 0), algorithm=algorithm, smooth_path=False), (6.5, 3))
        for algorithm in ("greedy", "astar")
    )
    for trip, other in (greedy, astar), (astar, greedy):
        assert_arrived(trip)
        assert farthest_from(trip.paths[0], trip.trail) < 0.23
        assert farthest_from(trip.paths[0], trip.trail) < farthest_from(other.paths[0], trip.trail)
    assert farthest_from(astar.paths[0], greedy.trail) > 0.6


def test_go_through_passes_each_goal_without_stopping():
    goals = [(1.5 + 0.3 * index, 1.5 + 0.3 * math.sin(index / 2)) for index in range(12)]
    simulation = base()
    simulation.pilot.go_through(goals)
    trip = simulation.run(60)
    assert_arrived(trip)
    assert farthest_from(trip.trail, goals) < 0.23
    assert speeds(trip)[30:-30].min() > 0.1


def test_a_patrol_that_ends_where_it_began_is_not_skipped():
    simulation = base()
    simulation.pilot.go_through([(3, 1.5), (1, 1.5), (3, 1.5), (1, 1.5)])
    trip = simulation.run(90)
    assert_arrived(trip)
    assert trip.travelled > 7.2


def test_visit_stops_at_each_goal_and_reports_those_that_it_missed():
    simulation = base(retry_timeout=2)
    simulation.scene.add_box(3.9, 0.9, 0.2, 0.2)
    task = simulation.pilot.visit([(2, 2, 1), (9, 9), (4, 1), (5, 2)])
    trip = simulation.run(90)
    assert_arrived(trip)
    missed = [(index, status.reason) for index, status in task.missed]
    assert missed == [(1, "GOAL_OUTSIDE_MAP"), (2, "GOAL_OCCUPIED")]
    assert "2 (GOAL_OUTSIDE_MAP), 3 (GOAL_OCCUPIED)" in trip.message
    assert np.linalg.norm(trip.poses - (2, 2, 1), axis=1).min() < 0.15


@pytest.mark.parametrize("motion_model", ["diff", "omni"])
@pytest.mark.parametrize(
    "path",
    [S_BEND, [(1, 1.5), (3, 1.5), (1, 1.5)], [(1, 1.5), (3, 1.5), (3, 2.2), (2, 2.2), (2, 1)]],
    ids=["bends", "there and back", "crossing itself"],
)
def test_follow_drives_the_whole_of_any_path(path, motion_model):
    simulation = base(motion_model=motion_model, **TRUE_POSE)
    simulation.pilot.follow(path)
    trip = simulation.run(60)
    assert_arrived(trip)
    assert max(farthest_from(path, trip.trail), farthest_from(trip.trail, path)) < 0.23


def test_follow_joins_a_long_path_where_the_robot_is():
    simulation = base(start=(4, 1.5, 0))
    simulation.pilot.follow(np.linspace((0.5, 1.5), GOAL, 50_000))
    trip = simulation.run(20)
    assert_arrived(trip)
    assert trip.travelled < 1.1


def test_a_path_sent_again_on_the_way_back_is_not_begun_again():
    simulation, path = base(), [(1, 1.5), (2, 1.5), (1, 1.5)]
    simulation.pilot.follow(path)
    simulation.run(6)
    simulation.pilot.follow(path)
    assert simulation.run(30).travelled < 1


def test_follow_waits_for_an_obstacle_and_does_not_go_round():
    simulation = base()
    box = simulation.scene.add_box(3, 1.3, 0.3, 0.4)
    simulation.pilot.follow([(1, 1.5), GOAL])
    assert simulation.run(8).reason == "BLOCKED"
    simulation.scene.remove_box(box)
    trip = simulation.run(30)
    assert_arrived(trip)
    assert abs(trip.trail[:, 1] - 1.5).max() < 0.23


def test_follow_ends_when_the_robot_is_pushed_off_its_path():
    simulation = base()
    simulation.pilot.follow([(1, 1.5), GOAL])
    simulation.run(2)
    simulation.robot.shove(0, 0.4)
    assert simulation.run(1).reason == "OFF_PATH"


def test_a_wide_max_path_deviation_is_honoured():
    simulation = under_way(base(max_path_deviation=1.0), GOAL, 2)
    simulation.robot.shove(0, 0.7)
    trip = simulation.run(30)
    assert_arrived(trip)
    assert trip.replans == 0


@pytest.mark.parametrize("angle", [1.0, -4.0, 7.0])
def test_spin_turns_the_whole_angle_the_way_that_was_asked(angle):
    simulation = base(**TRUE_POSE)
    task = simulation.pilot.spin(angle)
    trip = simulation.run(20)
    assert_arrived(trip)
    assert np.unwrap(trip.poses[:, 2])[-1] == pytest.approx(angle, abs=0.1)
    assert task.travelled == pytest.approx(angle, abs=0.1)


def test_backing_up_keeps_its_speed_and_stops_short_of_a_wall():
    simulation = base(retry_timeout=1)
    simulation.pilot.drive_straight(-2, speed=0.2)
    trip = simulation.run(20)
    assert (trip.reason, trip.contacts) == ("BLOCKED", 0)
    assert "mapped" in trip.message
    assert -0.2 <= trip.twists[:, 0].min() < -0.15
    assert trip.trail[-1, 0] < 0.6


def test_paused_means_stopped_for_as_long_as_it_lasts():
    simulation = under_way(base(), GOAL, 2)
    simulation.pilot.pause()
    trip = simulation.run(20)
    assert trip.reason == "PAUSED"
    assert not trip.twists[50:].any()
    simulation.pilot.resume()
    assert_arrived(trip := simulation.run(30))
    assert_smooth(simulation, trip.twists)


@pytest.mark.parametrize("robot", [base, bugbot])
def test_new_settings_do_not_end_a_task(robot):
    simulation = under_way(robot(), GOAL if robot is base else (1.7, 0.6), 1)
    for speed in 0.14, 0.13, 0.12, 0.1:
        simulation.pilot.configure(max_linear_vel=speed, weight=10 * speed)
        simulation.run(0.5)
    trip = simulation.run(90)
    assert_arrived(trip)
    assert speeds(trip)[-100:].max() <= 0.1 + 1e-9


@pytest.mark.parametrize(
    "settings",
    [
        {"max_linear_vel": 0.6},
        {"robot_radious": 0.2},
        {"max_angular_vel": 1e-300},
        {"controller_frequency": 5, "command_timeout": 0.1},
    ],
)
def test_settings_that_cannot_work_are_refused_by_name_and_change_nothing(settings):
    pilot = base().pilot
    before = pilot.settings
    with pytest.raises(ValueError, match=next(iter(settings))):
        pilot.configure(**settings)
    assert pilot.settings is before


def test_a_goal_waits_for_the_map_but_not_for_ever():
    pilot = Autopilot(None, wait_for_map=True)
    pilot.go_to(GOAL)
    seen = {(pilot.step(tick / 2), pilot.status[::2])[1]: tick / 2 for tick in range(11)}
    assert seen == {("NO_MAP", True): 4.5, ("NO_MAP", False): 5}


def test_a_changed_map_gives_a_new_path_only_if_the_old_is_spoilt():
    simulation = under_way(base(localization="off"), GOAL, 1)
    simulation.pilot.on_map(room(7, 4, [(5.8, 2.5, 0.2, 0.2)]))
    assert simulation.run(1).replans == 0
    simulation.pilot.on_map(room(7, 4, [(3.5, 0, 0.2, 1.8)]))
    trip = simulation.run(30)
    assert_arrived(trip)
    assert trip.trail[:, 1].max() > 2


def test_a_map_that_closes_the_way_stops_the_robot_and_ends_the_task_for_good():
    simulation = under_way(base(retry_timeout=3), GOAL, 2)
    simulation.pilot.on_map(room(walls=[(4, 0, 0.2, 3)]))
    assert (
        seconds_to_stop(simulation) <= 0.3 + 0.5 + 2 * simulation.lateness
    )  # to notice, and brake
    trip = simulation.run(30)
    assert (trip.reason, trip.duration) == (
        "NO_VALID_PATH",
        pytest.approx(5.2, abs=0.4 + simulation.lateness),
    )
    simulation.pilot.on_map(room())
    assert not simulation.wait(2).twists[-40:].any()


def test_a_speed_zone_is_entered_at_its_limit():
    simulation = base()
    simulation.pilot.on_zones(Zones.of_filter(mask(3, 0.05, 1, 2.9, 20), SPEED_ABSOLUTE, 0, 0.01))
    trip = trip_to(simulation, GOAL)
    assert_arrived(trip)
    true_speeds = np.hypot(*np.diff(trip.trail, axis=0).T) / 0.05
    assert true_speeds[abs(trip.trail[1:, 0] - 3.5) < 0.45].max() < 0.22
    assert true_speeds.max() > 0.45


def test_a_speed_limit_takes_effect_and_can_be_lifted():
    simulation = under_way(base(), GOAL, 2)
    simulation.pilot.set_speed_limit(0.1)
    assert speeds(simulation.run(2))[-25:].max() <= 0.1
    simulation.pilot.set_speed_limit(None)
    assert speeds(simulation.run(2))[-1] > 0.45


@pytest.mark.parametrize("start", [(1, 1.5, 0), (3.1, 1.5, 0)], ids=["outside", "inside"])
def test_a_keep_out_zone_is_avoided_and_left_by_the_shortest_way(start):
    simulation = base(start=start)
    simulation.pilot.on_zones(Zones.of_filter(mask(3, 0.05, 1, 1.95)))
    trip = trip_to(simulation, GOAL)
    assert_arrived(trip)
    x, y = trip.trail.T
    assert x[(abs(x - 3.5) < 0.5) & (y < 2)].max(initial=0) < 3.15
