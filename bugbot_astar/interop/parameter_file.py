"""Reads a ROS parameter file and the launch's arguments into one set of parameters for all nodes.

The launch must read the file itself, since what it says decides which nodes start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from bugbot_astar.interop.nav2_parameters import Nav2File, is_nav2
from bugbot_astar.interop.settings import (
    DECLARED,
    NODE_SETTINGS,
    PARAMETER_NAMES,
    as_text,
    build,
    from_ros,
    misspelling,
)
from bugbot_astar.maps.fields import unknown_keys
from bugbot_astar.maps.yaml_file import read_yaml

SECTION = "ros__parameters"
NAV2_ARGUMENTS = {
    *("use_namespace", "use_localization", "use_keepout_zones", "use_speed_zones", "graph"),
    *("use_composition", "use_intra_process_comms", "container_name", "use_respawn", "log_level"),
}
"""The arguments of Nav2's bring-up, from Humble on, that mean nothing here."""


def from_file(
    file: str, namespace: str = "", report: Callable[[str], None] = print
) -> dict[str, Any]:
    """What a parameter file, ours or Nav2's, says to our nodes. A bad file raises a ValueError."""
    names = [f"/{namespace}/{node}".replace("//", "/") for node in NODE_SETTINGS]
    document, merged = read_yaml(file, allow_repeats=True), {}
    try:
        sections = list(_sections(document, ""))
        ours = [
            (pattern, section)
            for pattern, section in sections
            if pattern[1:] in NODE_SETTINGS
            or any(fnmatchcase(name, pattern.replace("**/", "*")) for name in names)
        ]
        nav2 = Nav2File(sections, namespace) if is_nav2(sections) else None
        if not ours and not (nav2 and nav2.settings):
            raise ValueError(
                f"Nothing in it is for these nodes; begin with '/**:' and '{SECTION}:'."
            )
        ours.sort(key=lambda each: "*" not in each[0])  # so that a node's own section wins
        for pattern, section in ours:
            if not nav2:
                unknown_keys(section, PARAMETER_NAMES)
            for name, value in section.items():
                if mistake := misspelling(str(name)):
                    if not (nav2 and pattern.endswith("*")):
                        raise ValueError(mistake)
                    report(mistake)  # it may be meant for Nav2's nodes
                else:
                    merged[str(name)] = as_text(value) if isinstance(value, list) else value
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error
    if nav2:
        report(nav2.report())
        merged = overridden(nav2.settings | {"simulated_robot": "lidar_base"}, merged)
    else:
        read_yaml(file)  # a repeated key is a mistake, though Nav2's files get away with it
    return {name: value if _is_scalar(value) else str(value) for name, value in merged.items()}


def overridden(parameters: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply `changes` to `parameters`. A radius among them also takes the place of a footprint."""
    replaced = {"footprint"} if "robot_radius" in changes else set()
    return {name: value for name, value in parameters.items() if name not in replaced} | {**changes}


def from_arguments(arguments: Mapping[str, str]) -> dict[str, Any]:
    """The launch arguments that are parameters, each as its setting's type."""
    return {
        name: text if name in DECLARED and DECLARED[name].kind is str else typed(text)
        for name, text in arguments.items()
        if text != "" and name in PARAMETER_NAMES
    }


def review_arguments(names: Iterable[str], is_included: bool) -> list[str]:
    """Notes on the launch arguments that are not the launch file's own, nor parameters.

    A misspelt one raises a ValueError, unless the launch `is_included` by one whose own it may be.
    """
    unknown = [name for name in names if name not in PARAMETER_NAMES and "-" not in name]
    mistakes = {name: misspelling(name) for name in unknown if name not in NAV2_ARGUMENTS}
    notes = list(filter(None, mistakes.values()))
    if notes and not is_included:
        raise ValueError(notes[0])
    if ignored := [name for name in unknown if name in NAV2_ARGUMENTS or not is_included]:
        notes.append(f"These arguments mean nothing here, and are ignored: {', '.join(ignored)}.")
    return notes


def check(parameters: Mapping[str, Any]) -> None:
    """Raise a ValueError for what any node would refuse, before one of them is started."""
    values = {name: from_ros(name, v) for name, v in parameters.items() if name in DECLARED}
    given = {name: value for name, value in values.items() if value is not None}
    for groups in NODE_SETTINGS.values():
        for group in groups:
            build(group, given)


def typed(text: str) -> bool | float | str:
    """A launch argument as the value that it looks like."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return float(text)
    except ValueError:
        return text


def _sections(tree: Mapping[Any, Any], path: str) -> Iterator[tuple[str, Mapping[Any, Any]]]:
    """Each block of parameters, with the node name or wildcard that it is for."""
    for key, branch in tree.items():
        name = str(key).strip("/")
        if name == SECTION and isinstance(branch, dict):
            yield path, branch
        elif isinstance(branch, dict):
            last = name.rpartition("/")[2]
            meant = get_close_matches(last, [SECTION, *NODE_SETTINGS], n=1, cutoff=0.88)
            if meant and meant != [last]:
                raise ValueError(f"Unknown key {last!r}; did you mean {meant[0]!r}?")
            yield from _sections(branch, f"{path}/{name}")
        elif name in PARAMETER_NAMES:
            raise ValueError(f"{name!r} must be indented under '{SECTION}:'.")


def _is_scalar(value: Any) -> bool:
    return isinstance(value, bool | int | float | str)
