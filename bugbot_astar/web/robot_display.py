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
GROWING_MAP_PERIOD = 0.5
"""The seconds between looks at a map that is being built, since each has it drawn afresh."""
MARGIN = 8
"""The view reaches about this many of the body's radii beyond a map that is being built."""


class RobotDisplay:
    """Call `update` after each control step. While no page is open it only extends the trails."""

    def __init__(self, bulletin: Bulletin) -> None:
        self._bulletin = bulletin
        self._grid: GridMap | None = None
        self._shown: tuple[object, ...] = ()
        self._posted_at = self._map_due = -math.inf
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
        if now >= self._map_due or not pilot.settings.slam:
            self._map_due = now + GROWING_MAP_PERIOD
            self._post_map(pilot, pose, truth.grid if truth else None)
        task, beliefs = pilot.task, pilot.beliefs()
        path = task.path if task and (status.active or status.reason == Reason.OK) else NO_POINTS
        goals = [] if not task else task.goals[-1:] if task.exploration else task.goals
        around = beliefs.obstacles, beliefs.movers, beliefs.trajectory
        places = {
            "body": pilot.settings.body.outline(),
            "goals": [goal[:2] for goal in goals],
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
            is_near_last = place and trail and math.dist(trail[-1][:2], place[:2]) < spacing
            if place and self._task and not is_near_last:
                trail.append(place)
                del trail[:-MAX_TRAIL]

    def _post_map(self, pilot: Autopilot, pose: Pose | None, true: GridMap | None) -> None:
        self._grid = grid = pilot.grid
        step = MARGIN * pilot.settings.body.outer_radius
        near = [round(value / step) * step for value in pose[:2]] if pose else None
        is_open = grid is None or pilot.settings.slam
        shown = grid, true, pilot.zones, near if is_open else None
        if shown == self._shown:
            return
        self._shown = shown
        if grid is None:
            x, y = near or (0, 0)
            grid = GridMap(
                np.full((200, 200), UNKNOWN), step / 40, (x - 2.5 * step, y - 2.5 * step, 0)
            )
        describe = partial(_describe_map, grid, pilot.zones, true, step if is_open else 0, near)
        self._bulletin.post("robot_map", describe)


def _describe(moment: Moment, echoes: Points, places: Description) -> Description:
    known = {
        name: None if each is None else rounded(np.array(each)) for name, each in places.items()
    }
    lines = {"path": few_points(moment.path), "scan": few_points(echoes)}
    return describe_moment(moment) | known | lines | {"isActive": moment.status.active}


def _describe_map(
    grid: GridMap, zones: Zones, true: GridMap | None, margin: float, robot: list[float] | None
) -> Description:
    """A map that grows has a `margin` in metres, so that a goal can be put beyond it."""
    window = page_window(grid)
    floor = describe_floor(window, zones=zones)
    if margin and true:  # The view is of the whole world, and so stands still.
        world = page_window(true)
        floor["bounds"] = rounded([*(world.low - margin / 8), *(world.high + margin / 8)])
    elif margin:  # The view grows in strides.
        corners = np.array([window.low, window.high, robot or window.low]) / margin
        low, high = np.floor(corners.min(axis=0) - 0.5), np.ceil(corners.max(axis=0) + 0.5)
        floor["bounds"] = rounded(margin * np.append(low, high))
    unmapped = true and describe_unmapped(grid, true)
    return {"floor": floor, "unmapped": unmapped, "isMapping": margin > 0}
