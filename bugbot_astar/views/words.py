"""Figures as words, for captions and for the terminal."""

from collections.abc import Collection


def count(number: int, noun: str) -> str:
    """Write a count of things, as in "no cells", "1 cell" or "1,038 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}s"


def terrain_label(costs: Collection[float]) -> str:
    """Describe some terrain costs, as in "cost × 3" or "cost × 2 to 5"."""
    low, high = min(costs), max(costs)
    return f"cost × {low:g}" + (f" to {high:g}" if high > low else "")
