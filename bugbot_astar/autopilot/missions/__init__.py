"""The kinds of task. Each says which path is to be driven, and the state machine drives it."""
