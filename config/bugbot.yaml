# The settings that people most often change, at their defaults, which suit a BugBot.
# For any other base, start from turtlebot3.yaml.
# docs/settings.md lists them all. Copy this file, edit it, and pass it on:
#
#   ros2 launch bugbot_astar navigation.launch.py params_file:=my_robot.yaml
#
# r is the body's outer radius + footprint_padding. -1 asks for the default that follows from r.

/**:  # every node, in any namespace; each takes the parameters that it knows
  ros__parameters:
    # The robot. These are left unset so that nothing real moves until you name it and its size.
    # robot: library              # simulated, library (a real BugBot) or cmd_vel (any other base)
    # start: "0.325 0.325 90"     # where it stands: metres, metres, degrees
    # robot_radius: 0.06          # m, a round body; a BugBot is otherwise its 12 cm square
    # footprint: "[[0.06, 0.06], [-0.06, 0.06], [-0.06, -0.06], [0.06, -0.06]]"
    # motion_model: omni          # or diff, if it cannot move sideways
    footprint_padding: 0.02       # m, room for tracking error

    # The search.
    heuristic: auto               # octile, euclidean, manhattan, chebyshev, zero, landmarks
    weight: 1.0                   # w in f = g + w*h; a path costs at most max(1, w) times the best
    algorithm: astar              # dijkstra, greedy
    connectivity: eight           # four, any
    smooth_path: true
    max_planning_time: 2.0        # s

    # Where a path may go.
    inflation_radius: -1.0        # m, how far from an obstacle the soft cost reaches (3r)
    cost_scaling_factor: -1.0     # 1/m, how quickly it falls (1/r)
    cost_travel_multiplier: 2.0   # its weight; 0 gives the plain shortest path
    lethal_cost_threshold: 50     # a cell of this value or more is occupied
    allow_unknown: false          # true for a map that SLAM is still building
    tolerance: -1.0               # m, how far a goal near an obstacle may be moved (2r)

    # Driving.
    max_linear_vel: 0.15          # m/s
    max_angular_vel: 1.5          # rad/s
    xy_goal_tolerance: 0.02       # m
    yaw_goal_tolerance: 0.1       # rad
    heading_mode: travel          # face the way ahead, where the range sensor looks; or hold
    max_path_deviation: -1.0      # m, beyond which the robot stops and replans (r)

    # Obstacles that are not on the map.
    use_scan: true                # with this, the robot does not move without its range sensor
    obstacle_lifetime: 15.0       # s, out of view
    drift_tolerance: 0.05         # m, a reading this near a mapped wall is taken to be that wall
    retry_timeout: 10.0           # s, for which a blocked goal is retried

    # Stopping.
    pose_timeout: 0.5             # s, the robot stops on older odometry
    command_timeout: 0.3          # s, the driver stops on an older command
