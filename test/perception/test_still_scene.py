"""An idle robot skips the scans that repeat, and misses nothing by it."""

import pytest
from driving_rig import alter, base

from bugbot_astar.perception.perception import Perception
from bugbot_astar.simulation.people import Person


@pytest.fixture
def resting():
    simulation = base()
    simulation.wait(4)
    return simulation


def test_at_rest_few_scans_are_studied_and_with_a_task_all_are(resting, monkeypatch):
    studied, observe = [], Perception.observe
    monkeypatch.setattr(Perception, "observe", lambda *given: studied.append(observe(*given)))
    resting.wait(3)
    assert 2 <= len(studied) <= 4
    resting.pilot.go_to((5, 1.5))
    resting.pilot.pause()
    studied.clear()
    assert (resting.run(1).reason, len(studied) >= 9) == ("PAUSED", True)


def test_a_walker_who_comes_by_is_tracked_at_once(resting):
    resting.scene.people.append(Person([(3, 0.5), (3, 2.7)]))
    resting.wait(0.7)
    assert len(resting.pilot.beliefs().movers) == 1


def test_a_sensor_that_fails_meanwhile_is_noticed(resting):
    alter(resting, "sensor", zeros=1.0)
    resting.wait(1.2)
    resting.pilot.go_to((5, 1.5))
    assert resting.run(0.1).reason == "NO_SCAN"
