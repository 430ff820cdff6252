"""The missions of one docking task, each of which hands it on to the next.

    BeginDocking ---> GoToStaging ---> FindDock ---> EnterDock ---> ConfirmDocked
                                          ^              |               |
                                          +-------- LeaveDock <----------+

The steps are those of Nav2's docking server (opennav_docking).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bugbot_astar.autopilot.arguments import checked_goals
from bugbot_astar.autopilot.docking.dock_estimate import FEWEST, WINDOW, DockEstimate
from bugbot_astar.autopilot.docking.dock_outline import without_dock
from bugbot_astar.autopilot.docking.dock_state import LANE_ANGLE, Berth
from bugbot_astar.autopilot.docking.settings import DockSettings, DockType
from bugbot_astar.autopilot.docking.undock import LeaveDock, berth_of, in_frame
from bugbot_astar.autopilot.missions.mission import Mission, Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import DockingStep, Task
from bugbot_astar.control.controller import Controller
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.docking_controller import SLOWEST, DockingController, has_reached_end
from bugbot_astar.control.progress import StandstillTimer
from bugbot_astar.geometry.pose import Pose, clamp
from bugbot_astar.models.motion import MotionModel
from bugbot_astar.status import Reason, Status

LOOKING_TIME = 1.5
"""The seconds for which the robot looks for a dock that it can do without seeing."""
REACH = 0.7
"""A dock is looked for within this share of the staging distance from where it should be."""
DEPTHS = 0.03, 0.05
"""A dock may seem so many metres nearer than its pose says, to the smallest and largest robots."""
PUSHING_TIME = 1.5
"""A robot that is driven and gets no further for so many seconds has met the dock."""
SETTLING_TIME = WINDOW / 2
"""Seconds at rest before the robot judges where it is. The median then forgets any wheel slip."""
TURN_TOLERANCE = 3.3
"""The radians by which it may end turned, for each metre that it may end aside."""


@dataclass(frozen=True)
class Dock:
    """A dock to go to. `pose` is roughly where the docked robot stands on the map."""

    pose: Pose
    type: DockType

    @classmethod
    def of(
        cls, place: Sequence[float] | str, settings: DockSettings, changes: dict[str, Any]
    ) -> Dock:
        """The dock at a pose or of a name, with `changes` to its type. Raises a ValueError."""
        if isinstance(place, str):
            pose, kind = settings.dock_named(place)
        elif len(goal := checked_goals([place])[0]) == 3:
            pose, kind = Pose(*goal), settings.usual_dock_type
        else:
            raise ValueError("A dock's pose must be (x, y, yaw): it needs the docked heading.")
        if unknown := changes.keys() - {each.name for each in DockType.describe()}:
            raise ValueError(f"A dock has no option called {' or '.join(sorted(unknown))}.")
        return cls(pose, replace(kind, **changes))

    def staging_pose(self, systems: Subsystems) -> Pose:
        """Where on the map the robot lines up and looks for the dock."""
        distance = self.type.staging(systems.settings) * (1 if self.type.backwards else -1)
        return self.pose.compose(Pose(distance, 0.0, self.type.staging_turn))

    def objection(self, motion: MotionModel) -> str:
        """Why a robot that moves so cannot use this dock, as a sentence; empty if it can."""
        if not motion.may_reverse and (self.type.backwards or not motion.turns_on_spot):
            way = "into" if self.type.backwards else "out of"
            return f"The robot could not back {way} this dock, since max_reverse_vel is 0."
        if abs(self.type.staging_turn) > LANE_ANGLE and not motion.turns_on_spot:
            return "A car cannot turn on the spot before its dock, as staging_turn asks."
        return ""

    def needs_detection(self, systems: Subsystems) -> bool:
        """Whether it must be seen. A detector that has spoken before and is now silent is amiss."""
        return bool(systems.docks.detections) if self.type.detector is None else self.type.detector


class BeginDocking(Mission):
    """Chooses the first step. Unless it `navigates`, the robot is taken to be before the dock."""

    undocks_first = obeys_monitor = False
    activity = "Docking."

    def __init__(self, dock: Dock, navigates: bool = True) -> None:
        self._dock, self._navigates = dock, navigates

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        super().begin(task, systems, replaced)
        task.dock_type = self._dock.type

    def update(self, tick: Tick) -> None:
        dock, systems, settings = self._dock, self.systems, self.systems.settings
        berth, staging = berth_of(systems, tick.robot), dock.staging_pose(systems)
        is_at_dock = math.dist(tick.pose[:2], dock.pose[:2]) < settings.scale
        if is_at_dock and abs(dock.pose.motion_to(tick.pose)[2]) < LANE_ANGLE:
            berth = berth or Berth(tick.robot.pose, dock.type)
        lacks_charge = dock.type.charge_timeout and not systems.docks.is_charging
        if berth and berth.is_docked and is_at_dock and not lacks_charge:
            systems.docks.berth = Berth(tick.robot.pose, dock.type, is_docked=True)
            self.task.cancel("The robot is already docked.", Reason.ARRIVED)
        elif objection := dock.objection(settings.motion):
            self.task.cancel(objection, Reason.INVALID_GOAL)
        else:
            is_there = not self._navigates or (berth and is_at_dock and not dock.type.staging_turn)
            first = FindDock(dock) if is_there else GoToStaging(dock, staging)
            self.successor = LeaveDock(berth, then=first) if berth else first


class GoToStaging(Navigate):
    """Goes to the `staging` pose as to any goal."""

    activity = "Going to the dock's staging pose."

    def __init__(self, dock: Dock, staging: Pose) -> None:
        super().__init__([staging])
        self._dock = dock

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        super().begin(task, systems, replaced)
        task.docking_step = DockingStep.NAV_TO_STAGING_POSE

    def leave_goal(self, outcome: Status) -> Status | None:
        # Seeing the dock makes up for an unsure pose.
        may_see = outcome.reason == Reason.UNSURE and self._dock.needs_detection(self.systems)
        if outcome.reason != Reason.ARRIVED and not may_see:
            message = f"The robot cannot reach the dock's staging pose. {outcome.message}"
            return outcome._replace(message=message)
        self.successor = FindDock(self._dock)
        self.drop_path()
        return None


class FindDock(Mission):
    """Stands still and gathers detections."""

    undocks_first = obeys_monitor = False
    activity = "Looking for the dock."

    def __init__(self, dock: Dock) -> None:
        self._dock = dock
        self._estimate: DockEstimate | None = None
        self._seconds = 0.0

    def update(self, tick: Tick) -> None:
        dock, systems, settings = self._dock, self.systems, self.systems.settings
        self.task.docking_step = DockingStep.INITIAL_PERCEPTION
        expected, reach = tick.robot.odom_from_path.compose(dock.pose), dock.type.staging(settings)
        estimate = self._estimate = self._estimate or DockEstimate(
            expected, tick.now + tick.robot.limits.latency, REACH * reach, settings.scale / 2
        )
        estimate.expect(expected)
        if dock.type.detector is not False:
            estimate.update(systems.docks.detections)
        self._seconds += tick.robot.seconds
        has_looked = self._seconds > LOOKING_TIME or dock.type.detector is False
        if estimate.count >= FEWEST or (
            has_looked and (estimate.count or not dock.needs_detection(systems))
        ):
            self.successor = EnterDock(dock, estimate)
        elif has_looked and self._seconds > settings.input_timeout:
            self.task.cancel(_why_unseen(estimate.stray), Reason.FAILED_TO_DETECT_DOCK)


class _AtDock(Mission):
    """A mission whose path's frame has its origin at the docked pose, and x into the dock."""

    is_on_map = undocks_first = obeys_monitor = False

    def __init__(self, dock: Dock, estimate: DockEstimate) -> None:
        self._dock, self._estimate = dock, estimate

    @property
    def _berth(self) -> Berth:
        return Berth(self._estimate.pose, self._dock.type)

    @property
    def _map_error(self) -> float:
        """The metres by which the dock may be from the estimate, for want of a detection."""
        settings = self.systems.settings
        return 0.0 if self._estimate.count else min(settings.xy_goal_tolerance, settings.scale) / 2

    @property
    def _depth(self) -> float:
        """The metres by which the dock may seem to stand inside the docked body."""
        return clamp(self.systems.settings.scale / 4, *DEPTHS) + self._map_error

    def adapt(self, robot: ControllerInput) -> ControllerInput:
        kind, scale = self._dock.type, self.systems.settings.scale
        if kind.detector is not False:
            self._estimate.update(self.systems.docks.detections)
        robot = without_dock(robot, self._berth, self._depth, self._depth + scale)
        return in_frame(robot, self._estimate.pose.compose(kind.facing))

    def _is_charging(self, tick: Tick) -> bool:
        """Whether the battery charges, and near enough for this dock to be the cause."""
        is_near = math.hypot(*tick.pose[:2]) < self.systems.settings.scale
        return is_near and self.systems.docks.is_on_charger


