"""A simulated depth camera: a pinhole whose every pixel is ray-cast into the scene."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.simulation.scene import Scene


@dataclass(frozen=True)
class DepthCamera:
    """A camera that faces forwards, in metres, radians and seconds. Its frame has x ahead."""

    ahead: float = 0.15
    """How far it is in front of the body's origin."""
    height: float = 0.3
    """How far it is above the floor."""
    pitch: float = 0.0
    """How far it looks down."""
    view: tuple[float, float] = math.radians(87), math.radians(58)
    pixels: tuple[int, int] = 64, 48
    depth_min: float = 0.2
    """A pixel that meets something nearer than this is NaN, as is one beyond `depth_max`."""
    depth_max: float = 5.0
    noise: float = 0.003
    """The standard deviation of a depth of one metre. It grows with the depth's square."""
    period: float = 0.1
    pitch_error: float = 0.0
    """How much further down it looks than its `mount` says."""
    origin_height: float = 0.0
    """How far the body's origin, from which the `mount` is given, is above the floor."""

    @property
    def mount(self) -> tuple[float, ...]:
        """The (x, y, z, roll, pitch, yaw) on the body at which the robot believes it to be."""
        height, pitch = self.height - self.origin_height, self.pitch - self.pitch_error
        return self.ahead, 0.0, height, 0.0, pitch, 0.0

    def cloud(self, scene: Scene, body: Pose, rng: np.random.Generator) -> Floats:
        """(n, 3): a point for each pixel, with the body at this pose. Walls have no top."""
        across, up = np.meshgrid(
            *(
                np.linspace(-1, 1, count) * math.tan(angle / 2)
                for count, angle in zip(self.pixels, self.view, strict=True)
            )
        )
        rays: Floats = np.column_stack((np.ones(across.size), across.ravel(), up.ravel()))
        x, y, yaw = body.compose(Pose(self.ahead, 0))
        cos, sin = math.cos(self.pitch), math.sin(self.pitch)
        level = (cos + sin * rays[:, 2] + 1j * rays[:, 1]) * np.exp(1j * yaw)
        rises = cos * rays[:, 2] - sin
        starts = np.column_stack((np.tile((x, y), (len(rays), 1)), np.angle(level)))
        depths: Floats = scene.ranges(starts, 2 * self.depth_max) / abs(level)
        steps = np.column_stack((level.real, level.imag, rises)) + 1e-12
        floor = (-1e3, -1e3, -1.0), (1e3, 1e3, 0.0)
        for corners in floor, *(shelf.corners for shelf in scene.shelves):
            near, far = (np.subtract(corners, (x, y, self.height))[:, None]) / steps
            enters, leaves = np.minimum(near, far).max(axis=1), np.maximum(near, far).min(axis=1)
            is_nearer = (enters > 0) & (enters <= leaves) & (enters < depths)
            depths[is_nearer] = enters[is_nearer]
        depths[(depths < self.depth_min) | (depths > self.depth_max)] = math.nan
        depths += self.noise * depths**2 * rng.standard_normal(len(depths))
        return np.asarray(rays * depths[:, None])
