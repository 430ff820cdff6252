"""What `map` and `explore` share: --save, and what is said of the saved map."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.cli import options
from bugbot_astar.cli.report import progress
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import load_map


class SavedMap(NamedTuple):
    """A map as it was read back from its `file`."""

    file: Path
    grid: GridMap

    @property
    def floor(self) -> str:
        """How much floor it has, in words."""
        return f"{self.grid.floor_area:,.1f} m² of floor"

    @property
    def fields(self) -> dict[str, Any]:
        """What --json says of it."""
        return {
            "saved": str(self.file),
            "area": self.grid.floor_area,
            "resolution": self.grid.resolution,
        }

    @property
    def text(self) -> str:
        """What people are told of it."""
        rows, columns = self.grid.cells.shape
        return f"Saved {self.file}: {columns} x {rows} cells of {self.grid.resolution:g} m."


def add_save(parser: argparse.ArgumentParser) -> None:
    """Declare --save, which is checked before any work is done."""
    parser.add_argument(
        "--save",
        required=True,
        type=partial(options.output_file, (".yaml", ".yml")),
        metavar="FILE.yaml",
        help="Where to save the map, in Nav2's format. One that is there gets another name.",
    )


def save(pilot: Autopilot, file: Path) -> SavedMap:
    """Refine the pilot's map and save it."""
    with progress() as bar:
        bar.add_task("Refining", total=None)
        pilot.save_map(file)
    return SavedMap(file, load_map(file))
