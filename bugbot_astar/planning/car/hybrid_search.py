"""Runs Hybrid A* as the settings ask, from one or both ends, and smooths what it finds.

Lengths are in cells. A path is rows of (x, y, yaw, curvature, length, cost), as
`curve_smoothing_kernel` describes it.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.planning.car.car_body import CarBody
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.planning.polygon.body_planner import pose_search_order
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.bucket_queue_kernel import BucketQueue
from bugbot_astar.search.grid.heuristic_kernel import GridHeuristic
from bugbot_astar.search.hybrid import states
from bugbot_astar.search.hybrid.block_field_kernel import BlockField
from bugbot_astar.search.hybrid.costs import STEERING_RESERVE
from bugbot_astar.search.hybrid.curve_smoothing_kernel import CurveSmoother
from bugbot_astar.search.hybrid.hybrid_astar_kernel import HybridAStar
from bugbot_astar.search.hybrid.reeds_shepp_kernel import ReedsShepp
from bugbot_astar.status import Reason

AUTO_WEIGHT = 1.4
"""The cost to go knows little of turning, so at weight 1 the search would try nearly every turn."""
PASSES = (
    (STEERING_RESERVE, 2.0, False),
    (STEERING_RESERVE, 2.0, True),
    (1.0, 4.0, True),
    (1.0, 8.0, True),
    (1.0, 32.0, True),
)
"""The radius and the fineness of each search, and whether its heuristic squeezes through gaps.

One follows only if the last found no path. A gap that only seems to fit misleads the heuristic,
and the search then floods the room before it. So such gaps are at first taken as closed.
"""
STEP_ANGLE = math.tau / 16
LEAST_STEP = 1.5
FREE_HEADINGS = 16
"""An end that has no heading is tried at this many."""
SLICE = 64
"""One tree expands this many poses before the other has its turn."""
PATIENCE = 256
"""With `heuristic: auto`, so many more poses are expanded in search of a better path."""
LEAST_BUDGET = 30_000
"""A finer search may expand this many poses, or as many as the first did."""
MOST_POSES = 2_000_000
SHORTCUT_SPANS = (3.0, 6.0, 24.0, 12.0, 2.0, 5.0, 48.0, 10.0, 3.5, 20.0, 7.0)
"""The lengths of the stretches that each pass of smoothing tries, in turning radii."""
BLIND_REACH = 4.0
"""How far a car that is blind behind is taken not to have seen, in the body's outer radii."""


