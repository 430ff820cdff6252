"""Saving a map as Nav2's YAML file and image, without ever destroying an older one."""

from __future__ import annotations

import itertools
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml

from bugbot_astar.maps.grid import FREE, OCCUPIED, GridMap
from bugbot_astar.maps.yaml_file import read_yaml

WALL_GREY, FLOOR_GREY, UNKNOWN_GREY = 0, 254, 205
FREE_THRESHOLD = 0.196
"""Under the 0.25 that older savers write, Nav2 would load the grey of unknown cells as floor."""


class MapWriter:
    """Writes the maps of one run. Any thread may use it."""

    def __init__(self) -> None:
        self._written: dict[Path, int] = {}
        self._lock = threading.Lock()

    def write(self, grid: GridMap, file: Path, turn: int = 0) -> Path:
        """Write `file`, and its image beside it, unless a map of a later `turn` is there already.

        A map that this run did not write is first kept as NAME.1.yaml, or the next free number.
        """
        path = file.resolve()
        image = path.with_suffix(".pgm")
        with self._lock, tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as folder:
            if turn < self._written.get(path, turn):
                return file
            new_image, new_text, old_image = (
                Path(folder, name) for name in ("image", "text", "old")
            )
            _write_through(new_image, _image_of(grid))
            _write_through(new_text, _text_of(grid, image.name))
            if path not in self._written:
                _keep_older(path, image)
            self._written[path] = turn
            if image.exists():
                shutil.copyfile(image, old_image)
            os.replace(new_image, image)
            try:
                os.replace(new_text, path)
            except BaseException:
                if old_image.exists():
                    shutil.move(old_image, image)
                raise
        return file


def checked_map_file(file: str | os.PathLike[str]) -> Path:
    """The path of a map to be saved. Raises a ValueError if no map can be saved under it."""
    path = Path(file).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml") or path.is_dir():
        raise ValueError(f"A map is saved as a file whose name ends in .yaml, not as '{file}'.")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"There is no folder '{path.parent}' to save the map in.")
    return path


def _image_of(grid: GridMap) -> bytes:
    greys = np.full(256, UNKNOWN_GREY, np.uint8)
    greys[FREE], greys[OCCUPIED] = FLOOR_GREY, WALL_GREY
    rows, columns = grid.cells.shape
    header = f"P5\n{columns} {rows}\n255\n".encode()
    return header + grid.cells[::-1].tobytes().translate(greys.tobytes())


def _text_of(grid: GridMap, image: str) -> bytes:
    document = {
        "image": image,
        "mode": "trinary",
        "resolution": grid.resolution,
        "origin": [round(part, 6) + 0.0 for part in grid.origin],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": FREE_THRESHOLD,
    }
    return _dumped(document)


def _dumped(document: object) -> bytes:
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return text.encode()


def _write_through(path: Path, data: bytes) -> None:
    """Write to the disk itself, so that a power cut after the renaming leaves no empty file."""
    with path.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def _keep_older(path: Path, image: Path) -> None:
    """Copy what a save would overwrite. A file that is no Nav2 map is copied as it is."""
    for number in itertools.count(1):
        stem = f"{path.stem}.{number}"
        if not any(Path(name).stem == stem for name in os.listdir(path.parent)):
            break
    copies = {stem + old.suffix: old.read_bytes() for old in (image, path) if old.exists()}
    with suppress(ValueError, KeyError, FileNotFoundError):
        document = read_yaml(path)
        own = (path.parent / str(document["image"])).resolve()
        name = stem + image.suffix if own == image.resolve() else f"{stem}.{own.name}"
        copies[name] = own.read_bytes()
        copies[stem + path.suffix] = _dumped(document | {"image": name})
    for name, data in copies.items():
        _write_through(path.with_name(name), data)
