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

from bugbot_astar.geometry.pose import Velocity, clamp
from bugbot_astar.settings import Footprint, setting

SMALL_TURNS = (0.0, 0.15, -0.15, 0.4, -0.4)
"""The radians by which a differential base may turn before a short move."""
LOCKS = (0.0, 0.45, -0.45, 0.9, -0.9)
"""The shares of its full lock at which a car may make one."""


class ShortMove(NamedTuple):
    """A turn on the spot, and then travel at a `slip` angle from the heading. Both are radians."""

    turn: float
    slip: float
    curvature: float = 0.0
    """How the travel bends, in 1/m, as the wheels are turned to the left."""


class Steering(NamedTuple):
    """A car's steered wheels, which follow what is asked with a lag and at a limited rate."""

    curvature: float = 0.0
    """The path that they give, in 1/m to the left."""
    rate: float = math.inf
    """The most that the curvature changes in a second."""
    lag: float = 0.0
    """The time constant, in seconds."""


STRAIGHT_AHEAD = Steering()


@dataclass(frozen=True)
class MotionModel(ABC):
    """What a drive can do, whatever its top speeds."""

    moves_sideways: ClassVar[bool] = False

    reverse_speed: float = math.inf
    """The most m/s at which it may go backwards, if that is less than its top speed."""
    turning_radius: float = 0.0
    """The radius of its tightest turn, in metres."""

    @property
    def turns_on_spot(self) -> bool:
        """Whether it can change its heading without travelling."""
        return not self.turning_radius

    @property
    def may_reverse(self) -> bool:
        """Whether it may go backwards at all."""
        return self.reverse_speed > 0

    def allows(self, slip: float) -> bool:
        """Whether it is allowed to travel `slip` radians from the way that it faces."""
        return self.may_reverse or math.cos(slip) > -1e-9

    def slowed(self, velocity: Velocity, share: float) -> Velocity:
        """The same steering, with only a `share` of the travel."""
        return Velocity(share * velocity.x, share * velocity.y, velocity.yaw)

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

    def attainable(self, velocity: Velocity) -> Velocity:
        return Velocity(velocity.x, 0.0, velocity.yaw)

    @property
    def short_moves(self) -> list[ShortMove]:
        slips = [slip for slip in (math.pi, 0.0) if self.allows(slip)]
        return [ShortMove(turn, slip) for turn in SMALL_TURNS for slip in slips]


class Ackermann(MotionModel):
    """A car, as the bicycle model has it: its frame is at the middle of the rear axle."""

    def slowed(self, velocity: Velocity, share: float) -> Velocity:
        """A car keeps to its arc, so its turn slows too."""
        return Velocity(share * velocity.x, 0.0, share * velocity.yaw)

    def attainable(self, velocity: Velocity) -> Velocity:
        most = abs(velocity.x) / self.turning_radius
        return Velocity(velocity.x, 0.0, clamp(velocity.yaw, -most, most))

    @property
    def short_moves(self) -> list[ShortMove]:
        slips = [slip for slip in (math.pi, 0.0) if self.allows(slip)]
        return [
            ShortMove(0.0, slip, lock / self.turning_radius) for lock in LOCKS for slip in slips
        ]


MODELS: dict[str, type[MotionModel]] = {
    "omni": Omnidirectional,
    "diff": Differential,
    "ackermann": Ackermann,
}


@dataclass(frozen=True, kw_only=True)
class MotionSettings(Footprint):
    """The robot's body and how it moves, which both planning and driving depend on."""

    motion_model: str = setting(
        "omni",
        "diff is for a base that cannot move sideways, and ackermann for a car.",
        choices=tuple(MODELS),
    )
    minimum_turning_radius: float | None = setting(
        None,
        "The radius of a car's tightest turn, at the middle of its rear axle.",
        kind=float,
        unit="m",
        minimum=0.01,
        maximum=100,
        derived="none",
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

    def __post_init__(self) -> None:
        super().__post_init__()
        if MODELS[self.motion_model] is Ackermann and self.minimum_turning_radius is None:
            raise ValueError(
                "motion_model ackermann needs minimum_turning_radius: the metres from the middle "
                "of the rear axle to the centre of the car's tightest turn."
            )

    @cached_property
    def motion(self) -> MotionModel:
        """The model that `motion_model` names."""
        reverse_speed = math.inf if self.max_reverse_vel is None else self.max_reverse_vel
        model = MODELS[self.motion_model]
        return model(reverse_speed, (self.minimum_turning_radius or 0.0) * (model is Ackermann))
