"""Gives freed memory back to the system, where the C library is glibc (see malloc_trim(3)).

It would otherwise keep what the work on a large map has needed once.
"""

import ctypes
import gc
import sys

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_spare_memory() -> None:
    gc.collect()  # an ended task's parts refer to each other, and may hold large arrays
    if _malloc_trim:
        _malloc_trim(0)
