"""A long trip's record is thinned, and still tells the truth."""

import numpy as np
from driving_rig import TRUE_POSE, base, trip_to

from bugbot_astar.autopilot import recorder


def test_a_thinned_record_is_an_even_sample_of_the_whole_one(monkeypatch):
    whole = trip_to(base(**TRUE_POSE), (5, 2))
    monkeypatch.setattr(recorder, "MOST_STEPS", 30)
    monkeypatch.setattr(recorder, "MOST_MOMENTS", 10)
    thinned = trip_to(base(**TRUE_POSE), (5, 2))

    assert len(whole.times) > 4 * 30
    assert 15 <= len(thinned.times) <= 31
    assert len(thinned.moments) <= 10
    steps = np.searchsorted(whole.times, thinned.times)
    assert (steps[0], steps[-1]) == (0, len(whole.times) - 1)
    assert len(set(np.diff(steps[:-1]))) == 1
    assert np.array_equal(thinned.poses, whole.poses[steps])
    assert all(moment.step < len(thinned.times) for moment in thinned.moments)
    assert (thinned.duration, thinned.final_error) == (whole.duration, whole.final_error)
