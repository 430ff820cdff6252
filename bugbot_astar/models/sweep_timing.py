"""When a lidar's beams were measured, by the odometry's clock: temporal calibration.

Drivers reverse a sweep and keep its `time_increment`, stamp its end, or run on a computer whose
clock is off. A histogram filter over the offset and the sweep's duration finds the timing with
which the odometry best predicts how each scan lies on the one before. It needs no map, but learns
only while the robot's speed changes.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.scan import Scan

Array = NDArray[np.float64]

LONGEST_DELAY = 5.0
"""Seconds. A stamp that is further than this from the present is surely from another clock."""
STEP = 0.01
OFFSETS = STEP * np.arange(-round(LONGEST_DELAY / STEP) - 100, round(LONGEST_DELAY / STEP) + 101)
"""The seconds by which a sweep's middle may be later than its driver says."""
USUAL_AGES = (-0.2, 0.4)
"""The seconds from a sweep's last beam to its arrival. The odometry may be the later to come."""
LONGEST_SWEEP = 0.5
"""Seconds. No lidar turns more slowly."""
DURATION_PRIOR = np.array((0.0, -2.0, -3.0, -3.0, -3.0))[:, None]
"""The log-odds of the stated duration, its reverse, none, and a whole period either way."""
STRONGEST_PAIR, STRONGEST_BELIEF = 4.0, 60.0
"""Limits on the log-odds from one pair of scans, whose wheels may have slipped, and from all."""
SLIP_TIME = 0.1
"""Seconds. Pairs that come faster than this share their wheels' slips, and count for less."""
POOR_FIT = -2.0
"""If no timing gives most pairs this log-likelihood, the odometry is too erratic to learn from."""
KNOWN = 0.03
"""The offset counts as known once its standard deviation is under this many seconds."""


class SweepTiming(NamedTuple):
    """Some candidates for the timing of a sweep, in seconds."""

    middle: Array
    """From the stamp to the middle beam."""
    duration: Array
    """From the first range in the scan to the last; negative if the last was measured first."""


