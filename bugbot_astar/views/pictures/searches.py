"""Searches side by side, each shaded in the order in which it expanded its cells."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views import captions
from bugbot_astar.views.bodies import outlines_along
from bugbot_astar.views.map_layers import points_of_interest, zoned_map
from bugbot_astar.views.pictures import canvas, gif
from bugbot_astar.views.pictures.costmap_layer import CostmapLayer
from bugbot_astar.views.words import count

_ORDER = LinearSegmentedColormap.from_list(
    "order", ["#fdf3b8", "#b5e3b0", "#62c3c4", "#4a8fd0", "#6a5bbd"], N=64
)
_FRAMES = 40
_JUMP = "#e08a00"
_MAX_JUMPS = 20_000  # more lines than this would only be a blur
_NEVER = np.iinfo(np.int32).max


def comparison_figure(comparison: Comparison) -> Figure:
    """Draw the finished searches side by side."""
    return _draw(comparison)[0]


def _draw(comparison: Comparison) -> tuple[Figure, list[_SearchPanel]]:
    trials = comparison.trials
    view, columns = _arrange(zoned_map(comparison), points_of_interest(comparison), len(trials))
    figure, places = _lay_out(view, len(trials), columns)
    costmap = CostmapLayer(comparison, view)
    panels = [
        _SearchPanel(axes, view, costmap, comparison, trial)
        for axes, trial in zip(places, trials, strict=True)
    ]
    canvas.label_metres(places[-1])
    lines = [panels[0].path] if comparison.best.plan else []
    if any(len(panel.jump_lines) for panel in panels):
        lines.append(Line2D([], [], color=_JUMP, linewidth=0.8, label="jump"))
    if any(panel.outlines for panel in panels):
        lines.append(Line2D([], [], color=canvas.INK, linewidth=0.8, label="body"))
    areas = [*(canvas.swatch(*kind) for kind in costmap.kinds), *panels[0].areas]
    canvas.add_legend(figure, [*panels[0].ends, *lines, *areas])
    if any(panel.total for panel in panels):
        canvas.add_colour_bar(figure, _ORDER, "expanded first", "expanded last")
    return figure, panels


class _SearchPanel:
    """One search on its axes, which can be wound back to any moment."""

    def __init__(
        self,
        axes: Axes,
        view: canvas.Viewport,
        costmap: CostmapLayer,
        comparison: Comparison,
        trial: Trial,
    ) -> None:
        self.total = len(trial.expansions)
        self.order = np.full(costmap.values.shape, _NEVER, np.int32)
        rows, columns = ((trial.expansions - (view.rows.start, view.columns.start)) // view.block).T
        self.order[rows, columns] = np.arange(self.total)
        self.order[costmap.values == OCCUPIED] = _NEVER  # a block that holds a wall shows it
        self.plain = costmap.colours
        self.shaded = _ORDER(self.order / np.float32(max(1, self.total - 1)), bytes=True)[..., :3]

        self.image = view.show(axes, self.plain)
        self.areas = view.show_terrain(axes)
        self.jump_lines, self.jump_steps = _jumps(view.grid, trial)
        self.jumps = LineCollection([], colors=_JUMP, linewidths=0.5, alpha=0.6)
        axes.add_collection(self.jumps)
        self.outlines = outlines_along(trial.plan, trial.settings.body)
        self.bodies = LineCollection(self.outlines, colors=canvas.INK, linewidths=0.7, alpha=0.7)
        axes.add_collection(self.bodies)
        self.path = canvas.draw_path(axes, trial.plan.points if trial.plan else np.empty((0, 2)))
        self.ends = canvas.mark_ends(axes, comparison.start, comparison.goals)

        title, self.summary = trial.name, captions.caption(comparison, trial)
        if trial.error and len(comparison.trials) == 1:
            title = str(trial.error.reason)
            self.summary = "\n".join(textwrap.wrap(trial.error.message, 95, max_lines=2))
        self.summary = self.summary.replace("$", r"\$")
        above = partial(axes.annotate, xy=(0.5, 1), xycoords=axes, textcoords="offset points")
        self.caption = above("", xytext=(0, 5), ha="center", fontsize=9, color=canvas.MUTED)
        lift = 18 + 11 * self.summary.count("\n")
        title = title.replace("$", r"\$")
        above(title, xytext=(0, lift), ha="center", weight="bold", color=canvas.INK)
        self.show_step(self.total)

    @property
    def artists(self) -> list[Artist]:
        """What changes from frame to frame, and what lies over that, from the bottom up."""
        return [
            self.image,
            *self.areas,
            self.jumps,
            self.bodies,
            self.path,
            *self.ends,
            self.caption,
        ]

    def show_step(self, expanded: int) -> None:
        """Show the search as it was when it had expanded that many cells."""
        finished = expanded >= self.total
        self.image.set_data(np.where(self.order[..., None] < expanded, self.shaded, self.plain))
        self.jumps.set_segments(list(self.jump_lines[(self.jump_steps < expanded) | finished]))
        self.path.set_visible(finished)
        self.bodies.set_visible(finished)
        self.caption.set_text(self.summary if finished else count(expanded, "cell") + "\n")


def _jumps(grid: GridMap, trial: Trial) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return each jump's start, bend and end as (n, 3, 2) metres, and the step that took it."""
    if not (trial.jumps and (record := trial.record)):
        return np.empty((0, 3, 2)), np.empty(0, np.intp)
    steps = np.flatnonzero(record.jumps[record.taken])[:_MAX_JUMPS]
    starts, ends = (cells[record.taken[steps], ::-1] for cells in (record.parents, record.cells))
    bends = starts + np.sign(ends - starts) * abs(ends - starts).min(axis=1, keepdims=True)
    corners = [grid.points_to_world(cells + 0.5) for cells in (starts, bends, ends)]
    return np.stack(corners, axis=1), steps


