"""The topics that feed the Autopilot."""
