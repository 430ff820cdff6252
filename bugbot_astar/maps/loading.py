"""Loads a map of any kind: a built-in name, Nav2's YAML, an arena, a drawing or a benchmark."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from bugbot_astar.maps.built_in import BUILT_IN
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.world import World

_IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif"),
    *(".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm"),
)
_SUFFIXES_WITH_A_SIZE = ("", ".yaml", ".yml", ".map")

Source = str | os.PathLike[str]


def load_map(source: Source, size: Sequence[float] | None = None) -> GridMap:
    """The map in a file, or the built-in "arena" or "lesson". A bad file raises a ValueError.

    A drawing needs its `size`: (width, height) in metres.
    """
    return load_world(source, size).grid


def load_world(source: Source, size: Sequence[float] | None = None) -> World:
    """Like `load_map`, with the start, goal and unmapped obstacles that the source gives."""
    if size is not None and not is_image(source):
        if (suffix := Path(source).suffix.lower()) not in _SUFFIXES_WITH_A_SIZE:
            raise ValueError(f"A drawing cannot be a {suffix} file; save it as PNG or JPEG.")
        raise ValueError(f"A size is only for a drawing; {os.fspath(source)!r} has its own.")
    if isinstance(source, str) and source in BUILT_IN:
        return BUILT_IN[source]()
    path = Path(os.path.expanduser(source))
    if not os.path.isfile(path):
        raise ValueError(
            f"There is no map file {os.fspath(source)!r}; give a .yaml, a .map, a drawing, or one "
            f"of the built-in maps: {', '.join(BUILT_IN)}."
        )
    try:
        return _read(path, size)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def is_image(source: Source) -> bool:
    """Whether a file's name is that of an image, which has no scale of its own."""
    return Path(source).suffix.lower() in _IMAGE_SUFFIXES


def _read(path: Path, size: Sequence[float] | None) -> World:
    # The readers are imported on demand: PyYAML and Pillow take longer to load than a plan takes.
    if is_image(path):
        if size is None:
            raise ValueError(
                "An image alone has no scale. For a drawing, give its size in metres, as in "
                "--size 2 2; for a robot's map, give the .yaml file that names it."
            )
        from bugbot_astar.maps.drawing import read_drawing

        return read_drawing(path, size)
    if path.suffix.lower() == ".map":
        from bugbot_astar.maps.moving_ai import read_moving_ai

        grid = read_moving_ai(path)
        return World(grid, grid)

    from bugbot_astar.maps.arena import ARENA_KEYS, build_arena
    from bugbot_astar.maps.nav2 import NAV2_KEYS, build_nav2_map
    from bugbot_astar.maps.yaml_file import parse_yaml

    document = parse_yaml(path)
    # Going by most of the keys, not by one, lets a misspelt `image` or `size` be named as such.
    arena_keys, nav2_keys = (len(document.keys() & keys) for keys in (ARENA_KEYS, NAV2_KEYS))
    if arena_keys == nav2_keys == 0:
        raise ValueError("This is not a map: Nav2's maps have an 'image', and arenas a 'size'.")
    if arena_keys >= nav2_keys and "image" not in document:
        return build_arena(document)
    grid = build_nav2_map(document, path.parent)
    return World(grid, grid)
