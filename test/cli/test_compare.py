"""`compare`, and the lesson's table."""

import pytest


def searches(result):
    assert result.status == 0
    return {row["name"]: row for row in result.json["searches"]}


@pytest.mark.parametrize(
    ("flags", "name", "centimetres", "expanded"),
    [
        ("", "Dijkstra", 331.42, 1038),
        ("", "A* octile", 331.42, 680),
        ("", "A* euclidean", 331.42, 696),
        ("", "A* chebyshev", 331.42, 722),
        ("", "A* manhattan", 331.42, 585),
        ("", "A* octile, w=1.5", 335.56, 588),
        ("--no-cut-corners", "A* octile", 343.14, 688),
    ],
)
def test_the_lesson_s_table(cli, flags, name, centimetres, expanded):
    row = searches(cli(f"compare lesson --json {flags}"))[name]
    assert (round(row["cost"] * 100, 2), row["expanded"]) == (centimetres, expanded)


def test_the_lesson_with_four_neighbours_makes_manhattan_admissible(cli):
    row = searches(cli("compare lesson --json --connectivity four"))["A* manhattan"]
    assert (row["cost"], row["admissible"], row["bound"]) == (pytest.approx(3.9), True, 1)


def test_the_printed_table_fits_80_columns(cli):
    lines = cli("compare lesson").out.splitlines()
    assert lines[2].split()[:6] == ["Dijkstra", "331.4", "cm", "0.0%", "1", "1038"]
    assert lines[5].split()[:7] == ["A*", "octile", "331.4", "cm", "0.0%", "1", "680"]
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("source", ["arena", "lesson", "lesson --robot-radius 0.03"])
def test_every_search_keeps_its_bound(cli, source):
    result = cli(f"compare {source} --json --weights 0.5 2 --weight 2")
    rows, optimum = searches(result), result.json["optimum"]
    assert optimum == pytest.approx(cli(f"plan {source} --json").json["cost"], rel=1e-4)
    for row in rows.values():
        assert row["excess"] == pytest.approx(row["cost"] / optimum - 1)
        assert row["bound"] is None or row["cost"] <= row["bound"] * optimum * 1.0001
    assert len(rows) == len(result.json["searches"])
    inadmissible = [name for name, row in rows.items() if not row["admissible"]]
    assert inadmissible == ["A* manhattan", "A* octile, w=2"]
    assert rows["Greedy octile"]["bound"] is None


def test_plan_and_compare_count_the_same_cells(cli):
    rows = searches(cli("compare arena --json"))
    assert rows["A* auto"]["expanded"] == cli("plan arena --json").json["expanded"]
    assert rows["A* auto + tables"]["expanded"] < rows["A* auto"]["expanded"]
    assert cli("plan lesson --json").json["expanded"] == 680


def test_breadth_first_takes_the_short_way_through_mud_and_pays_for_it(cli, tmp_path):
    (tmp_path / "mud.yaml").write_text(
        "size: [7, 5]\nresolution: 1\nterrain: [[3, 1, 1, 4, 11]]\n"
        "start: [0.5, 2.5]\ngoal: [6.5, 2.5]"
    )
    line = "compare mud.yaml --connectivity four"
    rows = searches(cli(line, "--json"))
    figures = [
        rows[name][key] for name in ("Breadth-first", "Dijkstra") for key in ("length", "cost")
    ]
    assert figures == pytest.approx([6, 16, 10, 10])
    assert "Breadth-first 6.00 m 16.00 60.0% none" in " ".join(cli(line).out.split())
    assert max(map(len, cli(line).out.splitlines())) <= 80


def test_any_angle_search_claims_no_optimum(cli):
    result = cli("compare arena --json --connectivity any")
    assert result.json["optimum"] is None
    assert not searches(result)["A* octile"]["admissible"]


def test_heuristic_and_algorithm_narrow_the_comparison(cli):
    rows = searches(cli("compare arena --json --algorithm greedy --heuristic euclidean"))
    assert list(rows) == ["Dijkstra", "Greedy euclidean"]


def test_the_lesson_s_search_takes_several_goals(cli):
    flags = "--json --goal 1.725 1.725 --goal 0 0 --goal 0.325 1.325"
    assert cli(f"compare lesson {flags}").json["optimum"] == pytest.approx(1.0)


def test_a_search_that_runs_out_of_time_has_no_cost(cli, tmp_path):
    (tmp_path / "hall.yaml").write_text("size: [9, 9]\nresolution: 0.01")
    flags = "--start 4 4 --goal 5 5 --algorithm greedy --max-planning-time 1e-9"
    rows = searches(cli(f"compare hall.yaml --json {flags}"))
    assert rows["Dijkstra"]["cost"] is rows["Dijkstra"]["excess"] is None
    assert rows["Greedy octile"]["cost"] == pytest.approx(2**0.5)
    assert "timeout" in cli(f"compare hall.yaml {flags}").out
