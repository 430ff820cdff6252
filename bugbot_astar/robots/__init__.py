"""The simulated and the real BugBot, behind one small protocol."""

from __future__ import annotations

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.maps.world import World
from bugbot_astar.robots.library import LibraryRobot
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot


def open_robot(
    settings: DriverSettings, world: World | None = None, start: Pose | None = None
) -> Robot:
    """The simulated or the real BugBot, as `settings.robot` says.

    `world` and `start`, where given, replace the settings of those names. Raises a ValueError for
    settings that do not fit, and a RobotError if a real robot cannot be reached.
    """
    start = start or settings.start_pose
    if settings.robot == "cmd_vel":
        raise ValueError("robot: cmd_vel needs ROS 2. Use navigation.launch.py.")
    if settings.robot == "library":
        if start is None:
            raise ValueError(
                "robot: library needs start. Put the robot on a known spot of the map, and give "
                "its centre's x and y in metres and its heading in degrees, anticlockwise from "
                "the map's x axis; on the arena, 0.325 0.325 90."
            )
        return LibraryRobot(start)
    world = world or load_world(settings.world)
    world.require_drivable()
    if start is None:
        if world.start is None:
            raise ValueError("This map has no start of its own. Give start: x, y and degrees.")
        start = Pose(*world.start)
    return SimulatedRobot(world.true_grid, start, settings)
