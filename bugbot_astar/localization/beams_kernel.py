"""Picks evenly spaced beams from a scan."""

import bugbot_astar.native.types as c


def count_echoes(ranges: c.Floats, nearest: c.Float, farthest: c.Float) -> int:
    """How many of the ranges lie between two limits."""
    count: c.Int = 0
    beam: c.Int
    for beam in range(ranges.shape[0]):
        count += nearest < ranges[beam] < farthest
    return count


def pick_beams(
    ranges: c.Floats,
    ends: c.Points,
    nearest: c.Float,
    farthest: c.Float,
    stride: c.Int,
    x: c.Float,
    y: c.Float,
    yaw: c.Float,
    points: c.Points,
    echoing: c.Longs,
    silent: c.Longs,
) -> c.Anything:
    """Of one beam in each `stride`, list the `echoing` and the `silent`, and count each kind.

    `points` gets the echoes, in the frame that is at (x, y, yaw).
    """
    cos: c.Float = c.cos(yaw)
    sin: c.Float = c.sin(yaw)
    echoes: c.Int = 0
    silences: c.Int = 0
    beam: c.Int = 0
    while beam < ranges.shape[0]:
        if ranges[beam] >= farthest:
            silent[silences] = beam
            silences += 1
        elif ranges[beam] > nearest:
            points[echoes, 0] = cos * (ends[beam, 0] - x) + sin * (ends[beam, 1] - y)
            points[echoes, 1] = cos * (ends[beam, 1] - y) - sin * (ends[beam, 0] - x)
            echoing[echoes] = beam
            echoes += 1
        beam += stride
    return echoes, silences
