"""Your own set-up. With no `map` it listens for one, and with no `robot` it only plans.

Any setting may also be given as an argument, such as robot_radius:=0.22.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.logging import launch_config
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from bugbot_astar import ros
from bugbot_astar.ros.launching.lifetime import ENDS_WITH_PARENT
from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "bugbot_astar"
CONFIG = Path(get_package_share_directory(PACKAGE)) / "config"
PROGRAMS = Path(ros.__file__).parent
BAD_INPUT = 2
FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
"""OpenBLAS's idle threads spin, and glibc would keep spare memory for each thread."""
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
    prepared = prepare(arguments)
    parameters, has_map = prepared["parameters"], prepared["has_map"]
    remappings = [("map", arguments["map_topic"] or "map")]
    if prepared["remaps_tf"]:
        remappings += [("/tf", "tf"), ("/tf_static", "tf_static")]
    prefix = [" ".join([*ENDS_WITH_PARENT, ""]), LaunchConfiguration("launch-prefix", default="")]
    common = {"namespace": arguments["namespace"], "remappings": remappings, "prefix": prefix}

    hosting = ["--with-map-node"] if has_map else []
    is_driven = "robot" in parameters
    programs = {"autopilot": hosting, "driver_node": []} if is_driven else {"planner_node": hosting}
    patience = SAVING_TIME if parameters.get("save_map") else ENDING_TIME
    started = [
        Node(
            executable=sys.executable,  # the scripts that setuptools writes cost 2 MB more
            exec_name=program,  # for the log, which would otherwise show the prefix
            arguments=[str(PROGRAMS / f"{program}.py"), *options],
            parameters=[parameters],
            additional_env=FRUGAL,
            output="screen",
            sigterm_timeout=LaunchConfiguration("sigterm_timeout", default=patience),
            on_exit=end_on_bad_input,
            **common,
        )
        for program, options in programs.items()
    ]
    if prepared["view"]:
        require_rviz()
        view = ["-d", prepared["view"], "-f", parameters.get("frame_id", "map")]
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
    return [*(LogInfo(msg=note) for note in prepared["notes"]), *started]


def prepare(arguments: dict[str, Any]) -> Any:
    """The nodes' parameters and notes for the user, by `launching.parameters`; or a ValueError."""
    request = {"arguments": arguments, "own": list(ARGUMENTS), "is_included": is_included()}
    request |= {"config": CONFIG, "logs": launch_config.log_dir}
    command = [sys.executable, str(PROGRAMS / "launching" / "parameters.py")]
    text = json.dumps(request, default=str)
    reply = subprocess.check_output(command, input=text, text=True, env=os.environ | FRUGAL)
    if "mistake" in (prepared := json.loads(reply)):
        raise ValueError(prepared["mistake"])
    return prepared


def require_rviz() -> None:
    """Raise a ValueError now, before any node has been started."""
    try:
        get_package_share_directory("rviz2")
    except PackageNotFoundError:
        raise ValueError("rviz2 is not installed; install it, or give rviz:=false.") from None


def is_included() -> bool:
    """Whether the user started some other package's launch file, which includes this one."""
    files = [Path(word).resolve() for word in sys.argv if word.endswith(".launch.py")]
    return PACKAGE not in sys.argv and not any(PACKAGE in file.parts[-3:] for file in files)


def end_on_bad_input(event: Any, _: LaunchContext) -> Shutdown | None:
    """So that the node's one sentence is the last thing on the screen."""
    return Shutdown(reason="bad input") if event.returncode == BAD_INPUT else None


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
