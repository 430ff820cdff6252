"""What a polygon's manoeuvres cost, in cells of plain floor, and how exactly they are checked."""

import math

REVERSE_FACTOR = 2.0
"""A run in reverse costs this many times its length, since the sensor may not look back."""
STOP_COST = 4.0
"""Of going into reverse, in the body's outer radii."""
TURN_COST = 1.0
"""Of a radian, in the body's outer radii."""
CHORD_ERROR = 0.01
"""Cells. The clearance of a turn is measured to within this."""


def slip_factor(slip: float) -> float:
    """What a run costs over one that the body faces along, when it faces `slip` radians away."""
    return 1 + (REVERSE_FACTOR - 1) * (1 - math.cos(slip)) / 2
