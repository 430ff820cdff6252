"""What a page may say. A message holds only numbers, and words from lists that are ours."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Callable, Collection
from typing import Any

MAX_MESSAGE_BYTES = 1024
STOPPED = "Stopped from the page."
FARTHEST = 1e8
"""No coordinate is larger than this many metres."""


class PageMessage:
    """One JSON object from a page. Each way of reading it raises a ValueError for a bad value."""

    def __init__(self, text: str) -> None:
        try:
            self._fields: dict[str, Any] = json.loads(text)
        except (ValueError, RecursionError):
            self._fields = {}
        if not (self._fields and isinstance(self._fields, dict)):
            raise ValueError("A message must be a JSON object with a type.")

    @property
    def serial(self) -> float:
        """The page's own number for this message, by which it knows the answer; else 0."""
        return self.number("serial", 0, 2**53) if self.has("serial") else 0

    def has(self, name: str) -> bool:
        """Whether it has a value of that name."""
        return self._fields.get(name) is not None

    def word(self, name: str, choices: Collection[str]) -> str:
        """One of `choices`."""
        value = self._fields.get(name)
        if not (isinstance(value, str) and value in choices):
            shown = reprlib.repr(value)
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {shown}.")
        return value

    def number(self, name: str, low: float = -FARTHEST, high: float = FARTHEST) -> float:
        """A number from `low` to `high`."""
        value: Any = self._fields.get(name)
        if not (type(value) in (int, float) and low <= value <= high):
            shown = reprlib.repr(value)
            raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {shown}.")
        return float(value)

    def point(self, x: str = "x", y: str = "y") -> tuple[float, float]:
        """Metres on the map."""
        return self.number(x), self.number(y)

    def heading(self) -> float | None:
        """Radians anticlockwise from +x, if it gives a `yaw`."""
        return self.number("yaw", -7, 7) if self.has("yaw") else None


Handlers = dict[str, Callable[[PageMessage], object]]
"""What to do for each type of message. A ValueError's sentence is shown on the page."""
