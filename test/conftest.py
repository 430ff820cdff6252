"""Set-up that every test shares."""

import os
import sys
from pathlib import Path

import pytest

# Lets tests import the helpers that lie beside this file, such as `oracle`.
sys.path.insert(0, str(Path(__file__).parent))


def pytest_configure(config):
    if not config.pluginmanager.is_blocked("hypothesispytest"):  # the node tests do without it
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
        settings.load_profile("seeded")


@pytest.hookimpl(hookwrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A spare worker takes the core of one that waits. In CI, another pass of the tests does."""
    cores = yield
    cores.force_result(cores.get_result() + (os.environ.get("CI") != "true"))


def pytest_collection_modifyitems(items):
    """The commands' tests wait for robots in real time. At the end, that would leave cores idle."""
    items.sort(key=lambda item: item.path.parent.name != "cli")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside maps, which lies beside the checkout and not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "maps").is_dir():
        pytest.skip("the outside maps in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """One Chromium, which the tests of all pages share."""
    from browser import PROGRAM, Browser

    if not PROGRAM:
        pytest.skip("no Chromium is installed")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()
