"""Keeps a robot to `max_path_reverse_vel`, which is how a Nav2 controller limits reversing.

At 0 the robot drives every path forwards, but still creeps backwards out of a trap.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bugbot_astar.autopilot.missions.replanning import PlanRequest, PlanResult, replan
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.geometry.pose import as_complex
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError


def prefers_forwards(settings: AutopilotSettings) -> bool:
    """Whether a plan is to reverse only where no other will do."""
    return settings.max_path_reverse_vel == 0 and settings.heading_mode == "travel"


def replan_forwards(planner: Planner, request: PlanRequest) -> PlanResult:
    """Answer as `replan` does, with no reversing if that gets as far."""
    result, usual = replan(planner, request), planner.settings
    if result.itinerary and _reverses(result.itinerary.plan):
        planner.configure(replace(usual, max_reverse_vel=0.0))
        with suppress(PlanningError):
            forwards = replan(planner, request)
            result = forwards if result.obstruction or not forwards.obstruction else result
        planner.configure(usual)
    return result


def held_to_path_limit(
    robot: ControllerInput, path: ReferencePath, settings: AutopilotSettings
) -> ControllerInput:
    """`robot`, with the top speed backwards that it may have along `path`."""
    limit, limits = settings.max_path_reverse_vel, robot.limits
    if limit is None:
        return robot
    if not limit and (path.headings is not None or not prefers_forwards(settings)):
        limit = limits.creep
    model = replace(limits.model, reverse_speed=min(limit, limits.model.reverse_speed))
    return robot._replace(limits=replace(limits, model=model))


def _reverses(plan: Plan) -> bool:
    if plan.headings is None:
        return False
    along = np.diff(as_complex(plan.points)) * np.exp(-1j * plan.headings[:-1])
    return bool((along.real < -1e-6).any())
