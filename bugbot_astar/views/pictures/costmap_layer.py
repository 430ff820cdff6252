"""The costmap as it is drawn under a picture or a page of searches."""

from __future__ import annotations

from bugbot_astar.maps.grid import FREE, OCCUPIED
from bugbot_astar.teaching.comparison import Comparison
from bugbot_astar.views.map_layers import kept_out_blocks
from bugbot_astar.views.pictures import canvas

_KEEP_OUT = "#dd9a96"
_SOFT_COST = "#e6e9ee"
_SOFT_COST_STEP = 4  # finer shades cannot be told apart, and compress badly


class CostmapLayer:
    """The costmap in the view's blocks: its `values`, their `colours`, and the legend's `kinds`.

    The view is of `zoned_map`.
    """

    def __init__(self, comparison: Comparison, view: canvas.Viewport) -> None:
        self.values = values = view.downsample(comparison.planner.costmap())
        is_soft = (values > FREE) & (values < OCCUPIED - 1)
        self.colours = canvas.map_colours(values - is_soft * (values % _SOFT_COST_STEP))
        kept_out = kept_out_blocks(comparison, view)
        self.colours[kept_out] = canvas.rgb(_KEEP_OUT)
        self.kinds = canvas.kinds_of_cell(values[~kept_out])
        if kept_out.any():
            self.kinds.append((_KEEP_OUT, "keep out"))
        if is_soft.any():
            self.kinds.append((_SOFT_COST, "dearer near walls"))
