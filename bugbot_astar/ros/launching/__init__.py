"""Helpers for the launch files. They need no rclpy."""
