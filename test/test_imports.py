"""Imports run one way, and start-up loads only what it needs."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "bugbot_astar"
SHARED = ["status", "executor", "pictured", "settings"]
FOLDERS = [
    *("geometry", "maps", "search", "planning", "perception", "localization", "control"),
    *("robots", "autopilot", "simulation", "views", "cli", "ros"),
]
LAYERS = SHARED + FOLDERS
OUTSIDE_ROS = {"numpy", "PIL", "yaml", "matplotlib", "rich", "cython", *sys.stdlib_module_names}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def test_each_layer_uses_only_those_below_it_and_only_ros_imports_ros():
    files = {file: file.relative_to(PACKAGE).parts[0] for file in PACKAGE.glob("*/**/*.py")}
    assert set(files.values()) == set(FOLDERS)
    for file, layer in files.items():
        for name in imports(file):
            if name[0] == "bugbot_astar":
                assert LAYERS.index(name[1]) <= LAYERS.index(layer), (file, name)
                assert (layer, name[1]) != ("ros", "cli"), file
            else:
                assert layer == "ros" or name[0] in OUTSIDE_ROS, (file, name)


def test_the_library_loads_nothing_for_drawing_or_printing():
    code = "import sys; from bugbot_astar import Autopilot, Planner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    assert "bugbot_astar.search.grid.astar_kernel" in loaded.split()
    assert not {"matplotlib", "rich", "cython"} & set(loaded.split())
