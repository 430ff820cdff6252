"""The autopilot and the driver on a base that takes `cmd_vel`: ramps, gaps, leaps and failures."""

import math
import signal
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path as FilePath
from statistics import median

import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Path
from ros_rig import FULL_ROS, Base, native_only, stamped, values, xy
from std_srvs.srv import Trigger

from bugbot_astar.ros.runtime.topics import optional

TFMessage = optional("tf2_msgs.msg", "TFMessage")
SPEED, ACCELERATION = 0.5, 0.4
ROBOT = {
    **{"robot": "cmd_vel", "robot_radius": 0.2, "motion_model": "diff", "use_scan": False},
    **{"max_linear_vel": SPEED, "acceleration_time": SPEED / ACCELERATION, "input_timeout": 60.0},
    **{"xy_goal_tolerance": 0.25, "start": "5 10 0"},
    # Large messages hold up both the nodes and this base, for longer on a busy computer.
    **({"command_timeout": 1.0, "pose_timeout": 1.5} if FULL_ROS else {"command_timeout": 2.0}),
}
LARGEST_STEP = ACCELERATION * (0.3 if FULL_ROS else 0.8)
"""In m/s. It allows for a late command, and is still well short of a dead stop."""


class TwistBase(Base):
    """As a real one does, it stops when its commands do."""

    def __init__(self, rig):
        super().__init__(rig, 0, 0, frame="odom")
        self._commanded_at = 0.0
        rig.node.create_subscription(Twist, "cmd_vel", self._obey, 1)

    def _obey(self, twist):
        self.velocity, self._commanded_at = (twist.linear.x, 0.0, twist.angular.z), time.monotonic()

    def _step(self):
        if time.monotonic() - self._commanded_at > (0.25 if FULL_ROS else 2.0):
            self.velocity = 0.0, 0.0, 0.0
        super()._step()


@pytest.fixture(scope="module")
def base(shared_rig):
    rig = shared_rig
    (hall := rig.folder / "hall.yaml").write_text("size: [100, 20]\nresolution: 0.2")
    stand_in = FilePath(__file__).parents[1] / "stand_in"
    env = {"PYTHONPATH": str(stand_in), "FAULTS": str(rig.folder)}
    rig.expects_tracebacks = True
    rig.watch("cmd_vel", kind=Twist)
    rig.watch("drive_status", "plan_status", "plan", "pose")
    rig.start("autopilot", "--with-map-node", module="faulty_autopilot", env=env, map=hall, **ROBOT)
    rig.start("driver_node", **ROBOT)
    base = TwistBase(rig)
    rig.status("driver_status", "OK")
    rig.status("drive_status", "IDLE")
    rig.expect("pose")
    return base


@pytest.fixture
def nodes(shared_rig, base):
    yield shared_rig
    assert shared_rig.processes["autopilot"].poll() is None


def ahead(rig, aside=0.0):
    return xy(rig.heard["pose"][-1].pose.pose)[0] + 12, 10 + aside


def speeds(rig, since):
    return [twist.linear.x for twist in rig.since("cmd_vel", since)]


def reach_speed(rig):
    rig.expect("cmd_vel", lambda twist: twist.linear.x > 0.9 * SPEED)
    return rig.times["cmd_vel"][-1]


def cruise(rig):
    """Returns the goal's id, and the time of a command at full speed."""
    return rig.send_goal(*ahead(rig)), reach_speed(rig)


def end_of(rig, goal):
    def has_ended(status):
        return (values(status)["goal_id"], values(status)["active"]) == (f"{goal}.{0:09}", "false")

    return rig.expect("drive_status", has_ended, since=0)


def assert_ramps_to_rest(rig, since):
    """Call it when told that the task is over: no more than its last step may be on the way."""
    told = time.monotonic()
    rig.let_pass("drive_status", 1)
    heard = speeds(rig, since)
    assert (heard[0] > 0.8 * SPEED, heard[-1]) == (True, 0)
    assert max(abs(after - before) for before, after in pairwise(heard)) < LARGEST_STEP
    assert max(speeds(rig, told), default=0) < LARGEST_STEP


@contextmanager
def broken(rig, part):
    (file := rig.folder / part).touch()
    try:
        yield
    finally:
        file.unlink()


def send_action(rig, x, y):
    kind = pytest.importorskip("nav2_msgs.action").NavigateToPose
    return rig.send_action(kind, "navigate_to_pose", pose=stamped(x, y))


