"""The nodes with `slam`, on a simulated lidar base in two small rooms. The tests run in order."""

import math
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from ros_rig import LATCHED, native_only, values, xy

from bugbot_astar import Autopilot, load_map
from bugbot_astar.interop.decoding import decode_grid
from bugbot_astar.ros.runtime.topics import optional
from bugbot_astar.ros.server.map_saver import MapSaver

ROOMS = "size: [5, 3]\nresolution: 0.05\nwalls: [[2.4, 0, 0.2, 2]]"
ROBOT = {"simulated_robot": "lidar_base", "motion_model": "omni", "robot_radius": 0.15}
ROBOT |= {"max_linear_vel": 0.8, "start": "1 1 0", "slam": True}
OLDER = "size: [1, 1]\nresolution: 0.1\n"
NEAR, WALL, HIDDEN = (1.5, 1.0), (2.4, 1.0), (3.2, 0.5)


@pytest.fixture(scope="module")
def nodes(shared_rig):
    rig = shared_rig
    (rooms := rig.folder / "rooms.yaml").write_text(ROOMS)
    (saved := rig.folder / "my map.yaml").write_text(OLDER)
    rig.start("autopilot", save_map=saved, **ROBOT)
    rig.start("driver_node", world=rooms, **ROBOT)
    rig.watch("map", qos=LATCHED)
    rig.expect("map", since=0, timeout=200)  # an emulator takes long to load SciPy
    rig.expect("map", lambda message: value_at(decode_grid(message), NEAR) == 0, since=0)
    return rig


def value_at(grid, place):
    """The greatest value within a cell of `place`, or -1 beyond the grid."""
    column, row = np.floor((np.array(place) - grid.origin[:2]) / grid.resolution).astype(int)
    return grid.cells[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max(initial=-1)


def assert_shows_first_room(grid):
    assert [value_at(grid, place) for place in (NEAR, WALL)] == [0, 100]


def test_the_map_is_latched_and_holds_only_what_was_seen(nodes):
    late = []
    kind = type(nodes.heard["map"][-1])
    nodes.on_its_thread(nodes.node.create_subscription, kind, "map", late.append, LATCHED)
    message = nodes.wait(lambda: late)[0]
    assert message.header.frame_id == "map"
    assert_shows_first_room(decode_grid(message))
    assert value_at(decode_grid(message), HIDDEN) == -1


@native_only
def test_it_gives_the_transform_from_the_map_to_the_odometry(nodes):
    nodes.watch("/tf", kind=optional("tf2_msgs.msg", "TFMessage"))
    message = nodes.expect("/tf", lambda message: message.transforms[0].header.frame_id == "map")
    assert message.transforms[0].child_frame_id == "odom"


def test_nav2s_service_saves_a_map_and_survives_a_bad_name(nodes):
    kind = pytest.importorskip("nav2_msgs.srv").SaveMap
    assert not nodes.call(kind, "map_saver/save_map", map_url=f"{nodes.folder}/no/such").result
    assert nodes.call(kind, "map_saver/save_map", map_url=f"file://{nodes.folder}/v1.2").result
    assert_shows_first_room(load_map(nodes.folder / "v1.2.yaml"))
    assert "There is no folder" in nodes.output("autopilot")


@native_only
def test_the_goal_command_explores_and_comes_back(nodes):
    nodes.start("goal", "--explore")
    assert nodes.exit_status("goal") == 0, nodes.output("goal")
    assert "m² mapped" in nodes.output("goal")
    assert float(values(nodes.status("plan_status", "ARRIVED"))["area"]) > 12
    assert value_at(decode_grid(nodes.heard["map"][-1]), HIDDEN) == 0
    assert math.dist(xy(nodes.expect("ground_truth").pose.pose), (1, 1)) < 0.3
    assert values(nodes.status("driver_status"))["contacts"] == "0"


def test_the_map_is_saved_on_exit_and_the_older_one_is_kept(nodes):
    nodes.signal("autopilot", signal.SIGINT)
    assert nodes.exit_status("autopilot") == 0
    assert "Saved the refined map" in nodes.output("autopilot").splitlines()[-1]
    assert_shows_first_room(load_map(nodes.folder / "my map.yaml"))
    assert (nodes.folder / "my map.1.yaml").read_text() == OLDER


@native_only
def test_the_map_is_saved_each_minute(rig):
    mapper, file = Autopilot(load_map("arena"), slam=True).mapper, rig.folder / "arena.yaml"
    saver = rig.on_its_thread(MapSaver, SimpleNamespace(node=rig.node), mapper, str(file))
    for now in (0, 59, 61, 120, 122):
        saver.update(now)
        if now in (61, 122):
            rig.wait(file.exists)
            file.unlink()
    saver.update(180)
    saver.close()
    assert not file.exists()
