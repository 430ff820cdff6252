"""The robot's docks, and what each type of dock needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from bugbot_astar.control.settings import BaseSettings
from bugbot_astar.geometry.pose import Pose, clamp
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.settings import Listing, Settings, setting
from bugbot_astar.status import Reason

USUAL_STAGING = 0.7
"""Metres. A base of any usual size stages here, where a small tag can still be read."""


@dataclass(frozen=True, kw_only=True)
class DockType(Settings):
    """How the robot meets one type of dock."""

    backwards: bool = setting(False, "The robot backs in.")
    staging_distance: float | None = setting(
        None, "How far from its docked pose it lines up.", kind=float, unit="m", above=0, maximum=20
    )
    staging_turn: float = setting(
        0.0, "Its heading there, from the docked one, while it looks for the dock.", unit="rad"
    )
    tolerance: float = setting(0.015, "How far aside it may end.", unit="m", above=0, maximum=1)
    detector: bool | None = setting(
        None, "Whether the dock must be detected; by default, if any ever was.", kind=bool
    )
    charge_timeout: float = setting(
        0.0, "How long the battery may take to charge; 0 does not ask it.", unit="s", minimum=0
    )
    retries: int = setting(3, "How often it backs out and tries again.", minimum=0, maximum=100)

    detection_x: float = setting(0.0, "From the tag to the docked pose, inwards.", unit="m")
    detection_y: float = setting(0.0, "From the tag to the docked pose, to the left.", unit="m")
    detection_pitch: float = setting(0.0, "The way in, in the tag's frame.", unit="rad")
    detection_yaw: float = setting(0.0, "The way in, in the tag's frame.", unit="rad")

    @property
    def facing(self) -> Pose:
        """The half turn, or none, between the way into the dock and the docked robot's heading."""
        return Pose(0.0, 0.0, math.pi * self.backwards)

    def staging(self, robot: BaseSettings) -> float:
        """The `staging_distance` in force for this robot, in metres."""
        usual = clamp(USUAL_STAGING, 1.5 * robot.scale, 3 * robot.scale)
        return self.staging_distance or max(usual, robot.motion.turning_radius)


@dataclass(frozen=True, kw_only=True)
class ListedDock(Settings):
    """Where on the map the robot stands when it is in one dock."""

    x: float = setting(None, "Its place.", kind=float, unit="m", minimum=-1e8, maximum=1e8)
    y: float = setting(None, "Its place.", kind=float, unit="m", minimum=-1e8, maximum=1e8)
    degrees: float = setting(None, "The way that it faces.", kind=float)
    type: str = setting("", "One of dock_types; not needed where there is only one.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if None in (self.x, self.y, self.degrees):
            raise ValueError("A dock needs x, y and degrees.")

    @property
    def pose(self) -> Pose:
        """The docked robot's pose on the map."""
        return Pose(self.x, self.y, math.radians(self.degrees))


DOCKS = Listing("docks", ListedDock, "home x=5.4 y=1.5 degrees=0; spare x=1 y=0.4 degrees=-90")
DOCK_TYPES = Listing("dock_types", DockType, "charger backwards=true charge_timeout=5")


@dataclass(frozen=True, kw_only=True)
class DockSettings(Settings):
    """The docks that the robot knows by name."""

    docks: str = setting(
        "",
        "Each dock's name, then x=, y= and degrees= of the docked robot, and a semicolon before "
        "the next.",
        reader=DOCKS.read,
    )
    dock_types: str = setting(
        "", "Each type's name, then its options as NAME=VALUE, likewise.", reader=DOCK_TYPES.read
    )

    @cached_property
    def listed_docks(self) -> dict[str, ListedDock]:
        """The `docks`, by name."""
        return DOCKS.parse(self.docks)

    @cached_property
    def listed_types(self) -> dict[str, DockType]:
        """The `dock_types`, by name."""
        return DOCK_TYPES.parse(self.dock_types)

    @property
    def usual_dock_type(self) -> DockType:
        """The only listed type, or else the plain one."""
        return self.dock_type("") if len(self.listed_types) < 2 else DockType()

    def dock_type(self, name: str) -> DockType:
        """The type of this name or, for no name, the only one. Raises a PlanningError."""
        types = self.listed_types or {name: DockType()}
        if name in types:
            return types[name]
        if not name and len(types) == 1:
            return next(iter(types.values()))
        message = f"The dock's type must be one of {', '.join(types)}, not {name!r:.80}."
        raise PlanningError(Reason.DOCK_NOT_VALID, message)

    def dock_named(self, name: str) -> tuple[Pose, DockType]:
        """A listed dock's pose and type. Raises a PlanningError."""
        if (dock := self.listed_docks.get(name)) is None:
            known = ", ".join(self.listed_docks) or "none"
            message = f"There is no dock called {name!r:.80}; the setting docks lists {known}."
            raise PlanningError(Reason.DOCK_NOT_IN_DB, message)
        return dock.pose, self.dock_type(dock.type)
