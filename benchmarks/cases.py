"""The maps and seeded queries that the benchmarks run on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot_astar import GridMap, PlannerSettings, load_map
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.search.grid.layout import BLOCKED
from bugbot_astar.search.tables.components_kernel import ConnectedComponents

ROBOT = PlannerSettings(robot_radius=0.22, max_planning_time=60)
UNIFORM = PlannerSettings(
    robot_radius=0, footprint_padding=0, smooth_path=False, max_planning_time=60
)
SIZES = (40, 400, 2000, 6000)
Cells = NDArray[np.int8]


def rooms(size: int, random: np.random.Generator) -> Cells:
    """Rooms of 4 m, with a door in most walls."""
    cells = np.zeros((size, size), np.int8)
    cells[80::80] = cells[:, 80::80] = 100
    for wall in range(80, size, 80):
        for room in range(0, size, 80):
            for side in (cells, cells.T):
                door = room + random.integers(2, 58)
                side[wall, door : door + 20] = 0 if random.random() < 0.8 else 100
    return cells


def aisles(size: int, random: np.random.Generator) -> Cells:
    """Shelves 1 m deep and 1.5 m apart, with a way through about every 10 m."""
    cells = np.zeros((size, size), np.int8)
    for row in range(30, size - 40, 50):
        cells[row : row + 20, 30:-30] = 100
        for gap in random.integers(0, size, size // 200):
            cells[row : row + 20, gap : gap + 24] = 0
    return cells


def clutter(size: int, random: np.random.Generator) -> Cells:
    """Boxes of up to 1.5 m, scattered over a tenth of the floor."""
    cells = np.zeros((size, size), np.int8)
    for row, column, height, width in random.integers(
        2, (size, size, 30, 30), (size**2 // 2400, 4)
    ):
        cells[row : row + height, column : column + width] = 100
    return cells


def generated(kind: Callable[[int, np.random.Generator], Cells], size: int) -> GridMap:
    """A square map of 5 cm cells."""
    return GridMap(kind(size, np.random.default_rng(size)), 0.05)


@dataclass
class Case:
    """A map as every planner sees it. `multipliers` is the cost of a cell's length; 0 blocks."""

    grid: GridMap
    settings: PlannerSettings
    multipliers: NDArray[np.float64]
    queries: list[tuple[tuple[int, int], tuple[int, int]]]
    """(row, column) of starts and goals that a route joins."""

    @property
    def points(self) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        """The queries in metres."""
        centre = self.grid.cell_to_world
        return [(centre(*start), centre(*goal)) for start, goal in self.queries]


def random_case(grid: GridMap, count: int, settings: PlannerSettings = ROBOT) -> Case:
    """Queries between random cells of the map's largest region."""
    costmap = Costmap(grid.cells, CostRules.of(settings, grid.resolution))
    multipliers = np.asarray(costmap.graph.weights)[costmap.levels] * (costmap.levels < BLOCKED)
    regions = ConnectedComponents(costmap.graph)
    lengths = regions.ends - regions.starts
    if not len(lengths):
        return Case(grid, settings, multipliers, [])
    lengths *= regions.labels == np.bincount(regions.labels, lengths).argmax()
    random = np.random.default_rng(2027)
    runs = random.choice(len(lengths), (count, 2), p=lengths / lengths.sum())
    cells = regions.starts[runs] + random.integers(lengths[runs])
    pairs = (np.stack(np.divmod(cells, costmap.graph.stride), axis=-1) - 1).tolist()
    return Case(grid, settings, multipliers, [(tuple(one), tuple(other)) for one, other in pairs])


def case_from_file(file: Path, count: int) -> Case:
    """A Moving AI map has uniform costs, and a sample of its published queries if it has any."""
    case = random_case(load_map(file), count, UNIFORM if file.suffix == ".map" else ROBOT)
    scenario = file.with_suffix(".map.scen")
    if scenario.exists():
        published = np.loadtxt(scenario, int, skiprows=1, usecols=range(4, 8), ndmin=2)
        top = len(case.grid.cells) - 1
        sample = np.random.default_rng(2027).permutation(published)[:count].tolist()
        case.queries = [((top - y0, x0), (top - y1, x1)) for x0, y0, x1, y1 in sample]
    return case


def cases(folders: list[Path], count: int) -> Iterator[tuple[str, Callable[[], Case]]]:
    """Each map under the folders, or else the generated ones: its name, and how to make it."""
    for folder in folders:
        for file in sorted([*folder.rglob("*.yaml"), *folder.rglob("*.map")]):
            yield (
                file.stem if file.suffix == ".map" else file.parent.name,
                partial(case_from_file, file, count),
            )
    if not folders:
        yield "empty 40", partial(_generated_case, rooms, 40, count)
        for size in SIZES[1:]:
            for kind in (rooms, aisles, clutter):
                yield f"{kind.__name__} {size}", partial(_generated_case, kind, size, count)


def _generated_case(
    kind: Callable[[int, np.random.Generator], Cells], size: int, count: int
) -> Case:
    return random_case(generated(kind, size), count if size < 6000 else max(count // 5, 1))