class EnterDock(_AtDock):
    """Creeps in until the robot is at the docked pose, or is charging, or is held by the dock."""

    expects_contact = True
    activity = "Creeping into the dock."

    def __init__(self, dock: Dock, estimate: DockEstimate) -> None:
        super().__init__(dock, estimate)
        self._pushing = StandstillTimer()

    def make_controller(self) -> Controller:
        return DockingController(self._dock.type.backwards)

    def update(self, tick: Tick) -> None:
        task, systems, correction = self.task, self.systems, self.systems.localization.correction
        task.docking_step, systems.docks.berth = DockingStep.CONTROLLING, self._berth
        is_near = -tick.pose.x < systems.settings.scale
        if correction and not is_near:  # A late jump of the pose could no longer be steered out.
            # Wheels misjudge a half turn by degrees, which is a hand's breadth at the dock.
            has_turned_away = abs(self._dock.type.staging_turn) > LANE_ANGLE
            self._estimate.expect(correction.inverse().compose(self._dock.pose), has_turned_away)
        if systems.drive.fault and not is_near:
            task.cancel(systems.drive.fault, Reason.FAILED_TO_MAKE_PROGRESS)
        elif (
            has_reached_end(tick.robot)
            or self._is_charging(tick)
            or (is_near and self._is_held(tick))
        ):
            self.path, self.successor = None, ConfirmDocked(self._dock, self._estimate)
        elif self.path is None:
            line = np.array([(tick.pose.x, 0.0), (0.0, 0.0)])
            self.path = self.path_along(line)
            if correction:
                task.path = correction.compose(tick.robot.odom_from_path).transform(line)

    def leave_goal(self, outcome: Status) -> Status:
        return outcome._replace(message=f"The robot cannot enter the dock. {outcome.message}")

    def _is_held(self, tick: Tick) -> bool:
        """Whether the robot is driven and comes no nearer, be its wheels stalled or slipping."""
        drive, creep = self.systems.drive, tick.robot.limits.creep
        is_driven = math.hypot(*drive.commanded[:2]) > SLOWEST * creep / 2
        stride = SLOWEST * creep * PUSHING_TIME / 4
        self._pushing.update(tick.pose, tick.robot.seconds * is_driven, stride, math.inf)
        return bool(drive.fault) or self._pushing.seconds > PUSHING_TIME


