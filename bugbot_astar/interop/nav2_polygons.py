"""Takes the fixed stop and slowdown polygons of Nav2's collision monitor."""

from __future__ import annotations

from typing import Any

from bugbot_astar.control.collision_monitor import POLYGONS
from bugbot_astar.interop.nav2_reader import Nav2Reader

NODE = "collision_monitor"


class PolygonReader(Nav2Reader):
    """Each polygon that is not taken is named."""

    def _take_polygons(self) -> None:
        polygons, keys = {}, [f"{NODE}.polygons"]
        for name in self._names(keys[0]) if self._is_enabled(NODE) else ():
            owner = f"{NODE}.{name}"
            if not self._is_enabled(owner):
                continue
            if objection := self._objection_to(owner):
                self.warnings.append(f"The collision monitor's {name} is not taken: {objection}.")
            else:
                polygons[name] = self._polygon(owner)
                keys += self._keys_of(owner, "type", "action_type", "max_points", *polygons[name])
        if polygons:
            self._take_listing(POLYGONS, polygons, *keys)

    def _objection_to(self, owner: str) -> str:
        shape, action = self._get(f"{owner}.type", ""), self._get(f"{owner}.action_type", "")
        if action == "approach":
            return "it is of the kind approach, and the stopping check always does that work"
        if action not in ("stop", "slowdown"):
            return f"it is of the kind {action!r}, and only stop and slowdown are obeyed"
        if not self._values.get(f"{owner}.{'radius' if shape == 'circle' else 'points'}"):
            return (
                "its shape changes, with the velocity or by a topic, and only fixed ones are obeyed"
            )
        return ""

    def _polygon(self, owner: str) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self._get(f"{owner}.type", "") == "circle":
            options["radius"] = self._values[f"{owner}.radius"]
        elif isinstance(points := self._values[f"{owner}.points"], list):  # Humble's x, y, x, y
            options["points"] = [points[index : index + 2] for index in range(0, len(points), 2)]
        else:
            options["points"] = "".join(str(points).split())
        if self._get(f"{owner}.action_type", "") == "slowdown":
            options["slowdown_ratio"] = self._number(f"{owner}.slowdown_ratio", 0.5)
        least = self._number(f"{owner}.min_points", 4)
        options["min_points"] = int(self._number(f"{owner}.max_points", least - 1)) + 1
        return options
