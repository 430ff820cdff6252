"""The page of `serve`, in a real browser."""

import http.server
import json
import threading
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from browser import DESKTOP, PROJECTOR, SIDEWAYS, UPRIGHT
from page_client import fetch

from bugbot_astar import Autopilot, find_path, load_map, load_world
from bugbot_astar.cli import serve as command
from bugbot_astar.cli.main import _parse
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.robot_display import RobotDisplay
from bugbot_astar.web.server import PageServer

MAT = "size: [1.2, 0.8]\nresolution: 0.02\nstart: [0.21, 0.41, 0]\ngoal: [1.01, 0.41]"
CAPTION = "document.querySelector('.chosen figcaption').textContent.replaceAll('\\u00a0', ' ')"


@pytest.fixture
def mat(tmp_path):
    (tmp_path / "mat.yaml").write_text(MAT)
    return tmp_path / "mat.yaml"


@pytest.fixture
def show(browser, serve):
    """Opens an address. The page must raise nothing, and fetch nothing from elsewhere."""

    def show(address, screen=DESKTOP, dark=False):
        browser.open(address, screen, dark)
        browser.evaluate("ready.then((page) => { window.page = page; })")
        browser.address = address
        return browser

    yield show
    assert not (thrown := browser.heard("Runtime.exceptionThrown")), json.dumps(thrown)
    for sent in browser.heard("Network.requestWillBeSent"):
        assert sent["request"]["url"].startswith(("data:", "blob:", "http://127.0.0.1:"))
    browser.open("about:blank")


def answered(page):
    """Wait for the race that follows the page's last change."""
    page.until("page.search.race.serial === page.link.serial")


def drawn_world(page, folder):
    answered(page)
    (folder / "drawn.yaml").write_bytes(fetch(page.address, "/map.yaml")[2])
    return load_world(folder / "drawn.yaml")


def value_at(grid, x, y):
    return grid.cells[grid.world_to_cell(x, y)]


def pick(page, name, value):
    page.evaluate(
        f"Object.assign(byId('{name}'), {{value: '{value}'}}).onchange({{target: byId('{name}')}})"
    )


def test_a_student_draws_drags_undoes_reloads_and_downloads(show, serve, mat, tmp_path):
    page = show(serve(mat))
    assert "0.80 m long" in page.evaluate(CAPTION)
    page.drag(*(page.pixel_of(0.61, y) for y in (0.01, 0.25, 0.45)))
    page.click("[value=terrain]")
    page.drag(page.pixel_of(0.81, 0.11), page.pixel_of(0.81, 0.71))
    page.drag(*(page.pixel_of(1.01, y) for y in (0.41, 0.3, 0.21)))
    page.click("[value=erase]")
    page.drag(page.pixel_of(0.5, 0.31), page.pixel_of(0.7, 0.31))
    assert value_at(drawn_world(page, tmp_path).grid, 0.61, 0.31) == 0
    page.press("z", control=True)
    answered(page)
    page.press("Home")
    page.press("ArrowRight", shift=True)

    page = show(page.address)
    assert page.text("#position").startswith("Step 10 of")
    page.press("End")
    page.call(
        "Browser.setDownloadBehavior",
        behavior="allow",
        downloadPath=str(tmp_path),
        eventsEnabled=True,
    )
    page.click("#download")
    while "completed" not in [each["state"] for each in page.heard("Browser.downloadProgress")]:
        page.receive()
    grid = load_map(file := tmp_path / "map.yaml")
    assert [value_at(grid, 0.61, y) for y in (0.01, 0.31, 0.45, 0.55)] == [100, 100, 100, 0]
    assert grid.terrain[grid.world_to_cell(0.81, 0.41)] == 3
    assert load_world(file).goal == pytest.approx((1.01, 0.21))
    plan = find_path(file, heuristic="octile", smooth_path=False)
    figures = f"{plan.expanded:,} cells; {plan.length:.2f} m long, cost {plan.cost:.2f}"
    assert page.evaluate(CAPTION).startswith(figures)

    for _ in range(3):  # One for each drag: the history outlasted the reload.
        page.click("#undo")
    assert not drawn_world(page, tmp_path).grid.cells.any()
    page.until("byId('undo').disabled")


