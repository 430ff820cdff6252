"""An exact, fast A* grid planner and a path follower for the BugBot."""

from bugbot_astar.geometry.scan import Scan
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import load_map
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.status import Reason

__all__ = [
    "GridMap",
    "Plan",
    "Planner",
    "PlannerSettings",
    "PlanningError",
    "Reason",
    "Scan",
    "load_map",
]
