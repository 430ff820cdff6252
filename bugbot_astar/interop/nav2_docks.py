"""Takes the docks and the dock plugins of Nav2's docking server.

Nav2's dock pose always points into the dock. Ours is the docked robot's, which may face out.
"""

from __future__ import annotations

import math
import os
from typing import Any

from bugbot_astar.autopilot.docking.settings import DOCK_TYPES, DOCKS
from bugbot_astar.geometry.pose import rotate, wrap_angle
from bugbot_astar.interop.nav2_reader import Nav2Reader, number
from bugbot_astar.maps.yaml_file import read_yaml

NODE = "docking_server"
SIMPLE_DOCKS = "SimpleChargingDock", "SimpleNonChargingDock"
DETECTION = {
    "translation_x": -0.2,
    "translation_y": 0.0,
    "rotation_roll": -1.57,
    "rotation_pitch": 1.57,
    "rotation_yaw": 0.0,
}
"""Nav2's defaults for each external_detection_ parameter."""
TYPE_KEYS = (
    *("plugin", "dock_direction", "staging_x_offset", "staging_yaw_offset", "docking_threshold"),
    *("use_battery_status", "use_external_detection_pose"),
    *(f"external_detection_{name}" for name in DETECTION),
)
EULER_DISTROS = "humble", "iron", "jazzy", "kilted"
"""Their Nav2 turns a detection by pitch, roll and yaw, and later ones by yaw, pitch and roll."""


class DockReader(Nav2Reader):
    """What a plugin leaves unsaid has Nav2's default."""

    def _take_docks(self) -> None:
        names = self._names(f"{NODE}.dock_plugins")
        types = {name: self._dock_type(f"{NODE}.{name}") for name in names}
        if not types:
            return
        keys = self._keys_of(
            NODE, "dock_plugins", "dock_backwards", "max_retries", "wait_charge_timeout"
        )
        keys += [key for name in names for key in self._keys_of(f"{NODE}.{name}", *TYPE_KEYS)]
        self._take_listing(DOCK_TYPES, types, *keys)
        self._take_first(
            "charging_threshold", *(f"{NODE}.{name}.charging_threshold" for name in names)
        )
        entries, keys = self._dock_entries()
        docks = {}
        for name, entry in entries.items():
            if str(entry.get("frame", "map")).lstrip("/") == self.settings.get("frame_id", "map"):
                docks[name] = _listed(name, entry, types)
            else:
                self.warnings.append(f"The dock {name} is not taken: it is not in the map's frame.")
        if docks:
            self._take_listing(DOCKS, docks, *keys)

    def _dock_type(self, owner: str) -> dict[str, Any]:
        plugin = self._get(f"{owner}.plugin", SIMPLE_DOCKS[0])
        if not plugin.endswith(SIMPLE_DOCKS):
            self.warnings.append(f"{plugin} is not run; {owner} is taken for a simple dock.")
        if self._get(f"{owner}.use_stall_detection", False):
            self.warnings.append(f"{owner} is reached when the odometry stalls, not joint_states.")
        if (offset := self._number(f"{owner}.staging_x_offset", -0.7) or -0.7) > 0:
            self.warnings.append(
                f"{owner}.staging_x_offset is taken as {-offset:g}: a pose points into its dock."
            )
        is_backward = self._get(f"{owner}.dock_direction", "forward").lower() == "backward"
        backwards = self._get(f"{NODE}.dock_backwards", is_backward)
        turn = wrap_angle(self._number(f"{owner}.staging_yaw_offset", 0) + math.pi * backwards)
        is_charger = "NonCharging" not in plugin
        asks_battery = is_charger and self._get(f"{owner}.use_battery_status", True)
        options = {
            "backwards": backwards,
            "staging_distance": abs(offset),
            "staging_turn": round(turn, 2) + 0.0,
            "tolerance": self._number(f"{owner}.docking_threshold", 0.05) or 0.05,
            "charge_timeout": self._number(f"{NODE}.wait_charge_timeout", 5) * asks_battery,
            "retries": int(self._number(f"{NODE}.max_retries", 3)),
            "detector": self._get(f"{owner}.use_external_detection_pose", False),
        }
        return options | self._detection(owner) if options["detector"] else options

    def _detection(self, owner: str) -> dict[str, float]:
        x, y, roll, pitch, yaw = (
            self._number(f"{owner}.external_detection_{name}", default)
            for name, default in DETECTION.items()
        )
        if os.environ.get("ROS_DISTRO", "jazzy") in EULER_DISTROS:
            # Only where the x axis comes to point matters.
            ahead, left, up = (
                math.cos(yaw),
                math.sin(yaw) * math.cos(roll),
                math.sin(yaw) * math.sin(roll),
            )
            up, ahead = rotate(up, ahead, pitch)
            pitch, yaw = math.atan2(-up, math.hypot(ahead, left)), math.atan2(left, ahead)
        values = {"x": x, "y": y, "pitch": pitch, "yaw": yaw}
        return {f"detection_{name}": round(value, 4) for name, value in values.items() if value}

    def _dock_entries(self) -> tuple[dict[str, dict[str, Any]], list[str]]:
        """Each dock's own parameters, from the database if there is one, and their keys."""
        if file := self._get(key := f"{NODE}.dock_database", ""):
            if not os.path.isfile(file):
                self.warnings.append(
                    f"No docks are taken: {key} names {file!r}, which is not there."
                )
                return {}, []
            entries = read_yaml(file).get("docks")
            if not (
                isinstance(entries, dict) and all(isinstance(e, dict) for e in entries.values())
            ):
                raise ValueError(
                    f"{file} must have 'docks:', and under that each dock's type and pose."
                )
            return entries, [key]
        keys = {
            name: self._keys_of(f"{NODE}.{name}", "type", "frame", "pose")
            for name in self._names(f"{NODE}.docks")
        }
        entries = {
            name: {key.rpartition(".")[2]: self._values[key] for key in own}
            for name, own in keys.items()
        }
        return entries, [f"{NODE}.docks", *(key for own in keys.values() for key in own)]


def _listed(name: str, entry: dict[str, Any], types: dict[str, dict[str, Any]]) -> dict[str, Any]:
    pose, kind = entry.get("pose"), str(entry.get("type") or "")
    if not (isinstance(pose, list) and len(pose) == 3):
        raise ValueError(f"The pose of the dock {name} must be [x, y, yaw], not {pose!r:.200}.")
    x, y, yaw = (number(f"The pose of the dock {name}", part) for part in pose)
    backwards = types.get(kind or next(iter(types)), {}).get("backwards", False)
    degrees = math.degrees(wrap_angle(yaw + math.pi * backwards))
    return {"x": x, "y": y, "degrees": round(degrees, 3), "type": kind}
