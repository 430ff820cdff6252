"""The table of Nav2's actions on a real Autopilot, with each distro's fields."""

from types import SimpleNamespace as Message

import numpy as np
import pytest

from bugbot_astar import Autopilot, Reason, load_map
from bugbot_astar.ros.nav2 import reports
from bugbot_astar.ros.nav2.actions import ACTIONS, UNSUPPORTED, patrol
from bugbot_astar.ros.nav2.reports import error_code


def stamped(x, y):
    pose = Message(position=Message(x=x, y=y, z=0), orientation=Message(x=0, y=0, z=0, w=0))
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
    server.readiness = Message(require_pose=lambda: pilot.pose)

    def begin(name, **fields):
        action = (ACTIONS | UNSUPPORTED)[name]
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
        ("assisted_teleop", {}, "does not do assisted"),
        ("dock_robot", {"use_dock_id": True, "dock_id": "home"}, "no dock called 'home'"),
        (
            "dock_robot",
            {"use_dock_id": False, "dock_type": "", "dock_pose": stamped(1, 1)},
            "orientation",
        ),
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


def test_a_navigators_own_code_comes_before_the_planners_from_kilted_on():
    own, plan = (
        Message(UNKNOWN=9000, TF_ERROR=9002, TIMEOUT=9003),
        Message(UNKNOWN=200, TF_ERROR=202, GOAL_OCCUPIED=206),
    )
    reasons = Reason.TF_ERROR, Reason.GOAL_OCCUPIED, Reason.FAULT
    assert [error_code(each, [own, plan]) for each in reasons] == [9002, 206, 9000]
    assert [error_code(each, [Message(NONE=0), plan]) for each in reasons] == [202, 206, 200]


class WaypointStatus:
    """As nav2_msgs has it from Kilted on."""

    PENDING, COMPLETED, SKIPPED, FAILED = range(4)
    error_code = 0

    def get_fields_and_field_types(self):
        return {"waypoint_status", "waypoint_index", "waypoint_pose", "error_code", "error_msg"}


def test_each_through_pose_has_a_status(begin):
    goal = Message(poses=Message(goals=[stamped(0.3, 0.3), stamped(0.3, 0.9), stamped(0.3, 1.5)]))
    task = begin("navigate_through_poses", poses=goal.poses)

    def statuses():
        found = reports.waypoint_statuses(WaypointStatus, goal, task, [Message(TIMEOUT=207)])
        return [(each.waypoint_index, each.waypoint_status, each.error_code) for each in found]

    assert statuses() == [(0, 1, 0), (1, 0, 0), (2, 0, 0)]
    task.cancel("Too slow.", Reason.TIMEOUT)
    assert statuses() == [(0, 1, 0), (1, 3, 207), (2, 3, 207)]


def test_the_path_index_is_that_of_the_pose_last_passed():
    task = Message(path=np.array([(0, 0), (1, 0), (1, 2), (2, 2)]), travelled=0.1)
    indices = []
    for task.remaining in 3.9, 2.5, 0.5, 0.0:
        indices.append(reports.path_index(task))
    assert indices == [0, 1, 2, 2]
