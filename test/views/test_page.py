"""The step-through page, in a real browser."""

import json
import re
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from browser import PROJECTOR, SIDEWAYS, UPRIGHT

from bugbot_astar import GridMap, compare, find_path
from bugbot_astar.cli.main import main
from bugbot_astar.search.heuristics import octile
from bugbot_astar.teaching import trial as trial_module
from bugbot_astar.views.page import search as search_page

ROWS = "[...byId('open').rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
MAT = "size: [1, 0.6]\nresolution: 0.025\nwalls: [[0.5, 0, 0.05, 0.3]]\n"
MAT += "terrain: [[0.2, 0, 0.2, 0.4, 3]]\nstart: [0.1, 0.1]\ngoal: [0.85, 0.15]"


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
    page.drag(page.pixel_of(0.375, 0.325))
    assert page.text("#cell") == (
        "(7, 6) is open: g 5.00, h 195.92, f 200.92, parent (6, 6). It is at x 0.375, y 0.325 m."
    )
    page.press("ArrowRight", shift=True)
    assert page.text("#cell").startswith("(7, 6) was expanded at step"), "the pick outlasts steps"
    page.drag(page.pixel_of(0.725, 0.325))
    assert page.text("#cell").startswith("(14, 6) is an obstacle.")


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
    for _ in range(3):  # The list grows as it is scrolled.
        page.evaluate("ready.then((view) => view.timeline.goTo(90))")
        page.evaluate("byId('list').scrollTop += 1000")
        page.settle()
    assert len(page.evaluate(ROWS)) > 30
    for steps in (7, 90):
        page.evaluate(f"ready.then((view) => view.timeline.goTo({steps}))")
        for number, trial in enumerate(race.trials, start=1):
            page.click(f"figure:nth-child({number}) button")
            record, rows = trial.record, page.evaluate(ROWS)
            waiting = record.open_list(min(steps, len(record.taken)))[: max(16, len(rows))]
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
    page = show(["compare", tmp_path / f"{name}.yaml", *flags], screen=UPRIGHT)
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


def verdicts(page):
    return page.evaluate("[...document.querySelectorAll('figcaption b')].map((b) => b.textContent)")


def slightly_high(dx, dy):
    return 1.03 * octile(dx, dy)


def patchy(dx, dy):
    return octile(dx, dy) * (round(dx / 0.05) % 2)


@pytest.mark.parametrize(
    ("heuristic", "label", "words", "shade"),
    [
        (slightly_high, "too high", "Its path happens to be optimal", "too-high"),
        (patchy, "admissible, not consistent", "falls by more than a step costs", "too-steep"),
    ],
)
def test_a_race_judges_each_heuristic_and_shows_where_it_fails(
    show, heuristic, label, words, shade
):
    page = show(compare("lesson", heuristic=heuristic, weights=[], algorithm="astar"))
    assert verdicts(page) == ["no estimate", *["consistent"] * 3, "too high", label]
    assert words in page.text("#verdict")
    assert page.count_pixels(shade) < 20, "only the edge of the goal's star is like it"
    page.click("#faults")
    assert page.count_pixels(shade) > 100


def test_an_audit_has_a_page_on_which_any_cell_can_be_read(show):
    page = show(["audit", "lesson", "--heuristic", "manhattan"])
    assert page.text("h1") == "Not admissible"
    page.drag(page.pixel_of(1.625, 1.625))  # two diagonal steps from the goal
    assert "h = 0.2000 m, and a true cost of 0.1414 m: h is too high" in page.text("#cell")
    assert page.count_pixels("too-high") > 1000


def test_the_page_gives_the_lesson_the_figure_that_the_table_does(show, capsys):
    page = show(["compare", "lesson", "--start", 0.3, 0.3, "--goal", 1.7, 1.7])
    assert re.search(r"A\* octile +331\.4 cm", capsys.readouterr().out)
    page.press("End")
    assert "331.4 cm" in page.text("#why")
    assert "338.5" not in page.evaluate("document.body.innerText")


@pytest.mark.parametrize(
    "flags", ["lesson", "lesson --weight 1.5", "lesson --connectivity any --weight 1"]
)
def test_every_sum_adds_up_when_checked_by_hand(show, flags):
    page = show(["plan", *flags.split()])
    texts = page.evaluate("""ready.then(({ replay }) => Array.from(replay.taken, (_, step) => [
        story(replay, step + 1),
        describeCell(replay, replay.floor.grid.centreOf(replay.cell(replay.taken[step])), step + 1),
    ]))""")
    weight = Decimal(flags.partition("--weight ")[2] or 1)
    sums = [
        re.search(r"= ([\d.]+) \+ (?:1.5 × )?([\d.]+) = ([\d.]+\d)", why) for why, _ in texts[1:]
    ]
    sums += [re.search(r"g ([\d.]+), h ([\d.]+), f ([\d.]+)", cell) for _, cell in texts]
    assert len(sums) > 500
    for found in sums:
        g, h, f = map(Decimal, found.groups())
        assert (g + weight * h).quantize(f, ROUND_HALF_UP) == f, found[0]


