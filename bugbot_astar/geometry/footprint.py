"""The robot's body seen from above: a disc or a polygon, in its own frame."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import as_complex, as_points

Corners = tuple[tuple[float, float], ...]
MAX_CORNERS = 256
MAX_CORNER_DISTANCE = 100.0
"""A corner may be this many metres from the origin, along either axis."""
_EXAMPLE = "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"


@dataclass(frozen=True)
class Body:
    """A disc about the origin, or a simple polygon. Metres, with x ahead and y to the left."""

    radius: float = 0.0
    """The disc's radius in metres, or 0 for a polygon."""
    footprint: Corners = ()
    """The polygon's corners, anticlockwise. A disc has none."""

    @classmethod
    def disc(cls, radius: float) -> Body:
        """Make a round body of `radius` metres."""
        return cls(float(radius))

    @classmethod
    def polygon(cls, corners: ArrayLike) -> Body:
        """Make a polygonal body from anything that `read_footprint` takes."""
        return cls(0.0, read_footprint(corners))

    @cached_property
    def corners(self) -> NDArray[np.float64]:
        """The corners as a read-only (n, 2) array, anticlockwise. A disc's is empty."""
        corners = np.array(self.footprint, dtype=np.float64).reshape(-1, 2)
        corners.flags.writeable = False
        return corners

    @cached_property
    def outer_radius(self) -> float:
        """The circumscribed radius in metres: the circle that it sweeps as it turns on the spot."""
        return max((math.hypot(x, y) for x, y in self.footprint), default=self.radius)

    @cached_property
    def inner_radius(self) -> float:
        """The inscribed radius in metres about the origin, or 0 if that is outside the body."""
        return max(0.0, -float(self.gaps([(0.0, 0.0)])[0]))

    def outline(
        self, pose: Sequence[float] | None = None, spacing: float = math.inf
    ) -> NDArray[np.float64]:
        """Return (n, 2) points round the edge, anticlockwise, with the body at `pose` (x, y, yaw).

        They are at most `spacing` apart, and include every corner. A disc has at least 32. The
        first is not repeated at the end.
        """
        if self.footprint:
            starts, sides = self._sides
            counts = np.maximum(np.ceil(abs(sides) / spacing), 1).astype(int)
            shares = np.concatenate([np.arange(count) / count for count in counts])
            edge = starts.repeat(counts) + shares * sides.repeat(counts)
        else:
            count = max(32, math.ceil(math.tau * self.radius / spacing))
            edge = self.radius * np.exp(1j * math.tau * np.arange(count) / count)
        if pose is not None:
            x, y, yaw = pose
            edge = complex(x, y) + edge * np.exp(1j * yaw)
        return as_points(edge)

    def gaps(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return the signed distance in metres from the edge to each of (n, 2) points.

        The points are in the body's frame, and the distance is negative inside it.
        """
        x, y = np.asarray(points, dtype=np.float64).reshape(-1, 2).T.copy()
        if not self.footprint:
            return np.asarray(np.sqrt(x * x + y * y) - self.radius)
        starts, sides = (each[:, None] for each in self._sides)
        x, y, lengths = x - starts.real, y - starts.imag, abs(sides)
        cos, sin = sides.real / lengths, sides.imag / lengths
        along, left = x * cos + y * sin, y * cos - x * sin
        along -= along.clip(0, lengths)
        gaps = np.sqrt((along * along + left * left).min(axis=0))
        # A point is inside if a ray from it, towards +x, crosses an odd number of sides.
        above = y >= 0
        crossed = (above != np.roll(above, -1, axis=0)) & (above == (left > 0))
        return np.asarray(np.where(np.logical_xor.reduce(crossed, axis=0), -gaps, gaps))

    @cached_property
    def _sides(self) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """Where each side starts, and the step to its end, as complex numbers."""
        starts = as_complex(self.footprint)
        return starts, np.roll(starts, -1) - starts


def read_footprint(value: object) -> Corners:
    """The corners, anticlockwise, of `[[x, y], ...]` or of Nav2's string of one.

    A corner given twice in a row counts once. What is no simple polygon raises a ValueError.
    """
    try:
        given = np.asarray(ast.literal_eval(value.strip()) if isinstance(value, str) else value)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        given = np.asarray(None)
    if not given.size:
        raise ValueError("footprint is empty: give at least three corners, or leave it out.")
    if given.dtype.kind not in "fiu" or given.shape[1:] != (2,) or not np.isfinite(given).all():
        raise ValueError(
            f"footprint must be finite numbers, x and y in metres for each corner, such as "
            f"{_EXAMPLE}, not {value!r:.200}."
        )
    corners = given[(given != np.roll(given, 1, axis=0)).any(axis=1)].astype(np.float64)
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise ValueError(
            f"footprint must have 3 to {MAX_CORNERS} different corners, not {len(corners)}."
        )
    if abs(corners).max() > MAX_CORNER_DISTANCE:
        raise ValueError(
            f"footprint must be in metres, within {MAX_CORNER_DISTANCE:g} of the origin."
        )
    if _touches_itself(corners):
        raise ValueError(
            "footprint crosses itself or has no area: list the corners in order, round the edge."
        )
    is_clockwise = _cross(corners, np.roll(corners, -1, axis=0)).sum() < 0
    return tuple((x, y) for x, y in corners[:: -1 if is_clockwise else 1].tolist())


def _touches_itself(corners: NDArray[np.float64]) -> bool:
    """Whether two sides cross, or a corner lies on a side that does not end there."""
    sides = (np.roll(corners, -1, axis=0) - corners)[:, None]
    offsets = corners - corners[:, None]  # from the start of each side to each corner
    left = _cross(sides, offsets)
    left[abs(left) < 1e-12] = 0
    straddles = left * np.roll(left, -1, axis=1) < 0
    on_side = (left == 0) & ((offsets * (offsets - sides)).sum(axis=2) <= 1e-12)
    return bool((straddles & straddles.T).any() or (on_side.sum(axis=1) > 2).any())


def _cross(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
