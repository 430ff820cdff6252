"""Loads parts of ROS and NumPy only when they are used, by a module's `__getattr__` (PEP 562).

A message package would load all its types, and rclpy would load PyYAML, which a driver never calls.
That would cost each node megabytes.
"""

from __future__ import annotations

import re
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MESSAGE_PACKAGE = re.compile(r"\w+_(msgs|srvs|interfaces)\.(msg|srv|action)")
IMPORT = re.compile(r"^from ([\w.]+) import (\w+)", re.MULTILINE)
"""ROS's generator writes one such line for each type, and a package holds nothing else."""
NUMPY_EXTRAS = "ctypeslib", "fft", "ma", "polynomial", "random"
"""NumPy 2 loads these on demand, but NumPy 1, which Humble and Jazzy have, loads them at once."""
NUMPY_HELP = "numpy.core._add_newdocs", "numpy.core._add_newdocs_scalars"
"""These only attach the texts that `help` shows, so a node never loads them."""


class LazyFinder:
    """A finder for `sys.meta_path`."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name != "yaml" and not MESSAGE_PACKAGE.fullmatch(name):
            return None
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = (_WholeLoader if name == "yaml" else _TypeLoader)(name, spec.origin)
        return spec


class _TypeLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        homes = {name: home for home, name in IMPORT.findall(self.get_source(self.name) or "")}

        def load(name: str) -> Any:
            if name not in homes:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            return vars(module).setdefault(name, getattr(import_module(homes[name]), name))

        vars(module)["__getattr__"] = load


class _WholeLoader(SourceFileLoader):
    """importlib's LazyLoader will not do: rclpy's log looks at every module, and would load it."""

    def exec_module(self, module: ModuleType) -> None:
        def load(name: str) -> Any:
            del vars(module)["__getattr__"]
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = load


def _import_numpy_without_extras() -> None:
    sys.modules.update({f"numpy.{name}": ModuleType(name) for name in NUMPY_EXTRAS})
    sys.modules.update({name: ModuleType(name) for name in NUMPY_HELP})
    names = vars(import_module("numpy"))
    for name in NUMPY_EXTRAS:
        del sys.modules[f"numpy.{name}"]
        names.pop(name, None)
    own_getattr = names["__getattr__"]

    def load(name: str) -> Any:
        return import_module(f"numpy.{name}") if name in NUMPY_EXTRAS else own_getattr(name)

    names["__getattr__"] = load


def import_lazily() -> None:
    """Call this before ROS is imported."""
    if "numpy" not in sys.modules:
        _import_numpy_without_extras()
    sys.meta_path.insert(0, LazyFinder())
