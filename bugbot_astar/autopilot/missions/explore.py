"""The mission that maps a place: from frontier to frontier until none is left, and then home.

It always ends. Each place is tried only a few times before it is given up, and the places are
finite, since the robot keeps near walls or within its `explore_bounds`.
"""

from __future__ import annotations

import math
from contextlib import suppress
from enum import Enum

import numpy as np

from bugbot_astar.autopilot.missions.mission import Mission, Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.planner_client import Pending
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import ExplorationProgress, Task
from bugbot_astar.geometry.pose import NO_POINTS, ORIGIN, Pose
from bugbot_astar.mapping import frontiers
from bugbot_astar.mapping.frontiers import Frontier, FrontierQuery, Outlook, Place
from bugbot_astar.mapping.mapper import Mapper
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason, Status

MAP_DELAY = 1.3
"""The seconds that the robot allows for what it has seen to reach the map."""
PASSING_TIME = 3.0
"""The seconds in which a walker leaves a doorway, and the map shows that."""
OPEN_GROUND = 60.0
"""With no bounds, the robot goes at most this many of its scales from a wall or from home."""
MOST_MISSES = 3
"""A place is given up when so many tries have left it unseen."""
MOST_FAILURES = 3
"""The task fails when the robot has been held up this often in one spot."""
MOST_NAMED = 5
"""The last message says where so many of the places are that were given up."""
SAME_FRONTIER = 3.0
"""Places within this many of the robot's scales of each other are on one frontier."""
LOOKS_APART = 3.0
"""The robot goes at least this many of its scales between two looks that only fix its pose."""

NO_WAY = Reason.NO_VALID_PATH, Reason.GOAL_OCCUPIED, Reason.GOAL_UNKNOWN, Reason.TIMEOUT
"""The planner's refusals that are the viewpoint's fault, and not the robot's."""


class Phase(Enum):
    """What an exploring robot is doing."""

    CHOOSING = "Choosing where to go"
    TRAVELLING = "Exploring"
    LOOKING = "Looking round"
    RETURNING = "Coming home"


