"""One object that owns the pose, the obstacles and the task."""
