"""Docking: going to a dock's staging pose, creeping in, and leaving again."""