class ConfirmDocked(_AtDock):
    """Comes to rest, and goes by the battery or by where the robot has stopped."""

    expects_contact = True
    activity = "Waiting in the dock."

    def update(self, tick: Tick) -> None:
        kind, rested = self._dock.type, self.systems.drive.still_time - tick.robot.limits.latency
        self.task.docking_step = DockingStep.WAIT_FOR_CHARGE
        if rested < SETTLING_TIME:
            return
        if self._is_charging(tick):
            self._succeed(tick, "Docked, and charging.")
        elif miss := self._miss(tick):
            self._retry(miss, Reason.FAILED_TO_MAKE_PROGRESS)
        elif not kind.charge_timeout:
            by_map = "Docked by the map alone, since no dock was detected."
            self._succeed(tick, "Docked." if self._estimate.count else by_map)
        elif rested > kind.charge_timeout:
            message = f"The battery did not begin to charge within {kind.charge_timeout:g} s."
            self._retry(f"{message} Check the dock's power and contacts.", Reason.FAILED_TO_CHARGE)

    def _miss(self, tick: Tick) -> str:
        """How the robot has missed the docked pose, as a sentence; empty if it has not."""
        kind = self._dock.type
        beyond, aside, turn = map(abs, tick.pose.compose(kind.facing))
        tolerance = max(kind.tolerance, self._map_error)
        # It stops short only where the dock holds it, which is as far in as it can be.
        depth = max(tolerance, self._depth)
        if beyond <= depth and aside <= tolerance and turn <= TURN_TOLERANCE * tolerance:
            return ""
        return (
            f"The robot stopped {beyond:.3f} m along, {aside:.3f} m aside and "
            f"{math.degrees(turn):.0f}° from its docked pose. Check that pose, or widen the "
            "dock's tolerance."
        )

    def _succeed(self, tick: Tick, message: str) -> None:
        self.systems.docks.berth = Berth(tick.robot.pose, self._dock.type, is_docked=True)
        self.task.cancel(message, Reason.ARRIVED)

    def _retry(self, message: str, reason: Reason) -> None:
        task, dock = self.task, self._dock
        if task.retries == dock.type.retries:
            tries = f" It tried {task.retries + 1} times." if task.retries else ""
            task.cancel(message + tries, reason)
            return
        task.retries, task.docking_step = task.retries + 1, DockingStep.RETRY
        # A robot that looks for its dock from another heading must turn to that again.
        staging = GoToStaging(dock, dock.staging_pose(self.systems))
        self.successor = LeaveDock(
            self._berth, staging if dock.type.staging_turn else FindDock(dock)
        )


def _why_unseen(stray: Pose | None) -> str:
    if stray is None:
        return "The dock was not detected from its staging pose. Check the detector and the tag."
    return (
        f"A dock was detected, but {math.hypot(stray.x, stray.y):.2f} m and "
        f"{abs(math.degrees(stray.yaw)):.0f}° from where this one should be. Check its pose, and "
        "the detector's offsets."
    )
