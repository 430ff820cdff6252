"""`web:=true`: the live page of a running robot."""

import math
import re
import signal
from contextlib import closing

import pytest
from page_client import PageClient, fetch
from ros_rig import native_only

from bugbot_astar import load_map


def address_of(rig, name):
    return rig.wait(lambda: re.search(r"http://127\.0\.0\.1:\S+", rig.output(name)))[0]


def test_a_page_places_sends_and_stops_the_robot_which_goes_on_without_it(rig, tmp_path):
    rig.watch("drive_status")
    rig.start("autopilot", "--with-map-node", web=True, use_scan=False)
    rig.start("driver_node")
    address = address_of(rig, "autopilot")
    assert fetch(address, query="")[0] == 403
    rig.status("drive_status", "IDLE")

    with closing(PageClient(address)) as page:
        page.until("robot", lambda robot: robot["belief"])
        assert page.news["robot_map"]["floor"]["size"] == [200, 200]
        page.send("set_pose", x=0.35, y=0.6, yaw=1.5)
        page.until("robot", lambda robot: math.dist(robot["belief"], (0.35, 0.6, 1.5)) < 0.05)
        page.send("go_to", x=1.7, y=1.7)
        robot = page.until("robot", lambda robot: robot["path"])
        assert robot["path"][-1] == pytest.approx([1.7, 1.7])
    rig.let_pass("drive_status")
    assert rig.heard["drive_status"][-1].name == "DRIVING"

    with closing(PageClient(address)) as page:
        page.send("stop")
        assert rig.status("drive_status", "CANCELLED").message == "Stopped from the page."
        (tmp_path / "map.yaml").write_bytes(fetch(address, "/robot_map.yaml")[2])
        assert (load_map(tmp_path / "map.yaml").cells == load_map("arena").cells).all()
        rig.signal("autopilot", signal.SIGINT)
        assert rig.exit_status("autopilot") == 0


@native_only
def test_with_a_planner_alone_stop_withdraws_the_path(rig):
    rig.watch("plan")
    rig.start("planner_node", "--with-map-node", web=True, start="0.3 0.3 0")
    with closing(PageClient(address_of(rig, "planner_node"))) as page:
        rig.path_for(rig.send_goal(1.7, 1.7))
        assert page.until("robot", lambda robot: robot["path"])["reason"] == "OK"
        page.send("stop")
        rig.wait(lambda: not rig.heard["plan"][-1].poses)


@native_only
def test_with_slam_a_page_explores_and_saves_only_where_the_launch_said(rig, tmp_path):
    base = {"robot": "simulated", "simulated_robot": "lidar_base", "slam": True}
    rig.start("autopilot", web=True, save_map=tmp_path / "ours.yaml", **base)
    rig.start("driver_node", **base)
    with closing(PageClient(address_of(rig, "autopilot"))) as page:
        page.send("explore")
        page.until("robot", lambda robot: "mapped" in robot["message"])
        assert page.news["robot_map"]["isMapping"]
        page.send("save_map", file=str(tmp_path / "theirs.yaml"))
        assert "ours.yaml" in page.until("notice", lambda notice: "was" in notice["text"])["text"]
    assert load_map(tmp_path / "ours.yaml").floor_area > 0.5
    assert not (tmp_path / "theirs.yaml").exists()
