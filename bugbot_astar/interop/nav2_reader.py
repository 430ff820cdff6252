"""Looks up the keys of a Nav2 parameter file, and keeps account of which were taken."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from bugbot_astar.interop.settings import from_ros
from bugbot_astar.settings import Listing

T = TypeVar("T")
Sections = Iterable[tuple[str, Mapping[Any, Any]]]

COSTMAPS = "local_costmap", "global_costmap"
MOST_KEYS = 6


class Nav2Reader:
    """A key here is a node's name and a parameter's, such as local_costmap.robot_radius."""

    def __init__(self, sections: Sections, namespace: str = "") -> None:
        self.settings: dict[str, Any] = {}
        """Never `robot`: a file that was written for another program moves nothing."""
        self.sources: dict[str, list[str]] = {}
        """The keys that each setting came from."""
        self.warnings: list[str] = []
        self._namespace = f"/{namespace}/".replace("//", "/")
        self._values = dict(_keys(sections, self._namespace))

    def report(self) -> str:
        """What was taken, and what was of no use, for the user to read."""
        lines = ["From Nav2's parameters, unless you set them yourself:"]
        lines += [
            f"  {name}: {value}  (from {_briefly(self.sources[name])})"
            for name, value in self.settings.items()
        ]
        used = {key for keys in self.sources.values() for key in keys}
        left: dict[str, dict[str, None]] = defaultdict(dict)
        for key in self._values:
            node, name, *inner = key.split(".")
            if key not in used:
                is_partly_used = inner and any(each.startswith(f"{node}.{name}.") for each in used)
                left[node][f"the rest of {name}" if is_partly_used else name] = None
        read = [node for node in left if any(key.startswith(f"{node}.") for key in used)]
        lines += ["Not used:", *(f"  {node}: {', '.join(left[node])}" for node in read)]
        if unread := [node for node in left if node not in read]:
            lines.append(f"  all of {', '.join(unread)}")
        return "\n".join([*lines, *self.warnings])

    def _take(self, name: str, value: Any, *keys: str) -> None:
        """The first value for a setting stands."""
        if name not in self.settings:
            try:
                from_ros(name, value)
            except ValueError as error:
                raise ValueError(f"{error} It comes from {', '.join(keys)}.") from error
            self.settings[name], self.sources[name] = value, list(keys)

    def _take_first(self, name: str, *keys: str) -> None:
        for key in keys:
            if key in self._values:
                self._take(name, self._values[key], key)

    def _take_listing(self, listing: Listing[Any], entries: Mapping[str, Any], *keys: str) -> None:
        self._take(listing.name, listing.text_of(entries), *keys)

    def _keys_of(self, owner: str, *names: str) -> list[str]:
        return [key for name in names if (key := f"{owner}.{name}") in self._values]

    def _has(self, owner: str) -> bool:
        return any(key.startswith(f"{owner}.") for key in self._values)

    def _get(self, key: str, default: T) -> T:
        value = self._values.get(key, default)
        if not isinstance(value, type(default)):
            raise ValueError(f"{key} cannot be {value!r}.")
        return value

    def _number(self, key: str, default: float) -> float:
        return number(key, self._values.get(key, default))

    def _numbers(self, keys: Iterable[str]) -> dict[str, float]:
        return {key: number(key, self._values[key]) for key in keys if key in self._values}

    def _names(self, key: str) -> list[str]:
        names = self._values.get(key) or []
        return [str(name) for name in names] if isinstance(names, list) else str(names).split()

    def _is_enabled(self, owner: str) -> bool:
        """Nav2's own file has a placeholder here, which its launch makes true by default."""
        return self._values.get(f"{owner}.enabled") is not False


def _briefly(keys: list[str]) -> str:
    """The keys or, if they are too many to read, their nodes."""
    names = keys if len(keys) <= MOST_KEYS else (key.partition(".")[0] for key in keys)
    return ", ".join(dict.fromkeys(names))


def number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e9:
        raise ValueError(f"{key} must be a number, not {value!r}.")
    return float(value)


def _keys(sections: Sections, namespace: str) -> Iterator[tuple[str, Any]]:
    """What is for this robot. Nav2's launch files put a bare node's name into the namespace."""
    for path, section in sections:
        node = path.rpartition("/")[2]
        name = f"{node}/{node}" if node in COSTMAPS else node
        pattern = path.replace("**/", "*")
        is_mine = path in (f"/{name}", f"/{node}") or fnmatchcase(namespace + name, pattern)
        if is_mine and "*" not in node:
            yield from _flattened(section, node)


def _flattened(tree: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", value
