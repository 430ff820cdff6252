"""Searches side by side, to see what each heuristic and weight buys."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import Source, load_world
from bugbot_astar.maps.world import World
from bugbot_astar.pictured import Pictured
from bugbot_astar.planning.audit import audit
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.heuristics import FITTING, Heuristic, overestimate
from bugbot_astar.status import Reason
from bugbot_astar.teaching.lesson import fits_the_lesson
from bugbot_astar.teaching.trial import Point, Trial, run_compiled, run_lesson

WEIGHTS = (1.5, 3.0)
RACE_SETTINGS = {"max_planning_time": 60.0, "smooth_path": False}
"""Waiting for the slow searches is the point, and each picture should show the route as found."""


class Comparison(Pictured):
    """The `trials` so far: searches of one map, from one start to the cheapest of its goals.

    An end is (x, y) metres, or (x, y, yaw) where a footprint's heading matters. `record` keeps
    what a picture or a page needs of each.
    """

    def __init__(
        self,
        world: World,
        settings: PlannerSettings,
        start: Point,
        goals: Sequence[Point],
        record: bool = True,
    ) -> None:
        self.planner = Planner(world.grid, settings, background=False)
        self.settings = settings
        self.start, self.goals = start[:2], [goal[:2] for goal in goals]
        self._ends = (start, goals) if settings.footprint else (self.start, self.goals)
        self.is_lesson = not world.drivable and fits_the_lesson(settings)
        self.trials: list[Trial] = []
        self._record = record

    def __repr__(self) -> str:
        optimum = "" if self.optimum is None else f", optimum {self.optimum:.3f}"
        return f"Comparison({len(self.trials)} searches{optimum})"

    @property
    def best(self) -> Trial:
        """The first of the cheapest."""
        return min(self.trials, key=lambda trial: trial.cost)

    @property
    def optimum(self) -> float | None:
        """The best cost, if a search has proven that none is lower."""
        is_proven = any(trial.plan and trial.bound == 1 for trial in self.trials)
        return self.best.cost if is_proven else None

    def excess(self, trial: Trial) -> float:
        """How much dearer than the best a search's route is; 0.1 is 10 %."""
        return trial.cost / self.best.cost - 1 if self.best.cost else 0.0

    def line_up(
        self, weights: Sequence[float] = WEIGHTS, entrants: Sequence[Heuristic] = ()
    ) -> list[PlannerSettings]:
        """What to `race`, in order. The settings' heuristic guides the weighted and greedy ones.

        `entrants` are more functions for plain A*. The second `auto` has the landmarks' tables.
        """
        base = self.settings
        search = partial(replace, base, algorithm="astar", weight=1.0)
        guide = FITTING[base.connectivity] if base.heuristic == "auto" else base.heuristic
        functions = [*entrants, guide] if callable(guide) else entrants
        formulas = ("chebyshev", "euclidean", "octile", "manhattan")
        searches = [
            search(algorithm="dijkstra", heuristic="zero"),
            *(search(heuristic=heuristic) for heuristic in (*formulas, *functions)),
            *(search(heuristic=guide, weight=weight) for weight in weights),
            search(algorithm="greedy", heuristic=guide),
        ]
        has_tables = base.connectivity != "any" and not self.is_lesson
        if base.connectivity != "any":
            searches.append(search(algorithm="breadth_first", heuristic="zero"))
        if has_tables:
            searches += [search(heuristic="auto"), search(heuristic="landmarks")]
        # Landmarks go last, so that the first `auto` runs without tables, as a single plan does.
        searches = sorted(dict.fromkeys(searches), key=lambda each: each.heuristic == "landmarks")
        return [*searches, search(heuristic="auto")] if has_tables else searches

    def run(self, settings: PlannerSettings) -> Trial:
        """Search once, and add that trial."""
        if self.is_lesson and settings.heuristic == "auto":
            settings = replace(settings, heuristic=FITTING[settings.connectivity])
        self.planner.configure(settings)
        if settings.heuristic == "landmarks":
            self.planner.prepare()  # on a large map this alone can outlast max_planning_time
        self.trials.append(self._search(self._record))
        return self.trials[-1]

    def race(self, settings: PlannerSettings) -> Trial:
        """`run`, with a fair time and a verdict on the heuristic. Only a timeout is not raised."""
        trial = self.run(settings)
        if trial.error and trial.error.reason is not Reason.TIMEOUT:
            raise trial.error
        seconds = [trial.seconds]
        while len(seconds) < 3 and sum(seconds) < 0.5:  # the first run also allocates and records
            seconds.append(self._search(record=False).seconds)
        admissible, consistent = self._judge(trial)
        self.trials[-1] = replace(
            trial, seconds=min(seconds), admissible=admissible, consistent=consistent
        )
        return self.trials[-1]

    def require_a_finisher(self) -> None:
        """Raise a PlanningError if every search ran out of time."""
        if math.isinf(self.best.cost):
            limit = self.settings.max_planning_time
            message = f"No search finished in {limit:g} s: raise max_planning_time."
            raise PlanningError(Reason.TIMEOUT, message)

    def _search(self, record: bool) -> Trial:
        search = run_lesson if self.is_lesson else run_compiled
        return search(self.planner, *self._ends, record)

    def _judge(self, trial: Trial) -> tuple[bool | None, bool | None]:
        """Whether w·h is admissible and consistent: a formula on any map, a function on this."""
        heuristic, weight = trial.settings.heuristic, trial.settings.weight
        connectivity = trial.settings.connectivity
        if isinstance(heuristic, str):
            admissible = heuristic == "zero" or weight * overestimate(heuristic, connectivity) <= 1
            # An admissible formula is a distance, and so consistent. The tables are rounded.
            return admissible, admissible and heuristic not in ("landmarks", "auto")
        if connectivity == "any" or not self.best.plan:
            return None, None
        goal = self.goals[self.best.plan.goal_index]
        found = audit(self.planner, lambda dx, dy: weight * heuristic(dx, dy), goal)
        return found.admissible, found.consistent


