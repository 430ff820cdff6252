"""What stands behind the page of `serve`: a map to draw on, a race of searches, and a robot."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from bugbot_astar.maps.grid import MAX_TERRAIN
from bugbot_astar.maps.world import World
from bugbot_astar.views.page.packing import rounded
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.editor import MapEditor
from bugbot_astar.web.messages import Handlers, PageMessage
from bugbot_astar.web.race import Lineup, RaceRunner
from bugbot_astar.web.stations import RobotStation, SimulatedStation

WIDEST_BRUSH = 500
"""Cells."""
FASTEST = 16
"""The simulator runs at up to this many times real time."""


class Workshop:
    """Keeps all that a page changes, so a reload loses nothing and every page shows the same.

    It is a `PageBackend`. The lesson's grid has no `station`.
    """

    def __init__(
        self, bulletin: Bulletin, world: World, lineup: Lineup, station: RobotStation | None
    ) -> None:
        self.bulletin, self._lineup, self._station = bulletin, lineup, station
        self._editor, self._runner = MapEditor(world), RaceRunner(bulletin)
        changes: Handlers = {
            "paint": self._paint,
            "start": lambda m: self._editor.move_start(_gesture(m), m.point(), m.heading()),
            "goal": lambda m: self._editor.move_goal(_gesture(m), m.point()),
            "undo": lambda _: self._editor.undo(),
            "redo": lambda _: self._editor.redo(),
            "tune": lineup.tune,
            "add_rival": lineup.add_rival,
            "remove": lineup.remove,
            "race_all": lineup.race_all,
            "keep_chosen": lineup.keep_chosen,
        }
        self.handlers: Handlers = {
            **{name: partial(self._change, change) for name, change in changes.items()},
            "choose": partial(self._change, lineup.choose, searches_again=False),
            "stop": lambda _: station.order(station.stop) if station else None,
        }
        self.downloads: dict[str, Callable[[], World]] = {"map.yaml": lambda: self._editor.world}
        if station:
            self._add_robot(station)
        self.when_lost = station.when_lost if station else ""
        self._post_choices(0)
        self._runner.request(world, lineup, 0)

    def close(self) -> None:
        """Begin no more searches."""
        self._runner.close()

    def _add_robot(self, station: RobotStation) -> None:
        self.downloads["robot_map.yaml"] = station.display.robot_map
        self.handlers["drive"] = lambda _: station.order(station.drive)
        self.handlers["explore"] = lambda _: station.order(station.explore)
        self.handlers[station.reset_message] = lambda _: station.order(station.reset)
        if isinstance(station, SimulatedStation):

            def set_speed(message: PageMessage) -> None:
                station.speed = message.number("times", 1, FASTEST)

            self.handlers |= {
                "box": lambda m: station.order(partial(station.toggle_box, *m.point())),
                "speed": partial(self._change, set_speed, searches_again=False),
            }

    def _paint(self, message: PageMessage) -> None:
        brush = message.word("brush", ("wall", "terrain", "erase"))
        costs = {"wall": math.inf, "erase": 1.0}
        cost = costs[brush] if brush in costs else message.number("cost", 1.01, MAX_TERRAIN)
        line = message.point("fromX", "fromY"), message.point()
        self._editor.paint(_gesture(message), line, message.number("width", 1, WIDEST_BRUSH), cost)

    def _change(
        self,
        change: Callable[[PageMessage], object],
        message: PageMessage,
        searches_again: bool = True,
    ) -> None:
        serial = message.serial
        try:
            change(message)
        finally:  # A page whose change is refused must be put right too.
            if searches_again:
                self._runner.request(self._editor.world, self._lineup, serial)
            self._post_choices(serial)

    def _post_choices(self, serial: float) -> None:
        editor, station = self._editor, self._station
        if station:
            station.wanted = editor.world, self._lineup.search
        choices = self._lineup.describe() | {
            "serial": serial,
            "start": rounded(editor.world.start or ()),
            "goal": rounded(editor.world.goal or ()),
            "canUndo": bool(editor.past),
            "canRedo": bool(editor.future),
            "speed": station.speed if isinstance(station, SimulatedStation) else 1,
        }
        self.bulletin.post("choices", lambda: choices)


def _gesture(message: PageMessage) -> float:
    return message.number("gesture", 0, 1)
