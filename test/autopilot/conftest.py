"""The driving tests run on plans that come at once or, with BUGBOT_LATE_PLANS=1, that come late.

CI runs them both ways. Those that are about lateness set their own.
"""

import os

import pytest
from driving_rig import Simulation


@pytest.fixture(autouse=True)
def _lateness(monkeypatch):
    if os.environ.get("BUGBOT_LATE_PLANS") == "1":
        monkeypatch.setattr(Simulation, "lateness", 0.3)
