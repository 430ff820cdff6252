"""A trip as `scripts/robot_layer.js` draws it, and its saved page."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np

from bugbot_astar.autopilot.trip import Moment, Trip
from bugbot_astar.geometry.pose import Points
from bugbot_astar.views.page.document import ROBOT_SCRIPTS, saved_page
from bugbot_astar.views.page.floor import describe_floor, describe_unmapped, page_window, raster
from bugbot_astar.views.page.packing import Description, rounded
from bugbot_astar.views.trip_area import TripArea, at_most, headline

MAX_POSES = 5000
MAX_POINTS = 1000
"""A scan, a path or the sensed obstacles are drawn by at most this many points."""
POSES_A_SECOND = 10


def save_trip_page(file: str | os.PathLike[str], trip: Trip) -> None:
    """Write a page that needs no network and no server."""
    area = TripArea(trip)
    window = page_window(area.grid, area.points)
    times = np.array(trip.times) if len(trip.times) else np.zeros(len(trip.poses))
    wanted = min(MAX_POSES, 1 + math.ceil(times.max(initial=0) * POSES_A_SECOND))
    steps = at_most(wanted, range(len(trip.poses)))
    # Many moments share one path and one true map, so each is kept once, under its identity.
    paths = {id(each.path): each.path for each in trip.moments}
    truths, growth = area.true_grids, area.growth
    path_keys, truth_keys = ({key: n for n, key in enumerate(each)} for each in (paths, truths))
    description = {
        "floor": describe_floor(window, zones=trip.zones),
        "body": rounded(trip.body.outline()),
        "goals": rounded(area.goals),
        "ending": {"reason": trip.reason, "message": trip.message},
        "steps": steps,
        "times": rounded(times[steps]),
        "truths": rounded(trip.poses[steps]) if area.knows_truth else None,
        "beliefs": rounded(trip.believed[steps]),
        "touches": [[step, *rounded(trip.poses[step, :2])] for step in trip.touches or ()],
        "paths": [few_points(path) for path in paths.values()],
        "unmapped": [describe_unmapped(area.grid, true, area.points) for true in truths.values()],
        "stages": growth and raster(window, window.downsample(growth.stages)),
        "moments": [
            describe_moment(each)
            | {
                "path": path_keys[id(each.path)],
                "stage": growth and growth.stage_at(times[each.step]),
                "unmapped": each.surroundings and truth_keys.get(id(each.surroundings.grid)),
            }
            for each in trip.moments
        ],
    }
    Path(file).write_bytes(saved_page("trip", headline(trip), ROBOT_SCRIPTS, description))


def describe_moment(moment: Moment) -> Description:
    """The status, and what the robot believed and what was true around it. The path is left out."""
    truth = moment.surroundings
    return {
        "step": moment.step,
        "reason": moment.status.reason,
        "message": moment.status.message,
        "obstacles": few_points(moment.obstacles),
        "movers": rounded(moment.movers),
        "trajectory": rounded(at_most(12, list(moment.trajectory[:, :2]))),
        "posts": rounded(truth.posts) if truth else [],
        "people": rounded(truth.people) if truth else [],
    }


def few_points(points: Points) -> list[list[float]]:
    """At most `MAX_POINTS` of some points, evenly spread and ending with the last."""
    kept: list[list[float]] = rounded(points[at_most(MAX_POINTS, range(len(points)))])
    return kept