class Explore(Navigate):
    """Sees all that the robot can reach, and comes back to where it began."""

    def __init__(self, settings: AutopilotSettings) -> None:
        settings.check_can_explore()
        super().__init__([ORIGIN], stops=True)
        self._goals.clear()
        self._phase = Phase.CHOOSING
        self._since = 0.0
        """The task's time, in seconds, at which the look began or the next choice is due."""
        self._home: Pose | None = None
        self._frontier: Frontier | None = None
        self._choice: Pending[Outlook] | None = None
        self._setback: Status | None = None
        """Why the robot got no further, until that has been acted on."""
        self._has_tried = False
        """Whether the robot has done what it could to see the frontier."""
        self._has_turned_home = False
        self._left: set[Place] = set()
        self._spent: list[Place] = []
        self._misses: list[Place] = []
        self._given_up: list[Place] = []
        self._shut_off: list[Place] = []
        self._failures: list[Place] = []
        self._barriers, self._has_retried_barriers = NO_POINTS, False

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        super().begin(task, systems, replaced)
        task.exploration = ExplorationProgress()

    @property
    def fence(self) -> Zones:
        return self.systems.settings.exploration_fence

    @property
    def activity(self) -> str:
        progress = self.task.exploration
        return f"{self._phase.value}: {progress}." if any(progress or ()) else "Looking round."

    @property
    def is_at_goal(self) -> bool:
        return self._phase is Phase.RETURNING and self.is_path_current and super().is_at_goal

    def missing_input(self) -> Status | None:
        return None  # There may be no map until the robot has looked round.

    def update(self, tick: Tick) -> None:
        if self._home is None:
            self._home = tick.pose
            if problem := self.systems.settings.why_out_of_bounds(tick.pose):
                self.task.cancel(problem, Reason.INVALID_GOAL)
                return
        if self._setback:
            self._take_setback(self._setback, tick)
        if self._phase is not Phase.LOOKING and self._is_look_due(tick):
            self._look_round(tick)
        if self._phase is Phase.LOOKING:
            self._go_on_looking(tick)
        if self._phase is Phase.TRAVELLING:
            self._go_on_travelling(tick)
        if self._phase is Phase.CHOOSING:
            self._choose(tick)
        if self._phase in (Phase.TRAVELLING, Phase.RETURNING):
            self._think_again(tick)
        if self._phase in (Phase.TRAVELLING, Phase.RETURNING):
            super().update(tick)
        if self._phase is Phase.TRAVELLING and self.refusal and self.refusal.reason in NO_WAY:
            self._abandon_viewpoint(tick)

    def leave_goal(self, outcome: Status) -> Status | None:
        done = f"Exploring is done: {self.task.exploration}."
        if unseen := self._shut_off + self._given_up:
            places = ", ".join(f"({x:.1f}, {y:.1f})" for x, y in unseen[:MOST_NAMED])
            done += f" It could not see all at {places}{' and more' * (len(unseen) > MOST_NAMED)}."
        if self._phase is Phase.RETURNING:
            if outcome.reason == Reason.ARRIVED:
                return Status(outcome.reason, f"{outcome.message} {done}")
            return Status(outcome.reason, f"{done} On the way home: {outcome.message}")
        if self.refusal:
            return outcome
        self._setback, self.path = outcome, None
        return None

    def _take_setback(self, setback: Status, tick: Tick) -> None:
        """Go elsewhere, unless it is the robot that is stuck."""
        self._setback = None
        self._failures.append(tick.pose[:2])
        if self._count(self._failures, tick.pose[:2]) >= MOST_FAILURES:
            self.task.cancel(setback.message, setback.reason)
        elif self.obstruction:
            to_map = tick.robot.odom_from_path.inverse()
            sensed = to_map.transform(self.systems.perception.sensed())
            self._barriers = np.concatenate((self._barriers, sensed))
        self._abandon_viewpoint(tick)

    def _abandon_viewpoint(self, tick: Tick) -> None:
        if self._frontier and self._frontier.viewpoint:
            self._spent.append(self._frontier.viewpoint)
        self._has_tried = True
        self._stop_and_choose(tick.time)

    # Choosing

    def _stop_and_choose(self, time: float) -> None:
        self._phase, self._since, self._choice, self.refusal = Phase.CHOOSING, time, None, None
        self.drop_path()

    def _choose(self, tick: Tick) -> None:
        """Ask for the best frontier, and head for it. Meanwhile the last path holds."""
        if self.path and not self.path.legs:
            self.drop_path()
        if tick.time < self._since:
            return
        if (grid := self.systems.map.grid) is None:
            if tick.time > self._since + self.systems.settings.input_timeout:
                message = "The sensor sees nothing to make a map of. Check that it works, and "
                message += "start within its reach of a wall."
                self.task.cancel(message, Reason.NO_MAP)
            return
        last = self._frontier
        if self._has_tried and last and not last.is_shut_off and self._is_unseen():
            self._miss(last.place)
        self._has_tried = False
        self._choice = self._choice or self._ask_for_frontier(grid, tick)
        if not self._choice.is_answered(tick.time):
            return
        choice, self._choice, self.refusal = self._choice, None, None
        try:
            frontier, self._shut_off = choice.future.result()
        except PlanningError:
            self._stop_and_choose(tick.time + MAP_DELAY)
            message = "The robot is too near a wall, or in a zone, to explore from here: move it."
            self.refusal = Status(Reason.START_OCCUPIED, message, active=True)
            return
        self._frontier = frontier
        self._note_progress(grid)
        if frontier:
            self._head_for(frontier, tick)
        elif last and len(tick.robot.surroundings.movers):
            self._stop_and_choose(tick.time + PASSING_TIME)
        elif len(self._barriers) and not self._has_retried_barriers:
            # Whoever stood in a door may have left by now.
            self._barriers, self._has_retried_barriers = NO_POINTS, True
        else:
            assert self._home
            self._phase, self._since = Phase.RETURNING, tick.time + PASSING_TIME
            self._has_turned_home = True
            self.redirect(self._home)

    def _think_again(self, tick: Tick) -> None:
        """Now and then on the way, see whether the map still calls for this goal.

        A wall may have been seen across the frontier, or a door open that someone stood in.
        """
        grid, last = self.systems.map.grid, self._frontier
        if tick.time < self._since or tick.is_blocked or grid is None:
            return
        self._choice = self._choice or self._ask_for_frontier(grid, tick)
        if not self._choice.is_answered(tick.time):
            return
        choice, self._choice, self._since = self._choice, None, tick.time + PASSING_TIME
        with suppress(PlanningError):
            best, self._shut_off = choice.future.result()
            if best and not (last and self._count([last.place], best.place, SAME_FRONTIER)):
                self._leave_frontier()
                self._frontier = best
                self._head_for(best, tick)
            elif last and not best:
                self._leave_frontier()
        self._note_progress(grid)

    def _leave_frontier(self) -> None:
        """A place that keeps coming back, as the map shifts, must not hold the robot for ever."""
        if self._frontier:
            if self._frontier.place in self._left:
                self._miss(self._frontier.place)
            self._left.add(self._frontier.place)
        self._phase, self._since, self._choice = Phase.CHOOSING, 0.0, None

    def _note_progress(self, grid: GridMap) -> None:
        area = self.systems.settings.without_floor_beyond_bounds(grid).floor_area
        left = self._frontier.total if self._frontier else 0
        self.task.exploration = ExplorationProgress(
            area, left, len(self._given_up + self._shut_off)
        )

    def _ask_for_frontier(self, grid: GridMap, tick: Tick) -> Pending[Outlook]:
        assert self._home
        limits = tick.robot.limits
        query = FrontierQuery(
            grid,
            self.systems.map.zones,
            self.systems.settings,
            tick.pose,
            self._home[:2],
            limits.speed / limits.turn_rate,
            math.inf if self.fence else OPEN_GROUND * self.systems.settings.scale,
            np.reshape(self._spent, (-1, 2)),
            np.reshape(self._given_up, (-1, 2)),
            self._barriers,
            wants_nooks=not self._has_turned_home,
        )
        return self.systems.planner.request(lambda _: frontiers.outlook(query), tick.time, 2)

    def _head_for(self, frontier: Frontier, tick: Tick) -> None:
        if frontier.viewpoint is None:
            self._given_up.append(frontier.place)
            self._phase, self._since = Phase.CHOOSING, 0.0
            return
        self._phase, self._since = Phase.TRAVELLING, tick.time + PASSING_TIME
        self.redirect(frontier.viewpoint)

    def _miss(self, place: Place) -> None:
        self._misses.append(place)
        if self._count(self._misses, place) >= MOST_MISSES:
            self._given_up.append(place)

    # Travelling and looking

    def _go_on_travelling(self, tick: Tick) -> None:
        assert self._frontier
        if not self._is_unseen():
            self._leave_frontier()
        elif (
            self.path
            and self.is_path_current
            and self.path.remaining < self.systems.settings.scale / 2
        ):
            assert self._frontier.viewpoint
            self._spent.append(self._frontier.viewpoint)
            self._has_tried = True
            is_retry = self._count(self._misses, self._frontier.place, SAME_FRONTIER)
            if is_retry or self._frontier.is_shut_off or tick.robot.surroundings.sight.is_narrow:
                self._look_round(tick)
            else:
                self._stop_and_choose(tick.time + MAP_DELAY)

    def _is_look_due(self, tick: Tick) -> bool:
        """A few beams place the robot only by what they see in a whole turn."""
        mapper, sight = self.systems.localization, tick.robot.surroundings.sight
        assert isinstance(mapper, Mapper)
        is_wanted = mapper.wants_look_round or (sight.is_narrow and not self._spent)
        return is_wanted and not self._count(self._spent, tick.pose[:2], LOOKS_APART)

    def _look_round(self, tick: Tick) -> None:
        here = tick.robot.odom_from_path.inverse().compose(tick.robot.predicted)
        self._phase, self._since, self._choice = Phase.LOOKING, tick.time, None
        self._spent.append(here[:2])
        self.redirect(here[:2])
        self.task.goal_yaw, self.path = None, self.systems.paths.turn(here, math.tau)

    def _go_on_looking(self, tick: Tick) -> None:
        has_seen = not (tick.robot.surroundings.sight.is_narrow or self._is_unseen())
        has_no_room = tick.is_blocked and tick.time - self._since > MAP_DELAY
        if has_seen or has_no_room or not (self.path and self.path.legs):
            self._stop_and_choose(tick.time + MAP_DELAY * (not has_seen))

    def _is_unseen(self) -> bool:
        """What is shut off stays so for a whole look: it takes many views to wear a wall away."""
        grid, frontier = self.systems.map.grid, self._frontier
        if not (grid and frontier):
            return grid is None
        settings = self.systems.settings
        return frontier.is_shut_off or frontiers.is_still_unseen(grid, frontier.place, settings)

    def _count(self, places: list[Place], place: Place, scales: float = 1.0) -> int:
        """How many of `places` are within so many of the robot's `scales` of this one."""
        near = scales * self.systems.settings.scale
        return sum(math.dist(each, place) < near for each in places)
