"""The kinematic model of a base: a pose, and a velocity with limited acceleration."""

import cython

import bugbot_astar.native.types as c


@cython.final
@cython.cclass
class MotionState:
    """A pose (x, y, yaw) and a body velocity (forward, left, turn), in SI units.

    It changes only as `limits`, a `control.limits.Limits`, and their motion model allow. A car's
    `turn` is what it asks for, and its path has the `curvature` that its wheels have come to.
    """

    def __init__(self, pose: c.Triple, velocity: c.Triple, limits: c.Anything) -> None:
        self.x, self.y, self.yaw = pose
        self.forward, self.left, self.turn = velocity
        self.acceleration, self.turn_acceleration = limits.acceleration, limits.turn_acceleration
        self.reverse_speed = limits.model.reverse_speed
        self.turning_radius = limits.model.turning_radius
        self.curvature, self.steering_rate, self.steering_lag = limits.steering

    @cython.cfunc
    @cython.exceptval(-1)
    def accelerate(
        self, forward: c.Float, left: c.Float, turn: c.Float, seconds: c.Float
    ) -> c.Bool:
        """Come as near to a velocity as the limits allow in `seconds`."""
        if self.turning_radius:
            return self._accelerate_car(forward, turn, seconds)
        if forward < -self.reverse_speed:
            forward, left = -self.reverse_speed, left * self.reverse_speed / -forward
        forward -= self.forward
        left -= self.left
        change: c.Float = c.sqrt(forward * forward + left * left)
        most: c.Float = self.acceleration * seconds
        share: c.Float = most / change if change > most else 1
        self.forward += share * forward
        self.left += share * left
        most = self.turn_acceleration * seconds
        self.turn += c.fmin(c.fmax(turn - self.turn, -most), most)
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _accelerate_car(self, forward: c.Float, turn: c.Float, seconds: c.Float) -> c.Bool:
        """A car that is stopping, or changing gear, keeps to its arc."""
        arc: c.Float = self.turn / self.forward if self.forward else self.curvature
        most: c.Float = self.acceleration * seconds
        change: c.Float = c.fmax(forward, -self.reverse_speed) - self.forward
        self.forward += c.fmin(c.fmax(change, -most), most)
        kept: c.Float = arc * self.forward
        turn = turn * self.forward / forward if forward * self.forward > 0 else kept
        most = self.turn_acceleration * seconds
        turn = c.fmin(c.fmax(turn, c.fmin(self.turn - most, kept)), c.fmax(self.turn + most, kept))
        most = c.fabs(self.forward) / self.turning_radius
        self.turn = c.fmin(c.fmax(turn, -most), most)
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def advance(self, seconds: c.Float) -> c.Bool:
        """Move at the present velocity."""
        turn: c.Float = self.turn
        if self.turning_radius and self.forward and seconds:
            change: c.Float = turn / self.forward - self.curvature
            change *= c.fmin(seconds / (self.steering_lag + seconds / 2), 1)
            most: c.Float = self.steering_rate * seconds
            change = c.fmin(c.fmax(change, -most), most)
            turn = self.forward * (self.curvature + change / 2)
            self.curvature += change
        cos: c.Float = c.cos(self.yaw + turn * seconds / 2)
        sin: c.Float = c.sin(self.yaw + turn * seconds / 2)
        self.x += (cos * self.forward - sin * self.left) * seconds
        self.y += (sin * self.forward + cos * self.left) * seconds
        self.yaw += turn * seconds
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def speed(self) -> c.Float:
        """The speed of the body's centre, in m/s."""
        return c.sqrt(self.forward * self.forward + self.left * self.left)


@cython.cfunc
@cython.exceptval(-1)
def assign(one: MotionState, other: MotionState) -> c.Bool:
    """Make `one` the same as `other`."""
    one.x, one.y, one.yaw = other.x, other.y, other.yaw
    one.forward, one.left, one.turn = other.forward, other.left, other.turn
    one.acceleration, one.turn_acceleration = other.acceleration, other.turn_acceleration
    one.curvature, one.steering_rate = other.curvature, other.steering_rate
    return True
