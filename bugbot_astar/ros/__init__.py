"""The ROS 2 programs. They carry messages to and from an Autopilot, which makes every decision.

Each folder below imports only from those before it: launching, runtime, inputs, server, nav2,
outputs, backends.
"""
