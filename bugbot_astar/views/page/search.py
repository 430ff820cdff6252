"""Recorded searches as `scripts/search_view.js` steps through them, and their saved page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import OCCUPIED
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import KEPT_PUSHES, Trial
from bugbot_astar.views import captions, trace
from bugbot_astar.views.bodies import outlines_along
from bugbot_astar.views.captions import CostUnit
from bugbot_astar.views.map_layers import kept_out_blocks, points_of_interest, zoned_map
from bugbot_astar.views.page.document import SEARCH_SCRIPTS, saved_page
from bugbot_astar.views.page.floor import KEEP_OUT, describe_floor, page_window, raster
from bugbot_astar.views.page.packing import Description, rounded
from bugbot_astar.views.page.verdict import describe_verdict
from bugbot_astar.views.window import GridWindow

MAX_BYTES = 4_800_000
MAX_PUSHES = KEPT_PUSHES
"""A page's searches hold this many pushes in all. More would make it slow to open and play."""
SPARE_DECIMALS = 3
"""Costs have these beyond the ones shown, so that a sum can be given in figures that add up."""
_OUTLINE_SIDE = 400  # blocks
_OUTLINE_LEVELS = 250


def save_search_page(file: Path, comparison: Comparison, title: str) -> None:
    """Write a page that needs no network and no server."""
    window = page_window(zoned_map(comparison), points_of_interest(comparison))
    race, budget = RaceDescriber(comparison, comparison.trials, window), MAX_PUSHES
    while True:
        page = saved_page("search", title, SEARCH_SCRIPTS, race.describe(budget))
        if len(page) <= MAX_BYTES or not budget:
            break
        budget = int(budget * 0.7 * MAX_BYTES / len(page))
    Path(file).write_bytes(page)


