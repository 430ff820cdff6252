"""Build the package and compile its kernels. A kernel that does not compile fails the build."""

import os
import runpy
import subprocess
import sys
from glob import glob
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "bugbot_astar"
NODES = ["autopilot", "planner_node", "bridge_node", "driver_node", "map_node", "goal"]
# The tests build once with checked indexing, to show that unchecked indexing is safe.
CHECKED = os.environ.get("BUGBOT_CHECKED_KERNELS") == "1"
GCC_FLAGS = [
    *("-O1" if CHECKED else "-O3", "-g0", "-fno-math-errno", "-Wno-unused-variable"),
    "-Wno-misleading-indentation",  # looking for it takes a seventh of the build
    "-DCYTHON_SMALL_CODE=__attribute__((optimize(0)))",  # the module's set-up runs only once
]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    # Nothing pickles or inspects a kernel, and the code for that is slow to compile.
    "auto_pickle": False,
    "binding": False,
}


class BuildKernels(build_ext):
    """Joins the kernels into one module in the build folder, and translates that to C."""

    def build_extension(self, ext: Extension) -> None:
        folder = Path(self.build_temp, "kernels")
        source = Path(*ext.name.split(".")).with_suffix(".pyx")
        bundling = runpy.run_path(f"{PACKAGE}/native/bundling.py")
        files = bundling["write_bundle"](Path(PACKAGE), folder, source, DIRECTIVES)
        c_file = folder / source.with_suffix(".c")
        # From there, Cython's messages and tracebacks give each kernel's own path.
        command = [sys.executable, "-m", "cython", "-I.", str(source)]
        self.make_file(files, str(c_file), lambda: subprocess.check_call(command, cwd=folder), ())
        ext.sources = [str(c_file)]
        super().build_extension(ext)


kernels = Extension(
    f"{PACKAGE}.native.kernels",
    sources=[],
    extra_compile_args=[] if os.name == "nt" else GCC_FLAGS,
    # Under a debugger, Cython 0.29's short cut spoils the globals of the function it calls.
    define_macros=[("CYTHON_FAST_PYCALL", "0")],
)

setup(
    name=PACKAGE,
    version="0.3.0",
    description="An exact, fast A* planner, and an autopilot for the BugBot and other bases.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "*/page/*.*", "*/page/scripts/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*.*")),
    ],
    ext_modules=[kernels],
    cmdclass={"build_ext": BuildKernels},
    install_requires=[
        "numpy>=1.21",
        "scipy>=1.8",
        "Pillow>=9",
        "PyYAML>=5.4",
        "matplotlib>=3.5",
        "rich>=11",
        "aiohttp>=3.8",
    ],
    extras_require={
        "bags": ["rosbags>=0.11"],
        "test": [
            "pytest",
            "pytest-xdist",
            "hypothesis",
            "rosbags>=0.11",
            "shapely",
            "ruff",
            "mypy",
            "types-PyYAML",
            "Cython",
        ],
        "benchmark": ["semita", "pyastar2d", "w9-pathfinding", "opencv-python-headless"],
    },
    entry_points={
        "console_scripts": [
            f"bugbot-astar = {PACKAGE}.__main__:run_program",
            *(f"{node} = {PACKAGE}.ros.{node}:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