def test_an_any_angle_trace_adds_up_too(capsys):
    main(["plan", "lesson", "--connectivity", "any", "--trace", "--json"])
    steps = json.loads(capsys.readouterr().out)["trace"]
    for entry in (each for step in steps for each in (step, *step["queued"])):
        assert entry["g"] + entry["h"] == pytest.approx(entry["f"], abs=1e-5)


def test_the_keyboard_alone_picks_zooms_and_pans(show):
    page = show(["plan", "lesson"])
    page.tab_to("figure canvas")
    for key in ("+", "+", "ArrowUp", "."):
        page.press(key)
    assert page.text("#cell").startswith("(6, 7) is open")
    assert not page.stage("board.shows([1.825, 0.375])")
    for _ in range(3):
        page.press("ArrowRight", shift=True)
    assert page.text("#cell").startswith("(36, 7) has not been reached")
    assert page.stage("board.shows([1.825, 0.375])")
    assert step(page) == 1


def test_a_pinch_zooms_about_its_middle_and_one_finger_pans(show):
    page = show(["plan", "lesson"], screen=UPRIGHT)
    x, y = page.pixel_of(1, 1)
    page.touch(*([(x + side * gap, y) for gap in (30, 45, 60)] for side in (-1, 1)))
    assert page.stage("stage.camera.zoom") == pytest.approx(2, abs=0.05)
    assert page.pixel_of(1, 1) == pytest.approx((x, y), abs=3)
    page.touch([(x, y), (x + 25, y), (x + 50, y)])
    assert page.pixel_of(1, 1) == pytest.approx((x + 50, y), abs=3)
    page.touch([page.pixel_of(0.925, 1.025)])
    assert page.text("#cell").startswith("(18, 20)")


def test_a_long_name_keeps_its_weight(show):
    def function(dx, dy):
        return octile(dx, dy)

    function.__name__ = "long" * 30
    page = show(compare("lesson", heuristic=function, weights=[1.25], algorithm="astar"))
    title = "figure:last-child button"
    assert page.text(title).endswith("w=1.25")
    assert page.evaluate(
        f"((b) => b.scrollWidth <= b.clientWidth)(document.querySelector('{title}'))"
    )


@pytest.mark.parametrize("screen", [UPRIGHT, SIDEWAYS, PROJECTOR], ids=str)
def test_the_map_and_its_explanation_share_one_screen_in_legible_text(show, screen):
    page = show(compare("lesson", algorithm="greedy"), screen=screen, dark=True)
    page.press("ArrowRight", shift=True)
    for selector in (".chosen canvas", "#step", "#why"):
        box = page.box(selector)
        assert 0 <= box["left"] < box["right"] <= screen[0], selector
        assert 0 <= box["top"] < box["bottom"] <= screen[1], selector
    assert page.smallest_text() >= (18 if screen == PROJECTOR else 12)
    assert np.median(page.screenshot()) < 60, "it is dark"


def test_a_turned_map_lies_as_in_its_picture_on_axes_in_metres(show):
    cells = np.zeros((20, 40), bool)
    cells[:5, 30:] = True
    page = show(
        compare(
            GridMap(cells, 0.1, (10, 5, np.pi)),
            (9, 4),
            (7, 3.5),
            robot_radius=0.1,
            algorithm="dijkstra",
        )
    )
    assert page.stage("board.inView") == pytest.approx([6, 3, 10, 5])
    assert page.screenshot().getpixel(page.pixel_of(6.55, 4.75)) == (0x26, 0x30, 0x3D)
    assert page.pixel_of(6.5, 4.75) < page.pixel_of(9, 4)
    assert {"m", "6", "10", "3", "5"} <= set(page.drawn_texts())
    assert page.text("#legend").startswith("startgoalpath")


@pytest.mark.parametrize("pushes", [1_000_000, 2000], ids=["whole", "thinned"])
def test_on_a_building_the_frontier_shows_and_a_zoomed_view_keeps_it(show, monkeypatch, pushes):
    monkeypatch.setattr(search_page, "MAX_PUSHES", pushes)
    corridor = GridMap(np.zeros((30, 1500), bool), 0.05)
    page = show(compare(corridor, (1, 0.7), (74, 0.7), algorithm="dijkstra"))
    page.click("#slider", across=0.3)
    assert page.count_pixels("frontier") > 25
    for _ in range(5):
        page.press("+")
    view = page.stage("board.inView")
    page.press("ArrowRight", shift=True)
    assert page.stage("board.inView") == view, "a step does not move the view"
    page.click("#slider", across=0.7)
    assert page.count_pixels("open") + page.count_pixels("frontier") > 1000
