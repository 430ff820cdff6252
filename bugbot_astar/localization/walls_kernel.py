"""Echoes against the map's walls: a likelihood field made of the cells' faces, and ray casting.

Arguments and results are in metres on the map. Inside, lengths are in cells.
"""

import math

import cython

import bugbot_astar.native.types as c

# The kinds of cell.
FREE = cython.declare(c.Int, 0)
UNKNOWN = cython.declare(c.Int, 1)
FURNITURE = cython.declare(c.Int, 2)
WALL = cython.declare(c.Int, 3)
RIM = cython.declare(c.Int, 4)
UNSORTED = cython.declare(c.Int, 5)

WIDEST = cython.declare(c.Float, 40.0)
"""Cells from an echo within which its wall is looked for, at most."""
UNKNOWN_SOLIDITY = cython.declare(c.Float, 0.3)
"""How much less likely an unknown cell is to echo than a wall. Many maps fringe walls with them."""
CORNER_FAN = cython.declare(c.Float, 0.1)
"""The radians to each side of a beam within which a wall's end is looked for."""
INFINITY = cython.declare(c.Float, math.inf)


def sort_cells(kinds: c.Cells, stack: c.IntPairs, longest: c.Int) -> None:
    """Mark each group of UNSORTED cells as WALL, or as FURNITURE if it stands free and is less
    than `longest` cells across.

    `stack` has a row for each such cell.
    """
    row: c.Int
    column: c.Int
    up: c.Int
    across: c.Int
    i: c.Int
    with cython.nogil:
        for row in range(kinds.shape[0]):
            for column in range(kinds.shape[1]):
                if kinds[row, column] != UNSORTED:
                    continue
                stack[0, 0], stack[0, 1], kinds[row, column] = row, column, WALL
                stands_free: c.Bool = True
                done: c.Int = 0
                found: c.Int = 1
                top: c.Int = row
                left: c.Int = column
                right: c.Int = column
                while done < found:
                    y: c.Int = stack[done, 0]
                    x: c.Int = stack[done, 1]
                    done, top, left, right = done + 1, max(top, y), min(left, x), max(right, x)
                    for up in range(max(y - 1, 0), min(y + 2, kinds.shape[0])):
                        for across in range(max(x - 1, 0), min(x + 2, kinds.shape[1])):
                            if kinds[up, across] == UNSORTED:
                                stack[found, 0], stack[found, 1] = up, across
                                kinds[up, across], found = WALL, found + 1
                            elif stands_free and kinds[up, across] == UNKNOWN:
                                stands_free = not _is_outside(
                                    kinds, up, across, up - y, across - x, longest
                                )
                if stands_free and max(top - row, right - left) < longest:
                    for i in range(found):
                        kinds[stack[i, 0], stack[i, 1]] = FURNITURE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_outside(
    kinds: c.Cells, row: c.Int, column: c.Int, up: c.Int, across: c.Int, steps: c.Int
) -> c.Bool:
    """Whether there is no free cell for so many steps, as behind a piece of a building's wall."""
    for _ in range(steps):
        if not (0 <= row < kinds.shape[0] and 0 <= column < kinds.shape[1]):
            break
        if kinds[row, column] == FREE:
            return False
        row, column = row + up, column + across
    return True


