"""Names for C types, so that a kernel is ordinary Python that mypy can check.

Kernels import this module as `c`. Cython reads `types.pxd` in its place. A kernel's own `.pxd`
file is its header: it declares what other kernels may use without the GIL.
"""

from math import atan2 as atan2
from math import cos as cos
from math import exp as exp
from math import fabs as fabs
from math import floor as floor
from math import sin as sin
from math import sqrt as sqrt
from typing import Any, TypeAlias

from numpy.typing import NDArray

fmin, fmax = min, max

Void: TypeAlias = None
Bool: TypeAlias = bool
Byte: TypeAlias = int
Short: TypeAlias = int
Int32: TypeAlias = int
Unsigned: TypeAlias = int
Int: TypeAlias = int
Long: TypeAlias = int
Word: TypeAlias = int
Float: TypeAlias = float

SignedBytes: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[Any]
Shorts: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Unsigneds: TypeAlias = NDArray[Any]
Longs: TypeAlias = NDArray[Any]
Words: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Cells: TypeAlias = NDArray[Any]
IntPairs: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]
Cloud: TypeAlias = NDArray[Any]
"""Rows of float32 that may be read-only and have any stride, as in a message."""
LevelTable: TypeAlias = Any
"""The address of 256 whole numbers, one for each level that a cell may have."""
# An array's first item. Its address is cheaper to pass than the array, but is never bounds-checked,
# so use it only for items that the caller has just reached by index, where the checks do apply.
IntAddress: TypeAlias = Any
FloatAddress: TypeAlias = Any

# A search's state of a cell is one word: (base + cost) << FLAG_BITS | QUEUED | EXPANDED | the
# direction of ARRIVAL. The values are in `types.pxd`, where they are constants to the compiler.
ARRIVAL: int
QUEUED: int
EXPANDED: int
FLAGS: int
FLAG_BITS: int
# So are the side of a flood's tile, and the side and area of its copy, which has a rim.
TILE: int
PITCH: int
TILE_AREA: int


def prefetch(address: object) -> None:
    """Ask the processor to start loading some memory. It changes no result."""


def eight_bytes(address: object) -> int:
    """The bytes from an address on, as one word. Only compiled code has addresses."""
    raise NotImplementedError


def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set."""
    return (word & -word).bit_length() - 1


def highest_bit(word: int) -> int:
    """The position of the highest bit that is set."""
    return word.bit_length() - 1


# Python objects. Cython 0.29 cannot evaluate a subscripted annotation, so they are named here.
Indices: TypeAlias = list[int]
Route: TypeAlias = tuple[NDArray[Any], float]
Triple: TypeAlias = tuple[float, float, float]
Anything: TypeAlias = Any
