"""`replay` and `map`, on a recording whose truth is known."""

import numpy as np
import pytest
from bag_files import CORNERS, room, true_pose, write_bag
from PIL import Image

from bugbot_astar import load_map


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "bag")


def save(cells, folder):
    Image.fromarray(np.where(cells[::-1], 0, 254).astype(np.uint8)).save(folder / "room.pgm")
    (folder / "room.yaml").write_text(
        "{image: room.pgm, resolution: 0.05, origin: [-0.525, -0.525, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.196}"
    )


def test_replay_finds_the_robot_and_draws_it(cli, bag, tmp_path):
    save(room().cells, tmp_path)
    done = cli("replay", bag, "room.yaml", "--json", "--picture", "replay.png")
    assert done.status == 0
    assert done.json["lost_at"] == []
    assert done.json["pose"] == pytest.approx(true_pose(5.9), abs=0.04)
    assert Image.open(tmp_path / "replay.png").width > 600


def test_replay_on_another_map_says_so(cli, bag, tmp_path):
    save(np.pad(np.zeros((30, 30)), 2, constant_values=100), tmp_path)
    done = cli("replay", bag, "room.yaml")
    assert done.status == 1
    assert "never found" in done.out
    assert "NO_POSE" in done.err
    assert "x = 0.100 m, y = -0.050 m, facing 90 degrees" in done.out


def test_map_draws_the_room_and_keeps_an_older_map(cli, bag, tmp_path):
    save(room().cells, tmp_path)
    done = cli("map --save room.yaml --start 1.5 1 0 --json --picture map.png", bag)
    assert done.status == 0
    assert done.json["track"][-1][1:] == pytest.approx(
        true_pose(done.json["track"][-1][0]), abs=0.03
    )
    made = load_map(tmp_path / "room.yaml")
    walls = made.points_to_world(np.argwhere(made.cells == 100)[:, ::-1] + 0.5) @ (1, 1j)
    outline = np.linspace(CORNERS, np.roll(CORNERS, 1), 300).ravel()
    assert np.percentile(abs(walls[:, None] - outline).min(axis=1), 98) < 0.07
    assert done.json["area"] == pytest.approx(20.3, rel=0.1)
    assert (load_map(tmp_path / "room.1.yaml").cells == room().cells).all()
    assert Image.open(tmp_path / "map.png").width > 600
