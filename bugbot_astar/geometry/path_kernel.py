"""Places along a polyline, which is given as its `points` and the `stations` at which they lie."""

import cython

import bugbot_astar.native.types as c


def interpolate(points: c.Points, stations: c.Floats, wanted: c.Floats, found: c.Points) -> None:
    """Write the point at each `wanted` station. One beyond an end gives that end."""
    index: c.Int
    axis: c.Int
    for index in range(wanted.shape[0]):
        start: c.Int = _last_up_to(stations, wanted[index])
        end: c.Int = min(start + 1, stations.shape[0] - 1)
        length: c.Float = stations[end] - stations[start]
        share: c.Float = c.fmax(wanted[index] - stations[start], 0) / length if length else 0
        for axis in range(2):
            step: c.Float = points[end, axis] - points[start, axis]
            found[index, axis] = points[start, axis] + share * step


def nearest(
    points: c.Points,
    stations: c.Floats,
    x: c.Float,
    y: c.Float,
    first: c.Float,
    last: c.Float,
    slack: c.Float,
) -> c.Anything:
    """See `Polyline.nearest`."""
    steps: c.Int = stations.shape[0] - 1
    begin: c.Int = min(_last_up_to(stations, first), max(steps - 1, 0))
    least: c.Float = 1e300
    start: c.Int
    is_choosing: c.Int
    for is_choosing in range(2):  # The first pass only finds the least distance.
        for start in range(begin, max(steps, 1)):
            if start > begin and stations[start] >= last:
                break
            end: c.Int = min(start + 1, steps)
            length: c.Float = stations[end] - stations[start]
            way_x: c.Float = (points[end, 0] - points[start, 0]) / c.fmax(length, 1e-12)
            way_y: c.Float = (points[end, 1] - points[start, 1]) / c.fmax(length, 1e-12)
            dx: c.Float = x - points[start, 0]
            dy: c.Float = y - points[start, 1]
            along: c.Float = dx * way_x + dy * way_y
            along = c.fmin(c.fmax(along, first - stations[start]), last - stations[start])
            along = c.fmin(c.fmax(along, 0), length)
            dx, dy = dx - along * way_x, dy - along * way_y
            distance: c.Float = c.sqrt(dx * dx + dy * dy)
            if is_choosing and distance <= least + slack + 1e-15:
                return stations[start] + along, distance
            least = c.fmin(least, distance)
    raise ValueError("No point of a path is nearest to one that is not finite.")


@cython.cfunc
@cython.exceptval(-1)
def _last_up_to(stations: c.Floats, station: c.Float) -> c.Int:
    """The index of the last of the `stations` that is not beyond this one, or else 0."""
    low: c.Int = 0
    high: c.Int = stations.shape[0]
    while high - low > 1:
        middle: c.Int = (low + high) // 2
        low, high = (middle, high) if stations[middle] <= station else (low, middle)
    return low
