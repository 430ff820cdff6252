"""The steering law, a variant of pure pursuit (Coulter, 1992).

A differential base steers for a lookahead point on the path, or at an offset beside it. A
holonomic base closes its cross-track error sideways instead. A car takes the path's own curvature,
and adds rear-wheel position feedback (Samson, 1992). Speeds follow a profile that slows for bends,
for speed limits and for the end.
"""

import math

import cython
import numpy as np

import bugbot_astar.control.trajectories.motion_kernel as motions
import bugbot_astar.native.types as c

TAU = cython.declare(c.Float, math.tau)
X = cython.declare(c.Int, 0)
Y = cython.declare(c.Int, 1)
HEADING = cython.declare(c.Int, 2)
SPEED_LIMIT = cython.declare(c.Int, 3)
SWING_SHARE = cython.declare(c.Float, 0.25)
"""A diff base may swing wide by this share of the lookahead while it turns to its course."""
MERGING_SLOPE = cython.declare(c.Float, 0.5)
"""An offset shrinks by this much for each metre, so as to vanish at the end of the segment."""
STEEPEST_APPROACH = cython.declare(c.Float, 0.6)
"""A car comes back to its path at no more than this many radians."""
SPARE_LOCK = cython.declare(c.Float, 0.3)
"""The share of its lock that a car counts on for straightening out."""
SETTING_OFF_ERROR = cython.declare(c.Float, 0.02)
"""The radians by which a car may veer because it sets off before its wheels have come round."""


