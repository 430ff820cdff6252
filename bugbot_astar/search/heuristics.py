"""The closed-form heuristics, as functions of the absolute offsets to the goal.

These are the definitions; `grid.heuristic_kernel` has the same formulas compiled.
"""

from __future__ import annotations

import math
from collections.abc import Callable

Heuristic = Callable[[float, float], float]


def zero(dx: float, dy: float) -> float:
    """No estimate at all, which turns A* into Dijkstra's search."""
    return 0.0


def chebyshev(dx: float, dy: float) -> float:
    """As if a diagonal step cost the same as a straight one."""
    return max(dx, dy)


def euclidean(dx: float, dy: float) -> float:
    """As the crow flies: exact on an empty map when any direction is allowed."""
    return math.hypot(dx, dy)


def octile(dx: float, dy: float) -> float:
    """Diagonally, then straight: exact on an empty grid with eight neighbours."""
    return math.sqrt(2) * min(dx, dy) + abs(dx - dy)


def manhattan(dx: float, dy: float) -> float:
    """Along the axes: exact on an empty grid with four neighbours."""
    return dx + dy


CLOSED_FORMS: dict[str, Heuristic] = {
    form.__name__: form for form in (zero, chebyshev, euclidean, octile, manhattan)
}

TIGHTEST_FORM = {"four": "manhattan", "eight": "octile", "any": "euclidean"}
"""The tightest admissible closed form for each connectivity."""


def overestimate(name: str, connectivity: str) -> float:
    """The greatest ratio of a named estimate to the true cost; 1 means admissible."""
    if name == "manhattan" and connectivity != "four":
        return math.sqrt(2)
    if name in ("octile", "landmarks") and connectivity == "any":
        return 1 / math.cos(math.pi / 8) if name == "octile" else math.inf
    return 1.0


def in_cells(heuristic: Heuristic, resolution: float) -> Heuristic:
    """Wrap a user's heuristic in metres as one in cells, which raises on an invalid answer."""

    def checked(across: float, up: float) -> float:
        dx, dy = across * resolution, up * resolution
        answer = heuristic(dx, dy)
        try:
            valid = 0 <= answer < math.inf
        except TypeError:
            valid = False
        if not valid:
            raise ValueError(
                f"A heuristic must give a finite number that is not negative, "
                f"but h({dx:g}, {dy:g}) is {answer!r}."
            )
        return float(answer) / resolution

    if checked(0, 0) != 0:
        raise ValueError(f"A heuristic must be zero at the goal, but h(0, 0) is {heuristic(0, 0)}.")
    return checked