class RaceDescriber:
    """Describes some of a comparison's trials, on a window of its `zoned_map`."""

    def __init__(self, comparison: Comparison, trials: Sequence[Trial], window: GridWindow) -> None:
        self._comparison, self._trials, self._window = comparison, trials, window
        self._unit, self._costmap = CostUnit.of(comparison), comparison.planner.costmap()
        self._abouts = [self._about(trial) for trial in trials]

    def describe(self, pushes: int) -> Description:
        """Describe the race with at most that many pushes. Later steps are only shaded."""
        comparison, trials = self._comparison, self._trials
        kept_steps = _steps_within(trials, pushes)
        records = [self._record(trial, kept_steps) for trial in trials]
        mine = [callable(trial.settings.heuristic) for trial in trials]
        octile = [trial.name == "A* octile" for trial in trials]
        thinned = [t.name for t, record in zip(trials, records, strict=True) if "outline" in record]
        return {
            "floor": self._floor(),
            "start": rounded(comparison.start),
            "goals": rounded(comparison.goals),
            "decimals": self._unit.decimals,
            "spareDecimals": SPARE_DECIMALS,
            "chosen": int(np.argmax(mine if any(mine) else octile)),
            "notes": self._notes(thinned),
            "searches": [a | record for a, record in zip(self._abouts, records, strict=True)],
        }

    def _floor(self) -> Description:
        floor = describe_floor(self._window, self._costmap)
        if self._comparison.planner.zones:
            floor["ground"]["codes"][kept_out_blocks(self._comparison, self._window)] = KEEP_OUT
        return floor

    def _notes(self, thinned: list[str]) -> list[str]:
        notes = [
            f"g is the cost from the start and h the estimate of the cost to come, in "
            f"{self._unit.name}; f orders the open list. Each is rounded on its own, and a sum is "
            "given in as many decimals as make it add up. A cell is (column, row), counted from 0 "
            "at the map's origin, and its arrow points to its parent.",
            " ".join(captions.notes(self._comparison)),
        ]
        if any(map(trace.waits_longer, self._trials)):
            notes.append(
                f"{trace.REOPENED_KEY} The path already goes by its cheaper parent, and so may "
                "cost less than the goal's g."
            )
        if self._comparison.settings.connectivity == "any":
            notes.append(trace.SHORTENED_KEY)
        if thinned:
            notes.append(
                f"To keep this page small, these searches were thinned: {'; '.join(thinned)}. "
                "Their first steps are whole, and the rest is only shaded."
            )
        if self._window.block > 1:
            notes.append(f"This large map is drawn in blocks of {self._window.block} cells a side.")
        return notes

    def _about(self, trial: Trial) -> Description:
        comparison, record, settings = self._comparison, trial.record, trial.settings
        found = f"The search is over, and its path is found: {captions.outcome(comparison, trial)}."
        return {
            "name": trial.name + (", from the goal" if record and record.reverse else ""),
            "summary": captions.caption(comparison, trial),
            "ending": trial.error.message if trial.error else found,
            "verdict": describe_verdict(comparison, trial, self._window),
            "algorithm": settings.algorithm,
            "weight": settings.weight,
            "tieRule": trace.tie_rule(trial),
            "inOrder": record is None or record.in_order,
            "isCar": settings.uses_hybrid_astar,
            "jumps": trial.jumps,
            "reexpands": bool(trial.reexpanded),
            "steps": trial.steps,
            "bodies": [rounded(each) for each in outlines_along(trial.plan, settings.body)],
            "path": rounded(trial.plan.points) if trial.plan else [],
        }

    def _record(self, trial: Trial, kept_steps: int) -> Description:
        if trial.record is None:
            return {}
        taken = trial.record.taken[:kept_steps]
        record = {"record": _entries(trial, taken, self._unit)}
        if len(taken) < trial.steps:
            record["outline"] = self._outline(trial, trial.record.cells[taken])
        return record

    def _outline(self, trial: Trial, kept: NDArray[np.int32]) -> Description:
        """When a thinned search reached each block, and which blocks it left open cells beside."""
        window, steps, cells = self._window, trial.steps, trial.expansions
        seen = len(np.unique(kept[:, 0].astype(np.int64) << 32 | kept[:, 1]))
        when = np.interp(np.arange(len(cells)), [0, seen, len(cells)], [0, len(kept), steps])
        corner = np.array([window.rows.start, window.columns.start])
        shape = np.array([window.rows.stop, window.columns.stop]) - corner
        block = math.ceil(shape.max() / _OUTLINE_SIDE)
        levels, rim = np.zeros((2, *-(-shape // block)), np.uint8)
        rows, columns = ((cells - corner).clip(0, shape - 1) // block).T
        levels[rows[::-1], columns[::-1]] = 1 + _OUTLINE_LEVELS * when[::-1] // steps

        never = np.pad(self._costmap.view(np.uint8) < OCCUPIED - 1, 1)
        never[cells[:, 0] + 1, cells[:, 1] + 1] = False
        beside = never[:-2, 1:-1] | never[2:, 1:-1] | never[1:-1, :-2] | never[1:-1, 2:]
        at_rim = beside[cells[:, 0], cells[:, 1]] & (not trial.jumps)
        rim[rows[at_rim], columns[at_rim]] = 1
        return raster(window, levels, block) | {"rim": rim, "levels": _OUTLINE_LEVELS}


def _steps_within(trials: Sequence[Trial], pushes: int) -> int:
    """The most steps that every search may keep, for them all to push no more than that."""
    per_step = np.zeros(1 + max(len(t.record.taken) if t.record else 0 for t in trials), int)
    for trial in trials:
        if trial.record:
            per_step += np.bincount(trial.record.pushed_by + 1, minlength=len(per_step))
    return max(0, int(np.searchsorted(per_step.cumsum(), pushes, "right")) - 1)


def _entries(trial: Trial, taken: NDArray[Any], unit: CostUnit) -> Description:
    """The pushes of these steps, as the small differences that `replay.js` adds up again."""
    record = trial.record
    assert record
    pushed_by = record.pushed_by[record.pushed_by < len(taken)]
    count = len(pushed_by)
    base = np.append(taken, np.int64(count))[pushed_by]  # for the start, `from_base`'s last 0
    order = record.queue_order()
    order = order[order < count]
    ranks = np.empty(count, int)
    ranks[order] = np.arange(count)
    scale = unit.per_metre * 10 ** (unit.decimals + SPARE_DECIMALS)

    def whole(values: NDArray[Any], scale: float = 1) -> NDArray[np.int64]:
        # Cut, not rounded: a figure that is rounded twice can end in the wrong digit.
        return np.asarray((values[:count] * scale + 1e-3).clip(0, 1e15), np.int64)

    def from_base(values: NDArray[Any], bases: NDArray[Any] | None = None) -> Any:
        return values - np.append(values if bases is None else bases, np.int64(0))[base]

    rows, columns = record.cells[:count].T
    parent_rows, parent_columns = record.parents[:count].T
    queued = whole(trial.queued_costs(), scale)
    counts_steps = trial.settings.algorithm == "breadth_first"
    return {
        "taken": np.diff(taken, prepend=0),
        "fByRank": np.diff(whole(record.f, 1 if counts_steps else scale)[order], prepend=0),
        "tieByRank": np.diff(record.f[order], prepend=0) != 0,
        "pushedBy": np.diff(pushed_by, prepend=0),
        "column": from_base(columns),
        "row": from_base(rows),
        "parentColumn": from_base(parent_columns, columns),
        "parentRow": from_base(parent_rows, rows),
        "g": from_base(queued),
        "saving": queued - whole(record.g, scale),
        "h": from_base(whole(record.h, scale)),
        "rank": from_base(ranks),
    }
