"""Programs that bring their own nodes, or run each node alone."""

import math

import pytest
from ros_rig import FULL_ROS, Simulation, xy, yaw_of


def test_the_demo_arrives_and_draws_its_picture(rig, tmp_path):
    picture = tmp_path / "demo.png"
    short_trip = {} if FULL_ROS else {"start": "1.725 1.5 90"}
    rig.start("demo", "--picture", picture, **short_trip)
    assert rig.exit_status("demo") == 0, rig.output("demo")
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_nodes_started_side_by_side_drive_to_a_goal_in_simulated_time(rig):
    for name in ("map_node", "planner_node", "bridge_node", "driver_node"):
        rig.start(name, use_sim_time=True, use_scan=False, drift=False)
    rig.expect("plan_status", lambda status: "use_sim_time is set" in status.message)
    simulation = Simulation(rig)
    rig.status("drive_status", "IDLE")
    rig.status("plan_status", "IDLE")
    rig.start("goal", 0.4, 0.6, 45)
    assert rig.exit_status("goal") == 0, rig.output("goal")
    truth = rig.expect("ground_truth")
    assert math.dist(xy(truth.pose.pose), (0.4, 0.6)) < 0.02
    assert yaw_of(truth.pose.pose) == pytest.approx(math.pi / 4, abs=0.1)
    assert truth.header.stamp.sec == pytest.approx(simulation.seconds, abs=2)
    assert "m to go" in rig.output("goal")
