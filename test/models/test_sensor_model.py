"""What the sensor model makes of the usual kinds of sensor."""

import math

import numpy as np
import pytest

from bugbot_astar.models.sensor import SensorModel, SensorOptions, localizes, must_turn_to_look

LIDAR = SensorModel("lidar", 360, math.radians(1), 0.12, 8.0)
CAMERA = SensorModel("camera", 174, math.radians(0.5), 0.3, 5.0, is_cloud=True)
SONAR = SensorModel("sonar", 1, 0.1, 0.02, 3.0)
BENCHED = LIDAR._replace(name="benched", options=SensorOptions(localizing=False))


@pytest.mark.parametrize(
    ("sensors", "chosen"),
    [
        ([LIDAR, CAMERA, SONAR], ["lidar"]),
        ([SONAR, CAMERA], ["camera"]),
        ([SONAR], ["sonar"]),
        ([BENCHED, CAMERA], ["camera"]),
        ([BENCHED], []),
    ],
)
def test_the_kind_of_sensor_that_best_matches_a_map_localizes(sensors, chosen):
    assert [sensor.name for sensor in sensors if localizes(sensor, sensors)] == chosen


def test_only_a_robot_with_a_narrow_view_must_turn_to_look():
    robots = [], [LIDAR], [CAMERA, SONAR], [CAMERA, CAMERA]
    assert [must_turn_to_look(sensors) for sensors in robots] == [False, False, True, False]


def test_a_wall_near_a_range_limit_need_not_echo():
    distances = np.array([0.13, 0.2, 6.0, 7.5, math.inf])
    assert LIDAR.should_echo(distances).tolist() == [False, True, True, False, False]
