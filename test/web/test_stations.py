"""The simulated robot behind the page, as its map is edited and taken away."""

import numpy as np
import pytest
from page_client import fetch

from bugbot_astar import load_map

ROOM = "size: [1.2, 0.8]\nresolution: 0.02\nstart: [0.21, 0.41, 0]\ngoal: [1.01, 0.41]"


@pytest.fixture
def page(serve, connect, tmp_path):
    (tmp_path / "room.yaml").write_text(ROOM)
    page = connect(address := serve(tmp_path / "room.yaml"))
    page.address = address
    return page


def test_a_trip_follows_a_wall_and_a_goal_that_change_on_the_way(page):
    page.send("drive")
    page.until("robot", lambda robot: robot["path"])
    page.send("paint", gesture=0, brush="wall", width=2, fromX=0.61, fromY=0, x=0.61, y=0.45)
    page.send("goal", gesture=1, x=1.01, y=0.21)
    page.send("speed", times=16)
    robot = page.until_status("ARRIVED")
    assert robot["truth"][:2] == pytest.approx([1.01, 0.21], abs=0.05)
    assert np.max(robot["truthTrail"], axis=0)[1] > 0.52
    assert not robot["touches"]


def test_exploring_grows_a_map_that_can_be_downloaded_until_a_reset(page, tmp_path):
    page.send("speed", times=16)
    page.send("explore")
    page.until("robot_map", lambda news: news["isMapping"])
    page.until_status("ARRIVED")
    (tmp_path / "own.yaml").write_bytes(fetch(page.address, "/robot_map.yaml")[2])
    grid = load_map(tmp_path / "own.yaml")
    assert np.count_nonzero(grid.cells == 0) * grid.resolution**2 == pytest.approx(0.96, rel=0.2)
    assert grid.cells[grid.world_to_cell(1.0, 0.4)] == 0
    page.send("reset")
    assert page.until("robot_map", lambda news: not news["isMapping"])["floor"]["size"] == [60, 40]
