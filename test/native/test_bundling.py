"""Kernels that are joined mean what they meant apart, and errors still say where they are."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from bugbot_astar.native.bundling import TYPES, bundle, write_bundle

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path("bugbot_astar")
SOURCE = PACKAGE / "native/kernels.pyx"
BASE = '''"""Sorts last, though the other needs it first."""
from math import floor as rounded

SCALE, calls = 2, 0


class Box:
    SCALE: int = 5

    def gap(self, SCALE=SCALE):
        return SCALE + self.SCALE + gap(1)


def gap(x):
    global calls
    calls += 1
    return rounded(SCALE * x + 0.5)
'''
USER = """from math import ceil as rounded

import bugbot_astar.z_kernel as base
from bugbot_astar.z_kernel import SCALE as BASE_SCALE

SCALE = 10


def gap(x):
    gap = base.gap(x)
    return gap, rounded(SCALE * x + 0.5), BASE_SCALE


def real(base):
    return base.real


RESULT = gap(3), real(4), base.Box().gap(), base.Box().gap(SCALE=1), base.calls
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Makes a package of the given kernels in the working folder."""
    monkeypatch.chdir(tmp_path)
    TYPES.parent.mkdir(parents=True)
    TYPES.write_text("ctypedef double Float\n")
    for folder in (PACKAGE, TYPES.parent):
        (folder / "__init__.py").touch()

    def write(**kernels):
        for name, text in kernels.items():
            (PACKAGE / f"{name}_kernel.py").write_text(text)

    return write


def test_kernels_that_use_the_same_names_give_what_python_gives_for_them_apart(package):
    package(a=USER, z=BASE)
    code = "from bugbot_astar.a_kernel import RESULT; print(RESULT)"
    apart = subprocess.check_output([sys.executable, "-c", code], text=True)

    files, joined = bundle(PACKAGE, SOURCE, {}), {}
    for line in files[SOURCE].splitlines():
        exec(files[Path(line.split('"')[1])] if line.startswith("include") else line, joined)
    assert joined[joined["EXPORTS"]["bugbot_astar.a_kernel"]["RESULT"]] == ast.literal_eval(apart)


def test_cython_names_the_file_and_line_of_an_error(package):
    package(z='"""Two\nlines."""\n\nA = [\n    1,\n]\n\n\ndef f():\n    # Why.\n    return nope\n')
    write_bundle(PACKAGE, Path("build"), SOURCE, {"language_level": 3})
    command = [sys.executable, "-m", "cython", "-I.", SOURCE]
    done = subprocess.run(command, cwd="build", capture_output=True, text=True)
    assert "bugbot_astar/z_kernel.py:11:11: undeclared name" in done.stderr


def test_a_source_folder_that_was_never_built_says_so(package):
    (PACKAGE / "native/importer.py").write_text((ROOT / PACKAGE / "native/importer.py").read_text())
    package(z=BASE)
    code = "from bugbot_astar.native.importer import *; install_kernel_importer()\n"
    command = [sys.executable, "-c", f"{code}import bugbot_astar.z_kernel"]
    assert (
        "kernels are not compiled" in subprocess.run(command, capture_output=True).stderr.decode()
    )
