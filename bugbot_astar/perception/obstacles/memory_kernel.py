"""The inverse sensor model: how one scan changes the evidence for each remembered point."""

import math

import cython

import bugbot_astar.native.types as c
import bugbot_astar.perception.beams_kernel as sweeps
import bugbot_astar.perception.clearance_kernel as bodies
import bugbot_astar.perception.cloud_kernel as clouds

COLUMNS = X, Y, EVIDENCE, CONFIRMED, SEEN_AT, KIND, SENSOR, LOW, HIGH = range(9)
"""The columns of a row of the memory. The loops below use C copies of these."""
_X = cython.declare(c.Int, X)
_Y = cython.declare(c.Int, Y)
_EVIDENCE = cython.declare(c.Int, EVIDENCE)
_CONFIRMED = cython.declare(c.Int, CONFIRMED)
_SEEN_AT = cython.declare(c.Int, SEEN_AT)
_KIND = cython.declare(c.Int, KIND)
_SENSOR = cython.declare(c.Int, SENSOR)
_LOW = cython.declare(c.Int, LOW)
_HIGH = cython.declare(c.Int, HIGH)

TABLE_SIDE = 512
"""The side, in cells, of the hash table that finds a cell's point. It spans the sensing range."""
MAPPED, UNMAPPED, IN_THE_WAY, PRESUMED = range(4)
"""The kinds of point. One that is in the way fits the map, but has stopped the robot. One that is
presumed lies just behind an echo, where the same thing may go on."""

CONFIRMING_EVIDENCE = cython.declare(c.Float, 3)
"""The evidence at which a point counts as an obstacle."""
LONE_EVIDENCE = cython.declare(c.Float, 1)
"""The evidence from an echo that has no neighbour, which is too little to confirm it."""
UNKNOWN_HEIGHT = cython.declare(c.Float, math.nan)
MOST_EVIDENCE = cython.declare(c.Float, 5)
EVIDENCE_PER_SCAN = cython.declare(c.Float, 2)
FADING_TIME = cython.declare(c.Float, 2)
"""Seconds in which silence, or beams that only pass near by, erase the most evidence."""
CONFIRMATION_TIME = cython.declare(c.Float, 0.5)
"""Seconds within which a lone echo must be seen again."""
LEAST_SHADOW_SHARE = cython.declare(c.Float, 0.33)
"""If remembered things lie across less than this share of a run of silent beams, it is the wall
behind that does not echo, as glass does not."""


def explain_silence(
    rows: c.Points,
    beams: sweeps.Beams,
    walls: c.Floats,
    cell: c.Float,
    now: c.Float,
    ranges: c.Floats,
) -> int:
    """Find the remembered things that have stopped echoing, but still hide the walls behind them.

    `walls` has the range of the wall that each silent beam should have met, and 0 for any other
    beam. In `ranges`, a copy of the beams' own, each such beam is made to end at the thing, which
    counts as seen at `now`. It returns how many beams those are.
    """
    count: c.Int = ranges.shape[0]
    presumed: c.Float = PRESUMED
    index: c.Int
    beam: c.Int
    for index in range(rows.shape[0]):
        if (
            rows[index, _CONFIRMED]
            and rows[index, _KIND] != presumed
            and beams.aim(rows[index, _X], rows[index, _Y])
            and beams.clearing_range() < walls[beams.beam]
        ):
            half: c.Int = cython.cast(c.Int, cell / (beams.distance * beams.step) + 0.5)
            for beam in range(max(beams.beam - half, 0), min(beams.beam + half + 1, count)):
                if walls[beam]:
                    ranges[beam] = min(ranges[beam], beams.distance)
    explained: c.Int = 0
    covered: c.Int = 0
    first: c.Int = 0
    for beam in range(count + 1):
        if beam < count and walls[beam]:
            covered += ranges[beam] < walls[beam]
            continue
        if covered < LEAST_SHADOW_SHARE * (beam - first):
            for index in range(first, beam):
                ranges[index] = beams.ranges[index]
        else:
            explained += covered
        covered, first = 0, beam + 1
    for index in range(rows.shape[0] if explained else 0):
        if beams.aim(rows[index, _X], rows[index, _Y]):
            end: c.Float = ranges[beams.beam]
            if end < walls[beams.beam] and beams.distance < end + 2 * cell:
                rows[index, _SEEN_AT] = now
    return explained