@cython.final
@cython.cclass
class PurePursuit:
    """`path` has rows of (x, y, heading, speed limit), `spacing` apart from the robot onwards.

    The segment ends `length` along, which may be past the last row. `gear` is -1 to reverse. A
    holonomic base stops when it is `yaw_slack` off the headings. A diff base does not heed them,
    and aims no nearer than `last_aim` at the end. All in SI units.
    """

    def __init__(
        self,
        path: c.Points,
        spacing: float,
        length: float,
        gear: float,
        yaw_slack: float,
        last_aim: float,
        limits: c.Anything,
    ) -> None:
        self.path, self.spacing, self.length = path, spacing, length
        self.gear, self.yaw_slack, self.last_aim = gear, yaw_slack, last_aim
        self.moves_sideways, self.least_aim = limits.model.moves_sideways, limits.least_aim
        self.top_speed, self.top_turn, self.gain = limits.speed, limits.turn_rate, limits.gain
        self.braking, self.turn_braking = limits.braking, limits.turn_braking
        self.turning_radius, self.steering_rate = limits.model.turning_radius, limits.steering.rate
        self.turn_acceleration, self.margin = limits.turn_acceleration, limits.margin
        self.period, self.crawl = limits.period, limits.creep / 4
        self.speeds = np.empty(path.shape[0])
        self.lookahead = self.offset = self.share = self.station = self.stray = self.error = 0.0
        self.forward = self.left = self.turn = self.chord_x = self.chord_y = 0.0

    def look_ahead(self, lookahead: c.Float) -> None:
        """Round corners over this distance, and plan the speeds that their bends then allow."""
        self.lookahead = lookahead
        last: c.Int = self.path.shape[0] - 1
        speed: c.Float = c.sqrt(2 * self.braking * c.fmax(self.length - last * self.spacing, 0))
        index: c.Int
        for index in range(last, -1, -1):
            station: c.Float = index * self.spacing
            if self.turning_radius:
                most: c.Float = c.fmin(self._car_speed_at(station), self.path[index, SPEED_LIMIT])
                self.path[index, SPEED_LIMIT] = most
            else:
                most = self._speed_for(self._corner_at(station) / 2)
            speed = min(speed, most, self.path[index, SPEED_LIMIT])
            self.speeds[index] = speed
            speed = c.sqrt(speed * speed + 2 * self.braking * self.spacing)

    @cython.cfunc
    @cython.exceptval(-1)
    def steer(self, motion: motions.MotionState, limit: c.Float) -> c.Bool:
        """Set `forward`, `left` and `turn` for a robot in this state, to go at most `limit`."""
        self._find(motion)
        left_to_go: c.Float = self.length - self.station
        ahead: c.Float = c.fmin(self.station + self.lookahead, self.length)
        self._chord(self.station, ahead)
        course: c.Float = c.atan2(self.chord_y, self.chord_x)
        cos: c.Float = c.cos(course)
        sin: c.Float = c.sin(course)
        most: c.Float = MERGING_SLOPE * (self.length - ahead)
        across: c.Float = cos * (self._column_at(Y, ahead) - motion.y)
        across -= sin * (self._column_at(X, ahead) - motion.x)
        across += c.fmin(c.fmax(self.offset, -most), most)

        index: c.Int = cython.cast(c.Int, self.station / self.spacing)
        speed: c.Float = min(limit, self.share * self.top_speed)
        planned: c.Float = self.speeds[min(index + 1, self.path.shape[0] - 1)]
        to_next: c.Float = c.fmax((index + 1) * self.spacing - self.station, 0)
        speed = min(speed, c.sqrt(planned * planned + 2 * self.braking * to_next))
        speed = min(speed, self._column_at(SPEED_LIMIT, self.station))
        if self.turning_radius:
            # A car stops at each change of gear, and to overrun one by a hair does no harm.
            return self._steer_car(motion, c.fmin(speed, 2 * self.gain * left_to_go))
        gain: c.Float = self.gain
        speed = c.fmin(speed, gain * left_to_go)
        if not self.moves_sideways:
            aim: c.Float = c.fmax(self.lookahead, self.least_aim)
            aim = c.fmin(aim, c.fmax(left_to_go, self.last_aim))
            facing: c.Float = motion.yaw + (TAU / 2 if self.gear < 0 else 0)
            self.error = _wrapped(course + c.atan2(across, aim) - facing)
            speed = c.fmin(speed, self._speed_for(c.fabs(self.error)))
            self.forward, self.left = self.gear * speed * c.fmax(c.cos(self.error), 0), 0
            # Gentle on a straight, so as not to chase noise, and firm in a turn.
            gain = c.fmin(c.fmax(0.6 * gain + c.fabs(self.error), 2 * speed / aim), 1.2 * gain)
        else:
            self.error = _wrapped(self._column_at(HEADING, self.station) - motion.yaw)
            speed *= c.fmin(c.fmax(2 - 2 * c.fabs(self.error) / self.yaw_slack, 0), 1)
            pull: c.Float = closing_rate(across, gain, self.braking, self.top_speed)
            excess: c.Float = c.sqrt(speed * speed + pull * pull) / c.fmax(limit, 1e-9)
            speed, pull = speed / c.fmax(excess, 1), pull / c.fmax(excess, 1)
            cos, sin = c.cos(course - motion.yaw), c.sin(course - motion.yaw)
            self.forward, self.left = cos * speed - sin * pull, sin * speed + cos * pull
        self.turn = closing_rate(self.error, gain, self.turn_braking, self.top_turn)
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _steer_car(self, motion: motions.MotionState, speed: c.Float) -> c.Bool:
        """The wheels take a while to turn, so they do it over a stretch about each arc's end."""
        lock: c.Float = 1 / self.turning_radius
        pace: c.Float = c.fabs(motion.forward)
        # The stretch is for the speed at which it will take a bend that is near.
        span: c.Float = pace * lock * c.fmax(1 / self.steering_rate, pace / self.turn_acceleration)
        slow: c.Float = pace
        index: c.Int
        for index in range(self.path.shape[0]):
            if -span / 2 < index * self.spacing - self.station < span:
                slow = c.fmin(slow, self.path[index, SPEED_LIMIT])
        stretch: c.Float = (
            slow * lock * c.fmax(1 / self.steering_rate, slow / self.turn_acceleration)
        )
        lead: c.Float = pace * (motion.steering_lag + self.period / 2)
        middle: c.Float = self.station + lead
        coming: c.Float = self.gear * self._bend(middle + 0.75 * stretch, middle + stretch)
        half: c.Float = stretch * c.fmax(c.fabs(coming - motion.curvature) / lock, 1) / 2
        bend: c.Float = self._bend(middle - half, middle + half)
        # That rounds the path, so the errors are measured from the path's mean over the same span.
        half = min(0.58 * half, self.station, self.length - self.station)
        yaw: c.Float = self._mean_about(HEADING, half)
        # An offset must be steered off again by the end, in two arcs.
        most: c.Float = SPARE_LOCK * lock * (self.length - self.station) ** 2 / 4
        across: c.Float = self.gear * c.fmin(c.fmax(self.offset, -most), most)
        across += c.cos(yaw) * (self._mean_about(Y, half) - motion.y)
        across -= c.sin(yaw) * (self._mean_about(X, half) - motion.x)
        reach: c.Float = c.fmax(self.lookahead, span + 2 * lead)
        approach: c.Float = closing_rate(across, 0.6 / reach, SPARE_LOCK * lock, STEEPEST_APPROACH)
        self.error = _wrapped(yaw + self.gear * approach - motion.yaw)
        curvature: c.Float = self.gear * (bend + 1.7 * self.error / reach)  # nearly critical
        curvature = c.fmin(c.fmax(curvature, -lock), lock)
        # Its wheels turn only as it rolls. Speeding up meanwhile, it veers by a × error × t² / 6.
        error: c.Float = c.fabs(curvature - motion.curvature) - pace * lock / self.top_speed
        seconds: c.Float = error / self.steering_rate + motion.steering_lag
        if self.braking * error * seconds * seconds / 6 > SETTING_OFF_ERROR:
            speed = c.fmin(speed, c.fmax(self.gear * motion.forward, self.crawl))
        self.forward = self.gear * c.fmin(speed, self.top_turn / (c.fabs(curvature) + 1e-9))
        self.left, self.turn = 0, self.forward * curvature
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _car_speed_at(self, station: c.Float) -> c.Float:
        """The speed at which a car steers from one arc to the next within half its margin."""
        near: c.Float = self.turning_radius / 5
        change: c.Float = self._change_of_bend(station, near, near)
        # Two changes with a short straight between them are nearly as hard as one.
        change = c.fmax(change, 0.85 * self._change_of_bend(station, 2 * near, near))
        # Steering evenly over a length L leaves it beside the path by change × L² / 24.
        slope: c.Float = change * c.sqrt(change / (24 * self.margin / 2)) + 1e-9
        speed: c.Float = c.fmin(self.steering_rate / slope, c.sqrt(self.turn_acceleration / slope))
        return c.fmin(speed, self.top_turn / (c.fabs(self._bend(station, station + near)) + 1e-9))

    @cython.cfunc
    @cython.exceptval(-1)
    def _change_of_bend(self, station: c.Float, gap: c.Float, length: c.Float) -> c.Float:
        """The change in 1/m between the stretches of `length` that lie `gap` either side."""
        before: c.Float = self._bend(station - gap - length, station - gap)
        return c.fabs(self._bend(station + gap, station + gap + length) - before)

    @cython.cfunc
    @cython.exceptval(-1)
    def _mean_about(self, column: c.Int, distance: c.Float) -> c.Float:
        behind: c.Float = self._column_at(column, self.station - distance)
        return (behind + self._column_at(column, self.station + distance)) / 2

    @cython.cfunc
    @cython.exceptval(-1)
    def _bend(self, first: c.Float, last: c.Float) -> c.Float:
        """The radians that the heading turns in a metre between two stations, on average."""
        end: c.Float = (self.path.shape[0] - 1) * self.spacing
        first = c.fmin(c.fmax(first, 0), end - self.spacing)
        last = c.fmin(c.fmax(last, first + self.spacing), end)
        return (self._column_at(HEADING, last) - self._column_at(HEADING, first)) / (last - first)

    @cython.cfunc
    @cython.exceptval(-1)
    def _find(self, motion: motions.MotionState) -> c.Bool:
        """Move `station` on to where the robot is, and set `stray` to its distance from there."""
        first: c.Int = cython.cast(c.Int, self.station / self.spacing)
        span: c.Int = cython.cast(c.Int, (self.lookahead + self.top_speed / 4) / self.spacing) + 2
        least: c.Float = 1e300
        nearest: c.Int = 0
        index: c.Int
        for index in range(
            min(first, self.path.shape[0] - 2), min(first + span, self.path.shape[0])
        ):
            dx: c.Float = motion.x - self.path[index, X]
            dy: c.Float = motion.y - self.path[index, Y]
            if dx * dx + dy * dy < least:
                least, nearest = dx * dx + dy * dy, index
        index = min(nearest, self.path.shape[0] - 2)
        along: c.Float = (motion.x - self.path[nearest, X]) * (
            self.path[index + 1, X] - self.path[index, X]
        ) + (motion.y - self.path[nearest, Y]) * (self.path[index + 1, Y] - self.path[index, Y])
        along = c.fmin(c.fmax(along / self.spacing, -self.spacing / 2), self.spacing / 2)
        self.station = c.fmin(c.fmax(nearest * self.spacing + along, self.station), self.length)
        self.stray = c.sqrt(c.fmax(least - along * along, 0))
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _column_at(self, column: c.Int, station: c.Float) -> c.Float:
        place: c.Float = c.fmin(c.fmax(station / self.spacing, 0), self.path.shape[0] - 1)
        index: c.Int = min(cython.cast(c.Int, place), self.path.shape[0] - 2)
        before: c.Float = self.path[index, column]
        after: c.Float = self.path[index + 1, column]
        return before + (place - index) * (after - before)

    @cython.cfunc
    @cython.exceptval(-1)
    def _chord(self, first: c.Float, last: c.Float) -> c.Bool:
        """Set `chord_x` and `chord_y` to the chord between two stations, a step long or more."""
        first = c.fmin(c.fmax(first, 0), (self.path.shape[0] - 2) * self.spacing)
        last = c.fmax(last, first + self.spacing)
        self.chord_x = self._column_at(X, last) - self._column_at(X, first)
        self.chord_y = self._column_at(Y, last) - self._column_at(Y, first)
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _corner_at(self, station: c.Float) -> c.Float:
        """The radians between the chords that lead to a station and from it, a lookahead long."""
        self._chord(station - self.lookahead, station)
        x: c.Float = self.chord_x
        y: c.Float = self.chord_y
        self._chord(station, station + self.lookahead)
        across: c.Float = c.fabs(x * self.chord_y - y * self.chord_x)
        along: c.Float = x * self.chord_x + y * self.chord_y
        return c.atan2(across, along) if across > 1e-12 * along else 0

    @cython.cfunc
    @cython.exceptval(-1)
    def _speed_for(self, error: c.Float) -> c.Float:
        """The speed at which turning through `error` radians swings no wider than is allowed."""
        swing: c.Float = SWING_SHARE * self.lookahead
        if self.moves_sideways:
            return c.sqrt(self.braking * swing) / (error + 1e-9)
        seconds: c.Float = 1 / self.gain + error / (2 * self.top_turn)
        return swing / (error * seconds + 1e-9)


@cython.ccall
@cython.exceptval(-1)
def closing_rate(error: c.Float, gain: c.Float, braking: c.Float, top: c.Float) -> c.Float:
    """The speed, or rate of turn, that closes an `error` quickly and without overshooting."""
    most: c.Float = c.fmin(c.sqrt(2 * braking * c.fabs(error)), top)
    return c.fmin(c.fmax(gain * error, -most), most)


@cython.cfunc
@cython.exceptval(-1)
def _wrapped(angle: c.Float) -> c.Float:
    return angle - TAU * c.floor(angle / TAU + 0.5)
