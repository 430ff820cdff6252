"""One web page that steps through recorded searches. Its own code is in `page/`."""

from __future__ import annotations

import base64
import gzip
import html
import json
import math
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.search.record import SearchRecord
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import KEPT_PUSHES, Trial
from bugbot_astar.views import canvas, captions
from bugbot_astar.views.bodies import outlines_along
from bugbot_astar.views.captions import CostUnit
from bugbot_astar.views.costmap_layer import CostmapLayer, points_of_interest, zoned_map
from bugbot_astar.views.trace import REOPENED_KEY, tie_rule, waits_longer

MAX_BYTES = 4_800_000
MAX_PUSHES = KEPT_PUSHES
"""A page's searches hold this many pushes in all. More would make it slow to open and play."""
_MAX_MAP_PIXELS = 2_500_000
_OUTLINE_SIDE = 300  # blocks
_SCRIPTS = ("replay.js", "words.js", "board.js", "player.js")


def save_page(file: canvas.File, comparison: Comparison, title: str) -> None:
    """Write a page that needs no network and no server."""
    page_map = _PageMap(comparison)
    budget = MAX_PUSHES
    while True:
        kept_steps = _steps_within(comparison.trials, budget)
        page = _page(page_map, title, kept_steps).encode(errors="replace")
        if len(page) <= MAX_BYTES or not budget:
            break
        budget = int(budget * 0.7 * MAX_BYTES / len(page))
    Path(file).write_bytes(page)


