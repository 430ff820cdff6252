"""A recording of a robot's lidar and odometry, found in a ROS bag and played to an Autopilot."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.geometry.path import FARTHEST, Floats
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.interop.bag_files import open_bag
from bugbot_astar.interop.bag_topics import (
    choose_scans,
    choose_topic,
    listed,
    named_topic,
    nearest_topics,
    topics_by_type,
)
from bugbot_astar.interop.decoding import decode_scan, decode_transform, frame_of, nanoseconds
from bugbot_astar.interop.frames import FOOTPRINT, IDENTITY, Transform, TransformTree, ancestry

BASE_FRAMES = "base_link", FOOTPRINT
SAME_CLOCK = 2.0
"""Two topics whose stamps lag their receipt alike, to within this many seconds, share a clock."""
CLOCK_STEP = 10.0
"""A leap of this many seconds between two stamps shows that the clock was set."""
LONGEST_SWEEP = 0.3
"""A scan is played once the odometry has come for this many seconds past its stamp."""
LONG_GAP = 1.0
"""A silence of this many seconds, and of five usual periods, is reported."""
UNBRIDGED = 3.0
"""A scan is left out if it falls in a silence of the odometry of this many seconds."""
MANY_SILENT = 0.25
"""It is reported when more than this share of all beams gave no echo."""
NO_MOUNT = "The lidar is taken to be at the robot's centre, facing ahead; if not, give --mount."


@dataclass(frozen=True)
class Recording:
    """One lidar's scans and the robot's odometry, on one clock that starts near zero."""

    scan_topic: str
    scans: list[Scan]
    stamps: Floats
    """The seconds at which each scan was made."""
    mount: Pose
    odometry_source: str
    odometry: Floats
    """(n, 4): the seconds, x, y and yaw."""
    notes: list[str]
    """Sentences on the choices that were made, and on the faults that the recording shows."""

    @property
    def duration(self) -> float:
        """The seconds from the first scan to the last."""
        return float(self.stamps[-1] - self.stamps[0])

    def odometry_at(self, index: int) -> Pose:
        """The odometry's pose when the scan of this index was made."""
        after = bisect_left(self.odometry[:, 0], self.stamps[index])
        (began, *first), (ended, *last) = self.odometry[[max(after - 1, 0), after]].tolist()
        share = float(self.stamps[index] - began) / (ended - began or 1.0)
        return Pose(*first).moved(*(share * part for part in Pose(*first).motion_to(Pose(*last))))

    def play(self, pilot: Autopilot) -> Iterator[int]:
        """Give `pilot` the recording. Yields each scan's index once that scan has been taken."""
        rows, given, name = self.odometry.tolist(), 0, self.scan_topic.lstrip("/")
        needed = np.searchsorted(self.odometry[:, 0], self.stamps + LONGEST_SWEEP)
        needed = np.maximum(needed, np.searchsorted(self.odometry[:, 0], self.stamps) + 1)
        for index, (scan, stamp) in enumerate(zip(self.scans, self.stamps.tolist(), strict=True)):
            for now, *pose in rows[given : needed[index]]:
                pilot.on_odometry(now, pose)
                given += 1
            pilot.on_scan(now, scan, stamp, self.mount, name)
            pilot.step(now)
            yield index


