"""The mission that goes to goals: when to plan, and whether to wait or to go round."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from bugbot_astar.autopilot.arguments import checked_goals
from bugbot_astar.autopilot.missions import rolling_grid
from bugbot_astar.autopilot.missions.forwards import prefers_forwards, replan_forwards
from bugbot_astar.autopilot.missions.itinerary import Itinerary, Waypoints
from bugbot_astar.autopilot.missions.mission import SURE, Mission, Tick
from bugbot_astar.autopilot.missions.replanning import PlanRequest, PlanResult, replan
from bugbot_astar.autopilot.planner_client import NO_MAP, Pending, Stamp
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import Goal, Task
from bugbot_astar.control.controller import reach_of
from bugbot_astar.geometry.pose import Points, Pose, clamp
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason, Status

CHECK_TRAVEL = 0.6
"""The path is checked each time that the robot could have gone this many of its own scales."""
CHECK_PERIODS = 0.1, 0.5
"""The least and the most seconds between two checks."""
SHORT_CUT_PERIOD = 1.0
"""The seconds between two looks for a better path."""
SHORT_DETOUR = 2.0
"""A detour of more seconds than this is put off for a while, in case the obstacle leaves."""
LONG_DETOUR = 6.0
"""A robot does not even set off on a detour of more seconds than this without first waiting."""
GOALS_AHEAD = 8, 64
"""The fewest and the most through-poses in one plan. The rest are planned as the robot goes."""
ON_GOAL, PAST_GOAL = 0.5, 2.0
"""A through-pose is passed within the first of these many scales, or abreast within the second."""
SEEKING_TIME = 8.0
"""A robot that is unsure at its goal drives up to this many seconds away, for a better view."""
SEEKING = "The pose is unsure, so the robot goes to look for landmarks."


class _Span(NamedTuple):
    """Which of the task's goals a request or a path is for."""

    goals: range
    ends_at_stop: bool


class _Request(NamedTuple):
    pending: Pending[PlanResult]
    span: _Span
    has_sensed: bool


@dataclass
class _Adopted:
    """The itinerary in force, and what it was made for."""

    itinerary: Itinerary
    span: _Span
    stamp: Stamp
    """Its map is the last on which the path was checked."""
    has_sensed: bool
    """Whether there were sensed obstacles at that check."""
    is_spoilt: bool = False


