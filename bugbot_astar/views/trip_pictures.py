"""The picture of a drive: the planned paths, and where the robot really went."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.views import canvas


def draw_drive(
    file: canvas.File,
    grid: GridMap,
    paths: Sequence[ArrayLike],
    trails: Sequence[ArrayLike],
    robot_radius: float,
    *,
    title: str = "",
    true_grid: GridMap | None = None,
    ends: ArrayLike | None = None,
    spreads: Mapping[str, Sequence[float]] | None = None,
) -> None:
    """Save a picture of `paths` and `trails`, each (n, 2) metres.

    Obstacles that only `true_grid` has get a colour of their own, if its cells line up with the
    map's. `ends` are the start and the goal, by default those of the paths. Each of `spreads`
    becomes a histogram beside the map.
    """
    planned, driven = _polylines(paths), _polylines(trails)
    if ends is None:
        ends = [planned[0][0], planned[-1][-1]] if planned else []
    ends = np.reshape(ends, (-1, 2))
    view = canvas.View(grid, np.concatenate([ends, *planned, *driven]), (8.0, 5.6))
    width, height = view.size
    room = max(width, 5.4), max(height, 4.0 if spreads else 0.0)
    figure = canvas.new_figure(room[0] + (3.9 if spreads else 1.1), room[1] + 1.45)
    axes = canvas.add_axes(
        figure, 0.75 + (room[0] - width) / 2, 0.9 + (room[1] - height) / 2, width, height
    )
    figure.suptitle(title.replace("$", r"\$"), y=1 - 0.18 / figure.get_figheight(), c=canvas.INK)

    mapped = view.shrink(grid.cells)
    colours = canvas.map_colours(mapped)
    truth = true_grid if true_grid and _layout(true_grid) == _layout(grid) else grid
    unmapped = (view.shrink(truth.cells) == OCCUPIED) & (mapped != OCCUPIED)
    colours[unmapped] = canvas.rgb(canvas.UNMAPPED)
    view.show(axes, colours)
    axes.set_xlabel("metres", fontsize=8, color=canvas.MUTED, labelpad=1)

    legend = canvas.mark_ends(axes, ends[:1], ends[1:])
    legend += _draw_lines(axes, planned, driven)
    if len(driven) == 1:
        _draw_body(axes, driven[0], robot_radius, spacing=max(view.high - view.low) / 60)
    if unmapped.any():
        legend.append(canvas.swatch(canvas.UNMAPPED, "not on the map"))
    canvas.add_legend(figure, legend)

    for position, (label, values) in enumerate(reversed(list((spreads or {}).items()))):
        pitch = (room[1] + 0.6) / len(spreads or {})
        chart = canvas.add_axes(figure, room[0] + 1.4, 0.9 + position * pitch, 2.25, pitch - 0.6)
        _draw_histogram(chart, label, values)
    figure.savefig(file)


def _layout(grid: GridMap) -> object:
    return grid.cells.shape, grid.resolution, grid.origin


def _polylines(lines: Sequence[ArrayLike]) -> list[NDArray[np.float64]]:
    arrays = (np.asarray(line, dtype=np.float64).reshape(-1, 2) for line in lines)
    finite = (points[np.isfinite(points).all(axis=1)] for points in arrays)
    return [points for points in finite if len(points)]


def _draw_lines(
    axes: Axes, planned: list[NDArray[np.float64]], driven: list[NDArray[np.float64]]
) -> list[Artist]:
    # Many trails are thin and faint, so that the eye sees where most of them ran.
    width, alpha = (3.6, 0.75) if len(driven) < 2 else (0.8, max(0.08, len(driven) ** -0.5))
    axes.add_collection(LineCollection(driven, colors=canvas.TRAIL, lw=width, alpha=alpha))
    axes.add_collection(LineCollection(planned, colors=canvas.PATH, lw=1.4, ls="--", zorder=3))
    return [
        Line2D([], [], color=canvas.PATH, linewidth=1.4, linestyle="--", label="planned"),
        Line2D([], [], color=canvas.TRAIL, linewidth=3, label="driven"),
    ]


def _draw_body(axes: Axes, trail: NDArray[np.float64], radius: float, spacing: float) -> None:
    """The robot to scale, at even distances along its trail."""
    travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(trail, axis=0).T))]
    stops = np.linspace(0, travelled[-1], 2 + int(travelled[-1] / max(2.6 * radius, spacing)))
    for x, y in zip(*(np.interp(stops, travelled, values) for values in trail.T), strict=True):
        axes.add_patch(Circle((x, y), radius, color=canvas.TRAIL, alpha=0.18, linewidth=0))


def _draw_histogram(axes: Axes, label: str, values: Sequence[float]) -> None:
    finite = np.array(values)[np.isfinite(values)]
    axes.hist(finite, bins=20, color=canvas.TRAIL, rwidth=0.85)
    axes.set_xlabel(label, fontsize=9, color=canvas.INK, labelpad=2)
    axes.set_ylabel("runs", fontsize=8, color=canvas.MUTED, labelpad=2)
    axes.locator_params("x", nbins=5)
    axes.locator_params("y", nbins=4, integer=True)
    canvas.style_axes(axes)
    axes.spines[["top", "right"]].set_visible(False)
