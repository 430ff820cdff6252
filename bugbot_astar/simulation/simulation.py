"""An Autopilot that drives a simulated robot, as fast as the computer can."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.loop import ControlLoop
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import Source, load_world
from bugbot_astar.maps.world import World
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.simulation.camera import DepthCamera
from bugbot_astar.simulation.dock import SimulatedDock
from bugbot_astar.simulation.robot import SimulatedRobot

AT_REST = 1e-3
"""A robot that is slower than this, in m/s and rad/s, has stopped."""
LONGEST_BRAKING = 15.0
"""The most seconds for which a trip is simulated on after its task has ended."""


class Simulation(ControlLoop):
    """Give `pilot` a task and call `run`. Between calls time stands still, so change anything.

    `mapped` is the robot's map: a name, a file, a World or a GridMap, or None for no map. The robot
    drives in `world`, if that is something else. It stands at `start` (x, y, yaw), by default the
    map's own, and is told so if `placed`. `settings` are the Autopilot's and the driver's.
    """

    def __init__(
        self,
        mapped: Source | World | GridMap | None,
        start: Sequence[float] | None = None,
        *,
        world: Source | World | GridMap | None = None,
        placed: bool = True,
        **settings: Any,
    ) -> None:
        known, real = _as_world(mapped), _as_world(world)
        if known:
            known.require_drivable()
            start = known.start if start is None else start
        driver, piloting = split_settings(settings)
        pose = None if start is None else Pose(*map(float, start))
        self.robot = self._witness = SimulatedRobot.from_settings(driver, real or known, pose)
        self.scene = self.robot.scene
        self.camera: DepthCamera | None = None
        """Once it is set, the pilot gets its clouds too, under the name "points"."""
        self._cloud_due, self._rng = 0.0, np.random.default_rng(driver.seed)
        self.dock: SimulatedDock | None = None
        """What `add_dock` has added."""
        self._detection_due = 0.0
        pilot = Autopilot(known.grid if known else None, **piloting)
        self.scene.wall_rule = pilot.settings.wall_rule
        if placed:
            pilot.set_pose(self.robot.start)
        super().__init__(pilot, self.robot)

    def _step(self) -> None:
        super()._step()
        if self.camera and self.now >= self._cloud_due:
            self._cloud_due = self.now + self.camera.period - 1e-6
            points = self.camera.cloud(self.scene, self.robot.true_pose, self._rng)
            self.pilot.on_points(self.now, points, mount=self.camera.mount)
        if self.dock:
            self._sense_dock(self.dock)

    def add_dock(self, pose: Sequence[float], **details: Any) -> SimulatedDock:
        """Set down a dock in which the robot stands at `pose`. `details` are a `SimulatedDock`'s.

        From now on the pilot gets its detections and the battery's word.
        """
        self.dock = SimulatedDock(Pose(*pose), self.pilot.settings.body, **details)
        self.scene.posts.append(self.dock.post)
        return self.dock

    def _sense_dock(self, dock: SimulatedDock) -> None:
        self.pilot.on_battery(dock.charges(self.robot.true_pose))
        if self.now >= self._detection_due:
            self._detection_due = self.now + dock.period - 1e-6
            if detected := dock.detect(self.robot.true_pose, self._rng):
                self.pilot.on_dock_pose(self.now, detected)

    def _clock(self) -> float:
        return self.now

    def _next_time(self, period: float) -> float:
        return round(self.now + period, 9)

    def _finish(self) -> None:
        """Run on until the robot is at rest, so that what it hits while it brakes counts too."""
        end = self.now + LONGEST_BRAKING
        while not self.pilot.status.active and self.now < end:
            if max(map(abs, self.robot.true_velocity)) < AT_REST:
                break
            self._step()


def split_settings(given: dict[str, Any]) -> tuple[DriverSettings, dict[str, Any]]:
    """The driver's settings, and those of `given` that are not the driver's alone."""
    drivers = {each.name for each in DriverSettings.describe()}
    shared = {each.name for each in AutopilotSettings.describe()}
    return (
        DriverSettings.for_robot(**{name: given[name] for name in drivers & given.keys()}),
        {name: value for name, value in given.items() if name not in drivers - shared},
    )


def _as_world(source: Source | World | GridMap | None) -> World | None:
    if isinstance(source, GridMap):
        return World(source, source)
    return source if source is None or isinstance(source, World) else load_world(source)
