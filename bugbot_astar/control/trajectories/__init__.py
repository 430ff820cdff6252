"""Simulates the robot ahead: the steering law, its rollouts and the stopping check."""
