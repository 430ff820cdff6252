"""Animations: a figure is drawn once, and each frame redraws only what moves on it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from PIL import Image

from bugbot_astar.views.pictures import canvas

FRAME_MS, LAST_FRAME_MS = 100, 3000


class Backdrop:
    """A figure as it looks now, for other things to be drawn over."""

    def __init__(self, figure: Figure) -> None:
        screen: Any = figure.canvas  # Agg's methods have no annotations.
        screen.draw()
        self._figure, self._screen = figure, screen
        self._pixels = screen.copy_from_bbox(figure.bbox)

    def add(self, artists: Iterable[Artist]) -> None:
        """Draw some artists on it for good, since they will move no more."""
        self._draw(artists)
        self._pixels = self._screen.copy_from_bbox(self._figure.bbox)

    def frame(self, artists: Iterable[Artist]) -> Image.Image:
        """A picture of some artists on it."""
        self._draw(artists)
        return Image.fromarray(np.asarray(self._screen.buffer_rgba())).convert("RGB")

    def _draw(self, artists: Iterable[Artist]) -> None:
        self._screen.restore_region(self._pixels)
        for artist in artists:
            self._figure.draw_artist(artist)


def save_gif(file: canvas.File, frames: Iterable[Image.Image], colours_of: Image.Image) -> None:
    """Save an animation that rests on its last frame. One palette keeps it from flickering."""
    sample = colours_of.copy()
    # These are too small, or too like the floor, to earn a colour by themselves.
    for place, colour in enumerate((canvas.START, canvas.GOAL, canvas.UNEXPLORED)):
        sample.paste(colour, (0, 10 * place, sample.width, 10 * place + 10))
    palette = sample.quantize(255)
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)  # type: ignore[arg-type]
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(file, save_all=True, append_images=rest, duration=durations, loop=0)
