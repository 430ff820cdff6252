"""The searches that a page has chosen, run afresh after every change on a thread of their own."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from bugbot_astar.maps.world import World
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import HEURISTICS, PlannerSettings
from bugbot_astar.search.heuristics import TIGHTEST_FORM, Heuristic
from bugbot_astar.status import Reason
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views.map_layers import zoned_map
from bugbot_astar.views.page.floor import page_window
from bugbot_astar.views.page.packing import Description
from bugbot_astar.views.page.search import RaceDescriber
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.messages import PageMessage

GUIDED = ("astar", "greedy")
ALGORITHMS = (*GUIDED, "dijkstra", "breadth_first")
MAX_SEARCHES = 16
PUSHES_A_SEARCH = 120_000
MAX_PUSHES = 500_000
"""Steps beyond these are only shaded, so that a vast search cannot hold the page up."""


class Lineup:
    """The settings of the `searches` in the race, and which of them is `chosen`.

    A page can name only the `heuristics` here: the built-in ones, and the user's `functions`.
    """

    def __init__(self, world: World, base: PlannerSettings, functions: Sequence[Heuristic]) -> None:
        self.base = base
        comparison = Comparison(world, base, (0, 0), [])
        self._standard = list(dict.fromkeys(comparison.search_settings(extra_heuristics=functions)))
        usable = {each.heuristic for each in self._standard} | {base.heuristic}
        self.heuristics: dict[str, str | Heuristic] = {n: n for n in HEURISTICS if n in usable}
        self.heuristics |= {function.__name__: function for function in functions}
        self.searches, self.chosen = [base], 0
        self._guide = base.heuristic
        """The last heuristic to be picked. It waits while a search that has none is chosen."""

    @property
    def search(self) -> PlannerSettings:
        """The chosen search's settings."""
        return self.searches[self.chosen]

    def describe(self) -> Description:
        """What the page's controls show."""
        names = {heuristic: name for name, heuristic in self.heuristics.items()}
        is_guided = self.search.algorithm in GUIDED
        return {
            "heuristics": list(self.heuristics),
            "chosen": self.chosen,
            "count": len(self.searches),
            "algorithm": self.search.algorithm,
            "heuristic": names[self.search.heuristic if is_guided else self._guide],
            "weight": self.search.weight,
        }

    def tune(self, message: PageMessage) -> None:
        """Give the chosen search another algorithm, heuristic and weight."""
        algorithm = message.word("algorithm", ALGORITHMS)
        self._guide = self.heuristics[message.word("heuristic", self.heuristics)]
        self.searches[self.chosen] = replace(
            self.base,
            algorithm=algorithm,
            heuristic=self._guide if algorithm in GUIDED else "zero",
            weight=message.number("weight", 0.01, 1000) if algorithm == "astar" else 1.0,
        )

    def choose(self, message: PageMessage) -> None:
        """Choose the search that the controls change, and that the robot drives by."""
        self.chosen = int(message.number("index", 0, len(self.searches) - 1))

    def add_rival(self, _: PageMessage) -> None:
        """Add the first of `compare`'s searches that is not in the race, and choose it."""
        if len(self.searches) >= MAX_SEARCHES:
            raise ValueError(f"A race has at most {MAX_SEARCHES} searches.")
        absent = (each for each in self._standard if each not in self.searches)
        self.searches.append(next(absent, self.search))
        self.chosen = len(self.searches) - 1

    def remove(self, _: PageMessage) -> None:
        """Take the chosen search out, unless it is the last."""
        if len(self.searches) > 1:
            del self.searches[self.chosen]
            self.chosen = max(0, self.chosen - 1)

    def race_all(self, _: PageMessage) -> None:
        """Race the searches of `compare`, and the chosen one."""
        search = self.search
        self.searches = list(dict.fromkeys([*self._standard[: MAX_SEARCHES - 1], search]))
        self.chosen = self.searches.index(search)

    def keep_chosen(self, _: PageMessage) -> None:
        """End the race, and keep only the chosen search."""
        self.searches, self.chosen = [self.search], 0


class RaceRunner:
    """Posts the result of the newest request. One that is overtaken before it begins is dropped."""

    def __init__(self, bulletin: Bulletin) -> None:
        self._bulletin, self._worker = bulletin, ThreadPoolExecutor(1, "search")
        self._waiting: Future[None] = Future()

    def request(self, world: World, lineup: Lineup, serial: float) -> None:
        """Run the race on that world. `serial` is that of the message that it answers."""
        self._waiting.cancel()
        searches = tuple(lineup.searches)
        self._waiting = self._worker.submit(self._run, world, lineup.base, searches, serial)

    def close(self) -> None:
        """Begin no more searches."""
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _run(
        self,
        world: World,
        base: PlannerSettings,
        searches: Sequence[PlannerSettings],
        serial: float,
    ) -> None:
        try:
            race = describe_race(world, base, searches) | {"serial": serial}
            self._bulletin.post("race", lambda: race)
        except Exception as error:  # A future would keep it to itself.
            logging.getLogger("bugbot_astar").exception("The page's search failed.")
            self._bulletin.tell(f"The search failed with {error!r}. Its log has the traceback.")


def describe_race(
    world: World, base: PlannerSettings, searches: Sequence[PlannerSettings]
) -> Description:
    """Run the searches from the world's start to its goal, and describe them for the page."""
    assert world.start
    assert world.goal
    comparison = Comparison(world, base, world.start, [world.goal])
    trials = [_attempt(comparison, each) for each in searches]
    if comparison.optimum is None and any(trial.plan for trial in trials):
        # It is not shown, but tells how much dearer than the optimum the others are.
        guide = TIGHTEST_FORM["any"] if base.connectivity == "any" else "auto"
        comparison.run(replace(base, algorithm="astar", heuristic=guide, weight=1.0))
    describer = RaceDescriber(comparison, trials, page_window(zoned_map(comparison)))
    return describer.describe(min(MAX_PUSHES, PUSHES_A_SEARCH * len(trials)))


def _attempt(comparison: Comparison, settings: PlannerSettings) -> Trial:
    """Run one search. If the user's function fails, that is the trial's outcome."""
    try:
        return comparison.run(settings)
    except ValueError as error:
        comparison.trials.append(Trial(settings, None, PlanningError(Reason.FAULT, str(error))))
        return comparison.trials[-1]
