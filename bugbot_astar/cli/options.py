"""The options that the commands share, and flags made from the settings' declarations."""

from __future__ import annotations

import argparse
import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bugbot_astar.cli.heuristic_file import read_heuristic
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import HEURISTICS, PlannerSettings
from bugbot_astar.search.heuristics import Heuristic
from bugbot_astar.settings import Setting, Settings
from bugbot_astar.status import Reason
from bugbot_astar.teaching.comparison import Comparison

Place = Sequence[float]

MAP_HELP = (
    "A Nav2 .yaml, an arena .yaml, a drawing, a Moving AI .map, or the built-in arena or lesson."
)
_NUMBER_OR_FLAG = re.compile(r"[-+]|([\d.,]+(e.?\d+)?|nan|inf)$", re.IGNORECASE)
_PLACE_FLAGS = ("--start", "--goal", "--through", "--visit")
STILL_PICTURES = (".png", ".jpg", ".svg", ".pdf")


def normalised(words: Sequence[str]) -> list[str]:
    """Rewrite a command line, as people type it, into the form that argparse needs."""
    result: list[str] = []
    for word in words:
        name, equals, value = word.partition("=")
        is_flag = word.startswith("--")
        if is_flag:  # --robot_radius, as the ROS parameter is spelt
            result.append(name.replace("_", "-"))
            if not equals:
                continue
            word = value
        if word.lower() in ("true", "false") and result and result[-1].startswith("--"):
            if word.lower() == "false":
                result[-1] = "--no-" + result[-1][2:]
        elif re.match(r"-([\d.]|inf$|nan$)", word):
            result.append(" " + word)  # argparse takes -1e-3 for a flag, unless it holds a space
        elif _follows_an_end(result) and not _NUMBER_OR_FLAG.match(word):
            result.insert(1, word)  # MAP, which argparse would take for a heading
        else:
            result.append(word)
    return result


def _follows_an_end(words: list[str]) -> bool:
    """Whether the words so far end in a place's flag and its two or three values."""
    flags = [place for place, word in enumerate(words) if word.startswith("--")]
    return bool(flags) and words[flags[-1]] in _PLACE_FLAGS and len(words) > flags[-1] + 2


