"""The penalties for a polygon's manoeuvres, in cells of plain floor, and the checks' precision."""

import math

from bugbot_astar.models.motion import MotionModel

REVERSE_FACTOR = 2.0
"""A run in reverse costs this many times its length, since the sensor may not look back."""
STOP_COST = 4.0
"""The cost of changing into reverse, in the body's outer radii."""
TURN_COST = 1.0
"""The cost of turning a radian on the spot, in the body's outer radii."""
CHORD_ERROR = 0.01
"""The clearance of a turn is measured to within this many cells."""


def stop_cost(model: MotionModel, radius: float) -> float:
    """Return the cost of changing into reverse for a body of this outer radius, in cells."""
    return 0.0 if model.moves_sideways else STOP_COST * radius


def slip_factor(slip: float) -> float:
    """Return the cost factor of a run on which the body faces `slip` radians off its course."""
    return 1 + (REVERSE_FACTOR - 1) * (1 - math.cos(slip)) / 2
