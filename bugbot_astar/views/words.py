"""Figures as words, for captions and for the terminal."""


def count(number: int, noun: str) -> str:
    """Write a count of things, as in "no cells", "1 cell" or "1,038 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}s"
