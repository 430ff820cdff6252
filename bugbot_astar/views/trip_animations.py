"""A trip as it happened: a GIF, or a page that can be paused and wound back."""

from __future__ import annotations

import html
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from bugbot_astar.autopilot.trip import Moment, Trip
from bugbot_astar.views import canvas
from bugbot_astar.views.trip_layers import TripFigure, headline

FRAME_MS = 100
GIF_FRAMES = 150
PAGE_FRAMES = 300
COLOURS = 48
FAST_OCTREE = 2
"""Pillow's method that keeps rare colours. Its name is not the same in every version."""


def save_gif(trip: Trip, file: canvas.File) -> None:
    """Save an animation of at most 15 s, with the trip's own clock in its title."""
    moments = at_most(GIF_FRAMES, trip.moments)
    titles = [f"{trip.times[each.step]:.1f} s: {each.status.reason}" for each in moments[:-1]]
    _, *frames = _frames(trip, moments, [*titles, headline(trip)])
    samples = [np.asarray(frame) for frame in at_most(4, frames)]
    colours = Image.fromarray(np.concatenate(samples)).quantize(COLOURS, FAST_OCTREE)
    canvas.save_gif(file, frames, colours.convert("RGB"), FRAME_MS)


def save_page(trip: Trip, file: canvas.File) -> None:
    """Save one HTML file that needs no network. A frame holds only what differs from the map."""
    moments = at_most(PAGE_FRAMES, trip.moments)
    captions = [(trip.times[each.step], *each.status[:2]) for each in moments]
    captions = captions or [(trip.duration, trip.reason, trip.message)]
    pictures = _frames(trip, moments, [""] * len(captions))
    backdrop = next(pictures)
    frames = []
    for (seconds, reason, message), picture in zip(captions, pictures, strict=True):
        changed = (np.asarray(picture) != np.asarray(backdrop)).any(axis=2, keepdims=True)
        overlay = Image.fromarray(np.asarray(picture.convert("RGBA")) * changed).quantize(COLOURS)
        frames.append([round(seconds, 2), f"{reason}: {message}", canvas.data_uri(overlay)])
    page = Template(Path(__file__).with_name("trip_page.html").read_text("utf-8")).substitute(
        title=html.escape(headline(trip)),
        backdrop=canvas.data_uri(backdrop),
        frames=json.dumps(frames).replace("<", r"\u003c"),  # No message can end the script.
    )
    Path(file).write_text(page, "utf-8")


def _frames(trip: Trip, moments: Sequence[Moment], titles: Sequence[str]) -> Iterator[Image.Image]:
    """Yield the bare map, and then one picture for each title. The map is drawn only once."""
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
    yield canvas.snapshot(layers.figure)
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


def at_most(count: int, items: Sequence[Any]) -> list[Any]:
    """Pick about `count` evenly spaced items at most, ending with the last."""
    return [*items[: -1 : math.ceil(len(items) / count) or 1], *items[-1:]]
