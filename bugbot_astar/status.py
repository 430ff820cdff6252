"""What the planner, a task or a node is doing, or why it is not."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Reason(str, Enum):
    """The one vocabulary of the whole product. Where Nav2 has a name, it is Nav2's."""

    IDLE = "IDLE"
    OK = "OK"
    DRIVING = "DRIVING"
    PAUSED = "PAUSED"
    ARRIVED = "ARRIVED"
    CANCELLED = "CANCELLED"

    # An input is missing or bad.
    NO_MAP = "NO_MAP"
    NO_POSE = "NO_POSE"
    NO_SCAN = "NO_SCAN"
    TF_ERROR = "TF_ERROR"
    INVALID_GOAL = "INVALID_GOAL"
    INVALID_PATH = "INVALID_PATH"

    # There is no plan.
    START_OUTSIDE_MAP = "START_OUTSIDE_MAP"
    GOAL_OUTSIDE_MAP = "GOAL_OUTSIDE_MAP"
    START_OCCUPIED = "START_OCCUPIED"
    GOAL_OCCUPIED = "GOAL_OCCUPIED"
    GOAL_UNKNOWN = "GOAL_UNKNOWN"
    NO_VALID_PATH = "NO_VALID_PATH"
    TIMEOUT = "TIMEOUT"

    # The plan cannot be driven.
    BLOCKED = "BLOCKED"
    OFF_PATH = "OFF_PATH"
    FAILED_TO_MAKE_PROGRESS = "FAILED_TO_MAKE_PROGRESS"
    UNSURE = "UNSURE"

    # Docking has failed.
    DOCK_NOT_IN_DB = "DOCK_NOT_IN_DB"
    DOCK_NOT_VALID = "DOCK_NOT_VALID"
    FAILED_TO_DETECT_DOCK = "FAILED_TO_DETECT_DOCK"
    FAILED_TO_CHARGE = "FAILED_TO_CHARGE"

    # The driver has stopped the robot, or something has failed.
    HALTED = "HALTED"
    NO_BASE = "NO_BASE"
    FAULT = "FAULT"

    def __str__(self) -> str:
        return str(self.value)


class Status(NamedTuple):
    """`reason` is for programs; `message` is a sentence that says what to do."""

    reason: Reason
    message: str
    active: bool = False
    """Whether the task may yet move the robot."""
