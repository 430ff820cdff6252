"""Finds the floor in a sensor's clouds, by fitting a plane with RANSAC (Fischler and Bolles, 1981).

A camera's transform is often a few degrees out, and the body's origin may be above the floor.
Either would turn the floor into obstacles, or hide low ones.
"""

from __future__ import annotations

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAMPLES = 400
HYPOTHESES = 24
STEEPEST = math.tan(math.radians(8))
"""A plane with a steeper slope is not the floor."""
LOWEST, HIGHEST = -0.4, 0.04
"""The heights in metres, above the body's origin, between which the floor may pass the sensor."""
THICKNESS = 0.012, 0.003
"""A point is on a plane if it is this near: in metres, plus a share of its range."""
FEWEST_INLIERS = 20
LEAST_INLIER_SHARE = 0.3
"""Of the points that are low enough to be floor, this share must lie on the plane."""
LEAST_SPREAD = 0.05
"""The standard deviation of the inliers, in metres, across any line: a wall's foot is no plane."""
FITS_KEPT = 45
LARGEST_STEP = 0.04
"""A plane that is this many metres above or below the usual one is something else."""
NOTABLE_TILT, NOTABLE_HEIGHT = 0.5, 0.02
"""The diagnostics tell of a floor that is off by more than these degrees, or metres."""


class Floor(NamedTuple):
    """A plane in the body's frame: its height in metres where it passes the sensor, and slopes."""

    height: float = 0.0
    ahead: float = 0.0
    left: float = 0.0

    @property
    def levelling(self) -> NDArray[np.float64]:
        """The least rotation that makes the plane level, as a 3 x 3 matrix."""
        x, y, z = np.divide((-self.ahead, -self.left, 1), math.hypot(self.ahead, self.left, 1))
        k = 1 / (1 + z)
        return np.array(
            [(1 - k * x * x, -k * x * y, -x), (-k * x * y, 1 - k * y * y, -y), (x, y, z)]
        )


class FloorEstimator:
    """Keeps the median of one sensor's recent fits, for the clouds that show no floor."""

    def __init__(self) -> None:
        self.usual = Floor()
        self._fits = deque[Floor](maxlen=FITS_KEPT)

    @cached_property
    def _rng(self) -> np.random.Generator:
        """It is made for the first cloud, since a lidar needs none, and it costs megabytes."""
        return np.random.default_rng(0)

    def sample(self, cloud: NDArray[np.float32]) -> NDArray[np.float64]:
        """A few valid points of a cloud, which are enough to fit."""
        if len(cloud) > SAMPLES:
            cloud = cloud[self._rng.integers(len(cloud), size=SAMPLES)]
        points = cloud.astype(np.float64)
        sizes = abs(points).sum(axis=1)
        valid: NDArray[np.float64] = points[(sizes > 0) & (sizes < 1e6)]
        return valid

    def update(self, points: NDArray[np.float64]) -> Floor | None:
        """The floor among (n, 3) points, if they show it. It follows a robot that pitches.

        Their x and y are from the sensor, along the body's axes, and their z is from its origin.
        """
        fit = self._fit(points)
        if fit is None:
            return None
        self._fits.append(fit)
        middle = len(self._fits) // 2
        self.usual = Floor(*(sorted(part)[middle] for part in zip(*self._fits, strict=True)))
        return fit if abs(fit.height - self.usual.height) < LARGEST_STEP else None

    def notes(self, name: str) -> list[str]:
        """Sentences on how the floor differs from what the transform of sensor `name` implies."""
        height, ahead, left = self.usual
        notes = []
        if (tilt := math.degrees(math.atan(math.hypot(ahead, left)))) > NOTABLE_TILT:
            sides = (
                ("behind", "ahead") if abs(ahead) > abs(left) else ("to the right", "to the left")
            )
            side = sides[max(ahead, left, key=abs) > 0]
            notes.append(
                f"The sensor on '{name}' is tilted {tilt:.1f}° from its transform, so that the "
                f"floor seems to rise {side}."
            )
        if abs(height) > NOTABLE_HEIGHT:
            side = "above" if height > 0 else "below"
            notes.append(f"To '{name}', the floor is {abs(height):.2f} m {side} the body's origin.")
        return notes

    def _fit(self, points: NDArray[np.float64]) -> Floor | None:
        ranges, z = np.hypot(points[:, 0], points[:, 1]), points[:, 2]
        is_low = (z > LOWEST - STEEPEST * ranges) & (z < HIGHEST + STEEPEST * ranges)
        if is_low.sum() < FEWEST_INLIERS:
            return None
        z, tolerances = z[is_low], THICKNESS[0] + THICKNESS[1] * ranges[is_low]
        basis = np.column_stack((np.ones(len(z)), points[is_low, :2]))
        triples = self._rng.integers(len(z), size=(HYPOTHESES, 3))
        triples = triples[abs(np.linalg.det(basis[triples])) > 1e-6]
        planes = np.vstack((self.usual, np.linalg.solve(basis[triples], z[triples, None])[..., 0]))
        above = z - planes[_could_be_floor(planes)] @ basis.T
        # Nothing lies under the floor, so a plane through the top of a box loses.
        is_on = abs(above) < tolerances
        scores = is_on.sum(axis=1) - 2 * (above < -2 * tolerances).sum(axis=1)
        if scores.max() < max(FEWEST_INLIERS, LEAST_INLIER_SHARE * len(z)):
            return None
        basis, z = basis[is_on[scores.argmax()]], z[is_on[scores.argmax()]]
        moments = basis.T @ basis / len(z)
        spread = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
        if np.linalg.eigvalsh(spread)[0] < LEAST_SPREAD**2:
            return None
        plane = np.linalg.solve(moments, z @ basis / len(z))
        return Floor(*plane.tolist()) if _could_be_floor(plane[None])[0] else None


def _could_be_floor(planes: NDArray[np.float64]) -> NDArray[np.bool_]:
    height, ahead, left = planes.T
    could_be: NDArray[np.bool_] = (height > LOWEST) & (height < HIGHEST)
    could_be &= np.hypot(ahead, left) < 1.1 * STEEPEST
    return could_be
