"""How a car that is being driven stands at the start of its next plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Departure(NamedTuple):
    """It bears only on plans from `pose`, which is (x, y, yaw) on the map."""

    pose: Sequence[float] = ()
    gear: int = 0
    """1 if it is moving forwards, -1 in reverse, and 0 at rest."""
    curvature: float = 0.0
    """How its wheels are turned, in 1/m to the left."""
    is_blind_behind: bool = False
    """Whether it would have to creep over the ground behind it, which it has not seen."""
