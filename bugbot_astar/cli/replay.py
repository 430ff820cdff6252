"""`bugbot-astar replay`: localize a recorded robot on a map, and report on its sensors."""

from __future__ import annotations

import argparse
import math
from functools import partial
from pathlib import Path

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.recorder import NOWHERE
from bugbot_astar.cli import options, recordings
from bugbot_astar.cli.report import DONE, NOT_DONE, CommandReport
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, Velocity
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.interop.bag_files import METADATA, REPAIRS
from bugbot_astar.interop.recording import Recording
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.views.words import count

USAGE = "%(prog)s BAG MAP [--start X Y DEG] [options]"
SCANS_DRAWN = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    recordings.add_bag(parser)
    options.add_map(parser)
    recordings.add_start(parser, "Roughly where the robot began. Without it, the map is searched.")
    options.add_outputs(parser, options.STILL_PICTURES)
    recordings.add_settings(parser)


def run(arguments: argparse.Namespace) -> CommandReport:
    """Play the recording to the localizer. It is done if the robot has a pose at the end."""
    is_map_first = Path(arguments.bag).suffix == ".yaml" and Path(arguments.bag).name != METADATA
    if is_map_first or Path(arguments.map).suffix in (*REPAIRS, ".zip"):
        raise ValueError("The recording comes first, and then the map: replay BAG MAP.")
    grid = options.read_world(arguments).grid
    pilot = recordings.make_pilot(arguments, grid)
    recording, rows = recordings.read_bag(arguments), []
    for index in recordings.play(recording, pilot, "Localizing"):
        correction = pilot.correction
        rows.append(correction.compose(recording.odometry_at(index)) if correction else NOWHERE)
    poses, times = np.array(rows), recording.stamps - recording.stamps[0]
    is_placed = np.isfinite(poses[:, 0])
    found = float(times[is_placed].min(initial=math.inf))
    losses = times[1:][is_placed[:-1] & ~is_placed[1:]]

    fields, lines = recordings.describe(recording, pilot)
    fields |= {"found_after": found, "lost_at": losses.tolist(), "pose": None, "doubt": None}
    fields["track"] = np.column_stack((times, poses))[is_placed].tolist()
    title = "The robot was never found on this map"
    if is_placed.any():
        title = f"Found after {found:.1f} s" if found else "Placed from the first scan"
        title += f", and lost {count(len(losses), 'time')}" if len(losses) else ", and never lost"
    lines.append(f"{title}{f', first at {losses[0]:.1f} s' if len(losses) else ''}.")
    if is_placed[-1]:
        (x, y, yaw), doubt = poses[-1].tolist(), pilot.localization.doubt
        fields |= {"pose": [x, y, yaw], "doubt": doubt}
        lines.append(
            f"It ends at x = {x:.2f} m, y = {y:.2f} m, facing {round(math.degrees(yaw))} degrees, "
            f"give or take {doubt * 100:.0f} cm."
        )
    return CommandReport(
        DONE if is_placed[-1] else NOT_DONE,
        fields,
        "\n".join(lines),
        partial(_draw, grid, recording, poses, title),
        error_text="" if is_placed[-1] else _why_unplaced(pilot, bool(arguments.start)),
    )


def _why_unplaced(pilot: Autopilot, has_start: bool) -> str:
    if pilot.localization.is_ambiguous:
        return (
            "NO_POSE: No one place fits the scans much better than the rest. Give --start X Y DEG."
        )
    advice = "and that --start is right" if has_start else "or give --start X Y DEG"
    return f"NO_POSE: No place fits the scans. Check that the map is the right one, {advice}."


def _draw(grid: GridMap, recording: Recording, poses: Floats, title: str, file: Path) -> None:
    from bugbot_astar.views.pictures.maps import track_figure

    track_figure(grid, poses[:, :2], title, _echoes(recording, poses)).savefig(file)


def _echoes(recording: Recording, poses: Floats) -> Points:
    """Where the beams of some of the scans ended, on the map."""
    placed, echoes = np.flatnonzero(np.isfinite(poses[:, 0])), [NO_POINTS]
    for index in placed[:: len(placed) // SCANS_DRAWN + 1]:
        body = Pose(*poses[index])
        scan = DeskewedScan.place(recording.scans[index], 0.0, body, Velocity(), recording.mount)
        echoes.append(scan.points[scan.has_echo])
    return np.concatenate(echoes)
