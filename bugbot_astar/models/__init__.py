"""Models of what a sensor or a drive can do, which every other part asks instead of guessing."""
