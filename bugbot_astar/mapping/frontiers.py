"""Frontier-based exploration: find the unseen ground that is cheapest to reach, and where to look.

The method is Yamauchi's (A Frontier-Based Approach for Autonomous Exploration, 1997). One flood of
true path costs, in which unknown ground is passable, first meets such ground at the best frontier.
The place to see it from is the next best view near it (González-Baños and Latombe, Navigation
Strategies for Exploring Indoor Environments, 2002).
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose, as_complex, as_points
from bugbot_astar.mapping.masks import AROUND, Mask, centres, cut, dilated, disc, pieces_of_size
from bugbot_astar.maps.grid import FREE, OCCUPIED, UNKNOWN, GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings

Place = tuple[float, float]

# These lengths are in units of the robot's padded radius.
PATCH = 1.25
"""Ground is unseen where most of a square of this side is unknown, and none is a wall. A smaller
square would chase the gaps between beams, and a larger one leave wider slivers beside walls. The
figure is a compromise that was found by trial, and a sliver thinner than it stays unknown."""
MARGIN = 3.0
"""So much unknown ground is added round the map, so that its edge is a frontier too."""
GIVEN_UP_RADIUS = 2.5
"""To give up on a place is to give up on all the unseen ground this near to it."""
NOOK = 6.0
"""A pocket of unseen ground is a nook if it has less room than a square of this side."""
LOOSE = 1.0, 3.0
"""A piece of wall that stands by itself, and is so wide, may have walked away. A smaller one is
more likely a glimpse of a whole wall."""
GLIMPSE = 2.5
"""Fewer such squares of floor beyond a gap are the work of a few stray beams."""
CLOSE_LOOK = 3.0
"""A look from this near to a viewpoint is as good as one from there."""
VIEW = 7.0
"""A frontier is looked at from no further off than this."""

MOSTLY = 0.6
"""The share of a PATCH that counts as most of it."""
SPECK = 2
"""A piece of wall that is no more cells across than this may be a false echo."""
FAR_FIRST = 0.5
"""This share of its cost from home is taken off a frontier's. One that is left behind at the far
end needs a trip of its own, while one near home is seen on the way back."""
NOOKS_SHARE = 0.02
"""Nooks are not worth a trip while together they are less than this share of the floor."""
RAYS, SAMPLES = 36, 12
"""A view is judged at so many samples along each of so many rays."""
CRAMPED, INDIRECT = 0.2, 0.05
"""What a view is worth from where the robot cannot turn, and if it misses the frontier itself."""


class FrontierQuery(NamedTuple):
    """All that the choice of a frontier depends on. Lengths are metres on the map."""

    grid: GridMap
    zones: Zones
    settings: PlannerSettings
    pose: Pose
    home: Place
    turning_cost: float
    """The metres that could be driven in the time that it takes to turn by a radian."""
    leash: float
    """Ground is left unseen that is further than this, along x or y, from home and every wall."""
    spent: Points
    """The viewpoints that have been looked from, or could not be got to."""
    given_up: Points
    barriers: Points
    """Obstacles that have barred the way, though they are not on the map."""
    wants_nooks: bool = True
    """Whether many nooks together are worth a trip."""


class Frontier(NamedTuple):
    """The best unseen `place`, and how many frontiers there are in `total`."""

    place: Place
    viewpoint: Place | None
    """Where to see it from, unless every such place is spent."""
    total: int
    is_shut_off: bool = False
    """Whether the look is at something that bars the way there, and may have gone."""


class Outlook(NamedTuple):
    """The `best` frontier, or None if none is left."""

    best: Frontier | None
    shut_off: list[Place]
    """Once all else has been seen: the places where the robot has seen more, but cannot get in."""


class _Survey(NamedTuple):
    """What one flood from the robot shows."""

    planner: Planner
    costs: Floats
    is_open: Mask
    """The unseen ground that can be reached, and is worth a trip."""


def outlook(query: FrontierQuery) -> Outlook:
    """What is left to explore. A stuck robot gets a PlanningError."""
    radius = _radius(query.settings, query.grid)
    grid = _with_margin(query.grid, query.pose, MARGIN * radius)
    is_unseen = _unseen(grid.cells, radius / grid.resolution)
    is_wanted = is_unseen.copy()
    if query.leash < math.inf:
        is_anchor = grid.cells == OCCUPIED
        is_anchor[disc(grid, query.home, grid.resolution)[0]] = True
        is_wanted &= dilated(is_anchor, 2 * int(query.leash / grid.resolution) + 1)
    # Veiling strews false echoes along the edge of a shadow, where no beam votes them down.
    is_speck = pieces_of_size(grid.cells == OCCUPIED, 2, 0, SPECK)
    grid.cells[is_speck & dilated(grid.cells == UNKNOWN, 5)] = UNKNOWN
    _close_ways(grid, is_unseen, query)

    survey = _survey(grid, is_wanted, query)
    if not survey.is_open.any():
        shut_off = _shut_off(grid, is_wanted, survey.costs, query)
        return Outlook(_second_look(shut_off, radius, query), [each.place for each in shut_off])
    place = _cheapest(grid, survey, query)
    side = 2 * int(2 * radius / grid.resolution) - 1
    is_edge = dilated((grid.cells == FREE) & (survey.costs < math.inf), side)
    total = ndimage.label(is_edge & dilated(survey.is_open, side), AROUND)[1]
    viewpoint = _viewpoint(place, grid, survey, is_unseen, query)
    return Outlook(Frontier(place, viewpoint, max(total, 1)), [])


def is_still_unseen(grid: GridMap, place: Place, settings: PlannerSettings) -> bool:
    """Whether the ground at a place is unseen, and the robot may yet fit there."""
    half = _patch_side(_radius(settings, grid) / grid.resolution) // 2
    middle = np.floor(grid.to_grid(*place)).astype(int)
    cells = cut(grid, (middle - half).tolist(), (middle + half).tolist())
    return bool((cells == UNKNOWN).mean() > MOSTLY and not (cells == OCCUPIED).any())


def _close_ways(grid: GridMap, is_unseen: Mask, query: FrontierQuery) -> None:
    """Draw as walls what the robot has learned that it cannot pass, but never under the robot."""
    for place in query.given_up:
        # What could not be seen may be glass, or a wall too dark to echo.
        window, is_near = disc(grid, place, GIVEN_UP_RADIUS * _radius(query.settings, grid))
        grid.cells[window][is_near & is_unseen[window]] = OCCUPIED
    for place in query.barriers:
        if cell := grid.world_to_cell(*place):
            grid.cells[cell] = OCCUPIED
    body = query.settings.body.inner_radius + grid.resolution / 2
    window, is_under = disc(grid, query.pose[:2], body)
    grid.cells[window][is_under] = FREE


def _survey(grid: GridMap, is_wanted: Mask, query: FrontierQuery) -> _Survey:
    """Flood the map for the largest disc that fits in the body, so that no way is overlooked."""
    settings = query.settings
    inner = PlannerSettings(
        robot_radius=settings.body.inner_radius,
        footprint_padding=settings.footprint_padding,
        allow_unknown=True,
        cost_travel_multiplier=settings.cost_travel_multiplier / 4,
    )
    planner = Planner(grid, inner, background=False)
    planner.set_zones(query.zones)
    costs = planner.cost_field(query.pose[:2]).costs
    is_open = is_wanted & (grid.cells == UNKNOWN) & (costs < math.inf)
    floor = np.count_nonzero((grid.cells == FREE) & (costs < math.inf))
    spare = NOOKS_SHARE * floor if query.wants_nooks else math.inf
    is_open &= ~_nooks(is_open, costs, spare, _radius(settings, grid) / grid.resolution)
    return _Survey(planner, costs, is_open)


def _cheapest(grid: GridMap, survey: _Survey, query: FrontierQuery) -> Place:
    """The open place that costs least to turn to and reach, with far ones preferred."""
    scores = survey.costs[survey.is_open]
    with suppress(PlanningError):  # Someone may stand there.
        from_home = survey.planner.cost_field(query.home).costs[survey.is_open]
        scores -= FAR_FIRST * np.where(from_home < math.inf, from_home, 0.0)
    is_close = scores <= scores.min() + math.pi * query.turning_cost  # No turn can save the rest.
    is_rival = np.zeros_like(survey.is_open)
    is_rival[survey.is_open] = is_close
    places = centres(grid, is_rival)
    x, y = places[(scores[is_close] + _turning_costs(places, query)).argmin()].tolist()
    return x, y


def _shut_off(
    grid: GridMap, is_wanted: Mask, costs: Floats, query: FrontierQuery
) -> list[Frontier]:
    """Where much unseen ground lies beyond a gap that is too narrow, with a viewpoint at each.

    Someone may have stood in a doorway. Most gaps lead only behind furniture, so one counts only
    if floor was seen through it, or if it would be wide enough but for something loose.
    """
    cells = query.zones.applied_to(grid).cells
    radius = _radius(query.settings, grid) / grid.resolution
    is_reached, room = costs < math.inf, ndimage.distance_transform_edt(cells != OCCUPIED)
    regions, count = ndimage.label(room > radius + 1)
    is_shut = np.bincount(regions[is_wanted], minlength=count + 1) > (NOOK * radius) ** 2
    is_shut[0] = is_shut[regions[is_reached]] = False
    is_loose = pieces_of_size(cells == OCCUPIED, int(radius), LOOSE[0] * radius, LOOSE[1] * radius)
    is_fixed = (cells == OCCUPIED) & ~is_loose
    is_way = (cells == FREE) | (ndimage.distance_transform_edt(~is_fixed) > radius + 1)

    def near(is_start: Mask) -> Mask:
        is_near: Mask = ndimage.binary_dilation(is_start, None, int(VIEW * radius), is_way)
        return is_near

    is_reached &= cells == FREE
    is_beyond, found = near(is_reached) & is_shut[regions], []
    # Someone in the middle of a doorway leaves two gaps, which are one entry.
    entries = ndimage.label(dilated(is_beyond, int(LOOSE[1] * radius)))[0]
    for entry in np.flatnonzero(np.bincount(entries[is_beyond]) > GLIMPSE * radius**2):
        is_entry = is_beyond & (entries == entry)
        is_spot = near(is_entry) & is_reached
        spots = centres(grid, is_spot)
        place = _nearest(centres(grid, is_entry), spots.mean(axis=0))
        ease = 2 * grid.resolution * np.minimum(room[is_spot], 2 * radius)
        found.append(Frontier(place, _nearest(spots, place, ease), 1, is_shut_off=True))
    return found


def _nearest(points: Points, place: Place | Points, bonuses: Floats | float = 0.0) -> Place:
    x, y = points[(np.hypot(*(points - place).T) - bonuses).argmin()].tolist()
    return x, y


def _second_look(shut_off: list[Frontier], radius: float, query: FrontierQuery) -> Frontier | None:
    """The nearest of those that have not yet had a close look."""
    tried, near = np.concatenate((query.spent, query.barriers)), CLOSE_LOOK * radius
    unlooked = [
        each
        for each in shut_off
        if each.viewpoint and not (np.hypot(*(tried - each.viewpoint).T) < near).any()
    ]
    return min(unlooked, key=lambda each: math.dist(each.place, query.pose[:2]), default=None)


def _turning_costs(places: Points, query: FrontierQuery) -> Floats:
    offsets = as_complex(places - query.pose[:2]) * np.exp(-1j * query.pose.yaw)
    costs: Floats = query.turning_cost * abs(np.angle(offsets))
    return costs


def _nooks(is_open: Mask, costs: Floats, spare: float, radius: float) -> Mask:
    """Up to `spare` cells of the small pockets that would show least for the trip."""
    labels, count = ndimage.label(is_open, AROUND)
    pockets = labels[is_open]
    sizes, nearest = np.bincount(pockets, minlength=count + 1), np.full(count + 1, math.inf)
    is_small = sizes < (NOOK * radius) ** 2
    in_small = np.zeros_like(is_open)
    in_small[is_open] = is_small[pockets]
    np.minimum.at(nearest, labels[in_small], costs[in_small])
    order: NDArray[np.intp] = np.argsort(-nearest / sizes.clip(1), kind="stable")
    small = order[is_small[order]]
    is_nook = np.zeros(count + 1, np.bool_)
    is_nook[small] = np.cumsum(sizes[small]) < spare
    in_small[in_small] = is_nook[labels[in_small]]
    return in_small


def _viewpoint(
    place: Place, grid: GridMap, survey: _Survey, is_unseen: Mask, query: FrontierQuery
) -> Place | None:
    """The spot on seen ground near a place that promises the most open ground for its cost."""
    settings, radius = query.settings, _radius(query.settings, grid)
    _, costs, is_open = survey
    window, is_near = disc(grid, place, VIEW * radius)
    is_spot = np.zeros_like(is_open)
    is_spot[window] = is_near & (grid.cells[window] == FREE) & (costs[window] < math.inf)
    for spent in query.spent:
        near, is_spent = disc(grid, spent, radius)
        is_spot[near] &= ~is_spent
    if not is_spot.any():
        return None
    is_clear = (query.zones.applied_to(grid).cells[window] != OCCUPIED) & ~is_unseen[window]
    room = ndimage.distance_transform_edt(np.pad(is_clear, 1))[1:-1, 1:-1][is_spot[window]]
    spots, order = centres(grid, is_spot), np.argsort(-room)
    # The roomiest cell of each square stands for it.
    kept = order[np.unique(as_complex(np.floor(spots[order] / radius)), return_index=True)[1]]
    spots, room, cost = spots[kept], (room[kept] - 0.5) * grid.resolution, costs[is_spot][kept]

    reach = 2 * VIEW * radius
    worth = _open_in_view(spots, grid, is_open, reach, settings) + radius**2
    offsets = as_complex(place - spots)
    rays = np.column_stack((spots, np.angle(offsets)))
    worth[settings.wall_rule.cast(grid, rays, VIEW * radius) < abs(offsets)] *= INDIRECT
    worth[room < settings.padded_radius] *= CRAMPED
    cost += _turning_costs(spots, query)
    x, y = spots[(worth / (cost - cost.min() + reach)).argmax()].tolist()
    return x, y


def _open_in_view(
    spots: Points, grid: GridMap, is_open: Mask, reach: float, settings: PlannerSettings
) -> Floats:
    """The square metres of open ground within `reach` of each spot that no known wall hides."""
    bearings = np.linspace(0, math.tau, RAYS, endpoint=False)
    steps = (np.arange(SAMPLES) + 0.5) * reach / SAMPLES
    rays = np.column_stack((spots.repeat(RAYS, axis=0), np.tile(bearings, len(spots))))
    ranges = settings.wall_rule.cast(grid, rays, reach).reshape(-1, RAYS, 1)
    samples = as_complex(spots)[:, None, None] + np.exp(1j * bearings)[:, None] * steps
    cells = grid.points_to_grid(as_points(samples.ravel())).astype(int)
    columns, rows = cells.clip(0, np.array(is_open.shape[::-1]) - 1).T
    is_seen = is_open[rows, columns].reshape(samples.shape) & (steps < ranges)
    areas: Floats = (is_seen @ steps).sum(axis=1) * (reach / SAMPLES) * (math.tau / RAYS)
    return areas


def _radius(settings: PlannerSettings, grid: GridMap) -> float:
    return max(settings.padded_radius, 2 * grid.resolution)


def _patch_side(radius: float) -> int:
    """An odd number of cells, for a robot whose radius is so many cells."""
    return 2 * int(PATCH * radius / 2) + 1


def _unseen(cells: NDArray[np.int8], radius: float) -> Mask:
    is_unknown, side = cells == UNKNOWN, _patch_side(radius)
    share = ndimage.uniform_filter(is_unknown.astype(np.float32), side, mode="constant", cval=1)
    is_unseen: Mask = is_unknown & (share > MOSTLY + 1e-4)
    is_unseen &= ~dilated(cells == OCCUPIED, side)
    return is_unseen


def _with_margin(grid: GridMap, pose: Pose, margin: float) -> GridMap:
    """A copy of all that is known, and of the robot's place, with `margin` metres round it."""
    here, is_known = np.floor(grid.to_grid(pose.x, pose.y)).astype(int), grid.cells != UNKNOWN
    spans = [np.append(np.flatnonzero(is_known.any(axis=axis)), here[axis]) for axis in (0, 1)]
    cells = math.ceil(margin / grid.resolution)
    low = [int(each.min()) - cells for each in spans]
    high = [int(each.max()) + cells for each in spans]
    origin = (*grid.points_to_world(low).tolist(), grid.origin[2])
    return GridMap(cut(grid, low, high), grid.resolution, origin, percent=True)
