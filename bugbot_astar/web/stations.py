"""The robot behind `serve`, simulated or real, on a thread that nothing else holds up."""

from __future__ import annotations

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.loop import ControlLoop
from bugbot_astar.autopilot.recorder import Witness
from bugbot_astar.autopilot.task import Task
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.world import World
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.simulation.scene import Box, Scene
from bugbot_astar.simulation.simulation import Simulation, split_settings
from bugbot_astar.status import Reason, Status
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.messages import STOPPED
from bugbot_astar.web.robot_display import RobotDisplay

LONGEST_SILENCE = 2.0
"""A real robot stops when no page has spoken for this many seconds."""
READY = Status(Reason.IDLE, "Press Drive to go to the goal.")
UNPLACED = Status(
    Reason.NO_POSE,
    "Stand the BugBot on the green start, facing along its arrow, and press 'It is on the start'.",
)
MAX_BOXES = 100


class RobotStation(ABC):
    """Owns the Autopilot. Other threads `order` it about; its other methods are for those orders.

    `settings` are the Autopilot's and the driver's, as the command line gave them.
    """

    loop: ControlLoop
    witness: Witness | None = None
    when_lost: str
    reset_message: str
    """The type of the message that calls `reset`. Each has a button of its own."""

    def __init__(self, bulletin: Bulletin, world: World, settings: dict[str, Any]) -> None:
        self.display = RobotDisplay(bulletin)
        self.wanted: tuple[World, PlannerSettings] | None = None
        """The newest world and search. Any thread may set it, and the next step takes it up."""
        self._bulletin, self._world, self._settings = bulletin, world, settings
        self._taken: tuple[World, PlannerSettings] | None = None
        self._trip_to_goal: Task | None = None
        self._orders = SimpleQueue[Callable[[], object]]()
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="robot", daemon=True)

    @property
    def pilot(self) -> Autopilot:
        """The Autopilot in charge. Exploring and resetting each bring a new one."""
        return self.loop.pilot

    def start(self) -> None:
        """Start the control loop."""
        self._thread.start()

    def close(self) -> None:
        """Stop the robot and the loop."""
        self._is_closed.set()
        self._thread.join()

    def order(self, action: Callable[[], object]) -> None:
        """Have the control loop do something before its next step."""
        self._orders.put(action)

    def stop(self) -> None:
        """End the task."""
        self.pilot.cancel(STOPPED)

    def drive(self) -> None:
        """Go to the goal, by the chosen search."""
        assert self._world.goal
        self._trip_to_goal = self.pilot.go_to(self._world.goal)

    def explore(self) -> None:
        """Forget the map and make a new one, or go on with the one that is being made."""
        if not self.pilot.settings.slam:
            replace(self.pilot.settings, slam=True).check_can_explore()  # before it forgets
            self._renew(self._present_pose(), slam=True)
        self.pilot.explore()

    def reset(self) -> None:
        """Begin again on the drawn map, at its start."""
        assert self._world.start
        self._renew(Pose(*self._world.start), slam=False)

    @abstractmethod
    def _renew(self, pose: Pose, slam: bool) -> None:
        """Put a new Autopilot in charge of a robot that stands at `pose`."""

    @abstractmethod
    def _present_pose(self) -> Pose:
        """Where the robot stands on the drawn map."""

    @abstractmethod
    def _step(self) -> None:
        """Wait until a control step is due, and take it."""

    def _status(self) -> Status:
        return self.pilot.status if self.pilot.task else READY

    def _piloting(self, slam: bool) -> dict[str, Any]:
        """The settings for a new Autopilot."""
        return self._settings | self._search() | {"slam": slam}

    def _search(self) -> dict[str, Any]:
        names = ("algorithm", "heuristic", "weight")
        return {name: getattr(self._taken[1], name) for name in names} if self._taken else {}

    def _take_wanted(self) -> None:
        if (wanted := self.wanted) is None or wanted is self._taken:
            return
        before, search = self._world, self._search()
        self._taken, self._world = wanted, wanted[0]
        if self._search() != search:
            self.pilot.configure(**self._search())
        self._on_edit(before)

    def _on_edit(self, before: World) -> None:
        if self._world.grid is not before.grid and not self.pilot.settings.slam:
            self.pilot.on_map(self._world.grid)
        trip = self._trip_to_goal
        is_under_way = trip and trip is self.pilot.task and not trip.outcome
        if is_under_way and self._world.goal != before.goal:
            self.drive()

    def _run(self) -> None:
        while not self._is_closed.is_set():
            # The orders are counted first, so that each finds the edits that came before it.
            orders = [self._orders.get() for _ in range(self._orders.qsize())]
            for action in (self._take_wanted, *orders, self._step, self._show):
                try:
                    action()
                except ValueError as error:
                    self._bulletin.tell(str(error))
                except Exception as error:
                    logging.getLogger("bugbot_astar").exception("The page's robot failed.")
                    self.pilot.halt(f"It failed with {error!r}. The log has the traceback.")
                    self._is_closed.wait(0.1)

    def _show(self) -> None:
        self.display.update(self.pilot, self._status(), self.pilot.pose, self.witness)


