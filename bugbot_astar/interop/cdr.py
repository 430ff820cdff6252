"""Reads and writes ROS's busiest messages in their wire format, the OMG's plain CDR.

rclpy makes a Python object of each part of a message, six for a stamped pose, and so takes longer
to send a path than the planner takes to find it. A pose here is (x, y, z, qx, qy, qz, qw), and a
stamp is in nanoseconds.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from struct import calcsize, pack, unpack_from
from typing import Any

BIG_ENDIAN, LITTLE_ENDIAN = b"\0\0\0\0", b"\0\1\0\0"
"""The four bytes that open a message. Each field is aligned to its own size, from after them."""


def read_stamp(raw: bytes) -> int:
    """The stamp of any message that begins with a Header."""
    return _Reader(raw).stamp()


def read_transforms(raw: bytes) -> Iterator[tuple[int, str, str, tuple[float, ...]]]:
    """Each stamp, parent, child and pose in a TFMessage."""
    reader = _Reader(raw)
    for _ in range(reader.count()):
        yield reader.stamp(), reader.text(), reader.text(), reader.numbers("7d", 8)


def read_floats(raw: bytes) -> tuple[str, tuple[float, ...]]:
    """The labels of a Float32MultiArray, joined, and its data."""
    reader, labels = _Reader(raw), ""
    for _ in range(reader.count()):
        labels += reader.text()
        reader.numbers("2I")
    _, size = reader.numbers("2I")
    return labels, reader.numbers(f"{size}f")


def write_floats(label: str, data: Sequence[float]) -> bytes:
    """A Float32MultiArray of one dimension."""
    size = len(data)
    rest = pack(f"<4I{size}f", size, size, 0, size, *data)  # size, stride, data_offset and data
    return LITTLE_ENDIAN + pack("<I", 1) + _text(label) + rest


def write_transform(stamp: int, parent: str, child: str, pose: Iterable[float]) -> bytes:
    """A TFMessage of one transform."""
    start = LITTLE_ENDIAN + pack("<I", 1) + _header(stamp, parent) + _text(child)
    return start + _pose(len(start), pose)


def write_pose(stamp: int, frame: str, pose: Iterable[float], covariance: Iterable[float]) -> bytes:
    """A PoseWithCovarianceStamped."""
    start = LITTLE_ENDIAN + _header(stamp, frame)
    return start + _pose(len(start), pose) + pack("<36d", *covariance)


def write_path(stamp: int, frame: str, poses: Sequence[Iterable[float]], last_stamp: int) -> bytes:
    """A Path, whose last pose has a stamp of its own."""
    header = _header(stamp, frame)
    raw = bytearray(LITTLE_ENDIAN + header + pack("<I", len(poses)))
    for number, pose in enumerate(poses, 1):
        raw += header if number < len(poses) else _header(last_stamp, frame)
        raw += _pose(len(raw), pose)
    return bytes(raw)


def _text(text: str) -> bytes:
    closed = text.encode() + b"\0"
    return pack("<I", len(closed)) + closed + bytes(-len(closed) % 4)


def _header(stamp: int, frame: str) -> bytes:
    return pack("<iI", *divmod(stamp, 10**9)) + _text(frame)


def _pose(offset: int, pose: Iterable[float]) -> bytes:
    return bytes((4 - offset) % 8) + pack("<7d", *pose)


class _Reader:
    """Gives a message's fields in their order."""

    def __init__(self, raw: bytes) -> None:
        if raw[:2] not in (BIG_ENDIAN[:2], LITTLE_ENDIAN[:2]):
            raise ValueError("It is not in plain CDR, as ROS 2's messages are.")
        self._raw, self._order, self._offset = raw, "<" if raw[1] else ">", 4

    def numbers(self, layout: str, alignment: int = 4) -> tuple[Any, ...]:
        layout, start = self._order + layout, self._offset + (4 - self._offset) % alignment
        self._offset = start + calcsize(layout)
        if self._offset > len(self._raw):
            raise ValueError("It is cut short.")
        return unpack_from(layout, self._raw, start)

    def count(self) -> int:
        return int(self.numbers("I")[0])

    def text(self) -> str:
        return bytes(self.numbers(f"{self.count()}s", 1)[0]).rstrip(b"\0").decode()

    def stamp(self) -> int:
        sec, nanosec = self.numbers("iI")
        return int(sec * 10**9 + nanosec)
