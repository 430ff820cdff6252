"""What the controller may ask of the robot just now, and the room that it keeps."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.models.motion import STRAIGHT_AHEAD, MotionModel, Steering

STIFFEST_GAIN = 4.0
"""The highest feedback gain, in 1/s."""
PLANNED_BRAKING = 0.8
"""Braking is planned with this share of the acceleration; the rest is for corrections."""
FASTEST_CREEP = 0.1
"""The highest speed over unseen ground, in m/s."""
MARGIN_TIME = 0.03
"""Seconds of travel by which the room kept from an obstacle grows with speed."""
SKID_TIME = 0.2
"""The seconds more for each unit of skid, since a base that skids runs wide of its bends."""
MOVER_MARGIN = 0.13
"""Metres that are kept from a person, beyond what is kept from a wall."""


@dataclass(frozen=True)
class Limits:
    """Limits in SI units, derived from the settings and from what was learned of the drive."""

    model: MotionModel
    speed: float
    turn_rate: float
    acceleration: float
    turn_acceleration: float
    braking: float
    """The deceleration that is planned with."""
    turn_braking: float
    period: float
    latency: float
    gain: float
    """The gain of the feedback on position and heading, in 1/s."""
    creep: float
    """The speed over ground that was not seen."""

    margin: float
    """The least room that any motion keeps from an obstacle."""
    margin_time: float
    mover_margin: float
    """The room at which it halts for a mover."""
    least_mover_margin: float
    """The room that it keeps while it edges past one."""
    comfort: float
    """The room beyond which more is worth nothing."""
    leeway: float
    """The distance from the path that counts as far."""
    swerve: float
    """The distance from the path that it may go to pass something that stands still."""
    on_path: float
    """The distance from the path that rounding a corner should not exceed."""
    lookaheads: tuple[float, ...]
    """The distances over which corners may be rounded, from the widest to the tightest."""
    look_behind: float
    """The seconds of its path behind it that it still steers by, as a car does out of an arc."""
    least_aim: float
    """A diff base steers back to its path over at least this distance."""
    steering: Steering
    """A car's wheels, as they will be once the commands already sent have acted."""

    @classmethod
    def of(
        cls,
        settings: DriveSettings,
        speed: float,
        turn_rate: float,
        latency: float,
        steering: Steering = STRAIGHT_AHEAD,
        skid: float = 0.0,
    ) -> Limits:
        """Derive them for a drive that reaches `speed` and `turn_rate`, `latency` late.

        `skid` is the share of each turn that its wheels count, and it does not make.
        """
        period, scale = 1 / settings.controller_frequency, settings.scale
        acceleration = speed / settings.acceleration_time
        turn_acceleration = turn_rate / settings.acceleration_time
        margin = max(settings.footprint_padding / 2, scale / 20)
        margin_time = MARGIN_TIME + SKID_TIME * skid
        leeway = min(settings.deviation_limit, scale)
        swerve, look_behind = leeway / 2, 0.0
        if settings.motion.moves_sideways:  # It need not round a corner, nor stray.
            tightest, widest, leeway = margin, max(speed / 10, margin), leeway / 5
        elif radius := settings.motion.turning_radius:  # To stray is to end off the goal.
            tightest, widest, leeway = radius / 4, max(radius, speed) / 2, leeway / 4
            swerve, look_behind = min(swerve, 2 * margin), 0.25
        else:
            tightest, widest = 2 * margin, max(2 * scale, 1.2 * speed)
        return cls(
            model=settings.motion,
            speed=speed,
            turn_rate=turn_rate,
            acceleration=acceleration,
            turn_acceleration=turn_acceleration,
            braking=PLANNED_BRAKING * acceleration,
            turn_braking=PLANNED_BRAKING * turn_acceleration,
            period=period,
            latency=latency,
            gain=min(STIFFEST_GAIN, 0.85 / (period + latency)),
            creep=min(settings.max_linear_vel / 3, FASTEST_CREEP),
            margin=margin,
            margin_time=margin_time,
            mover_margin=margin + MOVER_MARGIN,
            least_mover_margin=margin + MOVER_MARGIN / 2,
            comfort=4 * margin + 2 * margin_time * speed,
            leeway=leeway,
            swerve=swerve,
            on_path=0.6 * min(settings.deviation_limit, scale),
            lookaheads=tuple(tightest * (widest / tightest) ** part for part in (1, 0.7, 0.4, 0)),
            look_behind=look_behind,
            least_aim=max(1.5 * scale, 0.4 * speed),
            steering=steering,
        )

    @property
    def stopping_distance(self) -> float:
        """The metres that it takes to stop from the top speed, latency included."""
        return self.speed * (self.latency + 2 * self.period + self.speed / (2 * self.braking))
