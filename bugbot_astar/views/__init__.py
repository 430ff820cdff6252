"""Pictures, animations and pages. Only the modules that draw import matplotlib."""