def test_the_controls_tune_and_race_searches_and_judge_ones_own(show, serve, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def high(dx, dy): return 2 * dx\ndef bad(dx, dy): return dx and 1 / 0"
    )
    mine = [
        word for name in ("bad", "high") for word in ("--heuristic", f"{tmp_path}/mine.py:{name}")
    ]
    page = show(serve("lesson", *mine))
    assert (page.text("#chosen"), page.text("#verdict-label")) == ("A* mine:high", "too high")
    page.click("#faults")
    assert page.count_pixels("too-high") > 100
    pick(page, "heuristic", "mine:bad")
    page.until("byId('why').textContent.includes('ZeroDivisionError')")
    pick(page, "heuristic", "octile")
    page.until(f"{CAPTION}.startsWith('680 cells; 331.4 cm')")
    page.click("#weight-slider", across=0.99)
    page.until("byId('chosen').textContent === 'A* octile, w=5'")
    page.click("#add_rival")
    page.until("byId('chosen').textContent === 'Dijkstra' && byId('weight').disabled")
    pick(page, "algorithm", "greedy")
    page.until("byId('chosen').textContent === 'Greedy octile'")
    page.click("figure:first-child button")
    page.until("byId('weight').value === '5'")
    page.click("#keep_chosen")
    page.until("document.querySelectorAll('figure').length === 1")
    assert page.text("#chosen") == "A* octile, w=5"


def test_the_robot_stops_when_told_and_goes_round_a_dropped_box(show, serve, mat):
    page = show(serve(mat))
    page.click("#drive")
    page.until("byId('reason').textContent === 'DRIVING'")
    page.click("#stop")
    page.until("byId('reason').textContent === 'CANCELLED'")
    page.click("[value=box]")
    page.drag(page.pixel_of(0.21, 0.41))
    page.until("byId('notice').textContent.includes('land on the robot')")
    page.drag(page.pixel_of(0.61, 0.41))
    pick(page, "pace", 16)
    page.click("#drive")
    page.until("byId('reason').textContent === 'ARRIVED'")
    scene = page.evaluate(
        "(({ truthTrail, touches, scan }) => ({ truthTrail, touches, scan }))(page.robot.scene)"
    )
    assert max(abs(y - 0.41) for _, y, _ in scene["truthTrail"]) > 0.12
    assert scene["scan"]
    assert not scene["touches"]
    assert {"true", "believed"} <= set(page.drawn_texts())
    assert page.count_pixels("unmapped") > 1000


