"""The algebra of a Kalman filter whose measurements come in information form.

A measurement tells of a few `unknowns`, which are indices into the state. It is the curvature of
its log-likelihood, `information`, and the slope of that at the mean, `vector`.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c


def propagate(covariance: c.Points, slopes: c.Points, noise: c.Floats) -> None:
    """Let the state's first parts change, by a row of `slopes` each, and add variances of `noise`.

    Both may leave out the end of the state.
    """
    moved: c.Int = slopes.shape[0]
    rows: c.Points = np.zeros((moved, covariance.shape[0]))
    i: c.Int
    j: c.Int
    k: c.Int
    for i in range(moved):
        for k in range(slopes.shape[1]):
            for j in range(covariance.shape[0]):
                rows[i, j] += slopes[i, k] * covariance[k, j]
    for i in range(moved):
        for j in range(moved, covariance.shape[0]):
            covariance[i, j] = covariance[j, i] = rows[i, j]
        for j in range(moved):
            covariance[i, j] = 0
            for k in range(slopes.shape[1]):
                covariance[i, j] += rows[i, k] * slopes[j, k]
    for i in range(noise.shape[0]):
        covariance[i, i] += noise[i]


def update(
    mean: c.Floats,
    covariance: c.Points,
    unknowns: c.Ints,
    information: c.Points,
    vector: c.Floats,
    weight: c.Float,
) -> None:
    """Correct the `mean` and the `covariance` by a measurement that counts `weight` times."""
    count: c.Int = unknowns.shape[0]
    size: c.Int = mean.shape[0]
    # With H picking the unknowns: (I + information H P H') gains = [information H P, vector].
    system: c.Points = np.zeros((count, count + size + 1))
    links: c.Points = np.empty((count, size))
    i: c.Int
    j: c.Int
    k: c.Int
    for i in range(count):
        for j in range(size):
            links[i, j] = covariance[unknowns[i], j]
            for k in range(count):
                system[i, count + j] += weight * information[i, k] * covariance[unknowns[k], j]
        for k in range(count):
            system[i, k] = (i == k) + system[i, count + unknowns[k]]
        system[i, count + size] = weight * vector[i]
    solve(system)
    for i in range(size):
        for k in range(count):
            mean[i] += links[k, i] * system[k, count + size]
        for j in range(i + 1):
            gained: c.Float = 0
            for k in range(count):
                gained += links[k, i] * system[k, count + j] + links[k, j] * system[k, count + i]
            covariance[i, j] = covariance[j, i] = covariance[i, j] - gained / 2


def mahalanobis_squared(
    covariance: c.Points, unknowns: c.Ints, information: c.Points, vector: c.Floats
) -> float:
    """The squared Mahalanobis distance from the mean to what a measurement alone says.

    The `information` must have an inverse.
    """
    count: c.Int = unknowns.shape[0]
    system: c.Points = np.empty((count, count + 1))
    i: c.Int
    j: c.Int
    k: c.Int
    m: c.Int
    for i in range(count):
        system[i, count] = vector[i]
        for j in range(count):
            both: c.Float = information[i, j]
            for k in range(count):
                for m in range(count):
                    spread: c.Float = covariance[unknowns[k], unknowns[m]]
                    both += information[i, k] * spread * information[m, j]
            system[i, j] = both
    solve(system)
    squared: c.Float = 0
    for i in range(count):
        squared += vector[i] * system[i, count]
    return squared


@cython.cfunc
@cython.exceptval(-1, check=False)
def solve(system: c.Points) -> c.Int:
    """Solve linear equations by Gauss-Jordan elimination, with partial pivoting.

    `system` is a square matrix and then some right-hand sides, which become the solutions.
    """
    i: c.Int
    row: c.Int
    column: c.Int
    for i in range(system.shape[0]):
        best: c.Int = i
        for row in range(i + 1, system.shape[0]):
            best = row if c.fabs(system[row, i]) > c.fabs(system[best, i]) else best
        pivot: c.Float = system[best, i]
        for column in range(i, system.shape[1]):
            scaled: c.Float = system[best, column] / pivot
            system[best, column] = system[i, column]
            system[i, column] = scaled
        for row in range(system.shape[0]):
            factor: c.Float = system[row, i] if row != i else 0
            for column in range(i, system.shape[1]):
                system[row, column] -= factor * system[i, column]
    return 0
