"""The inverse sensor model: how one scan changes the evidence for each remembered point."""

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
CONFIRMING_EVIDENCE = 3.0
"""The evidence at which a point counts as an obstacle."""
MAPPED, UNMAPPED, IN_THE_WAY, PRESUMED = range(4)
"""The kinds of point. One that is in the way fits the map, but has stopped the robot. One that is
presumed lies just behind an echo, where the same thing may go on."""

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


def strengthen(rows: c.Points, count: c.Int, echoes: c.Int, table: c.Ints, cell: c.Float) -> int:
    """Merge the `echoes` rows that follow the first `count` into those. Gives the new count."""
    side: c.Int = TABLE_SIDE
    enough: c.Float = CONFIRMING_EVIDENCE
    in_the_way: c.Float = IN_THE_WAY
    presumed: c.Float = PRESUMED
    sensor: c.Float = rows[count, _SENSOR]
    first_echo: c.Int = count
    index: c.Int
    column: c.Int
    for index in range(first_echo + echoes):
        if rows[index, _SENSOR] != sensor:
            continue
        across: c.Float = c.floor(rows[index, _X] / cell)
        up: c.Float = c.floor(rows[index, _Y] / cell)
        slot: c.Int = (cython.cast(c.Long, up) & (side - 1)) * side
        slot += cython.cast(c.Long, across) & (side - 1)
        if index < first_echo:
            table[slot] = index
            continue
        known: c.Int = table[slot]
        if (
            known < count
            and rows[known, _SENSOR] == sensor
            and c.floor(rows[known, _X] / cell) == across
            and c.floor(rows[known, _Y] / cell) == up
        ):
            if rows[index, _KIND] == presumed:
                continue
            rows[known, _X] = (rows[known, _X] + rows[index, _X]) / 2
            rows[known, _Y] = (rows[known, _Y] + rows[index, _Y]) / 2
            gained: c.Float = c.fmax(EVIDENCE_PER_SCAN, rows[index, _EVIDENCE])
            rows[known, _EVIDENCE] = c.fmin(rows[known, _EVIDENCE] + gained, MOST_EVIDENCE)
            rows[known, _SEEN_AT] = rows[index, _SEEN_AT]
            rows[known, _LOW], rows[known, _HIGH] = rows[index, _LOW], rows[index, _HIGH]
            if rows[known, _KIND] != in_the_way:
                rows[known, _KIND] = rows[index, _KIND]
        else:
            known = table[slot] = count
            for column in range(rows.shape[1]):
                rows[known, column] = rows[index, column]
            count += 1
        if rows[known, _EVIDENCE] >= enough:
            rows[known, _CONFIRMED] = 1
    return count
