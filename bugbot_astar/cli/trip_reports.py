"""What `drive` says about one trip, or about the spread over many."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.cli.plan import moved_goal
from bugbot_astar.cli.report import DONE, NOT_DONE, CommandReport, new_table
from bugbot_astar.views.words import count

ANIMATIONS = (".gif", ".html")
_FIELDS = (
    *("arrived", "reason", "message", "duration", "max_deviation", "final_error"),
    *("final_yaw_error", "goal_offset", "replans"),
)
# Each of Trip's figures whose spread is reported: its label, and that label's units in one SI unit.
_FIGURES = {
    "duration": ("time, s", 1),
    "max_deviation": ("off the path as believed, cm", 100),
    "final_error": ("final error, cm", 100),
}
_PERCENTILES = {"min": 0, "median": 50, "p95": 95, "max": 100}
_FAILURES_SHOWN = 5
_TRAILS_DRAWN = 300


class GoalChoice(NamedTuple):
    """The index, from 0, of the goal that was chosen, and the number of goals."""

    chosen: int
    goals: int

    def describe(self, trip: Trip) -> list[str]:
        x, y = trip.goals[-1][:2]
        line = f"Chose goal {self.chosen + 1} of {self.goals}, at ({x:g}, {y:g})."
        return [line] if self.goals > 1 else []


def report_trip(trip: Trip, choice: GoalChoice) -> CommandReport:
    """Report how one trip went."""
    is_simulated = trip.touches is not None
    figures = {name: getattr(trip, name) for name in _FIELDS} | {
        "goal_index": choice.chosen,
        "missed": [
            {"index": index, "reason": status.reason, "message": status.message}
            for index, status in trip.missed
        ],
        "contacts": trip.contacts if is_simulated else None,
        "paths": [path.tolist() for path in trip.paths],
        "trail": trip.trail.tolist(),
    }
    outcome = (
        f"{'Arrived in' if trip.reason == 'ARRIVED' else 'Stopped after'} {trip.duration:.1f} s"
    )
    if math.isfinite(trip.final_error):
        outcome += f", {trip.final_error * 100:.1f} cm from the goal"
        outcome += "" if is_simulated else " by its own reckoning"
    contacts = f" and {count(trip.contacts, 'contact')}" if is_simulated else ""
    lines = [
        *choice.describe(trip),
        f"{outcome}.",
        f"Drove {trip.travelled:.2f} m, at most {trip.max_deviation * 100:.1f} cm off the path, "
        f"with {count(trip.replans, 'replan')}{contacts}.",
        *(f"Missed waypoint {at + 1}: {why.reason}: {why.message}" for at, why in trip.missed),
    ]
    if trip.arrived and (caveats := trip.message.removeprefix("Arrived.").strip()):
        lines.append(caveats)
    return CommandReport(
        DONE if trip.arrived else NOT_DONE,
        figures,
        "\n".join(lines),
        partial(draw_trip, trip),
        error_text="" if trip.arrived else f"{trip.reason}: {trip.message}",
    )


class RunStatistics:
    """Gathers many trips. It keeps each one's figures, and the first few hundred whole."""

    def __init__(self, wanted: int, choice: GoalChoice) -> None:
        self._wanted, self._choice = wanted, choice
        self._trips: list[Trip] = []
        self._failures: list[dict[str, Any]] = []
        self._rows: list[tuple[bool, int, float, list[float]]] = []

    def add(self, seed: int, trip: Trip) -> None:
        if len(self._trips) < _TRAILS_DRAWN:
            self._trips.append(trip)
        if trip.contacts or not trip.arrived:
            facts = {name: getattr(trip, name) for name in ("reason", "message", "contacts")}
            self._failures.append({"seed": seed} | facts)
        figures = [getattr(trip, name) for name in _FIGURES]
        self._rows.append((trip.arrived, trip.contacts, trip.goal_offset, figures))

    def report(self) -> CommandReport:
        """Report the spread. After Ctrl-C there are fewer runs than were wanted."""
        if not self._rows:
            raise KeyboardInterrupt
        arrivals, touches, offsets, figures = zip(*self._rows, strict=True)
        runs, arrived, contacts = len(arrivals), sum(arrivals), sum(touches)
        totals = {"runs": runs, "arrived": arrived, "contacts": contacts}
        totals |= {"goal_offset": max(offsets), "goal_index": self._choice.chosen}

        table = new_table("", *(f"{name:>8}" for name in _PERCENTILES))
        spreads, histograms = {}, {}
        for (name, (label, scale)), values in zip(
            _FIGURES.items(), np.transpose(figures), strict=True
        ):
            spread = np.percentile(values, list(_PERCENTILES.values())).tolist()
            spreads[name] = dict(zip(_PERCENTILES, spread, strict=True))
            histograms[label] = (values * scale).tolist()
            table.add_row(label, *(f"{value * scale:.2f}" for value in spread))

        headline = (
            f"{arrived:,} of {count(runs, 'robot')} arrived, with {count(contacts, 'contact')}"
        )
        lines = ["", *self._choice.describe(self._trips[0]), f"{headline}."]
        lines += moved_goal(max(offsets))
        lines += [
            f"--seed {each['seed']}: {each['reason']}: {each['message']}"
            + (" It touched something." if each["contacts"] else "")
            for each in self._failures[:_FAILURES_SHOWN]
        ]
        if len(self._failures) > _FAILURES_SHOWN:
            lines.append(f"--json lists the other {len(self._failures) - _FAILURES_SHOWN}.")
        return CommandReport(
            DONE if arrived == self._wanted else NOT_DONE,
            totals | spreads | {"failures": self._failures},
            "\n".join(lines),
            partial(_draw_runs, self._trips, headline, histograms),
            table,
            "" if runs == self._wanted else f"Interrupted after {runs:,} of {self._wanted:,} runs.",
        )


def draw_trip(trip: Trip, file: Path) -> None:
    """Save a trip's picture. Nothing for drawing is loaded until then."""
    from bugbot_astar.views.pictures.trips import save_trip

    save_trip(trip, file)


def _draw_runs(trips: list[Trip], title: str, spreads: dict[str, list[float]], file: Path) -> None:
    from bugbot_astar.views.pictures.trips import runs_figure

    runs_figure(trips, title, spreads).savefig(file)
