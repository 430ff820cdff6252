"""Perception's memory stays flat, whatever stops."""

import tracemalloc

import numpy as np
import pytest

from bugbot_astar import Autopilot, Scan


@pytest.mark.parametrize("stops", ["odometry", "clock", "nothing"])
def test_scans_that_go_on_take_no_more_memory(stops):
    pilot, rng = Autopilot(None, robot="cmd_vel", robot_radius=0.2), np.random.default_rng(0)
    pilot.on_odometry(0, (0, 0, 0))
    ranges = np.where(np.arange(360) % 60 < 10, 1.0, 3.0)

    def scan(ticks):
        for tick in ticks:
            now = 0.0 if stops == "clock" else tick / 10
            if stops != "odometry":
                pilot.on_odometry(now, (0, 0, 0))
            pilot.on_scan(now, Scan(0, np.pi / 180, 0.1, 8, ranges + rng.normal(0, 0.003, 360)))
        return tracemalloc.get_traced_memory()[0]

    scan(range(100))
    tracemalloc.start()
    try:
        before, after = scan(range(100, 150)), scan(range(150, 250))
    finally:
        tracemalloc.stop()
    assert after - before < 100_000  # each scan that was kept would take 10 kB
