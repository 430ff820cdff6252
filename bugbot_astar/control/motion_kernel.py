"""The kinematic model of a base: a pose, and a velocity with limited acceleration."""

import cython

import bugbot_astar.native.types as c


@cython.final
@cython.cclass
class MotionState:
    """A pose (x, y, yaw) and a body velocity (forward, left, turn), in SI units.

    It changes only as `limits`, a `control.limits.Limits`, and their motion model allow.
    """

    def __init__(self, pose: c.Triple, velocity: c.Triple, limits: c.Anything) -> None:
        self.x, self.y, self.yaw = pose
        self.forward, self.left, self.turn = velocity
        self.acceleration, self.turn_acceleration = limits.acceleration, limits.turn_acceleration
        self.reverse_speed = limits.model.reverse_speed

    @cython.cfunc
    @cython.exceptval(-1)
    def accelerate(
        self, forward: c.Float, left: c.Float, turn: c.Float, seconds: c.Float
    ) -> c.Bool:
        """Come as near to a velocity as the limits allow in `seconds`."""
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
    def advance(self, seconds: c.Float) -> c.Bool:
        """Move at the present velocity."""
        cos: c.Float = c.cos(self.yaw + self.turn * seconds / 2)
        sin: c.Float = c.sin(self.yaw + self.turn * seconds / 2)
        self.x += (cos * self.forward - sin * self.left) * seconds
        self.y += (sin * self.forward + cos * self.left) * seconds
        self.yaw += self.turn * seconds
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
    return True
