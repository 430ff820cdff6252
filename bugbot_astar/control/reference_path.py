"""A path split into segments and turns on the spot, with the robot's progress along it.

A station is a distance along the path from its start, in metres.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bugbot_astar.geometry.path import Floats, Polyline
from bugbot_astar.geometry.pose import Points, Pose, wrap_angle

SHARPEST_BEND = math.radians(135)
"""A segment ends where a path doubles back more sharply than this."""
FOLDED = 0.65
"""A stretch folds back if its ends are within this share of its length, as at a 100° bend."""
SAME_PLACE = 1e-6
"""Points closer than this many metres are one point."""
SIXTEENTHS = np.linspace(0, 1, 17)


@dataclass
class Segment:
    """A stretch that is driven without stopping, up to the point of index `last`."""

    last: int
    is_reverse: bool = False


@dataclass
class InPlaceTurn:
    """A turn on the spot to `yaw`, at the point of index `last`. Radians."""

    last: int
    yaw: float
    left: float = 0.0
    """The angle that remains, anticlockwise. Its first value says which way round to go."""

    def follow(self, yaw: float) -> None:
        """Say which way the robot faces now."""
        self.left += wrap_angle(self.yaw - yaw - self.left)


Leg = Segment | InPlaceTurn


class ReferencePath:
    """A `line` that is driven in `legs`, with the body's `headings` where they matter.

    Stretches within `slack` metres of each other count as equally near the robot.
    """

    def __init__(
        self, line: Polyline, headings: Floats | None, legs: list[Leg], slack: float
    ) -> None:
        self.line, self.headings = line, headings
        self.progress = 0.0
        """The station that the robot has reached."""
        self.deviation = 0.0
        """The cross-track error, in metres."""
        self._slack = slack
        self.legs = legs
        """The legs that are still to be driven."""
        self.leg_start = 0.0
        """The station at which the present leg begins."""

    @property
    def remaining(self) -> float:
        """The length that is still to be driven, in metres."""
        return self.line.length - self.progress

    @property
    def leg_end(self) -> float:
        """The station at which the present leg ends."""
        return float(self.line.stations[self.legs[0].last]) if self.legs else self.line.length

    def unfolded_length(self, most: float) -> float:
        """The metres for which the leg goes on before it folds back; infinite if over `most`."""
        lengths = min(most, self.leg_end - self.progress) * SIXTEENTHS
        places = self.line.at(self.progress + lengths).tolist()
        for length, place in zip(lengths.tolist(), places, strict=True):
            if math.dist(place, places[0]) < FOLDED * length:
                return float(length)
        return math.inf

    def join(self, x: float, y: float) -> None:
        """Start from wherever along the whole path the robot is."""
        station, self.deviation = self.line.nearest(x, y, 0.0, self.line.length, self._slack)
        while len(self.legs) > 1 and self.leg_end < station:
            self.finish_leg()
        self.progress = station

    def advance(self, pose: Pose) -> None:
        """Follow the robot along the present leg.

        Only the stretch round the last answer is searched, so that where the path crosses itself
        the robot keeps to its own part.
        """
        here = self.line.at(self.progress)[0]
        reach = 2 * (math.dist(pose[:2], here) + self._slack)
        before, last = self.progress - reach, min(self.progress + reach, self.leg_end)
        first = max(before, self.leg_start)
        self.progress, self.deviation = self.line.nearest(pose.x, pose.y, first, last)
        # A leg is done with early, while the robot brakes, so it may yet be short of this one.
        if before < first and self.progress <= first + SAME_PLACE:
            _, self.deviation = self.line.nearest(pose.x, pose.y, before, first)
        if self.legs and isinstance(self.legs[0], InPlaceTurn):
            self.legs[0].follow(pose.yaw)

    def finish_leg(self) -> None:
        """Go on to the next leg."""
        self.progress = self.leg_start = self.leg_end
        del self.legs[0]

    def ahead(self) -> tuple[Points, Floats | None]:
        """The points and the headings that are left, from where the robot has come."""
        leg = self.legs[0] if self.legs else Segment(len(self.line.points) - 1)
        after = min(int(self.line.stations.searchsorted(self.progress, "right")), leg.last)
        points = np.concatenate((self.line.at(self.progress), self.line.points[after:]))
        if self.headings is None:
            return points, None
        if isinstance(leg, InPlaceTurn):
            now = self.headings[after] - leg.left
        else:
            now = np.interp(self.progress, self.line.stations, self.headings)
        return points, np.append(now, self.headings[after:])


def segments_of(line: Polyline) -> list[Leg]:
    """The stretches between the places at which a line doubles back."""
    moves = np.flatnonzero(abs(line.steps) > SAME_PLACE)
    bends = abs(np.angle(line.steps[moves[1:]] / line.steps[moves[:-1]]))
    return [Segment(int(last)) for last in (*moves[1:][bends > SHARPEST_BEND], len(line.steps))]
