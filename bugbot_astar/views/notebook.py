"""Draws any result, to a file or in a notebook. matplotlib is loaded by the first picture."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.world import World
from bugbot_astar.pictured import Pictured
from bugbot_astar.planning.audit import Audit
from bugbot_astar.planning.result import Plan
from bugbot_astar.teaching.comparison import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bugbot_astar.autopilot.trip import Trip


def draw(thing: Pictured, file: str | os.PathLike[str]) -> None:
    """Save a picture of a map, a plan, an audit, a comparison or a trip.

    The file's ending gives the format: .png, .jpg, .svg or .pdf. A comparison or a trip also plays
    as a .gif or an .html page, and an audit has an .html page too.
    """
    file = Path(os.path.expanduser(file))
    if isinstance(thing, Comparison):
        save_comparison(file, thing)
    elif _is_trip(thing):
        from bugbot_astar.views.pictures.trips import save_trip

        save_trip(thing, file)
    elif isinstance(thing, Audit) and file.suffix.lower() == ".html":
        from bugbot_astar.views.page.audit import save_audit_page

        save_audit_page(file, thing)
    elif file.suffix.lower() in (".gif", ".html"):
        raise ValueError(f"Only a comparison or a trip plays as {file.suffix}; use .png.")
    else:
        _figure(thing).savefig(file)


def save_comparison(file: Path, comparison: Comparison, map_name: str = "") -> None:
    """Save a picture, an animation or a page, as the file's ending says."""
    if file.suffix.lower() == ".html":
        from bugbot_astar.views.page.search import save_search_page

        trials = comparison.trials
        title = trials[0].name if len(trials) == 1 else f"{len(trials)} searches"
        save_search_page(file, comparison, f"{title} on {map_name}" if map_name else title)
    elif file.suffix.lower() == ".gif":
        from bugbot_astar.views.pictures.searches import save_animation

        save_animation(file, comparison)
    else:
        _figure(comparison).savefig(file)


def _is_trip(thing: object) -> TypeGuard[Trip]:
    from bugbot_astar.autopilot.trip import Trip  # late, since a plan needs no autopilot

    return isinstance(thing, Trip)


def _figure(thing: Pictured) -> Figure:
    from bugbot_astar.views.pictures import maps, searches

    match thing:
        case GridMap():
            return maps.world_figure(World(thing, thing))
        case World():
            return maps.world_figure(thing)
        case Plan():
            return maps.plan_figure(thing)
        case Audit():
            return maps.audit_figure(thing)
        case Comparison():
            return searches.comparison_figure(thing)
    if _is_trip(thing):
        from bugbot_astar.views.pictures.trips import trip_figure

        return trip_figure(thing)
    raise ValueError(
        f"Draw a map, a plan, an audit, a comparison or a trip, not a {type(thing).__name__}."
    )


def png(thing: Pictured) -> bytes:
    """Return the PNG that a notebook shows for a result."""
    from bugbot_astar.views.pictures import canvas

    return canvas.png(_figure(thing))
