"""Checks whether a heuristic is admissible and consistent, against the true costs on a map."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.pictured import Pictured
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import CostField
from bugbot_astar.search import heuristics
from bugbot_astar.search.grid.layout import DIRECTIONS
from bugbot_astar.search.heuristics import CLOSED_FORMS, Heuristic, in_cells

Floats = NDArray[np.float64]

# The search rounds each step's cost by up to about a millionth.
TOLERANCE = 1 + 1e-5
_ROUNDING = 1e-9
_BAND = 32_768  # cells at a time, so that NumPy's intermediate arrays stay in the cache

_ON_ARRAYS: dict[Heuristic, Callable[[Floats, Floats], Floats]] = {
    heuristics.zero: lambda dx, dy: np.zeros_like(dx),
    heuristics.chebyshev: np.maximum,
    heuristics.euclidean: lambda dx, dy: np.sqrt(dx * dx + dy * dy),
    heuristics.octile: lambda dx, dy: math.sqrt(2) * np.minimum(dx, dy) + abs(dx - dy),
}


@dataclass(frozen=True)
class Audit(Pictured):
    """What holds of a heuristic on one map and for one goal."""

    admissible: bool
    """Whether the heuristic never exceeds the true cost."""
    consistent: bool
    """Whether it never falls along a step by more than the step costs."""
    cell: tuple[int, int] | None
    """The (row, column) where it fails worst, if it does."""
    message: str
    grid: GridMap = field(repr=False, compare=False)
    truth: CostField = field(repr=False, compare=False)
    estimates: Floats = field(repr=False, compare=False)
    """Each cell's estimate in metres, which means nothing where the goal cannot be reached."""

    @property
    def tightness(self) -> float:
        """The mean of the estimate's share of the true cost. The nearer to 1, the more it knows."""
        costs = self.truth.costs
        counted = (costs > 0) & (costs < math.inf)
        return float(np.mean(self.estimates[counted] / costs[counted])) if counted.any() else 1.0

    def too_high(self) -> NDArray[np.bool_]:
        """Which cells have an estimate above their true cost."""
        return self.estimates > self.truth.costs * TOLERANCE

    def too_steep(self) -> NDArray[np.bool_]:
        """From which cells the estimate falls along some step by more than the step costs."""
        excess_in = _step_excess(self.estimates, self.truth, self.grid.resolution)
        excess = np.concatenate([excess_in(rows) for rows in _bands(self.estimates.shape)])
        steep: NDArray[np.bool_] = excess > _ROUNDING * (self.estimates + self.grid.resolution)
        return steep


def audit(
    planner: Planner, heuristic: str | Heuristic, goal: Sequence[float], weight: float = 1.0
) -> Audit:
    """Check a function of metres, or a closed form's name, at every cell that can reach `goal`.

    The map and costs are the planner's. Any-angle settings are checked on eight neighbours.
    A function that also takes NumPy arrays is checked far more quickly. Its estimates are
    multiplied by `weight`.
    """
    if isinstance(heuristic, str):
        if heuristic not in CLOSED_FORMS:
            raise ValueError(f"Audit a function or one of {', '.join(CLOSED_FORMS)}.")
        heuristic = CLOSED_FORMS[heuristic]
    grid, truth = planner.grid, planner.cost_field(goal)
    reachable = truth.costs < math.inf
    estimates = weight * _estimates(heuristic, truth.goal, reachable, grid.resolution)

    def failure(cell: tuple[int, int], admissible: bool, verdict: str, versus: str) -> Audit:
        x, y = grid.cell_to_world(*cell)
        message = (
            f"{verdict}: at ({x:.3f}, {y:.3f}), row {cell[0]} and column {cell[1]}, "
            f"it estimates {estimates[cell]:.4f} m, but {versus}."
        )
        return Audit(admissible, False, cell, message, grid, truth, estimates)

    excess, cell = _worst(
        reachable.shape, lambda rows: estimates[rows] - truth.costs[rows] * TOLERANCE
    )
    if excess > 0:
        return failure(cell, False, "Not admissible", f"the true cost is {truth.costs[cell]:.4f} m")
    excess, cell = _worst(reachable.shape, _step_excess(estimates, truth, grid.resolution))
    if excess > _ROUNDING * (estimates[cell] + grid.resolution):
        versus = f"one step plus the estimate from there is only {estimates[cell] - excess:.4f} m"
        return failure(cell, True, "Admissible but not consistent", versus)
    message = f"Admissible and consistent at all {np.count_nonzero(reachable):,} cells."
    return Audit(True, True, None, message, grid, truth, estimates)


