"""`plan`, and the handling of flags and mistakes that every command shares."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from map_files import pgm, write_nav2_map

import bugbot_astar
from bugbot_astar import Planner, PlannerSettings, load_map

ENDS = (0.325, 0.325), (1.725, 1.725)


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
    expected = vars(plan) | {"points": plan.points.tolist()}
    del expected["cells"], expected["grid"]
    result = cli(f"plan arena --json {flags}")
    assert (result.status, result.json, result.err) == (0, expected, "")


def test_the_lesson_brings_its_settings_and_flags_override_them(cli):
    assert cli("plan lesson --json").json["cost"] == pytest.approx(3.3142, abs=1e-4)
    assert cli("plan lesson --json --no-cut-corners").json["cost"] == pytest.approx(
        3.4314, abs=1e-4
    )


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
        ("", "plan|compare|drive"),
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
