"""Settings for sensing obstacles."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bugbot_astar.models.sensor import SensorOptions
from bugbot_astar.settings import Footprint, setting

ROLES = "marking", "clearing", "localizing"
EXAMPLE = "camera/points max_obstacle_height=1.2 localizing=false; sonar obstacle_min_range=0.2"


def read_sensor_options(value: object) -> str:
    """The text of `sensor_options`, checked. A mapping of names to mappings is taken too."""
    if isinstance(value, Mapping) and all(isinstance(each, Mapping) for each in value.values()):
        value = "; ".join(
            " ".join([str(name), *(f"{key}={each}" for key, each in options.items())])
            for name, options in value.items()
        )
    if not isinstance(value, str):
        raise ValueError(f"sensor_options must be text such as {EXAMPLE!r}, not {value!r:.200}.")
    _parsed(value)
    return value


def _parsed(text: str) -> dict[str, SensorOptions]:
    parsed: dict[str, SensorOptions] = {}
    for name, *pairs in filter(None, map(str.split, text.split(";"))):
        if "=" in name or not pairs:
            raise ValueError(
                f"sensor_options must give a sensor's name and then its options, as in "
                f"{EXAMPLE!r}, not {text!r:.200}."
            )
        name = name.strip("/")
        parsed[name] = parsed.get(name, SensorOptions())._replace(**dict(map(_option, pairs)))
    return parsed


def _option(pair: str) -> tuple[str, Any]:
    key, _, text = pair.partition("=")
    if key not in SensorOptions._fields:
        known = ", ".join(SensorOptions._fields)
        raise ValueError(f"sensor_options has no option {key!r}; there are {known}.")
    if key in ROLES:
        if text.lower() not in ("true", "false"):
            raise ValueError(f"In sensor_options, {key} must be true or false, not {text!r}.")
        return key, text.lower() == "true"
    least = 0 if key == "obstacle_min_range" else -math.inf
    try:
        if math.isfinite(number := float(text)) and number >= least:
            return key, number
    except ValueError:
        pass
    raise ValueError(f"In sensor_options, {key} must be a number of metres, not {text!r}.")


@dataclass(frozen=True, kw_only=True)
class PerceptionSettings(Footprint):
    """What counts as an obstacle, and for how long."""

    use_scan: bool = setting(True, "Avoid what the range sensor sees, and do not move without it.")
    scan_topic: str = setting(
        "scan", "The LaserScan or PointCloud2 topic, or several with spaces between them."
    )
    scan_timeout: float = setting(
        1.0, "The robot stops when a range sensor has failed for this long.", unit="s", above=0
    )
    obstacle_max_range: float | None = setting(
        None,
        "Obstacles further away than this are not remembered.",
        kind=float,
        unit="m",
        above=0,
        derived="20r, or more to stop in",
    )
    obstacle_lifetime: float = setting(
        15.0,
        "How long a sensed obstacle is remembered out of view, once it is no longer being avoided.",
        unit="s",
        above=0,
    )
    drift_tolerance: float = setting(
        0.05, "A reading this near a mapped obstacle is taken to be it.", unit="m", minimum=0
    )

    min_obstacle_height: float = setting(
        0.05, "A cloud's points that are nearer to the floor than this are floor.", unit="m"
    )
    max_obstacle_height: float = setting(
        2.0, "The robot passes under a cloud's higher points.", unit="m"
    )
    sensor_options: str = setting(
        "",
        "Each sensor's own heights, least range and role: its topic, then NAME=VALUE pairs, and a "
        "semicolon before the next sensor.",
        reader=read_sensor_options,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "", *self.options_by_sensor:
            lowest, highest = self.heights_of(name)
            if lowest >= highest:
                where = f", as sensor_options has them for {name!r}" if name else ""
                raise ValueError(
                    f"min_obstacle_height must be less than max_obstacle_height{where}."
                )

    @cached_property
    def options_by_sensor(self) -> dict[str, SensorOptions]:
        """The `sensor_options`, by each sensor's name without a leading slash."""
        return _parsed(self.sensor_options)

    def options_of(self, sensor: str) -> SensorOptions:
        """The options of the sensor of this name."""
        return self.options_by_sensor.get(sensor.strip("/"), SensorOptions())

    def heights_of(self, sensor: str) -> tuple[float, float]:
        """The least and the greatest height of an obstacle to a sensor, in metres."""
        lowest, highest, *_ = self.options_of(sensor)
        return (
            self.min_obstacle_height if lowest is None else lowest,
            self.max_obstacle_height if highest is None else highest,
        )
