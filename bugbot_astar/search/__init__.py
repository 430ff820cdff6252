"""Best-first search. Start with `best_first.py`; the kernels run the same algorithm, compiled."""

from importlib.util import find_spec

_kernel = find_spec(f"{__name__}.grid.astar_kernel")
if _kernel is None or str(_kernel.origin).endswith(".py"):
    raise ImportError(
        "bugbot_astar's kernels are not compiled here. Start Python outside the source folder to "
        "use the installed package, or run `python setup.py build_ext --inplace` in it."
    )
