"""Tasks that go to goals: when to plan, and whether to wait or to go round."""

from __future__ import annotations

import math
from concurrent.futures import Future
from functools import partial

from bugbot_astar.autopilot import rolling_grid as exploring
from bugbot_astar.autopilot.journey import Journey, Parts
from bugbot_astar.autopilot.planning import NO_MAP
from bugbot_astar.autopilot.review import Answer, Question, Way, review
from bugbot_astar.autopilot.task import Goal, Task
from bugbot_astar.control.back_out import back_out
from bugbot_astar.control.controller_input import BlockReason, ControllerInput
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason, Status

REVIEW_TRAVEL = 0.6
"""The path is checked each time that the robot could have gone this many of its own scales."""
REVIEW_PERIODS = 0.1, 0.5
"""Seconds: the least and the most."""
RETHINK_PERIOD = 1.0
"""Seconds between looks for a better way, and between new plans for a blocked robot."""
RETREAT_TIME = 2.0
"""Seconds after which a retreat that has not got going is given up."""
SHORT_DETOUR = 2.0
"""Seconds. A longer one is put off for a while, in case the obstacle leaves."""
STANDING = BlockReason.SENSED, BlockReason.MAPPED
GOALS_AHEAD = 8
"""A route through more goals than this is planned as the robot goes."""


