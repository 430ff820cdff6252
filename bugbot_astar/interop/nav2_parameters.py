"""Translates the facts about a robot in a Nav2 parameter file into our settings.

Nav2's tuning stays behind: its critics, inflation and filter gains mean nothing here.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from typing import Any

from bugbot_astar.interop.nav2_docks import DockReader
from bugbot_astar.interop.nav2_polygons import PolygonReader
from bugbot_astar.interop.nav2_reader import COSTMAPS, Sections, number
from bugbot_astar.maps.zones import KEEP_OUT, SPEED_PERCENT

NODES = (
    *(*COSTMAPS, "controller_server", "planner_server", "bt_navigator", "velocity_smoother"),
    *("behavior_server", "waypoint_follower", "collision_monitor", "docking_server"),
)
"""A file with a section for any of these is Nav2's."""
RENAMED = {
    "frame_id": ("global_costmap.global_frame", "bt_navigator.global_frame"),
    "odom_frame": ("amcl.odom_frame_id", "behavior_server.local_frame"),
    "base_frame": tuple(f"{node}.robot_base_frame" for node in (*COSTMAPS, "bt_navigator")),
    "odom_topic": ("controller_server.odom_topic", "bt_navigator.odom_topic"),
    "cmd_vel_topic": ("collision_monitor.cmd_vel_out_topic",),
}
"""The first that the file has counts."""
# The limits of MPPI, DWB, Regulated Pure Pursuit (old names and new), and Graceful.
SPEEDS = "vx_max max_vel_x max_speed_xy desired_linear_vel max_linear_vel v_linear_max"
SIDEWAYS_SPEEDS = "vy_max max_vel_y"
LEAST_SPEEDS = "vx_min", "min_vel_x"
TURN_RATES = "wz_max max_vel_theta max_angular_vel v_angular_max"
ACCELERATIONS = "ax_max ax_min acc_lim_x decel_lim_x max_linear_accel max_linear_decel"
TURN_ACCELERATIONS = "az_max acc_lim_theta decel_lim_theta max_angular_accel max_angular_decel"
X, Y, YAW = 0, 1, -1
"""Places in the velocity smoother's lists, which have three axes or six."""
MASKS = {(KEEP_OUT, 0, 1): "keepout_mask", (SPEED_PERCENT, 100, -1): "speed_mask"}
"""By a filter's type, base and multiplier."""


def is_nav2(sections: Sections) -> bool:
    return any(path.rpartition("/")[2] in NODES for path, _ in sections)