@cython.final
@cython.cclass
class WallMatcher:
    """The kinds of a map's `cells`, which lie where `placement` says (see GridMap)."""

    def __init__(self, cells: c.Cells, placement: c.Floats) -> None:
        self.cells = cells
        self.entry = 0.0  # a second result of `_trace`, which is called only with the GIL held
        self.origin_x: c.Float = placement[0]
        self.origin_y: c.Float = placement[1]
        self.scale = 1 / math.hypot(placement[2], placement[3])
        self.along_x: c.Float = placement[2] * self.scale
        self.along_y: c.Float = placement[3] * self.scale

    def trace(
        self, x: c.Float, y: c.Float, rays: c.Points, has_rim: c.Bool, passed: c.Bytes, by: c.Floats
    ) -> None:
        """For each vector from (x, y), the most solid kind that it `passed`, and `by` how far."""
        beam: c.Int
        for beam in range(rays.shape[0]):
            dx: c.Float = rays[beam, 0]
            dy: c.Float = rays[beam, 1]
            reach: c.Float = c.sqrt(dx * dx + dy * dy)
            passed[beam] = self._trace(x, y, dx / reach, dy / reach, reach, has_rim)
            by[beam] = reach - self.entry

    def corner_beside(self, x: c.Float, y: c.Float, bearing: c.Float, reach: c.Float) -> c.Anything:
        """The bearing and distance of a wall's end that is near a beam and within `reach`, and the
        side that the wall is on, 1 for the left; or None. It is found by bisection."""
        left: c.Float = self._cast(x, y, bearing + CORNER_FAN, reach)
        right: c.Float = self._cast(x, y, bearing - CORNER_FAN, reach)
        if (left < reach) == (right < reach):
            return None
        side: c.Int = 1 if left < reach else -1
        distance: c.Float = c.fmin(left, right)
        hit: c.Float = bearing + side * CORNER_FAN
        miss: c.Float = bearing - side * CORNER_FAN
        for _ in range(7):
            middle: c.Float = (hit + miss) / 2
            found: c.Float = self._cast(x, y, middle, reach)
            if found < reach:
                hit, distance = middle, found
            else:
                miss = middle
        # A wall that only runs out of reach has no end here.
        depth: c.Float = 4 / self.scale
        is_end: c.Bool = self._cast(x, y, miss, reach + depth) - distance > depth
        return (hit, distance, side) if is_end else None

    @cython.cfunc
    @cython.exceptval(-1)
    def _cast(self, x: c.Float, y: c.Float, angle: c.Float, reach: c.Float) -> c.Float:
        """How far a beam goes until it enters a wall; infinity if further than `reach`."""
        kind: c.Int = self._trace(x, y, c.cos(angle), c.sin(angle), reach, False)
        return self.entry if kind >= FURNITURE else INFINITY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def gather(
        self,
        x: c.Float,
        y: c.Float,
        dx: c.Float,
        dy: c.Float,
        xx: c.Float,
        xy: c.Float,
        yy: c.Float,
        depth: c.Float,
        has_rim: c.Bool,
        has_furniture: c.Bool,
        faces: c.Floats,
    ) -> c.Int:
        """Sum over the faces near an echo, each by its likelihood: 1, their offset (u, v), uu,
        uv, vv, their normal times their wall's thickness, and 1 unless they are of furniture. The
        thickness counts up to two cells, and the wall echoes from `depth` of the way through it."""
        rows: c.Int = self.cells.shape[0]
        columns: c.Int = self.cells.shape[1]
        i: c.Int
        for i in range(9):
            faces[i] = 0
        wide: c.Float = c.fmin(3 * c.sqrt(xx), WIDEST) + 1
        high: c.Float = c.fmin(3 * c.sqrt(yy), WIDEST) + 1
        if not (-wide < x < columns + wide and -high < y < rows + high):
            return 0
        step_x: c.Int = 1 if dx > 0 else -1
        step_y: c.Int = 1 if dy > 0 else -1
        inverse: c.Float = 1 / (xx * yy - xy * xy)
        row: c.Int
        column: c.Int
        axis: c.Int
        for row in range(_index(y - high, rows), _index(y + high, rows) + 1):
            for column in range(_index(x - wide, columns), _index(x + wide, columns) + 1):
                if self.cells[row, column] != FREE:
                    continue
                for axis in range(2):
                    on_x: c.Int = step_x * (1 - axis)
                    on_y: c.Int = step_y * axis
                    is_inside: c.Bool = 0 <= row + on_y < rows and 0 <= column + on_x < columns
                    kind: c.Int = self.cells[row + on_y, column + on_x] if is_inside else RIM
                    if kind == FREE or (kind == RIM and not has_rim):
                        continue
                    behind: c.Int = self._kind(row + 2 * on_y, column + 2 * on_x)
                    is_wall: c.Bool = max(kind, behind) >= WALL
                    if not (is_wall or has_furniture):
                        continue
                    solidity: c.Float = UNKNOWN_SOLIDITY if kind == UNKNOWN else 1.0
                    thickness: c.Int = is_inside + (behind >= FURNITURE)
                    out: c.Float = 0.5 + depth * thickness
                    u: c.Float = column + 0.5 + on_x * out - x
                    v: c.Float = row + 0.5 + on_y * out - y
                    squared: c.Float = (yy * u * u - 2 * xy * u * v + xx * v * v) * inverse
                    if squared > 16:
                        continue
                    weight: c.Float = solidity * (on_x * dx + on_y * dy) * c.exp(-squared / 2)
                    faces[0] += weight
                    faces[1] += weight * u
                    faces[2] += weight * v
                    faces[3] += weight * u * u
                    faces[4] += weight * u * v
                    faces[5] += weight * v * v
                    faces[6] -= weight * on_x * thickness
                    faces[7] -= weight * on_y * thickness
                    faces[8] += weight * is_wall
        return 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _trace(
        self, x: c.Float, y: c.Float, dx: c.Float, dy: c.Float, reach: c.Float, has_rim: c.Bool
    ) -> c.Int:
        """The most solid kind of cell along a unit vector. `entry` gets the metres to it."""
        x, y = self.across(x, y), self.up(x, y)
        dx, dy = self.along_x * dx + self.along_y * dy, self.along_x * dy - self.along_y * dx
        self.entry = reach
        if not (0 <= x < self.cells.shape[1] and 0 <= y < self.cells.shape[0]):
            return UNKNOWN
        column: c.Int = cython.cast(c.Int, x)
        row: c.Int = cython.cast(c.Int, y)
        each_x: c.Float = 1 / c.fmax(c.fabs(dx), 1e-12)
        each_y: c.Float = 1 / c.fmax(c.fabs(dy), 1e-12)
        next_x: c.Float = (column + 1 - x if dx > 0 else x - column) * each_x
        next_y: c.Float = (row + 1 - y if dy > 0 else y - row) * each_y
        passed: c.Int = FREE
        while True:
            gone: c.Float = next_x if next_x < next_y else next_y
            if gone > reach * self.scale:
                return passed
            if next_x < next_y:
                column += 1 if dx > 0 else -1
                next_x += each_x
            else:
                row += 1 if dy > 0 else -1
                next_y += each_y
            is_inside: c.Bool = 0 <= column < self.cells.shape[1] and 0 <= row < self.cells.shape[0]
            kind: c.Int = self.cells[row, column] if is_inside else UNKNOWN
            if has_rim and not is_inside and passed != UNKNOWN:
                kind = RIM
            if kind > passed:
                passed, self.entry = kind, gone / self.scale
            if not is_inside or kind == WALL:
                return passed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _kind(self, row: c.Int, column: c.Int) -> c.Int:
        is_inside: c.Bool = 0 <= row < self.cells.shape[0] and 0 <= column < self.cells.shape[1]
        return self.cells[row, column] if is_inside else FREE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def across(self, x: c.Float, y: c.Float) -> c.Float:
        return (
            self.along_x * (x - self.origin_x) + self.along_y * (y - self.origin_y)
        ) * self.scale

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def up(self, x: c.Float, y: c.Float) -> c.Float:
        return (
            self.along_x * (y - self.origin_y) - self.along_y * (x - self.origin_x)
        ) * self.scale


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _index(position: c.Float, count: c.Int) -> c.Int:
    return cython.cast(c.Int, c.fmin(c.fmax(position, 0), count - 1))
