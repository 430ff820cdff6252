"""Fixed zones round the body, in which an echo stops or slows the robot.

They are the stop and slowdown polygons of Nav2's collision monitor, and like those they go by the
newest scans alone. The stopping check needs none of them: they are a site's own rules.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bugbot_astar.geometry.footprint import Body, Corners, read_footprint
from bugbot_astar.geometry.pose import Points
from bugbot_astar.settings import Listing, Settings, setting


@dataclass(frozen=True, kw_only=True)
class CollisionPolygon(Settings):
    """One zone, in the body's frame."""

    points: Corners | None = setting(None, "Its corners.", kind=str, reader=read_footprint)  # noqa: RUF009
    radius: float | None = setting(None, "A circle's.", kind=float, unit="m", above=0, maximum=100)
    slowdown_ratio: float = setting(0.0, "The share of its speed left.", minimum=0, maximum=1)
    min_points: int = setting(4, "How many echoes must be inside.", minimum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.points is None) == (self.radius is None):
            raise ValueError("A polygon needs either points or a radius.")

    @cached_property
    def _shape(self) -> Body:
        return Body(self.radius or 0.0, self.points or ())

    def is_entered(self, echoes: Points) -> bool:
        """Whether enough of the `echoes`, which are in the body's frame, lie inside."""
        near = echoes[np.hypot(*echoes.T) < self._shape.outer_radius]
        if len(near) < self.min_points:
            return False
        return bool(np.count_nonzero(self._shape.gaps(near) < 0) >= self.min_points)


POLYGONS = Listing(
    "collision_polygons",
    CollisionPolygon,
    "front points=[[0.4,0.2],[0,0.2],[0,-0.2],[0.4,-0.2]]; round radius=0.8 slowdown_ratio=0.3",
)


@dataclass(frozen=True, kw_only=True)
class MonitorSettings(Settings):
    """The collision monitor's zones."""

    collision_polygons: str = setting(
        "",
        "Zones round the body in which an echo stops the robot, or slows it: each one's name, then "
        "points= or radius=, any slowdown_ratio= or min_points=, and a semicolon before the next.",
        reader=POLYGONS.read,
    )

    @cached_property
    def _polygons(self) -> dict[str, CollisionPolygon]:
        return POLYGONS.parse(self.collision_polygons)

    def strictest_polygon(self, echoes: Points) -> tuple[float, str]:
        """The share of the speed that `echoes` in the body's frame allow, and that zone's name."""
        entered = (
            (polygon.slowdown_ratio, name)
            for name, polygon in self._polygons.items()
            if polygon.is_entered(echoes)
        )
        return min(entered, default=(1.0, ""))
