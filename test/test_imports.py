"""Imports run one way, names are unique, and start-up loads only what it needs."""

import ast
import graphlib
import pkgutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = "bugbot_astar"
# Each may import from those before it.
LAYERS = [
    *("status", "executor", "pictured", "native", "geometry", "settings", "maps", "models"),
    *("search", "planning", "teaching", "perception", "localization", "mapping", "control"),
    *("robots", "autopilot", "simulation", "interop", "views", "web", "cli", "ros", "__main__"),
]
LIBRARIES = {"numpy", "PIL", "yaml", "matplotlib", "rich", "cython", *sys.stdlib_module_names}
# These are slow to load or optional, so each stays in the folder that needs it.
CONFINED_LIBRARIES = {"scipy": "mapping", "aiohttp": "web", "rosbags": "interop"}
RELEASED_NAMES = [
    *("Autopilot", "GridMap", "Plan", "Planner", "PlannerSettings", "PlanningError", "Pose"),
    *("Reason", "Scan", "Velocity", "compare", "draw", "find_path", "load_map", "load_world"),
    "autopilot.loop:ControlLoop.run",
    "maps.zones:Zones.of_filter",
    "planning.audit:audit",
    "robots.command:MotorCommand",
    "robots.protocol:Robot",
    *(f"search.best_first:{name}" for name in ("Priority", "Search", "best_first")),
    *(f"search.best_first:{name}" for name in ("astar", "dijkstra", "greedy")),
    "search.record:SearchRecord",
]


@pytest.fixture(scope="module")
def nodes():
    """The imports and classes of each module, wherever in it they stand, by its dotted name."""
    return {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): [
            node
            for node in ast.walk(ast.parse(file.read_bytes()))
            if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)
        ]
        for file in sorted((ROOT / PACKAGE).rglob("*.py"))
    }


@pytest.fixture(scope="module")
def imports(nodes):
    """The modules that each module imports."""
    found = {module: set() for module in nodes}
    for module, imported in found.items():
        for node in nodes[module]:
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                imported.update(name if name in nodes else node.module for name in names)
    return found


def layer(module):
    """The package's own `__init__` offers names from every layer, so it stands with `__main__`."""
    return f"{module}.__main__".split(".")[1]


def test_each_layer_imports_only_from_those_before_it(imports):
    assert {layer(module) for module in imports} <= set(LAYERS)
    wrong = [
        f"{module} imports {name}"
        for module, names in imports.items()
        for name in sorted(names)
        if name.split(".")[0] == PACKAGE
        and (
            LAYERS.index(layer(name)) > LAYERS.index(layer(module))
            or (layer(module), layer(name)) == ("ros", "cli")
        )
    ]
    assert not wrong, "\n".join(wrong)


def test_only_ros_imports_ros_and_heavy_libraries_stay_in_their_folders(imports):
    wrong = [
        f"{module} imports {library}"
        for module, names in imports.items()
        for library in sorted({name.split(".")[0] for name in names} - LIBRARIES - {PACKAGE})
        if layer(module) != CONFINED_LIBRARIES.get(library, "ros")
    ]
    assert not wrong, "\n".join(wrong)


def test_no_files_import_each_other_even_by_way_of_others(imports):
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which lists the files


def test_what_the_kernels_import_needs_no_kernel_since_they_all_load_together(imports):
    kernels = {module for module in imports if module.endswith("_kernel")}
    reached = set().union(*(imports[kernel] for kernel in kernels)) - kernels
    while more := set().union(*(imports.get(module, ()) for module in reached)) - reached:
        reached |= more
    assert not reached & {*kernels, "matplotlib", "rich", *CONFINED_LIBRARIES}


def test_no_two_classes_share_a_name(nodes):
    homes = defaultdict(list)
    for module, found in nodes.items():
        for node in found:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    shared = [f"{name}: {modules}" for name, modules in homes.items() if len(modules) > 1]
    assert not shared, "\n".join(shared)


@pytest.mark.parametrize("name", RELEASED_NAMES)
def test_a_name_in_the_released_manual_is_still_there(name):
    assert callable(pkgutil.resolve_name(f"{PACKAGE}{'.' if ':' in name else ':'}{name}"))


def test_the_library_loads_nothing_for_drawing_printing_mapping_or_serving():
    code = "import sys; from bugbot_astar import Autopilot, Planner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "bugbot_astar.search.grid.astar_kernel" in loaded
    assert not {"matplotlib", "rich", "cython", *CONFINED_LIBRARIES} & set(loaded)
