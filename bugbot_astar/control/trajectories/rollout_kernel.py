"""Trajectory rollout: simulates one candidate a few seconds ahead, and scores it."""

import cython
import numpy as np

import bugbot_astar.control.trajectories.motion_kernel as motions
import bugbot_astar.control.trajectories.pure_pursuit_kernel as pursuit
import bugbot_astar.native.types as c
import bugbot_astar.perception.clearance_kernel as bodies

STEP = cython.declare(c.Float, 0.1)
"""The simulation's time step, in seconds."""

# Every cost is in seconds of delay. These are paid for each second of the rollout:
STRAYING = cython.declare(c.Float, 0.25)
"""The cost of being `leeway` from the path."""
LEAVING = cython.declare(c.Float, 2.0)
"""The cost of being twice `on_path` from the path."""
CLOSENESS = cython.declare(c.Float, 1.5)
"""The cost of having no room at all beside an obstacle."""
CROWDING = cython.declare(c.Float, 0.5)
"""The cost of having no room at all beside a mover."""
WEAVING = cython.declare(c.Float, 0.15)
"""The cost of turning at the top rate."""

NOTICING_TIME = cython.declare(c.Float, 0.35)
"""Seconds in which a mover's change of course is sensed and tracked."""
STEP_SHORT = cython.declare(c.Float, 0.1)
"""Metres from the robot at which a person halts, at the least."""
GRAZE = cython.declare(c.Float, 0.8)
"""The share of the margin at which a rollout ends. The stopping check keeps the whole of it."""

MOVER_ROOM = cython.declare(c.Float, 0.45)
"""The metres that a person likes to be given."""
MOVER_DOUBT = cython.declare(c.Float, 0.05)
"""Metres a second by which that room grows, since the future is less sure."""