class _PageMap:
    """The part of the map that the page shows, in blocks of cells if it is vast."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.unit = comparison, CostUnit.of(comparison)
        self.grid = zoned_map(comparison)
        self.view = canvas.Viewport(self.grid, points_of_interest(comparison), (1, 1))
        rows, columns = self.view.rows, self.view.columns
        self.corner = np.array([rows.start, columns.start])
        self.shape = np.array([rows.stop, columns.stop]) - self.corner
        self.view.block = math.ceil(math.sqrt(self.shape.prod() / _MAX_MAP_PIXELS))
        self.costmap = CostmapLayer(comparison, self.view)
        terrain = self.grid.terrain
        self.terrain = None if terrain is None else self.view.downsample(terrain)

    def describe(self) -> dict[str, Any]:
        comparison, block = self.comparison, self.view.block
        rows, columns = self.costmap.values.shape
        mine = [callable(trial.settings.heuristic) for trial in comparison.trials]
        octile = [trial.name == "A* octile" for trial in comparison.trials]
        return {
            "box": [*self.corner[::-1].tolist(), block * columns, block * rows],
            "block": block,
            "stride": self.grid.cells.shape[1],
            "floor": _image(self.costmap.colours),
            "terrain": None if self.terrain is None else _image(_terrain_colours(self.terrain)),
            "start": _in_cells(self.grid, comparison.start)[0],
            "goals": _in_cells(self.grid, comparison.goals),
            "decimals": self.unit.decimals,
            "chosen": int(np.argmax(mine if any(mine) else octile)),
        }

    def legend(self) -> str:
        swatches = [("var(--open)", "open"), ("var(--expanded)", "expanded")]
        if any(trial.reexpanded for trial in self.comparison.trials):
            swatches.append(("var(--again)", "expanded again"))
        if any(trial.jumps for trial in self.comparison.trials):
            swatches.append(("linear-gradient(white 35%, var(--jump) 0 65%, white 0)", "jump"))
        swatches += self.costmap.kinds
        if self.terrain is not None and len(costs := np.unique(self.terrain[self.terrain > 1])):
            stripes = f"repeating-linear-gradient(135deg, {canvas.TERRAIN} 0 1px, #eadfd0 0 4px)"
            swatches.append((stripes, canvas.terrain_label(costs)))
        return "".join(
            f'<li><i style="background: {fill}"></i>{label}</li>' for fill, label in swatches
        )


def _page(page_map: _PageMap, title: str, kept_steps: int) -> str:
    comparison = page_map.comparison
    searches = [_search(page_map, trial, kept_steps) for trial in comparison.trials]
    notes = [
        f"g is the cost from the start and h the estimate of the cost to come, in "
        f"{page_map.unit.name}; f orders the open list. A cell is (column, row), counted from 0 at "
        "the bottom left, and its arrow points to its parent.",
        " ".join(captions.notes(comparison)),
    ]
    if any(map(waits_longer, comparison.trials)):
        notes.append(REOPENED_KEY)
    if thinned := [search["about"]["name"] for search in searches if "outline" in search["about"]]:
        notes.append(
            f"To keep this page small, these searches were thinned: {'; '.join(thinned)}. Their "
            "first steps are whole, and the rest is only shaded."
        )
    if page_map.view.block > 1:
        notes.append(f"This large map is drawn in blocks of {page_map.view.block} cells a side.")
    record = json.dumps({"world": page_map.describe(), "searches": searches}, separators=(",", ":"))
    source = files("bugbot_astar.views") / "page"
    return Template((source / "index.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        legend=page_map.legend(),
        notes="\n".join(f"<p>{html.escape(note)}</p>" for note in notes),
        record=base64.b64encode(gzip.compress(record.encode(), 4, mtime=0)).decode(),
        style=(source / "style.css").read_text("utf-8"),
        script="\n".join((source / name).read_text("utf-8") for name in _SCRIPTS),
    )


def _steps_within(trials: list[Trial], pushes: int) -> int:
    """The most steps that every search may keep, for them all to push no more than that."""
    per_step = np.zeros(1 + max(len(t.record.taken) if t.record else 0 for t in trials), int)
    for trial in trials:
        if trial.record:
            per_step += np.bincount(trial.record.pushed_by + 1, minlength=len(per_step))
    return max(0, int(np.searchsorted(per_step.cumsum(), pushes, "right")) - 1)


def _search(page_map: _PageMap, trial: Trial, kept_steps: int) -> dict[str, Any]:
    record, settings, body = trial.record, trial.settings, trial.settings.body
    found = f"The search is over: its path is {captions.outcome(page_map.comparison, trial)}."
    about = {
        "name": trial.name + (", from the goal" if record and record.reverse else ""),
        "summary": captions.caption(page_map.comparison, trial),
        "ending": trial.error.message if trial.error else found,
        "algorithm": settings.algorithm,
        "weight": settings.weight,
        "tieRule": tie_rule(trial),
        "inOrder": record is None or record.in_order,
        "jumps": trial.jumps,
        "steps": trial.steps,
        "bodies": [_in_cells(page_map.grid, each) for each in outlines_along(trial.plan, body)],
        "path": _in_cells(page_map.grid, trial.plan.points) if trial.plan else [],
    }
    if record is None:
        return {"about": about}
    taken = record.taken[:kept_steps]
    if len(taken) < trial.steps:
        about["outline"] = _outline(page_map, trial, record.cells[taken])
    counts_steps = settings.algorithm == "breadth_first"
    return {"about": about, **_entries(record, taken, page_map.unit, counts_steps)}


def _entries(
    record: SearchRecord, taken: NDArray[Any], unit: CostUnit, counts_steps: bool
) -> dict[str, Any]:
    """The pushes of these steps, as the small differences that `replay.js` adds up again."""
    pushed_by = record.pushed_by[record.pushed_by < len(taken)]
    count = len(pushed_by)
    base = np.append(taken, count)[pushed_by]  # for the start, the 0 that `from_base` appends
    order = record.queue_order()
    order = order[order < count]
    scale = unit.per_metre * 10**unit.decimals

    def whole(values: NDArray[Any], scale: float = 1) -> NDArray[np.int64]:
        return np.asarray(np.rint(values[:count] * scale).clip(-1e15, 1e15), np.int64)

    def from_base(values: NDArray[Any], bases: NDArray[Any] | None = None) -> Any:
        return (values - np.append(values if bases is None else bases, 0)[base]).tolist()

    def from_last(values: NDArray[Any]) -> Any:
        return np.diff(values, prepend=0).tolist()

    (rows, columns), (parent_rows, parent_columns) = whole(record.cells).T, whole(record.parents).T
    return {
        "taken": from_last(taken),
        "fByRank": from_last(whole(record.f, 1 if counts_steps else scale)[order]),
        "tieByRank": (np.diff(record.f[order], prepend=0) != 0).astype(int).tolist(),
        "entries": {
            "pushedBy": from_last(pushed_by),
            "column": from_base(columns),
            "row": from_base(rows),
            "parentColumn": from_base(parent_columns, columns),
            "parentRow": from_base(parent_rows, rows),
            "g": from_base(whole(record.g, scale)),
            "h": from_base(whole(record.h, scale)),
            "rank": from_base(np.argsort(order)),
        },
    }


def _outline(page_map: _PageMap, trial: Trial, kept: NDArray[np.int32]) -> dict[str, Any]:
    """Return the percentage of its steps at which a thinned search reached each block."""
    steps, cells, seen = trial.steps, len(trial.expansions), len(np.unique(kept, axis=0))
    when = np.interp(np.arange(cells), [0, seen, cells], [0, len(kept), steps])
    block = math.ceil(page_map.shape.max() / _OUTLINE_SIDE)
    percent = np.zeros(-(-page_map.shape // block), int)
    rows, columns = ((trial.expansions - page_map.corner) // block).T
    percent[rows[::-1], columns[::-1]] = (1 + 100 * when[::-1] // steps).astype(int)
    return {"width": percent.shape[1], "block": block, "percent": percent[::-1].ravel().tolist()}


def _in_cells(grid: GridMap, points: Any) -> Any:
    return grid.points_to_grid(np.clip(points, -1e15, 1e15)).round(3).tolist()


def _terrain_colours(factors: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Colour the terrain brown, and the more opaque the more it costs."""
    colours = np.empty((*factors.shape, 4), np.uint8)
    colours[..., :3] = canvas.rgb(canvas.TERRAIN)
    shares = np.log(factors) / math.log(max(factors.max(), 2))
    colours[..., 3] = np.where(factors > 1, 95 + 32 * np.rint(5 * shares), 0)
    return colours


def _image(colours: NDArray[np.uint8]) -> str:
    return canvas.data_uri(Image.fromarray(colours[::-1]))