class Nav2File(DockReader, PolygonReader):
    """`sections` pairs each node's path with its parameters. A bad value raises a ValueError."""

    def __init__(self, sections: Sections, namespace: str = "") -> None:
        super().__init__(sections, namespace)
        self._controller = self._plugin("controller_server", "controller", "FollowPath")
        self._planner = self._plugin("planner_server", "planner", "GridBased")
        self._has_hybrid_astar = "Hybrid" in self._get(f"{self._planner}.plugin", "")
        self._take_body()
        self._take_motion_model()
        self._take_limits()
        self._take_reversing()
        self._take_goals()
        self._take_waypoints()
        self._take_names()
        self._take_sensors()
        self._take_zones()
        self._take_start()
        self._take_polygons()
        self._take_docks()

    def _take_body(self) -> None:
        """Where the costmaps differ, the local one has the true shape, and the larger is safer."""
        for key in (f"{costmap}.footprint" for costmap in COSTMAPS):
            if "".join(str(self._values.get(key) or "").split()) not in ("", "[]"):
                self._take("footprint", str(self._values[key]), key)
        for name in ["robot_radius"] * ("footprint" not in self.settings) + ["footprint_padding"]:
            if sizes := self._numbers(f"{costmap}.{name}" for costmap in COSTMAPS):
                self._take(name, max(sizes.values()), *sizes)

    def _take_motion_model(self) -> None:
        """A base goes sideways only if both the controller and the smoother let it."""
        key = f"{self._controller}.motion_model"
        name = self._get(key, "")
        model = self._get(f"{self._controller}.{name}.plugin", name).lower()
        rotates = f"{self._controller}.use_rotate_to_heading"
        # With Hybrid A* and no turns on the spot, Nav2 has been driving it as a car.
        is_steered = self._has_hybrid_astar and not self._get(rotates, True)
        if "ackermann" in model or is_steered:
            self._take("motion_model", "ackermann", key if "ackermann" in model else rotates)
            owners = (f"{self._controller}.{each}" for each in ("AckermannConstraints", name))
            keys = [f"{each}.min_turning_r" for each in owners]
            if radii := self._numbers([*keys, f"{self._planner}.minimum_turning_radius"]):
                self._take("minimum_turning_radius", max(radii.values()), *radii)
            return
        sideways = self._limits("" if model else "max_vel_y", Y, "max_velocity")
        is_holonomic = "omni" in model or f"{self._controller}.max_vel_y" in sideways
        keys = [*[key] * bool(model), *sideways] or [f"{self._controller}.plugin"]
        if keys[0] in self._values:
            is_omni = is_holonomic and all(sideways.values())
            self._take("motion_model", "omni" if is_omni else "diff", *keys)

    def _take_limits(self) -> None:
        """The robot has been held to the lowest of its limits, wherever that is written."""
        speeds = self._limits(SPEEDS, X, "max_velocity")
        if self.settings.get("motion_model") == "omni":
            sideways = self._limits(SIDEWAYS_SPEEDS, Y, "max_velocity")
            speeds |= {key: min(speed, speeds.get(key, speed)) for key, speed in sideways.items()}
        turn_rates = self._limits(TURN_RATES, YAW, "max_velocity")
        times = []
        for name, tops, names, axis in (
            ("max_linear_vel", speeds, ACCELERATIONS, X),
            ("max_angular_vel", turn_rates, TURN_ACCELERATIONS, YAW),
        ):
            if tops:
                top, key = min((top, key) for key, top in tops.items())
                self._take(name, top, key)
                rates = self._limits(names, axis, "max_accel", "max_decel")
                times += [(top / rate, key) for key, rate in rates.items() if rate]
        self._take_first("max_rotational_vel", "behavior_server.max_rotational_vel")
        if times:
            seconds, key = max(times)
            self._take("acceleration_time", math.ceil(seconds * 1000) / 1000, key)

    def _take_reversing(self) -> None:
        """The smoother holds every command back, and the planner and controller only a path's."""
        for key, speed in self._limits("", X, "min_velocity").items():
            self._take("max_reverse_vel", speed, key)
        owners = self._controller, f"{self._controller}.primary_controller"
        curves = f"{self._planner}.motion_model_for_search"
        if self._has_hybrid_astar and self._get(curves, "DUBIN") == "DUBIN":
            self._take("max_path_reverse_vel", 0.0, curves)
        for key in (f"{owner}.allow_reversing" for owner in owners):
            if not self._get(key, True):
                self._take("max_path_reverse_vel", 0.0, key)
        slowest = self._numbers(f"{owner}.{name}" for owner in owners for name in LEAST_SPEEDS)
        if slowest:
            self._take("max_path_reverse_vel", max(0.0, -max(slowest.values())), *slowest)

    def _take_waypoints(self) -> None:
        node, key = "waypoint_follower", "waypoint_follower.stop_on_failure"
        if not self._has(node):
            return
        self._take("stop_on_failure", self._get(key, True), key)
        name = self._get(f"{node}.waypoint_task_executor_plugin", "wait_at_waypoint")
        task, plugin = f"{node}.{name}", self._get(f"{node}.{name}.plugin", "WaitAtWaypoint")
        if not self._is_enabled(task):
            return
        if not plugin.endswith("WaitAtWaypoint"):
            self.warnings.append(f"The task at each waypoint, {plugin}, is not taken.")
        for key, milliseconds in self._numbers([f"{task}.waypoint_pause_duration"]).items():
            self._take("waypoint_pause", milliseconds / 1000, key)

    def _take_goals(self) -> None:
        checker = self._plugin("controller_server", "goal_checker", "goal_checker")
        for name in ("xy_goal_tolerance", "yaw_goal_tolerance"):
            self._take_first(name, f"{checker}.{name}")
        self._take_first("allow_unknown", f"{self._planner}.allow_unknown")

    def _take_names(self) -> None:
        for name, keys in RENAMED.items():
            for key in keys:
                if text := self._get(key, ""):
                    is_topic = name.endswith("topic")
                    self._take(name, self._topic(text) if is_topic else text.lstrip("/"), key)
        key = "local_costmap.global_frame"  # some keep the local costmap in the map's frame
        if self._get(key, "").lstrip("/") not in ("", self.settings.get("frame_id", "map")):
            self._take("odom_frame", self._get(key, "").lstrip("/"), key)
        senders = "collision_monitor", "velocity_smoother", "controller_server"
        name = "enable_stamped_cmd_vel"
        self._take_first(name, *(f"{node}.{name}" for node in senders))

    def _take_sensors(self) -> None:
        sources = [
            f"{owner}.{source}"
            for owner in (*self._layers("plugins"), "collision_monitor")
            for source in self._names(f"{owner}.observation_sources")
            if self._is_enabled(f"{owner}.{source}")
            and self._get(f"{owner}.{source}.type", "scan") in ("scan", "pointcloud")
        ]
        self._take_topics("scan_topic", [f"{source}.topic" for source in sources])
        self._take_topics("scan_topic", ["amcl.scan_topic"])
        by_topic: dict[str, list[str]] = {}
        for source in sources:
            if topic := self._get(f"{source}.topic", ""):
                by_topic.setdefault(self._topic(topic), []).append(source)
        matched = self._topic(self._get("amcl.scan_topic", ""))
        texts, keys = [], []
        for topic, listings in by_topic.items():
            options = self._sensor_options(listings)
            if matched in by_topic and topic != matched:
                options["localizing=false"] = ["amcl.scan_topic"]
            texts += [" ".join([topic, *options])] * bool(options)
            keys += [key for each in options.values() for key in each]
        if texts:
            self._take("sensor_options", "; ".join(texts), *dict.fromkeys(keys))

    def _sensor_options(self, listings: list[str]) -> dict[str, list[str]]:
        """One sensor's NAME=VALUE pairs, with their keys. Whatever any listing marks, it marks."""
        options: dict[str, list[str]] = {}
        layers = [each for each in listings if not each.startswith("collision_monitor.")]
        for role, owners in ("marking", listings), ("clearing", layers):
            keys = [f"{each}.{role}" for each in owners]
            if keys and not any(self._get(key, True) for key in keys):
                options[f"{role}=false"] = keys
        marking = [each for each in layers if self._get(f"{each}.marking", True)]
        ranges = self._numbers(f"{each}.obstacle_min_range" for each in marking)
        if len(ranges) == len(marking) and min(ranges.values(), default=0) > 0:
            options[f"obstacle_min_range={min(ranges.values()):g}"] = list(ranges)
        clouds = [each for each in marking if self._get(f"{each}.data_type", "") == "PointCloud2"]
        for name, choose in ("min_obstacle_height", min), ("max_obstacle_height", max):
            heights = self._numbers(f"{cloud}.{name}" for cloud in clouds)
            # Nav2's default of 0 would make obstacles of the floor.
            if heights := {key: height for key, height in heights.items() if height > 0}:
                options[f"{name}={choose(heights.values()):g}"] = list(heights)
        return options

    def _take_zones(self) -> None:
        keys = [f"{layer}.filter_info_topic" for layer in self._layers("plugins", "filters")]
        self._take_topics("filter_info_topic", keys)
        for topic in self.settings.get("filter_info_topic", "").split():
            if not self._take_mask(topic):
                self.warnings.append(
                    f"The zones of {topic!r} hold only while Nav2's servers publish them. "
                    "Without those, give keepout_mask:=FILE or speed_mask:=FILE."
                )

    def _take_mask(self, topic: str) -> bool:
        """Nav2's launch files often name the mask, and leave a placeholder in this file."""
        for info in self._nodes_with("filter_info_topic", topic):
            meaning = (("type", 0), ("base", 0), ("multiplier", 1))
            kind, base, multiplier = (self._values.get(f"{info}.{k}", v) for k, v in meaning)
            name = next((v for k, v in MASKS.items() if k == (kind, base, multiplier)), None)
            mask_topic = self._topic(self._get(f"{info}.mask_topic", "filter_mask"))
            for server in self._nodes_with("topic_name", mask_topic):
                file = self._get(key := f"{server}.yaml_filename", "")
                if name and name not in self.settings and os.path.isfile(file):
                    self._take(name, file, key)
                    return True
        return False

    def _take_start(self) -> None:
        if self._values.get("amcl.set_initial_pose") is True:
            keys = [f"amcl.initial_pose.{axis}" for axis in ("x", "y", "yaw")]
            given = self._numbers(keys)
            x, y, yaw = (given.get(key, 0.0) for key in keys)
            self._take("start", f"{x} {y} {math.degrees(yaw):g}", "amcl.set_initial_pose", *given)

    def _take_topics(self, name: str, keys: Iterable[str]) -> None:
        topics: dict[str, str] = {}
        for key in keys:
            if text := self._get(key, ""):
                topics.setdefault(self._topic(text), key)
        if topics:
            self._take(name, " ".join(topics), *topics.values())

    def _limits(self, names: str, axis: int, *lists: str) -> dict[str, float]:
        """The sizes of the controller's `names`, and of one axis in the smoother's `lists`."""
        owners = self._controller, f"{self._controller}.primary_controller"
        limits = self._numbers(f"{owner}.{name}" for owner in owners for name in names.split())
        for key in (f"velocity_smoother.{name}" for name in lists):
            if key in self._values:
                axes: list[Any] = self._get(key, [])
                if len(axes) not in (3, 6):
                    raise ValueError(f"{key} must be [x, y, yaw], not {axes!r}.")
                limits[key] = number(key, axes[axis])
        return {key: abs(limit) for key, limit in limits.items()}

    def _plugin(self, node: str, kind: str, default: str) -> str:
        names = self._names(f"{node}.{kind}_plugins") or self._names(f"{node}.{kind}_plugin")
        return f"{node}.{names[0] if names else default}"

    def _layers(self, *lists: str) -> list[str]:
        defaults = {"plugins": ["obstacle_layer"], "filters": []}
        layers = (
            f"{costmap}.{layer}"
            for costmap in COSTMAPS
            for name in lists
            for layer in self._names(f"{costmap}.{name}") or defaults[name]
        )
        return list(filter(self._is_enabled, layers))

    def _nodes_with(self, name: str, topic: str) -> list[str]:
        return [
            key.partition(".")[0]
            for key, value in self._values.items()
            if key.partition(".")[2] == name and self._topic(str(value)) == topic
        ]

    def _topic(self, text: str) -> str:
        """Relative to the robot's namespace where it can be, so that no topic is listed twice."""
        return text.replace("<robot_namespace>/", "").removeprefix(self._namespace)
