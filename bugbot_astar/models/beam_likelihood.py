"""How likely a scan is at a place on the map: a beam model with a few kinds of outcome.

It follows Thrun, Burgard and Fox (Probabilistic Robotics, chapter 6), but for two things. Real maps
are old and partial, so an outcome counts by what it says of the place and not by its range. And
beams share their errors, so all those in one sector of bearing are worth one observation, which
counts again only from a new viewpoint.
"""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

FARTHEST_ECHO = 200.0
"""Metres. A longer range is a driver's way of writing silence."""
SECTORS = 16
SETTLING_TIME = 0.4
"""The seconds for which a view must last to count, so that one tilted scan does not."""


class Outcome(IntEnum):
    """How a beam ended, by the map. Furniture is what is small and stands free."""

    ON_WALL = 0
    ON_FURNITURE = 1
    SHORT = 2
    """It ended on something that is not mapped."""
    UNCHARTED = 3
    """It ended where the map says nothing."""
    THROUGH_FURNITURE = 4
    THROUGH_WALL = 5
    THROUGH_SOLID = 6
    """It passed a wall that is known to be neither tape nor glass."""
    SILENT = 7
    """It had no echo from a wall that should have given one."""


AGAINST_CHANCE = 1.2, 0.8, 0.0, 0.0, -0.3, -1.8, -6.0, -0.1
"""For a sector of each outcome, the log-odds of the right place against one that is picked blindly,
as by a push. Hidden walls say nothing, and moved furniture little."""
AGAINST_LOOK_ALIKE = 1.8, 1.6, -1.4, -3.0, -3.0, -5.0, -6.0, -0.3
"""The same against a place that a search picks for its likeness, and where most beams fit too."""
LOOK_ALIKE_FIT = 0.55
"""What such a place earns by those for each sector in view, even on the wrong map."""


class Evidence:
    """The log-odds of one place: from the viewpoints left behind, and all round the present one."""

    def __init__(self) -> None:
        self.past = 0.0
        self.outcomes = [0.0] * len(Outcome)
        """How many sectors have had each Outcome in the latest scans."""
        self.gain = 0.0
        """The log-odds against a look-alike that the newest scan has added for good."""
        self.misfits_all_round = False
        """Whether no scan has fitted of late, in more directions than one box would fill."""
        self._view, self._present = np.zeros(SECTORS), 0.0  # of each sector, and their sum
        self._ages = np.zeros(SECTORS)  # the viewpoints since each sector was seen
        self._misfits: frozenset[int] = frozenset()  # those that were seen since a scan last fitted

    @property
    def total(self) -> float:
        """All of it, against the robot's being somewhere that is not on the map."""
        return self.past + self._present

    @property
    def fit(self) -> float:
        """That of the latest scans, against a place that resembles this one."""
        return _dot(self.outcomes, AGAINST_LOOK_ALIKE)

    @property
    def support(self) -> float:
        """That of the latest scans, against a place that was picked blindly."""
        return _dot(self.outcomes, AGAINST_CHANCE)

    @property
    def seen(self) -> float:
        """How many sectors have had an echo in the latest scans."""
        return sum(self.outcomes[: Outcome.SILENT])

    @property
    def explained(self) -> float:
        """The share of those echoes that are from something on the map; 1 if there are none."""
        return (sum(self.outcomes[: Outcome.SHORT]) + 1e-9) / (self.seen + 1e-9)

    @property
    def contradiction(self) -> float:
        """How many sectors have had an echo from behind a wall in the latest scans."""
        return sum(self.outcomes[Outcome.THROUGH_WALL : Outcome.SILENT])

    def less(self, cost: float) -> Evidence:
        """That of a new rival, which is less likely by `cost` and has so far explained the same."""
        rival = copy.copy(self)
        rival.past -= cost
        return rival

    def update(
        self,
        outcomes: NDArray[np.float64],
        sectors: NDArray[np.intp],
        width: float,
        seconds: float,
        viewpoints: float,
        is_placed: bool,
    ) -> None:
        """Take a row of `outcomes` for each beam, which fills `width` of its one of `sectors`.

        `seconds` have passed since the last scan, and the robot has gone `viewpoints` times as far
        as it sees. While it `is_placed`, its rivals are mishaps and not look-alikes.
        """
        settling = min(seconds / SETTLING_TIME, 1.0)
        rate, counts = 1 - math.exp(-settling - viewpoints), (outcomes.sum(axis=0) * width).tolist()
        pairs = zip(self.outcomes, counts, strict=True)
        self.outcomes = [old + rate * (new - old) for old, new in pairs]
        usual = LOOK_ALIKE_FIT * len(outcomes) * width
        self.gain = min(viewpoints, 1) * (_dot(counts, AGAINST_LOOK_ALIKE) - usual)
        has_fitted = self.explained >= 0.4
        self._misfits = frozenset() if has_fitted else self._misfits.union(sectors.tolist())
        self.misfits_all_round = len(self._misfits) > SECTORS / 4

        log_odds = outcomes.dot(AGAINST_CHANCE if is_placed else AGAINST_LOOK_ALIKE)
        seen = np.bincount(sectors, log_odds, SECTORS) * width
        covered = np.bincount(sectors, minlength=SECTORS) * width
        ages = np.minimum(self._ages + viewpoints, 1)
        left_behind = ages * np.minimum(covered, 1)
        self.past += float(left_behind.dot(self._view - LOOK_ALIKE_FIT * (not is_placed)))
        rates = (1 - np.exp(-settling - ages)) / np.maximum(covered, 1)
        self._view = self._view + rates * (seen - covered * self._view)
        self._ages, self._present = ages - left_behind, sum(self._view.tolist())


def _dot(counts: Sequence[float], log_odds: Sequence[float]) -> float:
    return float(sum(map(operator.mul, counts, log_odds)))


def sectors_of(bearings: NDArray[np.float64]) -> NDArray[np.intp]:
    """The sector that each of some bearings is in. They are in the odometry's frame."""
    return np.floor(bearings * (SECTORS / math.tau)).astype(np.intp) % SECTORS
