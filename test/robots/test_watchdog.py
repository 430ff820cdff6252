import math

import pytest

from bugbot_astar.robots.watchdog import Watchdog


class Recorder:
    def __init__(self, *failing):
        self.calls, self.failing = [], failing

    def __getattr__(self, name):
        def call(*arguments):
            self.calls.append((name, *arguments))
            if name in self.failing:
                raise OSError("unplugged")

        return call


def moving(*failing):
    watchdog = Watchdog(Recorder(*failing), 0.3)
    watchdog.drive([30, 0, 0], 10.0)
    return watchdog, watchdog.robot.calls


@pytest.mark.parametrize("now", [10.31, 9.0])
def test_a_stale_command_stops_the_robot_once_and_is_never_repeated(now):
    watchdog, calls = moving()
    watchdog.check(10.29)
    assert calls == [("drive", (30, 0, 0))]
    watchdog.check(now)
    watchdog.check(now + 5)
    assert calls[1:] == [("stop",)]
    assert "0.3 s" in watchdog.problem
    watchdog.drive([30, 0, 0], 20.0)
    assert watchdog.is_moving
    assert watchdog.problem is None


def test_it_falls_silent_once_stopped():
    watchdog, calls = moving()
    for now in (10.1, 10.2, 11.0):
        watchdog.drive([0, 0, 0], now)
        watchdog.check(now + 0.5)
    assert calls[1:] == [("stop",)]
    assert watchdog.problem is None


@pytest.mark.parametrize("values", [[], [1, 2], [1, 2, 3, 4], [math.nan, 0, 0], [0, math.inf, 0]])
def test_a_malformed_command_stops_the_robot(values):
    watchdog, calls = moving()
    watchdog.drive(values, 10.1)
    assert calls[1:] == [("stop",)]
    assert "three finite numbers" in watchdog.problem


def test_too_much_power_is_scaled_down():
    watchdog, calls = moving()
    watchdog.drive([300, -100, 0], 10.1)
    assert calls[-1][1] == pytest.approx((100, -100 / 3, 0))


@pytest.mark.parametrize("failing", [("drive",), ("read",), ("read", "stop", "close")])
def test_an_exception_in_the_back_end_stops_it_for_good(failing):
    watchdog, calls = moving(*failing)
    assert watchdog.read(10.0) is None
    assert calls[-1] == ("stop",)
    assert "unplugged" in watchdog.failure
    watchdog.drive([30, 0, 0], 10.1)
    watchdog.close()
    assert calls[-2:] == [("stop",), ("close",)]
    assert watchdog.problem == watchdog.failure


def test_a_base_may_have_all_of_each_axis_at_once():
    watchdog, calls = moving()
    watchdog.drive([100, 0, -100], 10.1)
    assert calls[-1][1] == (100, 0, -100)
