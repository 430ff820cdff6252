"""Posts a running robot for the live page. The control loop only takes a snapshot."""

from __future__ import annotations

import math
import time
from functools import partial

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.recorder import Witness
from bugbot_astar.autopilot.task import Task
from bugbot_astar.autopilot.trip import Moment
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose
from bugbot_astar.maps.grid import UNKNOWN, GridMap
from bugbot_astar.maps.world import World
from bugbot_astar.maps.zones import Zones
from bugbot_astar.status import Reason, Status
from bugbot_astar.views.page.floor import describe_floor, describe_unmapped, page_window
from bugbot_astar.views.page.packing import Description, rounded
from bugbot_astar.views.page.trip import describe_moment, few_points
from bugbot_astar.web.bulletin import Bulletin

PERIOD, IDLE_PERIOD = 1 / 15, 1 / 5
"""The least seconds between two snapshots, during a task and with none."""
MAX_TRAIL = 1000
BLANK_SIDE = 60
"""With no map, the page shows this many of the body's radii round the robot."""


class RobotDisplay:
    """Call `update` after each control step. While no page is open it only extends the trails."""

    def __init__(self, bulletin: Bulletin) -> None:
        self._bulletin = bulletin
        self._grid: GridMap | None = None
        self._shown: tuple[object, ...] = ()
        self._posted_at = -math.inf
        self._task: Task | None = None
        self._trails: tuple[list[Pose], list[Pose]] = [], []
        """Where it believed that it was during this task, and where it was."""
        self._touches: list[Pose] = []

    def robot_map(self) -> World:
        """The map that the page was last shown, for any thread."""
        if (grid := self._grid) is None:
            raise ValueError("The robot has no map yet.")
        return World(grid, grid)

    def update(
        self, pilot: Autopilot, status: Status, pose: Pose | None, witness: Witness | None = None
    ) -> None:
        """Note the robot as it is now. `pose` is its place on the map, if that is known."""
        self._extend_trails(pilot, pose, witness)
        now, period = time.monotonic(), PERIOD if status.active else IDLE_PERIOD
        if now - self._posted_at < period or not self._bulletin.is_watched:
            return
        self._posted_at = now
        truth = witness.surroundings() if witness else None
        self._post_map(pilot, pose, truth.grid if truth else None)
        task, beliefs = pilot.task, pilot.beliefs()
        path = task.path if task and (status.active or status.reason == Reason.OK) else NO_POINTS
        around = beliefs.obstacles, beliefs.movers, beliefs.trajectory
        places = {
            "body": pilot.settings.body.outline(),
            "goals": [goal[:2] for goal in task.goals] if task else [],
            "belief": pose,
            "truth": witness.true_pose if witness else None,
            "beliefTrail": self._trails[0].copy(),
            "truthTrail": self._trails[1].copy(),
            "touches": [touch[:2] for touch in self._touches],
        }
        moment = Moment(0, status, path, *around, truth)
        self._bulletin.post("robot", partial(_describe, moment, pilot.echoes(), places))

    def _extend_trails(self, pilot: Autopilot, pose: Pose | None, witness: Witness | None) -> None:
        if pilot.task is not self._task:
            self._task, self._trails = pilot.task, ([], [])
        if witness:
            self._touches = self._touches[: witness.contacts]
            self._touches += [witness.true_pose] * (witness.contacts - len(self._touches))
        spacing = pilot.settings.body.outer_radius / 5
        places = pose, witness.true_pose if witness else None
        for trail, place in zip(self._trails, places, strict=True):
            if (
                place
                and self._task
                and not (trail and math.dist(trail[-1][:2], place[:2]) < spacing)
            ):
                trail.append(place)
                del trail[:-MAX_TRAIL]

    def _post_map(self, pilot: Autopilot, pose: Pose | None, true: GridMap | None) -> None:
        self._grid = grid = pilot.grid
        side = BLANK_SIDE * pilot.settings.body.outer_radius
        x, y = (round(4 * value / side) * side / 4 for value in (pose or (0, 0))[:2])
        shown = grid or (x, y), true, pilot.map_version
        if shown != self._shown:
            self._shown = shown
            grid = grid or GridMap(
                np.full((100, 100), UNKNOWN), side / 100, (x - side / 2, y - side / 2, 0)
            )
            self._bulletin.post("robot_map", partial(_describe_map, grid, pilot.zones, true))


def _describe(moment: Moment, echoes: Points, places: dict[str, object]) -> Description:
    known = {
        name: None if each is None else rounded(np.array(each)) for name, each in places.items()
    }
    lines = {"path": few_points(moment.path), "scan": few_points(echoes)}
    return describe_moment(moment) | known | lines | {"isActive": moment.status.active}


def _describe_map(grid: GridMap, zones: Zones, true: GridMap | None) -> Description:
    window = page_window(grid)
    floor = describe_floor(window, zones=zones)
    if true:  # The view holds the whole world, so that it stands still while the map grows.
        world = page_window(true)
        floor["bounds"] = rounded(
            [*np.minimum(window.low, world.low), *np.maximum(window.high, world.high)]
        )
    return {"floor": floor, "unmapped": true and describe_unmapped(grid, true)}
