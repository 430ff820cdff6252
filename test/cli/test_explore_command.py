"""`explore`, with the simulated robot and with a stand-in for the real one."""

import sys

import fake_bugbot
import numpy as np
import pytest
from PIL import Image

from bugbot_astar import load_map
from bugbot_astar.cli import explore

FLAT = "{size: [4, 2.5], resolution: 0.05, walls: [[2, 0, 0.1, 1.5]], start: [1, 1]}"
BASE = "--simulated-robot lidar_base --robot-radius 0.15 --max-linear-vel 0.6"


def test_it_saves_the_map_and_shows_it_growing(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("bugbot_astar.views.pictures.trip_animation.GIF_FRAMES", 4)
    monkeypatch.setattr(explore, "PROGRESS_PERIOD", 2.0)
    (tmp_path / "flat.yaml").write_text(FLAT)
    done = cli(f"explore flat.yaml {BASE} --save made.yaml --json --picture made.gif")
    assert (done.status, done.json["contacts"], done.json["given_up"]) == (0, 0, 0)
    assert "m² mapped" in done.err
    free = np.count_nonzero(load_map(tmp_path / "made.yaml").cells == 0) * 0.05**2
    assert free == pytest.approx(done.json["area"]) == pytest.approx(9.5, abs=0.5)
    whites = []
    with Image.open(tmp_path / "made.gif") as gif:
        for frame in (0, gif.n_frames - 1):
            gif.seek(frame)
            whites.append((np.asarray(gif.convert("L")) > 240).mean())
    assert whites[1] > whites[0] + 0.15


def test_ctrl_c_stops_a_real_robot_and_saves_the_map_so_far(cli, tmp_path, monkeypatch):
    robot = fake_bugbot.FakeBugBot(wall=40, log=tmp_path / "log")
    monkeypatch.setitem(sys.modules, "bugbot", robot)
    show = explore.ControlLoop._step

    def step(loop):
        if loop.pilot.mapper.drawn:
            raise KeyboardInterrupt
        show(loop)

    monkeypatch.setattr(explore.ControlLoop, "_step", step)
    done = cli("explore --robot library --explore-bounds walls --save mat.yaml --json")
    assert (done.status, done.json["reason"]) == (1, "CANCELLED")
    assert fake_bugbot.read_log(tmp_path / "log")[-1]["call"] == "stop"
    made = load_map(tmp_path / "mat.yaml")
    walls = made.points_to_world(np.argwhere(made.cells == 100)[:, ::-1] + 0.5)
    assert np.median(walls[:, 0]) == pytest.approx(0.42, abs=0.06)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--robot library", "explore_bounds"),
        ("--robot library --explore-bounds 0,0,2,2", "not wholly inside"),
        ("arena --robot library --explore-bounds walls", "leave out WORLD"),
        ("--robot cmd_vel", "slam:=true"),
        ("--start 0.72 0.5", "does not fit"),
        ("--start 1", "X Y"),
        ("--save nowhere/map.yaml", "no folder"),
        ("--save map.pgm", ".yaml"),
    ],
)
def test_bad_input_is_explained_before_any_robot_moves(cli, tmp_path, flags, words):
    done = cli(f"explore --save map.yaml {flags}")
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert words in done.err
