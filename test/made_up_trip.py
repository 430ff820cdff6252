"""A trip in which everything is at a known place, for the tests of pictures and pages."""

import numpy as np

from bugbot_astar import Reason
from bugbot_astar.autopilot.trip import GroundTruth, Moment, Trip
from bugbot_astar.geometry.footprint import Body
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.status import Status

ROOM = {"size": [6, 4], "resolution": 0.05, "walls": [[3, 3, 0.4, 1]]}
BOXED = build_arena(ROOM | {"unmapped": [[1, 3, 0.5, 0.5]]})
BOXED.grid.cells[:10, :10] = -1
BODY = Body.polygon([(0.4, 0.1), (-0.4, 0.1), (-0.4, -0.1), (0.4, -0.1)])
WORDS = "Waiting for </script><b>$x</b>."


def made_up_trip(true_grid=BOXED.true_grid, steps=40):
    """Along y = 1, facing +y and believing y = 1.5, while a person walks along x = 5."""
    poses = np.linspace((1, 1, np.pi / 2), (4, 1, np.pi / 2), steps)
    path = np.array([(1, 2.0), (4, 2.0)])
    moments = [
        Moment(
            step,
            Status(Reason.BLOCKED, WORDS, True),
            path,
            np.array([(1.25, 2.8)]),
            np.array([(5, 1 + 2 * step / steps, 0, 0.5, 0.25)]),
            np.linspace(poses[step], poses[step] + (0.5, 0.5, 0), 5),
            GroundTruth(true_grid, np.empty((0, 3)), np.array([(5, 1 + 2 * step / steps, 0.2)])),
        )
        for step in range(steps)
    ]
    return Trip(
        Reason.ARRIVED,
        "Arrived.",
        BODY,
        BOXED.grid,
        goals=[(2, 2), (4, 2)],
        paths=[path],
        poses=poses,
        believed=poses + np.array((0, 0.5, 0)),
        times=np.arange(steps) / 10,
        touches=[steps // 4],
        moments=moments,
    )
