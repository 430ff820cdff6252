"""What every picture shares: the palette, and a map drawn in its own frame at any size."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.views.window import GridWindow
from bugbot_astar.views.words import terrain_label

DPI = 110
INK = "#26303d"
MUTED = "#6b7480"
FLOOR = "#ffffff"
UNEXPLORED = "#dde1e6"
TOO_NEAR = "#aeb8c6"
PATH = "#d7263d"
START = "#1a9850"
GOAL = "#ffd23f"
TRAIL = "#3f8fdf"
UNMAPPED = "#f2a03d"
TERRAIN = "#8c5a1e"

File = str | os.PathLike[str]
Colours = NDArray[np.uint8]


def rgb(colour: str) -> Colours:
    """A colour's three bytes."""
    return np.array([round(255 * part) for part in to_rgb(colour)], np.uint8)


class Viewport(GridWindow):
    """The part of a map that is worth drawing, in blocks of cells no smaller than a pixel.

    It holds all of `points` (metres) and the explored space around them. `inches` is the most
    room that it will be given, as (width, height); `size` is how much of that it fills.
    """

    def __init__(self, grid: GridMap, points: ArrayLike, inches: tuple[float, float]) -> None:
        super().__init__(grid, points)
        inches_per_metre = float(np.min(inches / (self.high - self.low)))
        self.size = np.maximum((self.high - self.low) * inches_per_metre, 0.3)
        # Rounded down: resampling can blur away part of a pixel, but would lose a whole wall.
        self.block = max(1, int(1 / (inches_per_metre * DPI * grid.resolution)))
        x, y, yaw = grid.origin
        self._to_world = Affine2D().scale(self.block).translate(self.columns.start, self.rows.start)
        self._to_world.scale(grid.resolution).rotate(yaw).translate(x, y)

    def show(self, axes: Axes, colours: Colours) -> AxesImage:
        """Draw one colour a block, on axes in metres: they read as `--start` and `--goal` do."""
        image = axes.imshow(
            colours, origin="lower", extent=(0, colours.shape[1], 0, colours.shape[0])
        )
        image.set_transform(self._to_world + axes.transData)
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))
        axes.set_facecolor(UNEXPLORED)
        style_axes(axes)
        for axis, inches in zip((axes.xaxis, axes.yaxis), self.size, strict=True):
            axis.set_major_locator(MaxNLocator(min(8, 1 + int(inches * 1.6)), steps=[1, 2, 5, 10]))
        axes.ticklabel_format(useOffset=False)
        return image

    def hatch(
        self, axes: Axes, blocks: NDArray[np.bool_], colour: str, pattern: str, label: str
    ) -> Patch:
        """Hatch an area, so that what lies under it still shows. Returns it, for the legend."""
        # One rectangle for each run of blocks in a row.
        rows, columns = np.nonzero(np.diff(blocks, prepend=False, append=False))
        y, left, right = rows[::2], columns[::2], columns[1::2]
        corners = np.array([[left, y], [right, y], [right, y + 1], [left, y + 1]], float)
        area = PathPatch(
            Path.make_compound_path_from_polys(corners.transpose(2, 0, 1)),
            transform=self._to_world + axes.transData,
            facecolor=(*to_rgb(colour), 0.14),
            edgecolor=(*to_rgb(colour), 0.55),
            linewidth=0,
            hatch=pattern,
            label=label,
        )
        axes.add_artist(area)
        return area

    def show_terrain(self, axes: Axes) -> list[Patch]:
        """Hatch the ground that costs more, the dearer the denser. Returns the legend's entries."""
        if self.grid.terrain is None:
            return []
        factors = self.downsample(self.grid.terrain)
        costs = np.unique(factors[factors > 1])
        areas = []
        for group, pattern in zip(np.array_split(costs, 3), ("///", "xxx", "xxxxxx"), strict=True):
            if len(group):
                within = (group[0] <= factors) & (factors <= group[-1])
                areas.append(self.hatch(axes, within, TERRAIN, pattern, terrain_label(group)))
        return areas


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
    """Give axes small grey ticks and a thin frame."""
    axes.tick_params(labelsize=8, colors=MUTED, length=2)
    for spine in axes.spines.values():
        spine.set(color=TOO_NEAR, linewidth=0.8)


def label_metres(axes: Axes) -> None:
    """Name the unit under some axes."""
    axes.set_xlabel("metres", fontsize=8, color=MUTED, labelpad=1)


def mark_ends(axes: Axes, start: ArrayLike, goals: ArrayLike) -> list[Artist]:
    """Draw a dot for the start and a star for each goal."""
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
            (start, "o", "start", START, 9, "white"),
            (goals, "*", "goal", GOAL, 15, INK),
        )
    ]


def swatch(colour: str, label: str) -> Patch:
    """A legend's entry for an area."""
    return Patch(facecolor=colour, edgecolor=TOO_NEAR, linewidth=0.5, label=label)


def draw_path(axes: Axes, points: NDArray[np.float64]) -> Artist:
    """Draw a planned path, with a halo so that it shows on any shading."""
    halo = withStroke(linewidth=3.4, foreground="white")
    return axes.plot(*points.T, color=PATH, linewidth=1.8, label="path", path_effects=[halo])[0]


def kinds_of_cell(values: NDArray[np.int8]) -> list[tuple[str, str]]:
    """The colour and the name of each kind of cell among a map's or a costmap's values."""
    return [
        (colour, label)
        for colour, label, present in (
            (INK, "obstacle", values == OCCUPIED),
            (TOO_NEAR, "too near for the robot", values == OCCUPIED - 1),
            (UNEXPLORED, "unknown", values < 0),
        )
        if present.any()
    ]


def map_legend(values: NDArray[np.int8]) -> list[Patch]:
    """Return a legend entry for each kind of cell among a map's or a costmap's values."""
    return [swatch(*kind) for kind in kinds_of_cell(values)]


def add_colour_bar(figure: Figure, shades: Colormap, low: str, high: str) -> None:
    """Add a colour bar above the legend, with words at its ends."""
    bar = add_axes(figure, figure.get_figwidth() / 2 - 1.2, 0.62, 2.4, 0.12)
    figure.colorbar(ScalarMappable(cmap=shades), cax=bar, orientation="horizontal", ticks=[])
    style_axes(bar)
    for x, align, words in ((-0.03, "right", low), (1.03, "left", high)):
        bar.text(x, 0.4, words, ha=align, va="center", size=9, c=INK, transform=bar.transAxes)


def add_legend(figure: Figure, entries: Sequence[Artist], rows: int = 1) -> None:
    """Add a legend along the bottom of the figure, in more rows if it would not fit."""
    inches = sum(0.45 + 0.068 * len(str(entry.get_label())) for entry in entries)
    rows = max(rows, math.ceil(inches / figure.get_figwidth()))
    figure.legend(
        handles=entries,
        loc="lower center",
        ncol=math.ceil(len(entries) / rows),
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.2,
    )


def png(figure: Figure) -> bytes:
    """The figure as a PNG file's bytes."""
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
