"""Makes `import ..._kernel` give that kernel's part of the one compiled module."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

BUNDLE = "bugbot_astar.native.kernels"
NOT_COMPILED = (
    "bugbot_astar's kernels are not compiled here. Start Python outside the source folder to "
    "use the installed package, or run `python setup.py build_ext --inplace` in it."
)


class KernelImporter:
    """A finder and loader for `sys.meta_path`. It hides the kernels' sources, which cannot run."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.startswith("bugbot_astar.") and name.endswith("_kernel"):
            # Inheriting from `importlib.abc.Loader` would slow every start.
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's usual empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        compiled = vars(import_module(BUNDLE)) if find_spec(BUNDLE) else {"EXPORTS": {}}
        try:
            names = compiled["EXPORTS"][module.__name__]
        except KeyError:
            raise ImportError(NOT_COMPILED, name=module.__name__) from None
        # C functions and C variables have no Python name.
        vars(module).update({own: compiled[new] for own, new in names.items() if new in compiled})


def install_kernel_importer() -> None:
    """Call this before any kernel is imported."""
    sys.meta_path.insert(0, KernelImporter())
