"""Lets a result show as a picture in a notebook, without knowing how it is drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar


class Pictured:
    """A base for what `bugbot_astar.draw` can draw."""

    to_png: ClassVar[Callable[[Any], bytes]]
    """The package supplies this from `views`, so that imports run one way."""

    def _repr_png_(self) -> bytes:
        return Pictured.to_png(self)
