"""Rival accounts of where the robot is, and the evidence for each."""
