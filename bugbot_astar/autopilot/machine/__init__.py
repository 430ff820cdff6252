"""The state machine that carries out a task, and its recoveries."""
