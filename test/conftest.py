"""Set-up that every test shares."""

import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Lets tests import the helpers that lie beside this file, such as `oracle`.
sys.path.insert(0, str(Path(__file__).parent))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
