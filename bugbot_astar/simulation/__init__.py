"""Simulated bodies, sensors and people, with their flaws."""
