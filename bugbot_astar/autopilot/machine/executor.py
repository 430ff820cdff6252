"""The state machine of one task, which the library, the commands and the nodes all run.

A task begins once its mission can be made, and then goes through the states in `states.py`. From
any of them it may wait for an input and come back, or get its outcome and brake to rest. A mission
may hand the task on to a successor, and a robot that is in a dock leaves it first.
"""

from __future__ import annotations

from collections.abc import Callable

from bugbot_astar.autopilot.docking.undock import LeaveDock, berth_of
from bugbot_astar.autopilot.machine.context import TaskContext
from bugbot_astar.autopilot.machine.make_way import MakeWay
from bugbot_astar.autopilot.machine.recoveries import BackOut, ClearMemory, Recovery, TrustSensors
from bugbot_astar.autopilot.machine.states import COASTING_TIME, Driving, Planning, State
from bugbot_astar.autopilot.missions.mission import Mission, Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.preview import Preview
from bugbot_astar.autopilot.planner_client import NO_MAP
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import MissingInput, Task
from bugbot_astar.control.controller import brake
from bugbot_astar.geometry.pose import Velocity
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.drive import LONGEST_STEP
from bugbot_astar.status import Reason, Status

RECOVERIES = MakeWay, ClearMemory, TrustSensors, BackOut
"""A blocked robot tries these in this order."""
STILL = Velocity()
PAUSED = Status(Reason.PAUSED, "Paused; resume to go on.")

MissionMaker = Callable[[], Mission | Preview]
"""Makes a task's mission. It may raise MissingInput, and is then called again at the next step."""


