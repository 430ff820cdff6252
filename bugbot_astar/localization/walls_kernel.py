"""Echoes against the map's walls: a likelihood field made of the cells' faces, and ray casting.

Arguments and results are in metres on the map. Inside, lengths are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c

# The kinds of cell.
FREE = cython.declare(c.Int, 0)
UNKNOWN = cython.declare(c.Int, 1)
FURNITURE = cython.declare(c.Int, 2)
WALL = cython.declare(c.Int, 3)
RIM = cython.declare(c.Int, 4)
UNSORTED = cython.declare(c.Int, 5)

UNKNOWNS = cython.declare(c.Int, 5)
"""What an echo tells of: the body's x, y and yaw, the walls' depth and the sensor's scale."""
GRAIN = cython.declare(c.Float, 0.55)
"""Cells. Blurs the steps out of a slanting wall."""
WIDEST = cython.declare(c.Float, 40.0)
"""Cells from an echo within which its wall is looked for, at most."""
STRAY = cython.declare(c.Float, 0.05)
"""The nearness to a wall at which an echo is as likely to be from something else."""
UNKNOWN_SOLIDITY = cython.declare(c.Float, 0.3)
"""How much less likely an unknown cell is to echo than a wall. Many maps fringe walls with them."""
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

    cells: c.Cells
    origin_x: c.Float
    origin_y: c.Float
    along_x: c.Float
    along_y: c.Float
    scale: c.Float
    entry: c.Float
    """A second result of `_trace`, which is called only with the GIL held."""

    def __init__(self, cells: c.Cells, placement: c.Floats) -> None:
        self.cells = cells
        self.origin_x, self.origin_y = placement[0], placement[1]
        self.scale = 1 / math.hypot(placement[2], placement[3])
        self.along_x, self.along_y = placement[2] * self.scale, placement[3] * self.scale

    def cast(self, x: c.Float, y: c.Float, angle: c.Float, reach: c.Float) -> float:
        """How far a beam goes until it enters a wall; infinity if further than `reach`."""
        kind: c.Int = self._trace(x, y, c.cos(angle), c.sin(angle), reach, False)
        return self.entry if kind >= FURNITURE else INFINITY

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

    def fit(
        self,
        rays: c.Points,
        mount_x: c.Float,
        mount_y: c.Float,
        noise: c.Floats,
        guess: c.Floats,
        spread: c.Points,
        has_rim: c.Bool,
        has_furniture: c.Bool,
        information: c.Points,
        gradient: c.Floats,
        matches: c.Points,
        offsets: c.Points,
    ) -> None:
        """Add what echoes say about the UNKNOWNS to `information` and `gradient`.

        `rays` lead from the sensor to its echoes, in the body's frame. `noise` is a range's
        deviation in metres and as a share, a bearing's, and the `roughness` of `_inform`. `guess`
        has the covariance `spread`. The map's edge and furniture count only if it has them.
        Each row of `matches` gets an echo's probability of being from a wall, and from furniture;
        and its row of `offsets` the vector from it to there, along the map's cells.

        An echo may come from any nearby cell's face that is turned to the sensor. Where those
        faces lie in a line it says only how far off the line is; at a post or a corner, more.
        """
        slopes: c.Points = np.zeros((2, UNKNOWNS))
        faces: c.Floats = np.empty(9)
        slopes[0, 0] = slopes[1, 1] = self.along_x * self.scale
        slopes[0, 1], slopes[1, 0] = self.along_y * self.scale, -self.along_y * self.scale
        cos: c.Float = c.cos(guess[2]) * slopes[0, 0] + c.sin(guess[2]) * slopes[0, 1]
        sin: c.Float = c.cos(guess[2]) * slopes[1, 0] + c.sin(guess[2]) * slopes[1, 1]
        body_x: c.Float = self._across(guess[0], guess[1])
        body_y: c.Float = self._up(guess[0], guess[1])
        beam: c.Int
        i: c.Int
        j: c.Int
        with cython.nogil:
            for beam in range(rays.shape[0]):
                ray_x: c.Float = cos * rays[beam, 0] - sin * rays[beam, 1]
                ray_y: c.Float = sin * rays[beam, 0] + cos * rays[beam, 1]
                length: c.Float = c.sqrt(ray_x * ray_x + ray_y * ray_y)
                dx: c.Float = ray_x / length
                dy: c.Float = ray_y / length
                x: c.Float = cos * mount_x - sin * mount_y + ray_x * (1 + guess[4])
                y: c.Float = sin * mount_x + cos * mount_y + ray_y * (1 + guess[4])
                slopes[0, 2], slopes[1, 2] = -y, x
                slopes[0, 3], slopes[1, 3] = -dx, -dy
                slopes[0, 4], slopes[1, 4] = ray_x, ray_y

                # The echo's covariance.
                along: c.Float = noise[0] * self.scale + noise[1] * length
                aside: c.Float = noise[2] * length
                along, aside = along * along + GRAIN * GRAIN, aside * aside + GRAIN * GRAIN
                xx: c.Float = along * dx * dx + aside * dy * dy
                xy: c.Float = (along - aside) * dx * dy
                yy: c.Float = along * dy * dy + aside * dx * dx
                for i in range(UNKNOWNS):
                    for j in range(UNKNOWNS):
                        xx += slopes[0, i] * spread[i, j] * slopes[0, j]
                        xy += slopes[0, i] * spread[i, j] * slopes[1, j]
                        yy += slopes[1, i] * spread[i, j] * slopes[1, j]

                self._gather(
                    body_x + x,
                    body_y + y,
                    dx,
                    dy,
                    xx,
                    xy,
                    yy,
                    guess[3],
                    has_rim,
                    has_furniture,
                    faces,
                )
                breadth: c.Float = xx * dy * dy - 2 * xy * dx * dy + yy * dx * dx
                nearness: c.Float = faces[0] / c.sqrt(6.2832 * breadth)
                match: c.Float = nearness / (nearness + STRAY)
                matches[beam, 0] = match * faces[8] / (faces[0] + 1e-300)
                matches[beam, 1] = match - matches[beam, 0]
                if nearness > 0:
                    # Slopes that held the echo's own noise would make every range seem too long.
                    u: c.Float = faces[1] / faces[0]
                    v: c.Float = faces[2] / faces[0]
                    offsets[beam, 0], offsets[beam, 1] = u / self.scale, v / self.scale
                    slopes[0, 2], slopes[1, 2] = -y - v, x + u
                    slopes[0, 4], slopes[1, 4] = ray_x + u, ray_y + v
                    slopes[0, 3], slopes[1, 3] = faces[6] / faces[0], faces[7] / faces[0]
                    _inform(faces, xx, xy, yy, slopes, match, noise[3], information, gradient)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gather(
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
    ) -> c.Void:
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
            return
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

    @cython.cfunc
    @cython.exceptval(check=False)
    def _trace(
        self, x: c.Float, y: c.Float, dx: c.Float, dy: c.Float, reach: c.Float, has_rim: c.Bool
    ) -> c.Int:
        """The most solid kind of cell along a unit vector. `entry` gets the metres to it."""
        x, y = self._across(x, y), self._up(x, y)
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
    @cython.exceptval(check=False)
    def _kind(self, row: c.Int, column: c.Int) -> c.Int:
        is_inside: c.Bool = 0 <= row < self.cells.shape[0] and 0 <= column < self.cells.shape[1]
        return self.cells[row, column] if is_inside else FREE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _across(self, x: c.Float, y: c.Float) -> c.Float:
        return (
            self.along_x * (x - self.origin_x) + self.along_y * (y - self.origin_y)
        ) * self.scale

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _up(self, x: c.Float, y: c.Float) -> c.Float:
        return (
            self.along_x * (y - self.origin_y) - self.along_y * (x - self.origin_x)
        ) * self.scale


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _index(position: c.Float, count: c.Int) -> c.Int:
    return cython.cast(c.Int, c.fmin(c.fmax(position, 0), count - 1))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _inform(
    faces: c.Floats,
    xx: c.Float,
    xy: c.Float,
    yy: c.Float,
    slopes: c.Points,
    weight: c.Float,
    roughness: c.Float,
    information: c.Points,
    gradient: c.Floats,
) -> c.Void:
    """Add one echo, given `_gather`'s sums and its covariance.

    Where that covariance is a unit circle, a direction in which the faces have the variance s
    gives the information 1 - s. Less than `roughness` is left out.
    """
    # (a, 0; b, d) makes the covariance a unit circle.
    a: c.Float = 1 / c.sqrt(xx)
    d: c.Float = 1 / c.sqrt(yy - xy * xy / xx)
    b: c.Float = -d * xy / xx
    u: c.Float = faces[1] / faces[0]
    v: c.Float = faces[2] / faces[0]
    uu: c.Float = faces[3] / faces[0] - u * u
    uv: c.Float = faces[4] / faces[0] - u * v
    vv: c.Float = faces[5] / faces[0] - v * v
    uu, uv, vv = a * a * uu, a * (b * uu + d * uv), b * b * uu + 2 * b * d * uv + d * d * vv
    half_gap: c.Float = c.sqrt((uu - vv) * (uu - vv) / 4 + uv * uv)
    way_x: c.Float = (uu - vv) / 2 + half_gap + 1e-12 if uu >= vv else uv
    way_y: c.Float = uv if uu >= vv else (vv - uu) / 2 + half_gap
    length: c.Float = c.sqrt(way_x * way_x + way_y * way_y)
    way_x, way_y = way_x / length, way_y / length
    i: c.Int
    j: c.Int
    for _ in range(2):
        sharpness: c.Float = 1 - (uu + vv) / 2 - half_gap
        if sharpness > roughness:
            px: c.Float = way_x * a + way_y * b
            py: c.Float = way_y * d
            for i in range(UNKNOWNS):
                slope: c.Float = weight * (px * slopes[0, i] + py * slopes[1, i])
                gradient[i] += slope * (px * u + py * v)
                for j in range(UNKNOWNS):
                    information[i, j] += sharpness * slope * (px * slopes[0, j] + py * slopes[1, j])
        way_x, way_y, half_gap = -way_y, way_x, -half_gap
