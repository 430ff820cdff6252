"""Declares the settings as ROS parameters, and checks each change to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from bugbot_astar.interop.settings import DECLARED, Group, build, from_ros, misspelling, to_ros
from bugbot_astar.ros.runtime.log import LOG
from bugbot_astar.settings import Setting, Settings

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def take_overrides(nodes: Sequence[Node]) -> dict[str, Any]:
    """Every setting that was given to any of `nodes`. A bad or misspelt one raises a ValueError."""
    given: dict[str, Any] = {}
    for node in nodes:
        for name, parameter in sorted(node.get_parameters_by_prefix("").items()):
            if name.startswith(ROS_OWN):
                continue
            # Another node's parameter, from a shared file, must not look as if it acted here.
            node.undeclare_parameter(name)
            if mistake := misspelling(name):
                raise ValueError(mistake)
            if name not in DECLARED:
                node.get_logger().warning(f"There is no use for the parameter {name!r}.")
            elif (value := from_ros(name, parameter.value)) != given.setdefault(name, value):
                raise ValueError(f"{name} is both {given[name]!r} and {value!r}; give it once.")
    return {name: value for name, value in given.items() if value is not None}


class Parameters:
    """Declares `groups` on each of `nodes`, and keeps one value for each setting on them all.

    Those that are not `fixed` may be set later. `on_change` then gets the changes, and may refuse
    them by raising a ValueError.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        groups: Sequence[type[Settings]],
        given: dict[str, Any],
        fixed: Collection[str] = (),
    ) -> None:
        self.given = given
        """The values that the user chose. The other settings' defaults may follow from them."""
        self.on_change: Callable[[dict[str, Any]], None] = lambda changes: None
        self._nodes, self._groups, self._is_mirroring = nodes, groups, False
        self._values = self._in_force()
        declarations = [
            (name, value, _descriptor(DECLARED[name], name in fixed))
            for name, value in self._values.items()
        ]
        for node in nodes:
            node.declare_parameters("", declarations, ignore_override=True)
            node.add_on_set_parameters_callback(partial(self._on_set, node))

    def get(self, group: type[Group]) -> Group:
        return build(group, self.given)

    def _in_force(self) -> dict[str, Any]:
        return {
            each.name: to_ros(each.name, getattr(settings, each.name))
            for settings in map(self.get, self._groups)
            for each in settings.describe()
        }

    def _on_set(self, origin: Node, asked: Sequence[Parameter]) -> SetParametersResult:
        if self._is_mirroring:
            return SetParametersResult(successful=True)
        before = self.given
        try:
            for each in asked:
                if each.name not in self._values:
                    raise ValueError(f"{each.name} can only be given at the start.")
            changes = {each.name: from_ros(each.name, each.value) for each in asked}
            if "robot_radius" in changes:  # the newer description of the body holds
                changes.setdefault("footprint", None)
            self.given = {
                name: value for name, value in (before | changes).items() if value is not None
            }
            values = self._in_force()
            self.on_change(changes)
        except Exception as error:
            if not isinstance(error, ValueError):
                LOG.exception("Setting a parameter failed.")
            self.given = before
            return SetParametersResult(successful=False, reason=str(error))
        changed = [Parameter(n, value=v) for n, v in values.items() if v != self._values[n]]
        self._values, self._is_mirroring = values, True
        names = {each.name for each in asked}
        for node in self._nodes:
            node.set_parameters([p for p in changed if node is not origin or p.name not in names])
        self._is_mirroring = False
        return SetParametersResult(successful=True)


def _descriptor(declared: Setting, is_fixed: bool) -> ParameterDescriptor:
    constraints = declared.valid_values
    if declared.default is None:
        constraints += f"; {to_ros(declared.name, None)} means {declared.derived}"
    return ParameterDescriptor(
        description=declared.help,
        additional_constraints=constraints,
        read_only=is_fixed,
        dynamic_typing=True,  # so that 2 will do for 2.0
    )
