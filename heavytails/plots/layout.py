"""Where the nodes of a causal graph go, and how far each arrow must bend to miss them.

Lengths are in inches. A *cell* is the width and height that one node needs, with the space round
it, and `size` is the width and height of the page.
"""

from collections.abc import Mapping
from math import tau
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from .._core.support import Floats, Name, nx

Places = Mapping[Name, ArrayLike]

_BENDS = 0.14 * np.array(sorted(range(5, -6, -1), key=abs))  # 0, ±0.14, …, the gentlest first
_ALONG = np.linspace(0.05, 0.95, 40)[:, None]  # where an arc is checked
_CLEARANCE = 0.5  # in cells, from the centre of a node: an ellipse that just fills its cell


def causes_first(graph: nx.Graph) -> list[Name]:
    """List each node after its causes, as far as cycles allow.

    Where no arrow decides, follow a result's own order, or else walk along the edges.
    """
    walk = [*nx.get_node_attributes(graph, "position"), *nx.dfs_preorder_nodes(graph)]
    parents = nx.empty_graph(walk, nx.DiGraph)
    kinds = graph.edges(data="kind", default="directed")
    parents.add_edges_from((v, u) for u, v, kind in kinds if kind == "directed")
    return list(nx.dfs_postorder_nodes(parents))


def depths(graph: nx.Graph) -> dict[Name, int]:
    """Number the layers, so that each edge leads from one to a later one."""
    neighbours = graph.to_undirected()
    order = causes_first(graph)
    depth: dict[Name, int] = {}
    for v in order:
        depth[v] = max((depth[u] + 1 for u in neighbours[v] if u in depth), default=0)
    for v in reversed(order):  # a cause then moves up to just before its first effect
        later = [depth[u] - 1 for u in neighbours[v] if depth[u] > depth[v]]
        depth[v] = min(later, default=depth[v])
    return depth


def layers(graph: nx.Graph, cell: Floats, size: Floats) -> Places:
    """Place the layers from left to right, unless they are many and fit better downwards."""
    depth = depths(graph)
    rows = [[v for v in graph if depth[v] == d] for d in sorted(set(depth.values()))]

    # Sweep down, up and down again, moving each node towards the mean place of its neighbours.
    side = dict.fromkeys(graph, 0.0)
    for row in [*rows, *reversed(rows), *rows]:
        row.sort(key=lambda v: fmean([side[u] for u in nx.all_neighbors(graph, v)] or [np.inf]))
        side |= {v: i - len(row) / 2 for i, v in enumerate(row)}

    width, height = size / cell
    across = len(rows) <= max(width, *map(len, rows)) or width >= height
    return {v: cell * ((d, -side[v]) if across else (side[v], -d)) for v, d in depth.items()}


def ring(graph: nx.Graph, cell: Floats, size: Floats) -> Places:
    """Place the nodes round a circle from its top, so that no straight edge crosses one."""
    radius = len(graph) * cell[0] / tau
    return nx.shell_layout(causes_first(graph), rotate=tau / 4, scale=radius)


def lines(graph: nx.Graph, cell: Floats, size: Floats) -> Places:
    """Place the nodes as words on a page."""
    per_line = max(size[0] // cell[0], 1)
    return {v: cell * (i % per_line, -(i // per_line)) for i, v in enumerate(causes_first(graph))}


def stretched(places: Places, size: Floats) -> dict[Name, Floats]:
    """Stretch the places to fill a rectangle round the origin."""
    points = np.array([*places.values()])
    span = np.ptp(points, axis=0)
    centred = points - points.min(axis=0) - span / 2
    return dict(zip(places, size * centred / np.where(span, span, 1), strict=True))


def normal(start: Floats, end: Floats) -> Floats:
    """Turn the step from `start` to `end` clockwise by a right angle."""
    return (end - start)[::-1] * (1, -1)


def arc(start: Floats, end: Floats, bend: float, t: Floats | float) -> Floats:
    """The point at a share t of the way along what matplotlib calls ``arc3,rad=bend``."""
    return start + t * (end - start) + 2 * t * (1 - t) * bend * normal(start, end)


def least_bend(
    start: Floats, end: Floats, others: list[Floats], cell: Floats, size: Floats, curved: bool
) -> float:
    """Find the gentlest arc that stays on the page, and intrudes least on the `others`' cells."""
    centres = np.reshape(others, (-1, 2)) / cell

    def intrusion(bend: float) -> tuple[np.bool_, float]:
        points = arc(start, end, bend, _ALONG)
        overlap = np.maximum(_CLEARANCE - cdist(points / cell, centres), 0)
        return np.any(abs(points) > size / 2), round(np.sum(overlap**2), 1)

    return min(_BENDS[5:] if curved else _BENDS, key=intrusion)
