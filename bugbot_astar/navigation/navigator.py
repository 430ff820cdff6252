"""The planner's decisions: a goal's life, from its first path to its end."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

from bugbot_astar.control.route import Route
from bugbot_astar.navigation.goal import Goal
from bugbot_astar.navigation.messages import NO_POINTS, RECOVERABLE, Order, Place, Point, Status
from bugbot_astar.navigation.senses import Senses
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.navigation.surroundings import Surroundings
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.status import Reason

TICK_PERIOD = 0.1
MAX_SETBACKS = 3
RETRY_PERIOD = 0.5
"""Seconds between resends of a path, retries of a blocked goal, and looks for a better way."""
MARKS_PATIENCE = 2.0
"""Seconds for which a robot waits for what has closed its way, before it doubts its marks."""
TF_TIMEOUT = 1.0
REMEMBERED_GOALS = 1000


class Navigator:
    """Decides when to plan, and hands each order to `send`. Call `tick` every TICK_PERIOD.

    `stamp` gives a new, ever larger id at each call.
    """

    def __init__(
        self,
        world: Surroundings,
        senses: Senses,
        settings: NavigationSettings,
        send: Callable[[Order], None],
        stamp: Callable[[], int],
    ) -> None:
        self.settings = settings
        self.status = Status("NO_MAP", world.no_map)
        self.goal: Goal | None = None
        self._world, self._senses, self._send, self._stamp = world, senses, send, stamp
        self._last_goal: Goal | None = None
        self._seen: dict[int, Place] = {}
        self._initial_pose: Place | None = None
        self._bridge_time: float | None = None

    def set_goal(self, asked: Place, stamp: int, now: float) -> None:
        """Take a goal and plan at once. Its id is `stamp`, unless that is 0 or was another's."""
        in_progress = self.goal is not None and self.goal.asked == asked and self._has_robot
        if self._seen.get(stamp) == asked or (not stamp and in_progress):
            return
        goal_id = stamp if stamp and stamp not in self._seen else self._stamp()
        self._seen[stamp or goal_id] = asked
        if len(self._seen) > REMEMBERED_GOALS:
            del self._seen[next(iter(self._seen))]
        self.goal = self._last_goal = Goal(goal_id, asked, now)
        self._advance(self.goal, now)

    def set_initial_pose(self, place: Place) -> None:
        self._initial_pose = place
        self._world.expire(math.inf)  # marks made from a wrong pose are wrong
        if self._has_robot:
            self.end("CANCELLED", "The robot was given a new pose; send the goal again.")

    def replan(self, now: float) -> None:
        """Plan again with new settings. With no robot, the last goal is revived for it."""
        if not self._has_robot and (last := self._last_goal):
            self.goal = self._last_goal = Goal(last.id, last.asked, now, last.place)
        if self.goal is not None:
            self._advance(self.goal, now, replan=True)

    def end(self, reason: str, message: str, stop: bool = True) -> None:
        """Forget the goal for good, and send an empty path unless told not to."""
        if self.goal is not None:
            if stop:
                self._send(Order(NO_POINTS, 0, self._stamp(), None, self._world.frame))
            self.status = Status(reason, message, self.goal.id, figures=self.goal.figures())
            self.goal = None

    def start(self, now: float) -> Place:
        """Where paths begin: at the robot or, if there is none, at the initial pose."""
        if self._has_robot:
            pose = self._senses.pose(self._world.frame, now, self.settings.node_timeout)
            return Place(*pose, self._world.frame)
        if self._initial_pose is None:
            message = "Waiting for odometry on 'odom' or, with no robot, a start on 'initialpose'."
            raise PlanningError(Reason.NO_POSE, message)
        if not math.isfinite(self._initial_pose.x + self._initial_pose.y):
            raise PlanningError(Reason.NO_POSE, "The initial pose holds NaN or infinity.")
        return self._senses.transform(self._initial_pose, self._world.frame)

    def on_drive_status(self, status: Status, now: float) -> None:
        self._bridge_time, goal = now, self.goal
        if goal is None or (goal.preview and not self._has_robot):
            return
        if goal.preview:
            self.end("CANCELLED", "The robot appeared after this goal; send the goal again.")
        elif goal.echo and status.figures.get("run") != goal.echo.figures.get("run"):
            self.end("CANCELLED", "The bridge restarted; send the goal again.")
        elif status.goal_id == goal.id:
            goal.echo = status
            if status.reason not in ("DRIVING", *RECOVERABLE):
                reason = "CANCELLED" if status.reason == "IDLE" else status.reason
                self.end(reason, goal.describe(status.message), stop=False)
        elif goal.echo:
            self.end("CANCELLED", "The bridge has dropped this goal.", stop=not status.active)

    def on_clock_fault(self, message: str) -> None:
        """Call this in place of `tick` while time cannot be trusted."""
        self.end("NO_POSE", message)
        if self._last_goal is None:
            self.status = Status("NO_POSE", message)

    def tick(self, now: float) -> None:
        with suppress(PlanningError):  # without a map or a pose, a scan is of no use
            self._world.expire(now)
            if self.settings.use_scan and (sweep := self._senses.take_sweep(self._world.frame)):
                self._world.observe(sweep, self.settings, self._mark_expiry(now))
        if self.goal is not None:
            self._watch_bridge(self.goal, now)
        if self.goal is not None:
            self._advance(self.goal, now)
        elif self._last_goal is None:
            try:
                _ = self._world.planner, self.start(now)
                self.status = Status("IDLE", "Waiting for a goal on 'goal_pose'.")
            except PlanningError as error:
                self.status = Status(str(error.reason), error.message)

    @property
    def _has_robot(self) -> bool:
        return self._senses.odometry_time is not None

    def _mark_expiry(self, now: float) -> float:
        # Marks last longer as a goal drags on, or the robot could shuttle between two closed doors.
        return now + self.settings.obstacle_lifetime + (now - self.goal.began if self.goal else 0)

    def _watch_bridge(self, goal: Goal, now: float) -> None:
        if goal.echo:
            if now - (self._bridge_time or 0) > self.settings.node_timeout:
                self.end("CANCELLED", "The bridge fell silent; restart it and send the goal again.")
        elif goal.order and goal.offered_time is not None and not goal.preview:
            if now - goal.offered_time <= self.settings.input_timeout:
                if now - goal.sent_time >= RETRY_PERIOD:
                    goal.sent_time = now
                    self._send(goal.order)
            elif self._bridge_time is not None:
                self.end("CANCELLED", "The bridge did not take the path; see 'drive_status'.")
            else:
                goal.preview = True
                self._report(goal, "OK", goal.describe("Found a path, but no bridge to drive it."))

    def _advance(self, goal: Goal, now: float, replan: bool = False) -> None:
        try:
            if not math.isfinite(goal.asked.x + goal.asked.y + (goal.asked.yaw or 0)):
                raise PlanningError(Reason.INVALID_GOAL, "The goal holds NaN or infinity.")
            _ = self._world.planner
            goal.place = goal.place or self._senses.transform(goal.asked, self._world.frame)
            start, end = self.start(now)[:2], goal.place[:2]
        except PlanningError as error:
            limits = {Reason.INVALID_GOAL: 0.0, Reason.TF_ERROR: TF_TIMEOUT}
            limit = limits.get(error.reason, self.settings.input_timeout)
            if goal.paths or now - goal.began >= limit:
                self.end(str(error.reason), error.message)
            else:
                self._pause(goal, error, stop=self.status.active and self.status.goal_id != goal.id)
            return
        if goal.order is not None and not replan:
            self._review(goal, goal.order, start, end, now)
        elif replan or now - goal.planned_time >= RETRY_PERIOD:
            self._plan(goal, start, end, now)

    def _review(self, goal: Goal, order: Order, start: Point, end: Point, now: float) -> None:
        """Leave the path alone unless there is a clear reason not to."""
        world, radius = self._world, max(self._world.settings.padded_radius, 0.02)
        route = goal.route = goal.route or Route(order.points, slack=radius / 8)
        route.advance(*start)
        rest = route.ahead()
        if route.progress > 2 * radius:
            goal.setbacks, goal.blocked_time = 0, None

        setback = None
        if goal.echo and goal.echo.reason in RECOVERABLE:
            setback = goal.echo if goal.echo.path_id in (0, order.path_id) else None
        if setback is None and math.dist(start, rest[0]) > 2 * radius:
            setback = Status("OFF_PATH", "The robot keeps leaving its path; check its pose.")

        if setback is not None:
            if now - goal.planned_time < RETRY_PERIOD:
                return
            goal.setbacks += self._has_robot
            if goal.setbacks > MAX_SETBACKS:
                self.end(setback.reason, f"Gave up after {MAX_SETBACKS} replans. {setback.message}")
                return
            if setback.reason == "BLOCKED":
                world.mark_all_within(3 * radius, self._mark_expiry(now))
            self._plan(goal, start, end, now)
        elif goal.safe_version != world.version and not world.planner.is_safe(rest):
            self._plan(goal, start, end, now)
        else:
            goal.safe_version = world.version
            if goal.best_version != world.version and now - goal.planned_time >= RETRY_PERIOD:
                goal.best_version, goal.planned_time = world.version, now
                if better := world.better_way(rest, start, end):
                    self._adopt(goal, better, now)

    def _plan(self, goal: Goal, start: Point, end: Point, now: float) -> None:
        goal.planned_time = now
        try:
            self._adopt(goal, self._world.planner.plan(start, end), now)
        except PlanningError as error:
            first_failure = goal.blocked_time is None
            if goal.blocked_time is None:
                goal.blocked_time = now
            waited = now - goal.blocked_time
            doubt_marks = not goal.marks_cleared and (not goal.paths or waited >= MARKS_PATIENCE)
            if doubt_marks and (plan := self._world.plan_without_marks(start, end)):
                goal.marks_cleared, goal.blocked_time = True, None
                self._adopt(goal, plan, now)
            elif waited < self.settings.retry_timeout and self._may_open(goal, error):
                self._pause(goal, error, stop=first_failure or goal.order is not None)
            else:
                self.end(str(error.reason), error.message)

    def _may_open(self, goal: Goal, error: PlanningError) -> bool:
        """Whether the way may only be shut for now, as opposed to the goal being a mistake."""
        return self._has_robot and (goal.paths > 0 or error.reason == Reason.NO_VALID_PATH)

    def _adopt(self, goal: Goal, plan: Plan, now: float) -> None:
        yaw = goal.place.yaw if goal.place else None
        goal.order = Order(plan.points, goal.id, self._stamp(), yaw, self._world.frame)
        self._send(goal.order)
        goal.plan, goal.route, goal.sent_time = plan, None, now
        goal.paths += 1
        goal.safe_version = goal.best_version = self._world.version
        goal.preview = goal.preview or not self._has_robot
        if goal.offered_time is None:
            goal.offered_time = now
        remark = "" if self._has_robot else " There is no robot to drive it."
        self._report(goal, "OK", goal.describe(f"Found a path of {plan.length:.2f} m.{remark}"))

    def _pause(self, goal: Goal, error: PlanningError, stop: bool) -> None:
        goal.order = None
        if stop:
            self._send(Order(NO_POINTS, goal.id, 0, None, self._world.frame))
        self._report(goal, str(error.reason), error.message)

    def _report(self, goal: Goal, reason: str, message: str) -> None:
        self.status = Status(reason, message, goal.id, not goal.preview, figures=goal.figures())
