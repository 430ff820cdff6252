"""Has ROS's message packages load each type when it is first used, as PEP 562 allows.

Such a package would load all its types at once, and a node uses few: the rest cost it megabytes.
"""

from __future__ import annotations

import re
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

PACKAGE = re.compile(r"\w+_(msgs|srvs|interfaces)\.(msg|srv|action)")
IMPORT = re.compile(r"^from ([\w.]+) import (\w+)", re.MULTILINE)
"""ROS's generator writes one such line for each type, and a package holds nothing else."""


class LazyMessageFinder:
    """A finder for `sys.meta_path`."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if PACKAGE.fullmatch(name) else None
        if spec and spec.origin:
            spec.loader = _LazyMessageLoader(name, spec.origin)
        return spec


class _LazyMessageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        homes = {name: home for home, name in IMPORT.findall(self.get_source(self.name) or "")}

        def load(name: str) -> Any:
            if name not in homes:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            return vars(module).setdefault(name, getattr(import_module(homes[name]), name))

        vars(module)["__getattr__"] = load


def load_messages_lazily() -> None:
    """Call this before any message is imported."""
    sys.meta_path.insert(0, LazyMessageFinder())
