"""`drive`: the simulated robot, many of them, and a stand-in for the real one."""

import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import fake_bugbot
import numpy as np
import pytest
from PIL import Image

import bugbot_astar
from bugbot_astar.cli.trip_reports import RunStatistics

SHORT = "--goal 0.325 0.8"
RIM = {"wall": 165, "left_wall": 30}
"""Centimetres from the arena's start to two sides of its rim. One would not fix a pose sideways."""
CORRIDOR = "size: [1.5, 0.4]\nresolution: 0.01\nstart: [0.2, 0.2]\ngoal: [1.3, 0.2]\n"


def test_the_arena(cli):
    result = cli("drive arena --json")
    assert (result.status, result.json["reason"], result.json["contacts"]) == (0, "ARRIVED", 0)
    assert math.dist(result.json["trail"][-1], (1.725, 1.725)) <= 0.03


def test_headings_are_degrees(cli):
    ahead, turned = (
        cli(f"drive --json --localization off --no-drift --start 0.325 0.325 90 {SHORT} {deg}")
        for deg in (90, -90)
    )
    assert turned.json["final_yaw_error"] <= 0.1
    assert turned.json["duration"] > ahead.json["duration"] + 1


@pytest.mark.parametrize("line", ["drive blocked.yaml", "drive clear.yaml --world blocked.yaml"])
def test_not_arriving_is_status_1(cli, tmp_path, line):
    (tmp_path / "clear.yaml").write_text(CORRIDOR)
    (tmp_path / "blocked.yaml").write_text(CORRIDOR + "unmapped: [[0.7, 0, 0.1, 0.4]]")
    result = cli(line, "--json")
    assert (result.status, result.json["arrived"], result.json["contacts"]) == (1, False, 0)
    assert result.json["reason"] in result.err
    many = cli(line, "--json", "--runs", 2, "--seed", 7)
    assert (many.status, [each["seed"] for each in many.json["failures"]]) == (1, [7, 8])


@pytest.mark.parametrize("name", ["refused.png", "refused.html"])
def test_a_goal_that_is_refused_before_the_robot_moves_is_still_drawn(cli, name):
    result = cli("drive --json --goal 0.74 0.5 --picture", name)
    assert (result.status, result.json["reason"]) == (1, "GOAL_OCCUPIED")
    assert Path(name).stat().st_size > 5000


def test_runs_are_the_single_drives_of_their_seeds(cli):
    errors = sorted(cli(f"drive --json {SHORT} --seed {n}").json["final_error"] for n in (4, 5, 6))
    result = cli(f"drive --json {SHORT} --seed 4 --runs 3")
    assert (result.status, result.json["runs"], result.json["arrived"]) == (0, 3, 3)
    spread = result.json["final_error"]
    assert [spread["min"], spread["median"], spread["max"]] == pytest.approx(errors)
    assert errors[0] < errors[2]


def test_ctrl_c_keeps_the_runs_that_finished_and_ends_the_workers(cli, monkeypatch):
    def add(self, seed, trip, real=RunStatistics.add):
        if seed == 2:
            signal.raise_signal(signal.SIGINT)
        real(self, seed, trip)

    monkeypatch.setattr(RunStatistics, "add", add)
    result = cli(f"drive --json {SHORT} --runs 5000")
    assert (result.status, result.json["runs"]) == (1, 2)
    assert "2 of 5,000" in result.err
    assert not multiprocessing.active_children()


def test_it_says_which_of_several_goals_is_the_cheapest(cli):
    line = "drive --start 0.5 0.3 --goal 1 0.3 --goal 0.5 0.9"  # The nearer is behind a wall.
    assert "goal 2 of 2, at (0.5, 0.9)" in cli(line).out
    assert cli(line, "--json").json["goal_index"] == 1


@pytest.mark.parametrize(("flags", "stops"), [("--through", False), ("--visit", True)])
def test_waypoints_are_passed_or_stopped_at(cli, flags, stops):
    result = cli(f"drive --json {flags} 0.325 0.7 --goal 0.325 1.1")
    trail = np.array(result.json["trail"])
    near = np.hypot(*(trail - (0.325, 0.7)).T) < 0.03
    assert (result.status, near.any(), near.sum() > 14) == (0, True, stops)
    assert math.dist(trail[-1], (0.325, 1.1)) < 0.03


def test_a_patrol_ends_at_its_last_stop_and_names_those_that_it_missed(cli):
    result = cli("drive --json --visit 0.74 0.5 --visit 0.325 0.7 arena")
    (missed,) = result.json["missed"]
    assert (result.status, missed["index"], missed["reason"]) == (1, 0, "GOAL_OCCUPIED")
    assert math.dist(result.json["trail"][-1], (0.325, 0.7)) < 0.03


