"""Reads and checks the nodes' parameters for the launch, which runs this as a program.

The launch lives as long as the nodes do, and would otherwise hold NumPy and this package all the
while. The arguments of `prepare` come as JSON, and so goes its result.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from bugbot_astar.interop import parameter_file
from bugbot_astar.interop.settings import NO_MAP, topic_names
from bugbot_astar.maps.loading import load_map
from bugbot_astar.ros.launching import rviz_view


def prepare(
    arguments: dict[str, str], own: list[str], is_included: bool, config: str, logs: str
) -> dict[str, Any]:
    """What to launch. `own` are the launch file's own arguments. Bad ones raise a ValueError."""
    others = (name for name in arguments if name not in own)
    notes = parameter_file.review_arguments(others, is_included)
    parameters: dict[str, Any] = {"use_sim_time": False}
    if file := arguments["params_file"]:
        is_ours = not Path(file).exists() and Path(config, file).exists()
        file = str(Path(config, file)) if is_ours else file
        parameters |= parameter_file.from_file(file, arguments["namespace"], notes.append)
    if parameters.get("robot") == "cmd_vel":  # for a rehearsal with robot:=simulated
        parameters.setdefault("simulated_robot", "lidar_base")
    parameters = parameter_file.overridden(parameters, parameter_file.from_arguments(arguments))
    parameter_file.check(parameters)
    first, *rest = topic_names(parameters.get("scan_topic", "")) or [""]
    if rest and parameters.get("robot") == "simulated":
        parameters["scan_topic"] = first
        notes.append(f"The simulated robot has one sensor, on {first!r}, so it needs no other.")
    if has_map := parameters.get("map", NO_MAP) != NO_MAP:
        parameters.setdefault("world", parameters["map"])
    view = Path(config, "bugbot_astar.rviz")
    return {
        "parameters": parameters,
        "notes": notes,
        "has_map": has_map,
        "remaps_tf": _is_true(arguments["remap_tf"]),
        "view": _is_true(arguments["rviz"]) and str(_fitted(view, parameters, Path(logs))),
    }


def _fitted(view: Path, parameters: dict[str, Any], folder: Path) -> Path:
    """RViz's shipped view or, where the map is known, a copy in `folder` that shows all of it."""
    if (shown := parameters.get("map", NO_MAP)) == NO_MAP:
        if parameters.get("robot") != "simulated":
            return view
        shown = parameters.get("world", "arena")
    (copy := folder / view.name).write_text(rviz_view.fitted(view, load_map(shown)), "utf-8")
    return copy


def _is_true(text: str) -> bool:
    return parameter_file.typed(text) == 1  # true, True or 1


if __name__ == "__main__":
    try:
        print(json.dumps(prepare(**json.load(sys.stdin))))
    except ValueError as error:
        print(json.dumps({"mistake": str(error)}))
