"""The guarded YAML reader."""

import pytest

from bugbot_astar.maps.yaml_file import read_yaml


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "file.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_yaml(tmp_path / "file.yaml")

    return read


def bomb(template):
    levels = (f"l{n + 1}: &l{n + 1} " + template % ", ".join([f"*l{n}"] * 9) for n in range(12))
    return "l0: &l0 {a: 1}\n" + "\n".join(levels)


def test_numbers_are_what_they_look_like(read):
    values = read("a: [5e-2, 1E3, -.5, 010, 09, 0x10, 2, 1:30, '5e-2']")["a"]
    assert values == [0.05, 1000, -0.5, 10, 9, 16, 2, "1:30", "5e-2"]
    assert type(values[6]) is int


def test_anchors_and_merges_work(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param(bomb("[%s]"), "at most 100,000 values", id="aliases"),
        pytest.param(bomb("{<<: [%s]}"), "at most 100,000 values", id="merges"),
        pytest.param("a: " + "[" * 40 + "]" * 40, "32 deep", id="nesting"),
        pytest.param("a: " + "[" * 100_000, "nest", id="endless nesting"),
        pytest.param("#" * 1_000_001, "at most 1,000,000 bytes", id="size"),
        ("a: &a [*a]", "at most"),
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is given twice"),
        ("a: 1\nb: c: d", "line 2"),
        ("a: !!python/name:os.getcwd", "constructor"),
        ("a: !!bool maybe", "tag"),
        ("a: café".encode("cp1252"), "UTF-8"),
        ("a:\xa01\nb: 2", "line 1 holds a no-break space"),
        ("", "key: value"),
        ("size:2", "space after each colon"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, text, words):
    with pytest.raises(ValueError, match=f"file.yaml: .*{words}"):
        read(text)


def test_a_missing_file_is_a_value_error(tmp_path):
    with pytest.raises(ValueError, match=r"no file .*gone"):
        read_yaml(tmp_path / "gone.yaml")
