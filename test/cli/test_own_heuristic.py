"""`--heuristic FILE.py:NAME`, and `audit`."""

import pytest

MINE = """\
import math

def octile(dx, dy):
    return max(dx, dy) + (math.sqrt(2) - 1) * min(dx, dy)

def squared(dx, dy):
    return 9 * (dx * dx + dy * dy)

def patchy(dx, dy):
    return max(dx, dy) * (int(dx * 1234.5 + dy * 678.9) % 2)

def broken(dx, dy):
    return dx and dx / dy

def forgetful(dx, dy):
    print("thinking")
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "mine.py").write_text(MINE, encoding="utf-8-sig")
    (tmp_path / "typo.py").write_text("def h(dx, dy)\n    return 0")
    (tmp_path / "mat.yaml").write_text(
        "size: [1, 1]\nresolution: 0.02\nwalls: [[0.5, 0, 0.1, 0.7]]\n"
        "start: [0.2, 0.2]\ngoal: [0.8, 0.2]"
    )


@pytest.mark.parametrize("source", ["lesson", "mat.yaml"])
def test_a_student_s_octile_searches_just_as_ours_does(cli, source):
    mine, ours = (
        cli(f"plan {source} --json --heuristic {name}").json
        for name in ("mine.py:octile", "octile")
    )
    assert (mine["expanded"], mine["points"]) == (ours["expanded"], ours["points"])


def test_each_function_joins_the_race_with_its_audit_and_its_re_expansions(cli):
    line = "compare mat.yaml --heuristic mine.py:squared --heuristic mine.py:patchy"
    line += " --heuristic mine.py:octile --weights 3"
    rows = {row["name"]: row for row in cli(line, "--json").json["searches"]}
    names = ("octile", "patchy", "squared", "octile, w=3")
    verdicts = [
        (rows[f"A* mine:{n}"]["admissible"], rows[f"A* mine:{n}"]["consistent"]) for n in names
    ]
    assert verdicts == [(True, True), (True, False), (False, False), (False, False)]
    assert rows["A* mine:octile"]["reexpanded"] == 0 < rows["A* mine:patchy"]["reexpanded"]
    assert rows["A* mine:patchy"]["excess"] == pytest.approx(0, abs=1e-5)
    assert "Again" in cli(line).out
    assert "re-expansions" in cli("plan mat.yaml --heuristic mine.py:patchy").out


@pytest.mark.parametrize(
    ("heuristic", "status", "words"),
    [
        ("mine.py:octile", 0, "Admissible and consistent"),
        ("euclidean", 0, "Admissible and consistent"),
        ("mine.py:patchy", 1, "Admissible but not consistent"),
        ("manhattan", 1, "Not admissible"),
    ],
)
def test_the_audit_s_verdict_is_its_status(cli, heuristic, status, words):
    result = cli(f"audit lesson --json --heuristic {heuristic}")
    assert (result.status, result.json["cell"] is None) == (status, status == 0)
    assert result.json["message"].startswith(words)


def test_an_exact_heuristic_is_wholly_tight(cli, tmp_path):
    (tmp_path / "empty.yaml").write_text("size: [9, 9]\nresolution: 1")
    assert "100% of" in cli("audit empty.yaml --goal 4.5 4.5 --heuristic mine.py:octile").out


@pytest.mark.parametrize("command", ["plan", "compare", "audit"])
@pytest.mark.parametrize(
    ("heuristic", "words"),
    [
        ("mine.py", "FILE.py:NAME"),
        ("gone.py:h", "no file 'gone.py'"),
        ("mine.py:h", "no function 'h'; it has octile, squared"),
        ("typo.py:h", "SyntaxError"),
        ("mine.py:broken", "(line 13 of mine.py)"),
        ("mine.py:forgetful", "is None"),
    ],
)
def test_a_mistake_is_named(cli, command, heuristic, words):
    result = cli(f"{command} lesson --json --heuristic {heuristic}")
    assert (result.status, result.json["reason"]) == (2, "BAD_INPUT")
    assert words in result.json["message"]
