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
WORTHWHILE_GAIN = cython.declare(c.Float, 5 * layout.STRAIGHT)
MANHATTAN_GAIN = cython.declare(c.Float, 1.25)
"""Four neighbours have so many equal routes that landmarks pay only if they gain this factor."""
BLOCK_BITS = cython.declare(c.Int, layout.BLOCK_BITS)


@cython.final
@cython.cclass
class GridHeuristic:
    """`form` is a closed form's name, or a function of the offsets in cells that answers in cells.

    With a `LandmarkTable`, the estimate is the greater of that and the ALT bound. It is in whole
    units, so that a function ties exactly as the closed form that it equals does.
    """

    def __init__(self, stride: int, form: Any, landmarks: Any = None) -> None:
        self.stride, self.float_stride, self.per_stride = stride, stride, 1 / stride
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

    @cython.cfunc
    @cython.exceptval(-1)
    def aim(self, goal: c.Int) -> c.Int:
        """Estimate the cost to this one cell from now on. Call `add_inflation_bound` first."""
        self.goal_count, self.goals[0] = 1, goal
        self.goal_y = self.goal_rows[0] = goal // self.stride
        self.goal_x = self.goal_columns[0] = goal % self.stride
        self.goal_climb = self.climbs[self.levels[goal]]
        self.goal_landmarks = _landmark_row(self, goal) if self.landmark_count else 0
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def landmarks_help(self, start: c.Int) -> c.Bool:
        """After `aim`, whether at `start` the landmarks gain enough to be worth reading."""
        plain: c.Float = _bound_without_landmarks(self, start)
        plain *= MANHATTAN_GAIN if self.form == MANHATTAN else 1.0
        return _alt_bound(self, start, self.goal_landmarks) > plain + WORTHWHILE_GAIN

    @cython.cfunc
    @cython.exceptval(-1)
    def favours_reverse(self, start: c.Int, goal: c.Int) -> c.Bool:
        """Whether searching from the goal is likely to be quicker than from the start."""
        self.aim(goal)
        if self.landmark_count and self.landmarks_help(start):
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
    def add_to_keys(
        self, cells: c.IntAddress, keys: c.FloatAddress, count: c.Int, share: c.Float
    ) -> c.Int:
        """Add `share` times the estimate to the keys of the first `count` cells.

        It is `at` made quicker for jump point search: after `aim`, by the octile or Manhattan form.
        """
        index: c.Int
        if self.use_landmarks:
            for index in range(count):
                plain: c.Float = _bound_without_landmarks(self, cells[index])
                keys[index] += share * c.fmax(
                    plain, _alt_bound(self, cells[index], self.goal_landmarks)
                )
        else:
            for index in range(count):
                keys[index] += share * _bound_without_landmarks(self, cells[index])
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
        offset: c.Int = (up * sample + 32 >> 6) * heuristic.stride + (across * sample + 32 >> 6)
        moment += (sample - 32) * heuristic.levels[start + offset]
    return moment > 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def _cost_to_goal(heuristic: GridHeuristic, cell: c.Int32, goal: c.Int) -> c.Float:
    across: c.Float = c.fabs(cell % heuristic.stride - heuristic.goal_columns[goal])
    up: c.Float = c.fabs(cell // heuristic.stride - heuristic.goal_rows[goal])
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
        climb: c.Float = heuristic.climbs[heuristic.levels[heuristic.goals[goal]]]
        cost += _inflation_surcharge(heuristic, cell, climb, cost)
    if heuristic.use_landmarks:
        row: c.Int = _landmark_row(heuristic, heuristic.goals[goal])
        cost = c.fmax(cost, _alt_bound(heuristic, cell, row))
    return c.floor(cost + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bound_without_landmarks(heuristic: GridHeuristic, cell: c.Int) -> c.Float:
    """Return the closed form and the inflation bound to the goal of `aim`, with no division."""
    row: c.Float = c.floor((cell + 0.5) * heuristic.per_stride)
    across: c.Float = c.fabs(cell - row * heuristic.float_stride - heuristic.goal_x)
    length: c.Float = _grid_length(heuristic, across, c.fabs(row - heuristic.goal_y))
    return length + _inflation_surcharge(heuristic, cell, heuristic.goal_climb, length)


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
    heuristic: GridHeuristic, cell: c.Int, there: c.Float, length: c.Float
) -> c.Float:
    """Return the least inflation cost to a cell that is `length` away, and whose climb is `there`.

    A path either goes down to open floor and up again, or pays a surcharge along all its length.
    """
    here: c.Float = heuristic.climbs[heuristic.levels[cell]]
    return c.fmin(here + there, c.fmax(c.fabs(here - there), heuristic.min_surcharge * length))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _alt_bound(heuristic: GridHeuristic, cell: c.Int, there: c.Int) -> c.Float:
    """Return the ALT bound: the most by which a cell's row of the table differs from `there`."""
    here: c.Int = _landmark_row(heuristic, cell)
    count: c.Int = heuristic.landmark_count
    # Each count is a constant to the compiler, or a multiple of a whole vector.
    if count == 4:
        return _widest_difference(heuristic, here, there, 4)
    return _widest_difference(heuristic, here, there, count & ~7)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _widest_difference(
    heuristic: GridHeuristic, here: c.Int, there: c.Int, count: c.Int
) -> c.Float:
    widest: c.Short = 0
    landmark: c.Int
    for landmark in range(count):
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
