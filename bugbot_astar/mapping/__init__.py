"""Building a map while the robot drives: graph-based SLAM."""
