"""Keep-out and speed zones, from masks that mean what they do to Nav2's costmap filters."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.maps.loading import is_image, load_map
from bugbot_astar.maps.overlay import Overlay

KEEP_OUT, SPEED_PERCENT, SPEED_ABSOLUTE = 0, 1, 2
"""The types of Nav2's CostmapFilterInfo."""
GREY_COST = 2.0
"""A keep-out mask's values under 100 only make ground dearer, by up to this many times its cost."""


@dataclass(frozen=True, eq=False)
class SpeedMask:
    """A value of 1 to 100 is a limit of `base` + value × `multiplier`; 0 and unknown are none."""

    mask: Overlay
    is_percent: bool
    """Whether the limit is a percentage of the top speed. Otherwise it is in m/s."""
    base: float
    multiplier: float

    @cached_property
    def limits(self) -> NDArray[np.float64]:
        """The limit for each mask value. As in Nav2, one of 0 or less means no limit."""
        limits = self.base + np.arange(OCCUPIED + 1) * self.multiplier
        limits[0] = 0
        return np.where(limits > 1e-6, limits, math.inf)


@dataclass(frozen=True)
class Zones:
    """Any number of masks, each with its own resolution and origin in the map's frame.

    `one | other` has the masks of both, and where they overlap the stricter holds. Zones with no
    mask are false.
    """

    keepouts: tuple[Overlay, ...] = ()
    speeds: tuple[SpeedMask, ...] = ()

    @classmethod
    def load(cls, keepout_mask: str = "", speed_mask: str = "") -> Zones:
        """Load zones from map files. A bad file raises a ValueError.

        As in Nav2's bring-up, a speed mask's value is the percentage taken off the top speed.
        """
        zones = cls()
        if keepout_mask:
            zones |= cls.of_filter(_load("keepout_mask", keepout_mask))
        if speed_mask:
            zones |= cls.of_filter(_load("speed_mask", speed_mask), SPEED_PERCENT, 100.0, -1.0)
            if not zones.speeds[0].mask.has_greys:
                warnings.warn(
                    "speed_mask limits nothing. As in Nav2, black and white are no limit: draw "
                    "zones in grey, the darker the slower, and write 'mode: scale'.",
                    stacklevel=2,
                )
        return zones

    @classmethod
    def of_filter(
        cls, mask: GridMap, kind: int = KEEP_OUT, base: float = 0.0, multiplier: float = 1.0
    ) -> Zones:
        """Make zones from a copy of a mask, and the fields of its CostmapFilterInfo."""
        if kind == KEEP_OUT:
            return cls(keepouts=(Overlay(mask),))
        if kind not in (SPEED_PERCENT, SPEED_ABSOLUTE):
            raise ValueError(
                f"A filter's type must be 0 (keep out), 1 (speed in percent) or 2 (speed in m/s), "
                f"not {kind!r}."
            )
        if not math.isfinite(base + multiplier):
            raise ValueError("A speed filter's base and multiplier must be finite numbers.")
        return cls(speeds=(SpeedMask(Overlay(mask), kind == SPEED_PERCENT, base, multiplier),))

    def __or__(self, other: Zones) -> Zones:
        return Zones(self.keepouts + other.keepouts, self.speeds + other.speeds)

    def __bool__(self) -> bool:
        return bool(self.keepouts or self.speeds)

    def keeps_out(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of (n, 2) points, in metres, is in a keep-out zone."""
        inside = np.zeros(np.size(points) // 2, np.bool_)
        for mask in self.keepouts:
            inside |= mask.values_at(points) == OCCUPIED
        return inside

    def speed_limits(self, points: ArrayLike, top_speed: float) -> NDArray[np.float64]:
        """The m/s allowed at each of (n, 2) points: above 0, and at most `top_speed`."""
        allowed = np.full(np.size(points) // 2, float(top_speed))
        for each in self.speeds:
            limits = each.limits[each.mask.values_at(points)]
            np.minimum(allowed, limits * (top_speed / 100 if each.is_percent else 1), out=allowed)
        return allowed

    def applied_to(self, grid: GridMap) -> GridMap:
        """Return the map with keep-out cells occupied, and with the masks' greys as terrain.

        `grid` is not changed. With no keep-out mask it is itself the answer.
        """
        if not self.keepouts:
            return grid
        cells, terrain = grid.cells.copy(), grid.terrain
        for mask in self.keepouts:
            window, values = mask.laid_on(grid)
            np.copyto(cells[window], OCCUPIED, where=values == OCCUPIED)
            if mask.has_greys:
                terrain = np.ones(cells.shape) if terrain is None else terrain.copy()
                terrain[window] = np.maximum(terrain[window], 1 + values * (GREY_COST / OCCUPIED))
        return GridMap(cells, grid.resolution, grid.origin, terrain, percent=True)


def _load(setting: str, file: str) -> GridMap:
    if is_image(file):
        raise ValueError(
            f"{setting}: an image alone has no scale or place. Copy the map's .yaml file, write "
            f"'image: {file}' in the copy, and give that."
        )
    try:
        return load_map(file)
    except ValueError as error:
        raise ValueError(f"{setting}: {error}") from error