def test_the_search_stays_whole_until_a_late_robot_can_be_shown(show, serve, mat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(RobotDisplay, "update", lambda *_: None)
        page = show(serve(mat))
        page.click("#drive")
        page.stage("stage.view.draw()")
        assert page.box("#close-up")["width"] > 0
    page.until("byId('robot-close-up').clientWidth > 0 && page.stage.view === page.robot")


def test_the_keyboard_alone_draws_and_drives(show, serve, mat, tmp_path):
    page = show(serve(mat))
    page.tab_to("figure canvas")  # The cursor sets out from the goal.
    page.press("ArrowLeft", shift=True)
    page.press("Enter")
    page.press("ArrowUp", shift=True)
    page.press("Enter", shift=True)
    page.press("g")
    page.press("ArrowRight", shift=True)
    page.press("Enter")
    world = drawn_world(page, tmp_path)
    assert np.argwhere(world.grid.cells).tolist() == [[row, 40] for row in range(20, 31)]
    assert world.goal == pytest.approx((1.01, 0.61))
    page.tab_to("#drive")
    page.press("Enter")
    page.until("byId('reason').textContent === 'DRIVING'")
    page.press("Escape")
    page.until("byId('reason').textContent === 'CANCELLED'")


def test_one_finger_draws_and_two_only_zoom(show, serve, mat, tmp_path):
    page = show(serve(mat), UPRIGHT)
    page.touch([page.pixel_of(0.61, y) for y in (0.11, 0.31, 0.51)])
    cells = drawn_world(page, tmp_path).grid.cells
    assert cells[5:26, 30].all()
    x, y = page.pixel_of(0.6, 0.65)
    page.touch(*([(x + side * gap, y) for gap in (30, 45, 60)] for side in (-1, 1)))
    assert page.stage("stage.camera.zoom") == pytest.approx(2, abs=0.05)
    assert (drawn_world(page, tmp_path).grid.cells == cells).all()


def test_stop_and_the_map_are_always_in_view_and_the_text_is_legible(show, serve, mat):
    page = show(serve(mat), dark=True)
    for screen in (UPRIGHT, SIDEWAYS, PROJECTOR):
        page.set_screen(screen, dark=True)
        for view, last in (("robot", "#download"), ("search", "#notes")):
            page.evaluate(f"page.choose('{view}')")
            page.until(f"page.stage.view === page.{view}")
            page.evaluate(f"document.querySelector('{last}').scrollIntoView()")
            page.settle()
            for selector in ("#stop", ".chosen canvas"):
                box = page.box(selector)
                middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
                assert page.evaluate(f"document.elementFromPoint{middle}.matches('{selector}')")
            assert page.evaluate("document.documentElement.scrollWidth") <= screen[0]
            assert page.smallest_text() >= (18 if screen == PROJECTOR else 12)
    assert np.median(page.screenshot()) < 60, "it is dark"


def test_a_page_says_when_it_has_lost_touch_and_holds_back_orders(show, mat):
    with command.serving(_parse(["serve", str(mat)])) as address:
        page = show(address)
        assert page.evaluate("byId('lost').hidden")
    page.until("byId('lost').textContent.includes('lost touch')")
    page.click("#drive")
    assert "not sent" in page.text("#notice")


def test_orders_for_a_running_robot_are_aimed_and_only_stop_outlasts_a_silence(show, stack):
    heard, thaw, bulletin = [], threading.Event(), Bulletin()

    def note(message):
        heard.append([*message.point(), message.heading()])

    handlers = {"go_to": note, "set_pose": note, "stop": lambda _: heard.append("stop")}
    handlers["explore"] = lambda _: thaw.wait(30)  # The whole server falls silent.
    robot = SimpleNamespace(bulletin=bulletin, handlers=handlers, downloads={}, when_lost="On.")
    server = stack.enter_context(closing(PageServer("A robot", robot, "127.0.0.1", 0)))
    pilot, bulletin.last_heard["a page"] = Autopilot(load_map("arena")), 0
    RobotDisplay(bulletin).update(pilot, pilot.status, None)

    page = show(server.gate.address)
    page.click("[value=set_pose]")
    page.drag(*(page.pixel_of(0.5, y) for y in (0.5, 0.7, 0.9)))
    page.click("[value=go_to]")
    for x in (1.5, 1.7):  # The second tap only reads a cell.
        page.drag(page.pixel_of(x, 1))
    page.click("#explore")
    page.until("!byId('lost').hidden")
    page.click("[value=go_to]")
    page.drag(page.pixel_of(1, 1))
    page.click("#stop")
    thaw.set()
    page.until("byId('lost').hidden")
    while "stop" not in heard:
        page.settle()
    pose, goal = (order for order in heard if order != "stop")
    assert pose == pytest.approx([0.5, 0.5, np.pi / 2], abs=0.01)
    assert goal == pytest.approx([1.5, 1, None], abs=0.01)


def test_another_origin_cannot_use_it_even_with_the_token(browser, serve, stack):
    class OtherSite(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    address = serve("lesson")
    site = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite))
    threading.Thread(target=site.serve_forever, args=[0.05]).start()
    stack.callback(site.shutdown)
    socket = address.replace("http", "ws").replace("/?", "/socket?")
    attempt = f"""new Promise((done) => Object.assign(new WebSocket('{socket}'), {{
        onopen: () => done('open'), onerror: () => done('refused') }}))"""
    browser.open(f"http://127.0.0.1:{site.server_port}/")
    assert browser.evaluate(attempt) == "refused"
    browser.open(address.partition("?")[0])
    assert "with its token" in browser.text("body")
    browser.open(address)
    assert browser.evaluate(attempt) == "open"
    browser.open("about:blank")
