"""A trip as it happened: a GIF."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from bugbot_astar.autopilot.trip import Moment, Trip
from bugbot_astar.views import canvas
from bugbot_astar.views.trip_area import at_most, headline
from bugbot_astar.views.trip_layers import TripFigure

FRAME_MS = 100
GIF_FRAMES = 150
COLOURS = 48
FAST_OCTREE = 2
"""Pillow's method that keeps rare colours. Its name is not the same in every version."""


def save_gif(trip: Trip, file: canvas.File) -> None:
    """Save an animation of at most 15 s, with the trip's own clock in its title."""
    moments = at_most(GIF_FRAMES, trip.moments)
    titles = [f"{trip.times[each.step]:.1f} s: {each.status.reason}" for each in moments[:-1]]
    frames = list(_frames(trip, moments, [*titles, headline(trip)]))
    samples = np.concatenate([np.asarray(frame) for frame in at_most(4, frames)])
    # Pillow would make one grey of the floor and the unknown, which gets its colour later.
    samples[(samples == canvas.rgb(canvas.UNEXPLORED)).all(axis=2)] = canvas.rgb(canvas.FLOOR)
    colours = Image.fromarray(samples).quantize(COLOURS, FAST_OCTREE)
    canvas.save_gif(file, frames, colours.convert("RGB"), FRAME_MS)


def _frames(trip: Trip, moments: Sequence[Moment], titles: Sequence[str]) -> Iterator[Image.Image]:
    """Yield one picture for each title. The map is drawn only once."""
    layers = TripFigure(trip, "")
    layers.add_legend(is_animated=True)
    animated_artists = sorted(
        [*layers.animated_artists, layers.title], key=lambda artist: artist.get_zorder()
    )
    for artist in animated_artists:
        artist.set_visible(False)
    screen: Any = layers.figure.canvas  # Agg's methods have no annotations.
    screen.draw()
    backdrop = screen.copy_from_bbox(layers.figure.bbox)
    for artist in animated_artists:
        artist.set_visible(True)
    for index, title in enumerate(titles):
        screen.restore_region(backdrop)
        if moments:
            layers.show_moment(moments[index])
        else:
            layers.show_trip()
        layers.title.set_text(title)
        for artist in animated_artists:
            layers.figure.draw_artist(artist)
        yield canvas.snapshot(layers.figure)
