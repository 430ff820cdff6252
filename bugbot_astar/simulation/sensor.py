"""A simulated planar range sensor with a real one's flaws: the BugBot's eight beams, or a lidar."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import ORIGIN, Pose, wrap_angle
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.robots import protocol
from bugbot_astar.simulation.scene import Scene

EDGE = 0.1
"""Neighbouring beams straddle an edge if their ranges differ by this share of the nearer."""


@dataclass(frozen=True)
class RangeSensor:
    """A sensor in metres, radians and seconds. By default it is a flawless, central lidar."""

    mount: Pose = ORIGIN
    beams: int = 360
    view: float = math.tau
    """The angle that the beams cover, evenly about the sensor's heading."""
    range_min: float = 0.01
    """Anything nearer is silent."""
    range_max: float = 12.0
    period: float = 0.1
    sweep_time: float = 0.0
    """The time from the first beam to the last, while the robot moves on."""
    delay: float = 0.0
    """The time from the last beam until the scan can be read."""
    is_reversed: bool = False
    """Whether the last range of a scan is measured first, although the scan says otherwise."""
    stamp_error: float = 0.0
    """The seconds by which a scan's stamp is later than its first measurement."""
    stated_sweep_time: float | None = None
    """The `sweep_time` that its scans state, if that is not the true one."""
    floor_ahead: float = math.inf
    """The metres ahead of the body at which its beams meet the floor, as on a sill or a ramp."""
    scale: float = 1.0
    """The measured range over the true one."""
    noise: tuple[float, float] = (0.0, 0.0)
    """A range's standard deviation: in metres, plus a share of the range."""
    resolution: float = 0.0
    """Ranges are rounded to multiples of this."""
    silence: float = math.inf
    """The range that its driver writes for no echo."""
    zeros: float = 0.0
    """The share of beams that are silent for no reason. At 1 the sensor has failed."""
    speckle: float = 0.0
    """The share of beams that echo from thin air."""
    veiling: float = 0.0
    """The share of edges at which a beam ends between the edge and its background."""
    self_hits: tuple[tuple[float, float, float], ...] = ()
    """The bearing, width and range of each of the robot's own parts that it sees."""

    @classmethod
    def of_bugbot(cls, seed: int) -> RangeSensor:
        """Eight beams that read whole centimetres, and up to 3 % long or short."""
        return cls(
            mount=protocol.SENSOR_MOUNT,
            beams=protocol.BEAMS,
            view=protocol.BEAMS * protocol.BEAM_SPACING,
            range_min=protocol.NEAREST_RANGE,
            range_max=protocol.FARTHEST_RANGE,
            period=protocol.SCAN_PERIOD,
            scale=random.Random(f"sensor {seed}").uniform(0.97, 1.03),
            noise=(0.003, 0.01),
            resolution=0.01,
            zeros=0.005,
        )

    @classmethod
    def of_base(cls, seed: int, body: Body) -> RangeSensor:
        """A spinning lidar, off the body's centre, between four posts that hold up a deck."""
        rng = random.Random(f"sensor {seed}")
        ahead = rng.uniform(-0.2, 0.3) * body.inner_radius
        posts = 0.9 * (body.inner_radius - abs(ahead))
        return cls(
            mount=Pose(ahead, 0.0, rng.choice((0.0, math.pi))),
            range_min=min(0.12, max(body.outer_radius, 0.01)),
            sweep_time=0.1,
            delay=rng.uniform(0.0, 0.05),
            noise=(0.005, 0.005),
            silence=0.0,
            zeros=0.03,
            speckle=0.002,
            veiling=0.3,
            self_hits=tuple((math.radians(at), 0.06, posts) for at in (-135, -45, 45, 135)),
        )

    def scan(self, scene: Scene, first: Pose, last: Pose, rng: np.random.Generator) -> Scan:
        """The scan that it makes while the body goes from `first` to `last`."""
        first, last = (last, first) if self.is_reversed else (first, last)
        start, end = first.compose(self.mount), last.compose(self.mount)
        motion = end.x - start.x, end.y - start.y, wrap_angle(end.yaw - start.yaw)
        beams, step = np.arange(self.beams), self.view / self.beams
        bearings = (beams - (self.beams - 1) / 2) * step
        rays = start + beams[:, None] / self.beams * motion
        rays[:, 2] += bearings
        ranges = scene.ranges(rays, self.range_max)
        if math.isfinite(self.floor_ahead):
            ahead = np.maximum(np.cos(bearings + self.mount.yaw), 1e-9)
            ranges = np.minimum(ranges, self.floor_ahead / ahead)
        for bearing, width, distance in self.self_hits:
            ranges[abs(bearings - bearing) < width / 2] = distance
        stated = self.sweep_time if self.stated_sweep_time is None else self.stated_sweep_time
        ranges, interval = self._with_flaws(ranges, rng), stated / self.beams
        return Scan(float(bearings[0]), step, self.range_min, self.range_max, ranges, interval)

    def _with_flaws(
        self, ranges: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        veiled, speckled, lost, between = rng.random((4, self.beams))
        if self.veiling:
            one, other = ranges[:-1], ranges[1:]
            near, far = np.minimum(one, other), np.maximum(one, other)
            edges = (far > near * (1 + EDGE)) & np.isfinite(far) & (veiled[1:] < self.veiling)
            other[edges] = near[edges] + between[1:][edges] * (far[edges] - near[edges])
        if self.speckle:
            dust = speckled < self.speckle
            ranges[dust] = between[dust] * ranges[dust].clip(max=self.range_max)
        metres, share = self.noise
        error = rng.standard_normal(self.beams)
        ranges = ranges * (self.scale + share * error) + metres * error
        if self.resolution:
            ranges = np.round(ranges / self.resolution) * self.resolution
        heard = (ranges >= self.range_min) & (ranges < self.range_max) & (lost >= self.zeros)
        return np.where(heard, ranges, self.silence)
