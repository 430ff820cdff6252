"""The layers of a trip's figure: its map, and all that moves on it at any moment."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from bugbot_astar.autopilot.trip import Moment, Rows, Trip
from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose
from bugbot_astar.maps.grid import UNKNOWN, GridMap
from bugbot_astar.views.map_layers import unmapped_walls
from bugbot_astar.views.pictures import canvas
from bugbot_astar.views.pictures.zones import show_zones
from bugbot_astar.views.trip_area import TripArea

BELIEVED = "#14213d"
SENSED = "#c026d3"
PEOPLE = "#0f9d8a"
INTENDED = "#7ac70c"
LEGEND_COLUMN = 1.15
"""The average width of a legend's entry, in inches."""


class TripFigure:
    """A figure with the map drawn, and an empty artist for each thing that changes.

    `side_room` is inches left free on the right; `also_shown` are points to keep in view.
    """

    def __init__(
        self, trip: Trip, title: str, also_shown: Points = NO_POINTS, side_room: float = 0.0
    ) -> None:
        self._trip = trip
        self._area = area = TripArea(trip, also_shown)
        self._truths, goals = area.truths, area.goals
        self._view = view = canvas.Viewport(area.grid, area.points, (8.0, 5.4))
        width, height = view.size
        self.pixel = float(view.high[0] - view.low[0]) / (width * canvas.DPI)
        """The side of a pixel, in metres."""
        room = max(width, 5.4), max(height, 4.0 if side_room else 0.0)
        self.figure = figure = canvas.new_figure(room[0] + 1.1 + side_room, room[1] + 1.6)
        corner = 0.75 + (room[0] - width) / 2, 1.05 + (room[1] - height) / 2
        self.axes = axes = canvas.add_axes(figure, *corner, width, height)
        top = 1 - 0.18 / figure.get_figheight()
        self.title = figure.suptitle(title.replace("$", r"\$"), y=top, c=canvas.INK)

        self._mapped = mapped = view.downsample(view.grid.cells)
        self._map = view.show(axes, canvas.map_colours(mapped))
        canvas.label_metres(axes)
        self._ends = canvas.mark_ends(axes, trip.trail[:1], goals[-1:])
        if len(goals) > 1:
            self._ends.append(
                self._line("waypoint", canvas.GOAL, marker="D", mec=canvas.INK, ls="")
            )
            self._ends[-1].set(data=goals[:-1].T, zorder=5)
        self._areas: list[Artist] = [*canvas.map_legend(mapped), *view.show_terrain(axes)]
        self._areas += show_zones(view, axes, trip.zones)
        self._add_animated_artists()

    def show_trip(self) -> None:
        """Put everything where it was at the end."""
        if self._trip.moments:
            self.show_moment(self._trip.moments[-1])
        else:
            self._show_robot(len(self._trip.poses) - 1)

    def show_moment(self, moment: Moment) -> None:
        """Put everything where it was then."""
        self._show_robot(moment.step)
        if growth := self._area.growth:
            stage = growth.stage_at(self._trip.times[moment.step])
            is_unseen = self._view.downsample(growth.stages) > stage
            self._map.set_data(canvas.map_colours(np.where(is_unseen, UNKNOWN, self._mapped)))
        self.planned.set_segments([moment.path] if len(moment.path) else [])
        self.sensed.set_data(*moment.obstacles.T)
        self.trajectory.set_data(*moment.trajectory[:, :2].T)
        self._tracks.set_segments([_arrow(*mover) for mover in moment.movers])
        if truth := moment.surroundings:
            self._show_unmapped(truth.grid)
            self._posts.set_verts(_circles(truth.posts))
            self._people.set_verts(_circles(truth.people))

    def add_legend(self, is_animated: bool) -> None:
        """Name each kind of thing that the trip holds."""
        trip, moments = self._trip, self._trip.moments
        if not is_animated:
            self._tracks.set_visible(False)
        shown = {
            self.planned: bool(trip.paths),
            self.driven: True,
            self._believed: self._area.knows_truth,
            self.trajectory: is_animated and any(len(each.trajectory) for each in moments),
            self.sensed: any(len(each.obstacles) for each in moments),
            self._touches: bool(trip.touches),
        }
        entries = [artist for artist, is_shown in shown.items() if is_shown]
        if any(len(truth.people) for truth in self._truths):
            entries.append(Line2D([], [], c=PEOPLE, marker="o", ms=8, ls="", label="person"))
        if is_animated and any(len(each.movers) for each in moments):
            ring: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "none", "lw": 1}
            entries.append(Line2D([], [], c=canvas.INK, label="seen to move", **ring))
        self.finish_legend(entries)

    def finish_legend(self, entries: Sequence[Artist]) -> None:
        """A legend of the ends, `entries`, and the map's own."""
        entries = [*self._ends, *entries, *self._areas]
        rows = math.ceil(len(entries) * LEGEND_COLUMN / self.figure.get_figwidth())
        canvas.add_legend(self.figure, entries, rows)

    def _add_animated_artists(self) -> None:
        axes = self.axes
        grids = self._area.true_grids
        self._unmapped = {key: self._draw_unmapped(grid) for key, grid in grids.items()}
        if self._truths:
            self._show_unmapped(self._truths[0].grid)
        if any(self._unmapped.values()) or any(len(truth.posts) for truth in self._truths):
            self._areas.append(canvas.swatch(canvas.UNMAPPED, "not on the map"))
        self._posts = PolyCollection([], color=canvas.UNMAPPED, lw=1)
        self._people = PolyCollection([], color=PEOPLE, lw=0, zorder=4)
        self._body = PolyCollection([], color=canvas.TRAIL, lw=0, zorder=4.5)
        self.planned = LineCollection([], colors=canvas.PATH, lw=1.4, ls="--", label="planned")
        self._tracks = LineCollection([], colors=canvas.INK, lw=1, zorder=5)
        self.planned.set_zorder(3)
        collections = self._posts, self._people, self._body, self.planned, self._tracks
        for collection in collections:
            axes.add_collection(collection, autolim=False)
        self.driven = self._line("driven", canvas.TRAIL, lw=3.6, alpha=0.75)
        self._believed = self._line("believed", BELIEVED, lw=0.8, zorder=2.5)
        self._outline = self._line("", BELIEVED, lw=1, zorder=7)
        self.trajectory = self._line("next seconds", INTENDED, lw=2.4, zorder=4)
        self.sensed = self._line("sensed", SENSED, marker="o", ms=2.2, mew=0, ls="", zorder=4)
        self._touches = self._line("contact", canvas.PATH, marker="X", ms=10, ls="", zorder=8)
        lines = self.driven, self._believed, self._outline, self.trajectory, self.sensed
        images = filter(None, self._unmapped.values()) if len(grids) > 1 else ()
        self.animated_artists: list[Artist] = [*images, *collections, *lines, self._touches]
        """All that `show_moment` changes."""
        if self._area.growth:  # The map is then drawn anew, and so is all that lies on it.
            self.animated_artists += [self._map, *self._ends, *axes.patches, *axes.spines.values()]

    def _line(self, label: str, colour: str, **style: Any) -> Line2D:
        return self.axes.plot([], [], color=colour, label=label, **style)[0]

    def _draw_unmapped(self, true: GridMap) -> Artist | None:
        """Colour what is solid in `true` but not on the map, which may have other cells."""
        solid = unmapped_walls(self._view.grid, true)
        if not solid.any():
            return None
        limits = self.axes.axis()
        view = canvas.Viewport(
            true, np.array([self._view.low, self._view.high]), tuple(self._view.size)
        )
        colours = np.dstack(
            np.broadcast_arrays(*canvas.rgb(canvas.UNMAPPED), 255 * view.downsample(solid))
        )
        image = view.show(self.axes, colours.astype(np.uint8))
        self.axes.axis(limits)
        return image

    def _show_unmapped(self, true: GridMap) -> None:
        for key, image in self._unmapped.items():
            if image:
                image.set_visible(key == id(true))

    def _show_robot(self, step: int) -> None:
        trip, body = self._trip, self._trip.body
        if step < 0:
            return
        self.driven.set_data(*trip.poses[: step + 1, :2].T)
        self._body.set_verts([body.outline(trip.poses[step])])
        self._touches.set_data(*trip.poses[[at for at in trip.touches or () if at <= step], :2].T)
        self._outline.set_data(*_outline_with_nose(body, Pose(*trip.believed[step])).T)
        if self._area.knows_truth:
            self._believed.set_data(*trip.believed[: step + 1, :2].T)


def _circles(discs: Rows) -> list[Points]:
    return [Body.disc(radius).outline((x, y, 0.0)) for x, y, radius in discs]


def _outline_with_nose(body: Body, pose: Pose) -> Points:
    """The body's edge and, after a break, a line from its centre to its front."""
    edge = body.outline()
    nose = (math.nan, math.nan), (0, 0), (edge[:, 0].max(), 0)
    return pose.transform(np.concatenate([edge, edge[:1], nose]))


def _arrow(x: float, y: float, speed_x: float, speed_y: float, radius: float) -> NDArray[Any]:
    """A ring, and a line from it to where it will be in a second."""
    pose = Pose(x, y, math.atan2(speed_y, speed_x))
    ring = Body.disc(radius).outline()
    return pose.transform(np.array([*ring, ring[0], (radius + math.hypot(speed_x, speed_y), 0)]))
