"""The inverse sensor model: how one scan changes the evidence for each remembered point."""

import cython

import bugbot_astar.native.types as c
import bugbot_astar.perception.beams_kernel as sweeps

COLUMNS = X, Y, EVIDENCE, CONFIRMED, SEEN_AT, KIND, SENSOR = range(7)
"""The columns of a row of the memory. The loops below use C copies of these."""
_X = cython.declare(c.Int, X)
_Y = cython.declare(c.Int, Y)
_EVIDENCE = cython.declare(c.Int, EVIDENCE)
_CONFIRMED = cython.declare(c.Int, CONFIRMED)
_SEEN_AT = cython.declare(c.Int, SEEN_AT)
_KIND = cython.declare(c.Int, KIND)
_SENSOR = cython.declare(c.Int, SENSOR)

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


def weaken(
    rows: c.Points, beams: sweeps.Beams, sensor: c.Int, cell: c.Float, seconds: c.Float
) -> None:
    """Take evidence from this sensor's points that a scan, `seconds` after its last, saw past."""
    index: c.Int
    for index in range(rows.shape[0]):
        if rows[index, _SENSOR] != sensor:
            continue
        if beams.aim(rows[index, _X], rows[index, _Y]) and beams.is_through():
            miss: c.Float = c.fabs(beams.position - beams.beam) * beams.step * beams.distance
            is_sure: c.Bool = miss < cell / 2 and beams.ranges[beams.beam] < beams.range_max
            rows[index, _EVIDENCE] -= (
                EVIDENCE_PER_SCAN if is_sure else MOST_EVIDENCE * seconds / FADING_TIME
            )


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
