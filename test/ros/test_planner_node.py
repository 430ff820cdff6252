"""planner_node by itself, with no robot: `initialpose` is the start."""

import math
import time
from itertools import pairwise

import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.srv import GetPlan
from rcl_interfaces.srv import DescribeParameters
from ros_rig import LATCHED, map_message, stamped, values, xy, yaw_of

from bugbot_astar import GridMap, Planner, PlannerSettings, load_map

ARENA = load_map("arena")
START, GOAL = (0.325, 0.325), (1.725, 1.725)


@pytest.fixture(scope="module")
def first_contact(shared_rig):
    """A goal that comes before the map and the start, and the statuses that it passes through."""
    rig = shared_rig
    rig.start("planner_node", input_timeout=60, max_particles=2)
    rig.watch("plan", qos=LATCHED)
    waiting = rig.status("plan_status")
    goal = rig.send_goal(*GOAL)
    rig.status("plan_status", "NO_MAP", goal=goal)
    rig.publisher("map", qos=LATCHED).publish(map_message(ARENA.cells, 0.01))
    rig.status("plan_status", "NO_POSE", goal=goal)
    rig.insist("initialpose", rig.initial_pose(*START), lambda: rig.heard["plan"])
    return waiting, rig.path_for(goal)


@pytest.fixture
def planner(shared_rig, first_contact):
    yield shared_rig
    assert shared_rig.processes["planner_node"].poll() is None


def corners_of(path, expected):
    points = [xy(each.pose) for each in path.poses]
    return [point for point in points if np.hypot(*(expected - point).T).min() < 1e-9]


def cells_of(grid):
    return np.array(grid.data).reshape(grid.info.height, grid.info.width)


def test_an_early_goal_waits_for_the_map_and_the_start(first_contact):
    waiting, path = first_contact
    assert (waiting.name, "map" in waiting.message) == ("NO_MAP", True)
    assert (xy(path.poses[0].pose), xy(path.poses[-1].pose)) == (START, GOAL)


def test_another_stacks_parameter_is_named_and_does_no_harm(planner):
    assert "no use for the parameter 'max_particles'" in planner.output("planner_node")


def test_the_path_is_the_librarys_with_close_poses_that_face_along_it(planner):
    path = planner.path_for(planner.send_goal(*GOAL, yaw=1.0))
    expected = Planner(ARENA).plan(START, GOAL).points
    assert np.allclose(corners_of(path, expected), expected)
    for here, there in pairwise(each.pose for each in path.poses):
        dx, dy = np.subtract(xy(there), xy(here))
        assert math.hypot(dx, dy) <= 0.25
        assert yaw_of(here) == pytest.approx(math.atan2(dy, dx))
    assert yaw_of(path.poses[-1].pose) == pytest.approx(1.0)
    assert path.header.frame_id == "map"


def test_an_unstamped_goal_gets_an_id_and_its_quaternion_is_normalised(planner):
    goal = stamped(0.4, 1.5, frame="")
    goal.pose.orientation.z = goal.pose.orientation.w = 1.0
    sent = planner.publish("goal_pose", goal)
    last = planner.expect("plan", lambda p: xy(p.poses[-1].pose) == (0.4, 1.5), sent).poses[-1]
    assert (last.pose.orientation.z, last.pose.orientation.w) == pytest.approx([0.5**0.5] * 2)
    goal_id = f"{last.header.stamp.sec}.{last.header.stamp.nanosec:09d}"
    assert last.header.stamp.sec
    planner.expect("plan_status", lambda status: values(status)["goal_id"] == goal_id)


@pytest.mark.parametrize(
    ("goal", "reason", "words"),
    [
        ((0.74, 0.5), "GOAL_OCCUPIED", "on an obstacle"),
        ((5.0, 0.5), "GOAL_OUTSIDE_MAP", "outside"),
        ((math.nan, 0.5), "INVALID_GOAL", "NaN"),
        ((0.4, 0.5, math.nan), "INVALID_GOAL", "NaN"),
        ((0.4, 0.5, None, "kitchen"), "TF_ERROR", "from 'kitchen' to 'map'"),
    ],
)
def test_a_failed_plan_gives_an_empty_path_and_its_reason(planner, goal, reason, words):
    began = time.monotonic()
    assert words in planner.status("plan_status", reason, goal=planner.send_goal(*goal)).message
    planner.expect("plan", lambda path: not path.poses, began)


def test_a_moved_goal_says_so(planner):
    status = planner.status("plan_status", "OK", goal=planner.send_goal(0.67, 0.5))
    assert 0.04 < float(values(status)["goal_offset"]) < 0.07
    assert "moved" in status.message


