"""ROS's conventions and Nav2's files, in code that needs no ROS."""
