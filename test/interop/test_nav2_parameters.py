"""Nav2's parameter files, in the layouts that its releases and its users' robots have."""

import pytest

from bugbot_astar.interop.parameter_file import check, from_file

ROBOT = """
amcl:
  ros__parameters:
    odom_frame_id: wheels
    max_particles: 900
    set_initial_pose: true
    initial_pose: {x: 1.5, y: -2, yaw: 3.14159265}
bt_navigator:
  ros__parameters: {use_sim_time: true, global_frame: floor, odom_topic: /odometry/filtered}
controller_server:
  ros__parameters:
    enable_stamped_cmd_vel: true
    controller_plugins: [Drive]
    goal_checker_plugins: [rough, fine]
    rough: {xy_goal_tolerance: 0.2, yaw_goal_tolerance: 0.3}
    fine: {xy_goal_tolerance: 0.01}
    Drive: {motion_model: DiffDrive, vx_max: 0.8, vy_max: 0.1, wz_max: 1.0, ax_min: -0.5}
velocity_smoother:
  ros__parameters: {max_velocity: [0.6, 0.0, 2.0], max_accel: [2.0, 0.0, 2.0]}
collision_monitor:
  ros__parameters:
    cmd_vel_out_topic: base/cmd_vel
    observation_sources: [front, sonar]
    front: {type: scan, topic: scan}
    sonar: {type: range, topic: sonar}
local_costmap:
  local_costmap:
    ros__parameters:
      robot_base_frame: chassis
      footprint: "[[0.4, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.4, -0.2]]"
      plugins: [near, spare, inflation_layer]
      near:
        observation_sources: lidar camera
        lidar: {topic: /scan, max_obstacle_height: 3.0}
        camera: {topic: /points, data_type: PointCloud2, max_obstacle_height: 0.9}
      spare: {enabled: false, observation_sources: rear, rear: {topic: /rear}}
      unlisted: {observation_sources: top, top: {topic: /top}}
      inflation_layer: {inflation_radius: 0.55}
global_costmap:
  global_costmap:
    ros__parameters: {robot_radius: 0.45, footprint: "[]", footprint_padding: 0.03}
docking_server:
  ros__parameters: {controller_frequency: 50.0}
"""


def read(tmp_path, text, namespace=""):
    file, notes = tmp_path / "nav2_params.yaml", []
    file.write_text(text)
    found = from_file(str(file), namespace, notes.append)
    check(found)
    return found, "\n".join(notes)


def controller(plugin, smoother=""):
    return (
        f"controller_server: {{ros__parameters: {{FollowPath: {{{plugin}}}}}}}\n"
        f"velocity_smoother: {{ros__parameters: {{{smoother}}}}}"
    )


def test_the_facts_are_taken_and_neither_the_tuning_nor_a_robot(tmp_path):
    found, report = read(tmp_path, ROBOT)
    assert found == {
        "footprint": "[[0.4, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.4, -0.2]]",
        "footprint_padding": 0.03,
        "motion_model": "diff",
        "max_linear_vel": 0.6,
        "max_angular_vel": 1.0,
        "acceleration_time": 1.2,
        "xy_goal_tolerance": 0.2,
        "yaw_goal_tolerance": 0.3,
        "frame_id": "floor",
        "odom_frame": "wheels",
        "base_frame": "chassis",
        "odom_topic": "odometry/filtered",
        "cmd_vel_topic": "base/cmd_vel",
        "enable_stamped_cmd_vel": True,
        "scan_topic": "scan points",
        "sensor_options": "points max_obstacle_height=0.9",
        "start": "1.5 -2.0 180",
        "simulated_robot": "lidar_base",
    }
    taken, left = report.split("Not used:")
    assert "max_linear_vel: 0.6  (from velocity_smoother.max_velocity)" in taken
    for name in ("max_particles", "inflation_layer", "the rest of Drive", "all of docking_server"):
        assert name in left


@pytest.mark.parametrize(
    ("plugin", "smoother", "model", "speed"),
    [
        ("motion_model: Omni, vx_max: 0.5, vy_max: 0.3", "", "omni", 0.3),
        ("motion_model: Omni, vx_max: 0.5", "max_velocity: [1.0, 0.0, 2.0]", "diff", 0.5),
        ("motion_model: m, m: {plugin: 'mppi::OmniMotionModel'}, vx_max: 0.5", "", "omni", 0.5),
        ("max_vel_x: 0.4, max_vel_y: 0.0", "max_velocity: [1.0, 1.0, 2.0]", "diff", 0.4),
        ("max_vel_x: 0.4, max_vel_y: 0.4", "max_velocity: [0.2, 1, 0, 0, 0, 2]", "omni", 0.2),
        ("plugin: rpp, desired_linear_vel: 0.7", "", "diff", 0.7),
        ("plugin: shim, primary_controller: {max_linear_vel: 0.7}", "", "diff", 0.7),
        ("plugin: shim, plugin: graceful, v_linear_max: 0.3", "", "diff", 0.3),
    ],
)
def test_each_controllers_limits(tmp_path, plugin, smoother, model, speed):
    found, _ = read(tmp_path, controller(plugin, smoother))
    assert (found["motion_model"], found["max_linear_vel"]) == (model, speed)