def read_recording(
    path: str | Path,
    scan_topic: str = "",
    odom_topic: str = "",
    mount: Pose | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> Recording:
    """Read a bag. Its scans, odometry and mount are found unless they are given.

    `on_progress` is told the share that has been read. A ValueError says why a bag will not do.
    """
    notes: list[str] = []
    with open_bag(Path(path).expanduser()) as reader:
        topics = topics_by_type(reader.connections)
        scan_topic = choose_scans(topics, scan_topic, notes)
        if odom_topic:
            topics["Odometry"] = [named_topic(odom_topic, topics["Odometry"], "Odometry")]
        wanted = {scan_topic, *topics["Odometry"], *nearest_topics(topics["TFMessage"], scan_topic)}
        contents = _Contents()
        if damage := contents.read(reader, wanted, on_progress):
            if not contents.scans:
                raise ValueError(f"{path} is cut off or damaged before its first scan ({damage}).")
            notes.append(f"The recording is damaged ({damage}), so only its first part is used.")
    if not contents.scans:
        raise ValueError(f"{path} lists {scan_topic!r}, but holds none of its scans.")
    frame = frame_of(contents.scans[0].header)
    tree, source, odometry = contents.odometry(frame, scan_topic, bool(odom_topic), notes)
    try:
        placement = tree.mount(frame)
    except ValueError as error:
        placement = IDENTITY
        if mount is None:
            notes.append(f"{error} {NO_MOUNT}")
    scans = [decode_scan(message, placement.upright) for message in contents.scans]
    stamps = np.array([nanoseconds(message.header.stamp) / 1e9 for message in contents.scans])
    stamps, lag = _steady(stamps, np.array(contents.scan_times), repr(scan_topic), notes)
    times, odometry_lag = _steady(odometry[:, 1], odometry[:, 0], "the odometry", notes)
    if abs(lag - odometry_lag) > SAME_CLOCK:
        stamps += lag - odometry_lag
        notes.append(
            f"The stamps of the scans and of the odometry are {abs(lag - odometry_lag):,.1f} s "
            "apart, so they were matched by when they came. Set both computers' clocks."
        )
    in_order = _rising(times) & (abs(odometry[:, 2:]) < FARTHEST).all(axis=1)
    times, poses = times[in_order], odometry[in_order, 2:]
    spans = np.diff(times, prepend=-math.inf, append=math.inf)
    is_covered = (spans[np.searchsorted(times, stamps)] < UNBRIDGED) | np.isin(stamps, times)
    if not len(kept := np.flatnonzero(_rising(stamps) & is_covered)):
        raise ValueError(f"No scan in {path} was made while there was odometry {source}.")
    if len(kept) < 0.9 * len(scans):
        notes.append(f"{len(scans) - len(kept):,} scans have no odometry, and are left out.")
    scans, stamps, times = [scans[at] for at in kept], stamps[kept] - times[0], times - times[0]
    notes += [*_gaps("scans", stamps), *_gaps("odometry", times), *_silence(scans)]
    rows = np.column_stack((times, poses))
    return Recording(scan_topic, scans, stamps, mount or placement.pose, source, rows, notes)


class _Link(NamedTuple):
    """A moving frame. `topic` is that of its Odometry, or empty if it is in TF."""

    topic: str
    parent: str
    child: str


@dataclass
class _Contents:
    """What one pass through a bag gathers. Times are in seconds, on the recorder's clock."""

    scans: list[Any] = field(default_factory=list)
    scan_times: list[float] = field(default_factory=list)
    fixed: dict[str, Transform] = field(default_factory=dict)
    moving: dict[_Link, array[float]] = field(default_factory=dict)
    """Nine numbers for each message: when it came, its stamp, translation and rotation."""

    def read(self, reader: Any, topics: set[str], on_progress: Callable[[float], object]) -> str:
        """Gather these topics. Returns what was wrong, if damage ended the reading early."""
        first, duration = reader.start_time, max(reader.duration, 1)
        try:
            connections = [each for each in reader.connections if each.topic in topics]
            for connection, time, raw in reader.messages(connections):
                self._add(connection.topic, reader.deserialize(raw, connection.msgtype), time / 1e9)
                on_progress((time - first) / duration)
        except MemoryError:
            raise
        except Exception as error:  # Each format and each decompressor has errors of its own.
            return str(error).strip().rstrip(".") or type(error).__name__
        return ""

    def odometry(
        self, scan_frame: str, scan_topic: str, is_named: bool, notes: list[str]
    ) -> tuple[TransformTree, str, Floats]:
        """The frames, the odometry's source, and its rows of receipt, stamp, x, y and yaw.

        As on a live robot it comes from TF if it is there, unless its topic `is_named`.
        """
        in_tf = {link.child: link for link in self.moving if not link.topic}
        on_topics = {link.topic: link for link in self.moving if link.topic}
        links = {child: next(self._transforms(link)) for child, link in in_tf.items()} | self.fixed
        above = ancestry(scan_frame, links)
        bases = [frame for frame in above if frame.endswith(BASE_FRAMES)]
        bases += [on_topics[topic].child for topic in nearest_topics(on_topics, scan_topic)]
        base = next(filter(None, [*bases, *(name for name in BASE_FRAMES if name in links)]), "")
        tree = TransformTree("map", "odom", base or scan_frame)
        for child, transform in links.items():
            if child and child != transform.parent:
                # To the tree, only what moves can be odometry.
                tree.on_transform(
                    child, transform._replace(received=None) if is_named else transform
                )
        if found := tree.odometry():
            chain = (in_tf[frame] for frame in ancestry(tree.base_frame, links) if frame in in_tf)
            link = next(each for each in chain if each.parent == found.frame)
            source, update = f"in TF, from {link.parent!r} to {link.child!r}", tree.on_transform
            if len(on_topics) > 1:
                notes.append(f"--odom-topic would choose among {listed(on_topics)} instead of TF.")
        elif on_topics:
            topic = choose_topic(
                on_topics, nearest_topics(on_topics, scan_topic), "odom", "odometry", notes
            )
            link, source, update = on_topics[topic], f"on {topic!r}", tree.on_odom
        else:
            raise ValueError(
                "The recording has no odometry, in TF or as nav_msgs/Odometry. Record /tf, "
                "/tf_static and /odom with the scans."
            )
        rows = []
        for transform in self._transforms(link):
            update(link.child, transform)
            if found := tree.odometry():
                rows.append((transform.received, transform.stamp, *found.pose))
        return tree, source, np.array(rows)

    def _add(self, topic: str, message: Any, time: float) -> None:
        if hasattr(message, "ranges"):
            # A copy, or each scan would keep its whole message in memory.
            message.ranges, message.intensities = message.ranges.copy(), None
            self.scans.append(message)
            self.scan_times.append(time)
        elif hasattr(message, "pose"):
            pose = message.pose.pose
            self._add_motion(topic, message, pose.position, pose.orientation, time)
        elif topic.endswith("tf_static"):
            for each in message.transforms:
                parts = each.header, each.transform.translation, each.transform.rotation
                self.fixed[each.child_frame_id.lstrip("/")] = decode_transform(*parts, None)
        else:
            for each in message.transforms:
                link = each.transform
                self._add_motion("", each, link.translation, link.rotation, time)

    def _add_motion(self, topic: str, message: Any, shift: Any, turn: Any, time: float) -> None:
        parent, shift, turn, stamp, _ = decode_transform(message.header, shift, turn, time)
        link = _Link(topic, parent, message.child_frame_id.lstrip("/"))
        self.moving.setdefault(link, array("d")).extend((time, stamp, *shift, *turn))

    def _transforms(self, link: _Link) -> Iterator[Transform]:
        numbers = self.moving[link]
        for first in range(0, len(numbers), 9):
            time, stamp, *parts = numbers[first : first + 9]
            yield Transform(link.parent, parts[:3], parts[3:], stamp, time)


def _steady(stamps: Floats, received: Floats, name: str, notes: list[str]) -> tuple[Floats, float]:
    """The stamps, with the time of receipt standing in for wrong ones; and their usual lag."""
    if len(np.unique(stamps)) <= len(stamps) / 10:
        notes.append(f"The stamps of {name} stand still, so the times of receipt are used.")
        return received, 0.0
    # A simulation's clock has a pace of its own and may pause, so only a leap is a fault.
    steps, waits = np.diff(stamps), np.diff(received)
    if (is_leap := (steps < -CLOCK_STEP) | (steps > waits + CLOCK_STEP)).any():
        notes.append(f"The clock of {name} was set during the recording, which is allowed for.")
        stamps = stamps + np.append(0.0, np.cumsum((waits - steps) * is_leap))
    return stamps, float(np.median(received - stamps))


def _rising(times: Floats) -> NDArray[np.bool_]:
    """Which times are later than all before them."""
    return np.append(True, times[1:] > np.maximum.accumulate(times)[:-1])


def _gaps(name: str, times: Floats) -> list[str]:
    periods = np.diff(times)
    if not len(periods) or not (count := (periods > max(LONG_GAP, 5 * np.median(periods))).sum()):
        return []
    longest = f"{periods.max():.1f} s, at {times[periods.argmax()]:.0f} s"
    often = "once, for" if count == 1 else f"{count} times, for up to"
    return [f"The {name} stopped {often} {longest}."]


def _silence(scans: list[Scan]) -> list[str]:
    sample = scans[:: len(scans) // 200 + 1]
    ranges = np.concatenate([scan.ranges for scan in sample])
    silent = 1 - np.mean((ranges > 0) & (ranges < (sample[0].range_max or math.inf)))
    return [f"{100 * silent:.0f} % of the beams gave no echo."] if silent > MANY_SILENT else []
