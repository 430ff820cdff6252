"""One set of parameters for every node, from a file and the launch's arguments. It needs no ROS.

The launch must read the file itself, since what it says decides which nodes start.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from bugbot_astar.maps.yaml_file import read_yaml
from bugbot_astar.ros.settings import (
    DECLARED,
    NODE_SETTINGS,
    PARAMETER_NAMES,
    as_text,
    build,
    from_ros,
    misspelling,
)

SECTION = "ros__parameters"


def from_file(file: str, namespace: str = "") -> dict[str, Any]:
    """What a parameter file says to any of our nodes. A bad file raises a ValueError."""
    names = [f"/{namespace}/{node}".replace("//", "/") for node in NODE_SETTINGS]
    document, merged = read_yaml(file), {}
    try:
        ours = [
            (pattern, section)
            for pattern, section in _sections(document, "")
            if pattern[1:] in NODE_SETTINGS
            or any(fnmatchcase(name, pattern.replace("**/", "*")) for name in names)
        ]
        if not ours:
            raise ValueError(
                f"Nothing in it is for these nodes; begin with '/**:' and '{SECTION}:'."
            )
        for _, section in sorted(ours, key=lambda each: "*" not in each[0]):  # wildcards first
            for name, value in section.items():
                if mistake := misspelling(str(name)):
                    raise ValueError(mistake)
                merged[str(name)] = as_text(value) if isinstance(value, list) else value
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error
    return {name: value if _is_scalar(value) else str(value) for name, value in merged.items()}


def from_arguments(arguments: Mapping[str, str]) -> dict[str, Any]:
    """The launch arguments that are parameters, each as its setting's type."""
    return {
        name: text if name in DECLARED and DECLARED[name].kind is str else typed(text)
        for name, text in arguments.items()
        if text != "" and name in PARAMETER_NAMES
    }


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