def weaken(
    rows: c.Points,
    beams: sweeps.Beams,
    sensor: c.Int,
    shared: c.Int,
    cell: c.Float,
    reach: c.Float,
    seconds: c.Float,
    furthest: c.Points,
    height: c.Float,
) -> None:
    """Take evidence from the points that a scan, `seconds` after its sensor's last, saw past.

    Those are the points of that `sensor`, and the `shared` ones, within the `reach` at which it
    also marks: further off, a little drift would erase a wall and put none in its place. A scan
    that was made from a cloud has a range image, `furthest`, taken from `height` above the floor.
    """
    index: c.Int
    for index in range(rows.shape[0]):
        if rows[index, _SENSOR] != sensor and rows[index, _SENSOR] != shared:
            continue
        if not beams.aim(rows[index, _X], rows[index, _Y]):
            continue
        if beams.distance > reach or not beams.is_through():
            continue
        is_sure: c.Bool = beams.ranges[beams.beam] < beams.range_max
        if furthest.shape[0] and rows[index, _LOW] == rows[index, _LOW]:
            if not _sees_past(beams, furthest, height, rows[index, _LOW], rows[index, _HIGH]):
                continue
            is_sure = True
        miss: c.Float = c.fabs(beams.position - beams.beam) * beams.step * beams.distance
        if is_sure and miss < cell / 2:
            rows[index, _EVIDENCE] -= EVIDENCE_PER_SCAN
        else:
            rows[index, _EVIDENCE] -= MOST_EVIDENCE * seconds / FADING_TIME


@cython.cfunc
@cython.exceptval(-1)
def _sees_past(
    beams: sweeps.Beams, furthest: c.Points, height: c.Float, low: c.Float, high: c.Float
) -> c.Bool:
    """Whether a cloud has rays through the point that was last aimed at, between two heights."""
    count: c.Int = furthest.shape[1]
    beam: c.Int = beams.beam
    first: c.Int = clouds.elevation_of(low - height, beams.distance, count)
    last: c.Int = clouds.elevation_of(high - height, beams.distance, count)
    if not low and furthest[beam, first] > beams.distance:  # It sees the floor where the thing was.
        return True
    elevation: c.Int
    for elevation in range(max(first, 1), min(last + 1, count - 1)):
        # With rays on both sides, the place is not beyond the view's edge, nor too near to be seen.
        if furthest[beam, elevation - 1] and furthest[beam, elevation + 1] > beams.distance:
            return True
    return False


def gather(
    rows: c.Points,
    body: bodies.Clearance,
    x: c.Float,
    y: c.Float,
    yaw: c.Float,
    reach: c.Float,
    depth: c.Float,
    points: c.Points,
) -> c.Anything:
    """Copy the confirmed points within `reach` of (x, y) to `points`, the unmapped ones first.

    It returns how many are unmapped, and how many there are. A point that is over `depth` inside
    the body loses its evidence instead.
    """
    mapped: c.Float = MAPPED
    cos: c.Float = c.cos(yaw)
    sin: c.Float = c.sin(yaw)
    unmapped: c.Int = 0
    count: c.Int = 0
    index: c.Int
    for index in range(rows.shape[0]):
        dx: c.Float = rows[index, _X] - x
        dy: c.Float = rows[index, _Y] - y
        distance: c.Float = c.sqrt(dx * dx + dy * dy)
        if (
            distance < body.outer_radius
            and body.gap_to(cos * dx + sin * dy, cos * dy - sin * dx) < -depth
        ):
            rows[index, _EVIDENCE] = rows[index, _CONFIRMED] = 0
        if distance < reach and rows[index, _CONFIRMED]:
            slot: c.Int = count
            if rows[index, _KIND] != mapped:  # The first mapped point makes room for it.
                slot = unmapped
                points[count, 0], points[count, 1] = points[slot, 0], points[slot, 1]
                unmapped += 1
            points[slot, 0], points[slot, 1] = rows[index, _X], rows[index, _Y]
            count += 1
    return unmapped, count


