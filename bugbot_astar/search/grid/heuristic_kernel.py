"""The heuristic, compiled: an estimate of the cost from a cell to the nearest goal.

It is a closed form or a user's function. It may be raised by the inflation that any path must
cross, and by the ALT bound from landmarks and the triangle inequality (Goldberg and Harrelson,
2005).
"""

from typing import Any

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

_FORMS = ("zero", "octile", "euclidean", "manhattan", "chebyshev")
ZERO = cython.declare(c.Int, _FORMS.index("zero"))
OCTILE = cython.declare(c.Int, _FORMS.index("octile"))
EUCLIDEAN = cython.declare(c.Int, _FORMS.index("euclidean"))
MANHATTAN = cython.declare(c.Int, _FORMS.index("manhattan"))
CHEBYSHEV = cython.declare(c.Int, _FORMS.index("chebyshev"))
USER_FUNCTION = cython.declare(c.Int, len(_FORMS))
STRAIGHT = cython.declare(c.Float, layout.STRAIGHT)
DIAGONAL = cython.declare(c.Float, layout.DIAGONAL)
WORTHWHILE_GAIN = cython.declare(c.Float, 2 * layout.STRAIGHT)
BLOCK_BITS = cython.declare(c.Int, layout.BLOCK_BITS)


@cython.final
@cython.cclass
class GridHeuristic:
    """`form` is a closed form's name, or a function of the offsets in cells that answers in cells.

    With a `LandmarkTable`, the estimate is the greater of that and the ALT bound. It is in whole
    units, so that a function ties exactly as the closed form that it equals does.
    """

    def __init__(self, stride: int, form: Any, landmarks: Any = None) -> None:
        self.stride = stride
        self.form = USER_FUNCTION if callable(form) else _FORMS.index(str(form))
        self.function = form
        self.diagonal = 2 * STRAIGHT if self.form == MANHATTAN else DIAGONAL
        self.min_surcharge = 0.0
        self.landmark_count, self.quantum = 0, 0.0
        self.use_landmarks = landmarks is not None
        if landmarks is not None:
            self.landmark_count, self.quantum = landmarks.count, landmarks.quantum
            self.blocks, self.distances = landmarks.blocks, landmarks.distances
        self.goal_count = 0
        self.goals: c.Ints = np.empty(1, np.intc)
        self.goal_rows: c.Ints = np.empty(1, np.intc)
        self.goal_columns: c.Ints = np.empty(1, np.intc)

    def add_inflation_bound(self, graph: graphs.GridGraph, gradient: Any) -> None:
        """Add to the closed form the inflation cost that `gradient` proves any path must pay."""
        self.levels, self.climbs = graph.levels, gradient.climbs
        self.min_surcharge = gradient.min_surcharge

    def set_goals(self, goals: c.Indices) -> None:
        """Estimate the cost to the nearest of these cells from now on."""
        if len(goals) > self.goals.shape[0]:
            self.goals, self.goal_rows, self.goal_columns = np.empty((3, len(goals)), np.intc)
        self.goal_count = len(goals)
        goal: c.Int
        for goal in range(self.goal_count):
            self.goals[goal] = goals[goal]
            self.goal_rows[goal] = self.goals[goal] // self.stride
            self.goal_columns[goal] = self.goals[goal] % self.stride

    def landmarks_help(self, start: c.Int) -> bool:
        """Whether at `start` the landmarks beat the closed form by enough to be worth reading."""
        length: c.Float = _grid_length(
            self, _columns_to_goal(self, start, 0), _rows_to_goal(self, start, 0)
        )
        plain: c.Float = length + _inflation_surcharge(self, start, self.goals[0], length)
        return _alt_bound(self, start, self.goals[0]) > plain + WORTHWHILE_GAIN

    def favours_reverse(self, start: c.Int, goal: c.Int) -> bool:
        """Whether searching from the goal is likely to be quicker than from the start.

        Call `add_inflation_bound` first.
        """
        if self.landmark_count:
            self.set_goals([goal])
            if self.landmarks_help(start):
                return _best_landmark_is_behind(self, start, goal)
        return _obstacles_are_nearer_goal(self, start, goal)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def at(self, cell: c.Int) -> c.Float:
        """Return the estimate at an unblocked cell, in `layout`'s units."""
        if self.form == ZERO or not self.goal_count:
            return 0.0
        nearest: c.Float = _cost_to_goal(self, cell, 0)
        goal: c.Int
        for goal in range(1, self.goal_count):
            nearest = min(nearest, _cost_to_goal(self, cell, goal))
        return nearest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_to_keys(self, cells: c.Ints, keys: c.Floats, count: c.Int, share: c.Float) -> c.Int:
        """Add `share` times the estimate to the keys of the first `count` cells."""
        index: c.Int
        if not (self.min_surcharge and self.goal_count == 1 and self.form in (OCTILE, MANHATTAN)):
            for index in range(count if self.goal_count else 0):
                keys[index] += share * self.at(cells[index])
            return 0
        # Jump point search's case, with nothing left to decide for each cell.
        for index in range(count):
            cell: c.Int = cells[index]
            length: c.Float = _grid_length(
                self, _columns_to_goal(self, cell, 0), _rows_to_goal(self, cell, 0)
            )
            cost: c.Float = length + _inflation_surcharge(self, cell, self.goals[0], length)
            if self.use_landmarks:
                cost = c.fmax(cost, _alt_bound(self, cell, self.goals[0]))
            keys[index] += share * cost
        return 0


