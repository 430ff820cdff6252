# A TurtleBot3 Burger. With a saved map, this is the whole stack:
#
#   ros2 launch bugbot_astar navigation.launch.py map:=my_map.yaml params_file:=turtlebot3.yaml rviz:=true
#
# Leave out map:= to take the map, and the robot's place on it, from slam_toolbox or AMCL.
# For a Waffle or Waffle Pi, set robot_radius to 0.22. This file has not run on real hardware.

/**:
  ros__parameters:
    robot: cmd_vel                # Twist or TwistStamped, whichever the base subscribes to
    motion_model: diff
    robot_radius: 0.105           # m, the circle that it turns in
    max_linear_vel: 0.2           # m/s, of the 0.22 that it can do
    max_angular_vel: 1.5          # rad/s, of 2.84
    allow_unknown: true           # a map that SLAM is building is speckled with unknown cells