@pytest.mark.parametrize(
    ("follow_path", "radius"),
    [
        ("motion_model: Ackermann, AckermannConstraints: {min_turning_r: 0.9}", 0.9),
        ("motion_model: car, car: {plugin: 'mppi::AckermannMotionModel', min_turning_r: 0.2}", 0.6),
        ("use_rotate_to_heading: false, allow_reversing: true", 0.6),
        ("use_rotate_to_heading: true, desired_linear_vel: 0.5", None),
    ],
)
def test_a_car_keeps_to_the_widest_of_its_turning_radii(tmp_path, follow_path, radius):
    smac = "plugin: 'nav2_smac_planner::SmacPlannerHybrid', minimum_turning_radius: 0.6"
    planner = f"\nplanner_server: {{ros__parameters: {{GridBased: {{{smac}}}}}}}"
    found, _ = read(tmp_path, controller(follow_path) + planner)
    assert found.get("minimum_turning_radius") == radius
    assert (found.get("motion_model") == "ackermann") == bool(radius)


def test_our_own_section_wins_and_nav2s_shared_keys_end_nothing(tmp_path):
    ours = "/**: {ros__parameters: {robot_radius: 0.5, max_linear_vel: 0.1, odom_frame_id: odom}}"
    found, _ = read(tmp_path, ROBOT + ours)
    assert (found["robot_radius"], found["max_linear_vel"]) == (0.5, 0.1)
    assert "footprint" not in found


def test_a_repeated_key_in_a_file_of_ours_is_still_refused(tmp_path):
    with pytest.raises(ValueError, match="given twice"):
        read(tmp_path, "/**: {ros__parameters: {weight: 1, weight: 2}}")


def test_each_robot_gets_its_own_namespaces_values(tmp_path):
    text = """
red: {local_costmap: {local_costmap: {ros__parameters: {robot_radius: 0.2}}}}
/blue/local_costmap/local_costmap: {ros__parameters: {robot_radius: 0.3}}
/**/bt_navigator: {ros__parameters: {odom_topic: /red/odom}}
amcl: {ros__parameters: {scan_topic: <robot_namespace>/scan}}
"""
    names = "robot_radius", "odom_topic", "scan_topic"
    red, blue = (read(tmp_path, text, namespace)[0] for namespace in ("red", "/blue"))
    assert [red[name] for name in names] == [0.2, "odom", "scan"]
    assert [blue[name] for name in names] == [0.3, "/red/odom", "scan"]


def test_a_mask_that_is_there_is_taken_and_one_that_is_not_is_missed_aloud(tmp_path):
    mask = tmp_path / "mask.yaml"
    mask.touch()
    text = f"""
global_costmap:
  global_costmap:
    ros__parameters:
      filters: [keep, slow]
      keep: {{enabled: KEEPOUT_ZONE_ENABLED, filter_info_topic: /keep_info}}
      slow: {{filter_info_topic: slow_info}}
a: {{ros__parameters: {{type: 0, filter_info_topic: keep_info, mask_topic: /keep}}}}
b: {{ros__parameters: {{topic_name: keep, yaml_filename: {mask}}}}}
c: {{ros__parameters: {{type: 1, base: 100.0, multiplier: -1.0, filter_info_topic: slow_info}}}}
d: {{ros__parameters: {{topic_name: filter_mask, yaml_filename: placeholder.yaml}}}}
"""
    found, report = read(tmp_path, text)
    assert (found["keepout_mask"], found["filter_info_topic"]) == (str(mask), "keep_info slow_info")
    assert "speed_mask" not in found
    assert "The zones of 'slow_info'" in report
    assert "The zones of 'keep_info'" not in report


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("vx_max: 0.8", "vx_max: fast", "Drive.vx_max must be a number"),
        ("[0.6, 0.0, 2.0]", "[0.6]", "max_velocity must be"),
        ("[0.4, -0.2]]", "[0.4]]", "comes from local_costmap.footprint"),
        ("xy_goal_tolerance: 0.2", "xy_goal_tolerance: 0", "comes from controller_server.rough"),
        ("global_frame: floor", "global_frame: [1]", "bt_navigator.global_frame cannot be"),
    ],
)
def test_a_bad_value_is_named_as_the_file_names_it(tmp_path, old, new, words):
    with pytest.raises(ValueError, match=words):
        read(tmp_path, ROBOT.replace(old, new))


def test_each_source_keeps_its_own_heights_least_range_and_role(tmp_path):
    text = """
amcl: {ros__parameters: {scan_topic: /scan}}
local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.2
      obstacle_layer:
        observation_sources: lidar low_mark low_clear high raw
        lidar: {topic: /scan, obstacle_min_range: 0.25}
        low_mark: {topic: /low, data_type: PointCloud2, min_obstacle_height: 0.08, clearing: false}
        low_clear: {topic: /low, data_type: PointCloud2, min_obstacle_height: 0.01, marking: false}
        high: {topic: /high, data_type: PointCloud2, min_obstacle_height: 0.5, clearing: false}
        raw: {topic: /raw, marking: false, clearing: true}
"""
    found, _ = read(tmp_path, text)
    assert found["sensor_options"].split("; ") == [
        "scan obstacle_min_range=0.25",
        "low min_obstacle_height=0.08 localizing=false",
        "high clearing=false min_obstacle_height=0.5 localizing=false",
        "raw marking=false localizing=false",
    ]
