"""Imports run one way, and start-up loads only what it needs."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "bugbot_astar"
LAYERS = [
    "settings",
    "pictured",
    "maps",
    "search",
    "planning",
    "control",
    "robots",
    "navigation",
    "views",
    "cli",
    "ros",
]
OUTSIDE_ROS = {"numpy", "PIL", "yaml", "matplotlib", "rich", "cython", *sys.stdlib_module_names}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def test_each_layer_uses_only_those_below_it_and_only_ros_imports_ros():
    files = list(PACKAGE.glob("*/*.py"))
    assert {file.parent.name for file in files} == set(LAYERS[2:])
    for file in files:
        layer = file.parent.name
        for name in imports(file):
            if name[0] == "bugbot_astar":
                assert LAYERS.index(name[1]) <= LAYERS.index(layer), (file, name)
            else:
                assert layer == "ros" or name[0] in OUTSIDE_ROS, (file, name)


def test_the_library_loads_nothing_for_drawing_or_printing():
    code = "import sys, bugbot_astar; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    assert "bugbot_astar.search.astar_kernel" in loaded.split()
    assert not {"matplotlib", "rich", "cython"} & set(loaded.split())
