"""Your own set-up. With no `map` it listens for one, and with no `robot` it only plans.

Any setting may also be given as an argument, such as robot_radius:=0.22.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.logging import launch_config
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from bugbot_astar.interop import parameter_file
from bugbot_astar.interop.settings import NO_MAP
from bugbot_astar.maps.loading import load_map
from bugbot_astar.ros.launching import rviz_view
from bugbot_astar.ros.launching.lifetime import ENDS_WITH_PARENT
from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "bugbot_astar"
CONFIG = Path(get_package_share_directory(PACKAGE)) / "config"
BAD_INPUT = 2
ENDING_TIME, SAVING_TIME = 5, 120
"""Seconds that a node may take after Ctrl-C: launch's default, and enough to refine a large map."""
ARGUMENTS = {
    "map": ("", "A map file, arena, or none. Without it, the planner listens on map_topic."),
    "robot": ("", "simulated, library or cmd_vel. Without it, nothing is driven."),
    "start": ("", "Where the robot stands: 'X Y DEGREES'."),
    "slam": ("", "true builds the map while the robot drives, or extends the one given."),
    "save_map": ("", "With slam, a .yaml file to save the map to each minute, and on exit."),
    "map_topic": ("", "map, unless /map is to share one map between namespaces."),
    "params_file": ("", "Our parameter file or Nav2's, or one in this package's config folder."),
    "heuristic": ("", "auto, octile, euclidean, manhattan, chebyshev, zero or landmarks."),
    "weight": ("", "w in f = g + w·h."),
    "rviz": ("false", "Start RViz."),
    "web": ("", "true serves the live page, and prints its address."),
    "namespace": ("", "For every node and topic."),
    "remap_tf": ("true", "Move /tf into the namespace, as Nav2 does. false suits prefixed frames."),
    "use_sim_time": ("", "true takes the time from /clock."),
}


def nodes(context: LaunchContext) -> list[Action]:
    arguments = context.launch_configurations
    parameters, notes = read_parameters(arguments)
    remappings = [("map", arguments["map_topic"] or "map")]
    if is_true(arguments["remap_tf"]):
        remappings += [("/tf", "tf"), ("/tf_static", "tf_static")]
    prefix = [" ".join([*ENDS_WITH_PARENT, ""]), LaunchConfiguration("launch-prefix", default="")]
    common = {"namespace": arguments["namespace"], "remappings": remappings, "prefix": prefix}

    has_map = parameters.get("map", NO_MAP) != NO_MAP
    if has_map:
        parameters.setdefault("world", parameters["map"])
    programs = ["autopilot", "driver_node"] if "robot" in parameters else ["planner_node"]
    patience = SAVING_TIME if parameters.get("save_map") else ENDING_TIME
    started = [
        Node(
            package=PACKAGE,
            executable=program,
            exec_name=program,  # for the log, which would otherwise show the prefix
            arguments=["--with-map-node"] if has_map and program != "driver_node" else [],
            parameters=[parameters],
            additional_env={"OPENBLAS_NUM_THREADS": "1"},  # its idle threads spin
            output="screen",
            sigterm_timeout=LaunchConfiguration("sigterm_timeout", default=patience),
            on_exit=end_on_bad_input,
            **common,
        )
        for program in programs
    ]
    if is_true(arguments["rviz"]):
        require_rviz()
        view = ["-d", rviz_config(parameters), "-f", parameters.get("frame_id", "map")]
        clock = [{"use_sim_time": parameters["use_sim_time"]}]
        started.append(
            Node(
                package="rviz2",
                executable="rviz2",
                exec_name="rviz2",
                arguments=view,
                parameters=clock,
                **common,
            )
        )
    return [*(LogInfo(msg=note) for note in notes), *started]


def read_parameters(arguments: dict[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The nodes' parameters, and notes for the user. Bad ones raise a ValueError."""
    others = (name for name in arguments if name not in ARGUMENTS)
    notes = parameter_file.review_arguments(others, is_included())
    parameters: dict[str, Any] = {"use_sim_time": False}
    if file := arguments["params_file"]:
        is_ours = not Path(file).exists() and (CONFIG / file).exists()
        file = str(CONFIG / file) if is_ours else file
        parameters |= parameter_file.from_file(file, arguments["namespace"], notes.append)
    if parameters.get("robot") == "cmd_vel":  # for a rehearsal with robot:=simulated
        parameters.setdefault("simulated_robot", "lidar_base")
    parameters = parameter_file.overridden(parameters, parameter_file.from_arguments(arguments))
    parameter_file.check(parameters)
    return parameters, notes


def require_rviz() -> None:
    """Raise a ValueError now, before any node has been started."""
    try:
        get_package_share_directory("rviz2")
    except PackageNotFoundError:
        raise ValueError("rviz2 is not installed; install it, or give rviz:=false.") from None


def rviz_config(parameters: dict[str, Any]) -> str:
    """The shipped view or, where the map is known, a copy that shows all of it."""
    config = CONFIG / "bugbot_astar.rviz"
    if (shown := parameters.get("map", NO_MAP)) == NO_MAP:
        if parameters.get("robot") != "simulated":
            return str(config)
        shown = parameters.get("world", "arena")
    copy = Path(launch_config.log_dir) / config.name
    copy.write_text(rviz_view.fitted(config, load_map(shown)), encoding="utf-8")
    return str(copy)


def is_included() -> bool:
    """Whether the user started some other package's launch file, which includes this one."""
    files = [Path(word).resolve() for word in sys.argv if word.endswith(".launch.py")]
    return PACKAGE not in sys.argv and not any(PACKAGE in file.parts[-3:] for file in files)


def is_true(text: str) -> bool:
    return parameter_file.typed(text) == 1  # true, True or 1


def end_on_bad_input(event: Any, _: LaunchContext) -> Shutdown | None:
    """So that the node's one sentence is the last thing on the screen."""
    return Shutdown(reason="bad input") if event.returncode == BAD_INPUT else None


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
