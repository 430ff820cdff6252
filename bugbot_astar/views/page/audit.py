"""A page on which an audit's verdict can be read at every cell."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from bugbot_astar.planning.audit import Audit
from bugbot_astar.views.map_layers import estimate_shares
from bugbot_astar.views.page.document import saved_page
from bugbot_astar.views.page.floor import describe_floor, page_window, raster
from bugbot_astar.views.page.packing import rounded
from bugbot_astar.views.page.verdict import fault_codes

MAX_FIGURES = 500_000
"""A map of more cells keeps only each cell's share, so that its page stays small."""


def save_audit_page(file: Path, found: Audit) -> None:
    """Write a page that needs no network and no server."""
    window, costs = page_window(found.grid), found.truth.costs
    reachable, shares = np.isfinite(costs), estimate_shares(found, window)
    percent = np.where(shares >= 0, 1 + np.rint(100 * shares).clip(0, 254), 0)
    figures = None
    if window.block == 1 and percent.size <= MAX_FIGURES:
        figures = {  # in tenths of a millimetre
            name: np.rint(window.downsample(np.where(reachable, values, 0)).clip(0, 1e11) * 1e4)
            for name, values in (("estimates", found.estimates), ("costs", costs))
        }
    title = "Not admissible"
    if found.admissible:
        title = f"Admissible {'and' if found.consistent else 'but not'} consistent"
    description = {
        "floor": describe_floor(window),
        "goal": rounded(found.grid.cell_to_world(*found.truth.goal)),
        "text": f"{found.message} On average it estimates {found.tightness:.0%} of the true cost.",
        "shares": raster(window, percent),
        "faults": raster(window, window.downsample(fault_codes(found))),
        "worst": found.cell and found.cell[::-1],
        "figures": figures,
    }
    Path(file).write_bytes(saved_page("audit", title, (), description))
