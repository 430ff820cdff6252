"""The picture of a trip: what was planned, what the robot believed, and what really happened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.geometry.path import Polyline
from bugbot_astar.geometry.pose import NO_POINTS, Points, as_complex
from bugbot_astar.views.map_growth import MapGrowth
from bugbot_astar.views.page.trip import save_trip_page
from bugbot_astar.views.pictures import canvas
from bugbot_astar.views.pictures.maps import growth_figure
from bugbot_astar.views.pictures.trip_animation import save_trip_animation
from bugbot_astar.views.pictures.trip_layers import PEOPLE, TripFigure
from bugbot_astar.views.trip_area import at_most, headline

Spreads = Mapping[str, Sequence[float]]
PASSINGS = 40
"""How many of a trip's moments give the sensed obstacles of its still picture."""


def save_trip(trip: Trip, file: canvas.File) -> None:
    """Draw a trip: as an animation in a .gif or .html file, and as a still picture in any other."""
    suffix = Path(file).suffix.lower()
    if suffix == ".gif":
        save_trip_animation(trip, file)
    elif suffix == ".html":
        save_trip_page(file, trip)
    else:
        trip_figure(trip).savefig(file)


def trip_figure(trip: Trip) -> Figure:
    """The whole trip at once, with the body to scale along the way, or the map that it made."""
    if trip.grid and trip.maps:
        return growth_figure(trip.grid, MapGrowth(trip, trip.grid), trip.trail, headline(trip))
    layers = TripFigure(trip, headline(trip))
    layers.show_trip()
    layers.planned.set_segments(_followed_parts(trip.paths))
    layers.axes.add_collection(
        LineCollection(trip.paths[:-1], colors=canvas.PATH, lw=0.8, alpha=0.25)
    )
    layers.sensed.set_data(*_sensed_in_passing(trip).T)
    layers.trajectory.set_visible(False)

    poses = trip.poses[np.isfinite(trip.poses).all(axis=1)]
    travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(trip.trail, axis=0).T))][: len(poses)]
    spacing = max(2.6 * trip.body.outer_radius, 12 * layers.pixel)
    _, firsts = np.unique(travelled // spacing, return_index=True)
    bodies = [trip.body.outline(pose) for pose in poses[firsts]]
    layers.axes.add_collection(PolyCollection(bodies, color=canvas.TRAIL, alpha=0.18, lw=0))

    crowds = [each.surroundings.people for each in trip.moments if each.surroundings]
    walks = [
        np.array([people[person, :2] for people in crowds if person < len(people)])
        for person in range(max(map(len, crowds), default=0))
    ]
    layers.axes.add_collection(LineCollection(walks, colors=PEOPLE, lw=1, alpha=0.35))
    layers.add_legend(is_animated=False)
    return layers.figure


def runs_figure(trips: Sequence[Trip], title: str, spreads: Spreads) -> Figure:
    """Many robots' trails on the first one's plan, and a histogram of each of `spreads`."""
    trails = [trip.trail for trip in trips]
    layers = TripFigure(trips[0], title, also_shown=np.concatenate(trails), side_room=2.8)
    layers.planned.set_segments(_followed_parts(trips[0].paths))
    # Thin and faint, so that the eye sees where most of them ran.
    alpha = max(0.08, len(trails) ** -0.5)
    layers.axes.add_collection(LineCollection(trails, colors=canvas.TRAIL, lw=0.8, alpha=alpha))
    layers.finish_legend([layers.planned, layers.driven])

    width, height = layers.figure.get_size_inches()
    pitch = (height - 1.0) / len(spreads)
    for position, (label, values) in enumerate(reversed(list(spreads.items()))):
        bottom = 1.05 + position * pitch
        chart = canvas.add_axes(layers.figure, width - 2.5, bottom, 2.25, pitch - 0.6)
        _draw_histogram(chart, label, values)
    return layers.figure


def _followed_parts(paths: Sequence[Points]) -> list[Points]:
    """Each path as far as the point from which the next one took over."""
    parts = []
    for path, later in pairwise(paths):
        line = Polyline(path)
        station, _ = line.nearest(later[0, 0], later[0, 1], 0.0, line.length)
        parts.append(np.concatenate((path[line.stations < station], line.at(station))))
    return [*parts, *paths[-1:]]


def _sensed_in_passing(trip: Trip) -> Points:
    """Return each obstacle as remembered when the robot was nearest, since memory drifts later."""
    moments = at_most(PASSINGS, trip.moments)
    places = as_complex(np.nan_to_num(trip.poses[[moment.step for moment in moments], :2]))
    kept = [NO_POINTS]
    for index, moment in enumerate(moments):
        distances = abs(as_complex(moment.obstacles)[:, None] - places)
        kept.append(moment.obstacles[distances[:, index] <= distances.min(axis=1, initial=np.inf)])
    return np.concatenate(kept)


def _draw_histogram(axes: Axes, label: str, values: Sequence[float]) -> None:
    finite = np.array(values)[np.isfinite(values)]
    axes.hist(finite, bins=20, color=canvas.TRAIL, rwidth=0.85)
    axes.set_xlabel(label, fontsize=9, color=canvas.INK, labelpad=2)
    axes.set_ylabel("runs", fontsize=8, color=canvas.MUTED, labelpad=2)
    axes.locator_params("x", nbins=5)
    axes.locator_params("y", nbins=4, integer=True)
    canvas.style_axes(axes)
    axes.spines[["top", "right"]].set_visible(False)
