"""Chooses a lidar's and an odometry's topic among a bag's. A ValueError says why it cannot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any


def topics_by_type(connections: Iterable[Any]) -> dict[str, list[str]]:
    """The topics that hold any message, by the last part of their type's name."""
    counts: Counter[tuple[str, str]] = Counter()
    for each in connections:
        kind = each.msgtype.rpartition("/")[2].replace("tfMessage", "TFMessage")  # before tf2
        counts[kind, each.topic] += each.msgcount
    topics = defaultdict(list)
    for kind, topic in sorted(+counts):
        topics[kind].append(topic)
    return topics


def choose_scans(topics: dict[str, list[str]], named: str, notes: list[str]) -> str:
    """The lidar's topic: the one that the user has `named`, or else the likeliest."""
    if scans := topics["LaserScan"]:
        if named:
            return named_topic(named, scans, "LaserScan")
        return choose_topic(scans, scans, "scan", "scans", notes)
    if clouds := topics["PointCloud2"]:
        raise ValueError(
            f"The recording has no LaserScan, only point clouds on {listed(clouds)}. Record them "
            "as scans, through pointcloud_to_laserscan."
        )
    others = listed(sorted(topic for each in topics.values() for topic in each)[:12])
    raise ValueError(f"The recording has no LaserScan. It holds {others or 'no message at all'}.")


def choose_topic(
    topics: Iterable[str], nearest: list[str], usual: str, what: str, notes: list[str]
) -> str:
    """The only one of the `nearest` topics, or the only one that has the `usual` name."""
    likely = [topic for topic in nearest if topic.rpartition("/")[2] == usual] or nearest
    likely = [f"/{usual}"] if f"/{usual}" in likely else likely
    if len(likely) > 1:
        raise ValueError(
            f"The recording has {what} on {listed(topics)}. Choose with --{usual}-topic."
        )
    if others := [topic for topic in topics if topic not in likely]:
        notes.append(f"The recording also has {what} on {listed(others)}; --{usual}-topic chooses.")
    return likely[0]


def named_topic(name: str, topics: list[str], kind: str) -> str:
    """The one of `topics` that has this name, with or without its slash."""
    for topic in topics:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    choices = f"It has that on {listed(topics)}." if topics else "It has none on any topic."
    raise ValueError(f"The recording has no {kind} on {name!r}. {choices}")


def nearest_topics(topics: Iterable[str], scan_topic: str) -> list[str]:
    """The topics, without those that are plainly another robot's: in a namespace of their own."""
    robot = scan_topic.lstrip("/").rpartition("/")[0].partition("/")[0]
    own = [topic for topic in topics if topic.lstrip("/").startswith(f"{robot}/")]
    return [topic for topic in topics if not own or topic in own or "/" not in topic[1:]]


def listed(topics: Iterable[str]) -> str:
    """The topics, for a sentence."""
    return ", ".join(map(repr, topics))