@cython.cfunc
@cython.exceptval(check=False)
def _best_landmark_is_behind(heuristic: GridHeuristic, start: c.Int, goal: c.Int) -> c.Bool:
    """Whether the landmark with the best bound lies behind the start, not beyond the goal.

    One beyond the goal draws the search along one path. One behind the start makes every path away
    from it look equally good.
    """
    beyond_start: c.Int = 0
    beyond_goal: c.Int = 0
    landmark: c.Int
    for landmark in range(heuristic.landmark_count):
        nearer: c.Int = heuristic.distances[_landmark_row(heuristic, start) + landmark]
        nearer -= heuristic.distances[_landmark_row(heuristic, goal) + landmark]
        beyond_start, beyond_goal = max(beyond_start, -nearer), max(beyond_goal, nearer)
    return beyond_start > beyond_goal


@cython.cfunc
@cython.exceptval(check=False)
def _obstacles_are_nearer_goal(heuristic: GridHeuristic, start: c.Int, goal: c.Int) -> c.Bool:
    """Whether the obstacles on the straight line lie mostly in the half that is nearer the goal.

    A closed form misleads until those obstacles are behind the search.
    """
    row: c.Int = start // heuristic.stride
    column: c.Int = start % heuristic.stride
    up: c.Int = goal // heuristic.stride - row
    across: c.Int = goal % heuristic.stride - column
    moment: c.Int = 0
    sample: c.Int
    for sample in range(65):
        cell: c.Int = (
            start + (up * sample + 32 >> 6) * heuristic.stride + (across * sample + 32 >> 6)
        )
        moment += (sample - 32) * heuristic.levels[cell]
    return moment > 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _cost_to_goal(heuristic: GridHeuristic, cell: c.Int, goal: c.Int) -> c.Float:
    across: c.Float = _columns_to_goal(heuristic, cell, goal)
    up: c.Float = _rows_to_goal(heuristic, cell, goal)
    cost: c.Float
    if heuristic.form == EUCLIDEAN:
        cost = STRAIGHT * c.sqrt(across * across + up * up)
    elif heuristic.form == CHEBYSHEV:
        cost = STRAIGHT * c.fmax(across, up)
    elif heuristic.form == USER_FUNCTION:
        cost = STRAIGHT * _call_function(heuristic, across, up)
    else:
        cost = _grid_length(heuristic, across, up)
    if heuristic.min_surcharge:
        cost += _inflation_surcharge(heuristic, cell, heuristic.goals[goal], cost)
    if heuristic.use_landmarks:
        cost = c.fmax(cost, _alt_bound(heuristic, cell, heuristic.goals[goal]))
    return c.floor(cost + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _columns_to_goal(heuristic: GridHeuristic, cell: c.Unsigned, goal: c.Int) -> c.Float:
    column: c.Int32 = cell % cython.cast(c.Unsigned, heuristic.stride)
    return c.fabs(column - heuristic.goal_columns[goal])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rows_to_goal(heuristic: GridHeuristic, cell: c.Unsigned, goal: c.Int) -> c.Float:
    row: c.Int32 = cell // cython.cast(c.Unsigned, heuristic.stride)
    return c.fabs(row - heuristic.goal_rows[goal])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _grid_length(heuristic: GridHeuristic, across: c.Float, up: c.Float) -> c.Float:
    """Return the octile distance, or the Manhattan one if a diagonal counts as two steps."""
    return heuristic.diagonal * c.fmin(across, up) + STRAIGHT * c.fabs(across - up)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _inflation_surcharge(
    heuristic: GridHeuristic, cell: c.Int, goal: c.Int, length: c.Float
) -> c.Float:
    """Return the least inflation cost between two cells that are `length` apart.

    A path either goes down to open floor and up again, or pays a surcharge along all its length.
    """
    here: c.Float = heuristic.climbs[heuristic.levels[cell]]
    there: c.Float = heuristic.climbs[heuristic.levels[goal]]
    return c.fmin(here + there, c.fmax(c.fabs(here - there), heuristic.min_surcharge * length))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _alt_bound(heuristic: GridHeuristic, cell: c.Int, goal: c.Int) -> c.Float:
    """Return the ALT bound: the most by which two cells' distances from a landmark differ."""
    here: c.Int = _landmark_row(heuristic, cell)
    there: c.Int = _landmark_row(heuristic, goal)
    widest: c.Short = 0
    landmark: c.Int
    for landmark in range(heuristic.landmark_count & ~7):  # says that whole vectors will do
        one: c.Short = heuristic.distances[here + landmark]
        other: c.Short = heuristic.distances[there + landmark]
        difference: c.Short = max(one, other) - min(one, other)
        widest = max(widest, difference)
    return heuristic.quantum * (widest - 1.0)  # rounding down may have widened it by one


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _landmark_row(heuristic: GridHeuristic, cell: c.Int) -> c.Int:
    shift: c.Int = heuristic.blocks[cell >> BLOCK_BITS]
    return (cell + shift) * heuristic.landmark_count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _call_function(heuristic: GridHeuristic, across: c.Float, up: c.Float) -> c.Float:
    with cython.gil:
        answer: c.Float = heuristic.function(across, up)
    return answer