def test_a_new_heuristic_replans_the_last_goal_and_shows_its_cells(planner):
    planner.watch("expanded", qos=LATCHED)
    goal, counts = planner.send_goal(*GOAL), []
    for heuristic, weight in [("zero", 1.0), ("octile", 2)]:
        planner.set("planner_node", weight=weight)
        began = time.monotonic()
        assert planner.set("planner_node", heuristic=heuristic).successful
        planner.path_for(goal, began)
        settings = PlannerSettings(heuristic=heuristic, weight=weight)
        count = Planner(ARENA, settings).plan(START, GOAL).expanded
        planner.expect("plan_status", lambda s, n=count: values(s)["expanded"] == str(n))
        planner.expect("expanded", lambda g, n=count: np.count_nonzero(g.data) == n, began)
        counts.append(count)
    assert counts[0] > counts[1]
    planner.set("planner_node", heuristic="auto", weight=1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"heuristic": "best"}, "one of auto, octile"),
        ({"weight": 0}, "above 0"),
        ({"weight": "two"}, "a finite number"),
        ({"use_sim_time": True}, "at the start"),
    ],
)
def test_a_bad_value_is_refused_with_what_fits(planner, change, words):
    result = planner.set("planner_node", **change)
    assert (result.successful, words in result.reason) == (False, True)


def test_every_setting_is_a_described_parameter(planner):
    declared = PlannerSettings.describe()
    names = [each.name for each in declared]
    reply = planner.call(DescribeParameters, "planner_node/describe_parameters", names=names)
    assert [each.description for each in reply.descriptors] == [each.help for each in declared]


def test_the_costmap_reaches_a_late_subscriber(planner):
    planner.watch("costmap", qos=LATCHED)
    assert np.array_equal(cells_of(planner.expect("costmap", since=0)), Planner(ARENA).costmap())


def test_make_plan_answers_without_publishing(planner):
    planner.send_goal(*GOAL)
    began, start = time.monotonic(), stamped(1.7, 0.3)
    plan = planner.call(GetPlan, "make_plan", start=start, goal=stamped(1.7, 1.0)).plan
    assert (xy(plan.poses[0].pose), xy(plan.poses[-1].pose)) == ((1.7, 0.3), (1.7, 1.0))
    assert not planner.call(GetPlan, "make_plan", start=start, goal=stamped(0.74, 0.5)).plan.poses
    near_wall = {"start": start, "goal": stamped(0.67, 0.5)}
    assert not planner.call(GetPlan, "make_plan", **near_wall, tolerance=0.01).plan.poses
    assert planner.call(GetPlan, "make_plan", **near_wall).plan.poses
    planner.let_pass("plan_status", 2)
    assert not planner.since("plan", began)


def test_diagnostics_carry_the_nodes_name_and_reason(planner):
    planner.watch("/diagnostics", kind=DiagnosticArray)
    planner.send_goal(0.74, 0.5)
    name = f"{planner.namespace}/planner_node"
    row = planner.expect("/diagnostics", lambda a: "GOAL_OCCUPIED: " in a.status[0].message).status[
        0
    ]
    assert (row.name, row.level) == (name, row.ERROR)


def test_it_leaves_the_pose_topic_to_slam_toolbox_for_as_long_as_that_runs(planner):
    planner.expect("pose")
    other = rclpy.create_node("slam_toolbox", namespace=planner.namespace)
    try:
        planner.wait(lambda: not planner.node.count_publishers("pose"), "it to step aside")
    finally:
        other.destroy_node()
    planner.expect("pose")


def test_a_map_whose_data_does_not_fit_is_refused_and_the_old_one_kept(planner):
    broken = map_message(ARENA.cells, 0.01)
    broken.info.width = 7
    planner.publish("map", broken)
    planner.wait(lambda: "7 x 200 cells, but has 40000" in planner.output("planner_node"))
    assert planner.path_for(planner.send_goal(*GOAL))


def test_a_patch_changes_the_map(planner):
    kind = pytest.importorskip("map_msgs.msg").OccupancyGridUpdate
    planner.watch("costmap", qos=LATCHED)
    planner.insist(
        "map_updates",
        kind(x=20, y=180, width=2, height=1, data=[0, 100]),
        lambda: any(cells_of(grid)[180, 21] == 100 for grid in planner.heard["costmap"]),
    )
    planner.publish("map_updates", kind(x=199, y=0, width=2, height=1, data=[100, 100]))
    planner.wait(lambda: "reaches outside the map" in planner.output("planner_node"))


def test_under_a_flood_the_newest_goal_and_map_win(planner):
    cells = ARENA.cells.copy()
    for number in range(150):
        cells[190, number] = 100
        planner.publish("map", map_message(cells, 0.01))
        planner.publish("goal_pose", stamped(1.5, 0.3 + number / 200, sec=100_000 + number))
    assert xy(planner.path_for(100_149).poses[-1].pose) == (1.5, 0.3 + 149 / 200)
    planner.watch("costmap", qos=LATCHED)
    planner.expect("costmap", lambda grid: cells_of(grid)[190, 149] == 100, since=0)


def test_a_volatile_publisher_with_a_turned_origin_is_heard(planner):
    origin, goal = (2.0, 0.0, math.pi / 2), (0.3, 1.7)
    expected = Planner(GridMap(ARENA.cells, 0.01, origin)).plan(START, goal).points
    message = map_message(ARENA.cells, 0.01, origin)
    volatile = planner.node.create_publisher(type(message), "map", 1)
    planner.watch("costmap", qos=LATCHED)

    def has_arrived():
        volatile.publish(message)
        time.sleep(0.5)
        return any(grid.info.origin.position.x == 2.0 for grid in planner.heard["costmap"])

    planner.wait(has_arrived)
    assert np.allclose(corners_of(planner.path_for(planner.send_goal(*goal)), expected), expected)
