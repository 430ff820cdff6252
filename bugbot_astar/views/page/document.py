"""Joins the frame, the style and some scripts into one page that needs no other file."""

from __future__ import annotations

import base64
import gzip
import html
from collections.abc import Sequence
from pathlib import Path
from string import Template

from bugbot_astar.views.page.packing import Description, pack

FOLDER = Path(__file__).parent
SHARED_SCRIPTS = (
    *("dom", "unpack", "raster", "board", "camera"),
    *("gestures", "stage", "floor", "timeline"),
)
SEARCH_SCRIPTS = ("replay", "words", "search_layer", "search_view")
ROBOT_SCRIPTS = ("robot_layer",)
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
"""The Content Security Policy of a page that may load nothing."""


def read_part(name: str, folder: Path = FOLDER) -> str:
    """The text of one of the files that pages are made of."""
    return (folder / name).read_text("utf-8")


def read_scripts(names: Sequence[str], folder: Path = FOLDER) -> str:
    """Some scripts, one after another. They share one scope."""
    return "\n".join(read_part(f"scripts/{name}.js", folder) for name in names)


def document(title: str, aside: str, scripts: str, **parts: str) -> bytes:
    """A whole page. `title` is plain text; the rest is markup for the places in `frame.html`."""
    defaults = {"policy": POLICY, "more_style": "", "header": "", "tools": "", "record": ""}
    page = Template(read_part("frame.html")).substitute(
        defaults | parts,
        title=html.escape(title),
        style=read_part("style.css"),
        aside=aside,
        scripts=read_scripts(SHARED_SCRIPTS) + "\n" + scripts,
    )
    return page.encode(errors="replace")


def saved_page(kind: str, title: str, scripts: Sequence[str], description: Description) -> bytes:
    """A page that holds its own data. `KIND.html` is its side, and `KIND_page.js` starts it."""
    record = base64.b64encode(gzip.compress(pack(description), 4, mtime=0)).decode()
    aside, code = read_part(f"{kind}.html"), read_scripts([*scripts, f"{kind}_page"])
    return document(title, aside, code, record=record)
