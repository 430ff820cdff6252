"""What is said of a search, in the same words in pictures, on pages and in the terminal."""

from __future__ import annotations

import math
from typing import NamedTuple

from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views.words import count


class CostUnit(NamedTuple):
    """How costs are written: the lesson works in centimetres, and all else in metres."""

    name: str
    per_metre: int
    decimals: int
    """The number of decimals that gives one cell's cost to three figures."""

    @classmethod
    def of(cls, comparison: Comparison) -> CostUnit:
        name, per_metre = ("cm", 100) if comparison.is_lesson else ("m", 1)
        cell = comparison.planner.grid.resolution * per_metre
        return cls(name, per_metre, max(0, 2 - math.floor(math.log10(cell))))

    def format_cost(self, metres: float) -> str:
        """Write metres in this unit, to the millimetre or the centimetre, without its name."""
        return f"{metres * self.per_metre:.{1 if self.name == 'cm' else 2}f}"


def work(trial: Trial) -> str:
    """Describe a search's effort, as in "1,038 cells expanded, and 12 re-expansions"."""
    again = f", and {count(trial.reexpanded, 're-expansion')}" if trial.reexpanded else ""
    return f"{_expanded(trial)} expanded{again}"


def _expanded(trial: Trial) -> str:
    return count(trial.expanded, "pose" if trial.settings.uses_hybrid_astar else "cell")


def outcome(comparison: Comparison, trial: Trial) -> str:
    """Describe the path's length and its cost. The lesson has one figure, which is the cost."""
    if trial.error:
        return str(trial.error.reason)
    unit, excess = CostUnit.of(comparison), comparison.excess(trial)
    dearer = f" (+{excess:.1%})" if excess >= 0.0005 else ""
    length, cost = unit.format_cost(trial.length), unit.format_cost(trial.cost)
    if not comparison.is_lesson:
        return f"{length} {unit.name} long, cost {cost}{dearer}"
    # They differ where an end is not at its cell's centre, and on terrain.
    return (f"{cost} {unit.name} long" if cost == length else f"cost {cost} {unit.name}") + dearer


def verdict(trial: Trial) -> str:
    """Judge a checked trial's estimate, w·h, in a word or two."""
    if trial.heuristic == "zero" or trial.admissible is None:
        return "none" if trial.admissible else "unchecked"
    return "consistent" if trial.consistent else "admissible" if trial.admissible else "too high"


def caption(comparison: Comparison, trial: Trial) -> str:
    """Describe a search in two lines that are short enough to go over a small picture."""
    again = f", {trial.reexpanded:,} again" if trial.reexpanded else ""
    jumps = ", with jumps" if trial.jumps else ""
    way = ", backwards" if trial.record and trial.record.reverse else ""
    return f"{_expanded(trial)}{again}{jumps}{way}\n{outcome(comparison, trial)}"


def notes(comparison: Comparison) -> list[str]:
    """What a reader must know so as not to misread the figures. Each line fits 80 columns."""
    trials, lines = comparison.trials, []
    if comparison.is_lesson:
        lines.append("The lesson's own search runs in plain Python, and expands no cell twice.")
    else:
        lines.append("Cost is length, weighted by terrain and by nearness to obstacles.")
    if comparison.settings.uses_hybrid_astar:
        return [*lines, "A car's search is Hybrid A*, over poses. Reversing costs extra."]
    if any(trial.settings.algorithm == "breadth_first" for trial in trials):
        lines.append("Breadth-first finds the fewest steps, whatever each step costs.")
    if any(trial.is_auto for trial in trials):
        lines.append("auto may jump across open floor; the cells that it skips are not expanded.")
    if comparison.settings.footprint:
        lines.append("A footprint's inner circle is searched first; counts add the poses tried.")
    return lines
