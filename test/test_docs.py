"""The manual matches the code, and what it shows runs."""

import os
import re
import runpy
import shlex
import signal
import webbrowser
from pathlib import Path

import pytest

from bugbot_astar.cli.main import main
from bugbot_astar.interop.settings import PARAMETER_NAMES

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)\n *```", text, re.DOTALL)


def commands(text):
    return re.findall(r"^ *\$ (.*)$", "\n".join(blocks(text, "console")), re.MULTILINE)


def test_the_settings_page_is_what_the_declarations_give():
    page = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))["page"]()
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == page + "\n"


@each_page
def test_the_commands_and_snippets_run(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for name, content in re.findall(r"this as\s+`(.*?)`:\s+```\w+\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    # Ctrl-C comes as soon as `serve` would open a browser.
    monkeypatch.setattr(webbrowser, "open", lambda _: os.kill(os.getpid(), signal.SIGINT))
    for snippet in blocks(text, "python"):
        exec(snippet, {"__name__": "__main__"})
    for program, *arguments in (shlex.split(line, comments=True) for line in commands(text)):
        if program == "bugbot-astar":
            assert main(arguments) == 0, arguments


@each_page
def test_the_ros_commands_name_what_exists(page):
    launch_only = {"map_topic", "params_file", "rviz", "namespace", "__ns"}
    for line in commands(page.read_text(encoding="utf-8")):
        if found := re.match(r"ros2 launch bugbot_astar (\S+)", line):
            assert (ROOT / "launch" / found[1]).exists()
            assert set(re.findall(r"(\w+):=", line)) <= PARAMETER_NAMES | launch_only
        elif found := re.match(r"ros2 run bugbot_astar (\w+) ", line):
            assert (ROOT / "bugbot_astar" / "ros" / f"{found[1]}.py").exists()
        elif found := re.match(r"ros2 param set \S+ (\w+)", line):
            assert found[1] in PARAMETER_NAMES


@each_page
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
