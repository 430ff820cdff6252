"""`bugbot-astar map`: build a map from a recording."""

from __future__ import annotations

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from bugbot_astar.cli import new_maps, options, recordings
from bugbot_astar.cli.report import DONE, NOT_DONE, CommandReport
from bugbot_astar.geometry.pose import Points
from bugbot_astar.maps.grid import GridMap

USAGE = "%(prog)s BAG --save FILE.yaml [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    recordings.add_bag(parser)
    new_maps.add_save(parser)
    recordings.add_start(parser, "Where the robot began, on the new map. The default is 0 0 0.")
    options.add_outputs(parser, options.STILL_PICTURES)
    recordings.add_settings(parser, "map_resolution")


def run(arguments: argparse.Namespace) -> CommandReport:
    """Map the recording. After Ctrl-C, the map so far is saved."""
    pilot = recordings.make_pilot(arguments, None, slam=True)
    recording, played = recordings.read_bag(arguments), 0
    with suppress(KeyboardInterrupt):
        for _ in recordings.play(recording, pilot, "Mapping"):
            played += 1
    saved = new_maps.save(pilot, arguments.save)
    track = np.reshape(pilot.trajectory(), (-1, 4))
    metres = float(np.hypot(*np.diff(track[:, 1:3], axis=0).T).sum())
    fields, lines = recordings.describe(recording, pilot)
    title = f"{saved.floor}, from {metres:.0f} m of driving"
    is_whole = played == len(recording.scans)
    return CommandReport(
        DONE if is_whole else NOT_DONE,
        fields | saved.fields | {"travelled": metres, "track": track.tolist()},
        "\n".join([*lines, f"Mapped {title}.", saved.text]),
        partial(_draw, saved.grid, track[:, 1:3], title),
        error_text="" if is_whole else f"Interrupted after {played:,} scans; the map has those.",
    )


def _draw(grid: GridMap, track: Points, title: str, file: Path) -> None:
    from bugbot_astar.views.pictures.maps import track_figure

    track_figure(grid, track, title).savefig(file)