def _arrange(grid: GridMap, points: ArrayLike, panels: int) -> tuple[canvas.Viewport, int]:
    """The view for each panel, and the number of columns that shows it largest on one screen."""
    if panels == 1:
        return canvas.Viewport(grid, points, (8.5, 6.5)), 1
    shape = canvas.Viewport(grid, points, (1, 1)).size

    def room(columns: int) -> tuple[float, float]:
        return 13 / columns - 0.3, max(1.5, 9 / math.ceil(panels / columns) - 0.85)

    columns = max(range(1, min(panels, 5) + 1), key=lambda each: min(room(each) / shape))
    return canvas.Viewport(grid, points, room(columns)), columns


def _lay_out(view: canvas.Viewport, panels: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A figure with axes for each panel, in reading order. Lengths are inches."""
    width, height = view.size
    across, down = max(width + 0.3, 2.55), height + 0.85
    rows = math.ceil(panels / columns)
    figure = canvas.new_figure(max(columns * across + 0.8, 7.0), rows * down + 1.3)
    left = (figure.get_figwidth() - (columns - 1) * across - width) / 2 + 0.15
    places = []
    for position in range(panels):
        row, column = divmod(position, columns)
        bottom = 1.35 + (rows - 1 - row) * down
        places.append(canvas.add_axes(figure, left + column * across, bottom, width, height))
        places[-1].tick_params(labelleft=column == 0, labelbottom=position + columns >= panels)
    return figure, places


def save_animation(file: canvas.File, comparison: Comparison) -> None:
    """Save a GIF that plays all the searches at the same pace."""
    figure, panels = _draw(comparison)
    finished = gif.Backdrop(figure).frame([])
    for panel in panels:
        panel.caption.set_text("")
    backdrop = gif.Backdrop(figure)

    def frames() -> Iterator[Image.Image]:
        running, longest = panels, max(panel.total for panel in panels)
        # Slow at first, so that a search far quicker than the slowest can still be seen.
        for steps in (longest * np.linspace(0, 1, _FRAMES) ** 1.5).astype(int).tolist():
            for panel in running:
                panel.show_step(steps)
                if steps >= panel.total:
                    backdrop.add(panel.artists)
            running = [panel for panel in running if steps < panel.total]
            yield backdrop.frame(artist for panel in running for artist in panel.artists)

    gif.save_gif(file, frames(), finished)
