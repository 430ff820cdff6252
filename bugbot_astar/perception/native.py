"""A name for a C type that only this folder's kernels need; see `search.native`."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Cloud: TypeAlias = NDArray[Any]
"""Rows of float32 that may be read-only and have any stride, as in a message."""
