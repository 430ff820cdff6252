"""The robot's range sensors: what is known of each, and whether it still works.

A sensor has failed if its readings stop, or if no beam at all echoes where the map or its own
past expects many. Silence in an open hall is no failure.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import LONGEST_LEAST_DEPTH, SensorModel, must_turn_to_look
from bugbot_astar.perception.beams_kernel import Beams
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.cloud import FlatCloud
from bugbot_astar.perception.floor import FloorEstimator
from bugbot_astar.perception.scan_filters import Echoes, FootprintFilter
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.perception.still_scene import StillScene

SECTORS = 36
"""The circle round a silent sensor is judged in this many equal parts."""
MANY = 3
"""So many beams, or sectors, do not all miss a wall by chance."""
ADVICE = "or set use_scan to false to drive by the map alone."

RayCaster = Callable[[NDArray[np.float64], float], NDArray[np.float64]]
"""From bearings in the odometry's frame and a limit, the metres from a sensor to mapped walls."""


class Sight(NamedTuple):
    """How the robot can look about."""

    is_narrow: bool
    """Whether it sees only where it faces."""
    must_look_round: bool
    """Whether it has a silent sensor that only a full turn can show to be working, or not."""
    sensor: SensorModel | None
    """Its widest sensor that is known to work."""
    scan: DeskewedScan | None
    """That sensor's newest scan."""


