"""Keep-out and speed zones, hatched over a map."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from bugbot_astar.maps.zones import Zones
from bugbot_astar.views.canvas import Viewport

KEEP_OUT = "#b3261e"
SLOW = "#b38600"
NO_LIMIT = 1e6
"""A speed in m/s that is above any zone's limit."""


def show_zones(view: Viewport, axes: Axes, zones: Zones) -> list[Patch]:
    """Hatch the zones that are in view. Returns the legend's entries."""
    if not zones:
        return []
    centres = (np.arange(span.start, span.stop, view.block) for span in (view.columns, view.rows))
    cells = np.dstack(np.meshgrid(*centres)) + view.block / 2
    points = view.grid.points_to_world(cells.reshape(-1, 2))
    kinds = (
        (zones.keeps_out(points), KEEP_OUT, r"\\\\", "keep out"),
        (zones.speed_limits(points, NO_LIMIT) < NO_LIMIT, SLOW, "..", "speed limit"),
    )
    return [
        view.hatch(axes, inside.reshape(cells.shape[:2]), *style)
        for inside, *style in kinds
        if inside.any()
    ]