def test_a_stream_of_goals_keeps_the_speed_and_a_cancel_ramps_down(nodes, report_stop):
    _, began = cruise(nodes)
    for number in range(3):
        goal = nodes.send_goal(*ahead(nodes, 0.1 * number))
    assert min(speeds(nodes, began)) > SPEED / 2
    cancelled = time.monotonic()
    assert nodes.call(Trigger, "cancel").message == "The robot is stopped."
    report_stop(time.monotonic() - cancelled)
    assert_ramps_to_rest(nodes, began)
    heard = [each for each in nodes.since("drive_status", cancelled) if each.name == "CANCELLED"]
    assert [values(each)["active"] for each in (heard[0], end_of(nodes, goal))] == ["true", "false"]


@native_only
@pytest.mark.parametrize(
    ("topic", "message", "reason"),
    [
        pytest.param("plan", Path(), "CANCELLED", id="an empty path"),
        pytest.param("goal_pose", stamped(500, 0), "GOAL_OUTSIDE_MAP", id="a refused goal"),
    ],
)
def test_what_ends_a_goal_by_topic_ramps_down(nodes, topic, message, reason):
    _, began = cruise(nodes)
    nodes.publish(topic, message)
    ended = nodes.expect("drive_status", lambda status: values(status)["active"] == "false")
    assert_ramps_to_rest(nodes, began)
    assert ended.name == reason


@native_only
def test_the_goal_command_exits_from_ctrl_c_only_when_the_base_is_at_rest(nodes):
    nodes.start("goal", *ahead(nodes))
    began = reach_speed(nodes)
    nodes.signal("goal", signal.SIGINT)
    assert nodes.exit_status("goal") == 1
    assert_ramps_to_rest(nodes, began)


def test_actions_replace_each_other_smoothly_and_a_cancelled_one_ends_at_rest(nodes):
    send_action(nodes, *ahead(nodes))
    began = reach_speed(nodes)
    handle = send_action(nodes, *ahead(nodes, 1))
    nodes.let_pass("drive_status", 2)
    assert min(speeds(nodes, began)) > SPEED / 2
    nodes.reply(handle.cancel_goal_async)
    end = nodes.reply(handle.get_result_async)
    assert_ramps_to_rest(nodes, began)
    assert end.status == pytest.importorskip("action_msgs.msg").GoalStatus.STATUS_CANCELED


@pytest.mark.parametrize(
    ("name", "words"),
    [("driver_node", "driver_node"), pytest.param("autopilot", "stalled", marks=native_only)],
)
def test_a_stalled_process_is_a_pause_and_the_base_sets_off_again_from_rest(nodes, name, words):
    _, began = cruise(nodes)
    nodes.signal(name, signal.SIGSTOP)
    time.sleep(2 if FULL_ROS else 3)
    resumed = time.monotonic()
    nodes.signal(name, signal.SIGCONT)
    reach_speed(nodes)
    nodes.let_pass("drive_status", 1)
    heard = nodes.since("drive_status", began)
    assert {values(status)["active"] for status in heard} == {"true"}
    waits = [status.message for status in heard if status.name != "DRIVING"]
    assert (words in waits[0], "odometry" in "".join(waits)) == (True, False)
    rising = [0.0, *speeds(nodes, resumed)[1:]]  # the signal may have caught one on its way out
    assert max(after - before for before, after in pairwise(rising)) < LARGEST_STEP


@native_only
def test_a_robot_at_rest_ticks_slowly_until_it_is_pushed(nodes, base):
    def usual_period():
        nodes.let_pass("bugbot/drive", 6)
        return median(
            after - before for before, after in pairwise(nodes.times["bugbot/drive"][-6:])
        )

    nodes.cancel()
    nodes.wait(lambda: usual_period() > 0.13, "slow ticks")
    push = nodes.every(0.02, lambda: setattr(base, "x", base.x + 0.002))
    nodes.wait(lambda: usual_period() < 0.07, "quick ticks")
    push.cancel()
    assert not any(nodes.heard["bugbot/drive"][-1].data)


def test_a_leap_of_the_odometry_moves_neither_the_pose_nor_the_goal(nodes, base):
    goal, began = nodes.send_goal(*ahead(nodes)), nodes.times["pose"][-1]
    nodes.on_its_thread(vars(base).update, x=-300.0, y=400.0, yaw=2.0)
    nodes.let_pass("drive_status", 2)
    places = [xy(each.pose.pose) for each in nodes.since("pose", began)]
    assert max(map(math.dist, places, places[1:])) < 1
    assert nodes.status("drive_status", goal=goal).name == "DRIVING"
    if TFMessage:
        nodes.cancel()
        nodes.let_pass("drive_status", 2)
        nodes.watch("/tf", kind=TFMessage)
        link = nodes.expect("/tf").transforms[0].transform
        yaw = 2 * math.atan2(link.rotation.z, link.rotation.w)
        x = link.translation.x + base.x * math.cos(yaw) - base.y * math.sin(yaw)
        y = link.translation.y + base.x * math.sin(yaw) + base.y * math.cos(yaw)
        assert math.dist((x, y), xy(nodes.expect("pose").pose.pose)) < 0.05


