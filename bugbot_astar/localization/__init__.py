"""Where the robot is: the odometry's history, and scans against the map."""