class SimulatedStation(RobotStation):
    """Runs the simulator at `speed` times real time. A task goes on while no page is open."""

    when_lost, reset_message = "Is the command still running?", "reset"

    def __init__(self, bulletin: Bulletin, world: World, settings: dict[str, Any]) -> None:
        super().__init__(bulletin, world, settings)
        self.speed = 1.0
        self._boxes: list[Box] = []
        self._due = time.monotonic()
        self.reset()

    def drive(self) -> None:
        """Go to the goal; from the start again, if the robot has already arrived there."""
        trip = self._trip_to_goal
        is_there = (
            trip and trip.status.reason == Reason.ARRIVED and trip.goals == [self._world.goal]
        )
        if is_there and trip is self.pilot.task and not self.pilot.settings.slam:
            self.reset()
        super().drive()

    def toggle_box(self, x: float, y: float) -> None:
        """Drop a box that is not on the map at a point, or take away the one that is there."""
        body, robot = self.pilot.settings.body, self._robot
        side = max(1.5 * body.outer_radius, self._world.grid.resolution)
        under = [box for box in self._boxes if 0 <= x - box[0] <= side and 0 <= y - box[1] <= side]
        if under:
            self._boxes.remove(under[-1])
        elif math.dist((x, y), robot.true_pose[:2]) < body.outer_radius + side / math.sqrt(2):
            raise ValueError("That box would land on the robot.")
        elif len(self._boxes) >= MAX_BOXES or not self._world.grid.world_to_cell(x, y):
            raise ValueError(f"There is room for {MAX_BOXES} boxes, and only on the map.")
        else:
            self._boxes.append((x - side / 2, y - side / 2, side, side))
        self._rebuild_scene()

    def _renew(self, pose: Pose, slam: bool) -> None:
        mapped = None if slam else self._world
        simulation = Simulation(mapped, pose, world=self._world, **self._piloting(slam))
        self.loop, self._robot = simulation, simulation.robot
        self.witness = simulation.robot
        self._rebuild_scene()

    def _present_pose(self) -> Pose:
        return self._robot.true_pose

    def _rebuild_scene(self) -> None:
        scene, old = Scene(self._world.true_grid), self._robot.scene
        scene.wall_rule, scene.people = old.wall_rule, old.people
        for box in self._boxes:
            scene.add_box(*box)
        self._robot.scene = scene

    def _on_edit(self, before: World) -> None:
        if self._world.true_grid is not before.true_grid:
            self._rebuild_scene()
        super()._on_edit(before)
        if self._world.start != before.start:
            self.reset()

    def _step(self) -> None:
        period = 1 / self.pilot.settings.controller_frequency
        is_active, now = self.pilot.status.active, time.monotonic()
        self._due = max(self._due + period / (self.speed if is_active else 1), now - period)
        self._is_closed.wait(max(self._due - now, 0.0))
        if is_active or self._bulletin.is_watched:
            self.loop.step()


class RealStation(RobotStation):
    """Drives `robot` only while a page is there, and only once it is known to be on the start."""

    when_lost, reset_message = "The robot stops by itself when no page is left.", "on_start"

    def __init__(
        self, bulletin: Bulletin, world: World, settings: dict[str, Any], robot: Robot
    ) -> None:
        super().__init__(bulletin, world, split_settings(settings)[1])
        self._robot, self._workers = robot, ThreadPoolExecutor(2)
        self._is_placed = False
        self.loop = self._new_loop(slam=False)

    def close(self) -> None:
        """Stop the robot and the loop. The robot is the caller's to close."""
        super().close()
        self._robot.stop()
        self._workers.shutdown(wait=False, cancel_futures=True)

    def drive(self) -> None:
        """Go to the goal, unless nobody has said where the robot stands."""
        if not self._is_placed:
            raise ValueError(UNPLACED.message)
        super().drive()

    def _renew(self, pose: Pose, slam: bool) -> None:
        self.stop()
        self._robot.stop()
        self.loop, self._is_placed = self._new_loop(slam), True
        self.pilot.set_pose(pose)

    def _new_loop(self, slam: bool) -> ControlLoop:
        grid = None if slam else self._world.grid
        pilot = Autopilot(grid, executor=self._workers, **self._piloting(slam))
        return ControlLoop(pilot, self._robot)

    def _present_pose(self) -> Pose:
        if not (self._is_placed and self.pilot.pose):
            raise ValueError(UNPLACED.message)
        return self.pilot.pose

    def _status(self) -> Status:
        return super()._status() if self._is_placed else UNPLACED

    def _show(self) -> None:
        self.display.update(
            self.pilot, self._status(), self.pilot.pose if self._is_placed else None
        )

    def _step(self) -> None:
        if self.pilot.status.active and (silence := self._bulletin.silence) >= LONGEST_SILENCE:
            cause = "closed" if math.isinf(silence) else f"was silent for {LONGEST_SILENCE:g} s"
            self.pilot.halt(f"The page {cause}, so the robot stopped.", Reason.CANCELLED)
        self.loop.step()
