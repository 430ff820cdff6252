"""Starts the server of `serve` in this process, on loopback."""

from contextlib import ExitStack, closing

import pytest
from page_client import PageClient

from bugbot_astar.cli import serve as command
from bugbot_astar.cli.main import _parse


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Takes the command's arguments, and returns the page's address."""
    return lambda *words: stack.enter_context(command.serving(_parse(["serve", *map(str, words)])))


@pytest.fixture
def connect(stack):
    return lambda address: stack.enter_context(closing(PageClient(address)))
