"""Bags of each kind are read with no ROS, and an unsuitable one is refused with its cause."""

import shutil
import sys

import numpy as np
import pytest
from bag_files import BEARINGS, EPOCH, MOUNT, odometry, write_bag

from bugbot_astar.interop.recording import read_recording

SCAN_TIMES = np.arange(0.1, 6, 0.2)


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    write_bag(folder / "one.bag")
    write_bag(folder / "mcap", storage="MCAP")
    write_bag(folder / "sqlite")
    shutil.make_archive(folder / "packed", "zip", folder, "sqlite")
    shutil.copytree(folder / "sqlite", folder / "killed", ignore=shutil.ignore_patterns("*.yaml"))
    return folder


def assert_is_the_drive(recording):
    assert recording.stamps == pytest.approx(SCAN_TIMES, abs=1e-5)
    found = [recording.odometry_at(index) for index in range(len(SCAN_TIMES))]
    assert np.allclose(found, [odometry(time) for time in SCAN_TIMES], atol=1e-4)


@pytest.mark.parametrize(
    "pattern", ["one.bag", "mcap", "mcap/*.mcap", "sqlite/*.db3", "mcap/*.yaml", "*.zip", "killed"]
)
def test_each_kind_of_bag_gives_the_same_recording(bags, pattern):
    recording = read_recording(next(bags.glob(pattern)))
    assert_is_the_drive(recording)
    assert recording.mount == pytest.approx(MOUNT)
    assert (recording.odometry_source, recording.notes) == ("in TF, from 'odom' to 'base_link'", [])


@pytest.mark.parametrize("pattern", ["one.bag", "mcap/*.mcap", "sqlite/*.db3", "*.zip"])
def test_a_cut_off_bag_is_called_so(bags, pattern, tmp_path):
    whole = next(bags.glob(pattern))
    (cut := tmp_path / whole.name).write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    with pytest.raises(ValueError, match="cut off"):
        read_recording(cut)


def test_what_is_not_one_bag_is_refused(bags, tmp_path):
    for name, text in {"empty.mcap": "", "words.bag": "Dear diary", "map.pgm": "P5"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "bare").mkdir()
    for path, words in {
        tmp_path / "absent": "no file or folder",
        tmp_path / "empty.mcap": "is empty",
        tmp_path / "words.bag": "not a recording",
        tmp_path / "map.pgm": "not a recording",
        tmp_path / "bare": "no recording in",
        bags: "4 recordings. Give one of them: killed, mcap, one.bag, sqlite",
    }.items():
        with pytest.raises(ValueError, match=words):
            read_recording(path)


def test_without_rosbags_the_cure_is_named(bags, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags.highlevel", None)
    with pytest.raises(ValueError, match="pip install rosbags"):
        read_recording(bags / "one.bag")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scans": ()}, "no LaserScan. It holds '/odom', '/tf'"),
        ({"odoms": (), "has_tf": False}, "no odometry"),
        ({"scans": ("/front", "/rear")}, "'/front', '/rear'. Choose with --scan-topic"),
        ({"odoms": ("/a", "/b"), "has_tf": False}, "'/a', '/b'. Choose with --odom-topic"),
    ],
)
def test_an_unsuitable_bag_is_refused(tmp_path, options, words):
    with pytest.raises(ValueError, match=words):
        read_recording(write_bag(tmp_path / "bag", **options))


def test_the_usual_topic_is_taken_and_the_others_are_named(tmp_path):
    bag = write_bag(tmp_path / "bag", scans=("/rear", "/scan"), odoms=("/odom", "/wheels"))
    recording = read_recording(bag)
    assert recording.scan_topic == "/scan"
    assert "'/rear'" in recording.notes[0]
    assert "'/wheels'" in recording.notes[1]
    recording = read_recording(bag, "rear", "wheels")
    assert (recording.scan_topic, recording.odometry_source) == ("/rear", "on '/wheels'")
    assert_is_the_drive(recording)
    with pytest.raises(ValueError, match=r"no LaserScan on 'top'.*'/rear', '/scan'"):
        read_recording(bag, "top")


def test_each_robot_s_scans_go_with_its_own_odometry(tmp_path):
    topics = {"scans": ("/a/scan", "/b/scan"), "odoms": ("/a/odom", "/b/odom")}
    bag = write_bag(tmp_path / "bag", has_tf=False, **topics)
    assert read_recording(bag, "/b/scan").odometry_source == "on '/b/odom'"


def test_a_missing_mount_is_reported_and_may_be_given(tmp_path):
    bag = write_bag(tmp_path / "bag", has_mount=False)
    recording = read_recording(bag)
    assert recording.mount == (0, 0, 0)
    assert "--mount" in recording.notes[0]
    recording = read_recording(bag, mount=MOUNT)
    assert (recording.mount, recording.notes) == (MOUNT, [])


def test_an_upside_down_lidar_sweeps_the_other_way(tmp_path):
    recording = read_recording(write_bag(tmp_path / "bag", is_upside_down=True))
    assert recording.mount == pytest.approx(MOUNT)
    assert recording.scans[0].angle_increment == pytest.approx(BEARINGS[0] - BEARINGS[1])


@pytest.mark.parametrize(
    ("stamp", "words"),
    [
        (lambda time: time - 3600, "3,600.0 s apart"),
        (lambda time: 0, "stand still"),
        (lambda time: time - 500 * (time > EPOCH + 3), "was set during"),
    ],
)
def test_a_wrong_clock_is_allowed_for_and_reported(tmp_path, stamp, words):
    recording = read_recording(write_bag(tmp_path / "bag", scan_stamp=stamp))
    assert words in " ".join(recording.notes)
    assert recording.stamps == pytest.approx(SCAN_TIMES, abs=0.021)
