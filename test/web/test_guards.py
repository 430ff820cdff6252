"""The live page moves robots, so it is shut to all but its own address, and stops a real one."""

import json
import socket
import time
from urllib.parse import urlsplit

import aiohttp
import pytest
from fake_bugbot import FakeBugBot
from page_client import fetch

from bugbot_astar.cli.main import main
from bugbot_astar.robots import contract
from bugbot_astar.web.gate import Gate

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
DOORS = [("/", {}, 200), ("/map.yaml", {}, 200), ("/socket", UPGRADE, 101)]


def test_every_request_needs_the_token_our_origin_and_a_name_of_loopback(serve):
    address, other = serve("lesson"), urlsplit(serve("lesson"))
    ours = urlsplit(address)
    assert ours.hostname == "127.0.0.1"
    assert len(ours.query) > 30
    for path, headers, welcome in DOORS:

        def status(query=None, path=path, headers=headers, **more):
            return fetch(address, path, query, **headers, **more)[0]

        assert status() == status(Origin=f"http://{ours.netloc}") == welcome
        assert status(Host=f"localhost:{ours.port}") == welcome
        for query in ("", "token=", other.query, ours.query[:-1], "token=%C3%A9%FF"):
            assert status(query) == 403, query
        for origin in ("null", f"http://{other.netloc}", "http://site.test"):
            assert status(Origin=origin) == 403, origin
        for host in ("site.test", "localhost.site.test", "site.test@localhost", "[", ""):
            assert status(Host=host, Origin=f"http://{host}") == 403, host
        assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="iframe") == 403


def test_on_a_network_any_host_name_will_do_but_no_other_origin():
    gate = Gate("0.0.0.0", 8080)  # It listens to nothing.
    token, host = gate.address.partition("token=")[2], {"Host": "robot.test:8080"}
    assert not gate.refusal(host | {"Origin": "http://robot.test:8080"}, token)
    assert gate.refusal(host | {"Origin": "http://site.test"}, token)
    assert gate.refusal(host, "")


def test_no_path_or_code_that_a_page_names_is_used(serve, connect, tmp_path):
    (mine := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nh = min")
    page = connect(address := serve("lesson"))
    page.send("tune", algorithm="astar", heuristic=f"{mine}:h", weight=1)
    assert "heuristic must be one of" in page.until("notice")["text"]
    assert not (tmp_path / "ran").exists()
    for path in (str(mine), f"/../../../../..{mine}", "/page/live.css", "/server.py"):
        assert fetch(address, path)[0] == 404


def test_a_bad_message_gets_a_sentence_and_a_long_one_ends_its_link(serve, connect):
    page = connect(address := serve("lesson"))
    goal = {"type": "goal", "gesture": 0, "x": 1, "y": 1}
    for text, words in [
        ("[" * 1000, "JSON object"),
        ('{"type": "close"}', "type must be one of"),
        (json.dumps(goal | {"x": float("nan")}), "x must be a number"),
        (json.dumps(goal | {"y": "1"}), "y must be a number"),
        ('{"type": "choose", "index": 1}', "index must be a number from 0 to 0"),
    ]:
        page.run(page.socket.send_str(text))
        assert words in page.until("notice")["text"]
    page.send(**goal, padding="x" * 1024)
    while (frame := page.receive()).type is aiohttp.WSMsgType.BINARY:
        pass
    assert frame.data == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    assert connect(address).until("choices")["goal"] == [1.725, 1.725]


def test_a_port_that_is_taken_or_a_blank_host_is_bad_input(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "lesson", "--port", str(taken.getsockname()[1])]) == 2
    assert "already in use" in capsys.readouterr().err
    assert main(["serve", "lesson", "--host", ""]) == 2


@pytest.fixture
def bugbot(monkeypatch):
    robot = FakeBugBot(wall=167)
    monkeypatch.setattr(contract, "import_library", lambda: robot)
    return robot


def wait_for_rest(bugbot):
    began = time.monotonic()
    while any(bugbot.command) or time.time() - last_push(bugbot) < 0.3:
        assert time.monotonic() - began < 30
        time.sleep(0.05)
    assert "dead_man" not in [event["call"] for event in bugbot.events[-3:]]


def last_push(bugbot):
    return max(event["time"] for event in bugbot.events.copy() if any(event["command"]))


def test_a_real_bugbot_moves_only_when_placed_and_while_a_page_is_there(serve, connect, bugbot):
    address = serve("--robot", "library")
    page, second = connect(address), connect(address)
    page.send("drive")
    assert "Stand the BugBot" in page.until("notice")["text"]
    assert not any(any(event["command"]) for event in bugbot.events)

    def set_off():
        page.send("drive")
        page.until("robot", lambda robot: robot["reason"] == "DRIVING" and any(bugbot.command))

    page.send("on_start")
    page.send("explore")
    assert "explore_bounds" in page.until("notice")["text"]
    set_off()
    second.close()
    for _ in range(5):
        assert page.until("robot")["isActive"], "one page is enough"
    page.send("stop")
    assert "Stopped" in page.until_status("CANCELLED")["message"]
    wait_for_rest(bugbot)

    set_off()
    time.sleep(2)
    wait_for_rest(bugbot)
    assert "silent for 2 s" in page.until_status("CANCELLED")["message"]

    set_off()
    page.close()
    wait_for_rest(bugbot)
    assert "closed" in connect(address).until_status("CANCELLED")["message"]
