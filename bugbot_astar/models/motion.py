"""Motion models: the velocities that each kind of drive can have.

They are the kinematic models of wheeled robots in LaValle's Planning Algorithms (2006), section
13.1.2. Planning, control, the stopping check, recoveries and the simulator all ask the one that
`MotionSettings.motion` gives.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from bugbot_astar.geometry.pose import Velocity
from bugbot_astar.settings import Footprint, setting

SMALL_TURNS = (0.0, 0.15, -0.15, 0.4, -0.4)
"""The radians by which a differential base may turn before a short move."""


class ShortMove(NamedTuple):
    """A turn on the spot, and then travel at a `slip` angle from the heading. Both are radians."""

    turn: float
    slip: float


@dataclass(frozen=True)
class MotionModel(ABC):
    """What a drive can do, whatever its top speeds."""

    moves_sideways: ClassVar[bool]

    reverse_speed: float = math.inf
    """The most m/s at which it may go backwards, if that is less than its top speed."""

    @property
    def may_reverse(self) -> bool:
        """Whether it may go backwards at all."""
        return self.reverse_speed > 0

    def allows(self, slip: float) -> bool:
        """Whether it is allowed to travel `slip` radians from the way that it faces."""
        return self.may_reverse or math.cos(slip) > -1e-9

    @abstractmethod
    def attainable(self, velocity: Velocity) -> Velocity:
        """The part of a velocity that its wheels can give."""

    @property
    @abstractmethod
    def short_moves(self) -> list[ShortMove]:
        """The ways in which it can begin to leave a tight place."""


class Omnidirectional(MotionModel):
    """A holonomic base, which travels any way at any heading."""

    moves_sideways = True

    def attainable(self, velocity: Velocity) -> Velocity:
        return velocity

    @property
    def short_moves(self) -> list[ShortMove]:
        slips = (eighth * math.pi / 4 for eighth in range(8))
        return [ShortMove(0.0, slip) for slip in slips if self.allows(slip)]


class Differential(MotionModel):
    """A base that turns on the spot, and travels only along its heading."""

    moves_sideways = False

    def attainable(self, velocity: Velocity) -> Velocity:
        return Velocity(velocity.x, 0.0, velocity.yaw)

    @property
    def short_moves(self) -> list[ShortMove]:
        slips = [slip for slip in (math.pi, 0.0) if self.allows(slip)]
        return [ShortMove(turn, slip) for turn in SMALL_TURNS for slip in slips]


@dataclass(frozen=True, kw_only=True)
class MotionSettings(Footprint):
    """The robot's body and how it moves, which both planning and driving depend on."""

    motion_model: str = setting(
        "omni", "diff is for a base that cannot move sideways.", choices=("omni", "diff")
    )
    max_reverse_vel: float | None = setting(
        None,
        "The top speed backwards; 0 forbids reversing.",
        kind=float,
        unit="m/s",
        minimum=0,
        maximum=100,
        derived="max_linear_vel",
    )

    @cached_property
    def motion(self) -> MotionModel:
        """The model that `motion_model` names."""
        reverse_speed = math.inf if self.max_reverse_vel is None else self.max_reverse_vel
        return {"omni": Omnidirectional, "diff": Differential}[self.motion_model](reverse_speed)