def add_map(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Declare MAP, which may be left out if it has a default, and a drawing's --size."""
    parser.add_argument(
        "map", metavar="MAP", nargs="?" if default else None, default=default, help=MAP_HELP
    )
    add_size(parser)


def add_size(parser: argparse.ArgumentParser) -> None:
    """Declare a drawing's --size."""
    parser.add_argument(
        "--size",
        nargs=2,
        type=number,
        metavar=("WIDTH", "HEIGHT"),
        help="The metres that a drawing covers. White is floor, and any mark is a wall.",
    )


def read_world(arguments: argparse.Namespace) -> World:
    """The world that MAP and --size give."""
    return load_world(arguments.map, arguments.size)


def add_start(parser: argparse.ArgumentParser, help: str) -> None:
    """Declare --start X Y [DEG]."""
    parser.add_argument("--start", help=help, **PLACE)


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the map, the ends and the outputs of `plan` and `compare`."""
    add_map(parser)
    add_start(parser, "Metres, and a footprint's heading. The default is the map's own.")
    parser.add_argument(
        "--goal", action="append", help="Likewise. Repeat it for the cheapest of many.", **PLACE
    )
    add_heuristic(parser, HEURISTICS)
    add_outputs(parser, (*STILL_PICTURES, ".gif", ".html"))


def add_heuristic(
    parser: argparse.ArgumentParser, names: Sequence[str], required: bool = False
) -> None:
    """Declare --heuristic, which unlike the setting also takes a function in a file."""
    parser.add_argument(
        "--heuristic",
        dest="heuristics",
        action="append",
        required=required,
        metavar="NAME|FILE.py:NAME",
        help=f"One of {', '.join(names)}; or your own function of dx and dy, in metres.",
    )


def read_search_settings(
    arguments: argparse.Namespace, **defaults: Any
) -> tuple[PlannerSettings, list[Heuristic]]:
    """The planner's settings, with the last --heuristic; and every function that was given."""
    words = arguments.heuristics or []
    heuristics = {word: read_heuristic(word) for word in words}
    if words:
        defaults["heuristic"] = heuristics[words[-1]]
    functions = [heuristic for heuristic in heuristics.values() if callable(heuristic)]
    names = {each.name for each in PlannerSettings.describe()}
    given = {name: value for name, value in given_settings(arguments).items() if name in names}
    return PlannerSettings(**defaults | given), functions


def add_outputs(parser: argparse.ArgumentParser, suffixes: Sequence[str]) -> None:
    """Declare --json, and --picture for files with these endings."""
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    parser.add_argument(
        "--picture",
        type=partial(output_file, suffixes),
        metavar="FILE",
        help=f"Draw the result: {', '.join(suffixes)}.",
    )


def add_settings(
    parser: argparse.ArgumentParser,
    groups: Mapping[str, type[Settings]],
    without: Collection[str] = (),
) -> None:
    """Declare a flag for each setting, under its group's title. A shared one appears once."""
    taken = set(without)
    for title, group in groups.items():
        section = parser.add_argument_group(title)
        for declared in group.describe():
            if declared.name not in taken:
                taken.add(declared.name)
                section.add_argument("--" + declared.name.replace("_", "-"), **_flag(declared))
    parser.set_defaults(setting_names=taken.difference(without))


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings whose flags were given."""
    values = {name: getattr(arguments, name) for name in arguments.setting_names}
    return {name: value for name, value in values.items() if value is not None}


def read_ends(
    start: Place | None, goals: Sequence[Place] | None, world: World
) -> tuple[Place, Sequence[Place]]:
    """The start and the goals that were given, or else the map's own. Headings become radians."""
    start = read_place(start, "--start") if start else world.start
    goals = [read_place(goal, "--goal") for goal in goals or ()]
    if not goals and world.goal:
        goals = [world.goal]
    if not (start and goals):
        missing = [flag for flag, given in (("--start", start), ("--goal", goals)) if not given]
        flags = " and ".join(f"{flag} X Y" for flag in missing)
        raise ValueError(f"This map needs {flags}, in metres.")
    return start, goals


def read_place(numbers: Place, flag: str) -> tuple[float, ...]:
    """Check a flag's X Y or X Y DEG, and convert the heading to radians."""
    if len(numbers) not in (2, 3):
        raise ValueError(f"{flag} takes X Y, or X Y DEG.")
    if not all(map(math.isfinite, numbers)):
        message = f"{flag} takes finite numbers, not {numbers}."
        reason = {"--start": Reason.NO_POSE, "--goal": Reason.INVALID_GOAL}.get(flag)
        raise PlanningError(reason, message) if reason else ValueError(message)
    return (*numbers[:2], *(wrap_angle(math.radians(degrees)) for degrees in numbers[2:]))


def read_pose(numbers: Place | None, flag: str) -> Pose | None:
    """A flag's pose, if it was given. With no heading it faces +x."""
    return Pose(*read_place(numbers, flag)) if numbers else None


def set_up_searches(
    arguments: argparse.Namespace, world: World, settings: PlannerSettings, record: bool
) -> Comparison:
    """Make the `Comparison` that holds the map and the ends of `plan` or `compare`."""
    return Comparison(world, settings, *read_ends(arguments.start, arguments.goal, world), record)


def number(word: str) -> float:
    """Read a float for argparse, with an error that shows what is wanted."""
    try:
        return float(word)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{word.strip()!r} is not a number like -1.5") from None


PLACE: dict[str, Any] = {"nargs": "+", "type": number, "metavar": ("X Y", "DEG")}
"""How argparse reads a flag that takes X Y or X Y DEG."""


def _flag(declared: Setting) -> dict[str, Any]:
    default = declared.derived or f"{declared.default} {declared.unit}".strip()
    text = f"{declared.help} (default: {default})".replace("%", "%%")
    if declared.kind is bool:
        return {"help": text, "action": argparse.BooleanOptionalAction}
    if declared.kind is str:
        choices = "{" + ",".join(declared.choices) + "}"
        return {"help": text, "metavar": choices if declared.choices else "TEXT"}
    return {"help": text, "type": number, "metavar": "N"}


def output_file(suffixes: Sequence[str], word: str) -> Path:
    """Check a file's path at once, so that a long run does not end with nowhere to write."""
    file = Path(os.path.expanduser(word))
    if file.suffix.lower().replace("jpeg", "jpg") not in suffixes:
        raise argparse.ArgumentTypeError(f"{word!r} must end in one of {', '.join(suffixes)}")
    if not os.path.isdir(file.parent):
        raise argparse.ArgumentTypeError(f"there is no folder {str(file.parent)!r}")
    if os.path.isdir(file) or not os.access(file if os.path.exists(file) else file.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"{word!r} cannot be written")
    return file
