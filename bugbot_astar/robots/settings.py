"""The driver's settings."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bugbot_astar.control.settings import BaseSettings
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.settings import setting


@dataclass(frozen=True, kw_only=True)
class DriverSettings(BaseSettings):
    """Which robot to drive, and what the simulated one is like."""

    world: str = setting("arena", "The map that the simulated robot drives in.")
    start: str = setting(
        "", "Where the robot stands: x and y in metres, and its heading in degrees."
    )
    seed: int = setting(0, "Chooses the simulated robot's flaws, and the people.", minimum=0)
    people: int = setting(
        0, "How many people walk about the simulated world.", minimum=0, maximum=100
    )
    drift: bool = setting(True, "The simulated robot's odometry drifts.")
    sticky: bool = setting(False, "The simulated BugBot's motors stick below 35 % power.")

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_pose(self.start)

    @property
    def start_pose(self) -> Pose | None:
        """`start` in metres and radians, or None if it was not given."""
        return parse_pose(self.start)


def parse_pose(text: str) -> Pose | None:
    """Read "x y" or "x y degrees", with or without commas and brackets. None if it is blank."""
    words = text.strip().strip("[]()").replace(",", " ").split()
    if not words:
        return None
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)):
        raise ValueError(
            f"start must be x and y in metres and a heading in degrees, such as "
            f"'0.3 0.3 90', not {text!r}."
        )
    x, y, degrees = (*numbers, 0.0)[:3]
    return Pose(x, y, wrap_angle(math.radians(degrees)))
