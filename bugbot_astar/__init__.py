"""An exact, fast A* grid planner, and an autopilot that drives its paths."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bugbot_astar.native.importer import install_kernel_importer
from bugbot_astar.pictured import Pictured

if TYPE_CHECKING:
    from bugbot_astar.autopilot.autopilot import Autopilot as Autopilot
    from bugbot_astar.geometry.pose import Pose as Pose
    from bugbot_astar.geometry.pose import Velocity as Velocity
    from bugbot_astar.geometry.scan import Scan as Scan
    from bugbot_astar.maps.grid import GridMap as GridMap
    from bugbot_astar.maps.loading import load_map as load_map
    from bugbot_astar.maps.loading import load_world as load_world
    from bugbot_astar.planning.planner import Planner as Planner
    from bugbot_astar.planning.result import Plan as Plan
    from bugbot_astar.planning.result import PlanningError as PlanningError
    from bugbot_astar.planning.settings import PlannerSettings as PlannerSettings
    from bugbot_astar.status import Reason as Reason
    from bugbot_astar.teaching.comparison import compare as compare
    from bugbot_astar.teaching.comparison import find_path as find_path
    from bugbot_astar.views.notebook import draw as draw

# Each is imported on first use, so that the driver and the commands load only what they need.
_HOMES = {
    "Autopilot": "autopilot.autopilot",
    "GridMap": "maps.grid",
    "Plan": "planning.result",
    "Planner": "planning.planner",
    "PlannerSettings": "planning.settings",
    "PlanningError": "planning.result",
    "Pose": "geometry.pose",
    "Reason": "status",
    "Scan": "geometry.scan",
    "Velocity": "geometry.pose",
    "compare": "teaching.comparison",
    "draw": "views.notebook",
    "find_path": "teaching.comparison",
    "load_map": "maps.loading",
    "load_world": "maps.loading",
}
__all__ = list(_HOMES)

install_kernel_importer()
Pictured.to_png = lambda thing: import_module(f"{__name__}.views.notebook").png(thing)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
