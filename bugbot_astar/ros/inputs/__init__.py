"""The topics that feed the Autopilot and the driver."""