def test_an_unsure_arrival_fails_on_the_topics_and_in_the_goal_command(nodes):
    nodes.cancel()
    with broken(nodes, "doubt"):
        nodes.start("goal", *xy(nodes.expect("pose").pose.pose))
        assert nodes.exit_status("goal") == 1
    assert "UNSURE: " in nodes.output("goal")
    for topic in ("plan_status", "drive_status"):
        assert (status := nodes.status(topic, "UNSURE")).level == status.ERROR


def test_an_unsure_arrival_aborts_an_action(nodes):
    with broken(nodes, "doubt"):
        handle = send_action(nodes, *xy(nodes.expect("pose").pose.pose))
        end = nodes.reply(handle.get_result_async)
    assert end.status == pytest.importorskip("action_msgs.msg").GoalStatus.STATUS_ABORTED
    assert getattr(end.result, "error_msg", "UNSURE: ").startswith("UNSURE: ")  # Humble has none


@pytest.mark.parametrize(
    "part",
    ["worker", "callback", *(pytest.param(p, marks=native_only) for p in ("input", "output"))],
)
def test_a_failure_ends_the_task_with_a_traceback_and_the_node_goes_on(nodes, base, part):
    goal = nodes.send_goal(*ahead(nodes))
    with broken(nodes, part):
        if part == "worker":
            goal = nodes.send_goal(*ahead(nodes, 1))
        elif part == "callback":
            nodes.publish("initialpose", nodes.initial_pose(5, 10))
        ended = end_of(nodes, goal)
        nodes.wait(lambda: not any(base.velocity), "the base to stop")
    assert (ended.name, f"a broken {part}" in ended.message) == ("FAULT", True)
    assert f"\nZeroDivisionError: a broken {part}" in nodes.output("autopilot")


def test_a_failure_that_driving_does_not_depend_on_is_answered_and_ends_nothing(nodes):
    goal = nodes.send_goal(*ahead(nodes))
    with broken(nodes, "display"), broken(nodes, "setting"), broken(nodes, "service"):
        assert not nodes.set("planner_node", weight=2.0).successful
        assert not nodes.call(Trigger, "cancel").success
        assert values(nodes.status("drive_status", goal=goal))["active"] == "true"
    for part in ("display", "setting", "service"):
        assert f"\nZeroDivisionError: a broken {part}" in nodes.output("autopilot")


def test_a_footprint_in_centimetres_is_refused_when_it_is_given(nodes):
    result = nodes.set("planner_node", footprint="[[60, 40], [-60, 40], [-60, -40], [60, -40]]")
    assert (result.successful, "metres" in result.reason) == (False, True)
    nodes.path_for(nodes.send_goal(*ahead(nodes)))


def test_the_robot_gets_its_plans_beside_a_preview_of_a_thousand_goals(nodes):
    kind = pytest.importorskip("nav2_msgs.action").ComputePathThroughPoses
    _, began = cruise(nodes)
    goals = [stamped(10 + 20 * (number % 2), 2 + number % 3) for number in range(1000)]
    handle = nodes.send_action(kind, "compute_path_through_poses", goals=goals)
    result = nodes.on_its_thread(handle.get_result_async)
    nodes.publish("goal_pose", stamped(*ahead(nodes, 1), sec=1_000_000))
    nodes.path_for(1_000_000)
    assert not result.done()
    nodes.wait(result.done)
    passed = (xy(each.pose) for each in result.result().result.path.poses)
    assert all(xy(goal.pose) in passed for goal in goals)  # in their order
    assert min(speeds(nodes, began)) > SPEED / 2


@native_only
def test_a_shutdown_stops_the_base_at_once(shared_rig, base):
    goal, _ = cruise(shared_rig)
    began = time.monotonic()
    shared_rig.signal("autopilot", signal.SIGTERM)
    assert "shut down" in end_of(shared_rig, goal).message
    stop = shared_rig.expect("cmd_vel", lambda twist: twist.linear.x < 0.8 * SPEED, began)
    assert stop.linear.x == 0
