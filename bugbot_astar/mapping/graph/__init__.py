"""Graph-based SLAM: keyframes, how they are matched, and the pose graph that joins them."""
