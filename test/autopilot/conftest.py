"""Every driving test runs twice: with plans that come at once, and with plans that come late."""

import pytest
from driving_rig import Simulation


@pytest.fixture(autouse=True, params=[0.0, 0.3], ids=["prompt", "late"])
def lateness(request, monkeypatch):
    monkeypatch.setattr(Simulation, "lateness", request.param)
    return request.param
