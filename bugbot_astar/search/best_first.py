"""Best-first search over any states: Dijkstra's search, greedy search, A* and weighted A*.

Read this file first, since the rest of `search` only makes it fast on grids. A* is from Hart,
Nilsson and Raphael (1968), and weighted A* from Pohl (1970).

Keep a queue of the states reached so far, and always expand the most promising one. With g the cost
from the start and h a heuristic's estimate of the cost still to come, the three classic searches
differ only in what "promising" means: g, h, or g + h.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

State = TypeVar("State", bound=Hashable)
Priority = Callable[[float, float], float]


def dijkstra(g: float, h: float) -> float:
    """Cheapest so far first. Optimal, but it spreads out in every direction."""
    return g


def greedy(g: float, h: float) -> float:
    """Nearest to the goal first. Quick, but its path can be any length."""
    return h


def astar(g: float, h: float) -> float:
    """Cheapest estimated total first. Optimal if h never exceeds the true remaining cost."""
    return g + h


def weighted_astar(weight: float) -> Priority:
    """A* that trusts h `weight` times over, for at most max(1, weight) times the optimal cost."""
    if not 0 < weight < math.inf:
        raise ValueError(f"weight must be a finite number above 0, not {weight}.")
    return lambda g, h: g + weight * h


@dataclass(frozen=True)
class Search(Generic[State]):
    """What a search found, and what it looked at."""

    path: list[State]
    """The states from the start to a goal. It is empty if no goal can be reached."""
    cost: float
    """The cost of `path`, which is infinite if there is none."""
    expanded: list[State]
    """Each state once, in the order in which it first left the queue."""


def best_first(
    start: State,
    is_goal: Callable[[State], bool],
    neighbours: Callable[[State], Iterable[tuple[State, float]]],
    heuristic: Callable[[State], float] = lambda state: 0.0,
    priority: Priority = astar,
    *,
    reopen: bool = True,
    tie_break: Callable[[State], Any] = lambda state: 0,
    on_queue: Callable[[State, State, float, float, float], Any] = lambda *entry: None,
) -> Search[State]:
    """Search from `start`. `neighbours(state)` gives each (next state, cost of that step).

    A heuristic that is admissible but not consistent can lead to a state by a dear route first.
    `reopen` expands it again when a cheaper one turns up, which keeps A* optimal. Among equal
    priorities, the lowest `tie_break(state)` goes first, and then the one queued earliest.
    To watch the search, give `on_queue(state, parent, g, h, priority)`.
    """
    cost_to = {start: 0.0}
    came_from: dict[State, tuple[State, float]] = {}
    expanded: dict[State, None] = {}  # a set that keeps its order
    queue: list[tuple[float, Any, int, float, State]] = []
    ticket = itertools.count()

    def enqueue(state: State, parent: State) -> None:
        g, h = cost_to[state], heuristic(state)
        if not h >= 0 or (h > 0 and is_goal(state)):
            raise ValueError(f"A heuristic must be 0 at a goal and never less; h({state}) = {h}.")
        key = priority(g, h)
        on_queue(state, parent, g, h, key)
        heapq.heappush(queue, (key, tie_break(state), next(ticket), g, state))

    enqueue(start, start)
    while queue:
        *_, g, state = heapq.heappop(queue)
        if g > cost_to[state]:
            continue  # a cheaper route to this state has been queued since
        expanded[state] = None
        # Test here, not when a goal is first reached: a cheaper route may still be in the queue.
        if is_goal(state):
            return Search(*_walk_back(state, came_from), list(expanded))
        for neighbour, step in neighbours(state):
            if not step >= 0:
                raise ValueError(f"A step must cost 0 or more; {state} to {neighbour} is {step}.")
            if g + step < cost_to.get(neighbour, math.inf) and (
                reopen or neighbour not in expanded
            ):
                cost_to[neighbour] = g + step
                came_from[neighbour] = (state, step)
                enqueue(neighbour, state)
    return Search([], math.inf, list(expanded))


def _walk_back(
    goal: State, came_from: dict[State, tuple[State, float]]
) -> tuple[list[State], float]:
    """The path that ends at `goal`, and its cost."""
    path, cost = [goal], 0.0
    while path[-1] in came_from:
        previous, step = came_from[path[-1]]
        path.append(previous)
        cost += step
    return path[::-1], cost
