"""The loops of the footprint filter and the shadow filter. Lengths are metres."""

import math

import cython

import bugbot_astar.native.types as c
import bugbot_astar.perception.clearance_kernel as bodies

INFINITY = cython.declare(c.Float, math.inf)
HIDDEN = cython.declare(c.Float, math.nan)
OWN_PART_MEMORY = cython.declare(c.Float, 0.8)
"""Of a beam's record of hitting the robot, this share is kept from one scan to the next."""


def hide_own_parts(
    ranges: c.Floats,
    ends: c.Points,
    record: c.Floats,
    body: bodies.Clearance,
    x: c.Float,
    y: c.Float,
    first_bearing: c.Float,
    step: c.Float,
    least_range: c.Float,
    noise: c.Float,
) -> None:
    """Write NaN for the beams that end on the `body` or within `least_range`.

    They leave (x, y) in the body's frame, `step` radians apart. `record` has each one's share of
    the latest scans in which it ended on the body.
    """
    count: c.Int = ranges.shape[0]
    span: c.Float = c.fmax(body.outer_radius + c.sqrt(x * x + y * y) + noise, least_range)
    beam: c.Int
    side: c.Int
    for beam in range(count):
        record[beam] *= OWN_PART_MEMORY
        length: c.Float = ranges[beam]
        if not length < span:
            continue
        bearing: c.Float = first_bearing + beam * step
        gap: c.Float = body.gap_to(x + length * c.cos(bearing), y + length * c.sin(bearing))
        record[beam] += (gap <= 0) * (1 - OWN_PART_MEMORY)
        # Noise carries a part at the very edge of the body outside it now and then.
        if gap <= noise * (record[beam] > 0.1) or length < least_range:
            # A beam beside it that was lost on its way to such a part has not seen through it.
            for side in range(-1, 2):
                near: c.Int = (beam + side + count) % count
                if near == beam or ranges[near] == INFINITY:
                    ranges[near] = ends[near, 0] = ends[near, 1] = HIDDEN


def pick_echoes(
    ranges: c.Floats,
    is_round: c.Bool,
    reach: c.Float,
    noise: c.Float,
    slope: c.Float,
    drops_veils: c.Bool,
    beams: c.Longs,
    is_lone: c.Bytes,
) -> int:
    """Write the `beams` that echo within `reach`, and whether each `is_lone`. Gives their count.

    Neighbours are of one surface if they differ by no more than `noise`, and `slope` times their
    range. If the scan `is_round`, its two ends are neighbours.
    """
    last: c.Int = ranges.shape[0] - 1
    count: c.Int = 0
    beam: c.Int
    for beam in range(last + 1):
        length: c.Float = ranges[beam]
        if not length <= reach:
            continue
        before: c.Float = ranges[beam - 1] if beam else ranges[last] if is_round else INFINITY
        after: c.Float = ranges[beam + 1] if beam < last else ranges[0] if is_round else INFINITY
        alike: c.Float = noise + slope * length
        is_joined: c.Bool = c.fabs(before - length) <= alike or c.fabs(after - length) <= alike
        # A hidden neighbour is a part of the robot, which is nearer than anything.
        is_between: c.Bool = (before > length) != (after > length)
        if is_joined or not (drops_veils and is_between):
            beams[count], is_lone[count] = beam, not is_joined
            count += 1
    return count
