"""The table of Nav2's actions on a real Autopilot, with each distro's fields."""

from types import SimpleNamespace as Message

import numpy as np
import pytest

from bugbot_astar import Autopilot, Reason, load_map
from bugbot_astar.ros.nav2.actions import ACTIONS, error_code, patrol


def stamped(x, y):
    pose = Message(position=Message(x=x, y=y), orientation=Message(x=0, y=0, z=0, w=0))
    return Message(pose=pose, header=Message(frame_id="map"))


def path(*points):
    return Message(header=Message(frame_id="map"), poses=[stamped(*point) for point in points])


@pytest.fixture
def begin():
    pilot = Autopilot(load_map("arena"), use_scan=False)
    pilot.on_odometry(0.0, (0, 0, 0))
    pilot.set_pose((0.3, 0.3, 0.0))

    def on_map(places):
        return [place.goal for place in places]

    server = Message(pilot=pilot, on_map=on_map, poses=Message(on_map=on_map))
    server.require_pose = lambda: pilot.pose

    def begin(name, **fields):
        action = ACTIONS[name]
        task = pilot.start(lambda: action.make(server, Message(**fields)), aside=not action.moves)
        pilot.step(0.0)
        return task

    return begin


def passes(task, *points):
    return all(np.hypot(*(task.path - point).T).min() < 1e-9 for point in points)


def test_an_outcome_is_not_changed_by_the_next_goal(begin):
    first = begin("navigate_to_pose", pose=stamped(0.74, 0.5))
    second = begin("navigate_to_pose", pose=stamped(1.7, 1.7))
    assert (first.status.reason, second.status.active) == (Reason.GOAL_OCCUPIED, True)


def test_via_points_and_goals_are_honoured_in_each_distros_form(begin):
    ends = {"start": stamped(1.0, 0.3), "use_start": True}
    via, last = stamped(0.3, 1.5), stamped(1.7, 1.7)
    wrapped = Message(header=Message(frame_id="map"), goals=[via, last])
    for task in (
        begin("compute_path_to_pose", **ends, viapoints=[via], goal=last),
        begin("compute_path_through_poses", **ends, goals=[via, last]),
        begin("compute_path_through_poses", **ends, goals=wrapped),
    ):
        assert passes(task, (1.0, 0.3), (0.3, 1.5), (1.7, 1.7))
    assert passes(begin("compute_path_to_pose", start=via, use_start=False, goal=last), (0.3, 0.3))
    assert begin("navigate_through_poses", poses=wrapped).status.active


def test_smoothing_keeps_a_loop_and_drops_a_zigzag(begin):
    loop = [(0.2, 0.2), (0.5, 0.2), (0.5, 0.5), (0.2, 0.5), (0.2, 0.21)]
    wobbly = [loop[0], (0.3, 0.22), (0.4, 0.18), *loop[1:]]
    task = begin("smooth_path", path=path(*wobbly), check_for_collisions=True)
    assert np.allclose(task.path, loop)
    through_a_wall = path((0.3, 0.5), (1.2, 0.5))
    assert (
        begin("smooth_path", path=through_a_wall, check_for_collisions=True).status.reason
        == "BLOCKED"
    )


def test_a_patrol_starts_at_its_index_and_loops():
    assert patrol(Message(poses="abc")) == [0, 1, 2]
    assert patrol(Message(poses="abc", goal_index=2, number_of_loops=1)) == [2, 0, 1, 2]


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("follow_waypoints", {"poses": []}, "waypoints"),
        ("follow_waypoints", {"poses": [stamped(1, 1)], "number_of_loops": 2**32 - 1}, "loops"),
        ("smooth_path", {"path": path()}, "poses"),
        ("backup", {"target": Message(x=0.1, y=0.1, z=0), "speed": 0.1}, "straight"),
        ("compute_path_through_poses", {"goals": [], "start": None, "use_start": False}, "goals"),
        ("smooth_path", {"path": path((0, 0), (1e9, 0)), "check_for_collisions": False}, "longer"),
        ("dock_robot", {}, "does not do docking"),
    ],
)
def test_what_cannot_be_done_fails_at_once_and_says_why(begin, name, fields, words):
    status = begin(name, **fields).status
    assert (status.active, words in status.message) == (False, True)


def test_a_reason_gets_the_nearest_of_a_results_own_codes():
    plan = Message(UNKNOWN=200, TF_ERROR=202, GOAL_OCCUPIED=206)
    follow = Message(UNKNOWN=100, TF_ERROR=102, NO_VALID_CONTROL=106)
    spin = Message(UNKNOWN=700, TIMEOUT=701, COLLISION_AHEAD=703)
    reasons = Reason.NO_POSE, Reason.GOAL_UNKNOWN, Reason.BLOCKED, Reason.CANCELLED
    assert [error_code(each, [plan, follow]) for each in reasons] == [202, 206, 106, 200]
    assert [error_code(each, [spin]) for each in (Reason.BLOCKED, Reason.TIMEOUT)] == [703, 701]
    assert error_code(Reason.BLOCKED, [Message()]) == 0  # Humble has none
