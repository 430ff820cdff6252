"""Build the package and compile its kernels. A kernel that does not compile fails the build."""

import os
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

PACKAGE = "bugbot_astar"
NODES = ["autopilot", "planner_node", "bridge_node", "driver_node", "map_node", "goal"]
# The tests build once with checked indexing, to show that unchecked indexing is safe.
CHECKED = os.environ.get("BUGBOT_CHECKED_KERNELS") == "1"
GCC_FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-fno-math-errno", "-Wno-unused-variable"]

kernels = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        extra_compile_args=[] if os.name == "nt" else GCC_FLAGS,
        # Under a debugger, Cython 0.29's short cut spoils the globals of the function it calls.
        define_macros=[("CYTHON_FAST_PYCALL", "0")],
    )
    for source in sorted(Path(PACKAGE).rglob("*_kernel.py"))
]

setup(
    name=PACKAGE,
    version="0.2.0",
    description="An exact, fast A* planner, and an autopilot for the BugBot and other bases.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "views/*.html", "views/page/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*.*")),
    ],
    ext_modules=cythonize(  # type: ignore[no-untyped-call]
        kernels,
        quiet=True,  # colcon parses what this file prints
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    install_requires=["numpy>=1.21", "Pillow>=9", "PyYAML>=5.4", "matplotlib>=3.5", "rich>=11"],
    extras_require={
        "test": [
            "pytest",
            "hypothesis",
            "scipy",
            "shapely",
            "ruff",
            "mypy",
            "types-PyYAML",
            "Cython",
        ],
        "benchmark": ["semita", "pyastar2d", "w9-pathfinding", "opencv-python-headless", "scipy"],
    },
    entry_points={
        "console_scripts": [
            f"bugbot-astar = {PACKAGE}.cli.main:main",
            *(f"{node} = {PACKAGE}.ros.{node}:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
