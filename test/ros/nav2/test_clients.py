"""Nav2's clients against the autopilot and the simulated BugBot."""

import math
import time

import numpy as np
import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PolygonStamped
from nav_msgs.msg import OccupancyGrid
from ros_rig import LATCHED, map_message, path_through, stamped, xy, yaw_of

robot_navigator = pytest.importorskip("nav2_simple_commander.robot_navigator")
TaskResult, Manage = robot_navigator.TaskResult, robot_navigator.ManageLifecycleNodes


@pytest.fixture(scope="module")
def running_commander(shared_rig):
    shared_rig.start("autopilot", "--with-map-node")
    shared_rig.start("driver_node")
    shared_rig.watch("bugbot/drive", "ground_truth")
    commander = robot_navigator.BasicNavigator(namespace=shared_rig.namespace)
    commander.setInitialPose(stamped(0.325, 0.325, math.pi / 2))
    commander.waitUntilNav2Active()
    yield commander
    commander.destroy_node()


@pytest.fixture
def commander(shared_rig, running_commander):
    """With the robot at rest at the start."""
    shared_rig.cancel()
    shared_rig.let_pass("drive_status", 1)
    running_commander.setInitialPose(stamped(0.325, 0.325, math.pi / 2))
    shared_rig.let_pass("drive_status", 2)
    running_commander.feedback = None
    return running_commander


def truth(rig):
    return rig.expect("ground_truth").pose.pose


def manage(rig, command):
    name = "lifecycle_manager_navigation/manage_nodes"
    assert rig.call(Manage, name, command=getattr(Manage.Request, command)).success


def outcome(rig, commander):
    rig.wait(commander.isTaskComplete)
    return commander.getResult(), commander.result_future.result().result


def test_go_to_pose_gives_feedback_and_succeeds(shared_rig, commander):
    assert commander.goToPose(stamped(0.325, 0.9, 0.0))
    remaining = []

    def is_complete():
        if feedback := commander.getFeedback():
            remaining.append(feedback.distance_remaining)
        return commander.isTaskComplete()

    shared_rig.wait(is_complete)
    assert commander.getResult() == TaskResult.SUCCEEDED
    assert max(remaining) > 0.45 > 0.03 > remaining[-1]
    assert math.dist(xy(commander.getFeedback().current_pose.pose), (0.325, 0.9)) < 0.03


def test_cancel_stops_the_robot(shared_rig, commander, report_stop):
    commander.goToPose(stamped(1.725, 1.725))
    shared_rig.expect("bugbot/drive", lambda command: any(command.data))
    began = shared_rig.times["bugbot/drive"][-1]
    commander.cancelTask()
    assert outcome(shared_rig, commander)[0] == TaskResult.CANCELED
    report_stop(shared_rig.assert_stops(began))


def test_a_newer_goal_aborts_the_older(shared_rig, commander):
    commander.goToPose(stamped(1.725, 1.725))
    older = commander.result_future
    commander.goToPose(stamped(0.3, 0.5))
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    assert older.result().status == robot_navigator.GoalStatus.STATUS_ABORTED


def test_a_refused_goal_carries_nav2s_error_code(shared_rig, commander):
    commander.goToPose(stamped(0.74, 0.5))
    status, result = outcome(shared_rig, commander)
    assert status == TaskResult.FAILED
    assert getattr(result, "error_code", 206) == 206  # Humble has no codes


def test_get_path_starts_where_it_is_told_or_at_the_robot(shared_rig, commander):
    start, goal = stamped(1.0, 0.3), stamped(1.725, 1.725)
    assert xy(commander.getPath(start, goal, use_start=True).poses[0].pose) == (1.0, 0.3)
    robot = xy(shared_rig.expect("pose").pose.pose)
    assert math.dist(xy(commander.getPath(start, goal).poses[0].pose), robot) < 0.01
    assert commander.getPath(start, stamped(9, 9)) is None


def test_a_path_through_poses_can_be_smoothed_and_followed(shared_rig, commander):
    path = commander.getPathThroughPoses(stamped(0, 0), [stamped(0.4, 0.5), stamped(0.325, 0.7)])
    assert {(0.4, 0.5), (0.325, 0.7)} <= {xy(each.pose) for each in path.poses}
    zigzag = path_through(*((0.325 + 0.02 * (n % 2), 0.325 + 0.05 * n) for n in range(7)))
    smooth = commander.smoothPath(zigzag, check_for_collision=True)
    assert {xy(each.pose)[0] for each in smooth.poses} == {0.325}
    assert (
        commander.smoothPath(path_through((0.3, 0.5), (1.2, 0.5)), check_for_collision=True) is None
    )
    commander.followPath(smooth)
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    assert math.dist(xy(truth(shared_rig)), (0.325, 0.625)) < 0.04


def test_through_poses_counts_them_down(shared_rig, commander):
    commander.goThroughPoses([stamped(0.325, 0.55), stamped(0.4, 0.8)])
    counts = set()
    while not commander.isTaskComplete():
        counts.add(commander.getFeedback() and commander.getFeedback().number_of_poses_remaining)
    assert (commander.getResult(), {1, 2} <= counts) == (TaskResult.SUCCEEDED, True)


def test_waypoints_report_the_one_that_was_missed_and_show_in_rvizs_panel(shared_rig, commander):
    feedback, statuses = "navigate_to_pose/_action/feedback", "navigate_to_pose/_action/status"
    shared_rig.watch(feedback, kind=robot_navigator.NavigateToPose.Impl.FeedbackMessage)
    shared_rig.watch(statuses, kind=GoalStatusArray)
    began = time.monotonic()
    commander.followWaypoints([stamped(0.325, 0.45), stamped(0.74, 0.5), stamped(0.325, 0.6)])
    status, result = outcome(shared_rig, commander)
    assert status == TaskResult.SUCCEEDED
    assert [(each.index, each.error_code) for each in result.missed_waypoints] == [(1, 206)]
    assert commander.getFeedback().current_waypoint == 2
    shared_rig.expect(feedback, lambda each: each.feedback.distance_remaining > 0.05, began)
    shared_rig.expect(
        statuses, lambda each: each.status_list[-1].status == GoalStatus.STATUS_SUCCEEDED, began
    )