class HybridSearch:
    """Finds paths for one body. `expanded` counts the poses that it expands, until it is reset."""

    def __init__(self, body: CarBody, settings: PlannerSettings, resolution: float) -> None:
        self._body, self._settings, self._resolution = body, settings, resolution
        self._search = HybridAStar(body.tracer, body.centre.x, body.centre.y)
        self._queues = BucketQueue(), BucketQueue()
        self._fields: dict[tuple[int, bool], BlockField] = {}
        stride = body.checker.graph.stride
        self._formula, self._weight = pose_search_order(settings, stride, resolution, AUTO_WEIGHT)
        is_auto = (settings.algorithm, settings.heuristic) == ("astar", "auto")
        self._patience = 0 if settings.algorithm == "greedy" else PATIENCE if is_auto else math.inf
        self.expanded = 0

    @property
    def table(self) -> Floats:
        """The poses that the last search pushed, with the columns that `states` names."""
        return np.asarray(self._search.table)[: self._search.count]

    def path(self, start: Pose, goal: Pose, departure: Departure, deadline: float) -> Floats | None:
        """Return a path between two poses, either of whose yaws may be NaN, or else None."""
        body, model = self._body, self._settings.motion
        bearing = math.atan2(goal.y - start.y, goal.x - start.x)
        yaws = self._headings(start, bearing), self._headings(goal, bearing)
        ends = np.zeros((2, states.COLUMNS))
        ends[0, :5] = *start[:2], yaws[0][0], departure.curvature * self._resolution, departure.gear
        ends[1, :3], ends[1, states.PARENT] = goal, 1
        ends[:, states.EXPANSION] = states.SUPERSEDED
        if not body.checker.fits(first := Pose(*ends[0, :3].tolist())):
            if not (escape := body.escape_from(first)):
                raise PlanningError(Reason.START_OCCUPIED, "")
            body.tracer.allow_escape(*escape)
            ends[0, states.IS_ESCAPING] = True
        blind_reach = BLIND_REACH * self._settings.padded_radius / self._resolution
        body.tracer.blind_behind(*first, blind_reach * departure.is_blind_behind)

        budget = math.inf
        for reserve, fineness, squeezes in PASSES[bool(self._formula) :]:
            radius = reserve * model.turning_radius / self._resolution
            size = self._settings.padded_radius / self._resolution
            step = max(min(STEP_ANGLE * radius, size), LEAST_STEP, size / 4)
            body.tracer.steer_by(ReedsShepp(radius, model.may_reverse))
            self._search.begin(ends, self._weight, step, fineness)
            try:
                self._grow(ends, yaws, step, squeezes, budget, deadline)
            finally:
                self.expanded += self._search.expanded
            if self._search.best_cost < math.inf:
                return self._smoothed(radius, step, math.isnan(goal.yaw))
            if not squeezes:
                continue
            if not self._search.expanded:  # Not even a circle inside the body has a way.
                break
            budget = max(self._search.expanded, LEAST_BUDGET)
        return None

    def _headings(self, end: Pose, bearing: float) -> Floats:
        """An end's own heading, or else those at which the body fits, nearest `bearing` first."""
        if not math.isnan(end.yaw):
            return np.array([end.yaw])
        turns = sorted(range(-FREE_HEADINGS // 2, FREE_HEADINGS // 2), key=abs)
        yaws = [bearing + turn * math.tau / FREE_HEADINGS for turn in turns]
        fitting = [yaw for yaw in yaws if self._body.checker.fits(end._replace(yaw=yaw))]
        return np.array(fitting or [self._body.checker.best_heading(end.x, end.y)])

    def _grow(
        self,
        ends: Floats,
        yaws: tuple[Floats, Floats],
        step: float,
        squeezes: bool,
        budget: float,
        deadline: float,
    ) -> None:
        """Grow the trees until one has nothing more to give, or a path is good enough."""
        search, planted = self._search, 0
        for side in self._turns(ends, step):
            heuristic = self._formula or self._field(side, squeezes)
            search.choose_tree(bool(side), self._queues[side], heuristic)
            if planted == side:
                self._aim(heuristic, ends[side], ends[1 - side])
                search.plant(yaws[side])
                planted += 1
            has_ended = search.advance(SLICE)
            if search.best_cost < math.inf:
                budget = min(budget, search.expanded + self._patience)
            if has_ended or search.expanded >= budget:
                return
            if time.monotonic() > deadline or search.count > MOST_POSES:
                if search.best_cost < math.inf:
                    return
                raise PlanningError(
                    Reason.TIMEOUT,
                    f"No path for the car was found in {self._settings.max_planning_time:g} s: "
                    "raise max_planning_time or the weight.",
                )

    def _turns(self, ends: Floats, step: float) -> Iterator[int]:
        """Which tree grows next. That from the goal, 1, joins in if the first is slow to finish."""
        head_start = 2 * SLICE + 4 * math.dist(*ends[:, :2]) / step
        while (
            self._formula or self._search.expanded < head_start or self._search.best_cost < math.inf
        ):
            yield 0
        while True:
            yield from (1, 0)

    def _aim(self, heuristic: GridHeuristic | BlockField, root: Floats, far_end: Floats) -> None:
        if isinstance(heuristic, GridHeuristic):
            heuristic.set_goals([self._body.checker.graph.index(int(far_end[1]), int(far_end[0]))])
            return
        target = Pose(*far_end[:3].tolist())
        if math.isnan(target.yaw):
            target = target._replace(yaw=self._body.checker.best_heading(target.x, target.y))
        heuristic.begin(*target.compose(self._body.centre)[:2], *root[:2])

    def _field(self, side: int, squeezes: bool) -> BlockField:
        if (side, squeezes) not in self._fields:
            self._fields[side, squeezes] = self._body.new_field(squeezes)
        return self._fields[side, squeezes]

    def _smoothed(self, radius: float, step: float, ends_any_way: bool) -> Floats:
        search, table = self._search, self.table
        outward, homeward = (_ancestors(table, row) for row in search.best_rows)
        arcs = table[:, states.CURVATURE : states.LENGTH + 1]
        smoother = CurveSmoother(self._body.tracer, step, table[outward[-1]])
        smoother.load(
            np.concatenate((arcs[outward[-2::-1]], search.best_curve, arcs[homeward[:-1]]))
        )
        for span in SHORTCUT_SPANS if self._settings.smooth_path else ():
            smoother.shortcut(span * max(radius, step), ends_any_way)
        return np.asarray(smoother.path)[1 : smoother.count]


def _ancestors(table: Floats, row: int) -> list[int]:
    """The rows from this one to its root."""
    rows = [row]
    while (parent := int(table.item(rows[-1], states.PARENT))) != rows[-1]:
        rows.append(parent)
    return rows
