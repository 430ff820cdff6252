"""What the range sensors have shown, in the odometry's frame: Nav2's obstacle layer, with movers.

Each scan is split into echoes of mapped walls, of moving things and of new obstacles. Its beams
clear what they pass through, and mark the ground that they cross as seen.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Points, Pose, as_complex, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import (
    HIDDEN_DEPTHS,
    LONGEST_LEAST_DEPTH,
    RELIABLE_SHARE,
    SensorModel,
)
from bugbot_astar.perception.beams_kernel import Beams
from bugbot_astar.perception.cloud import FlatCloud
from bugbot_astar.perception.free_space_kernel import FreeSpaceGrid
from bugbot_astar.perception.obstacles.intruders import IntruderTracker
from bugbot_astar.perception.obstacles.memory import (
    ANY_CLOUD,
    ANY_SCAN,
    Heights,
    Mask,
    ObstacleMemory,
)
from bugbot_astar.perception.obstacles.memory_kernel import TABLE_SIDE
from bugbot_astar.perception.obstacles.movers import Mover, MoverTracker
from bugbot_astar.perception.scan_filters import Echoes
from bugbot_astar.perception.sensors import RayCaster, Sensor, beams_of, bearings_of

# These lengths are in units of the robot's scale.
MEMORY_CELL = 0.1
GROUND_CELL = 0.125
WIDEST_GAP = 0.7
"""Beams that are further apart than this could miss a corner between them."""
LOOK_AHEAD = 5.0
"""Seen ground and the echoes of mapped walls are kept this far beyond the stopping distance."""

LEAST_GROUND_LIFETIME = 15.0
"""Ground stays seen for at least this many seconds, so that a slow robot can reach it."""
BEARING_ERROR = 0.04
"""Errors of the pose and of timing may turn a scan against the map by this many radians."""
STANDING_SPEED = 0.3
"""A mover that was last seen to be slower than this, in m/s, may never have left."""
CIRCLE = np.exp(1j * np.linspace(0, math.tau, 24, endpoint=False))
LEAST_WALKER = 0.15
"""A camera sees at least this many metres of the height of anything that it tracks."""


class Extent(NamedTuple):
    """How much the layer keeps, in metres and seconds."""

    scale: float
    """The robot's size."""
    near: float
    """Seen ground and the echoes of mapped walls are kept within this distance."""
    range: float
    """Other echoes are kept within this distance."""
    lifetime: float
    """An obstacle that has been out of view for this long is stale."""

    def reach_of(self, sensor: SensorModel) -> float:
        """The distance beyond which a sensor's echoes are too vague to steer by."""
        return min(self.range, max(self.near, self.scale / sensor.angle_step))


class Observation(NamedTuple):
    """One scan that is believed, and what the map makes of it."""

    time: float
    """When it came, in seconds."""
    seconds: float
    """The time since the same sensor's scan before it."""
    scan: DeskewedScan
    cloud: FlatCloud | None
    """The cloud that the scan was flattened from, if any."""
    model: SensorModel
    owner: int
    """The number of its sensor."""
    beams: Beams
    echoes: Echoes
    correction: Pose | None
    """The pose of the odometry's frame on the map, if that is known."""
    is_mapped: Mask
    """Which of the echoes are the map's own walls."""

    @property
    def heights(self) -> Heights | None:
        """The heights of the echoes, unless the sensor's beams lie in one plane."""
        return self.cloud.heights[self.echoes.beams] if self.cloud and self.cloud.view else None


