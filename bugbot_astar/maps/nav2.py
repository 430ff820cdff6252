"""Nav2's maps: a YAML file and an image, read as map_server has read them since mid-2025."""

from __future__ import annotations

import os
import reprlib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.fields import number, numbers, require, unknown_keys
from bugbot_astar.maps.grid import FREE, OCCUPIED, UNKNOWN, GridMap, checked_resolution
from bugbot_astar.maps.images import read_image

_REQUIRED = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
NAV2_KEYS = (*_REQUIRED, "mode")
_MODES = ("trinary", "scale", "raw")
_SAVED_UNKNOWN = 205


def build_nav2_map(document: Mapping[Any, Any], folder: Path) -> GridMap:
    """The map that a Nav2 YAML file in `folder` describes."""
    if unknown := unknown_keys(document, NAV2_KEYS):
        # Other tools keep notes of their own in these files, and Nav2 loads them.
        warnings.warn(f"Ignoring unknown keys in the map: {reprlib.repr(unknown)}.", stacklevel=2)
    require(document, _REQUIRED)
    resolution = checked_resolution(number(document["resolution"], "resolution"))
    origin = numbers(document["origin"], "origin", "x", "y", "yaw")
    mode = str(document.get("mode", "trinary")).lower()
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {', '.join(_MODES)}, not {reprlib.repr(mode)}.")
    free, occupied = _threshold(document, "free_thresh"), _threshold(document, "occupied_thresh")
    if free > occupied and mode != "raw":
        raise ValueError(
            f"free_thresh, {free:g}, is above occupied_thresh, {occupied:g}, which would turn "
            "walls into floor; the usual values are 0.196 and 0.65."
        )
    values = _value_of_each_grey(mode, _negate(document), free, occupied)
    # The one deliberate difference from Nav2. Older savers wrote free_thresh: 0.25, under which
    # their own grey for unexplored space comes back as floor.
    if mode == "trinary" and values[_SAVED_UNKNOWN] == FREE:
        values[_SAVED_UNKNOWN] = UNKNOWN

    greys, transparent = read_image(_find_image(str(document["image"]), folder))
    # Translating bytes is several times as fast as indexing. An image's last row is the first here.
    translated = bytearray(greys[::-1].tobytes()).translate(values.tobytes())
    cells = np.frombuffer(translated, np.int8).reshape(greys.shape)
    if transparent is not None and mode != "raw":
        cells[transparent[::-1]] = UNKNOWN
    return GridMap(cells, resolution, origin, percent=True)


def _value_of_each_grey(mode: str, negate: bool, free: float, occupied: float) -> NDArray[np.int8]:
    """A cell's value for each of the 256 greys, in Nav2's float32, which decides the ties."""
    greys = np.arange(256, dtype=np.float32)
    if mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    shade = greys / np.float32(255)
    occupancy = shade if negate else 1 - shade
    values = np.full(256, UNKNOWN, np.int8)
    if mode == "scale" and free < occupied:
        percent = (occupancy - np.float32(free)) / np.float32(occupied - free) * np.float32(100)
        values[:] = np.floor(percent.clip(0, 100).astype(np.float64) + 0.5)
    values[occupancy >= np.float32(occupied)] = OCCUPIED
    values[occupancy <= np.float32(free)] = FREE
    return values


def _threshold(document: Mapping[Any, Any], key: str) -> float:
    threshold = number(document[key], key)
    if not 0 <= threshold <= 1:
        raise ValueError(f"{key} must be from 0 to 1, not {threshold:g}.")
    return threshold


def _negate(document: Mapping[Any, Any]) -> bool:
    value = document["negate"]
    word = str(value).lower()
    if word not in ("0", "0.0", "false", "1", "1.0", "true"):
        raise ValueError(f"negate must be 0, 1, false or true, not {reprlib.repr(value)}.")
    return word in ("1", "1.0", "true")


def _find_image(name: str, folder: Path) -> Path:
    path = folder / os.path.expanduser(name.replace("\\", "/"))
    if os.path.isfile(path):
        return path
    # ROS 1's map_saver wrote the full path on the computer that made the map.
    beside = os.path.isfile(folder / path.name)
    hint = f"; to use the one beside this file, write 'image: {path.name}'" if beside else ""
    raise ValueError(f"There is no image {str(path)!r}{hint}.")
