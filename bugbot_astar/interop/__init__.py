"""ROS's frames, messages and parameter files, and Nav2's, in code that needs no rclpy."""