class SensedLayer:
    """Owns the `memory`, the trackers of what moves, and the seen `ground`."""

    def __init__(self, extent: Extent) -> None:
        self.extent = extent
        self.memory, self.ground = ObstacleMemory(_memory_cell(extent)), _ground(extent)
        self.tracker, self.coarse_tracker = MoverTracker(), IntruderTracker()

    def resize(self, extent: Extent) -> None:
        """Take a new extent, and forget no obstacle."""
        if extent != self.extent:
            self.extent, self.ground = extent, _ground(extent)
            self.memory.cell = _memory_cell(extent)

    def explain_silence(self, seen: Observation, cast: RayCaster) -> Observation:
        """End each beam that is silent, though a wall should echo, at the dark thing in between."""
        scan, model = seen.scan, seen.model
        silent = (scan.ranges == math.inf).nonzero()[0]
        if not len(silent) or (seen.cloud and seen.cloud.view):
            return seen
        distances, walls = cast(bearings_of(scan, silent), model.range_max), np.zeros(model.beams)
        walls[silent] = np.where(model.should_echo(distances), distances, 0.0)
        ranges = self.memory.explain_silence(seen.beams, scan.ranges, walls, seen.time)
        return seen if ranges is None else seen._replace(beams=beams_of(scan, model, ranges))

    def track(self, seen: Observation) -> Mask:
        """Update the movers, and say which echoes are not theirs."""
        scan, echoes = seen.scan, seen.echoes
        if seen.model.options.marking and seen.model.resolves_shapes:
            is_left_out = seen.is_mapped | echoes.is_lone
            if (heights := seen.heights) is not None:
                # The top of a box seems to move away as its front leaves a camera's view.
                is_left_out |= heights[:, 1] - heights[:, 0] < LEAST_WALKER
            points = echoes.points.compress(~is_left_out, axis=0)
            self.tracker.observe(scan, seen.model, seen.beams, points, seen.correction)
            for mover in self.tracker.drop_lost(scan, seen.model, seen.beams):
                self._mark_if_hidden(seen, mover)
        is_still = np.ones(len(echoes.points), np.bool_)
        for x, y, _, _, radius in self.tracker.predict(scan.time).tolist():
            blur = BEARING_ERROR * echoes.ranges
            is_still &= abs(as_complex(echoes.points) - complex(x, y)) > radius + blur
        return is_still

    def track_coarsely(self, seen: Observation) -> None:
        """Update the intruders, before `clear` takes this scan's ground as seen."""
        echoes, eye = seen.echoes, complex(*seen.scan.sensor[:2])
        near = as_complex(echoes.points)[~seen.is_mapped & (echoes.ranges < self.extent.near)]
        self.coarse_tracker.observe(seen.time, eye, near.tolist(), self.ground)

    def clear(self, seen: Observation, shows_ground: bool) -> None:
        """Weaken the obstacles that the beams passed through, and take their ground as seen."""
        model, extent, beams = seen.model, self.extent, seen.beams
        self.ground.now = seen.time
        if shows_ground:
            self.ground.look(beams, model.ground_from, min(extent.near, extent.range))
        if model.options.clearing:
            reach = extent.reach_of(model)
            self.memory.clear_along(beams, seen.cloud, seen.owner, reach, seen.seconds, seen.time)

    def mark(self, seen: Observation, is_still: Mask, presumes: bool) -> None:
        """Remember the echoes that are still. If it `presumes`, so is what may lie behind them."""
        _, points, ranges, is_lone = seen.echoes
        model, heights, is_mapped, owner = seen.model, seen.heights, seen.is_mapped, seen.owner
        if not model.options.clearing:
            owner = ANY_SCAN if heights is None else ANY_CLOUD
        if not model.resolves_shapes:
            # So few beams seldom correct an echo that fell short, so the map gets the benefit.
            stretch, line = model.noise.bound(ranges) / ranges * is_mapped, as_complex(points)
            points = as_points(line + (line - complex(*seen.scan.sensor[:2])) * stretch)
        kept = is_still & ~(is_mapped & (ranges > self.extent.near))
        self.memory.add(points, heights, kept, is_lone, is_mapped, owner, seen.time)
        if presumes:
            is_front = is_still & ~is_mapped & ~is_lone & (ranges < LOOK_AHEAD * self.extent.scale)
            self._presume_behind(seen, points, is_front, owner)

    def stale(self, now: float, sensors: Iterable[Sensor]) -> Mask:
        """Which points have long been out of view, though the robot is not too near to see them."""
        memory = self.memory
        is_stale = abs(now - memory.seen_at) > self.extent.lifetime
        for sensor in sensors:
            if sensor.model and sensor.scan and is_stale.any():
                distances = np.hypot(*(memory.points - sensor.scan.sensor[:2]).T)
                is_stale &= distances >= sensor.model.range_min
                if view := sensor.model.vertical_view:
                    blind = np.maximum(view.blind_range(*memory.heights.T), LONGEST_LEAST_DEPTH)
                    blind = np.minimum(blind, self.extent.near) / RELIABLE_SHARE**2
                    is_own = np.isin(memory.owners, (sensor.number, ANY_CLOUD))
                    is_stale &= ~(is_own & (distances < blind))
        return is_stale

    def _mark_if_hidden(self, seen: Observation, mover: Mover) -> None:
        """A mover that was lost too near to be seen, or at rest out of view, may be there still."""
        outline = as_points(mover.at(seen.scan.time) + mover.radius * CIRCLE)
        if abs(mover.velocity) < STANDING_SPEED:
            is_hidden = np.logical_not(seen.beams.in_view(outline))
        else:
            is_hidden = np.hypot(*(outline - seen.scan.sensor[:2]).T) < seen.model.range_min
        none = np.zeros_like(is_hidden)
        self.memory.add(outline, None, is_hidden, none, none, seen.owner, seen.time)

    def _presume_behind(
        self, seen: Observation, points: Points, is_front: Mask, owner: int
    ) -> None:
        """Count the ground behind some echoes as taken, until it is seen to be free."""
        memory, heights = self.memory, seen.heights
        if len(fronts := as_complex(points)[is_front, None]):
            rays = np.exp(1j * np.angle(fronts - complex(*seen.scan.sensor[:2])))
            behind = as_points(fronts + rays * HIDDEN_DEPTHS * self.extent.scale)
            if heights is not None:
                heights = heights[is_front].repeat(len(HIDDEN_DEPTHS), axis=0)
            memory.presume(behind, heights, owner, seen.time)
        if np.count_nonzero(is_free := memory.is_presumed):
            is_free[is_free] = self.ground.are_seen(memory.points[is_free])
            memory.forget(is_free)


def _memory_cell(extent: Extent) -> float:
    return max(MEMORY_CELL * extent.scale, 2 * extent.range / TABLE_SIDE)


def _ground(extent: Extent) -> FreeSpaceGrid:
    cell = max(GROUND_CELL * extent.scale, extent.near / 100)
    lifetime = max(extent.lifetime, LEAST_GROUND_LIFETIME)
    return FreeSpaceGrid(cell, lifetime, WIDEST_GAP * extent.scale)
