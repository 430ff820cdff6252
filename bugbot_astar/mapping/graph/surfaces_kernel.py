"""Surfaces, and how those of one keyframe lie on those of several others: point-to-line ICP.

A surface is a row of its variance, a point, the normal there, and then, if it has them, the
vector by which each of the odometry's biases moves the point.
"""

import cython
import numpy as np

import bugbot_astar.localization.lines_kernel as line_fits
import bugbot_astar.native.types as c

BUCKETS = cython.declare(c.Int, 64)
"""The spatial hash has this many buckets each way, and then repeats."""
LEAST_COSINE = cython.declare(c.Float, 0.75)
"""Two surfaces whose normals agree less than this are not the same."""


def fit_lines(echoes: c.Points, window: c.Int, lines: c.Points) -> None:
    """Fit a line to the echoes round each one, among the `window` rows on either side of it.

    A row of `echoes` is a point, a radius, and the unit vector to the sensor. That of `lines` gets
    the point moved onto its line, the normal on the sensor's side, how many echoes were within the
    radius, and their variances across and along the line.
    """
    line: line_fits.LineFit = line_fits.LineFit()
    i: c.Int
    with cython.nogil:
        for i in range(echoes.shape[0]):
            line.fit(echoes, i, window, echoes[i, 2])
            side: c.Float = -1 if line.nx * echoes[i, 3] + line.ny * echoes[i, 4] < 0 else 1
            off: c.Float = line.nx * line.x + line.ny * line.y
            lines[i, 0], lines[i, 1] = echoes[i, 0] + off * line.nx, echoes[i, 1] + off * line.ny
            lines[i, 2], lines[i, 3], lines[i, 4] = side * line.nx, side * line.ny, line.count
            lines[i, 5], lines[i, 6] = (line.total - line.gap) / 2, (line.total + line.gap) / 2