class PlannedJourney(Journey):
    """To each of the task's goals in turn: through them, or if `stops`, stopping at each."""

    may_leave_path = True

    def __init__(self, parts: Parts, task: Task, stops: bool) -> None:
        self._stops = stops
        self._answer: Future[Answer] | None = None
        super().__init__(parts, task)

    def configure(self) -> None:
        super().configure()
        self._needs_plan = True

    def _begin_goal(self) -> None:
        super()._begin_goal()
        self.route = self._answer = None
        self._needs_plan, self._has_planned = True, False
        self._asked = self._rethought = -math.inf
        self._reviewed = -1, False
        self._stations: list[float] = []
        self._reaches_goal = False
        self._closed: Status | None = None
        self._unsafe_since = self._failing_since = math.inf
        self._has_forgotten = self._is_retreating = False

    def _missing_input(self, now: float) -> Status | None:
        parts = self._parts
        if parts.grid is None and parts.waits_for_map:
            return Status(Reason.NO_MAP, NO_MAP, active=True)
        if parts.grid is None and not parts.settings.use_scan:
            return Status(Reason.NO_MAP, "With use_scan false, the robot needs a map to go by.")
        return super()._missing_input(now)

    def _steer(self, now: float, situation: ControllerInput) -> None:
        is_held = self._is_blocked and now - self._rethought > RETREAT_TIME
        if self._is_retreating and self.route and self.route.legs and not is_held:
            return
        self._is_retreating = False
        self._pass_goals()
        if self._answer is None:
            self._ask(now, situation)
        if self._answer is not None and self._answer.done():
            answer, self._answer = self._answer, None
            try:
                self._take(answer.result(), now, situation)
            except PlanningError as error:
                self._refused(error, now)

    def _pass_goals(self) -> None:
        while self.route and len(self._stations) > 1:
            if self._stations[0] - self.route.progress > self._parts.settings.scale:
                return
            del self._stations[0]
            self._next_goal()
            self._needs_plan |= not self._reaches_goal
            super()._begin_goal()

    def _next_goal(self) -> None:
        self.task.goal_index += 1
        if self._parts.grid is not None:  # or a long patrol would gather every box that it ever saw
            self._parts.perception.forget_stale(self._asked)

    def _ask(self, now: float, situation: ControllerInput) -> None:
        """Start a review of the path, if one is due."""
        parts, route, settings = self._parts, self.route, self._parts.settings
        least, most = REVIEW_PERIODS
        self._needs_plan |= route is None or route.deviation > settings.deviation_limit
        period = min(max(REVIEW_TRAVEL * settings.scale / situation.limits.speed, least), most)
        is_urgent = self._needs_plan and self._failing_since == math.inf
        if 0 <= now - self._asked < (least if is_urgent else period):
            return
        rethinks = not 0 <= now - self._rethought < RETHINK_PERIOD
        if rethinks and self._is_blocked and self.controller.block_reason in STANDING:
            self._reconsider_obstacles(now, situation)
            if self._is_retreating:
                self._rethought = now
                return
        to_map = situation.odom_from_path.inverse()
        start, sensed = (
            to_map.compose(situation.predicted),
            to_map.transform(parts.perception.unmapped()),
        )
        goals = self._goals_ahead(start, sensed)
        reviewed = parts.planning.version, bool(len(sensed))
        if self._needs_plan or reviewed != self._reviewed or len(sensed):
            rest = route.ahead() if route and not self._needs_plan else None
            question = Question(start, goals, sensed, rest, rethinks or not len(sensed))
            self._answer = parts.planning.submit(partial(review, question=question))
        self._asked, self._reviewed = now, reviewed
        if rethinks:
            self._rethought = now

    def _reconsider_obstacles(self, now: float, situation: ControllerInput) -> None:
        """The robot is blocked, so it may be wedged, or what the planner was told may be wrong."""
        if self._closed is None:
            self._parts.perception.trust_over_map(situation.pose)
            self._needs_plan |= self._unsafe_since == math.inf
            poses = back_out(situation, self._parts.settings) if self._needs_plan else None
            if poses is not None:
                to_map, self._is_retreating = situation.odom_from_path.inverse(), True
                self.task.goal_yaw, self._reaches_goal = None, False
                self.route = self._route_along(
                    to_map.transform(poses[:, :2]), poses[:, 2] + to_map.yaw
                )
            return
        memory = self._parts.perception.memory
        memory.forget(memory.is_presumed)  # A guess may not close the last way.
        if not self._has_forgotten and self._parts.grid is not None:
            self._parts.perception.forget_stale(now)  # once, for one more try
            self._has_forgotten = True

    def _goals_ahead(self, start: Pose, sensed: Points) -> list[Goal]:
        parts, task = self._parts, self.task
        last = task.goal_index + 1 if self._stops else len(task.goals)
        goals = task.goals[task.goal_index : min(last, task.goal_index + GOALS_AHEAD)]
        self._asks_for_goal = task.goal_index + len(goals) == last
        if parts.grid is None:
            scale = parts.settings.scale
            for index, goal in enumerate(goals):
                if (nearer := exploring.goal_within_reach(goal, start, scale)) is not goal:
                    goals[index:], self._asks_for_goal = [nearer], False
                    break
            grid = exploring.grid_around(parts.planning.grid, start, goals, sensed, scale)
            if grid is not parts.planning.grid:
                parts.planning.use(grid, parts.settings, parts.given_zones)
                self._needs_plan |= not self._reaches_goal
        return goals

    def _take(self, answer: Answer, now: float, situation: ControllerInput) -> None:
        self._closed, self._failing_since = answer.obstruction, math.inf
        if answer.way is None:
            self._unsafe_since = math.inf
        elif not self._is_worth_waiting(answer.way, now, situation):
            self._adopt(answer.way, situation)

    def _is_worth_waiting(self, way: Way, now: float, situation: ControllerInput) -> bool:
        """Wait for half of what going round would cost: never much worse than the best choice."""
        if self._needs_plan or self.route is None or self._parts.grid is None:
            return False
        self._unsafe_since = min(self._unsafe_since, now)
        detour = (way.plan.length - self.route.remaining) / situation.limits.speed
        patience = min(detour - SHORT_DETOUR, self._parts.settings.retry_timeout) / 2
        return now - self._unsafe_since < patience

    def _adopt(self, way: Way, situation: ControllerInput) -> None:
        task, plan = self.task, way.plan
        self._reaches_goal, self._stations = self._asks_for_goal, list(way.stations)
        goal = task.goals[task.goal_index if self._stops else -1]
        task.goal_yaw = goal[2] if len(goal) > 2 and self._reaches_goal else None
        task.plan, task.path = plan, plan.points
        task.replans += self._has_planned
        self.route = self._route_along(plan.points, plan.headings)
        self._needs_plan, self._has_planned, self._unsafe_since = False, True, math.inf

    def _refused(self, error: PlanningError, now: float) -> None:
        """The map allows no way. If there was one before, it may open again."""
        self.route, self._failing_since = None, min(self._failing_since, now)
        if self._has_planned and now - self._failing_since < self._parts.settings.retry_timeout:
            self.task.status = Status(error.reason, error.message, active=True)
        else:
            self._give_up(error.reason, error.message)

    def _obstruction(self) -> Status:
        return self._closed or super()._obstruction()

    def _approach_again(self, here: Pose, end: Points) -> None:
        self.route = None

    def _arrive(self, message: str) -> None:
        if not self._reaches_goal:
            self.route = None
            return
        if self.task.plan and self.task.plan.goal_offset:
            offset = self.task.plan.goal_offset
            message += f" The goal was moved by {offset:.3f} m, away from an obstacle."
        self._go_on(Reason.ARRIVED, message)

    def _give_up(self, reason: Reason, message: str) -> None:
        if self._stops:
            self.task.missed.append((self.task.goal_index, Status(reason, message)))
        self._go_on(reason, message)

    def _go_on(self, reason: Reason, message: str) -> None:
        """To the next goal, if there is one to stop at."""
        task = self.task
        if self._stops and task.goal_index + 1 < len(task.goals):
            self._next_goal()
            self._begin_goal()
            return
        if task.missed:
            missed = ", ".join(f"{index + 1} ({status.reason})" for index, status in task.missed)
            message += f" Waypoints missed: {missed}."
        self._end(reason, message)
