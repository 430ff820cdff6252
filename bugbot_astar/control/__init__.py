"""One trajectory controller, in SI units, and the check that the robot can always stop."""
