"""Stiction compensation: motors that do not turn at low power are pulsed, by delta-sigma."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import clamp
from bugbot_astar.robots.motor_model import MotorModel, Vector

SEARCH_RATE = 0.3
"""How fast the least power rises while the robot stays stuck, in full powers a second."""
HIGHEST_FLOOR = 0.5
SURE_POWER = 0.15
"""Less is never taken as enough: at the edge of a dead band, a twitch passes for motion."""
PROBING_POWER = 0.05
"""The mean power during that search."""
PEAK_MEMORY = 1.0
"""Seconds for which a burst of power may still be what moves the robot."""


class StictionCompensator:
    """Finds the least power that turns the motors, and gives less than that as pulses of it.

    On a base that answers to any power the floor stays at zero, and commands pass unchanged.
    """

    def __init__(self) -> None:
        self.floor = 0.0
        self._enough = math.inf  # The least power that has been seen to move the robot.
        self.restart()

    def restart(self) -> None:
        """Forget the power that is owed, but not the floor."""
        self._owed = [0.0, 0.0, 0.0]
        self._peak = 0.0
        self._peak_age = 0.0
        self._tried = 0.0  # The most on one axis since the robot last moved.
        self._is_probing = False

    @property
    def has_moved(self) -> bool:
        """Whether any power has been seen to move the robot."""
        return self._enough < math.inf

    @property
    def is_searching(self) -> bool:
        """Whether standing still may yet be a matter of too little power."""
        return self._tried < min(self._enough, HIGHEST_FLOOR) - 1e-9

    def observe(self, model: MotorModel, seconds: float) -> None:
        """Raise the floor during a stall, though never past what is known to be enough."""
        self._peak_age += seconds
        self._is_probing = model.is_stalled and self.is_searching
        if self._is_probing:
            self.floor = min(self.floor + SEARCH_RATE * seconds, self._enough, HIGHEST_FLOOR)
        elif model.is_moving and self._peak > 0:
            self._tried = 0.0
            self._enough = min(self._enough, max(self._peak * 1.1, self.floor * 1.1, SURE_POWER))

    def safe_share(self, power: Vector) -> float:
        """The part of `power` to give. What seems stuck may be moving on frozen odometry."""
        if not self._is_probing:
            return 1.0
        return PROBING_POWER / max(PROBING_POWER, float(np.abs(power).max()))

    def pulsed(self, power: Vector) -> Vector:
        """`power` on average over a few calls, with no axis between off and the floor."""
        owed = [debt + more for debt, more in zip(self._owed, power.tolist(), strict=True)]
        due = [axis for axis in range(3) if abs(owed[axis]) > self.floor / 2]
        due.sort(key=lambda axis: -abs(owed[axis]))
        # One axis loads all the wheels alike, which the first measurement of the floor needs.
        if not self.has_moved:
            del due[1:]
        elif self.floor * len(due) > 1:
            del due[2:]
        extras = [max(abs(owed[axis]) - self.floor, 0.0) for axis in due]
        share = min(1.0, (1 - self.floor * len(due)) / (sum(extras) or 1.0))
        output = [0.0, 0.0, 0.0]
        for axis, extra in zip(due, extras, strict=True):
            output[axis] = math.copysign(self.floor + share * extra, owed[axis])
        self._owed = [
            clamp(debt - paid, -self.floor, self.floor)
            for debt, paid in zip(owed, output, strict=True)
        ]
        busiest_wheel = sum(map(abs, output))
        if busiest_wheel >= self._peak or (due and self._peak_age > PEAK_MEMORY):
            self._peak, self._peak_age = busiest_wheel, 0.0
        self._tried = max(self._tried, *map(abs, output))
        return np.array(output)