class TaskExecutor:
    """Carries out `task`. `replaced` is the executor of the task that was under way, if any."""

    def __init__(
        self, make: MissionMaker, systems: Subsystems, replaced: TaskExecutor | None = None
    ) -> None:
        self.task = Task()
        self.context: TaskContext | None = None
        """The mission that moves the robot, once it has been made."""
        self.state: State = Planning()
        self._waiting_since: float | None = None  # for an input; the state then goes on
        self._make, self._systems = make, systems
        self._preview: Preview | None = None
        self._recoveries: list[Recovery] = []
        self._now: float | None = None
        self._time = 0.0
        self._may_be_docked = True
        self._make_mission(replaced)

    @property
    def has_set_off(self) -> bool:
        """Whether the task has acted on the robot's pose, so that a new pose would spoil it."""
        return self.context is not None and self._time > 0

    def step(self, now: float, seconds: float, is_paused: bool = False) -> Velocity:
        """The velocity to command, `seconds` after the robot's last step."""
        task, systems, last, self._now = self.task, self._systems, self._now, now
        if last is not None and now < last:
            return self._halt(Reason.NO_POSE, "The clock went back; send the goal again.")
        expects_contact = self.context and self.context.mission.expects_contact
        if systems.drive.fault and task.is_moving and not expects_contact:
            return self._halt(Reason.FAILED_TO_MAKE_PROGRESS, systems.drive.fault)
        if not (task.outcome or is_paused):
            try:
                if (velocity := self._advance(now, seconds)) is not None:
                    return velocity
            except MissingInput as missing:
                self._wait(
                    now, missing.status, min(missing.timeout, systems.settings.input_timeout)
                )
        elif is_paused:
            task.activity, self._waiting_since = PAUSED, None
        return self._stop(now, seconds)

    def _advance(self, now: float, seconds: float) -> Velocity | None:
        """Take one step of a task that goes on. None means that the robot is to come to rest."""
        if missing := self._make_mission():
            raise missing
        if self._preview:
            self._advance_preview(self._preview, now)
        if (context := self.context) is None:
            return None
        systems, mission = self._systems, context.mission
        if mission.successor:
            return self._hand_over(mission.successor, now, seconds)
        if delay := mission.missing_input():
            raise MissingInput(*delay[:2])
        if self.task.outcome:
            return None
        if hazard := systems.missing_input(now, mission.is_on_map):
            self._wait(now, hazard, systems.settings.input_timeout)
            return STILL

        seconds = min(seconds, LONGEST_STEP)
        follows_plan = isinstance(mission, Navigate) and self.state.follows_mission
        robot = systems.controller_input(
            now, seconds, mission.is_on_map, mission.top_speed, follows_plan
        )
        if self._may_be_docked and mission.undocks_first:
            self._may_be_docked = False
            if berth := berth_of(systems, robot):
                return self._hand_over(LeaveDock(berth, then=mission), now, seconds)
        monitored = systems.monitored(robot, now) if mission.obeys_monitor else robot
        if isinstance(monitored, Status):
            self._wait(now, monitored, systems.settings.retry_timeout)
            return STILL
        self._waiting_since = None

        self._time += seconds
        robot = mission.adapt(monitored)
        pose = robot.odom_from_path.inverse().compose(robot.pose)
        tick = Tick(now, self._time, robot, context.is_blocked, pose)
        for recovery in self._recoveries:
            recovery.observe(tick)
        if self.state.follows_mission:
            mission.update(tick)
        while not self.task.outcome:
            result = self.state.step(context, self._recoveries, tick)
            if isinstance(result, Velocity):
                return result
            self.state = result
        return None

    def _hand_over(self, mission: Mission, now: float, seconds: float) -> Velocity | None:
        self.state, self._recoveries = Planning(), []
        self._begin(mission, None)
        return self._advance(now, seconds)

    def _make_mission(self, replaced: TaskExecutor | None = None) -> MissingInput | None:
        """Make the mission unless that has been done, or say what it is waiting for."""
        if self.context or self._preview:
            return None
        try:
            mission = self._make()
        except MissingInput as missing:
            self.task.activity = missing.status
            return missing
        except PlanningError as error:
            self.task.cancel(error.message, error.reason)
        except ValueError as error:
            self.task.cancel(str(error), Reason.INVALID_GOAL)
        else:
            self._waiting_since = None
            if isinstance(mission, Preview):
                self._preview = mission
                self.task.activity = Status(Reason.IDLE, "Planning.")
            else:
                self._begin(mission, replaced)
        return None

    def _begin(self, mission: Mission, replaced: TaskExecutor | None) -> None:
        before = replaced.context.mission if replaced and replaced.context else None
        mission.begin(self.task, self._systems, before)
        self.context = TaskContext(mission)
        if isinstance(mission, Navigate):
            self._recoveries = [kind(self.context, mission) for kind in RECOVERIES]
        if replaced and replaced.context and before and before.is_on_map and mission.is_on_map:
            self.context.controller.take_over(replaced.context.controller)
            # New goals that come faster than their plans must not keep an old path alive.
            if isinstance(state := replaced.state, Planning):
                self.state = Planning(state.old_path, state.coasting_ends - replaced._time)
            elif isinstance(state, Driving):
                self.state = Planning(before.path, COASTING_TIME)

    def _advance_preview(self, preview: Preview, now: float) -> None:
        if self._systems.map.grid is None and self._systems.map.is_expected:
            raise MissingInput(Reason.NO_MAP, NO_MAP)
        try:
            if preview.advance(self.task, self._systems, now):
                self.task.cancel("Found a path.", Reason.OK)
        except PlanningError as error:
            self.task.cancel(error.message, error.reason)

    def _wait(self, now: float, missing: Status, timeout: float) -> None:
        self._waiting_since = now if self._waiting_since is None else self._waiting_since
        self.task.activity = missing
        waited = now - self._waiting_since
        if waited and waited >= timeout:  # No time passes while a simulation's clock is paused.
            self.task.cancel(missing.message, missing.reason)

    def _stop(self, now: float, seconds: float) -> Velocity:
        """Brake within the base's acceleration, unless an input is missing."""
        systems = self._systems
        if not self.task.is_moving or systems.missing_input(now, needs_pose=False):
            return STILL
        return brake(systems.controller_input(now, seconds))

    def _halt(self, reason: Reason, message: str) -> Velocity:
        self.task.cancel(message, reason)
        return STILL
