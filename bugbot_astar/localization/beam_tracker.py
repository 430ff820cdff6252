"""Keeping a known pose true with a few narrow beams, even if it was wrong or the robot is pushed.

One sweep cannot tell a wrong pose from a box. So while echoes go unexplained a challenger is
tracked too, from a much looser start. It takes over only if it explains more in several
directions, which no box can bring about.
"""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.beam_track import BeamTrack
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import Array, PoseEstimate
from bugbot_astar.localization.looks import Looks
from bugbot_astar.localization.matching import Matcher
from bugbot_astar.localization.rim import beyond_edge

PUSH = (0.08, 0.15)
"""Metres and radians: the deviations with which a challenger starts."""
SECTORS = 8
WINNING_LEAD, LOSING_LEAD = 1.5, -0.3
"""The share of echoes that the challenger explains better, summed over the sectors of heading."""
PATIENCE = 150
"""Sweeps after which a challenger that does not lead makes way for a new one."""
GROSS_ERROR = 0.25
"""Metres. An echo from this far behind a wall shows more than a push."""


class BeamTracker:
    """Corrects `estimate`."""

    def __init__(self, estimate: PoseEstimate) -> None:
        self._track = BeamTrack(estimate)
        self._challenger: _Challenger | None = None
        self._looks = Looks()
        self._unexplained = self._impossible = 0.0  # recent shares of the echoes
        self._misfits: set[int] = set()  # the sectors faced since a sweep last fitted

    @property
    def is_suspect(self) -> bool:
        """Whether nothing has fitted the map, whichever way it faced. Boxes could do that too."""
        return len(self._misfits) > 1

    @property
    def is_lost(self) -> bool:
        """Whether the robot has been seeing through solid walls, and little else."""
        return self._impossible > 0.4 and self._unexplained > 0.75

    def move_to(self, odometry: Pose) -> None:
        """Follow the odometry."""
        self._track.move_to(odometry)
        if self._challenger:
            self._challenger.track.move_to(odometry)

    def take(self, matcher: Matcher, echoes: BeamSet) -> None:
        """Take a sweep."""
        track, weight = self._track, self._looks.worth(echoes, matcher.grid.resolution)
        on_walls = track.take(matcher, echoes, weight)
        unexplained = 1 - float(on_walls.sum()) / len(on_walls)
        impossible = track.impossible(matcher, echoes, GROSS_ERROR) if unexplained > 0.5 else 0.0
        self._unexplained += 0.15 * (unexplained - self._unexplained)
        self._impossible += 0.15 * (impossible - self._impossible)
        if self._unexplained < 0.5:
            self._misfits.clear()
        elif self._unexplained > 0.75:
            self._misfits.add(_sector(track.estimate.pose))

        if self._challenger is None and self._unexplained > 0.4:
            self._challenger = _Challenger(track.estimate)
        if challenger := self._challenger:
            lead = challenger.take(matcher, echoes, on_walls)
            if lead > WINNING_LEAD:
                self._track, self._challenger = challenger.track, None
                track.estimate.become(challenger.track.estimate)
                self._track.estimate = track.estimate
            elif lead < LOSING_LEAD or (challenger.age > PATIENCE and lead < -LOSING_LEAD):
                self._challenger = None


class _Challenger:
    def __init__(self, holder: PoseEstimate) -> None:
        estimate = PoseEstimate(
            holder.drift, holder.odometry, holder.pose
        )  # its biases may be spoilt
        estimate.place(holder.pose, *PUSH)
        self.track, self.age = BeamTrack(estimate), 0
        self._looks = Looks()
        self._leads = np.zeros((SECTORS, 2))  # without and with gains at the map's edge

    def take(self, matcher: Matcher, echoes: BeamSet, holders: Array) -> float:
        """Take a sweep, and the probabilities that the holder gave its echoes. Gives the lead."""
        self.age += 1
        cell = matcher.grid.resolution
        gains = self.track.take(matcher, echoes, self._looks.worth(echoes, cell)) - holders
        pose = self.track.estimate.pose_at(echoes.odometry)
        # A wall of the room, just beyond a mat with no rim, would pass for one.
        is_at_edge = beyond_edge(matcher.grid, pose, echoes) > -0.05 * echoes.ranges - 2 * cell
        sure_gains = np.where(is_at_edge, np.minimum(gains, 0), gains)
        leads = self._leads[_sector(pose)]
        leads += 0.2 * (np.array((sure_gains.sum(), gains.sum())) / len(gains) - leads)
        return float(self._leads[:, int(self.track.rim.is_proven)].sum())


def _sector(pose: Pose) -> int:
    return math.floor(pose.yaw / math.tau * SECTORS) % SECTORS
