"""How far each kind of odometry may be wrong, before anything has been learned of it."""

from __future__ import annotations

from typing import NamedTuple


class OdometryModel(NamedTuple):
    """Standard deviations, in metres and radians."""

    placing: tuple[float, float]
    """Of a first pose's position and yaw."""
    push: tuple[float, float]
    """The same after a push that the odometry has missed."""
    biases: tuple[float, float, float, float, float, float, float]
    """The forward and sideways scales, the angle between the true and the measured travel, the
    turn's scale, the turn that a metre adds, and the two parts of a compass's bend."""
    slip: float
    """The random error of the position after a metre; it grows with the root of the distance."""
    veer: float
    """The same for the yaw."""
    spin: float
    """The random error of the yaw after a radian's turn."""


WHEELS = OdometryModel(
    placing=(0.15, 0.15),
    push=(0.2, 0.15),
    biases=(0.02, 0.02, 0.02, 0.03, 0.02, 0.0, 0.0),
    slip=0.03,
    veer=0.03,
    spin=0.03,
)
"""A base that counts its wheels' turns, and is placed by a click on the map."""

FLOW_AND_COMPASS = OdometryModel(
    placing=(0.012, 0.04),
    push=(0.08, 0.15),
    biases=(0.025, 0.025, 0.005, 0.001, 0.001, 0.025, 0.025),
    slip=0.007,
    veer=0.003,
    spin=0.004,
)
"""A BugBot, which is put down on a mark by hand."""
