"""Pictures of one map: by itself, with a plan or a track on it, or with an audit's verdict."""

from __future__ import annotations

import textwrap

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.maps.grid import FREE, OCCUPIED, GridMap
from bugbot_astar.maps.world import World
from bugbot_astar.planning.audit import TOLERANCE, Audit
from bugbot_astar.planning.result import Plan
from bugbot_astar.views.map_growth import MapGrowth
from bugbot_astar.views.map_layers import estimate_shares
from bugbot_astar.views.pictures import canvas

_TIGHTNESS = LinearSegmentedColormap.from_list("tightness", ["#f4f8fd", "#9cc4ec", "#2b6cb8"])
_LATENESS = LinearSegmentedColormap.from_list("lateness", ["#fffbe6", "#a8dcb5", "#4a9fd8"])
_TOO_HIGH = "#f08a7c"


def world_figure(world: World) -> Figure:
    """The map, with its own start and goal, and the boxes that only the simulator knows of."""
    rows, columns = world.grid.cells.shape
    picture = _MapFigure(world.grid, [], f"{columns} x {rows} cells of {world.grid.resolution:g} m")
    is_solid = picture.view.downsample(world.true_grid.cells) == OCCUPIED
    unmapped = is_solid & (picture.values != OCCUPIED)
    picture.colours[unmapped] = canvas.rgb(canvas.UNMAPPED)
    entries = picture.mark_ends(world.start and world.start[:2], world.goal)
    if unmapped.any():
        entries.append(canvas.swatch(canvas.UNMAPPED, "not on the map"))
    return picture.finish(entries)


def plan_figure(plan: Plan) -> Figure:
    """The path on the map that it was planned on."""
    if plan.grid is None:
        raise ValueError("This plan was not made on a map, so there is none to draw it on.")
    picture = _MapFigure(plan.grid, plan.points, f"{plan.length:.3f} m long, cost {plan.cost:.3f}")
    ends = picture.mark_ends(plan.points[0], plan.points[-1])
    return picture.finish([*ends, canvas.draw_path(picture.axes, plan.points)])


def track_figure(grid: GridMap, track: Points, title: str, echoes: Points = NO_POINTS) -> Figure:
    """Where a robot went on a map, and where its beams ended. NaN breaks the `track`."""
    known = track[np.isfinite(track).all(axis=1)]
    shown = known if len(echoes) else NO_POINTS  # A new map is shown whole.
    picture = _MapFigure(grid, shown, title, inches=(9.0, 7.0))
    entries = picture.mark_ends(known[0] if len(known) else None, None)
    if len(known):
        entries += picture.axes.plot(*track.T, c=canvas.TRAIL, lw=1.6, label="driven", zorder=3)
    if len(echoes):
        picture.axes.plot(*echoes.T, "o", c=canvas.PATH, ms=1.1, mew=0, alpha=0.6)
        entries += picture.axes.plot([], [], "o", c=canvas.PATH, ms=3, label="echoes")
    return picture.finish(entries)


def growth_figure(grid: GridMap, growth: MapGrowth, track: Points, title: str) -> Figure:
    """A map that a robot built along its `track`, with the floor shaded by when it was seen."""
    picture = _MapFigure(grid, NO_POINTS, title, below=0.35, inches=(9.0, 7.0))
    is_floor = picture.values == FREE
    seconds = np.array([0.0, *growth.times])[picture.view.downsample(growth.stages)[is_floor]]
    last = max(float(np.percentile(seconds, 99.5)) if len(seconds) else 0.0, 1.0)
    picture.colours[is_floor] = _LATENESS(seconds / last, bytes=True)[:, :3]
    canvas.add_colour_bar(picture.figure, _LATENESS, "seen at once", f"after {last:.0f} s")
    entries = picture.mark_ends(track[0] if len(track) else None, None)
    entries += picture.axes.plot(*track.T, c=canvas.PATH, lw=1.6, label="driven", zorder=3)
    return picture.finish(entries)


def audit_figure(found: Audit) -> Figure:
    """Each cell shaded by how much of its true cost the heuristic estimates."""
    goal = found.grid.cell_to_world(*found.truth.goal)
    picture = _MapFigure(found.grid, [], found.message, below=0.35)
    shares = estimate_shares(found, picture.view)
    shown = (shares >= 0) & (picture.values != OCCUPIED)
    too_high = shown & (shares > TOLERANCE)
    picture.colours[shown] = _TIGHTNESS(shares[shown], bytes=True)[:, :3]
    picture.colours[too_high] = canvas.rgb(_TOO_HIGH)
    entries = picture.mark_ends(None, goal)
    if (cut_off := (shares < 0) & (picture.values >= 0) & (picture.values < OCCUPIED)).any():
        picture.colours[cut_off] = canvas.rgb(canvas.TOO_NEAR)
        entries.append(canvas.swatch(canvas.TOO_NEAR, "out of reach"))
    if too_high.any():
        entries.append(canvas.swatch(_TOO_HIGH, "h is too high"))
    if found.cell:
        worst = found.grid.cell_to_world(*found.cell)
        entries += picture.axes.plot(*worst, "X", c=canvas.PATH, mec="white", ms=11, label="worst")
    canvas.add_colour_bar(picture.figure, _TIGHTNESS, "h is 0", "h is the true cost")
    return picture.finish(entries)


class _MapFigure:
    """A figure with one map on it, whose `colours` may be changed until it is finished."""

    def __init__(
        self,
        grid: GridMap,
        points: ArrayLike,
        title: str,
        below: float = 0.0,
        inches: tuple[float, float] = (6.5, 4.5),
    ) -> None:
        self.view = canvas.Viewport(grid, points, inches)
        self.values = self.view.downsample(grid.cells)
        self.colours = canvas.map_colours(self.values)
        width, height = self.view.size
        lines, room = textwrap.wrap(title, 72), max(width, 5.0)
        self.figure = canvas.new_figure(room + 1.1, height + below + 1.2 + 0.2 * len(lines))
        self.axes: Axes = canvas.add_axes(
            self.figure, 0.65 + (room - width) / 2, 1.0 + below, width, height
        )
        self.axes.set_title("\n".join(lines), fontsize=10, color=canvas.INK)
        canvas.label_metres(self.axes)

    def mark_ends(self, start: ArrayLike | None, goal: ArrayLike | None) -> list[Artist]:
        ends: list[ArrayLike] = [[] if end is None else end for end in (start, goal)]
        marks = canvas.mark_ends(self.axes, *ends)
        return [mark for mark, end in zip(marks, ends, strict=True) if np.size(end)]

    def finish(self, entries: list[Artist]) -> Figure:
        self.view.show(self.axes, self.colours)
        areas = [*canvas.map_legend(self.values), *self.view.show_terrain(self.axes)]
        if entries or areas:
            canvas.add_legend(self.figure, [*entries, *areas])
        return self.figure