def gather_unmapped(rows: c.Points, with_presumed: c.Bool, points: c.Points) -> int:
    """Copy the confirmed points that are not on the map to `points`, and count them."""
    mapped: c.Float = MAPPED
    presumed: c.Float = PRESUMED
    count: c.Int = 0
    index: c.Int
    for index in range(rows.shape[0]):
        kind: c.Float = rows[index, _KIND]
        if rows[index, _CONFIRMED] and kind != mapped and (with_presumed or kind != presumed):
            points[count, 0], points[count, 1] = rows[index, _X], rows[index, _Y]
            count += 1
    return count


def prune(rows: c.Points, now: c.Float) -> int:
    """Move the points that are still believed to the front, and count them."""
    kept: c.Int = 0
    index: c.Int
    column: c.Int
    for index in range(rows.shape[0]):
        is_doubted: c.Bool = (
            not rows[index, _CONFIRMED] and now - rows[index, _SEEN_AT] > CONFIRMATION_TIME
        )
        if rows[index, _EVIDENCE] > 0 and not is_doubted:
            if kept < index:
                for column in range(rows.shape[1]):
                    rows[kept, column] = rows[index, column]
            kept += 1
    return kept


def strengthen(
    rows: c.Points,
    count: c.Int,
    table: c.Ints,
    cell: c.Float,
    points: c.Points,
    heights: c.Points,
    which: c.Bytes,
    is_lone: c.Bytes,
    is_mapped: c.Bytes,
    is_presumed: c.Bool,
    sensor: c.Float,
    now: c.Float,
) -> int:
    """Merge some `points` into the first `count` rows, and return the new count.

    `heights` may be empty. The `table` is room in which to look up each cell's row.
    """
    side: c.Int = TABLE_SIDE
    mapped: c.Float = MAPPED
    unmapped: c.Float = UNMAPPED
    in_the_way: c.Float = IN_THE_WAY
    presumed: c.Float = PRESUMED
    index: c.Int
    for index in range(count):
        if rows[index, _SENSOR] == sensor:
            table[_slot(rows[index, _X] / cell, rows[index, _Y] / cell, side)] = index
    for index in range(points.shape[0]):
        if not which[index]:
            continue
        x: c.Float = points[index, 0]
        y: c.Float = points[index, 1]
        evidence: c.Float = LONE_EVIDENCE if is_lone[index] else CONFIRMING_EVIDENCE
        kind: c.Float = presumed if is_presumed else mapped if is_mapped[index] else unmapped
        slot: c.Int = _slot(x / cell, y / cell, side)
        row: c.Int = table[slot]
        if not (
            row < count
            and rows[row, _SENSOR] == sensor
            and c.floor(rows[row, _X] / cell) == c.floor(x / cell)
            and c.floor(rows[row, _Y] / cell) == c.floor(y / cell)
        ):
            row = table[slot] = count
            rows[row, _SENSOR], rows[row, _CONFIRMED] = sensor, 0
            count += 1
        elif is_presumed:
            continue
        else:
            x, y = (rows[row, _X] + x) / 2, (rows[row, _Y] + y) / 2
            evidence = rows[row, _EVIDENCE] + c.fmax(evidence, EVIDENCE_PER_SCAN)
            kind = in_the_way if rows[row, _KIND] == in_the_way else kind
        rows[row, _X], rows[row, _Y], rows[row, _KIND], rows[row, _SEEN_AT] = x, y, kind, now
        rows[row, _EVIDENCE] = c.fmin(evidence, MOST_EVIDENCE)
        rows[row, _LOW] = heights[index, 0] if heights.shape[0] else UNKNOWN_HEIGHT
        rows[row, _HIGH] = heights[index, 1] if heights.shape[0] else UNKNOWN_HEIGHT
        if evidence >= CONFIRMING_EVIDENCE:
            rows[row, _CONFIRMED] = 1
    return count


@cython.cfunc
@cython.exceptval(-1)
def _slot(across: c.Float, up: c.Float, side: c.Int) -> c.Int:
    """Where a place, in cells, lies in a table that wraps round."""
    row: c.Long = cython.cast(c.Long, c.floor(up)) & (side - 1)
    return row * side + (cython.cast(c.Long, c.floor(across)) & (side - 1))
