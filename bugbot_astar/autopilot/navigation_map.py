"""The map that the robot was given, with the zones and speed limits that lie over it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones


@dataclass
class NavigationMap:
    """The one owner of the masks. The planner and perception are both given its `zones`."""

    masks: Zones
    """The zones in the files that the settings name."""
    is_expected: bool
    """Whether goals wait for a map while there is none, instead of going by the sensors alone."""
    grid: GridMap | None = None
    given_zones: Zones = field(default_factory=Zones)
    fence: Zones = field(default_factory=Zones)
    """The zones that belong to the task under way."""
    speed_limit: float = math.inf
    """A limit in m/s that holds everywhere."""

    @property
    def zones(self) -> Zones:
        """All the zones that are in force."""
        return self.masks | self.given_zones | self.fence

    def speed_limits(self, points: Points, top_speed: float, most: float) -> Floats:
        """The m/s, up to `most`, allowed at points on the map to a robot of this top speed."""
        allowed = np.empty(len(points))
        allowed.fill(min(top_speed, most, self.speed_limit))
        for zones in self.masks, self.given_zones, self.fence:
            if zones.speeds:
                np.minimum(allowed, zones.speed_limits(points, top_speed), out=allowed)
        return allowed
