"""What a car's manoeuvres cost beyond their length, and how finely its arcs are checked."""

REVERSE_COST = 0.4
"""A unit of length in reverse costs this much more."""
BLIND_COST = 14.0
"""It costs this much more again over ground that the car has not seen, where it must creep."""
GEAR_COST = 1.0
"""The cost of a change of gear, in turning radii."""
STEERING_COST = 0.08
"""The cost of steering from straight ahead to full lock, in turning radii."""
STEERING_RESERVE = 1.05
"""Where there is room, arcs have this many times the least radius, so that errors can be mended."""
SAGITTA = 0.01
"""The chords that stand for an arc lie within this many cells of it."""
