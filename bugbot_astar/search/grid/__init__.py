"""A* and its variants on an occupancy grid, compiled."""
