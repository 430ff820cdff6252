"""`plan`, and the handling of flags and mistakes that every command shares."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from map_files import pgm, write_nav2_map
from PIL import Image

import bugbot_astar
from bugbot_astar import Planner, PlannerSettings, load_map

ENDS = (0.325, 0.325), (1.725, 1.725)
DOOR = "size: [2, 1]\nresolution: 0.02\nwalls: [[0.96, 0, 0.08, 0.36], [0.96, 0.64, 0.08, 1]]"


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--heuristic manhattan --weight 2", {"heuristic": "manhattan", "weight": 2}),
        ("--robot_radius=1e-1 --connectivity four", {"robot_radius": 0.1, "connectivity": "four"}),
        ("--no-smooth-path", {"smooth_path": False}),
        ("--smooth-path False --cut-corners true", {"smooth_path": False, "cut_corners": True}),
        ("--cost-travel-multiplier 0", {"cost_travel_multiplier": 0}),
    ],
)
def test_the_command_gives_the_library_s_answer(cli, flags, settings):
    plan = Planner(load_map("arena"), PlannerSettings(**settings)).plan(*ENDS)
    names = ("length", "cost", "bound", "expanded", "reexpanded", "goal_offset", "goal_index")
    expected = {name: getattr(plan, name) for name in names} | {"points": plan.points.tolist()}
    result = cli(f"plan arena --json {flags}")
    assert (result.status, result.json, result.err) == (0, expected, "")


def test_the_lesson_brings_its_settings_and_flags_override_them(cli):
    assert cli("plan lesson --json").json["cost"] == pytest.approx(3.3142, abs=1e-4)
    assert cli("plan lesson --json --no-cut-corners").json["cost"] == pytest.approx(
        3.4314, abs=1e-4
    )


def test_a_drawing_is_a_map(cli):
    drawing = Image.new("RGBA", (200, 200))
    drawing.paste("yellow", (99, 50, 100, 200))  # from the bottom edge up to y = 1.5 m
    drawing.save("drawing.png")
    points = cli("plan drawing.png --size 2 2 --json --goal 1.8 0.2").json["points"]
    assert (points[0], points[-1]) == ([0.2, 0.2], [1.8, 0.2])
    assert 1.58 <= max(y for _, y in points) < 1.8


def test_the_trace_of_an_example_worked_by_hand(cli, tmp_path):
    (tmp_path / "small.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n")
    line = "plan small.map --start .5 .5 --goal 2.5 .5 --connectivity four --trace"
    steps = cli(line, "--json").json["trace"]
    assert [(step["cell"], step["parent"], step["open"]) for step in steps] == [
        ([0, 0], None, [[0, 1]]),
        ([0, 1], [0, 0], [[1, 1]]),
        ([1, 1], [0, 1], [[2, 1]]),
        ([2, 1], [1, 1], [[2, 0]]),
        ([2, 0], [2, 1], []),
    ]
    figures = [step[name] for step in steps for name in "ghf"]
    assert figures == pytest.approx([0, 2, 2, 1, 3, 4, 2, 2, 4, 3, 1, 4, 4, 0, 4])
    assert "3 expand (1, 1) 2.00 2.00 4.00 (0, 1)" in " ".join(cli(line).out.split())


@pytest.mark.parametrize(
    "flags", ["lesson", "lesson --algorithm breadth_first", "arena --goal 0.4 0.7 --weight 2"]
)
def test_each_step_of_a_trace_takes_the_head_of_the_open_list(cli, flags):
    result = cli(f"plan {flags} --trace --json").json
    steps = result["trace"]
    assert len(steps) == result["expanded"] + result["reexpanded"]
    assert [step["cell"] for step in steps[1:]] == [step["open"][0] for step in steps[:-1]]
    assert steps[-1]["g"] == pytest.approx(result["cost"], rel=1e-5)


def test_a_footprint_turns_to_pass_a_door_that_its_circle_cannot(cli, tmp_path):
    (tmp_path / "door.yaml").write_text(DOOR)
    line = "plan --start 0.5 0.5 90 --goal 1.5 0.5 -90 door.yaml --json"
    assert cli(line, "--robot-radius", 0.22).json["reason"] == "NO_VALID_PATH"
    plan = cli(line, "--footprint", "[[.2, .08], [-.2, .08], [-.2, -.08], [.2, -.08]]").json
    assert np.sin(plan["headings"])[[0, -1]] == pytest.approx([1, -1])
    in_the_door = np.interp(1.0, np.transpose(plan["points"])[0], plan["headings"])
    assert abs(np.sin(in_the_door)) < 0.5


def test_a_keep_out_zone_is_kept_out_of_and_named(cli, tmp_path):
    zone = {"resolution": 0.3, "origin": "[0.0, 0.7, 0.0]"}  # one black pixel, by the left edge
    write_nav2_map(tmp_path, pgm([[0]]), **zone)
    line = "plan arena --keepout-mask map.yaml --json --start 0.15 0.3"
    points = cli(line, "--goal", 0.15, 1.4).json["points"]
    assert max(x for x, _ in points) >= 0.38
    assert "keep-out zone" in cli(line, "--goal", 0.15, 0.85).json["message"]


def test_no_bound_is_null(cli):
    assert cli("plan lesson --json --algorithm greedy").json["bound"] is None


def test_the_cheapest_of_several_goals_is_named(cli):
    line = "plan arena --goal 0.95 0.3 --goal 0.3 1.5 --goal 9 9"
    assert cli(line, "--json").json["goal_index"] == 1  # the first is nearer, but behind a wall
    assert "goal 2 of 3" in cli(line).out


@pytest.mark.parametrize("command", ["plan", "compare", "drive"])
def test_a_moved_goal_is_reported(cli, command):
    assert "moved by 0.055 m" in cli(f"{command} arena --goal 0.67 0.5").out


def test_negative_coordinates_in_any_spelling(cli, tmp_path):
    write_nav2_map(tmp_path, pgm([[254] * 40] * 40), origin="[-2, -2, 0]")
    points = cli("plan map.yaml --json --start -1. -.5 --goal -5e-1 -1.5E0").json["points"]
    assert points == [[-1, -0.5], [-0.5, -1.5]]


@pytest.mark.parametrize("command", ["plan", "compare", "drive"])
@pytest.mark.parametrize(
    ("flags", "status", "reason"),
    [
        ("--goal 0.74 0.5", 1, "GOAL_OCCUPIED"),
        ("--start -1 0", 1, "START_OUTSIDE_MAP"),
        ("--robot-radius 0.25", 1, "NO_VALID_PATH"),
        ("--goal nan 1", 2, "INVALID_GOAL"),
        ("--start 1 -inf", 2, "NO_POSE"),
        ("--weight 0", 2, "BAD_INPUT"),
    ],
)
def test_a_failure_has_a_reason_and_a_status(cli, command, flags, status, reason):
    result = cli(f"{command} arena --json {flags}")
    assert (result.status, result.json["reason"]) == (status, reason)
    assert result.json["message"] in result.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "plan|compare|audit|drive"),
        ("fly arena", "invalid choice"),
        ("plan", "MAP"),
        ("plan [red]gone.yaml", "no map file '[red]gone.yaml'"),
        ("plan arena --heuristic best", "one of auto, octile"),
        ("plan arena --goal 1,5 1", "'1,5' is not a number"),
        ("plan arena --robot 0.1", "--robot 0.1; see 'bugbot-astar plan --help'"),
        ("plan arena --picture path.txt", "must end in"),
        ("plan arena --picture gone/path.png", "no folder 'gone'"),
        ("drive lesson", "use 'arena'"),
        ("drive --goal 1", "X Y DEG"),
        ("drive --runs 0", "at least 1"),
        ("drive --robot library --runs 2", "only for the simulated"),
        ("drive --robot cmd_vel", "needs ROS"),
    ],
)
def test_bad_input_gets_one_line(cli, line, words):
    result = cli(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


def test_a_map_file_s_problems_are_one_line_each_and_stay_text(cli, tmp_path):
    write_nav2_map(tmp_path, pgm([[254]]), author="me").rename("\x1b[2J.yaml")
    warning, error = cli("plan \x1b[2J.yaml").err.splitlines()
    assert "author" in warning
    assert "--start X Y and --goal X Y" in error
    Path("\x1b[2J.yaml").write_text("")
    assert cli("plan \x1b[2J.yaml").err.startswith(r"\x1b[2J.yaml: ")


@pytest.mark.parametrize("command", ["plan", "compare", "drive"])
def test_help_lists_every_setting(cli, capsys, command):
    with pytest.raises(SystemExit):
        cli(f"{command} --help")
    text = capsys.readouterr().out
    assert all("--" + each.name.replace("_", "-") in text for each in PlannerSettings.describe())


def test_a_plain_plan_loads_no_library_that_it_does_not_need():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bugbot_astar", "plan", "lesson", "--json"],
        env=os.environ | {"PYTHONPATH": str(Path(bugbot_astar.__file__).parents[1])},
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"PIL", "yaml", "rich", "matplotlib", "bugbot_astar.control"}
