"""The shipped RViz view can hear what the nodes publish."""

from pathlib import Path

import yaml


def test_latched_topics_are_shown_even_if_rviz_starts_late():
    file = Path(__file__).resolve().parents[1] / "config" / "bugbot_astar.rviz"
    displays = yaml.safe_load(file.read_bytes())["Visualization Manager"]["Displays"]
    topics = [display["Topic"] for display in displays if "Topic" in display]
    latched = {each["Value"] for each in topics if each["Durability Policy"] == "Transient Local"}
    assert latched == {"map", "costmap", "expanded", "plan", "footprint", "zones", "caption"}