def find_path(
    where: Source | GridMap | World,
    start: Point | None = None,
    goal: Point | None = None,
    **settings: Any,
) -> Plan:
    """One plan, as `bugbot-astar plan` makes it: the map's own ends and settings are the defaults.

    `where` is a map's name or file, or a loaded one. For many plans on one map, keep a `Planner`.
    """
    comparison = _set_up(where, start, goal, settings, record=False)
    trial = comparison.run(comparison.settings)
    if trial.error:
        raise trial.error
    assert trial.plan
    return trial.plan


def compare(
    where: Source | GridMap | World,
    start: Point | None = None,
    goal: Point | None = None,
    *,
    weights: Sequence[float] = WEIGHTS,
    **settings: Any,
) -> Comparison:
    """Every search of `bugbot-astar compare`. A function given as `heuristic` joins the race."""
    comparison = _set_up(where, start, goal, RACE_SETTINGS | settings, record=True)
    for each in of_kind(comparison.line_up(weights), settings.get("algorithm")):
        comparison.race(each)
    comparison.require_a_finisher()
    return comparison


def of_kind(searches: list[PlannerSettings], algorithm: str | None) -> list[PlannerSettings]:
    """Only the searches of one algorithm, beside Dijkstra's; or all, if none is named."""
    return [each for each in searches if not algorithm or each.algorithm in ("dijkstra", algorithm)]


def _set_up(
    where: Source | GridMap | World,
    start: Point | None,
    goal: Point | None,
    settings: dict[str, Any],
    record: bool,
) -> Comparison:
    if isinstance(where, GridMap):
        where = World(where, where)
    world = where if isinstance(where, World) else load_world(where)
    start = world.start if start is None else start
    goal = world.goal if goal is None else goal
    if start is None or goal is None:
        raise ValueError("This map has no start and goal of its own: give each as (x, y) metres.")
    chosen = PlannerSettings(**{**world.settings, **settings})
    return Comparison(world, chosen, start, [goal], record)
