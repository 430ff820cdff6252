"""Node tests: real rclpy, separate processes, a domain for the run and a namespace for each rig."""

import importlib.util
import os
import signal

import pytest
from ros_nursery import Nursery

NO_ROS = "rclpy is absent; run `scripts/ros-python -m pytest test/ros`"
HAS_ROS = importlib.util.find_spec("rclpy") is not None
if not HAS_ROS and os.environ.get("BUGBOT_REQUIRE_ROS") == "1":
    raise RuntimeError(f"BUGBOT_REQUIRE_ROS is set, but {NO_ROS}")


class SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip(NO_ROS)


def pytest_pycollect_makemodule(module_path, parent):
    if not HAS_ROS:
        return SkippedModule.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def nursery():
    """ROS is up for as long as it is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(30 + os.getpid() % 70))
        if os.environ.get("ROS_DISTRO") == "humble":  # `colcon test` must stay off the network too
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        elif os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET") == "SUBNET":
            patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        # Nodes inherit an ignored SIGINT, as a background job has, and could then not be stopped.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        nursery = Nursery()
        import rclpy.signals
        from ros_rig import remove_debris

        rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        yield nursery
        nursery.close()
        rclpy.shutdown()
    remove_debris()


def rig_for(folder, nursery):
    from ros_rig import Rig

    rig = Rig(folder, nursery)
    yield rig
    rig.close()


@pytest.fixture
def rig(nursery, tmp_path):
    yield from rig_for(tmp_path, nursery)


@pytest.fixture(scope="module")
def shared_rig(nursery, tmp_path_factory):
    """For a whole file, since an emulated node takes seconds to start."""
    yield from rig_for(tmp_path_factory.mktemp("nodes"), nursery)


@pytest.fixture
def report_stop(record_property):
    """Call it with the seconds that the robot took to stop; the summary lists them."""
    return lambda seconds: record_property("seconds_to_stop", seconds)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        if (seconds := dict(report.user_properties).get("seconds_to_stop")) is not None:
            terminalreporter.write_line(f"stopped in {seconds:5.2f} s  {report.head_line}")
