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
from bugbot_astar.planning.audit import Audit, audit
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.heuristics import CLOSED_FORMS, TIGHTEST_FORM, Heuristic, overestimate
from bugbot_astar.status import Reason
from bugbot_astar.teaching.lesson import fits_the_lesson
from bugbot_astar.teaching.trial import Point, Trial, run_compiled, run_lesson

WEIGHTS = (1.5, 3.0)
COMPARISON_SETTINGS = {"max_planning_time": 60.0, "smooth_path": False}
"""A comparison waits for its slow searches, and shows each route as it was found."""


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
        self._ends = (start, goals) if settings.has_headings else (self.start, self.goals)
        self.is_lesson = not world.drivable and fits_the_lesson(settings)
        self.trials: list[Trial] = []
        self._record = record

    def __repr__(self) -> str:
        optimum = "" if self.optimum is None else f", optimum {self.optimum:.3f}"
        return f"Comparison({len(self.trials)} searches{optimum})"

    @property
    def best(self) -> Trial:
        """The trial with the lowest cost, or the first of several that tie."""
        return min(self.trials, key=lambda trial: trial.cost)

    @property
    def optimum(self) -> float | None:
        """The best cost, if a search has proven that none is lower."""
        is_proven = any(trial.plan and trial.bound == 1 for trial in self.trials)
        return self.best.cost if is_proven else None

    def excess(self, trial: Trial) -> float:
        """Return the share by which a trial costs more than the best; 0.1 is 10 %."""
        return trial.cost / self.best.cost - 1 if self.best.cost else 0.0

    def search_settings(
        self, weights: Sequence[float] = WEIGHTS, extra_heuristics: Sequence[Heuristic] = ()
    ) -> list[PlannerSettings]:
        """List the searches to compare, in order.

        The settings' heuristic guides the weighted and greedy ones. Each of `extra_heuristics` adds
        a plain A*. The second `auto` has the landmark tables.
        """
        base = self.settings
        search = partial(replace, base, algorithm="astar", weight=1.0)
        guide = TIGHTEST_FORM[base.connectivity] if base.heuristic == "auto" else base.heuristic
        functions = [*extra_heuristics, guide] if callable(guide) else extra_heuristics
        formulas = ("chebyshev", "euclidean", "octile", "manhattan")
        searches = [
            search(algorithm="dijkstra", heuristic="zero"),
            *(search(heuristic=heuristic) for heuristic in (*formulas, *functions)),
            *(search(heuristic=guide, weight=weight) for weight in weights),
            search(algorithm="greedy", heuristic=guide),
        ]
        if base.uses_hybrid_astar:  # Hybrid A* counts no steps, and has no tables.
            return [
                *dict.fromkeys(searches),
                search(heuristic="landmarks"),
                search(heuristic="auto"),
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
            settings = replace(settings, heuristic=TIGHTEST_FORM[settings.connectivity])
        self.planner.configure(settings)
        if settings.heuristic == "landmarks":
            self.planner.prepare()  # on a large map this alone can outlast max_planning_time
        self.trials.append(self._search(self._record))
        return self.trials[-1]

    def run_timed(self, settings: PlannerSettings) -> Trial:
        """Search as `run` does, time it fairly, and check its heuristic.

        A timeout is kept in the trial. Any other `PlanningError` is raised.
        """
        trial = self.run(settings)
        if trial.error and trial.error.reason is not Reason.TIMEOUT:
            raise trial.error
        seconds = [trial.seconds]
        while len(seconds) < 3 and sum(seconds) < 0.5:  # the first run also allocates and records
            seconds.append(self._search(record=False).seconds)
        found = self.audit(trial) if callable(trial.settings.heuristic) else None
        self.trials[-1] = replace(checked(trial, found), seconds=min(seconds))
        return self.trials[-1]

    def audit(self, trial: Trial) -> Audit | None:
        """Check a trial's w·h on this map, for the best plan's goal; None where that cannot be."""
        settings, plan = trial.settings, self.best.plan
        has_formula = callable(settings.heuristic) or settings.heuristic in CLOSED_FORMS
        if settings.connectivity == "any" or not (plan and has_formula):
            return None
        return audit(self.planner, settings.heuristic, self.goals[plan.goal_index], settings.weight)

    def require_a_plan(self) -> None:
        """Raise a PlanningError if every search ran out of time."""
        if math.isinf(self.best.cost):
            limit = self.settings.max_planning_time
            message = f"No search finished in {limit:g} s: raise max_planning_time."
            raise PlanningError(Reason.TIMEOUT, message)

    def _search(self, record: bool) -> Trial:
        search = run_lesson if self.is_lesson else run_compiled
        return search(self.planner, *self._ends, record)


def checked(trial: Trial, found: Audit | None) -> Trial:
    """The trial, with whether its w·h is admissible and consistent, where that is known.

    A formula's answer holds on any map. A function's is what an audit has `found` on this one.
    """
    heuristic, weight = trial.settings.heuristic, trial.settings.weight
    if heuristic in ("landmarks", "auto") and trial.settings.uses_hybrid_astar:
        return trial  # A car's cost to go is only roughly known.
    if isinstance(heuristic, str):
        excess = weight * overestimate(heuristic, trial.settings.connectivity)
        admissible = heuristic == "zero" or excess <= 1
        # An admissible formula is a distance, and so consistent. The tables are rounded.
        consistent = admissible and heuristic not in ("landmarks", "auto")
        return replace(trial, admissible=admissible, consistent=consistent)
    return (
        replace(trial, admissible=found.admissible, consistent=found.consistent) if found else trial
    )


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
    """Run the searches of `bugbot-astar compare`, and any function given as `heuristic`."""
    comparison = _set_up(where, start, goal, COMPARISON_SETTINGS | settings, record=True)
    for each in of_algorithm(comparison.search_settings(weights), settings.get("algorithm")):
        comparison.run_timed(each)
    comparison.require_a_plan()
    return comparison


def of_algorithm(searches: list[PlannerSettings], algorithm: str | None) -> list[PlannerSettings]:
    """Keep the searches of one algorithm and Dijkstra's, or all of them if none is named."""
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
