"""A stateful property test: whatever comes in whatever order, each task ends well."""

import math

import numpy as np
from driving_rig import TRUE_POSE, base, mask, room, tamper
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from bugbot_astar.maps.zones import Zones

PILLAR = (2.9, 1.3, 0.3, 0.4)
OBLONG = [[0.15, 0.1], [-0.15, 0.1], [-0.15, -0.1], [0.15, -0.1]]
places = st.sampled_from([(1, 1.5), (1.2, 0.7), (2, 2.3), (2.2, 1.5), (3.1, 0.6), (4, 1.5), (9, 9)])
walls = st.sampled_from([(1.6, 0, 0.1, 2), (3.5, 1, 0.1, 2), (2.5, 0, 0.1, 3), (5, 2, 0.3, 0.3)])
spans = st.sampled_from([0.0, 0.05, 0.2, 1.0, 3.0])
"""Each rule then drives for so many seconds."""
changes = st.sampled_from(
    [
        {"max_linear_vel": 0.3},
        {"max_linear_vel": 0.5},
        {"algorithm": "greedy"},
        {"heuristic": "octile", "weight": 2},
        {"footprint": OBLONG},
        {"robot_radius": 0.18},
    ]
)


class Interleaving(RuleBasedStateMachine):
    """The true world is fixed. The robot's maps gain and lose walls that are not really there."""

    @initialize(seed=st.integers(0, 99), first=st.lists(places, min_size=1, max_size=3))
    def begin(self, seed, first):
        body = {"footprint": OBLONG, "retry_timeout": 3, "input_timeout": 2}
        chance = {"seed": seed, "lateness": 0.3 * (seed % 3)}
        self.simulation = base(room(walls=[PILLAR]), **chance, **TRUE_POSE, **body)
        self.simulation.scene.add_box(1.7, 1.0, 0.2, 0.2)
        self.pilot, self.trails, self.gaps = self.simulation.pilot, {}, {"odometry": 0, "scan": 0}
        tamper(self.simulation, self.with_gaps)
        self.pilot.go_through(first)

    def with_gaps(self, reading):
        if self.simulation.now < self.gaps["odometry"]:
            return None
        return reading._replace(scan=None) if self.simulation.now < self.gaps["scan"] else reading

    def drive(self, seconds):
        for _ in range(round(20 * seconds)):
            task = self.pilot.task
            trail = self.trails.setdefault(task, [self.simulation.robot.true_pose[:2]])
            was_active = task.status.active
            self.simulation._step()
            if was_active:
                trail.append(self.simulation.robot.true_pose[:2])
            assert task.status.reason != "FAULT", task.status.message
            assert task.status.active or not any(self.pilot._systems.drive.commanded)
            assert self.simulation.robot.contacts == 0

    @rule(goals=st.lists(places, min_size=1, max_size=3), stops=st.booleans(), seconds=spans)
    def send_goals(self, goals, stops, seconds):
        (self.pilot.visit if stops else self.pilot.go_through)(goals)
        self.drive(seconds)

    @rule(kind=st.sampled_from(["spin", "drive_straight", "follow"]), end=places, seconds=spans)
    def send_a_fixed_path(self, kind, end, seconds):
        argument = [self.simulation.robot.true_pose[:2], end] if kind == "follow" else end[0] - 2
        getattr(self.pilot, kind)(argument)
        self.drive(seconds)

    @rule(call=st.sampled_from(["cancel", "pause", "resume"]), seconds=spans)
    def interrupt(self, call, seconds):
        getattr(self.pilot, call)()
        self.drive(seconds)

    @rule(change=changes, seconds=spans)
    def configure(self, change, seconds):
        self.pilot.configure(**change)
        self.drive(seconds)

    @rule(more=st.lists(walls, max_size=1), seconds=spans)
    def new_map(self, more, seconds):
        self.pilot.on_map(room(walls=[PILLAR, *more]))
        self.drive(seconds)

    @rule(zone=st.none() | walls, seconds=spans)
    def new_zones(self, zone, seconds):
        self.pilot.on_zones(Zones.of_filter(mask(*zone)) if zone else Zones())
        self.drive(seconds)

    @rule(name=st.sampled_from(["odometry", "scan"]), length=spans, seconds=spans)
    def gap(self, name, length, seconds):
        self.gaps[name] = self.simulation.now + length
        self.drive(seconds)

    @rule(length=spans)
    def stale_localizer(self, length):
        correction = self.pilot.correction or self.simulation.robot.start
        self.pilot.on_correction(self.simulation.now, None)
        self.drive(length)
        self.pilot.on_correction(self.simulation.now, correction)

    def teardown(self):
        if not hasattr(self, "pilot"):
            return
        self.pilot.resume()
        end = self.simulation.now + 120
        while self.pilot.status.active and self.simulation.now < end:
            self.drive(0.5)
        assert not self.pilot.status.active, self.pilot.status
        self.drive(1)
        for task, trail in self.trails.items():
            assert not task.status.active
            assert_no_goal_skipped(task, np.array(trail))


def assert_no_goal_skipped(task, trail):
    """Each goal that the task says it has done with, and not missed, was come to in its turn."""
    has_arrived = task.status.reason == "ARRIVED"
    missed = {index for index, _ in task.missed}
    for index, goal in enumerate(task.goals[: task.goal_index + has_arrived]):
        if index not in missed:
            near = np.flatnonzero(np.hypot(*(trail - goal).T) < 0.4)
            assert len(near), (task, index)
            trail = trail[near[0] :]
    if has_arrived and task.goals:
        assert math.dist(trail[-1], task.goals[-1]) <= 0.1 + task.plan.goal_offset


def test_nothing_raises_every_task_ends_no_goal_is_skipped_and_nothing_is_touched():
    quick = settings(
        max_examples=10,
        stateful_step_count=12,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Interleaving, settings=quick)
