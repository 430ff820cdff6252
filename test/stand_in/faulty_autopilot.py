"""The autopilot, whose parts go wrong while a file of their name is in the folder $FAULTS."""

import os
from pathlib import Path

from bugbot_astar import Autopilot, Planner
from bugbot_astar.localization.localization import Localization
from bugbot_astar.ros import autopilot
from bugbot_astar.ros.outputs.displays import Displays
from bugbot_astar.ros.outputs.pose_publisher import PosePublisher

FAULTS = Path(os.environ["FAULTS"])
PARTS = {
    "worker": (Planner, "set_zones"),
    "input": (Autopilot, "on_odometry"),
    "callback": (Autopilot, "set_pose"),
    "output": (PosePublisher, "publish"),
    "display": (Displays, "_show"),
    "setting": (Autopilot, "configure"),
    "service": (Autopilot, "cancel"),
}


def breakable(name, method):
    def call(*arguments, **keywords):
        if (FAULTS / name).exists():
            raise ZeroDivisionError(f"a broken {name}")
        return method(*arguments, **keywords)

    return call


for name, (owner, method) in PARTS.items():
    setattr(owner, method, breakable(name, getattr(owner, method)))
true_doubt = Localization.doubt.fget
Localization.doubt = property(lambda self: 1.0 if (FAULTS / "doubt").exists() else true_doubt(self))
autopilot.main()