@cython.final
@cython.cclass
class Rollout:
    """Runs the steering law ahead for `horizon` seconds from `start`, among what is known.

    `limits` is a `control.limits.Limits`. It goes no faster than `speed_cap`. All in SI units.
    """

    def __init__(
        self,
        start: motions.MotionState,
        steering: pursuit.PurePursuit,
        obstacles: bodies.Clearance,
        movers: c.Points,
        limits: c.Anything,
        horizon: float,
        speed_cap: float,
    ) -> None:
        self.start, self.steering, self.obstacles, self.movers = start, steering, obstacles, movers
        self.motion = motions.MotionState((0, 0, 0), (0, 0, 0), limits)
        self.latency, self.creep, self.top_speed = limits.latency, limits.creep, limits.speed
        self.margin, self.margin_time = limits.margin, limits.margin_time
        self.mover_margin, self.comfort = limits.mover_margin, limits.comfort
        self.leeway, self.speed_cap = limits.leeway, speed_cap
        self.least_mover_margin, self.on_path = limits.least_mover_margin, limits.on_path
        self.mover_leeway = limits.leeway + MOVER_ROOM
        self.trail = np.empty((round(horizon / STEP), 3))
        self.waits = np.zeros(movers.shape[0])
        self.room = self.wary_speed = self.least_gap = self.free_run = self.mover_cost = 0.0
        self.obstacle, self.steps = -1, 0

    def cost(self, offset: c.Float, share: c.Float, passes: c.Bool) -> float:
        """Drive `offset` to the left of the path, at a `share` of the top speed.

        It may stray further if it `passes` a mover.

        `forward`, `left` and `turn` become the velocity that this asks for first, which `yields`
        if a mover holds it back, and `trail` the first `steps` poses. If it meets an `obstacle`,
        that is after `free_run` metres.
        """
        steering: pursuit.PurePursuit = self.steering
        motions.assign(self.motion, self.start)
        steering.offset, steering.share, steering.station = offset, share, 0.0
        self.obstacle, self.steps = -1, 0
        self.free_run = self.mover_cost = 0.0
        self.room = self.least_gap = self.comfort
        self.waits[:] = 0
        self._heed_movers(self.latency)
        self.yields = self.wary_speed < self.creep
        count: c.Int = self.trail.shape[0]
        paid: c.Float = 0
        discomfort: c.Float = 0
        lateness: c.Float = 0
        step: c.Int
        for step in range(count):
            if self.obstacle < 0:
                self._drive()
                if not step:
                    self.forward, self.left = steering.forward, steering.left
                    self.turn = steering.turn
                stray: c.Float = steering.stray / (self.mover_leeway if passes else self.leeway)
                discomfort = (
                    STRAYING * stray * c.fmin(stray, 1)
                    + LEAVING * c.fmax(steering.stray / self.on_path - 1, 0) * (not passes)
                    + CLOSENESS * c.fmax(1 - self.room / self.comfort, 0) ** 2
                    + WEAVING * (self.motion.turn / steering.top_turn) ** 2
                )
                lateness = (steering.length - steering.station) / self.top_speed
                if not steering.moves_sideways:
                    lateness += c.fabs(steering.error) / (2 * steering.top_turn)
            self.mover_cost += STEP * self._heed_movers((step + 1) * STEP + self.latency)
            paid += STEP * discomfort + lateness / count  # so that sooner is better
        return paid + lateness + self.mover_cost

    @cython.cfunc
    @cython.exceptval(-1)
    def _drive(self) -> c.Bool:
        """One step under the steering law. `room` is never more than the gap that is left."""
        motion: motions.MotionState = self.motion
        steering: pursuit.PurePursuit = self.steering
        limit: c.Float = c.fmin(self.speed_cap, self.wary_speed)
        if self.room < self.comfort:  # The stopping check will slow it like this in a narrow place.
            limit = c.fmin(
                limit, self.creep + c.fmax(self.room - self.margin, 0) / self.margin_time
            )
        steering.steer(motion, limit)
        motion.accelerate(steering.forward, steering.left, steering.turn, STEP)
        motion.advance(STEP)
        self.room -= (motion.speed() + c.fabs(motion.turn) * self.obstacles.outer_radius) * STEP
        if self.room <= self.comfort:
            self.room = self.obstacles.gap(motion.x, motion.y, motion.yaw, 2 * self.comfort)
        self.least_gap = c.fmin(self.least_gap, self.room)
        if self.room < GRAZE * self.margin:
            self.obstacle = self.obstacles.nearest
            motion.forward = motion.left = 0.0
            return False
        self.free_run += motion.speed() * STEP
        self.trail[self.steps, 0], self.trail[self.steps, 1] = motion.x, motion.y
        self.trail[self.steps, 2] = motion.yaw
        self.steps += 1
        return True

    @cython.cfunc
    @cython.exceptval(-1)
    def _heed_movers(self, time: c.Float) -> c.Float:
        """The cost a second of being so near the movers at `time`. It also sets `wary_speed`."""
        motion: motions.MotionState = self.motion
        cos: c.Float = c.cos(motion.yaw)
        sin: c.Float = c.sin(motion.yaw)
        speed: c.Float = motion.speed()
        room: c.Float = MOVER_ROOM + MOVER_DOUBT * time
        cost: c.Float = 0
        self.wary_speed = self.top_speed
        index: c.Int
        for index in range(self.movers.shape[0]):
            walked: c.Float = time - self.waits[index]
            dx: c.Float = self.movers[index, 0] + self.movers[index, 2] * walked - motion.x
            dy: c.Float = self.movers[index, 1] + self.movers[index, 3] * walked - motion.y
            ahead: c.Float = cos * dx + sin * dy
            aside: c.Float = cos * dy - sin * dx
            gap: c.Float = self.obstacles.gap_to(ahead, aside) - self.movers[index, 4]
            cost += c.fmax(1 - gap / room, 0) ** 2
            is_coming: c.Bool = dx * self.movers[index, 2] + dy * self.movers[index, 3] < 0
            if is_coming and gap < 1.5 * self.mover_margin:  # It cannot walk through the robot.
                self.waits[index] += STEP
            closing: c.Float = ahead * self.steering.gear
            if self.steering.moves_sideways and speed:
                closing = (ahead * motion.forward + aside * motion.left) / speed
            closing /= c.sqrt(dx * dx + dy * dy) + 1e-9
            if closing > 0 and gap < self.mover_margin:
                # So near, it only edges past on a line that takes it little nearer.
                loss: c.Float = c.sqrt(dx * dx + dy * dy) * (1 - c.sqrt(c.fmax(1 - closing**2, 0)))
                can_pass: c.Bool = gap - loss > self.least_mover_margin
                self.wary_speed = c.fmin(self.wary_speed, 2 * self.creep * can_pass)
            elif closing > 0:
                pace: c.Float = c.sqrt(self.movers[index, 2] ** 2 + self.movers[index, 3] ** 2)
                self.wary_speed = c.fmin(self.wary_speed, self._speed_near(gap, pace, closing))
        haste: c.Float = 0.5 + speed / self.top_speed
        return CROWDING * haste * cost

    @cython.cfunc
    @cython.exceptval(-1)
    def _speed_near(self, gap: c.Float, pace: c.Float, closing: c.Float) -> c.Float:
        """The speed that is safe even if a mover turns and comes up to the robot at its `pace`.

        People do not walk into a robot, but may halt a step short of it. `closing` is the share
        of the robot's speed that is towards the mover.
        """
        meeting: c.Float = (gap - self.mover_margin) / (pace + closing * self.motion.speed() + 1e-9)
        braking: c.Float = self.motion.acceleration
        late: c.Float = braking * (NOTICING_TIME - meeting)
        step: c.Float = STEP_SHORT / c.fmin(closing + 0.25, 1)
        return c.sqrt(c.fmax(late, 0) ** 2 + 2 * braking * step) - late
