"""Checks the keys and values of a map's YAML, with errors that say what to write instead."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Mapping
from typing import Any


def unknown_keys(document: Mapping[Any, Any], known: Collection[str]) -> list[str]:
    """The keys that are not `known`. One that looks like an absent known key is refused."""
    unknown = [str(key) for key in document if key not in known]
    for key in unknown:
        from difflib import get_close_matches

        absent = [name for name in known if name not in document]
        for meant in get_close_matches(key.lower(), absent, n=1, cutoff=0.7):
            raise ValueError(f"Unknown key {reprlib.repr(key)}; did you mean {meant!r}?")
    return unknown


def require(document: Mapping[Any, Any], keys: Collection[str]) -> None:
    """Refuse a document that lacks any of `keys`, and name them all."""
    missing = [repr(key) for key in keys if document.get(key) is None]
    if len(missing) == 1:
        raise ValueError(f"The key {missing[0]} is missing or has no value.")
    if missing:
        names = f"{', '.join(missing[:-1])} and {missing[-1]}"
        raise ValueError(f"The keys {names} are missing or have no value.")


def number(value: Any, name: str) -> float:
    """Read a finite number. As in Nav2, it may be written in quotes."""
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be a number such as 0.05, not {reprlib.repr(value)}.")


def numbers(value: Any, name: str, *parts: str, optional: int = 0) -> list[float]:
    """A list with one number for each of `parts`, of which the last `optional` may be left out."""
    if not isinstance(value, list) or not len(parts) - optional <= len(value) <= len(parts):
        raise ValueError(f"{name} must be [{', '.join(parts)}], not {reprlib.repr(value)}.")
    return [number(each, f"The {part} of {name}") for each, part in zip(value, parts, strict=False)]


def extent(value: Any) -> list[float]:
    """A map's width and height in metres."""
    size = numbers(value, "size", "width", "height")
    if not all(0 < length < 1e9 for length in size):
        raise ValueError(f"size must be two positive numbers of metres, not {size}.")
    return size
