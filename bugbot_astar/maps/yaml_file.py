"""The one YAML reader: numbers as people type them, and limits on what a file may expand to."""

from __future__ import annotations

import os
import re
import reprlib
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 32


class _Loader(yaml.CSafeLoader):
    """Reads 5e-2, -.5 and 010 as the decimal numbers they look like."""

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        try:
            return int(node.value, 16 if "x" in node.value else 10)
        except ValueError:
            return str(node.value)  # such as 1:30, which YAML 1.1 would read in base 60


class _StrictLoader(_Loader):
    """Refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key {reprlib.repr(key.value)} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$"),
    list("-+.0123456789"),
)


def read_yaml(path: str | os.PathLike[str], allow_repeats: bool = False) -> dict[Any, Any]:
    """The keys and values in a YAML file. A bad file raises a ValueError that names it."""
    file = Path(os.path.expanduser(path))
    if not os.path.isfile(file):
        raise ValueError(f"There is no file {os.fspath(path)!r}.")
    try:
        return parse_yaml(file, allow_repeats)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error


def parse_yaml(path: Path, allow_repeats: bool = False) -> dict[Any, Any]:
    """Do as `read_yaml` does, but leave it to the caller to name the file in errors."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"A YAML file may have at most {MAX_BYTES:,} bytes.")
        _check_expansion(data)
        document = yaml.load(data, _Loader if allow_repeats else _StrictLoader)
    except OSError as error:
        raise ValueError(f"{error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        detail = ", ".join(filter(None, (error.context, error.problem)))
        if (blank := data.find("\N{NO-BREAK SPACE}".encode())) >= 0:  # pasted from a web page
            line = data.count(b"\n", 0, blank) + 1
            detail += f"; line {line} holds a no-break space, which is not a space to YAML"
        raise ValueError(f"Bad YAML{where}: {detail}.") from error
    except yaml.YAMLError as error:
        raise ValueError("This is not UTF-8 text; save it with that encoding.") from error
    except (TypeError, LookupError, AttributeError) as error:  # PyYAML, on `!!bool maybe`
        raise ValueError("Bad YAML: a value does not fit its !!tag.") from error
    if not isinstance(document, dict):
        raise ValueError("Expected lines of 'key: value', with a space after each colon.")
    return document


def _check_expansion(data: bytes) -> None:
    """Refuse a YAML bomb before it is built, by counting each alias as all that it stands for."""
    values = 0
    sizes: dict[str | None, int] = {}
    unfinished: list[tuple[str | None, int]] = []  # each open collection's anchor and first value
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            values += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first = unfinished.pop()
            sizes[anchor] = values - first
        if values > MAX_VALUES or len(unfinished) > MAX_DEPTH:
            raise ValueError(
                f"A YAML file may hold at most {MAX_VALUES:,} values, aliases included, "
                f"nested {MAX_DEPTH} deep."
            )
