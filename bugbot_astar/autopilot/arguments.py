"""Checks of the numbers that callers give. Each raises a ValueError that says what is wrong."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from bugbot_astar.autopilot.task import MAX_GOALS, Goal
from bugbot_astar.geometry.path import FARTHEST
from bugbot_astar.geometry.pose import Pose


def checked_number(value: Any, name: str, limit: float = FARTHEST) -> float:
    """Return `value` as a float within ±`limit`. `name` begins the error's sentence."""
    try:
        if abs(value) < limit:
            return float(value)
    except TypeError:
        pass
    raise ValueError(f"{name} must be a finite number, not {value!r}.")


def checked_pose(values: Any, name: str) -> Pose:
    """Return (x, y) or (x, y, yaw) as a pose."""
    if len(values) not in (2, 3):
        raise ValueError(f"The {name} must be (x, y, yaw), not {values!r}.")
    subject = f"Each part of the {name}"
    return Pose(*[checked_number(value, subject) for value in values])


def checked_goals(goals: Iterable[Sequence[float]], most: int = MAX_GOALS) -> list[Goal]:
    """Return at least one goal and at most `most`, as tuples of floats."""
    try:
        checked = [tuple(float(part * 1.0) for part in goal) for goal in islice(goals, most + 1)]
    except (TypeError, OverflowError):
        raise ValueError("A goal must be numbers: (x, y) or (x, y, yaw).") from None
    if not 0 < len(checked) <= most:
        raise ValueError(f"Give 1 to {MAX_GOALS:,} goals.")
    for goal in checked:
        if len(goal) not in (2, 3):
            raise ValueError(f"A goal must be (x, y) or (x, y, yaw), not {len(goal)} numbers.")
        if not math.hypot(*goal) < FARTHEST:
            raise ValueError(f"The goal {goal} holds NaN, infinity or a number that is too large.")
    return checked
