"""The step-through page, in a real browser."""

import re

import pytest
from browser import PROGRAM, Browser

from bugbot_astar import compare, draw, find_path
from bugbot_astar.cli.main import main
from bugbot_astar.teaching import trial as trial_module
from bugbot_astar.views import search_page

ROWS = "[...byId('open').rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
MAT = "size: [1, 0.6]\nresolution: 0.025\nwalls: [[0.5, 0, 0.05, 0.3]]\n"
MAT += "terrain: [[0.2, 0, 0.2, 0.4, 3]]\nstart: [0.1, 0.1]\ngoal: [0.85, 0.15]"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not PROGRAM:
        pytest.skip("no Chromium is installed")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of a comparison or of a command line, which must raise and fetch nothing."""
    file = tmp_path / "page.html"

    def show(subject, **size):
        if isinstance(subject, list):
            main([*map(str, subject), "--picture", str(file)])
        else:
            draw(subject, file)
        browser.open(file, **size)
        browser.evaluate("ready.then(() => {})")
        return browser

    yield show
    assert not browser.heard("Runtime.exceptionThrown")
    urls = {sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")}
    assert {url for url in urls if not url.startswith("data:")} == {file.as_uri()}


def step(page):
    return int(re.search(r"Step ([\d,]+)", page.text("#position"))[1].replace(",", ""))


def test_the_first_steps_of_the_lesson_are_those_worked_by_hand(show):
    page = show(["plan", "lesson"])
    assert page.evaluate(ROWS) == [["(6, 6)", "0.00", "197.99", "197.99", "none"]]
    page.click("#step")
    assert page.evaluate(ROWS)[:3] == [
        ["(7, 7)", "7.07", "190.92", "197.99", "(6, 6)"],
        ["(6, 7)", "5.00", "195.92", "200.92", "(6, 6)"],
        ["(7, 6)", "5.00", "195.92", "200.92", "(6, 6)"],
    ]
    page.click("#step")
    assert page.text("#why") == (
        "(7, 7) came next because its f = g + h = 7.07 + 190.92 = 197.99 was the lowest of the 8 "
        "on the open list. It added 5 cells."
    )
    page.click("figure canvas", 7.5 / 40, 1 - 6.5 / 40)
    assert page.text("#cell") == "(7, 6) is open: g 5.00, h 195.92, f 200.92, parent (6, 6)."


def test_the_mouse_and_the_keyboard_move_through_the_search(show):
    page = show(["plan", "lesson"])
    for act, expected in [
        (lambda: page.press("ArrowRight", shift=True), 10),
        (lambda: page.press("ArrowLeft"), 9),
        (lambda: page.click("#back"), 8),
        (lambda: page.click("#slider"), 340),
        (lambda: page.press("ArrowRight"), 341),
        (lambda: page.press("End"), 680),
        (lambda: page.click("#step"), 680),
    ]:
        act()
        assert step(page) == expected
    assert "331.4 cm long" in page.text("#why")
    page.press("Home")
    page.press(" ")
    while step(page) < 3:
        assert page.text("#play") == "Pause"
    page.click("#play")
    assert page.text("#play") == "Play"


def test_each_search_of_a_race_shows_its_own_record_in_step(show, tmp_path):
    (tmp_path / "mat.yaml").write_text(MAT)
    race = compare(tmp_path / "mat.yaml", weights=[3], heuristic=lambda dx, dy: 9 * dx * dx)
    assert any(trial.reexpanded for trial in race.trials)
    page = show(race)
    for steps in (7, 90):
        page.evaluate(f"ready.then((player) => player.goTo({steps}))")
        for number, trial in enumerate(race.trials, start=1):
            page.click(f"figure:nth-child({number}) button")
            record, rows = trial.record, page.evaluate(ROWS)
            waiting = record.open_list(min(steps, len(record.taken)))[:100]
            assert page.text("#chosen").startswith(trial.name)
            assert [(row[0], row[4]) for row in rows] == [
                tuple(
                    str(tuple(cells[push, ::-1].tolist()))
                    for cells in (record.cells, record.parents)
                )
                for push in waiting
            ]
            for column, values in enumerate((record.g, record.h, record.f), start=1):
                assert [float(row[column]) for row in rows] == pytest.approx(
                    values[waiting], abs=6e-5
                )


def test_it_fits_a_phone_and_users_text_stays_text(show, tmp_path):
    name = "<img src=x onerror=alert(1)> $title &amp; " + "long" * 20
    (tmp_path / f"{name}.yaml").write_text(MAT)
    (tmp_path / f"{name}.py").write_text("def h(dx, dy): return dx")
    flags = ["--heuristic", f"{tmp_path / name}.py:h", "--algorithm", "greedy"]
    page = show(["compare", tmp_path / f"{name}.yaml", *flags], width=360, height=740)
    assert page.text("h1") == f"2 searches on {name}.yaml"
    assert page.text("#chosen") == f"Greedy {name}:h"
    assert page.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [
        0,
        360,
    ]


def test_a_record_that_was_cut_short_still_plays_to_the_end(show, monkeypatch):
    monkeypatch.setattr(trial_module, "KEPT_PUSHES", 500)
    page = show(["plan", "arena"])
    page.press("End")
    assert step(page) == find_path("arena", heuristic="octile").expanded
    assert "thinned" in page.text("#why")


def test_a_thinned_search_says_so_and_still_ends_with_its_path(show, monkeypatch):
    monkeypatch.setattr(search_page, "MAX_PUSHES", 200)
    page = show(["plan", "lesson"])
    assert "thinned: A* octile" in page.text("footer")
    page.click("#step")
    assert len(page.evaluate(ROWS)) == 8
    page.press("End")
    assert re.search(r"thinned.*331\.4 cm", page.text("#why"))


@pytest.mark.parametrize(
    ("flags", "words"), [("--robot-radius 0.25", "wide enough"), ("--goal 0.74 0.5", "obstacle")]
)
def test_a_search_that_fails_says_why(show, flags, words):
    page = show(["plan", "arena", *flags.split()])
    page.press("End")
    assert words in page.text("#why")
