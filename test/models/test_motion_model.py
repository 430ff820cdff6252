"""Every drive keeps to `max_reverse_vel`, in its plans and in its commands."""

import math

import numpy as np
import pytest
from driving_rig import TRUE_POSE, assert_arrived, base, room, trip_to

from bugbot_astar import Autopilot, Planner, PlannerSettings, PlanningError

BOX = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]


@pytest.mark.parametrize("model", ["omni", "diff"])
def test_a_base_backs_up_no_faster_than_it_may(model):
    simulation = base(motion_model=model, max_reverse_vel=0.2, use_scan=False, **TRUE_POSE)
    simulation.pilot.drive_straight(-0.5)
    assert_arrived(trip := simulation.run(20))
    assert trip.twists[:, 0].min() == pytest.approx(-0.2)


@pytest.mark.parametrize("model", ["omni", "diff"])
def test_a_base_that_may_not_reverse_turns_round_and_refuses_to_back_up(model):
    simulation = base(start=(2, 1.5, 0), motion_model=model, max_reverse_vel=0, **TRUE_POSE)
    assert_arrived(trip := trip_to(simulation, (1, 1.5)))
    assert trip.twists[:, 0].min() >= 0
    simulation.pilot.drive_straight(-0.3)
    trip = simulation.run(5)
    assert trip.reason == "INVALID_GOAL"
    assert "max_reverse_vel" in trip.message


@pytest.mark.parametrize("model", ["omni", "diff"])
def test_a_polygon_that_may_not_reverse_is_not_planned_backwards(model):
    bay = room(walls=[(0, 0, 2, 1.2), (0, 1.8, 2, 1.2)])
    facts = {"footprint": BOX, "footprint_padding": 0.05, "motion_model": model}
    nose_in, outside = (0.6, 1.5, math.pi), (4, 1.5, 0)
    assert Planner(bay, PlannerSettings(**facts)).plan(nose_in, outside)
    planner = Planner(bay, PlannerSettings(**facts, max_reverse_vel=0))
    with pytest.raises(PlanningError, match="No way"):
        planner.plan(nose_in, outside)
    plan = planner.plan(outside, nose_in)
    steps = np.diff(plan.points @ (1, 1j)) * np.exp(-1j * plan.headings[1:])
    assert steps.real.min() > -1e-6


def test_holding_a_heading_needs_reversing():
    with pytest.raises(ValueError, match="max_reverse_vel 0"):
        Autopilot(None, heading_mode="hold", max_reverse_vel=0)
