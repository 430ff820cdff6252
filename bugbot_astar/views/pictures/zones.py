"""Keep-out and speed zones, hatched over a map."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from bugbot_astar.maps.zones import Zones
from bugbot_astar.views.map_layers import zone_blocks
from bugbot_astar.views.pictures.canvas import Viewport

KEEP_OUT = "#b3261e"
SLOW = "#b38600"


def show_zones(view: Viewport, axes: Axes, zones: Zones) -> list[Patch]:
    """Hatch the zones that are in view. Returns the legend's entries."""
    if not zones:
        return []
    kept_out, slow = zone_blocks(view, zones)
    kinds = (kept_out, KEEP_OUT, r"\\\\", "keep out"), (slow, SLOW, "..", "speed limit")
    return [view.hatch(axes, inside, *style) for inside, *style in kinds if inside.any()]
