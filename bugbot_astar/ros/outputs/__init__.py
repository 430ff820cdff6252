"""The topics that report on the Autopilot."""
