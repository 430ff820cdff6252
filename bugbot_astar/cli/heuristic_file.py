"""`--heuristic FILE.py:NAME`: a student's own function. Only the command line runs a file."""

from __future__ import annotations

import os
import runpy
import sys
import traceback
from pathlib import Path

from bugbot_astar.planning.settings import HEURISTICS
from bugbot_astar.search.heuristics import Heuristic


def read_heuristic(word: str) -> str | Heuristic:
    """A built-in heuristic's name as it is, or the function that FILE.py:NAME names."""
    if word in HEURISTICS:
        return word
    file, _, name = word.rpartition(":")
    if not file.lower().endswith(".py"):
        raise ValueError(
            f"--heuristic must be one of {', '.join(HEURISTICS)}, or FILE.py:NAME for a function "
            f"of your own, not {word!r}."
        )
    path = Path(os.path.expanduser(file))
    if not os.path.isfile(path):
        raise ValueError(f"There is no file {file!r}.")
    sys.path.append(str(path.resolve().parent))  # so that it can import the files beside it
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot run {file}: {_explained(error, path)}") from error
    function = names.get(name)
    if not callable(function):
        defined = [key for key, value in names.items() if callable(value)]
        others = f"; it has {', '.join(defined)}" if defined else ""
        raise ValueError(f"{file} has no function {name!r}{others}.")

    def heuristic(dx: float, dy: float) -> float:
        try:
            return function(dx, dy)  # type: ignore[no-any-return]
        except Exception as error:
            raise ValueError(f"{name}({dx}, {dy}) failed: {_explained(error, path)}") from error

    heuristic.__name__ = f"{path.stem}:{name}"
    return heuristic


def _explained(error: BaseException, path: Path) -> str:
    """The error, and the line of the user's file that it came from."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    where = f" (line {lines[-1]} of {path.name})" if lines else ""
    return f"{type(error).__name__}: {error}{where}."
