"""Nav2's parameter files, in the layouts that its releases and its users' robots have."""

import math
import re

import numpy as np
import pytest

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.interop.parameter_file import check, from_file, review_arguments
from bugbot_astar.interop.settings import build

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


@pytest.mark.parametrize(
    ("follow_path", "grid_based", "speed"),
    [
        ("vx_min: -0.3", "motion_model_for_search: REEDS_SHEPP", 0.3),
        ("vx_min: -0.3", "motion_model_for_search: DUBIN", 0),
        ("vx_min: -0.3", "tolerance: 0.25", 0),  # DUBIN is Smac's default
        ("allow_reversing: false", "motion_model_for_search: REEDS_SHEPP", 0),
        ("allow_reversing: true, vx_max: 1", "motion_model_for_search: REEDS_SHEPP", None),
    ],
)
def test_paths_reverse_only_if_both_planner_and_controller_would(
    tmp_path, follow_path, grid_based, speed
):
    smac = f"plugin: 'nav2_smac_planner::SmacPlannerHybrid', {grid_based}"
    planner = f"\nplanner_server: {{ros__parameters: {{GridBased: {{{smac}}}}}}}"
    found, _ = read(tmp_path, controller(follow_path) + planner)
    assert (found.get("max_path_reverse_vel"), found.get("max_reverse_vel")) == (speed, None)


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


@pytest.mark.parametrize(
    ("plugin", "smoother", "limits"),
    [
        ("vx_min: -0.35", "min_velocity: [-0.1, 0.0, -2.0]", (0.1, 0.35)),
        ("min_vel_x: 0.0", "", (None, 0.0)),
        ("primary_controller: {min_vel_x: 0.05}", "min_velocity: [0, 0, -1]", (0.0, 0.0)),
    ],
)
def test_the_smoother_limits_all_reversing_and_the_controller_only_its_own(
    tmp_path, plugin, smoother, limits
):
    spin = "\nbehavior_server: {ros__parameters: {max_rotational_vel: 1.0}}"
    found, _ = read(tmp_path, controller(plugin, smoother) + spin)
    assert (found.get("max_reverse_vel"), found["max_path_reverse_vel"]) == limits
    assert (found["max_rotational_vel"], "max_angular_vel" in found) == (1.0, False)


@pytest.mark.parametrize(
    ("section", "stops", "pause", "words"),
    [
        ("stop_on_failure: false, wait_at_waypoint: {waypoint_pause_duration: 5000}", False, 5, ""),
        ("wait_at_waypoint: {enabled: false, waypoint_pause_duration: 200}", True, None, ""),
        ("waypoint_task_executor_plugin: p, p: {plugin: PhotoAtWaypoint}", True, None, "Photo"),
    ],
)
def test_the_waypoint_followers_choices(tmp_path, section, stops, pause, words):
    found, report = read(tmp_path, f"waypoint_follower: {{ros__parameters: {{{section}}}}}")
    assert (found["stop_on_failure"], found.get("waypoint_pause")) == (stops, pause)
    assert words in report


def test_fixed_stop_and_slowdown_polygons_are_taken_and_each_other_kind_is_named(tmp_path):
    text = """
collision_monitor:
  ros__parameters:
    polygons: [Front, Old, Ring, Off_, Cap, Near, Fed]
    Front: {type: polygon, action_type: stop, points: "[[0.4, 0.3], [0.4, -0.3], [0.0, 0.0]]"}
    Old: {type: polygon, action_type: slowdown, points: [1, 1, 1, -1, -1, 0], max_points: 1}
    Ring: {type: circle, action_type: slowdown, radius: 2.0, slowdown_ratio: 0.8, min_points: 2}
    Off_: {type: circle, action_type: stop, radius: 9.0, enabled: false}
    Cap: {type: circle, action_type: limit, radius: 1.0}
    Near: {type: polygon, action_type: approach, footprint_topic: footprint}
    Fed: {type: polygon, action_type: stop, polygon_sub_topic: zone}
"""
    found, report = read(tmp_path, text)
    strictest = build(AutopilotSettings, found).strictest_polygon
    verdicts = [
        strictest(np.array([(x, 0.0)] * n)) for x, n in ((0.3, 4), (0.3, 3), (1.5, 2), (3, 9))
    ]
    assert verdicts == [(0.0, "Front"), (0.5, "Old"), (0.8, "Ring"), (1.0, "")]
    assert re.findall(r"monitor's (\w+) is not taken", report) == ["Cap", "Near", "Fed"]


DOCKING = """
docking_server:
  ros__parameters:
    max_retries: 1
    wait_charge_timeout: 8.0
    dock_plugins: [charger, belt]
    charger:
      plugin: opennav_docking::SimpleChargingDock
      dock_direction: backward
      staging_x_offset: -0.9
      staging_yaw_offset: 3.14
      charging_threshold: 0.2
    belt: {plugin: "opennav_docking::SimpleNonChargingDock", use_external_detection_pose: true}
    docks: [home, cart]
    home: {type: charger, pose: [1.0, 2.0, 1.5708]}
    cart: {type: belt, frame: odom, pose: [0.0, 0.0, 0.0]}
"""


def test_docks_keep_their_types_and_one_that_is_backed_into_faces_out(tmp_path):
    found, report = read(tmp_path, DOCKING)
    settings = build(AutopilotSettings, found)
    pose, kind = settings.dock_named("home")
    assert pose == pytest.approx((1, 2, -math.pi / 2), abs=1e-4)
    assert (kind.backwards, kind.staging_distance, kind.staging_turn) == (True, 0.9, 0)
    assert (kind.charge_timeout, kind.retries, kind.detector) == (8, 1, False)
    belt = settings.dock_type("belt")
    assert (belt.charge_timeout, belt.detector, belt.detection_x) == (0, True, -0.2)
    assert (found["charging_threshold"], "dock cart is not taken" in report) == (0.2, True)


def test_a_dock_database_takes_the_place_of_the_files_own_docks(tmp_path):
    (database := tmp_path / "my docks.yaml").write_text(
        "docks: {bay 1: {type: belt, pose: [3, 4, 0]}}"
    )
    found, _ = read(tmp_path, f"{DOCKING}    dock_database: {database}")
    assert list(build(AutopilotSettings, found).listed_docks) == ["bay 1"]
    database.write_text("docks: {bay: {type: belt, pose: [3, 4]}}")
    with pytest.raises(ValueError, match="pose of the dock bay must be"):
        read(tmp_path, f"{DOCKING}    dock_database: {database}")


def test_nav2s_launch_arguments_are_named_as_ignored_and_a_misspelt_one_is_refused():
    given = ["use_respawn", "use_localization", "robot_radius", "parents_own", "launch-prefix"]
    (note,) = review_arguments(given, is_included=True)
    assert note.endswith("ignored: use_respawn, use_localization.")
    assert review_arguments(given, is_included=False)[0].endswith("use_localization, parents_own.")
    with pytest.raises(ValueError, match="did you mean 'robot_radius'"):
        review_arguments(["robot_radus"], is_included=False)
