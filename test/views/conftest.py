"""Opens saved pages in the browser."""

import pytest
from browser import DESKTOP

from bugbot_astar import draw
from bugbot_astar.cli.main import main


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of a result or of a command line, which must raise and fetch nothing."""
    file = tmp_path / "page.html"

    def show(subject, screen=DESKTOP, dark=False):
        if isinstance(subject, list):
            main([*map(str, subject), "--picture", str(file)])
        else:
            draw(subject, file)
        browser.open(file.as_uri(), screen, dark)
        browser.evaluate("ready.then(() => {})")
        return browser

    yield show
    assert not browser.heard("Runtime.exceptionThrown")
    urls = {sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")}
    assert {url for url in urls if not url.startswith("data:")} == {file.as_uri()}