class Sensor:
    """One sensor's state. `number` tells its points in the obstacle memory from the others'."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.footprint_filter, self.floor = FootprintFilter(), FloorEstimator()
        self.scene = StillScene()
        self.model: SensorModel | None = None
        self.scan: DeskewedScan | None = None
        """Its newest reading."""
        self.received = -math.inf
        """When its newest reading came, in seconds."""
        self.worked = -math.inf
        """When its newest reading came that could be believed, in seconds."""
        self.has_echoed = False
        """Whether it has ever shown that it works. Until then, it has seen no ground to be free."""
        self._last_echoes: tuple[DeskewedScan, Echoes, NDArray[np.bool_]] | None = None
        self._last_cloud: FlatCloud | None = None
        self._has_gone_blind = False
        self._looked, self._expected = np.zeros((2, SECTORS), np.bool_)
        self._doubted_from: Pose | None = None

    @property
    def is_in_doubt(self) -> bool:
        """Whether it has never echoed, though the map has walls where it has looked."""
        return not self.has_echoed and self._doubted_from is not None

    @property
    def has_yet_to_look_round(self) -> bool:
        """Whether it has never echoed, and the robot has only to turn to learn if it works."""
        if self.has_echoed or not self.model:
            return False
        return (
            self.model.can_be_aimed
            and not self.model.is_wide
            and 0 < int(self._looked.sum()) < SECTORS
        )

    def admit(
        self, scan: DeskewedScan, model: SensorModel, cloud: FlatCloud | None, body: Clearance
    ) -> SensorModel:
        """Hide the robot's own parts in a new `scan`, and add what was learned to its `model`."""
        before = self.model
        if cloud and before and not cloud.furthest.any():
            model = before._replace(options=model.options)  # An empty cloud shows no view.
        elif cloud and cloud.view:
            view = cloud.view.joined(before and before.vertical_view)
            model = model._replace(vertical_view=view, ground_from=cloud.blind_range)
        self.model = model
        self.footprint_filter.apply(scan, model, body)
        return model

    def note_echoes(
        self,
        scan: DeskewedScan,
        echoes: Echoes,
        is_fixed: NDArray[np.bool_],
        cloud: FlatCloud | None,
    ) -> None:
        """Take a scan that has echoed, and which of its `echoes` are of what cannot walk away."""
        self.has_echoed, self._has_gone_blind, self._last_cloud = True, False, cloud
        self._last_echoes = scan, echoes, is_fixed

    def _lasting_echoes(self) -> Points:
        """The last echoes that must still be there: of walls, or of a view that is full."""
        assert self._last_echoes
        scan, echoes, is_fixed = self._last_echoes
        is_full = scan.has_echo.mean() > 0.5
        return scan.points[scan.has_echo] if is_full else echoes.points[is_fixed & ~echoes.is_lone]

    def should_have_echoed(
        self, scan: DeskewedScan, beams: Beams, cast: RayCaster | None, leeway: float
    ) -> bool:
        """Whether a `scan` that has no echo at all shows that the sensor has failed.

        A narrow sensor may just be facing glass, so the robot may first turn. If it drives on by
        `leeway` metres instead, what was seen until then has to do.
        """
        model = self.model
        assert model
        if self.has_echoed and not self._has_gone_blind:
            lasting = self._lasting_echoes()
            due = lasting[model.should_echo(np.hypot(*(lasting - scan.sensor[:2]).T))]
            self._has_gone_blind = sum(beams.in_view(due)) >= MANY
        if self._has_gone_blind or model.beams < MANY:
            return self._has_gone_blind
        bearings = bearings_of(scan, np.flatnonzero(np.isinf(scan.ranges)))
        sectors = (bearings * (SECTORS / math.tau) % SECTORS).astype(np.intp) % SECTORS
        expected = np.zeros(SECTORS, np.bool_)
        if cast:
            expected[sectors[model.should_echo(cast(bearings, model.range_max))]] = True
        if self.has_echoed:  # One pane of glass fills no more than half of the circle.
            return bool(expected.sum() > SECTORS // 2 + 1)
        self._looked[sectors], self._expected[sectors] = True, expected[sectors]
        if self._expected.sum() < MANY:
            self._doubted_from = None
            return False
        self._doubted_from = self._doubted_from or scan.body
        has_driven_on = math.dist(scan.body[:2], self._doubted_from[:2]) > leeway
        return has_driven_on or not self.has_yet_to_look_round

    def should_have_had_points(self, cloud: FlatCloud, cast: RayCaster | None) -> bool:
        """Whether a `cloud` that has no valid point shows that the sensor has failed.

        A camera is blind to a wall that it nearly touches, and a cloud from which the floor has
        been filtered is rightly empty in the open.
        """
        if last := self._last_cloud:
            has_seen_far = np.median(last.looked[last.looked > 0]) > 2 * LONGEST_LEAST_DEPTH
            return bool(has_seen_far and (cloud.size or last.has_floor))
        all_round = np.linspace(0, math.tau, SECTORS, endpoint=False)
        return bool(cloud.size and cast and np.isinf(cast(all_round, LONGEST_LEAST_DEPTH)).all())


class Sensors(dict[str, Sensor]):
    """Each sensor that has been heard, by its name."""

    def __missing__(self, name: str) -> Sensor:
        self[name] = Sensor(len(self))
        return self[name]

    def working(self, now: float, timeout: float) -> list[Sensor]:
        """Those that have given a reading that could be believed within `timeout` seconds."""
        return [sensor for sensor in self.values() if now - sensor.worked <= timeout]

    def sight(self, now: float, settings: PerceptionSettings) -> Sight:
        """How the robot can look about with those that work."""
        working, models = self.working(now, settings.scan_timeout), []
        widest, scan = None, None
        for each in working:
            if (model := each.model) and each.has_echoed and model.options.marking:
                models.append(model)
                if widest is None or model.view > widest.view:
                    widest, scan = model, each.scan
        must_look_round = any(
            each.has_yet_to_look_round and (each.is_in_doubt or not models) for each in working
        )
        return Sight(must_turn_to_look(models), must_look_round, widest, scan)

    def notes(self, settings: PerceptionSettings) -> list[str]:
        """Sentences on where the sensors differ from what was said of them."""
        notes = [note for name, sensor in self.items() for note in sensor.floor.notes(name)]
        heard = {name.strip("/") for name in self}
        return notes + [
            f"sensor_options names '{name}', from which nothing has come."
            for name in settings.options_by_sensor
            if name not in heard
        ]

    def failure(self, now: float, settings: PerceptionSettings) -> str:
        """Why the robot cannot trust its range sensors, as a sentence, or nothing if it can.

        It needs each sensor that `scan_topic` lists. The best of the others stand in for listed
        ones that were never heard, and the rest may come and go.
        """
        timeout, needed = settings.scan_timeout, settings.scan_topic.split() or ["scan"]
        if unheard := [name for name in needed if name not in self or not self[name].model]:
            stand_ins = self._others(needed, now - timeout)
            if len(stand_ins) < len(unheard):
                topics = "' or '".join(unheard)
                return f"No scan has come on '{topics}': check scan_topic, {ADVICE}"
            needed = [name for name in needed if name not in unheard] + stand_ins[: len(unheard)]
        for name in needed:
            if now - self[name].received > timeout:
                return f"Scans have stopped coming on '{name}': check the sensor, {ADVICE}"
            if now - self[name].worked > timeout:
                return f"The sensor on '{name}' sees nothing where walls are: mend it, {ADVICE}"
        for each in self.working(now, timeout):
            if each.model and each.model.options.marking:
                return ""
        return f"No working sensor marks obstacles: change sensor_options, {ADVICE}"

    def _others(self, listed: list[str], since: float) -> list[str]:
        """Those that are not `listed`, best first: the wide, and then those that worked `since`."""
        worth = {
            name: (each.model.can_be_aimed, each.worked >= since)
            for name, each in self.items()
            if each.model and name not in listed
        }
        return sorted(worth, key=worth.__getitem__, reverse=True)


def beams_of(scan: DeskewedScan, model: SensorModel, ranges: NDArray[np.float64]) -> Beams:
    """The space that `scan` saw to be empty, if its beams ended at `ranges`."""
    x, y, yaw = scan.sensor
    limits = model.range_min, scan.range_max
    return Beams(x, y, yaw + scan.first_angle, scan.angle_step, *limits, ranges)


def bearings_of(scan: DeskewedScan, beams: NDArray[np.intp]) -> NDArray[np.float64]:
    """The directions of some beams in the odometry's frame, in radians."""
    return scan.sensor.yaw + scan.first_angle + scan.angle_step * beams
