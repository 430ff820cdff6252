"""How a setting is declared and checked.

A setting is a dataclass field made with `setting`. ROS parameters, command-line flags and the
manual's tables are all derived from `Settings.describe`.
"""

from __future__ import annotations

import ast
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from bugbot_astar.geometry.footprint import Body, Corners, read_footprint


@dataclass(frozen=True)
class Setting:
    """One setting's declaration. See `setting` for the fields."""

    name: str
    kind: type
    default: Any
    help: str
    unit: str = ""
    minimum: float | None = None
    above: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    derived: str = ""
    takes_function: bool = False
    reader: Callable[[Any], Any] | None = None

    @property
    def valid_values(self) -> str:
        """What the setting accepts, as a phrase."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.kind is bool:
            return "true or false"
        if self.kind is str:
            return "text"
        bounds = [("at least", self.minimum), ("above", self.above), ("at most", self.maximum)]
        limits = " and ".join(f"{word} {limit:g}" for word, limit in bounds if limit is not None)
        noun = "a whole number" if self.kind is int else "a finite number"
        unit = f" ({self.unit})" if self.unit else ""
        return f"{noun}, {limits}{unit}" if limits else noun + unit

    def checked(self, value: Any) -> Any:
        """Return `value` as the setting's own type, or raise a ValueError that says what fits."""
        if (value is None and self.default is None) or (self.takes_function and callable(value)):
            return value
        if self.reader:
            return self.default if isinstance(value, str) and not value else self.reader(value)
        if isinstance(value, np.generic):
            value = value.item()
        if self.kind in (int, float):
            if self._is_number_in_range(value):
                return self.kind(value)
        elif isinstance(value, self.kind) and (not self.choices or value in self.choices):
            return value
        raise ValueError(f"{self.name} must be {self.valid_values}, not {value!r}.")

    def _is_number_in_range(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        if not abs(value) <= sys.float_info.max:
            return False
        number = float(value)
        return (
            (self.kind is float or number.is_integer())
            and (self.minimum is None or number >= self.minimum)
            and (self.above is None or number > self.above)
            and (self.maximum is None or number <= self.maximum)
        )


def setting(default: Any, help: str, *, kind: type | None = None, **details: Any) -> Any:
    """Declare a field of a `Settings` dataclass.

    `kind` is bool, int, float or str; it is the default's type unless given. `details` are the
    `unit`, the range (`minimum`, `above`, `maximum`) or `choices`, and, where the default is None
    because it follows from other settings, the formula it is `derived` by. A `reader` checks
    and converts a value that is more than its text; blank text then means the default.
    """
    declared = Setting("", kind or type(default), default, help, **details)
    return field(default=default, metadata={"setting": declared})


@dataclass(frozen=True)
class Settings:
    """The base of each group of settings. An instance always holds valid values."""

    def __post_init__(self) -> None:
        for declared in self.describe():
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))

    @classmethod
    def describe(cls) -> list[Setting]:
        """Every setting of this group, in the order of declaration."""
        return [replace(each.metadata["setting"], name=each.name) for each in fields(cls)]


Entry = TypeVar("Entry", bound=Settings)


@dataclass(frozen=True)
class Listing(Generic[Entry]):
    """Reads the setting `name`, which lists entries of one `kind` by name, as in its `example`.

    The text is "NAME OPTION=VALUE ...; NAME ...". A mapping of names to mappings is taken too.
    """

    name: str
    kind: type[Entry]
    example: str

    def read(self, value: object) -> str:
        """The setting's text, checked."""
        if isinstance(value, str) and value.startswith("{"):  # a mapping, from a parameter file
            value = _literal(value)
        if isinstance(value, Mapping) and all(isinstance(each, Mapping) for each in value.values()):
            value = self.text_of(value)
        if not isinstance(value, str):
            raise ValueError(f"{self.name} must be like {self.example!r}, not {value!r:.200}.")
        self.parse(value)
        return value

    @staticmethod
    def text_of(entries: Mapping[Any, Mapping[str, object]]) -> str:
        """The text that lists `entries`, unchecked."""
        return "; ".join(
            " ".join([shlex.quote(str(name)), *map(_option_text, options.items())])
            for name, options in entries.items()
        )

    def parse(self, text: str) -> dict[str, Entry]:
        """The entries by name. Raises a ValueError that names the one at fault."""
        entries, kinds = {}, {each.name: each.kind for each in self.kind.describe()}
        for part in filter(str.strip, text.split(";")):
            try:
                name, *pairs = shlex.split(part)
                options = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
                if "=" in name or name in entries:
                    raise ValueError(f"Each needs a name of its own, as in {self.example!r}.")
                if unknown := sorted(options.keys() - kinds):
                    raise ValueError(f"It has no option {unknown[0]!r}: only {', '.join(kinds)}.")
                values = {k: v if kinds[k] is str else _literal(v) for k, v in options.items()}
                entries[name] = self.kind(**values)
            except ValueError as error:
                raise ValueError(
                    f"{self.name} cannot take {part.strip()!r:.200}. {error}"
                ) from None
        return entries


def _literal(text: str) -> Any:
    """The number, truth value or mapping that `text` spells, or else the text."""
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    return text


def _option_text(option: tuple[str, object]) -> str:
    key, value = option
    if isinstance(value, str):
        return f"{key}={shlex.quote(value)}"
    return f"{key}={''.join(str(value).lower().split())}"


@dataclass(frozen=True)
class Footprint(Settings):
    """The robot's body, and the room that it keeps round it."""

    robot_radius: float = setting(0.06, "A round body's radius.", unit="m", minimum=0, maximum=100)
    footprint_padding: float = setting(
        0.02, "Room for tracking error, all round the body.", unit="m", minimum=0, maximum=100
    )
    footprint: Corners | None = setting(  # noqa: RUF009
        None,
        "The body's corners in metres, [[x, y], ...], with x ahead. It replaces robot_radius.",
        kind=str,
        reader=read_footprint,
        derived="none",
    )

    @cached_property
    def body(self) -> Body:
        """The `footprint`, or else the disc of `robot_radius`."""
        return Body(0.0, self.footprint) if self.footprint else Body.disc(self.robot_radius)

    @property
    def padded_radius(self) -> float:
        """r, the distance from obstacles at which any heading is safe, in metres."""
        return self.body.outer_radius + self.footprint_padding
