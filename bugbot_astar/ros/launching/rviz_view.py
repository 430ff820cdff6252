"""Fits the view in RViz's configuration to a map."""

from __future__ import annotations

from pathlib import Path

from bugbot_astar.maps.grid import GridMap

VIEW_PIXELS = 700, 620
"""The room for the map in the shipped window, with its caption above."""
PATH_PIXELS = 4
CAPTION_ROOM = 0.16
"""As a share of the map's width."""


def fitted(config: Path, grid: GridMap) -> str:
    """The text of `config`, looking at the whole of `grid`."""
    import yaml  # the nodes need only `bounds`

    (left, bottom), (right, top) = bounds(grid)
    top += CAPTION_ROOM * (right - left)
    scale = min(VIEW_PIXELS[0] / (right - left), VIEW_PIXELS[1] / (top - bottom))
    document = yaml.safe_load(config.read_bytes())
    manager = document["Visualization Manager"]
    for display in manager["Displays"]:
        if "Line Width" in display:
            display["Line Width"] = PATH_PIXELS / scale
    view = manager["Views"]["Current"]
    view |= {"X": (left + right) / 2, "Y": (bottom + top) / 2, "Scale": scale}
    return yaml.safe_dump(document)


def bounds(grid: GridMap) -> tuple[list[float], list[float]]:
    """The least and the greatest (x, y) of a map, in metres."""
    rows, columns = grid.cells.shape
    corners = grid.points_to_world([(0, 0), (columns, 0), (0, rows), (columns, rows)])
    return corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
