"""The localizer's settings."""

from __future__ import annotations

from dataclasses import dataclass

from bugbot_astar.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class LocalizationSettings(Settings):
    """Who says where the robot is on the map."""

    localization: str = setting(
        "auto",
        "Run the built-in localizer; auto steps aside for any other.",
        choices=("auto", "on", "off"),
    )
