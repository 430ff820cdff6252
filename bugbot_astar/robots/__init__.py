"""The BugBot and other robots: their commands, their back ends and the watchdog."""
