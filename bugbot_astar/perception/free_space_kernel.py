"""A rolling grid of the ground that the robot has lately seen to be free, or has stood on."""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.perception.beams_kernel as sweeps
import bugbot_astar.perception.clearance_kernel as bodies

GRID_SIDE = cython.declare(c.Long, 256)
"""The grid's side in cells. It wraps round, so it never scrolls and never grows."""
FRESH_SHARE = cython.declare(c.Float, 0.25)
"""A cell that has used less than this share of its lifetime is not looked at again."""
HALF_TURN = cython.declare(c.Float, 3.14)
"""But it is by a sensor that sees less than this, since a robot aims that by the cells' ages."""


@cython.final
@cython.cclass
class FreeSpaceGrid:
    """Records when each `cell` of the odometry's frame was last seen free, in metres and seconds.

    Beams that are more than `widest_gap` apart could miss something between them.
    """

    def __init__(self, cell: float, lifetime: float, widest_gap: float) -> None:
        self.cell, self.lifetime, self.widest_gap = cell, lifetime, widest_gap
        self.now = 0.0
        self.times = np.full(GRID_SIDE * GRID_SIDE, -np.inf)
        self.keys = np.zeros(GRID_SIDE * GRID_SIDE, np.int64)

    def look(self, beams: sweeps.Beams, nearest: c.Float, reach: c.Float) -> None:
        """Mark the ground that a scan saw to be free, from `nearest` to `reach` metres away."""
        reach = c.fmin(reach, self.cell * (GRID_SIDE // 2 - 1))
        reach = c.fmin(reach, self.widest_gap / beams.step)
        first_edge: c.Float = beams.first_bearing - beams.step / 2
        view: c.Float = beams.ranges.shape[0] * beams.step
        is_narrow: c.Bool = view < HALF_TURN
        fresh: c.Float = 0 if is_narrow else FRESH_SHARE * self.lifetime
        # How far each edge of the view goes along a row, for each metre across the rows.
        first_rise: c.Float = c.sin(first_edge) + 1e-12
        last_rise: c.Float = c.sin(first_edge + view) + 1e-12
        first_run: c.Float = c.cos(first_edge) / first_rise
        last_run: c.Float = c.cos(first_edge + view) / last_rise
        row: c.Long
        column: c.Long
        edge: c.Int
        for row in range(self._index(beams.y - reach), self._index(beams.y + reach) + 1):
            dy: c.Float = (row + 0.5) * self.cell - beams.y
            high: c.Float = c.sqrt(c.fmax(reach * reach - dy * dy, 0))
            low: c.Float = -high
            for edge in range(2 * is_narrow):  # Each edge of the view cuts off one end of the row.
                cut: c.Float = dy * (last_run if edge else first_run)
                if last_rise <= 0 if edge else first_rise > 0:
                    high = c.fmin(high, c.fmax(cut, -reach))
                else:
                    low = c.fmax(low, c.fmin(cut, reach))
            for column in range(self._index(beams.x + low), self._index(beams.x + high) + 1):
                if (
                    self._age(column, row) > fresh
                    and beams.aim((column + 0.5) * self.cell, beams.y + dy)
                    and nearest <= beams.distance < beams.wedge_ranges[beams.wedge]
                    and beams.distance * beams.wedge_angles[beams.wedge] <= self.widest_gap
                ):
                    self._mark(column, row)

    def stand(self, body: bodies.Clearance, x: c.Float, y: c.Float, yaw: c.Float) -> None:
        """Take the ground under the body at this pose as free."""
        self._cover(body, x, y, yaw, True)

    def age_at(self, x: c.Float, y: c.Float) -> float:
        """The seconds since the ground at a point was last seen."""
        return self._age(self._index(x), self._index(y))

    def are_seen(self, points: c.Points) -> c.Bytes:
        """Whether each of (n, 2) points is on seen ground."""
        seen: c.Bytes = np.empty(points.shape[0], np.uint8)
        index: c.Int
        for index in range(points.shape[0]):
            age: c.Float = self._age(self._index(points[index, 0]), self._index(points[index, 1]))
            seen[index] = age <= self.lifetime
        return seen

    @cython.cfunc
    @cython.exceptval(-1)
    def is_seen_under(self, body: bodies.Clearance, x: c.Float, y: c.Float, yaw: c.Float) -> c.Bool:
        """Whether the body at this pose is wholly on seen ground."""
        return not self._cover(body, x, y, yaw, False)

    @cython.cfunc
    @cython.exceptval(-1)
    def _cover(
        self, body: bodies.Clearance, x: c.Float, y: c.Float, yaw: c.Float, mark: c.Bool
    ) -> c.Bool:
        """Whether the body covers the centre of an unseen cell; or else `mark` all it covers."""
        cos: c.Float = c.cos(yaw)
        sin: c.Float = c.sin(yaw)
        around: c.Float = body.outer_radius
        fresh: c.Float = self.lifetime * (FRESH_SHARE if mark else 1)
        row: c.Long
        column: c.Long
        for row in range(self._index(y - around), self._index(y + around) + 1):
            dy: c.Float = (row + 0.5) * self.cell - y
            for column in range(self._index(x - around), self._index(x + around) + 1):
                dx: c.Float = (column + 0.5) * self.cell - x
                if self._age(column, row) <= fresh:
                    continue
                if body.gap_to(cos * dx + sin * dy, cos * dy - sin * dx) < 0:
                    if not mark:
                        return True
                    self._mark(column, row)
        return False

    @cython.cfunc
    @cython.exceptval(-1)
    def _age(self, column: c.Long, row: c.Long) -> c.Float:
        slot: c.Long = (row & (GRID_SIDE - 1)) * GRID_SIDE + (column & (GRID_SIDE - 1))
        return self.now - self.times[slot] if self.keys[slot] == (row << 32) + column else 1e300

    @cython.cfunc
    @cython.exceptval(-1)
    def _mark(self, column: c.Long, row: c.Long) -> c.Bool:
        slot: c.Long = (row & (GRID_SIDE - 1)) * GRID_SIDE + (column & (GRID_SIDE - 1))
        self.keys[slot], self.times[slot] = (row << 32) + column, self.now
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _index(self, metres: c.Float) -> c.Long:
        return cython.cast(c.Long, c.floor(metres / self.cell))
