"""A trip as it happened: a GIF."""

from __future__ import annotations

import numpy as np
from PIL import Image

from bugbot_astar.autopilot.trip import Moment, Trip
from bugbot_astar.views.pictures import canvas, gif
from bugbot_astar.views.pictures.trip_layers import TripFigure
from bugbot_astar.views.trip_area import at_most, headline

GIF_FRAMES = 150
COLOURS = 48
FAST_OCTREE = 2
"""Pillow's method that keeps rare colours. Its name is not the same in every version."""


def save_trip_animation(trip: Trip, file: canvas.File) -> None:
    """Save an animation of at most 15 s, with the trip's own clock in its title."""
    layers = TripFigure(trip, "")
    layers.add_legend(is_animated=True)
    moving = sorted([*layers.animated_artists, layers.title], key=lambda each: each.get_zorder())
    for artist in moving:
        artist.set_visible(False)
    backdrop = gif.Backdrop(layers.figure)
    for artist in moving:
        artist.set_visible(True)

    def frame(moment: Moment | None) -> Image.Image:
        if moment:
            layers.show_moment(moment)
            layers.title.set_text(f"{trip.times[moment.step]:.1f} s: {moment.status.reason}")
        else:
            layers.show_trip()
            layers.title.set_text(headline(trip))
        return backdrop.frame(moving)

    moments = [*at_most(GIF_FRAMES, trip.moments)[:-1], None]
    samples = np.concatenate([np.asarray(frame(each)) for each in at_most(4, moments)])
    # Pillow would make one grey of the floor and the unknown, which gets its colour later.
    samples[(samples == canvas.rgb(canvas.UNEXPLORED)).all(axis=2)] = canvas.rgb(canvas.FLOOR)
    colours = Image.fromarray(samples).quantize(COLOURS, FAST_OCTREE)
    gif.save_gif(file, map(frame, moments), colours.convert("RGB"))
