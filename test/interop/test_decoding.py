"""Point clouds in every layout that PointCloud2 allows, packed by `struct` as the oracle."""

import struct
from types import SimpleNamespace as Message

import numpy as np
import pytest

from bugbot_astar.interop.decoding import decode_cloud

POINTS = np.arange(18.0).reshape(2, 3, 3)


def cloud_of(layout, offsets, padding=0):
    rows = [b"".join(struct.pack(layout, *point) for point in row) for row in POINTS]
    datatype = 8 if "d" in layout else 7
    return Message(
        fields=[
            Message(name=name, offset=offset, datatype=datatype)
            for name, offset in zip("xyz", offsets, strict=True)
        ],
        is_bigendian=layout[0] == ">",
        height=2,
        width=3,
        point_step=struct.calcsize(layout),
        row_step=len(rows[0]) + padding,
        data=b"".join(row + bytes(padding) for row in rows),
    )


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize(
    ("layout", "offsets"),
    [("<fff4x", (0, 4, 8)), (">fff", (0, 4, 8)), ("<2xf4xff", (2, 10, 14)), ("<ddd", (0, 8, 16))],
)
def test_a_cloud_is_read_whatever_its_layout(layout, offsets, padding):
    assert np.array_equal(decode_cloud(cloud_of(layout, offsets, padding)), POINTS.reshape(-1, 3))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"fields": []}, "x, y and z"), ({"height": 3}, "3 x 3"), ({"point_step": 99}, "do not fit")],
)
def test_a_cloud_that_contradicts_itself_is_refused(change, words):
    cloud = cloud_of("<fff", (0, 4, 8))
    vars(cloud).update(change)
    with pytest.raises(ValueError, match=words):
        decode_cloud(cloud)
