"""Saves the map that the robot builds: each minute, on exit, and for Nav2's `save_map` service."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bugbot_astar.mapping.map_files import checked_map_file
from bugbot_astar.ros.runtime.process import Process
from bugbot_astar.ros.runtime.topics import optional, serve

if TYPE_CHECKING:
    from bugbot_astar.mapping.mapper import Mapper

PERIOD = 60.0
"""Seconds between the saves to `file`."""
FORMAT = {"image_format": "pgm", "map_mode": "trinary"}
"""How every map is written, in the words of a SaveMap request."""


class MapSaver:
    """Writes on a thread of its own, so that neither control nor planning waits for the disk."""

    def __init__(self, process: Process, mapper: Mapper, file: str) -> None:
        self.file = checked_map_file(file).absolute() if file else None
        """Where the map is saved each minute and on exit, if anywhere."""
        self._process, self._mapper, self._log = process, mapper, process.node.get_logger()
        self._writer = ThreadPoolExecutor(1)
        self._saved_time: float | None = None
        if save_map := optional("nav2_msgs.srv", "SaveMap"):
            serve(process.node, save_map, "map_saver/save_map", self._on_request)

    def save(self, file: str | Path, refine: bool = True) -> Future[Path]:
        """Write the map as it is now, and log the outcome. The future holds any error."""
        try:
            saving = self._writer.submit(self._mapper.saver(file, refine))
        except ValueError as error:
            saving = Future()
            saving.set_exception(error)
        saving.add_done_callback(lambda done: self._report(done, refine))
        return saving

    def update(self, now: float) -> None:
        """Save to `file` whenever a minute has passed."""
        if self._saved_time is None or self._mapper.drawn is None:
            self._saved_time = now
        elif self.file and now - self._saved_time >= PERIOD:
            self._saved_time = now
            self.save(self.file, refine=False)

    def save_last(self) -> None:
        """Save to `file` as it stands, in case a kill cuts the refining short, and then refined."""
        if self.file:
            self.save(self.file, refine=False)
            self.save(self.file)

    def close(self) -> None:
        """Wait for every save."""
        self._writer.shutdown()

    def _report(self, saving: Future[Path], is_refined: bool) -> None:
        if error := saving.exception():
            self._log.error(f"The map was not saved. {error}")
        else:
            kind = "refined map" if is_refined else "map so far"
            self._log.info(f"Saved the {kind} as {saving.result().absolute()}.")

    async def _on_request(self, request: Any, reply: Any) -> Any:
        """As Nav2 does, add the suffix to the name, and make a name up if there is none."""
        node = self._process.node
        if node.resolve_topic_name(request.map_topic or "map") != node.resolve_topic_name("map"):
            self._log.error(f"Only the robot's own map can be saved, not {request.map_topic!r}.")
            return reply
        for field, written in FORMAT.items():
            if (asked := getattr(request, field)).lower() not in ("", written):
                self._log.warning(f"The map's {field} will be {written}, not {asked}.")
        name = request.map_url.removeprefix("file://") or f"map_{time.time():.0f}"
        with suppress(ValueError, OSError):  # which have been logged
            await self._process.result_of(self.save(name.removesuffix(".yaml") + ".yaml"))
            reply.result = True
        return reply
