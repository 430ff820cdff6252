"""The columns of Hybrid A*'s table, which has a row for each push of a pose onto the open list."""

X, Y, YAW = 0, 1, 2
CURVATURE, LENGTH = 3, 4
"""The arc between the pose and its parent, as the car drives it. A root has only its gear."""
G, H, F = 5, 6, 7
PARENT = 8
"""A root is its own parent."""
IS_BACKWARDS = 9
"""Whether it is in the tree that grows from the goal."""
IS_ESCAPING = 10
"""Whether the car has yet to win its padding back, after a start that lacked it."""
EXPANSION = 11
"""How many poses were expanded before it, or else one of the two values below."""
BIN, NEXT_IN_HASH = 12, 13
COLUMNS = 14

WAITING, SUPERSEDED = -1, -2
