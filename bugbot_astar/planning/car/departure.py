"""How a car that is being driven stands at the start of its next plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import as_complex
from bugbot_astar.planning.result import Plan


class Departure(NamedTuple):
    """It bears only on plans from `pose`, which is (x, y, yaw) on the map."""

    pose: Sequence[float] = ()
    gear: int = 0
    """1 if it is moving forwards, -1 in reverse, and 0 at rest."""
    curvature: float = 0.0
    """How its wheels are turned, in 1/m to the left."""
    lead: float = 0.0
    """The metres that it keeps to that arc, while its wheels come round to another."""
    is_blind_behind: bool = False
    """Whether it would have to creep over the ground behind it, which it has not seen."""

    def after(self, plan: Plan) -> Departure:
        """How the car moves as it comes to the end of a plan, if it does not stop there."""
        if plan.headings is None or not plan.length:
            return self
        last_step = np.diff(as_complex(plan.points[-2:])) * np.exp(-1j * plan.headings[-1])
        return Departure(gear=int(np.sign(last_step.real.item())))
