"""The verdict on a search's heuristic, with the cells at which it fails."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.planning.audit import Audit
from bugbot_astar.teaching.comparison import Comparison, checked
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views import captions
from bugbot_astar.views.captions import CostUnit
from bugbot_astar.views.page.floor import raster
from bugbot_astar.views.page.packing import Description
from bugbot_astar.views.window import GridWindow
from bugbot_astar.views.words import count

TOO_STEEP, TOO_HIGH = 1, 2
_LABELS = {"none": "no estimate", "admissible": "admissible, not consistent"}


def describe_verdict(comparison: Comparison, trial: Trial, window: GridWindow) -> Description:
    """Judge w·h as the table of `compare` does, and say why in a sentence or two."""
    if trial.settings.algorithm in ("dijkstra", "breadth_first"):
        return {"kind": "none", "label": _LABELS["none"], "text": ""}
    found = None if checked(trial, None).consistent else comparison.audit(trial)
    trial = checked(trial, found)
    kind = captions.verdict(trial)
    verdict = {"kind": kind, "label": _LABELS.get(kind, kind)}
    if not (found and found.cell):
        return verdict | {"text": _in_general(trial, kind) + _consequence(comparison, trial)}
    faults = fault_codes(found)
    text = _at_worst(found, faults, CostUnit.of(comparison), kind)
    return verdict | {
        "text": text + _consequence(comparison, trial),
        "faults": raster(window, window.downsample(faults)),
        "worst": found.cell[::-1],
    }


def fault_codes(found: Audit) -> NDArray[np.uint8]:
    """For each cell, `TOO_HIGH` or, if the estimate is nowhere too high, `TOO_STEEP`; else 0."""
    if found.admissible:
        return found.too_steep() * np.uint8(TOO_STEEP)
    return found.too_high() * np.uint8(TOO_HIGH)


def _in_general(trial: Trial, kind: str) -> str:
    where = "on this map" if callable(trial.settings.heuristic) else "on any map"
    return {
        "none": "With an estimate of zero, A* is Dijkstra's search.",
        "unchecked": "A function is audited only with four or eight neighbours, and a path.",
        "consistent": f"The estimate is never too high {where}, and never falls by more than a "
        "step costs.",
        "admissible": "The estimate is never too high, but its tables are rounded.",
        "too high": "Not admissible: on open floor the estimate can be above the true cost.",
    }[kind]


def _at_worst(found: Audit, faults: NDArray[np.uint8], unit: CostUnit, kind: str) -> str:
    assert found.cell
    cells, worst = count(int(np.count_nonzero(faults)), "cell"), found.cell[::-1]
    if found.admissible:
        steep = f"at {cells} it falls by more than a step costs, worst of all at {worst}."
        lead = "Not admissible on open floor. Here it is" if kind == "too high" else "It is"
        return f"{lead} never too high, but {steep}"
    estimate, cost = (
        f"{values[found.cell] * unit.per_metre:.{unit.decimals}f} {unit.name}"
        for values in (found.estimates, found.truth.costs)
    )
    return (
        f"Not admissible: it is too high at {cells}. At {worst} it estimates {estimate}, and the "
        f"true cost is {cost}."
    )


def _consequence(comparison: Comparison, trial: Trial) -> str:
    if trial.settings.algorithm == "greedy":
        return " Greedy search ignores g, so it promises nothing, whatever the estimate."
    if trial.admissible is False and trial.plan and comparison.optimum is not None:
        is_optimal = comparison.excess(trial) < 1e-6
        return " Its path happens to be optimal." if is_optimal else " Its path is not optimal."
    if trial.admissible and not trial.consistent and callable(trial.settings.heuristic):
        if comparison.is_lesson:
            return " The lesson's search expands no cell twice, so it may miss the optimum."
        return " A* stays optimal by expanding cells again."
    return ""