def test_it_goes_round_a_keep_out_zone_and_slowly_through_a_speed_zone(cli, tmp_path):
    mat = "size: [2, 1]\nresolution: 0.02\n"
    (tmp_path / "mat.yaml").write_text(mat)
    (tmp_path / "out.yaml").write_text(mat + "walls: [[0.5, 0, 0.2, 0.5]]")
    Image.new("L", (1, 1), 128).save(tmp_path / "half.png")
    (tmp_path / "slow.yaml").write_text(
        "{image: half.png, mode: scale, resolution: 1, origin: [1.2, 0, 0], negate: 0, "
        "free_thresh: 0, occupied_thresh: 1}"
    )
    result = cli(
        "drive mat.yaml --start 0.2 0.3 --goal 1.8 0.3 --simulated-robot lidar_base --json "
        "--max-linear-vel 0.4 --keepout-mask out.yaml --speed-mask slow.yaml --picture zones.svg"
    )
    trail = np.array(result.json["trail"])
    speeds, x = 20 * np.hypot(*np.diff(trail, axis=0).T), trail[1:, 0]
    assert result.status == 0
    assert trail[abs(trail[:, 0] - 0.6) < 0.1, 1].min() > 0.56
    assert speeds[x > 1.25].max() < 0.21 < 0.3 < speeds[x < 1.2].max()
    assert all(words in Path("zones.svg").read_text() for words in ("keep out", "speed limit"))


def test_a_long_base_with_a_lidar_finds_its_way_among_people_with_no_map(cli, tmp_path):
    (tmp_path / "room.yaml").write_text("size: [8, 5]\nresolution: 0.05\nwalls: [[4, 0, 0.2, 3]]")
    result = cli(
        "drive none --world room.yaml --start 1 1 --goal 7 1 --simulated-robot lidar_base --json "
        "--motion-model diff --max-linear-vel 0.6 --people 1 --no-drift --footprint",
        "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]",
    )
    assert (result.status, result.json["contacts"]) == (0, 0)
    assert math.dist(result.json["trail"][-1], (7, 1)) <= 0.1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--runs 0", "at least 1"),
        ("--runs 99999999999999999999", "at most 100,000"),
        ("--runs 2 --picture runs.gif", "one trip"),
        ("--through 1", "X Y DEG"),
        ("--visit 1 nan", "finite"),
        ("--visit 1 1 --through 1 1.5", "not allowed with"),
        ("--footprint [[0,0],[1,1]]", "footprint"),
        ("--robot cmd_vel", "lidar_base"),
        ("--controller-frequency 5 --command-timeout 0.1", "command_timeout"),
        ("none --robot library", "--goal"),
        ("lesson", "arena"),
    ],
)
def test_bad_input_is_explained(cli, flags, words):
    result = cli(f"drive {flags}")
    assert result.status == 2
    assert words in result.err


def heed_signals():
    """A process inherits the signals that `nohup` or a background job ignores."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def real_drive(log, flags, stdin=subprocess.DEVNULL):
    """The command as a process of its own, with the stand-in for the makers' library."""
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "bugbot_astar",
            "drive",
            "--json",
            "--robot=library",
            *flags.split(),
        ],
        cwd=Path(bugbot_astar.__file__).parents[1],
        env=os.environ | fake_bugbot.environment(log=log, **RIM),
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_signals,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_real_robot_does_not_move_on_a_start_that_nobody_confirmed(tmp_path):
    with real_drive(tmp_path / "log", "") as process:
        assert "--start 0.325 0.325 90" in process.communicate(timeout=60)[1]
    assert (process.returncode, fake_bugbot.read_log(tmp_path / "log")) == (2, [])


def test_in_a_terminal_a_real_robot_waits_to_be_placed_and_then_arrives(tmp_path):
    keyboard, terminal = os.openpty()
    with real_drive(tmp_path / "log", SHORT, terminal) as process:
        assert "press Enter" in process.stderr.readline()
        assert fake_bugbot.read_log(tmp_path / "log") == []
        os.write(keyboard, b"\n")
        result = json.loads(process.communicate(timeout=60)[0])
    os.close(keyboard)
    os.close(terminal)
    last = fake_bugbot.read_log(tmp_path / "log")[-1]
    assert (process.returncode, result["contacts"], last["call"]) == (0, None, "stop"), result
    assert math.dist((last["x"], last["y"]), (0.475, 0)) < 0.04


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_stops_a_real_robot(tmp_path, name):
    log, deadline = tmp_path / "log", time.monotonic() + 60
    with real_drive(log, "--start 0.325 0.325 90") as process:
        while sum(event["call"] == "drive" for event in fake_bugbot.read_log(log)) < 5:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["reason"]) == (1, "CANCELLED")
    assert "Traceback" not in err
    assert fake_bugbot.read_log(log)[-1]["call"] == "stop"
