"""Reads and writes ROS's busiest messages in their wire format, the OMG's plain CDR.

rclpy makes a Python object of each part of a message, six for a stamped pose, and so takes longer
to send a path than the planner takes to find it. A pose here is (x, y, z, qx, qy, qz, qw), and a
stamp is in nanoseconds.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from struct import error, pack, unpack_from
from typing import Any

import numpy as np

from bugbot_astar.geometry.pose import Velocity
from bugbot_astar.geometry.scan import Scan

BIG_ENDIAN, LITTLE_ENDIAN = b"\0\0\0\0", b"\0\1\0\0"
"""The four bytes that open a message. Each field is aligned to its own size, from after them."""
CUT_SHORT = "It is cut short."


def read_stamp(raw: bytes) -> int:
    """The stamp of any message that begins with a Header."""
    return _Reader(raw).stamp()


def read_stamped_pose(raw: bytes) -> tuple[int, str, tuple[float, ...]]:
    """A PoseStamped's stamp, frame and pose."""
    reader = _Reader(raw)
    return reader.stamp(), reader.text(), reader.numbers("d", 7)


def read_transforms(raw: bytes) -> Iterator[tuple[int, str, str, tuple[float, ...]]]:
    """Each stamp, parent, child and pose in a TFMessage."""
    reader = _Reader(raw)
    for _ in range(reader.count()):
        yield reader.stamp(), reader.text(), reader.text(), reader.numbers("d", 7)


def frames_key(raw: bytes) -> bytes:
    """A key that two TFMessages share only if they join the same frames, as most do in a row."""
    return raw[16:-56]  # between the first stamp and the last pose


def read_floats(raw: bytes) -> tuple[str, tuple[float, ...]]:
    """The labels of a Float32MultiArray, joined, and its data."""
    reader, labels = _Reader(raw), ""
    for _ in range(reader.count()):
        labels += reader.text()
        reader.numbers("I", 2)
    _, size = reader.numbers("I", 2)
    return labels, reader.numbers("f", size)


def read_scan(raw: bytes) -> tuple[int, str, Scan]:
    """A LaserScan's stamp, its frame, and its beams as the sensor gave them."""
    reader = _Reader(raw)
    stamp, frame = reader.stamp(), reader.text()
    first, _, step, beam_time, _, nearest, farthest = reader.numbers("f", 7)
    ranges = np.frombuffer(reader.block(4), f"{reader.order}f4")
    return stamp, frame, Scan(first, step, nearest, farthest, ranges, beam_time)


def write_floats(label: str, data: Sequence[float]) -> bytes:
    """A Float32MultiArray of one dimension."""
    size = len(data)
    rest = pack(f"<4I{size}f", size, size, 0, size, *data)  # size, stride, data_offset and data
    return LITTLE_ENDIAN + pack("<I", 1) + _text(label) + rest


def write_twist(velocity: Velocity, header: tuple[int, str] | None = None) -> bytes:
    """A Twist or, given a stamp and a frame, a TwistStamped."""
    start = LITTLE_ENDIAN + (_header(*header) if header else b"")
    return start + _doubles(len(start), (velocity.x, velocity.y, 0, 0, 0, velocity.yaw))


def write_transform(stamp: int, parent: str, child: str, pose: Sequence[float]) -> bytes:
    """A TFMessage of one transform."""
    start = LITTLE_ENDIAN + pack("<I", 1) + _header(stamp, parent) + _text(child)
    return start + _doubles(len(start), pose)


def write_pose(
    stamp: int, frame: str, pose: Iterable[float], covariance: Iterable[Sequence[float]]
) -> bytes:
    """A PoseWithCovarianceStamped, from the 3 x 3 covariance of x, y and yaw."""
    start = LITTLE_ENDIAN + _header(stamp, frame)
    x, y, yaw = ((first, second, 0, 0, 0, third) for first, second, third in covariance)
    return start + _doubles(len(start), (*pose, *x, *y, *[0] * 18, *yaw))


def write_path(stamp: int, frame: str, poses: Sequence[Sequence[float]], last_stamp: int) -> bytes:
    """A Path, whose last pose has a stamp of its own."""
    header = _header(stamp, frame)
    raw = bytearray(LITTLE_ENDIAN + header + pack("<I", len(poses)))
    for number, pose in enumerate(poses, 1):
        raw += header if number < len(poses) else _header(last_stamp, frame)
        raw += _doubles(len(raw), pose)
    return bytes(raw)


def _text(text: str) -> bytes:
    closed = text.encode() + b"\0"
    return pack("<I", len(closed)) + closed + bytes(-len(closed) % 4)


def _header(stamp: int, frame: str) -> bytes:
    return pack("<iI", *divmod(stamp, 10**9)) + _text(frame)


def _doubles(offset: int, numbers: Sequence[float]) -> bytes:
    return bytes((4 - offset) % 8) + pack(f"<{len(numbers)}d", *numbers)


class _Reader:
    """Gives a message's fields in their order."""

    def __init__(self, raw: bytes) -> None:
        if raw[:2] not in (BIG_ENDIAN[:2], LITTLE_ENDIAN[:2]):
            raise ValueError("It is not in plain CDR, as ROS 2's messages are.")
        self._raw, self.order, self._offset = raw, "<" if raw[1] else ">", 4

    def numbers(self, kind: str, count: int) -> tuple[Any, ...]:
        """So many of one of `struct`'s kinds: a double, or any that has four bytes."""
        size = 8 if kind == "d" else 4
        start = self._offset + (4 - self._offset) % size
        self._offset = start + size * count
        try:
            return unpack_from(f"{self.order}{count}{kind}", self._raw, start)
        except error:
            raise ValueError(CUT_SHORT) from None

    def count(self) -> int:
        return int(self.numbers("I", 1)[0])

    def block(self, item_size: int) -> bytes:
        """The bytes of a sequence."""
        size = item_size * self.count()
        start, self._offset = self._offset, self._offset + size
        if self._offset > len(self._raw):
            raise ValueError(CUT_SHORT)
        return self._raw[start : self._offset]

    def text(self) -> str:
        return self.block(1).rstrip(b"\0").decode()

    def stamp(self) -> int:
        sec, nanosec = self.numbers("i", 2)
        return int(sec * 10**9 + nanosec % 2**32)
