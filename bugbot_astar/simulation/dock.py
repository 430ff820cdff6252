"""A simulated charging dock, with a tag on it and the robot's detector for that tag."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose

WILDNESS = 20
"""A wild detection has this many times the usual error."""


@dataclass
class SimulatedDock:
    """A round dock, in which a robot with this `body` stands at `pose`. Metres and radians."""

    pose: Pose
    body: Body
    backwards: bool = False
    gap: float = 0.02
    """From the docked body to the dock. At 0 or less the robot must touch it."""
    tag_range: tuple[float, float] = 0.0, 1.5
    """The least and the most distance from the robot's centre at which the tag is seen."""
    half_view: float = 0.6
    camera_yaw: float | None = None
    """The way that the camera looks on the body; by default, from the end that docks."""
    noise: tuple[float, float, float] = 0.005, 0.005, 0.02
    """The standard deviations of a detection's x, y and yaw."""
    wild_share: float = 0.0
    """The share of detections that are far out, as when a tag's pose flips."""
    period: float = 0.1
    """The seconds between two detections."""
    contact_range: float = 0.01
    """The battery charges while the robot is this near to `pose`; 0 is a dock with no power."""

    @property
    def post(self) -> tuple[float, float, float]:
        """The x, y and radius of what the robot's sensors see of it."""
        inwards, radius = -1 if self.backwards else 1, 0.8 * self.body.outer_radius
        distance = (inwards * self.body.outline()[:, 0]).max() + self.gap + radius
        return *self.pose.moved(inwards * float(distance), 0.0, 0.0)[:2], radius

    def detect(self, robot: Pose, rng: np.random.Generator) -> Pose | None:
        """The docked pose in the frame of a robot at `robot`, if its camera sees the tag."""
        yaw = math.pi * self.backwards if self.camera_yaw is None else self.camera_yaw
        camera = robot.compose(Pose(0.0, 0.0, yaw))
        ahead, aside, _ = camera.inverse().compose(Pose(*self.post[:2]))
        nearest, farthest = self.tag_range
        is_ahead = abs(math.atan2(aside, ahead)) < self.half_view
        if not (is_ahead and nearest < math.hypot(ahead, aside) < farthest):
            return None
        error = rng.normal(0, self.noise) * (WILDNESS if rng.random() < self.wild_share else 1)
        return robot.inverse().compose(self.pose).compose(Pose(*error.tolist()))

    def charges(self, robot: Pose) -> bool:
        """Whether a robot at this pose is on the contacts."""
        return math.dist(robot[:2], self.pose[:2]) < self.contact_range