class TimingEstimator:
    """Learns one sensor's timing. Until there is evidence, it believes any plausible stamp."""

    def __init__(self) -> None:
        self._evidence = np.zeros((len(DURATION_PRIOR), len(OFFSETS)))
        self._last_stamp = math.nan
        self._periods: deque[float] = deque(maxlen=14)
        self._ages: deque[float] = deque(maxlen=15)
        self._fits: deque[float] = deque(maxlen=9)  # the best log-likelihood of the last pairs
        self._epoch = 0.0  # the bulk of an offset that is too large for OFFSETS
        self._age = math.inf  # the median of late, of the middle beam as it is stated
        self._durations: tuple[float, ...] = (0.0,) * len(DURATION_PRIOR)
        self._window = slice(0, 0)
        self._prior = np.zeros(0)
        self._best, self._spread = (0, 0), 0.0

    @property
    def timing(self) -> tuple[float, float]:
        """The likeliest `SweepTiming`."""
        duration, offset = self._best
        return self._stated_middle + OFFSETS.item(offset), self._durations[duration]

    @property
    def candidates(self) -> SweepTiming:
        """Every timing that is still possible, as each of some middles with each duration."""
        return SweepTiming(self._stated_middle + OFFSETS[self._window], np.array(self._durations))

    @property
    def is_unsure(self) -> bool:
        """Whether the stamps are implausible, and it is not yet known by how much they are off."""
        return not self._is_plausible and self._spread > KNOWN

    @property
    def findings(self) -> list[str]:
        """What the driver misstates, as phrases that follow the sensor's name."""
        middle, duration = self.timing
        stated, phrases = self._durations[0], []
        if duration * (stated or 1) < 0:
            phrases.append("measures its beams in the reverse of the stated order")
        if abs(abs(duration) - abs(stated)) > 2 * STEP:
            phrases.append(f"sweeps in {abs(duration):.2f} s, not the stated {abs(stated):.2f} s")
        start = middle - abs(duration) / 2
        if min(abs(start), abs(middle - self._durations[0] / 2)) <= 2.5 * STEP:
            return phrases
        if abs(start + abs(duration)) <= 2.5 * STEP:
            return [*phrases, "stamps the end of each sweep, not its start"]
        side, about = "behind" if start > 0 else "ahead of", "about " * self.is_unsure
        return [*phrases, f"has stamps that are {about}{abs(start):.2f} s {side} the odometry's"]

    def on_scan(self, scan: Scan, stamp: float, present: float, is_at_rest: bool = False) -> None:
        """Take a scan's own account of its timing. It came at `present` on the odometry's clock.

        A robot that `is_at_rest` may skip scans, so their spacing then says little.
        """
        interval, self._last_stamp = stamp - self._last_stamp, stamp
        if interval < -LONGEST_SWEEP:  # the clock was set back
            self._start_again()
        elif not (math.isnan(interval) or (is_at_rest and len(self._periods) >= 3)):
            self._periods.append(interval)
        beams = len(scan.ranges)
        stated = scan.time_increment * beams
        stated = stated if abs(stated) < 2 * LONGEST_SWEEP else 0.0
        period = _median(self._periods or [0.0])
        whole = period * min(abs(scan.angle_increment) * beams / math.tau, 1.0)
        whole = whole if 0 < period < LONGEST_SWEEP else stated
        self._durations = stated, -stated, 0.0, whole, -whole
        age = present - stamp - self._stated_middle
        if abs(age) > LONGEST_DELAY:
            self._start_again()
            self._epoch = 0.0 if abs(age + self._epoch) < LONGEST_DELAY else age + self._epoch
            age = present - stamp - self._stated_middle
        self._ages.append(age)
        if abs((age := _median(self._ages)) - self._age) > 3 * STEP:
            self._age = age
            self._set_prior()
            self._choose()

    def update(self, log_likelihoods: Array) -> None:
        """Take each of the `candidates`' log-likelihood, at most 0, given one pair of scans."""
        self._fits.append(best := float(log_likelihoods.max()))
        if _median(self._fits) < POOR_FIT:
            return
        evidence = self._evidence[:, self._window]
        weight = min(_median(self._periods or [SLIP_TIME]) / SLIP_TIME, 1.0)
        evidence += weight * np.maximum(log_likelihoods - best, -STRONGEST_PAIR)
        np.maximum(evidence - evidence.max(), -STRONGEST_BELIEF, out=evidence)
        # What is not possible now is no likelier than the worst that is.
        worst = evidence.min()
        self._evidence[:, : self._window.start] = self._evidence[:, self._window.stop :] = worst
        self._choose()

    @property
    def _stated_middle(self) -> float:
        return self._epoch + self._durations[0] / 2

    @property
    def _is_plausible(self) -> bool:
        half = abs(self._durations[0]) / 2
        return not self._epoch and USUAL_AGES[0] - half < self._age < USUAL_AGES[1] + half

    def _start_again(self) -> None:
        self._evidence[:], self._age = 0, math.inf
        self._periods.clear()
        self._ages.clear()

    def _set_prior(self) -> None:
        """Either the stamp is about right, or the scan is fresh whatever its stamp says."""
        earliest = min(self._age - USUAL_AGES[1], 0) - LONGEST_SWEEP / 2
        if self._age < 0:
            earliest = self._age - USUAL_AGES[1] - LONGEST_SWEEP / 2
        first, last = np.searchsorted(OFFSETS, (earliest, self._age - USUAL_AGES[0]))
        self._window = slice(int(first), int(last))
        offsets = OFFSETS[self._window]
        as_stated = np.where(offsets == 0, 0.0, -5 - np.abs(offsets) / 0.05)
        waits = self._age - offsets - abs(self._durations[0]) / 2
        fresh = np.maximum(-8 - 0.5 * (waits / 0.1) ** 2, -22)
        self._prior = DURATION_PRIOR + np.maximum(as_stated - 16 * (not self._is_plausible), fresh)

    def _choose(self) -> None:
        posterior = self._prior + self._evidence[:, self._window]
        duration, offset = divmod(int(posterior.argmax()), posterior.shape[1])
        self._best = duration, self._window.start + offset
        shares = np.exp(posterior - posterior[duration, offset]).sum(axis=0)
        errors = OFFSETS[self._window] - OFFSETS[self._best[1]]
        self._spread = math.sqrt(shares @ errors**2 / shares.sum())


def _median(values: Iterable[float]) -> float:
    """NumPy's is slow on so few, and the standard library's takes a megabyte to import."""
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
