"""Checks of graphs with directed and bidirected edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import numpy as np

from .._core.ancestry import adjacency, ancestry
from .._core.edges import ARROWS, Edge, Pair, causal_order, edges_of, observed_edges
from .._core.options import listed
from .._core.support import Bools, nx


def is_bow_free(graph: nx.DiGraph, *, bidirected: Iterable[Pair] = ()) -> bool:
    """Say whether each pair of observed nodes is joined by one edge at most.

    Parameters
    ----------
    graph : networkx.DiGraph or MultiDiGraph
        Directed and bidirected edges. A path a → ... → b through hidden nodes counts as
        a → b, and two such paths from one hidden node count as a ↔ b.
    bidirected : iterable of pairs
        Further bidirected edges.

    Returns
    -------
    bool
        True if the graph has no bow.

    Examples
    --------
    >>> import networkx as nx
    >>> tuple(is_bow_free(nx.DiGraph(["ab", "bc"]), bidirected=[("a", v)]) for v in "cb")
    (True, False)
    """
    arrows, confounded = _observed_part(graph, bidirected)
    return not np.any(arrows & (arrows.T | confounded))


def is_ancestral(graph: nx.DiGraph, *, bidirected: Iterable[Pair] = ()) -> bool:
    """Say whether there is no directed cycle, and no a ↔ b with a directed path from a to b.

    The parameters are those of `is_bow_free`. Every ancestral graph is bow-free.

    Returns
    -------
    bool
        True if the graph is ancestral.

    Examples
    --------
    >>> import networkx as nx
    >>> chain = ["ab", "bc"]
    >>> is_ancestral(nx.DiGraph(chain)), is_ancestral(nx.DiGraph(chain, bidirected=[("a", "c")]))
    (True, False)
    """
    arrows, confounded = _observed_part(graph, bidirected)
    paths = ancestry(arrows)
    return not np.any(paths & (paths.T | confounded))


def check_dag(graph: nx.DiGraph) -> list[Pair]:
    """Return the arrows. Refuse a graph with a cycle, or with an edge of another kind."""
    arrows = edges_by_kind(graph, ["directed"])["directed"]
    causal_order(graph, "A DAG is needed, but the edges")
    return arrows


def edges_by_kind(
    graph: nx.DiGraph, kinds: Collection[str] = ARROWS, read: Callable[..., list[Edge]] = edges_of
) -> dict[str, list[Pair]]:
    """List the edges of lag 0 under their `kinds`, and refuse an edge of any other kind."""
    if not isinstance(graph, nx.DiGraph):
        raise ValueError(
            f"The graph must be a networkx.DiGraph, not a {type(graph).__name__}. "
            "A Result gives one with .to_networkx(), and a LinearSEM with .graph."
        )
    edges: dict[str, list[Pair]] = defaultdict(list)
    for edge in read(graph):
        if edge.kind not in kinds:
            raise ValueError(f"The edge {edge} is {edge.kind}, but only {listed(kinds)} will do.")
        if not edge.lag:
            edges[edge.kind].append(edge[:2])
    return edges


def _observed_part(graph: nx.DiGraph, bidirected: Iterable[Pair]) -> tuple[Bools, Bools]:
    """Project out the hidden nodes. Mark the arrows, and each bidirected pair both ways."""
    if pairs := list(bidirected):
        if set().union(*pairs) - set(graph):
            raise ValueError(f"bidirected takes pairs of nodes, but it holds {listed(pairs)}.")
        graph = graph.copy()
        graph.graph["bidirected"] = [*graph.graph.get("bidirected", ()), *pairs]
    edges = edges_by_kind(graph, ["directed", "bidirected"], observed_edges)
    confounded = adjacency(graph, edges["bidirected"])
    return adjacency(graph, edges["directed"]), confounded | confounded.T
