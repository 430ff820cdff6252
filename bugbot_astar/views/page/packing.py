"""Packs a page's data into bytes, which `scripts/unpack.js` reads.

They are the length of a JSON text, that text, and then the arrays that it refers to.
"""

from __future__ import annotations

import json
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Description = dict[str, Any]
"""What a script needs in order to draw one thing: JSON's values, and arrays of whole numbers."""

_ALIGNMENT = 8
_NARROW_TYPES = ("uint8", "int8", "int16", "int32")


def pack(description: Description) -> bytes:
    """Pack a description. Each array goes flat, in the narrowest type that holds it."""
    arrays = bytearray()

    def refer(array: NDArray[Any]) -> Description:
        low, high = int(array.min(initial=0)), int(array.max(initial=0))
        fitting = (t for t in _NARROW_TYPES if np.iinfo(t).min <= low and high <= np.iinfo(t).max)
        kind, offset = next(fitting, "float64"), len(arrays)
        arrays.extend(array.astype(np.dtype(kind).newbyteorder("<")).tobytes())
        arrays.extend(bytes(-len(arrays) % _ALIGNMENT))
        return {"arrayOf": kind, "offset": offset, "length": array.size}

    text = json.dumps(description, default=refer, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % _ALIGNMENT)
    return struct.pack("<Q", len(text)) + text + arrays


def rounded(metres: ArrayLike) -> Any:
    """Numbers as nested lists, to a tenth of a millimetre. One that is not finite becomes None."""
    values = np.asarray(metres, float)
    finite, listed = np.isfinite(values), values.clip(-1e15, 1e15).round(4)
    return (listed if finite.all() else np.where(finite, listed, np.array(None))).tolist()