class Navigate(Mission):
    """Goes to each of `goals` in turn: through them or, if it `stops`, stopping at each."""

    may_leave_path = True

    def __init__(self, goals: Iterable[Sequence[float]], stops: bool = False) -> None:
        self._goals, self._stops = checked_goals(goals), stops
        self._request: _Request | None = None
        self._adopted: _Adopted | None = None
        self._detour_since: float | None = None
        self._vantage: Goal | None = None
        """Where it is going for a better view of the map, before it comes back to the goal."""
        self._has_sought = False
        self._widest_berth = 0.0, 0
        """The most metres by which a through-pose was missed, and its index."""
        self._reset()

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        super().begin(task, systems, replaced)
        task.goals = self._goals
        # A stream of goals must not start the wait at an obstacle again and again.
        self._may_wait_first = replaced is None

    def missing_input(self) -> Status | None:
        has_map = self.systems.map.grid is not None
        if not has_map and self.systems.map.is_expected:
            return Status(Reason.NO_MAP, NO_MAP)
        if not (has_map or self.systems.settings.use_scan):
            self.task.cancel("With use_scan false, the robot needs a map to go by.", Reason.NO_MAP)
        return None

    def update(self, tick: Tick) -> None:
        self._pass_goals(tick)
        if self._vantage and self._has_looked(tick):
            self.approach_again(tick.pose)
        self._request = self._request or self._ask(tick)
        if self._request and self._request.pending.is_answered(tick.time):
            request, self._request = self._request, None
            self._take_answer(request, tick)

    def replan(self) -> None:
        """Have a new path made as soon as may be. Until it comes, the old one holds."""
        if self._adopted:
            self._adopted.is_spoilt = True

    def redirect(self, goal: Goal) -> None:
        """Head for a further goal to stop at. Until the path there comes, the old one holds."""
        self._goals.append(tuple(goal))
        self.task.goal_index = len(self._goals) - 1
        self.refusal = None
        self._ask_afresh()
        self.systems.perception.forget_stale(self.systems.localization.odometry.time)
        self.replan()

    @property
    def is_path_current(self) -> bool:
        """Whether the last path was planned for the present goal."""
        return bool(self._adopted and self.task.goal_index in self._adopted.span.goals)

    def drop_path(self) -> None:
        """The robot has left its path, so neither that nor an answer about it is of any use."""
        self.path = None
        self._ask_afresh()

    @property
    def is_at_goal(self) -> bool:
        return bool(self._adopted and self._adopted.span.ends_at_stop and not self._vantage)

    def approach_again(self, here: Pose) -> None:
        self._vantage = None
        self.drop_path()

    def seek_landmarks(self) -> bool:
        localization, settings = self.systems.localization, self.systems.settings
        within = SEEKING_TIME * settings.max_linear_vel
        room = settings.padded_radius + localization.doubt
        self._vantage = None if self._has_sought else localization.vantage(within, room)
        if self._vantage:
            self._has_sought = True
            self.drop_path()
        return bool(self._vantage)

    @property
    def activity(self) -> str:
        return SEEKING if self._vantage else super().activity

    def _has_looked(self, tick: Tick) -> bool:
        """Whether the robot has come as near to the vantage point as it need, or can."""
        assert self._vantage
        settings = self.systems.settings
        is_sure = self.systems.localization.doubt <= SURE * settings.xy_goal_tolerance
        is_there = math.dist(tick.pose[:2], self._vantage) < PAST_GOAL * settings.scale
        return is_sure or is_there or tick.is_blocked or bool(self.refusal or self.obstruction)

    def leave_goal(self, outcome: Status) -> Status | None:
        task, message = self.task, outcome.message
        if outcome.reason != Reason.ARRIVED:
            if self._stops:
                task.missed.append((task.goal_index, outcome))
        elif task.plan and (offset := task.plan.goal_offset):
            message += f" The goal was moved by {offset:.3f} m, away from an obstacle."
        if self._stops and task.goal_index + 1 < len(task.goals):
            self._next_goal()
            self._reset()
            return None
        berth, index = self._widest_berth
        if berth > PAST_GOAL * self.systems.settings.scale:
            message += f" Goal {index + 1} was taken, and was passed {berth:.2f} m off."
        if task.missed:
            missed = ", ".join(f"{index + 1} ({status.reason})" for index, status in task.missed)
            message += f" Waypoints missed: {missed}."
        return Status(outcome.reason, message)

    def _ask_afresh(self) -> None:
        """Drop the request under way and what earlier answers said, so that a new one is due."""
        self._request = self.obstruction = self._detour_since = None
        self.patience, self._asked = 0.0, -math.inf

    def _reset(self) -> None:
        self._adopted = None
        self._vantage, self._has_sought = None, False
        self._looked_for_short_cut = -math.inf
        self._closest = math.inf
        self._has_dropped_answer = False
        self.refusal = None
        self.drop_path()

    # Passing through-poses

    @property
    def _stop_index(self) -> int:
        """The index of the next goal to stop at."""
        return self.task.goal_index if self._stops else len(self._goals) - 1

    def _pass_goals(self, tick: Tick) -> None:
        task, here, scale = self.task, tick.pose[:2], self.systems.settings.scale
        while task.goal_index < self._stop_index:
            self._closest = min(self._closest, math.dist(here, self._goals[task.goal_index][:2]))
            if self._closest > ON_GOAL * scale and not self._is_abreast(here):
                return
            self._widest_berth = max(self._widest_berth, (self._closest, task.goal_index))
            self._next_goal()

    def _is_abreast(self, here: tuple[float, ...]) -> bool:
        """Whether the robot has come to where its path passes the present through-pose."""
        adopted, path, index = self._adopted, self.path, self.task.goal_index
        if not (adopted and path and index in adopted.span.goals):
            return False
        scale, stations = self.systems.settings.scale, adopted.itinerary.stations
        station = stations[index - adopted.span.goals.start]
        if path.progress < station - ON_GOAL * scale / 2:
            return False
        is_near = math.dist(here, path.line.at(station)[0]) < PAST_GOAL * scale
        adopted.is_spoilt |= not is_near  # It has gone wide, and must come back.
        return is_near

    def _next_goal(self) -> None:
        self.task.goal_index += 1
        self._closest = math.inf
        if self.systems.map.grid is not None:  # or a patrol would gather every box that it ever saw
            self.systems.perception.forget_stale(self.systems.localization.odometry.time)

    # Asking

    def _ask(self, tick: Tick) -> _Request | None:
        """Ask for a path, or for a check of this one, if either is due."""
        systems, adopted, path = self.systems, self._adopted, self.path
        needs_path = self._needs_path(tick)
        period = CHECK_TRAVEL * systems.settings.scale / tick.robot.limits.speed
        is_urgent = needs_path and self.refusal is None
        if tick.time - self._asked < clamp(0.0 if is_urgent else period, *CHECK_PERIODS):
            return None
        self._asked = tick.time
        to_map = tick.robot.odom_from_path.inverse()
        sensed = to_map.transform(systems.perception.unmapped())
        waypoints, span = self._waypoints(tick, to_map.compose(tick.robot.predicted), sensed)
        request = PlanRequest(waypoints, sensed)
        if not adopted and self._may_wait_first and systems.map.grid is not None:
            request = request._replace(longest_detour=LONG_DETOUR * tick.robot.limits.speed)
        elif adopted and path and not needs_path:
            is_map_new = adopted.stamp.map != systems.planner.stamp.map
            if not (is_map_new or len(sensed) or adopted.has_sensed):
                return None
            seeks_better = tick.time - self._looked_for_short_cut >= SHORT_CUT_PERIOD
            self._looked_for_short_cut = tick.time if seeks_better else self._looked_for_short_cut
            seeks_better |= not len(sensed)
            request = PlanRequest(waypoints, sensed, path.ahead(), is_map_new, seeks_better)
        answer = replan_forwards if prefers_forwards(systems.settings) else replan
        job, searches = partial(answer, request=request), 2 * len(waypoints.goals)
        return _Request(systems.planner.request(job, tick.time, searches), span, bool(len(sensed)))

    def _needs_path(self, tick: Tick) -> bool:
        adopted, path, settings = self._adopted, self.path, self.systems.settings
        return (
            not (adopted and path)
            or adopted.is_spoilt
            or adopted.stamp.settings != self.systems.planner.stamp.settings
            or path.deviation > settings.deviation_limit
            or (not self.is_at_goal and path.remaining < reach_of(settings, tick.robot.limits))
        )

    def _waypoints(self, tick: Tick, start: Pose, sensed: Points) -> tuple[Waypoints, _Span]:
        """The goals to plan through now: enough that the robot need not slow for the path's end."""
        systems, first, (fewest, most) = self.systems, self.task.goal_index, GOALS_AHEAD
        length, wanted = 0.0, 2 * reach_of(systems.settings, tick.robot.limits)
        goals = [self._vantage or self._goals[first]]
        for goal in self._goals[first + 1 : min(self._stop_index + 1, first + most)]:
            if len(goals) >= fewest and length > wanted:
                break
            length += math.dist(goals[-1][:2], goal[:2])
            goals.append(goal)
        count = len(goals)
        if systems.map.grid is None:
            scale, before = systems.settings.scale, systems.planner.grid
            goals, count = rolling_grid.goals_within_reach(goals, start, scale)
            grid = rolling_grid.grid_around(before, start, goals, sensed, scale)
            if grid is not before:
                systems.planner.use(grid, systems.map.zones)
        span = _Span(range(first, first + count), first + count > self._stop_index)
        closest = self._closest if count else math.inf
        departure = self.systems.paths.departure(tick.robot)
        return Waypoints(start, goals, span.ends_at_stop, closest, departure), span

    # Taking answers

    def _take_answer(self, request: _Request, tick: Tick) -> None:
        stamp = request.pending.stamp
        is_stale = stamp != self.systems.planner.stamp
        # Maps may come faster than plans. So a second stale answer is taken, and checked in turn.
        self._has_dropped_answer = is_stale and not self._has_dropped_answer
        if self._has_dropped_answer:
            self._asked = -math.inf
            return
        try:
            itinerary, self.obstruction, is_detour = request.pending.future.result()
        except PlanningError as error:
            # A way that the map once allowed may open again.
            self.drop_path()
            self.refusal = Status(error.reason, error.message, bool(self._adopted) or is_stale)
            self._asked = tick.time
            return
        if itinerary and not (is_detour and self._is_worth_waiting(itinerary, tick)):
            self._adopt(_Adopted(itinerary, request.span, stamp, request.has_sensed), tick)
        elif self._adopted:
            self._adopted.stamp = self._adopted.stamp._replace(map=stamp.map)
            self._adopted.has_sensed = request.has_sensed
            if not itinerary:
                self.patience, self._detour_since = 0.0, None

    def _is_worth_waiting(self, detour: Itinerary, tick: Tick) -> bool:
        """Wait for half of what going round would cost.

        As in the ski-rental problem, that is never much worse than the best choice in hindsight.
        """
        if self.path is None or self.systems.map.grid is None:
            return False
        self._detour_since = tick.time if self._detour_since is None else self._detour_since
        delay = (detour.plan.length - self.path.remaining) / tick.robot.limits.speed
        self.patience = max(delay - SHORT_DETOUR, 0.0) / 2
        return tick.time - self._detour_since < self.patience

    def _adopt(self, adopted: _Adopted, tick: Tick) -> None:
        task, plan, stop = self.task, adopted.itinerary.plan, self._goals[self._stop_index]
        task.goal_yaw = stop[2] if len(stop) > 2 and adopted.span.ends_at_stop else None
        task.plan, task.path = plan, plan.points
        task.replans += self._adopted is not None
        self._adopted = adopted
        self.path = self.path_along(plan.points, plan.headings, turns_first=tick.is_blocked)
        self.refusal = self._detour_since = None
        self.patience = 0.0
