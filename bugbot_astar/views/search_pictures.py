"""Searches side by side, each shaded in the order in which it expanded its cells."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.views import canvas
from bugbot_astar.views.words import count

_ORDER = LinearSegmentedColormap.from_list(
    "order", ["#fdf3b8", "#b5e3b0", "#62c3c4", "#4a8fd0", "#6a5bbd"], N=64
)
_FRAMES = 40
_FRAME_MS = 100
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Panel:
    """One search to draw."""

    title: str
    caption: str
    expansions: NDArray[np.int32]
    """(n, 2): the (row, column) of each expanded cell, in order."""
    points: NDArray[np.float64]
    """(m, 2) metres: the path, which is empty if the search failed."""


def draw_searches(
    file: canvas.File, costmap: GridMap, panels: Sequence[Panel], start: ArrayLike, goals: ArrayLike
) -> None:
    """Save a picture of the searches on `costmap`. A .gif plays them all at the same pace."""
    wanted = [np.reshape(start, (-1, 2)), np.reshape(goals, (-1, 2))]
    for panel in panels:
        wanted.append(panel.points)
        if len(panel.expansions):
            extremes = [panel.expansions.min(axis=0), panel.expansions.max(axis=0) + 1]
            wanted.append(costmap.points_to_world(np.fliplr(extremes)))
    view, columns = _arrange(costmap, np.concatenate(wanted), len(panels))
    figure, places = _lay_out(view, len(panels), columns)
    values = view.shrink(costmap.cells)
    drawings = [
        _Drawing(axes, view, values, panel, start, goals)
        for axes, panel in zip(places, panels, strict=True)
    ]
    places[-1].set_xlabel("metres", fontsize=8, color=canvas.MUTED, labelpad=1)
    _add_legend(figure, drawings[0], values)
    if any(drawing.total for drawing in drawings):
        _add_colour_bar(figure)
    if Path(file).suffix.lower() == ".gif":
        _animate(file, figure, drawings)
    else:
        figure.savefig(file)


class _Drawing:
    """A panel on its axes, which can be wound back to any moment of the search."""

    def __init__(
        self,
        axes: Axes,
        view: canvas.View,
        values: NDArray[np.int8],
        panel: Panel,
        start: ArrayLike,
        goals: ArrayLike,
    ) -> None:
        self.total = len(panel.expansions)
        self.order = np.full(values.shape, _NEVER, np.int32)
        rows, columns = ((panel.expansions - (view.rows.start, view.columns.start)) // view.block).T
        self.order[rows, columns] = np.arange(self.total)
        self.order[values == OCCUPIED] = _NEVER  # a block that holds a wall shows the wall
        self.plain = canvas.map_colours(values)
        self.shaded = _ORDER(self.order / np.float32(max(1, self.total - 1)), bytes=True)[..., :3]

        self.image = view.show(axes, self.plain)
        halo = withStroke(linewidth=3.4, foreground="white")
        (self.line,) = axes.plot(
            *panel.points.T, color=canvas.PATH, linewidth=1.8, label="path", path_effects=[halo]
        )
        self.ends = canvas.mark_ends(axes, start, goals)
        self.summary = "\n".join(textwrap.wrap(panel.caption.replace("$", r"\$"), 95)[:2])
        above = partial(axes.annotate, xy=(0.5, 1), xycoords=axes, textcoords="offset points")
        self.caption = above("", xytext=(0, 6), ha="center", fontsize=9, color=canvas.MUTED)
        lift = 19 + 11 * self.summary.count("\n")
        above(panel.title, xytext=(0, lift), ha="center", weight="bold", color=canvas.INK)
        self.wind_to(self.total)

    def wind_to(self, expanded: int) -> None:
        """Show the search as it was after that many expansions."""
        finished = expanded >= self.total
        self.image.set_data(np.where(self.order[..., None] < expanded, self.shaded, self.plain))
        self.line.set_visible(finished)
        self.caption.set_text(self.summary if finished else count(expanded, "cell"))


def _arrange(costmap: GridMap, points: ArrayLike, panels: int) -> tuple[canvas.View, int]:
    """The view for each panel, and the number of columns that shows it largest on one screen."""
    if panels == 1:
        return canvas.View(costmap, points, (8.5, 6.5)), 1
    shape = canvas.View(costmap, points, (1, 1)).size

    def room(columns: int) -> tuple[float, float]:
        return 13 / columns - 0.3, max(1.5, 9 / math.ceil(panels / columns) - 0.7)

    columns = max(range(1, min(panels, 5) + 1), key=lambda each: min(room(each) / shape))
    return canvas.View(costmap, points, room(columns)), columns


def _lay_out(view: canvas.View, panels: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A figure with axes for each panel, in reading order. Lengths are inches."""
    width, height = view.size
    across, down = max(width + 0.3, 2.55), height + 0.7
    rows = math.ceil(panels / columns)
    figure = canvas.new_figure(max(columns * across + 0.8, 7.0), rows * down + 1.35)
    left = (figure.get_figwidth() - (columns - 1) * across - width) / 2 + 0.15
    places = []
    for position in range(panels):
        row, column = divmod(position, columns)
        bottom = 1.3 + (rows - 1 - row) * down
        places.append(canvas.add_axes(figure, left + column * across, bottom, width, height))
        places[-1].tick_params(labelleft=column == 0, labelbottom=position + columns >= panels)
    return figure, places


def _add_legend(figure: Figure, drawing: _Drawing, values: NDArray[np.int8]) -> None:
    canvas.add_legend(figure, [*drawing.ends, drawing.line, *canvas.map_legend(values)])


def _add_colour_bar(figure: Figure) -> None:
    bar = canvas.add_axes(figure, figure.get_figwidth() / 2 - 1.2, 0.55, 2.4, 0.12)
    figure.colorbar(ScalarMappable(cmap=_ORDER), cax=bar, orientation="horizontal", ticks=[])
    canvas.style_axes(bar)
    for x, align, words in ((-0.03, "right", "expanded first"), (1.03, "left", "expanded last")):
        bar.text(
            x, 0.4, words, ha=align, va="center", size=9, c=canvas.INK, transform=bar.transAxes
        )


def _animate(file: canvas.File, figure: Figure, drawings: list[_Drawing]) -> None:
    screen: Any = figure.canvas  # Agg's methods have no annotations

    screen.draw()
    finished = canvas.snapshot(figure)
    for drawing in drawings:
        drawing.caption.set_text("")
    screen.draw()
    background = screen.copy_from_bbox(figure.bbox)

    def frames() -> Iterator[Image.Image]:
        # Slow at first, so that a search far quicker than the slowest can still be seen.
        for progress in np.linspace(0, 1, _FRAMES) ** 1.5:
            screen.restore_region(background)
            for drawing in drawings:
                drawing.wind_to(int(progress * max(each.total for each in drawings)))
                for artist in (drawing.image, drawing.line, *drawing.ends, drawing.caption):
                    figure.draw_artist(artist)
            yield canvas.snapshot(figure)

    canvas.save_gif(file, frames(), finished, _FRAME_MS)
