"""A car's body on one costmap, in the forms that its search needs. Lengths are in cells."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.costmap.inflation import HALF_DIAGONAL
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED
from bugbot_astar.search.hybrid.arc_kernel import ArcTracer
from bugbot_astar.search.hybrid.block_field_kernel import BlockField
from bugbot_astar.search.hybrid.costs import SAGITTA
from bugbot_astar.search.lattice.collision_kernel import SweptFootprint

SPECK = ((1e-4, 0.0), (-5e-5, 1e-4), (-5e-5, -1e-4))
"""A disc is swept as this polygon, in metres, with the disc's radius added to the padding."""
MOST_CIRCLES = 6
ESCAPE_LOSS = 0.15
"""A car that starts beside a wall can only leave it by swinging its tail this much nearer."""


class CarBody:
    """Owns the `checker` that says where the body fits, and the `tracer` that drives it."""

    def __init__(self, costmap: Costmap, settings: PlannerSettings, resolution: float) -> None:
        if not settings.footprint:
            settings = replace(settings, footprint=SPECK, footprint_padding=settings.padded_radius)
        self.padding = settings.footprint_padding / resolution
        # The search and the plan each stand for an arc by chords of their own.
        wider = settings.footprint_padding + SAGITTA * resolution
        self.checker = FootprintChecker(
            costmap, replace(settings, footprint_padding=wider), resolution
        )
        corners = settings.body.corners / resolution
        low, high = corners.min(axis=0), corners.max(axis=0)
        (length, width), middle = high - low, (low + high) / 2
        count = min(math.ceil(1.5 * length / width), MOST_CIRCLES)
        along = low[0] + (np.arange(count) + 0.5) * length / count
        nearest, farthest = costmap.distances_of_levels()
        self.tracer = ArcTracer(
            self.checker.sweep,
            np.column_stack((along, np.full(count, middle[1]))),
            math.hypot(length / count, width) / 2,
            nearest - HALF_DIAGONAL,
        )

        shares = np.linspace(-0.4, 0.4, 9)
        offsets = np.stack(np.meshgrid(shares, shares), axis=2).reshape(-1, 2) * (length, width)
        depths = -Body.polygon(settings.body.corners).gaps((middle + offsets) * resolution)
        best = np.argmax(depths / resolution - 1e-3 * np.hypot(*offsets.T))
        self.centre = Pose(*(middle + offsets[best]).tolist())
        """The centre of the widest circle inside the body, in the body's frame."""
        self._core_radius = max(depths[best] / resolution + self.padding, 0.0)
        self._farthest = farthest[: BLOCKED + 1]

    def new_field(self, squeezes: bool) -> BlockField:
        """Return a heuristic for `centre`, in blocks that are too small to reach across a wall.

        It crosses the cells at whose centres that circle fits or, if it `squeezes`, may anywhere.
        """
        is_open = self._farthest + HALF_DIAGONAL * squeezes >= self._core_radius
        side = max(int(0.75 * self._core_radius), 1)
        return BlockField(self.checker.graph, side, int(np.flatnonzero(is_open).max(initial=0)))

    def escape_from(self, start: Pose) -> tuple[SweptFootprint, float] | None:
        """The shape that must stay clear on the way out of a tight start, and by how much.

        It is None if the body is on an obstacle.
        """
        if not (core := self.checker.core(start)):
            return None
        clearance = core.clearance_at(*start, core.min_clearance)
        return core, max(clearance / 2, clearance - ESCAPE_LOSS)