def _bands(shape: tuple[int, ...]) -> list[slice]:
    height = max(1, _BAND // shape[1])
    return [slice(first, min(first + height, shape[0])) for first in range(0, shape[0], height)]


def _worst(
    shape: tuple[int, ...], excess_in: Callable[[slice], Floats]
) -> tuple[float, tuple[int, int]]:
    """The greatest excess in any band of rows, and its cell."""
    greatest, cell = -math.inf, (0, 0)
    for rows in _bands(shape):
        excess = excess_in(rows)
        row, column = divmod(int(excess.argmax()), excess.shape[1])
        if excess[row, column] > greatest:
            greatest, cell = float(excess[row, column]), (rows.start + row, column)
    return greatest, cell


def _step_excess(
    estimates: Floats, truth: CostField, resolution: float
) -> Callable[[slice], Floats]:
    """A function of a band of rows: how much further each estimate falls than a step costs."""
    width, reachable = estimates.shape[1], truth.costs < math.inf
    h, rates, moves = estimates.ravel(), truth.rates.ravel(), truth.moves.ravel()

    def excess_in(rows: slice) -> Floats:
        first, last = rows.start * width, rows.stop * width
        excess = np.zeros(last - first)
        for direction, (across, up) in enumerate(DIRECTIONS):
            offset, length = across + up * width, math.hypot(across, up) * resolution
            low, high = max(first, -offset), min(last, len(h) - offset)
            fall = h[low:high] - h[low + offset : high + offset] if low < high else h[:0]
            # No step costs less than its length, which leaves few to look at closely.
            cells = low + np.flatnonzero(fall > length * (1 + _ROUNDING))
            cells = cells[(moves[cells] >> direction & 1 == 1) & reachable.ravel()[cells]]
            over = fall[cells - low] - length * (rates[cells] + rates[cells + offset]) / 2
            places = cells - first
            excess[places] = excess[places].clip(over)
        return excess.reshape(-1, width)

    return excess_in


def _estimates(
    heuristic: Heuristic, goal: tuple[int, int], reachable: NDArray[np.bool_], resolution: float
) -> Floats:
    """The heuristic at each reachable cell, in metres."""
    checked = in_cells(heuristic, resolution)
    up, across = (abs(np.arange(size) - at) for size, at in zip(reachable.shape, goal, strict=True))
    estimates = np.zeros(reachable.shape)
    for rows in _bands(reachable.shape):
        wanted = reachable[rows]
        if not wanted.any():
            continue
        answers = _on_arrays(heuristic, across * resolution, up[rows] * resolution)
        if answers is None:
            rows_of, columns_of = np.nonzero(wanted)
            offsets = across[columns_of].tolist(), up[rows][rows_of].tolist()
            estimates[rows][wanted] = np.fromiter(map(checked, *offsets), float) * resolution
        else:
            estimates[rows] = answers
    return estimates


def _on_arrays(heuristic: Heuristic, dx: Floats, dy: Floats) -> Floats | None:
    """The heuristic at every pair of offsets in one call; None if that gives no sound answers."""
    function: Callable[..., Any] = _ON_ARRAYS.get(heuristic, heuristic)
    try:
        with np.errstate(all="ignore"):
            answers = np.asarray(function(*np.meshgrid(dx, dy)), np.float64)
        # A function of numbers can give an array by accident, as `dx + np.max([dx, dy])` does.
        is_sound = (
            answers.shape == (len(dy), len(dx))
            and 0 <= answers.min() <= answers.max() < math.inf
            and all(
                math.isclose(answers[row, column], heuristic(float(dx[column]), float(dy[row])))
                for row in (dy.argmin(), len(dy) // 2, dy.argmax())
                for column in (dx.argmin(), len(dx) // 3, dx.argmax())
            )
        )
    except Exception:  # whatever is wrong with it shows again when it is given numbers
        return None
    return answers if is_sound else None
