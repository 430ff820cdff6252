"""Sharpening a map: every keyframe is matched again to those round it, all at once.

It is the globally consistent alignment of Lu and Milios (1997), with point-to-line errors.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from bugbot_astar.geometry.pose import ORIGIN
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.local_map import SLIDING, LocalMap
from bugbot_astar.mapping.graph.pose_graph import (
    BIAS_COUNT,
    COLUMNS,
    FIRST,
    GROUND,
    INFORMATION,
    KIND,
    MEASURED,
    OFFSETS,
    SECOND,
    EdgeKind,
    PoseGraph,
    relative,
)

GATES = 0.08, 0.03, 0.015
"""The `gate` of each pass, in metres in a building."""
NEIGHBOURS = 12
FADED = 0.01
"""The weight that is left to the matches which were made while driving."""


def refine(graph: PoseGraph, gates: Sequence[float] = GATES) -> None:
    """Replace the graph's matches by those between all neighbours, and solve it."""
    if len(graph) < 3:
        return
    edges = graph.edges
    edges = edges[edges[:, KIND] != EdgeKind.REFINED]
    is_match = np.isin(edges[:, KIND], (EdgeKind.MATCH, EdgeKind.CLOSURE))
    edges[is_match, INFORMATION] *= FADED
    edges[is_match, KIND] = EdgeKind.FADED
    neighbours = _neighbours(graph)
    for gate in gates:
        matches, graph.bias_evidence = _match_all(graph, neighbours, gate)
        graph.edges = np.concatenate((edges, matches))
        graph.solve(1)
        graph.learn_roughness()


def _neighbours(graph: PoseGraph) -> list[list[int]]:
    """For each keyframe, those that stood near it and saw the same."""
    places = graph.places[1:]
    centres = places + graph.centres[1:] * np.exp(1j * graph.poses[1:, 2])
    features = np.column_stack((places.real, places.imag, centres.real, centres.imag))
    nearest = 1 + cKDTree(features).query(features, min(NEIGHBOURS + 1, len(places)))[1]
    ground = [GROUND] * (graph.given is not None)
    return [
        [other for other in others if other != node] + ground
        for node, others in enumerate(nearest.tolist(), 1)
    ]


def _match_all(graph: PoseGraph, neighbours: list[list[int]], gate: float) -> tuple[Array, Array]:
    """An edge for each pair of neighbours, and the `bias_evidence` that goes with them."""
    parts = []
    for node, others in enumerate(neighbours, 1):
        local_map = LocalMap(graph, others, graph.pose(node), warps=True)
        parts.append(local_map.register(graph.surfaces(node), ORIGIN, np.eye(3), (gate,)).systems)
    systems = np.zeros((sum(map(len, parts)), *(max(part.shape[1] for part in parts),) * 2))
    for part, end in zip(parts, np.cumsum([len(part) for part in parts]), strict=True):
        systems[end - len(part) : end, : part.shape[1], : part.shape[1]] = part
    firsts = np.concatenate(neighbours)
    seconds = np.arange(1, len(graph)).repeat([len(others) for others in neighbours])
    strengths = systems[:, 1, 1] + systems[:, 2, 2]
    totals = np.bincount(seconds, strengths)
    is_kept = strengths > 0.02 * totals[seconds]
    systems, firsts, seconds = systems[is_kept], firsts[is_kept], seconds[is_kept]

    # Along a bare wall, a pair says nothing.
    xx, xy, yy = systems[:, 1, 1], systems[:, 1, 2], systems[:, 2, 2]
    slides = xx * yy - xy * xy < SLIDING * (xx + yy) ** 2
    weakest = np.arctan2(2 * xy, xx - yy)[slides] / 2 + np.pi / 2
    ways = np.zeros((len(weakest), systems.shape[1]))
    ways[:, 1], ways[:, 2] = np.cos(weakest), np.sin(weakest)
    across = np.eye(systems.shape[1]) - ways[:, :, None] * ways[:, None]
    systems[slides] = across @ systems[slides] @ across

    # The misfit is linear in the move and in the change of the biases, which is made absolute.
    biases = graph.biases[: systems.shape[1] - 4]
    sides = np.zeros((len(systems), 3, BIAS_COUNT + 1))
    sides[..., : len(biases)] = systems[:, 1:4, 4:]
    sides[..., -1] = systems[:, 1:4, 0] - systems[:, 1:4, 4:] @ biases
    information = systems[:, 1:4, 1:4] * (1 + 1e-4 * np.eye(3)) + 1e-3 * np.eye(3)
    offsets = -np.linalg.solve(information, sides)
    evidence = np.zeros((BIAS_COUNT, BIAS_COUNT + 1))
    if len(biases):
        own = systems[:, 4:].sum(axis=0)
        evidence[:, :-1], evidence[:, -1] = own[:, 4:], own[:, 0] - own[:, 4:] @ biases
        evidence += np.einsum("eki,ekj->ij", sides[..., :-1], offsets)
        evidence[:, -1] *= -1

    edges = np.zeros((len(systems), COLUMNS))
    edges[:, FIRST], edges[:, SECOND], edges[:, KIND] = firsts, seconds, EdgeKind.REFINED
    edges[:, MEASURED] = relative(graph.poses[firsts], graph.poses[seconds])
    edges[:, INFORMATION], edges[:, OFFSETS] = information.reshape(-1, 9), offsets.reshape(-1, 24)
    return edges, evidence
