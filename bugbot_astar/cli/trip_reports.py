"""What `drive` says about one trip, or about the spread over many."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np

from bugbot_astar.cli.plan import Point, moved_goal
from bugbot_astar.cli.report import DONE, NOT_DONE, Report, new_table
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.navigation.trip import Trip
from bugbot_astar.views.words import count

# Each of Trip's figures whose spread is reported: its label, and that label's units in one SI unit.
_FIGURES = {
    "duration": ("time, s", 1),
    "max_deviation": ("off the path by odometry, cm", 100),
    "final_error": ("final error, cm", 100),
}
_PERCENTILES = {"min": 0, "median": 50, "p95": 95, "max": 100}
_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class Scene:
    """What a picture shows beside the trips. Metres."""

    grid: GridMap
    true_grid: GridMap
    start: Point
    goal: Point
    robot_radius: float

    def draw(
        self,
        trips: Sequence[Trip],
        title: str,
        spreads: Mapping[str, Sequence[float]] | None,
        file: Path,
    ) -> None:
        """Save the picture. Of many trips, only the first plan is drawn, which they all share."""
        from bugbot_astar.views.trip_pictures import draw_drive

        draw_drive(
            file,
            self.grid,
            trips[0].paths[: 1 if len(trips) > 1 else None],
            [trip.trail for trip in trips],
            self.robot_radius,
            title=title,
            true_grid=self.true_grid,
            ends=[self.start, self.goal],
            spreads=spreads,
        )


def report_trip(trip: Trip, scene: Scene, is_simulated: bool) -> Report:
    """How one trip went."""
    figures = {each.name: getattr(trip, each.name) for each in fields(trip)} | {
        "arrived": trip.arrived,
        "paths": [path.tolist() for path in trip.paths],
        "trail": trip.trail.tolist(),
        "contacts": trip.contacts if is_simulated else None,
    }
    outcome = "Arrived in" if trip.arrived else "Stopped after"
    headline = f"{outcome} {trip.duration:.1f} s, {trip.final_error * 100:.1f} cm from the goal"
    travelled = np.hypot(*np.diff(trip.trail, axis=0).T).sum()
    replans = count(max(0, len(trip.paths) - 1), "replan")
    lines = [
        f"{headline}{'' if is_simulated else ' by its own odometry'}.",
        f"Drove {travelled:.2f} m, at most {trip.max_deviation * 100:.1f} cm off the path, with "
        f"{replans}{' and ' + count(trip.contacts, 'contact') if is_simulated else ''}.",
    ]
    return Report(
        DONE if trip.arrived else NOT_DONE,
        figures,
        "\n".join(lines + moved_goal(trip.goal_offset)),
        partial(scene.draw, [trip], headline, None),
        complaint="" if trip.arrived else f"{trip.reason}: {trip.message}",
    )


def report_runs(trips: Mapping[int, Trip], wanted: int, scene: Scene) -> Report:
    """The spread over `trips`, by seed. They are fewer than `wanted` after Ctrl-C."""
    runs = list(trips.values())
    arrived, contacts = sum(trip.arrived for trip in runs), sum(trip.contacts for trip in runs)
    failures = [
        {"seed": seed, "reason": trip.reason, "message": trip.message, "contacts": trip.contacts}
        for seed, trip in trips.items()
        if trip.contacts or not trip.arrived
    ]
    offset = max(trip.goal_offset for trip in runs)
    figures = {"runs": len(runs), "arrived": arrived, "contacts": contacts, "goal_offset": offset}

    table = new_table("", *(f"{name:>8}" for name in _PERCENTILES))
    spreads, histograms = {}, {}
    for name, (label, scale) in _FIGURES.items():
        values = np.array([getattr(trip, name) for trip in runs])
        spread = np.percentile(values, list(_PERCENTILES.values())).tolist()
        spreads[name] = dict(zip(_PERCENTILES, spread, strict=True))
        histograms[label] = (values * scale).tolist()
        table.add_row(label, *(f"{value * scale:.2f}" for value in spread))

    headline = (
        f"{arrived:,} of {count(len(runs), 'robot')} arrived, with {count(contacts, 'contact')}"
    )
    lines = ["", f"{headline}.", *moved_goal(offset)]
    lines += [
        f"--seed {each['seed']}: {each['reason']}: {each['message']}"
        + (" It touched something." if each["contacts"] else "")
        for each in failures[:_FAILURES_SHOWN]
    ]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"--json lists the other {len(failures) - _FAILURES_SHOWN}.")
    return Report(
        DONE if arrived == wanted else NOT_DONE,
        figures | spreads | {"failures": failures},
        "\n".join(lines),
        partial(scene.draw, runs, headline, histograms),
        table,
        "" if len(runs) == wanted else f"Interrupted after {len(runs):,} of {wanted:,} runs.",
    )
