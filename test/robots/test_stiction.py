"""The search for the least power that turns the motors."""

from types import SimpleNamespace

import numpy as np

from bugbot_astar.robots.stiction import StictionCompensator

MOVING = SimpleNamespace(is_moving=True, is_stalled=False)
STALLED = SimpleNamespace(is_moving=False, is_stalled=True)


def test_a_twitch_inside_the_dead_band_does_not_end_the_search():
    stiction, gentle_turn = StictionCompensator(), np.array([0.0, 0.0, 0.06])
    stiction.pulsed(gentle_turn)
    stiction.observe(MOVING, 0.05)
    pulses = []
    for _ in range(20):
        stiction.observe(STALLED, 0.05)
        pulses.append(stiction.pulsed(gentle_turn)[2])
    assert max(pulses) > 0.13  # the makers' dead band, 0.1, with room to spare
