"""What every picture shares: the palette, and a map drawn in its own frame at any size."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap

DPI = 110
INK = "#26303d"
MUTED = "#6b7480"
FLOOR = "#ffffff"
UNEXPLORED = "#dde1e6"
TOO_NEAR = "#aeb8c6"
PATH = "#d7263d"
TRAIL = "#3f8fdf"
UNMAPPED = "#f2a03d"

File = str | os.PathLike[str]
Colours = NDArray[np.uint8]


def rgb(colour: str) -> Colours:
    """A colour's three bytes."""
    return np.array([round(255 * part) for part in to_rgb(colour)], np.uint8)


class View:
    """The part of a map that is worth drawing, in blocks of cells no smaller than a pixel.

    It holds all of `points` (metres) and the explored space around them. `inches` is the most
    room that it will be given, as (width, height); `size` is how much of that it fills.
    """

    def __init__(self, grid: GridMap, points: ArrayLike, inches: tuple[float, float]) -> None:
        self.grid = grid
        points = np.reshape(points, (-1, 2)).clip(-1e15, 1e15)  # a mistyped goal must not overflow
        (left, bottom), (right, top) = _window(grid, points)
        self.rows, self.columns = slice(bottom, top), slice(left, right)
        corners = grid.points_to_world([(x, y) for x in (left, right) for y in (bottom, top)])
        # A goal just off the map is shown too, so that the mistake can be seen.
        span = np.ptp(corners, axis=0)
        spans_away = (abs(points - corners.mean(axis=0)) / span).max(axis=1)
        near = points[(spans_away > 0.5) & (spans_away < 1.5)]
        shown = np.concatenate([corners, near - span / 40, near + span / 40])
        self.low, self.high = shown.min(axis=0), shown.max(axis=0)
        inches_per_metre = float(np.min(inches / (self.high - self.low)))
        self.size = np.maximum((self.high - self.low) * inches_per_metre, 0.3)
        # Rounded down: resampling can blur away part of a pixel, but would lose a whole wall.
        self.block = max(1, int(1 / (inches_per_metre * DPI * grid.resolution)))

    def shrink(self, cells: NDArray[np.int8]) -> NDArray[np.int8]:
        """Each block's highest value, so that a thin wall survives on a huge map."""
        blocks = cells[self.rows, self.columns]
        for axis in (1, 0):
            blocks = np.maximum.reduceat(blocks, range(0, blocks.shape[axis], self.block), axis)
        return blocks

    def show(self, axes: Axes, colours: Colours) -> AxesImage:
        """Draw one colour a block, on axes in metres: they read as `--start` and `--goal` do."""
        x, y, yaw = self.grid.origin
        to_world = Affine2D().scale(self.block).translate(self.columns.start, self.rows.start)
        to_world.scale(self.grid.resolution).rotate(yaw).translate(x, y)
        image = axes.imshow(
            colours, origin="lower", extent=(0, colours.shape[1], 0, colours.shape[0])
        )
        image.set_transform(to_world + axes.transData)
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))
        axes.set_facecolor(UNEXPLORED)
        style_axes(axes)
        for axis, inches in zip((axes.xaxis, axes.yaxis), self.size, strict=True):
            axis.set_major_locator(MaxNLocator(min(8, 1 + int(inches * 1.6)), steps=[1, 2, 5, 10]))
        axes.ticklabel_format(useOffset=False)
        return image


def _window(grid: GridMap, points: ArrayLike) -> tuple[list[int], list[int]]:
    """The lowest and highest (column, row) to draw."""
    shape = np.array(grid.cells.shape[::-1])
    low, high = np.zeros(2), shape.astype(float)
    for axis in (0, 1):
        (explored,) = np.nonzero(grid.cells.max(axis=axis) >= 0)
        if len(explored):
            low[axis], high[axis] = explored[0], explored[-1] + 1
    wanted = grid.points_to_grid(points).clip(0, shape)
    if len(wanted):
        first, last = wanted.min(axis=0), wanted.max(axis=0)
        context = max(200, np.max(last - first))  # a short trip on a huge map is seen close up
        low, high = low.clip(first - context, first), high.clip(last, last + context)
    margin = math.ceil(np.max(high - low) / 40) + 1
    low, high = (low - margin).clip(0, shape), (high + margin).clip(0, shape)
    return low.astype(int).tolist(), high.astype(int).tolist()


def map_colours(values: NDArray[np.int8]) -> Colours:
    """Colours for a map's or a costmap's values: floor, ever greyer up to 99, and obstacles."""
    palette = np.tile(rgb(UNEXPLORED), (256, 1))
    palette[:OCCUPIED] = np.linspace(rgb(FLOOR), rgb(TOO_NEAR), int(1.6 * OCCUPIED))[:OCCUPIED]
    palette[OCCUPIED - 1] = rgb(TOO_NEAR)
    palette[OCCUPIED:128] = rgb(INK)
    colours: Colours = palette[values.view(np.uint8)]
    return colours


def new_figure(width: float, height: float) -> Figure:
    """A figure of that many inches, which needs no display."""
    figure = Figure(figsize=(width, height), dpi=DPI, facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def style_axes(axes: Axes) -> None:
    """Quiet ticks and a thin frame."""
    axes.tick_params(labelsize=8, colors=MUTED, length=2)
    for spine in axes.spines.values():
        spine.set(color=TOO_NEAR, linewidth=0.8)


def mark_ends(axes: Axes, start: ArrayLike, goals: ArrayLike) -> list[Artist]:
    """A dot for the start and a star for each goal."""
    return [
        axes.plot(
            *np.reshape(points, (-1, 2)).T,
            marker,
            label=label,
            color=colour,
            markersize=size,
            markeredgecolor=edge,
            zorder=5,
        )[0]
        for points, marker, label, colour, size, edge in (
            (start, "o", "start", "#1a9850", 9, "white"),
            (goals, "*", "goal", "#ffd23f", 15, INK),
        )
    ]


def swatch(colour: str, label: str) -> Patch:
    """A legend's entry for an area."""
    return Patch(facecolor=colour, edgecolor=TOO_NEAR, linewidth=0.5, label=label)


def add_legend(figure: Figure, entries: Sequence[Artist]) -> None:
    """One line along the bottom of the figure."""
    figure.legend(
        handles=entries,
        loc="lower center",
        ncol=len(entries),
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.2,
    )
