"""Parameter files as people have them, and the two that we ship."""

from pathlib import Path

import pytest

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.interop.parameter_file import check, from_arguments, from_file
from bugbot_astar.interop.settings import DECLARED, build, topic_names

CONFIG = Path(__file__).parents[2] / "config"


def read(tmp_path, text, namespace=""):
    file = tmp_path / "mes réglages.yaml"
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return from_file(str(file), namespace)


def test_the_commented_file_holds_the_defaults_and_names_no_robot():
    found = from_file(str(CONFIG / "bugbot.yaml"))
    defaults = {name: DECLARED[name].default for name in found}
    assert found == {name: -1 if value is None else value for name, value in defaults.items()}
    assert not found.keys() & {"robot", "robot_radius", "motion_model"}


def test_the_turtlebot_file_is_valid():
    found = from_file(str(CONFIG / "turtlebot3.yaml"))
    assert {name: DECLARED[name].checked(value) for name, value in found.items()} == found
    assert (found["motion_model"], found["allow_unknown"]) == ("diff", True)


def test_our_sections_are_merged_and_others_passed_over(tmp_path):
    text = """
planner_node: {ros__parameters: {weight: 2, tolerance: 5e-2}}
/**: {ros__parameters: {weight: 3, start: [1, 0.5, 90]}}
/**/bridge_node: {ros__parameters: {max_linear_vel: 0.1}}
red: {driver_node: {ros__parameters: {seed: 1}}}
/blue/driver_node: {ros__parameters: {seed: 2}}
amcl: {ros__parameters: {max_beams: 60}}
"""
    common = {"weight": 2, "tolerance": 0.05, "start": "[1, 0.5, 90]", "max_linear_vel": 0.1}
    assert read(tmp_path, text) == common
    assert read(tmp_path, text, "red") == {**common, "seed": 1}
    assert read(tmp_path, text, "/blue") == {**common, "seed": 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**: {ros__parameters: {robot_raduis: 0.3}}", "did you mean 'robot_radius'"),
        ("planer_node: {ros__parameters: {weight: 2}}", "did you mean 'planner_node'"),
        ("/**: {ros_parameters: {weight: 2}}", "did you mean 'ros__parameters'"),
        ("weight: 2", "must be indented under"),
        ("amcl: {ros__parameters: {max_beams: 60}}", "Nothing in it is for these nodes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        read(tmp_path, text)


def test_arguments_take_their_settings_types():
    arguments = {"weight": "2", "map": "007", "use_sim_time": "True", "start": "", "rviz": "false"}
    assert from_arguments(arguments) == {"weight": 2.0, "map": "007", "use_sim_time": True}


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"heuristic": "best"}, "one of auto"),
        ({"footprint": "[[0, 0], [1, 1], [1, 0], [0, 1]]"}, "footprint"),
        ({"controller_frequency": 5, "command_timeout": 0.1}, "command_timeout"),
    ],
)
def test_a_bad_value_is_found_before_any_node_starts(parameters, words):
    with pytest.raises(ValueError, match=words):
        check(parameters)


def test_lists_reach_the_nodes_as_text_that_they_can_read(tmp_path):
    text = "/**: {ros__parameters: {scan_topic: [a, b], footprint: [[1, 0], [0, 0.5], [0, -0.5]]}}"
    settings = build(AutopilotSettings, read(tmp_path, text))
    assert topic_names(settings.scan_topic) == ["a", "b"]
    assert set(settings.footprint) == {(1, 0), (0, 0.5), (0, -0.5)}
