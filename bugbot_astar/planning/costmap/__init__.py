"""The inflated costmap: obstacles, their distance transform and the costs that follow from it."""
