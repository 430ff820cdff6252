"""The stopping check: no command leaves unless the robot could still brake clear after it.

This is the admissible-velocity test of the Dynamic Window Approach (Fox, Burgard and Thrun, 1997),
for the whole body, with latency, movers and unseen ground.
"""

import cython

import bugbot_astar.control.trajectories.motion_kernel as motions
import bugbot_astar.native.types as c
import bugbot_astar.perception.clearance_kernel as bodies

NOTHING, MOVER, UNSEEN_GROUND = -1, -2, -3
"""The block reasons that are not the index of an obstacle."""
REACTION = cython.declare(c.Float, 0.08)
"""Seconds added to each command, for a latency that is longer than it was thought to be."""
FEWEST_STEPS = cython.declare(c.Float, 8)
MOST_STEPS = cython.declare(c.Float, 400)
HALVINGS = 5
QUICK_TURN_BRAKING = cython.declare(c.Float, 2.5)


@cython.final
@cython.cclass
class StoppingCheck:
    """Checks a robot that will be at `start` once the commands already sent have acted.

    `ground` is None when all of it counts as seen. `limits` is a `control.limits.Limits`. On ground
    that is not seen, no part of the body goes faster than `blind_speed`, in m/s.
    """

    def __init__(
        self,
        start: motions.MotionState,
        obstacles: bodies.Clearance,
        movers: c.Points,
        limits: c.Anything,
        blind_speed: float,
        ground: c.Anything = None,
    ) -> None:
        self.start, self.obstacles, self.movers, self.ground = start, obstacles, movers, ground
        self.motion = motions.MotionState((0, 0, 0), (0, 0, 0), limits)
        self.period, self.latency = limits.period, limits.latency
        self.margin, self.margin_time = limits.margin, limits.margin_time
        self.mover_margin, self.creep = limits.least_mover_margin, limits.creep
        self.blind_speed = blind_speed
        # A disc that turns sweeps nothing.
        self.swing = obstacles.outer_radius if obstacles.corners.shape[0] else 0
        self.block_reason = NOTHING

    def limit(self, forward: c.Float, left: c.Float, turn: c.Float, seconds: c.Float) -> c.Triple:
        """The safe command nearest to a wanted velocity that `seconds` of acceleration reach.

        `block_reason` then says what held it back.
        """
        motion: motions.MotionState = self.motion
        motions.assign(motion, self.start)
        motion.accelerate(forward, left, turn, seconds)
        wanted = motion.forward, motion.left, motion.turn
        self.block_reason = NOTHING
        if self._spare_room(*wanted) >= 0:
            return wanted
        block_reason: c.Int = self.block_reason
        command = self._give_way(wanted, seconds)
        self.block_reason = block_reason
        return command

    def _give_way(self, wanted: c.Triple, seconds: c.Float) -> c.Triple:
        """Slow down and keep steering; failing that, steer less; failing that, brake outright."""
        motion: motions.MotionState = self.motion
        motions.assign(motion, self.start)
        motion.accelerate(0, 0, 0, seconds)
        braking = motion.forward, motion.left, motion.turn
        if motion.turning_radius:
            return self._slow_car(wanted, braking)
        steering = braking[0], braking[1], wanted[2]
        straight = wanted[0], wanted[1], braking[2]
        room_steering: c.Float = self._spare_room(*steering)
        if room_steering >= 0:
            return self._between(steering, wanted)
        room_braking: c.Float = self._spare_room(*braking)
        if room_braking < 0:  # It is too late to keep the margin, so keep as much as can be kept.
            return 0.0, 0.0, wanted[2] if room_steering > room_braking else 0.0
        if self._spare_room(*straight) < 0:
            straight = self._between(braking, straight)
        return self._between(straight, (straight[0], straight[1], wanted[2]))

    def _slow_car(self, wanted: c.Triple, braking: c.Triple) -> c.Triple:
        """`_give_way` for a car, whose turn must slow with its travel."""
        steering = braking[0], 0.0, braking[0] * wanted[2] / (wanted[0] or 1.0)
        for safe in (steering, braking):
            if self._spare_room(*safe) >= 0:
                return self._between(safe, wanted)
        return 0.0, 0.0, 0.0

    def _between(self, safe: c.Triple, unsafe: c.Triple) -> c.Triple:
        """The last safe command on the way from one to the other."""
        for _ in range(HALVINGS):
            middle = (safe[0] + unsafe[0]) / 2, (safe[1] + unsafe[1]) / 2, (safe[2] + unsafe[2]) / 2
            if self._spare_room(*middle) >= 0:
                safe = middle
            else:
                unsafe = middle
        return safe

    def _spare_room(self, forward: c.Float, left: c.Float, turn: c.Float) -> float:
        """The metres left beyond the margin, at worst, if a command is held and then braked from.

        Not every base is as slow to stop turning, or to steer, as it may be, so both must be safe.
        """
        spare: c.Float = self._brake(forward, left, turn, 1)
        if (turn or self.motion.turning_radius) and (forward or left):
            spare = c.fmin(spare, self._brake(forward, left, turn, QUICK_TURN_BRAKING))
        return spare

    @cython.cfunc
    @cython.exceptval(-1)
    def _brake(
        self, forward: c.Float, left: c.Float, turn: c.Float, turn_braking: c.Float
    ) -> c.Float:
        """`_spare_room` for one way of braking, in steps too short to jump over a point."""
        motion: motions.MotionState = self.motion
        motions.assign(motion, self.start)
        motion.forward, motion.left, motion.turn = forward, left, turn
        motion.turn_acceleration *= turn_braking
        motion.steering_rate *= turn_braking
        speed: c.Float = motion.speed() + self.swing * c.fabs(turn)
        must_see: c.Bool = self.ground is not None and speed > self.blind_speed
        held: c.Float = self.period + REACTION
        total: c.Float = held + c.fmax(
            motion.speed() / motion.acceleration, c.fabs(turn) / motion.turn_acceleration
        )
        time: c.Float = 0
        room: c.Float = self.margin
        spare: c.Float = self.margin
        while speed > 1e-9:
            seconds: c.Float = c.fmin(c.fmax(room, self.margin) / speed, total / FEWEST_STEPS)
            seconds = c.fmax(seconds, total / MOST_STEPS)
            time += seconds
            braking: c.Float = c.fmin(c.fmax(time - held, 0), seconds)
            motion.advance(seconds - braking / 2)
            motion.accelerate(0, 0, 0, braking)
            motion.advance(braking / 2)
            margin: c.Float = self.margin + self.margin_time * c.fmax(speed - self.creep, 0)
            limit: c.Float = margin + speed * total / FEWEST_STEPS
            room = self.obstacles.gap(motion.x, motion.y, motion.yaw, limit)
            if room - margin < c.fmin(spare, 0):
                self.block_reason = self.obstacles.nearest
            spare = c.fmin(spare, room - margin)
            if spare >= 0 and self._meets_mover(self.latency + time):
                self.block_reason, spare = MOVER, -1e-9
            if (
                spare >= 0
                and must_see
                and not self.ground.is_seen_under(self.obstacles, motion.x, motion.y, motion.yaw)
            ):
                self.block_reason, spare = UNSEEN_GROUND, -1e-9
            speed = motion.speed() + self.swing * c.fabs(motion.turn)
        return spare

    @cython.cfunc
    @cython.exceptval(-1)
    def _meets_mover(self, time: c.Float) -> c.Bool:
        """Whether the body closes on anywhere that a mover may halt within `time` seconds."""
        motion: motions.MotionState = self.motion
        cos: c.Float = c.cos(motion.yaw)
        sin: c.Float = c.sin(motion.yaw)
        index: c.Int
        for index in range(self.movers.shape[0]):
            dx: c.Float = self.movers[index, 0] - motion.x
            dy: c.Float = self.movers[index, 1] - motion.y
            along_x: c.Float = self.movers[index, 2]
            along_y: c.Float = self.movers[index, 3]
            halt: c.Float = -(dx * along_x + dy * along_y) / (along_x**2 + along_y**2 + 1e-12)
            halt = c.fmin(c.fmax(halt, 0), time)
            dx, dy = dx + halt * along_x, dy + halt * along_y
            ahead: c.Float = cos * dx + sin * dy
            aside: c.Float = cos * dy - sin * dx
            gap: c.Float = self.obstacles.gap_to(ahead, aside) - self.movers[index, 4]
            if gap < self.mover_margin:
                # As seen from the body, the mover's place goes the other way, and swings round.
                ahead -= (motion.forward - motion.turn * aside) * 1e-4
                aside -= (motion.left + motion.turn * ahead) * 1e-4
                if self.obstacles.gap_to(ahead, aside) - self.movers[index, 4] < gap - 1e-7:
                    return True
        return False