def test_a_patrol_succeeds_though_its_last_waypoint_is_missed(shared_rig, commander):
    commander.followWaypoints([stamped(0.74, 0.5)])
    status, result = outcome(shared_rig, commander)
    assert (status, [each.index for each in result.missed_waypoints]) == (TaskResult.SUCCEEDED, [0])


def test_the_behaviours_move_as_asked_and_keep_to_their_time(shared_rig, commander):
    commander.driveOnHeading(0.2, 0.1)
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    commander.backup(0.1, 0.05)
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    assert math.dist(xy(truth(shared_rig)), (0.325, 0.425)) < 0.04
    commander.spin(-1.0)
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    assert yaw_of(truth(shared_rig)) == pytest.approx(math.pi / 2 - 1, abs=0.15)
    commander.spin(30.0, time_allowance=1)
    assert outcome(shared_rig, commander)[1].error_code == 701


def test_a_refused_action_does_not_claim_success(shared_rig, commander):
    commander.dockRobotByID("home")
    status, result = outcome(shared_rig, commander)
    assert (status, result.success, result.error_code) == (TaskResult.FAILED, False, 901)
    kind = robot_navigator.AssistedTeleop
    handle = shared_rig.send_action(kind, "assisted_teleop")
    assert shared_rig.reply(handle.get_result_async).status == GoalStatus.STATUS_ABORTED
    shared_rig.wait(lambda: "does not do assisted" in shared_rig.output("autopilot"))


def test_each_of_nav2s_servers_says_that_it_is_active(shared_rig, commander):
    for server in ("smoother_server", "waypoint_follower", "docking_server"):
        reply = shared_rig.call(robot_navigator.GetState, f"{server}/get_state")
        assert reply.current_state.label == "active"


def test_a_saved_rviz_layout_finds_both_costmaps_and_the_footprint(shared_rig, commander):
    for costmap in ("global_costmap", "local_costmap"):
        shared_rig.watch(f"{costmap}/costmap", kind=OccupancyGrid, qos=LATCHED)
        shared_rig.watch(f"{costmap}/published_footprint", kind=PolygonStamped)
        grid = shared_rig.expect(f"{costmap}/costmap", since=0)
        assert (grid.info.width, grid.data[50 * 200 + 74]) == (200, 100)
        corners = shared_rig.expect(f"{costmap}/published_footprint").polygon.points
        centre = np.mean([(each.x, each.y) for each in corners], axis=0)
        assert (len(corners), *centre) == pytest.approx((4, 0.325, 0.325), abs=0.03)


def test_costmaps_can_be_read_and_cleared(commander):
    commander.clearAllCostmaps()
    commander.clearCostmapAroundRobot(1.0)
    costmap = commander.getGlobalCostmap()
    assert (costmap.metadata.size_x, costmap.data[50 * 200 + 74]) == (200, 254)
    assert len(commander.getLocalCostmap().data)


def test_a_speed_limit_is_kept(shared_rig, commander):
    limit = pytest.importorskip("nav2_msgs.msg").SpeedLimit
    shared_rig.publish("speed_limit", limit(percentage=True, speed_limit=40.0))
    began = time.monotonic()
    commander.goToPose(stamped(0.325, 0.65))
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    assert time.monotonic() - began > 0.3 / 0.06 * 0.9
    shared_rig.publish("speed_limit", limit())


def test_paused_means_stopped_and_a_resume_goes_on(shared_rig, commander, report_stop):
    commander.goToPose(stamped(0.325, 0.9))
    shared_rig.expect("bugbot/drive", lambda command: any(command.data))
    began = time.monotonic()
    manage(shared_rig, "PAUSE")
    report_stop(shared_rig.assert_stops(began))
    manage(shared_rig, "RESUME")
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED


def test_nothing_moves_between_a_shutdown_and_a_start_up(shared_rig, commander):
    commander.lifecycleShutdown()
    commander.goToPose(stamped(0.325, 0.5))
    assert "lifecycleStartup" in outcome(shared_rig, commander)[1].error_msg
    commander.lifecycleStartup()
    commander.goToPose(stamped(0.325, 0.5))
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED


def test_a_keep_out_mask_from_nav2s_topics_is_obeyed_and_shown(shared_rig, commander):
    rig, info = shared_rig, pytest.importorskip("nav2_msgs.msg").CostmapFilterInfo
    rig.watch("zones", kind=OccupancyGrid, qos=LATCHED)
    mask = map_message(np.full((2, 2), 100), 0.1, (0.2, 1.0, 0))
    rig.publisher("mask", OccupancyGrid, LATCHED).publish(mask)
    rig.publisher("costmap_filter_info", info, LATCHED).publish(info(filter_mask_topic="mask"))
    assert np.count_nonzero(rig.expect("zones", since=0).data) == 20 * 20
    commander.goToPose(stamped(0.3, 1.1))
    assert outcome(rig, commander)[1].error_code == 206


def test_the_map_can_be_changed(shared_rig, commander):
    (file := shared_rig.folder / "small.yaml").write_text("size: [1, 1]\nresolution: 0.02\n")
    commander.changeMap(str(file))
    shared_rig.wait(lambda: commander.getGlobalCostmap().metadata.size_x == 50)
