"""BasicNavigator docks and patrols a simulated base, whose settings come from a Nav2 file."""

import math
import time
from functools import partial

import pytest
from ros_rig import native_only, stamped, xy, yaw_of
from sensor_msgs.msg import BatteryState

from bugbot_astar import Pose
from bugbot_astar.interop.parameter_file import from_file

robot_navigator = pytest.importorskip("nav2_simple_commander.robot_navigator")
if not hasattr(robot_navigator, "DockRobot"):
    pytest.skip("this Nav2 has no docking", allow_module_level=True)
TaskResult = robot_navigator.TaskResult
pytestmark = native_only

NAV2_FILE = """
local_costmap: {local_costmap: {ros__parameters: {robot_radius: 0.18}}}
controller_server: {ros__parameters: {FollowPath: {motion_model: DiffDrive, vx_max: 0.5}}}
waypoint_follower:
  ros__parameters: {stop_on_failure: true, wait_at_waypoint: {waypoint_pause_duration: 2000}}
docking_server:
  ros__parameters:
    dock_plugins: [charger]
    charger:
      plugin: opennav_docking::SimpleChargingDock
      staging_x_offset: -0.5
      use_external_detection_pose: true
      external_detection_translation_x: -0.25
    docks: [home, walled_in]
    home: {type: charger, pose: [2.6, 1.0, 0.0]}
    walled_in: {type: charger, pose: [0.1, 1.0, 0.0]}
"""
DOCKED = Pose(2.65, 1.06, 0.05)
"""The charger has been nudged."""


@pytest.fixture(scope="module")
def commander(shared_rig):
    rig = shared_rig
    (room := rig.folder / "room.yaml").write_text("size: [3, 2]\nresolution: 0.05\n")
    (file := rig.folder / "nav2.yaml").write_text(NAV2_FILE)
    given = from_file(str(file), report=lambda _: None) | {"map": room, "world": room}
    given = {
        name: f'"{value}"' if isinstance(value, str) else value for name, value in given.items()
    }
    given |= {"robot": "simulated", "start": "'1.7 0.9 0'"}
    rig.start("autopilot", "--with-map-node", **given)
    rig.start("driver_node", **given)
    rig.watch("ground_truth")
    rig.status("drive_status", "IDLE")
    timer = rig.on_its_thread(rig.node.create_timer, 0.1, lambda: play_charger(rig))
    commander = robot_navigator.BasicNavigator(namespace=rig.namespace)
    yield commander
    timer.cancel()
    commander.destroy_node()


def true_pose(rig):
    pose = rig.heard["ground_truth"][-1].pose.pose
    return Pose(*xy(pose), yaw_of(pose))


def play_charger(rig):
    """Publish the tag, with its z axis out of the dock as AprilTags have it, and the current."""
    truth = rig.heard["ground_truth"][-1]
    x, y, yaw = true_pose(rig).inverse().compose(DOCKED).compose(Pose(0.25, 0, 0))
    tag = stamped(x, y, frame="base_link")
    turn, half = tag.pose.orientation, math.sqrt(0.5)
    turn.x, turn.y = half * math.sin(yaw / 2), -half * math.cos(yaw / 2)
    turn.z, turn.w = half * math.sin(yaw / 2), half * math.cos(yaw / 2)
    tag.header.stamp = truth.header.stamp
    rig.publisher("detected_dock_pose", type(tag)).publish(tag)
    is_on_contacts = math.dist(true_pose(rig)[:2], DOCKED[:2]) < 0.015
    rig.publisher("battery_state", BatteryState).publish(BatteryState(current=2.0 * is_on_contacts))


def outcome(rig, commander, watch=lambda feedback: None):
    commander.feedback = None
    rig.wait(lambda: watch(commander.getFeedback()) or commander.isTaskComplete(), timeout=90)
    return commander.getResult(), commander.result_future.result().result


def test_it_docks_on_the_tag_until_it_charges_and_undocks(shared_rig, commander):
    states = set()
    commander.dockRobotByID("home")
    status, result = outcome(shared_rig, commander, lambda now: states.add(now and now.state))
    assert (status, result.success, result.error_code) == (TaskResult.SUCCEEDED, True, 0)
    assert math.dist(true_pose(shared_rig)[:2], DOCKED[:2]) < 0.015
    assert states >= {1, 2, 3, 4}
    commander.dockRobotByPose(stamped(2.6, 1.0, 0.0), "charger")
    assert outcome(shared_rig, commander)[0] == TaskResult.SUCCEEDED
    commander.undockRobot()
    assert outcome(shared_rig, commander)[1].success
    assert math.dist(true_pose(shared_rig)[:2], DOCKED[:2]) == pytest.approx(0.5, abs=0.05)


def test_each_failure_has_nav2s_code(shared_rig, commander):
    for send, code in [
        (lambda: commander.dockRobotByPose(stamped(2.6, 1.0, 0.0), "cable"), 902),
        (lambda: commander.undockRobot("cable"), 902),
        (lambda: commander.dockRobotByID("walled_in"), 903),
        (lambda: commander.dockRobotByPose(stamped(1.0, 0.5, 3.0), "", nav_to_dock=False), 904),
    ]:
        send()
        status, result = outcome(shared_rig, commander)
        assert (status, result.success, result.error_code) == (TaskResult.FAILED, False, code)


def test_the_time_limits_hold_and_a_failure_in_the_dock_has_its_code(shared_rig, commander):
    def code_of(kind, name, **fields):
        handle = shared_rig.send_action(kind, name, **fields)
        shared_rig.wait(
            (future := shared_rig.on_its_thread(handle.get_result_async)).done, name, 60
        )
        assert not future.result().result.success
        return future.result().result.error_code

    dock = partial(code_of, robot_navigator.DockRobot, "dock_robot", use_dock_id=False)
    assert dock(dock_pose=stamped(1.0, 0.5, 3.0), max_staging_time=0.2) == 903
    # With no detector it stops by the map, 8 cm from the charger's contacts.
    blind = "charger staging_distance=0.3 retries=0 detector=false charge_timeout=0.5"
    assert shared_rig.set("planner_node", dock_types=blind).successful
    assert dock(dock_pose=stamped(2.6, 1.0, 0.0)) == 906
    assert code_of(robot_navigator.UndockRobot, "undock_robot", max_undocking_time=0.2) == 905
    fussy = "charger staging_distance=0.3 retries=0 detection_x=-0.3 detection_pitch=1.57"
    assert shared_rig.set("planner_node", dock_types=f"{fussy} tolerance=0.000001").successful
    assert dock(dock_pose=stamped(2.6, 1.0, 0.0)) == 905
    commander.undockRobot()
    assert outcome(shared_rig, commander)[1].success


def test_a_patrol_pauses_and_ends_at_its_first_miss(shared_rig, commander):
    here, began = true_pose(shared_rig), time.monotonic()
    commander.followWaypoints([stamped(*here[:2]), stamped(9, 9), stamped(1, 1)])
    status, result = outcome(shared_rig, commander)
    assert (status, [each.index for each in result.missed_waypoints]) == (TaskResult.FAILED, [1])
    assert time.monotonic() - began > 2
    assert math.dist(true_pose(shared_rig)[:2], here[:2]) < 0.15