@cython.final
@cython.cclass
class SurfaceIndex:
    """The surfaces of some keyframes, which it moves into one frame by those keyframes' `poses`.

    `owners` says whose each of `rows` is. Surfaces are paired that are up to `reach` metres apart.
    """

    rows: c.Points
    owners: c.Ints
    reach: c.Float
    heads: c.Ints
    nexts: c.Ints
    nearest: c.Floats

    def __init__(self, rows: c.Points, owners: c.Ints, poses: c.Points, reach: c.Float) -> None:
        self.rows, self.owners, self.reach = rows, owners, reach
        self.heads = np.zeros(BUCKETS * BUCKETS + rows.shape[0], np.intc)
        self.nexts = self.heads[BUCKETS * BUCKETS :]
        self.nearest = np.empty(poses.shape[0])
        owner: c.Int = -1
        cos: c.Float = 1
        sin: c.Float = 0
        i: c.Int
        k: c.Int
        for i in range(rows.shape[0]):
            if owners[i] != owner:
                owner = owners[i]
                cos, sin = c.cos(poses[owner, 2]), c.sin(poses[owner, 2])
            for k in range(1, rows.shape[1], 2):
                x: c.Float = rows[i, k]
                rows[i, k] = cos * x - sin * rows[i, k + 1]
                rows[i, k + 1] = sin * x + cos * rows[i, k + 1]
            rows[i, 1] += poses[owner, 0]
            rows[i, 2] += poses[owner, 1]
            bucket: c.Int = self._bucket(rows[i, 1], rows[i, 2])
            self.nexts[i], self.heads[bucket] = self.heads[bucket], i + 1

    def pair(self, source: c.Points, pose: c.Floats, pairs: c.IntPairs) -> None:
        """For each of `source` at `pose`, find the nearest like surface of each owner, or -1."""
        cos: c.Float = c.cos(pose[2])
        sin: c.Float = c.sin(pose[2])
        i: c.Int
        k: c.Int
        with cython.nogil:
            for i in range(source.shape[0]):
                x: c.Float = pose[0] + cos * source[i, 1] - sin * source[i, 2]
                y: c.Float = pose[1] + sin * source[i, 1] + cos * source[i, 2]
                nx: c.Float = cos * source[i, 3] - sin * source[i, 4]
                ny: c.Float = sin * source[i, 3] + cos * source[i, 4]
                for k in range(pairs.shape[1]):
                    pairs[i, k], self.nearest[k] = -1, self.reach * self.reach
                for k in range(4):
                    across: c.Float = self.reach if k & 1 else -self.reach
                    up: c.Float = self.reach if k & 2 else -self.reach
                    j: c.Int = self.heads[self._bucket(x + across, y + up)] - 1
                    while j >= 0:
                        u: c.Float = self.rows[j, 1] - x
                        v: c.Float = self.rows[j, 2] - y
                        owner: c.Int = self.owners[j]
                        if (
                            u * u + v * v < self.nearest[owner]
                            and nx * self.rows[j, 3] + ny * self.rows[j, 4] > LEAST_COSINE
                        ):
                            pairs[i, owner], self.nearest[owner] = j, u * u + v * v
                        j = self.nexts[j] - 1

    def weigh(
        self,
        source: c.Points,
        pose: c.Floats,
        pairs: c.IntPairs,
        gate: c.Float,
        slopes: c.Floats,
        systems: c.Points,
        fits: c.Floats,
    ) -> None:
        """Add to each owner's flat row of `systems` the outer product of each pair's `slopes`.

        Those are its misfit, and that misfit's slopes by a move of the source in its own frame and
        by as many biases as there is room for. A pair counts a quarter if its misfit is `gate`
        metres more than its noise. `fits` gets each surface's best such share.
        """
        cos: c.Float = c.cos(pose[2])
        sin: c.Float = c.sin(pose[2])
        size: c.Int = slopes.shape[0]
        i: c.Int
        j: c.Int
        k: c.Int
        owner: c.Int
        with cython.nogil:
            for i in range(source.shape[0]):
                count: c.Float = 0
                for owner in range(pairs.shape[1]):
                    count += pairs[i, owner] >= 0
                fits[i] = 0
                for owner in range(pairs.shape[1]):
                    other: c.Int = pairs[i, owner]
                    if other < 0:
                        continue
                    # The two normals' mean, as (nx, ny) in the source's frame and (mx, my) here.
                    mx: c.Float = (
                        cos * source[i, 3] - sin * source[i, 4] + self.rows[other, 3]
                    ) / 2
                    my: c.Float = (
                        sin * source[i, 3] + cos * source[i, 4] + self.rows[other, 4]
                    ) / 2
                    nx: c.Float = cos * mx + sin * my
                    ny: c.Float = cos * my - sin * mx
                    misfit: c.Float = nx * source[i, 1] + ny * source[i, 2]
                    misfit += mx * (pose[0] - self.rows[other, 1])
                    misfit += my * (pose[1] - self.rows[other, 2])
                    slopes[0], slopes[1], slopes[2] = misfit, nx, ny
                    slopes[3] = ny * source[i, 1] - nx * source[i, 2]
                    for k in range(4, size):
                        j = 2 * k - 3
                        slopes[k] = nx * source[i, j] + ny * source[i, j + 1]
                        slopes[k] -= mx * self.rows[other, j] + my * self.rows[other, j + 1]
                    variance: c.Float = source[i, 0] + self.rows[other, 0]
                    share: c.Float = 1 / (1 + misfit * misfit / (gate * gate + 4 * variance))
                    fits[i] = c.fmax(fits[i], share * share)
                    weight: c.Float = share * share / (variance * count)
                    for j in range(size):
                        for k in range(size):
                            systems[owner, j * size + k] += weight * slopes[j] * slopes[k]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _bucket(self, x: c.Float, y: c.Float) -> c.Int:
        column: c.Int = cython.cast(c.Int, c.floor(x / (2 * self.reach)))
        row: c.Int = cython.cast(c.Int, c.floor(y / (2 * self.reach)))
        return (row & (BUCKETS - 1)) * BUCKETS + (column & (BUCKETS - 1))
